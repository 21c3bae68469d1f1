// Lists of patterns, and the links from a count to its games.

import { h } from "../core/dom.js";
import { count, percent } from "../core/format.js";
import { linkTo } from "../core/scope.js";
import { within } from "../core/sides.js";
import { renderGamesLink, renderRecordLink } from "./count-link.js";
import { EDGE, edges } from "./marks.js";
import { inWords, inline } from "./steps.js";
import { table } from "./table.js";

// Of the games in which just one side played it: the others say nothing about who wins.
export function decisiveRecord({ support, dual_support, both, draws = 0, decisive }) {
  const [wins, losses] = [support - both, dual_support - both];
  return { wins, losses, draws: decisive == null ? draws : decisive - wins - losses };
}

const ofMatchup = (context, { matchup }) => within(context, matchup && { matchup });

export const patternLink = (context, found) =>
  linkTo(ofMatchup(context, found), "pattern", { steps: JSON.stringify(found.steps) });

export const linkedPattern = (context, found) =>
  h("a.steps", { href: patternLink(context, found) }, inline(found.steps, found.sides, context));

// A link to the games of `found.selection`. It adds their number unless `text` is that number.
export function patternCount(context, found, text) {
  const { selection, steps, sides } = found;
  if (!selection) return text;
  const about = inWords(steps, sides, context);
  const numbers = typeof text === "string" ? text.match(/\d[\d,]*/g) : null;
  const isCount = numbers?.join(" ") === count(selection.games);
  if (isCount) return renderGamesLink(context, selection, { about, label: text });
  return renderRecordLink(context, { selection }, { about, recordText: text });
}

export function recordInWords(found) {
  const { wins, draws, losses } = decisiveRecord(found);
  const drew = draws ? `, drew ${count(draws)}` : "";
  return `${found.sides["+"]} won ${count(wins)}${drew}, lost ${count(losses)}`;
}

// `found.selection` has every game with the pattern, and its record only the decisive ones.
function restrictToRecord(found) {
  if (!found.selection) return found;
  const { wins, draws, losses } = decisiveRecord(found);
  const query = { ...found.selection.query, decisive: true };
  return { ...found, selection: { games: wins + draws + losses, query } };
}

// The win rate and what was expected are both of the games in the record.
const result = (context, found) => [
  patternCount(context, restrictToRecord(found), recordInWords(found)),
  found.win_rate != null &&
    h("small.under", {}, `${percent(found.win_rate)}, against ${percent(found.expected)} expected`),
];

export function findings(context, rows, ...more) {
  const { state } = context;
  const isOfOneMatchup = state.matchup || (state["is.faction"] && state["vs.faction"]);
  const pattern = (found) => [
    linkedPattern(context, found),
    found.matchup && !isOfOneMatchup && h("small.under", {}, `In ${found.matchup}`),
  ];
  const support = (found) => patternCount(context, found, count(found.support));
  const columns = context.dataset.sided
    ? [
        ...more,
        ["Record", (found) => result(context, found), ".tight"],
        [EDGE, edges(rows), ".chart"],
      ]
    : [["Found in", support, ".number"]];
  return table([["Pattern", pattern], ...columns], rows);
}
