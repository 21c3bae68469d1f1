// What the two sides of a pattern are called: by player, faction or seat, and never + and -.

import { campOf, seatsOf } from "./dataset.js";
import { capital } from "./format.js";
import { ask, question } from "./jobs.js";
import { encodingOf, scopeOf } from "./scope.js";

// `own` and `other` are factions or seats, where they are known.
export function sidesOf({ dataset, state }, own, other) {
  const seat = state["is.side"];
  const otherSeat = seat && seatsOf(dataset).find((each) => each !== seat);
  // What a team does is not one member's doing.
  const player = (name) => name && (dataset.has_teams ? `${name}’s team` : name);
  const person = (test) => state[`${test}.team`] || player(state[`${test}.player`]);
  const camp = (test, ...known) => capital(state[`${test}.faction`] || known.find(Boolean) || "");
  const anybody = dataset.has_teams ? "Team" : "Player";
  const plus = person("is") || camp("is", own, seat) || anybody;
  const minus = person("vs") || camp("vs", other, otherSeat) || "Opponent";
  return { "+": plus, "-": minus === plus ? `Opposing ${minus}` : minus };
}

// Names the side that `edge` favours, in a row about `faction` against `against`.
export function formatFavouredSide(context, { faction, against, edge }) {
  return `Favours ${sidesOf(context, faction, against)[edge > 0 ? "+" : "-"]}`;
}

export const pairingName = ({ faction, against }) =>
  faction ? capital(faction) + (against ? ` vs ${capital(against)}` : "") : "All games";

// Scores patterns, each with its `sides`.
export async function scoreWithSides(context, patterns, more = {}) {
  const body = { ...scopeOf(context), encoding: encodingOf(context), next: 0, examples: 0, ...more };
  const request = question(context, "score", { ...body, patterns });
  const { job, items } = await ask(request, context);
  const named = withSides(context, job.result.patterns);
  return { ...job.result, patterns: named, items, encoding: job.spec.encoding, request };
}

export const within = (context, filters) => ({
  ...context,
  state: { ...context.state, ...filters },
});

// Adds `sides` to each of `findings`, from the filters in `context` and its `side_names`. Without
// factions or seats, those are inferred phrases ("the side with X") that are too long for a label.
export function withSides(context, findings) {
  return findings.map((finding) => {
    const sideNames = campOf(context.dataset) ? finding.side_names : undefined;
    return { ...finding, sides: sidesOf(context, sideNames?.["+"], sideNames?.["-"]) };
  });
}
