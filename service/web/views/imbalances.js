// What wins more than chance explains.

import { partOfGame } from "../core/clock.js";
import { card, empty, h, note } from "../core/dom.js";
import { counted } from "../core/format.js";
import { ask, question } from "../core/jobs.js";
import { encodingOf, scopeOf } from "../core/scope.js";
import { withSides } from "../core/sides.js";
import { itemFilters } from "../core/typed.js";
import { answer, takeaway } from "../parts/answer.js";
import { renderGamesLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import { findings } from "../parts/findings.js";
import { EDGE_MEANS } from "../parts/marks.js";
import { containsField, firstField, settings } from "../parts/settings.js";
import { matchupTable } from "./matchups.js";

const BOUNDS = 6;
const KINDS = {
  action: "The action itself",
  timing: "Its timing",
  synergy: "The combination",
  counter: "It is a counter",
  order: "The order",
};

export const imbalances = (context) => [
  filters(context),
  card({}, settings(context, [firstField(context), containsField(context)])),
  card(
    { title: "What wins more than chance explains", about: EDGE_MEANS },
    answer(context, "Testing patterns", standingOut),
  ),
];

function ruledOut(matchups) {
  const bounds = matchups
    .filter((each) => each.ruled_out != null && each.ruled_out <= 0.3)
    .slice(0, BOUNDS)
    .map(
      ({ matchup, ruled_out }) => Math.round(100 * ruled_out) + (matchup ? ` in ${matchup}` : ""),
    );
  if (!bounds.length) return "There are too few games to rule much out.";
  return (
    `In points of win rate, no common action is worth more than ${bounds.join(", ")}. ` +
    "Smaller effects need more games to show."
  );
}

// With `most`, only that many patterns, in brief.
export async function standingOut(context, most) {
  const body = { ...scopeOf(context), encoding: encodingOf(context), ...itemFilters(context) };
  const request = question(context, "imbalances", body);
  const { job, ...named } = await ask(request, context);
  const { effects, patterns, tested, games, matchups, selection } = job.result;
  const rows = withSides(context, patterns.slice(0, most));
  const part = job.spec.encoding?.until ? `${partOfGame(context)} of ` : "";
  const searched = [
    `Tested ${counted(tested, "pattern")} in ${part}`,
    renderGamesLink(context, selection, { label: counted(games, "game") }),
    ".",
  ];
  const cause = ["What counts", (found) => KINDS[found.kind], ".tight"];
  // In brief, the overview has the factions and seats above.
  const shown = effects.filter((effect) => !most || effect.kind === "map");
  return [
    rows.length
      ? [
          findings({ ...context, ...named }, rows, !most && cause),
          note(searched, " A pattern that wins need not be the cause of winning."),
        ]
      : empty("No pattern stands out", searched, " ", ruledOut(matchups)),
    shown.length > 0 && [h("h3", {}, "Factions, seats and maps"), matchupTable(context, shown)],
    !most && takeaway(context, request, job),
  ];
}
