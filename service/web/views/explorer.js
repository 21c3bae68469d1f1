// Walks a game's first actions, one click at a time.

import { inTurns, moment } from "../core/clock.js";
import { campOf, commonest, seatsOf, spoken } from "../core/dataset.js";
import { anchor, card, empty, h, note } from "../core/dom.js";
import { count, counted } from "../core/format.js";
import { fetchGames } from "../core/games-query.js";
import { question, run } from "../core/jobs.js";
import { link, parsed, remember } from "../core/route.js";
import { scopeOf } from "../core/scope.js";
import { sidesOf, within } from "../core/sides.js";
import { answer, takeaway } from "../parts/answer.js";
import { formatGameCount, renderGamesLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import { switcher } from "../parts/form.js";
import { gameList } from "../parts/games.js";
import { outcomes, share } from "../parts/marks.js";
import { folded, table } from "../parts/table.js";

const MOVES = 12;
const LATEST = 5;

// Results must be somebody's: without a choice, the commonest faction's or the first seat's.
// `any_side` in the URL records that the user chose "Any".
function withASide(context) {
  const { dataset } = context;
  const camp = campOf(dataset);
  const { opponent, ...own } = scopeOf(context).view ?? {};
  if (!camp || context.state.any_side || Object.keys(own).length) return context;
  const [first] = camp === "side" ? seatsOf(dataset) : commonest(dataset, camp);
  return within(context, { [`is.${camp}`]: first });
}

function renderFilters(context) {
  const sideKey = `is.${campOf(context.dataset)}`;
  const recordAnySide = ({ target }) =>
    target.name === sideKey && remember({ any_side: target.value ? null : "yes" });
  const element = filters(context);
  // In the capture phase, so that it precedes the filter bar's own navigation.
  element.addEventListener("change", recordAnySide, { capture: true });
  return element;
}

export function explorer(given) {
  const context = withASide(given);
  const { dataset, state } = context;
  const follow = state.follow ?? (inTurns(dataset) ? "both" : "own");
  const sides = sidesOf(context);
  const whole = state.line ? parsed(state.line) : [];
  const line = whole.filter((item) => follow === "both" || item.endsWith("+"));
  const walk = {
    line,
    follow,
    sides,
    to: (items) => link({ ...state, line: JSON.stringify(items) }),
  };
  const options = [
    ["own", sides["+"]],
    ["both", "Both sides"],
  ];
  return [
    renderFilters(context),
    card(
      {
        title: "Explorer",
        about: `Pick what came next. Results are ${sides["+"]}’s.`,
        tools: switcher({ follow }, "follow", "Follow", options),
      },
      answer(context, "Counting", (own) => position(own, walk)),
    ),
  ];
}

const nameOf = ({ dataset }, item) => spoken(dataset, item.slice(0, -1));

function trail(context, { line, to, sides }) {
  const step = (item, place) => {
    const attributes = {
      href: to(line.slice(0, place + 1)),
      class: item.endsWith("-") && "theirs",
      title: sides[item.at(-1)],
    };
    return h("a.item", attributes, nameOf(context, item));
  };
  const undo = line.length > 0 && anchor(to(line.slice(0, -1)), "← Take back");
  const start = h("a.item.start", { href: to([]) }, "Start");
  return h("nav.trail", { "aria-label": "The line so far" }, start, line.map(step), undo);
}

const formatLine = (context, line) => line.map((item) => nameOf(context, item)).join(", ");
const swapSide = (item) => item.slice(0, -1) + (item.endsWith("+") ? "-" : "+");

// Explores `line` under the current filters. A line's signs are relative to the side in view, so
// after a change of seat it tries the opposite signs, and then the longest prefix that has games.
async function exploreNearestLine(context, line, follow) {
  const exploreLine = async (items) => {
    const body = { ...scopeOf(context), line: items, sides: follow };
    const request = question(context, "explore", body);
    return { line: items, request, job: await run(request, context) };
  };
  const hasGames = ({ job }) => job.result.games > 0;
  const exact = await exploreLine(line);
  if (hasGames(exact) || !line.length) return exact;
  const candidates = follow === "both" ? [line, line.map(swapSide)] : [line];
  const swapped = follow === "both" && (await exploreLine(candidates[1]));
  if (swapped && hasGames(swapped)) return swapped;
  let nearest = await exploreLine([]);
  for (const candidate of candidates) {
    let maxLength = candidate.length - 1;
    while (nearest.line.length < maxLength) {
      const length = Math.ceil((nearest.line.length + maxLength) / 2);
      const prefix = await exploreLine(candidate.slice(0, length));
      if (hasGames(prefix)) nearest = prefix;
      else maxLength = length - 1;
    }
  }
  return nearest;
}

async function position(context, walk) {
  const { dataset } = context;
  const { follow, sides, to } = walk;
  const { line, request, job } = await exploreNearestLine(context, walk.line, follow);
  const { result } = job;
  if (!result.games) return empty("No games here", "Drop a filter.");
  const renderCount = (entry, items, label) =>
    renderGamesLink(context, entry.selection, {
      about: items.length > 0 && `Began ${formatLine(context, items)}`,
      label,
    });
  const renderNextCount = (next) => [
    renderCount(next, [...line, next.item], count(next.selection.games)),
    next.games > next.selection.games && h("small.under", {}, counted(next.games, "side")),
  ];
  const action = (next) => [
    h(
      "a.item",
      { href: to([...line, next.item]), class: next.side === "-" && "theirs", "data-resume": true },
      next.name,
    ),
    follow === "both" && h("small.soft", {}, ` ${sides[next.side]}`),
  ];
  const isTimed = !inTurns(dataset) && result.next.some((next) => next.typical_time != null);
  const when = ({ typical_time }) => (typical_time == null ? "–" : moment(typical_time, dataset));
  const columns = [
    ["Next", action],
    isTimed && ["Usually at", when, ".number"],
    ["Played", (next) => share(next.games / result.games), ".tight"],
    ["Games", renderNextCount, ".number"],
    [`${sides["+"]} won, ${dataset.draws ? "drew, " : ""}lost`, outcomes, ".chart"],
  ];
  const latest = await fetchGames(context, { ...result.selection.query, limit: LATEST });
  return [
    trail(context, { ...walk, line }),
    line.length < walk.line.length &&
      note(
        `Under these filters no game began ${formatLine(context, walk.line)}. `,
        line.length ? "This is the longest part of that line that was played." : "This is the start.",
      ),
    h("div.standing", {}, renderCount(result, line, formatGameCount(result)), outcomes(result)),
    result.next.length
      ? folded("moves", result.next, MOVES, (rows) => table(columns, rows, { compact: true }))
      : note("These games go no further."),
    h("h3", {}, "Latest games"),
    gameList(context, latest.games),
    takeaway(context, request, job),
  ];
}
