// Times as a game counts them: in seconds or in turns.

import { minutes } from "./format.js";

export const inTurns = (dataset) => dataset.clock === "turns";
export const TURN_DEFINITION =
  "Each side’s turn is counted separately: in chess, White’s first move is turn 1 and Black’s is turn 2.";
export const moment = (time, dataset) =>
  inTurns(dataset) ? `turn ${Math.round(time)}` : minutes(time);

// Without a `length`, a window is a turn.
export function windowSpan(window, length, dataset) {
  if (!window) return "at the start";
  const [start, end] = length ? [(window - 1) * length, window * length] : [window, window + 1];
  if (!inTurns(dataset)) return `${minutes(start)}–${minutes(end)}`;
  return end - start > 1 ? `turns ${start}–${end - 1}` : moment(start, dataset);
}

// The setting `first` says how much of each game to look at, in this unit.
export const unitOf = (dataset) =>
  inTurns(dataset) ? "turns" : dataset.opening && dataset.opening < 60 ? "seconds" : "minutes";

// `until` is exclusive, so the first 20 turns end at 21.
const UNITS = { turns: [1, 1], seconds: [1, 0], minutes: [60, 0] };

export function firstOf({ dataset, state }) {
  const [size, extra] = UNITS[unitOf(dataset)];
  return state.first ?? (dataset.sided && dataset.opening ? (dataset.opening - extra) / size : "");
}

export function untilOf(context) {
  const [size, extra] = UNITS[unitOf(context.dataset)];
  return firstOf(context) ? size * firstOf(context) + extra : null;
}

export const partOfGame = (context) =>
  firstOf(context)
    ? `the first ${Number(Number(firstOf(context)).toFixed(2))} ${unitOf(context.dataset)}`
    : "whole games";
