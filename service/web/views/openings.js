// How each faction or seat opens, and how those openings fare against each other.

import { TURN_DEFINITION, inTurns } from "../core/clock.js";
import { card, empty, h, note, pills } from "../core/dom.js";

import { question, run } from "../core/jobs.js";
import { link } from "../core/route.js";
import { scopeOf } from "../core/scope.js";
import { pairingName, sidesOf } from "../core/sides.js";
import { answer, takeaway } from "../parts/answer.js";
import { filters } from "../parts/filters.js";
import { EDGE_MEANS } from "../parts/marks.js";
import { matrix } from "../parts/matrix.js";
import { openingList } from "../parts/openings.js";

// Any other is a matter of the filters.
const PAIRINGS = 12;

export const openings = (context) => [filters(context), answer(context, "Sorting builds", report)];

const gamesOf = (group) => group.reduce((sum, opening) => sum + opening.games, 0);
const isMirror = ([{ faction, against }]) => faction === against;

async function report(context) {
  const { state } = context;
  const request = question(context, "openings", scopeOf(context));
  const job = await run(request, context);
  // A stray game of unknown factions is no match-up.
  const known = job.result.openings.filter((opening) => opening.faction && opening.against);
  const groups = [...Map.groupBy(known.length ? known : job.result.openings, pairingName)].sort(
    ([, a], [, b]) => isMirror(a) - isMirror(b) || gamesOf(b) - gamesOf(a),
  );
  if (!groups.length)
    return card({}, empty("No openings in these games", "Add games, or drop a filter."));
  const [name, listed] = groups.find(([each]) => each === state.pairing) ?? groups[0];
  const sides = sidesOf(context, listed[0].faction, listed[0].against);
  const meetings = job.result.matrix.filter((meeting) => pairingName(meeting) === name);
  const offer = ([each]) => [each, link({ ...state, pairing: each, rare: null }), each === name];
  return [
    groups.length > 1 && pills("Match-ups", groups.slice(0, PAIRINGS).map(offer)),
    card(
      {
        title: `How ${sides["+"]} opens against ${sides["-"]}`,
        about: `Each with its usual times. ${EDGE_MEANS}`,
      },
      openingList(context, "rare", listed),
      inTurns(context.dataset) && note(TURN_DEFINITION),
    ),
    meetings.length > 1 &&
      card(
        {
          title: "Opening against opening",
          about:
            `${sides["+"]}’s win rate, among the commonest. Green favours ${sides["+"]} and orange ` +
            `${sides["-"]}, but only a framed cell is likely to hold in new games.`,
        },
        h("div.stack", {}, matrix(context, meetings, sides)),
      ),
    takeaway(context, request, job),
  ];
}
