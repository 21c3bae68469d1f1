// The overview's cards on who wins: in all, over time, and by map or another attribute.

import { isListed, isOfASide, titleOf, valuesOf, varying } from "../core/dataset.js";
import { badge, card, empty, h, note } from "../core/dom.js";
import { count, inOrder, percent } from "../core/format.js";
import { question, run } from "../core/jobs.js";
import { scopeOf } from "../core/scope.js";
import { formatFavouredSide, pairingName, sidesOf } from "../core/sides.js";
import { answer } from "../parts/answer.js";
import { formatGameCount, renderGamesLink, renderRecordLink } from "../parts/count-link.js";
import { switcher } from "../parts/form.js";
import {
  EDGE,
  edges,
  rate,
  rateInterval,
  rateRange,
  rateScale,
  recordTitle,
} from "../parts/marks.js";
import { folded, table } from "../parts/table.js";
import { evenPeriods, trend } from "../parts/trend.js";

const PANELS = 6;
const VALUES = 6;
const MOST_YEARS_BY_MONTH = 3;
const OF_TIME = ["date", "month", "year", "version"];

const mostGames = (a, b) => b.games - a.games;
const whose = (context, row) => sidesOf(context, row.faction, row.against)["+"];

// With no rows, the filters fit both sides of every game.
const renderMirrorNotice = () =>
  empty(
    "Nothing tells the two sides apart",
    "In a mirror each game is both a win and a loss. Choose another match-up, or a player.",
  );

// Rows of `matchups`, with or without a split.
export function matchupTable(context, rows) {
  const scale = rateScale(rows);
  const name = (row) => [
    h("strong", {}, pairingName(row)),
    Object.values(row.by).map((value) => ` on ${value}`),
    row.significant && [
      " ",
      badge(formatFavouredSide(context, row), "accent"),
      h(
        "small.under",
        {},
        `Beyond chance: ${whose(context, row)} won ${percent(row.win_rate, 1)}, ` +
          `against ${percent(row.expected, 1)} expected`,
      ),
    ],
  ];
  const record = (row) => renderRecordLink(context, row);
  return table(
    [
      ["Match-up", name],
      [recordTitle(context.dataset), record, ".number"],
      ["Win rate", (row) => rate(row, scale), ".chart"],
      rows.some((row) => Math.abs(row.adjusted_win_rate - row.win_rate) >= 0.005) && [
        "Between equals",
        (row) => percent(row.adjusted_win_rate),
        ".number",
      ],
      [EDGE, edges(rows), ".chart"],
    ],
    rows,
  );
}

async function rowsBy(context, by) {
  const job = await run(question(context, "matchups", { ...scopeOf(context), by }), context);
  return job.result.rows.filter((row) => !by || row.by[by]);
}

async function inAll(context) {
  const rows = await rowsBy(context);
  if (!rows.length) return renderMirrorNotice();
  return folded("matchups", rows.sort(mostGames), PANELS, (shown) => matchupTable(context, shown));
}

// One panel for each of the largest match-ups.
function panels(context, rows, draw) {
  if (!rows.length)
    return note("No win rates to show: these games are mirrors, or have no value to split by.");
  const size = (group) => group.reduce((sum, row) => sum + row.games, 0);
  const groups = [...Map.groupBy(rows, pairingName)].sort((a, b) => size(b[1]) - size(a[1]));
  const panel = ([name, group]) => {
    const caption = h("small.soft", {}, ` ${whose(context, group[0])}’s win rate`);
    return h("figure", {}, h("figcaption", {}, h("h3", {}, name), caption), draw(group));
  };
  return h("div.panels", {}, groups.slice(0, PANELS).map(panel));
}

async function overTime(context, by) {
  const all = await rowsBy(context, by);
  const periods = evenPeriods([...new Set(all.map((row) => row.by[by]))].sort(inOrder), by);
  const scale = rateScale(all);
  return panels(context, all, (rows) => trend(context, { rows, periods, by, scale }));
}

async function splitBy(context, by) {
  const all = (await rowsBy(context, by)).sort(mostGames);
  const sizes = Map.groupBy(all, (row) => row.by[by]);
  const total = (value) => sizes.get(value).reduce((sum, row) => sum + row.games, 0);
  const values = [...sizes.keys()].sort((a, b) => total(b) - total(a));
  return folded("splits", values, VALUES, (shown) => {
    const rows = shown.flatMap((value) => sizes.get(value));
    const scale = rateScale(rows);
    const line = (row) => {
      const verdict = row.significant && formatFavouredSide(context, row);
      const summary = `${percent(row.win_rate)} (${rateRange(row)}) in ${formatGameCount(row)}`;
      const label = `of ${count(row.selection.games)}`;
      const attributes = { "aria-label": `${row.by[by]}: ${summary}` };
      return h(
        "li",
        { title: attributes["aria-label"] },
        h("span.split-value", {}, row.by[by]),
        rateInterval(row, scale),
        h("b", {}, percent(row.win_rate)),
        h("small", {}, renderGamesLink(context, row.selection, { label, attributes })),
        verdict && h("small.split-verdict", {}, `${verdict}, beyond chance`),
      );
    };
    return panels(context, rows, (group) => h("ul.forest", {}, group.map(line)));
  });
}

// The likeliest first.
function clocksOf(dataset) {
  const months = new Set(valuesOf(dataset, "date").map((date) => date.slice(0, 7)));
  const years = new Set([...months].map((month) => month.slice(0, 4)));
  const ofDates = [months.size > 1 && "month", years.size > 1 && "year"];
  if (years.size > MOST_YEARS_BY_MONTH) ofDates.reverse();
  const own = varying(dataset).filter((name) => name !== "date" && OF_TIME.includes(name));
  return [...new Set([...ofDates.filter(Boolean), ...own])];
}

function splitsOf(dataset) {
  const isCategory = (name) => valuesOf(dataset, name).some((value) => !/^[\d.?]+$/.test(value));
  const names = varying(dataset).filter(
    (name) => !isOfASide(dataset, name) && !OF_TIME.includes(name) && isCategory(name),
  );
  const rank = (name) => (name === "map" ? 0 : isListed(dataset, name) ? 1 : 2);
  return names.sort((a, b) => rank(a) - rank(b));
}

function splitCard(context, key, options, title, draw) {
  if (!options.length) return null;
  const by = options.includes(context.state[key]) ? context.state[key] : options[0];
  const named = options.map((name) => [name, titleOf(name)]);
  const tools = options.length > 1 && switcher({ [key]: by }, key, "By", named);
  return card(
    { title: title(titleOf(by)), tools },
    answer(context, "Counting", (own) => draw(own, by)),
  );
}

export const matchupCards = (context) => [
  card(
    {
      title: "Who wins",
      about:
        "For the side named first, with 95% intervals. The edge is in points of win rate, and allows for " +
        "how strong the players are. Green and orange mark what chance does not explain.",
    },
    answer(context, "Counting", inAll),
  ),
  splitCard(context, "time", clocksOf(context.dataset), () => "Over time", overTime),
  splitCard(context, "split", splitsOf(context.dataset), (by) => `By ${by.toLowerCase()}`, splitBy),
];
