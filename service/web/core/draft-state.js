// The draft board's state: its form in the URL, and its form in API requests.
//
// A draft has `events` in the order of entry, each `{sideIndex, kind, action}` with the kind "pick"
// or "ban"; `teams`, a name or "" for each side; `advisedIndex`, the side that gets the
// recommendations; and `role`, which restricts them unless it is "". Side 0 has the first seat.

import { Problem } from "./api.js";
import { seatsOf } from "./dataset.js";
import { capital } from "./format.js";
import { parsed } from "./route.js";

export const SIDE_INDICES = [0, 1];
export const EVENT_KINDS = ["pick", "ban"];

const isValidEntry = (entry) =>
  Array.isArray(entry) &&
  SIDE_INDICES.includes(entry[0]) &&
  EVENT_KINDS.includes(entry[1]) &&
  typeof entry[2] === "string";

/** Returns the draft in the URL parameters `state`. Throws a Problem if `state.draft` is invalid. */
export function parseDraft(state) {
  const entries = state.draft ? parsed(state.draft) : [];
  if (!Array.isArray(entries) || !entries.every(isValidEntry))
    throw new Problem({ detail: "The draft in this link is invalid. Open the Draft tab again." });
  return {
    events: entries.map(([sideIndex, kind, action]) => ({ sideIndex, kind, action })),
    teams: SIDE_INDICES.map((index) => state[`team${index}`] ?? ""),
    advisedIndex: state.advised === "1" ? 1 : 0,
    role: state.role ?? "",
  };
}

/** Returns the URL parameters of a draft, with null for each default. */
export function serializeDraft({ events = [], teams = [], advisedIndex, role }) {
  const entries = events.map(({ sideIndex, kind, action }) => [sideIndex, kind, action]);
  return {
    draft: entries.length ? JSON.stringify(entries) : null,
    team0: teams[0] || null,
    team1: teams[1] || null,
    advised: advisedIndex || null,
    role: role || null,
  };
}

/** Returns `draft` with each team, its picks and its bans moved to the other seat. */
export const swapSides = (draft) => ({
  ...draft,
  events: draft.events.map((event) => ({ ...event, sideIndex: 1 - event.sideIndex })),
  teams: draft.teams.toReversed(),
  advisedIndex: 1 - draft.advisedIndex,
});

export const selectEvents = (draft, sideIndex, kind) =>
  draft.events.filter((event) => event.sideIndex === sideIndex && event.kind === kind);

/** Returns the two seats of `dataset`, or an empty list if it has any other number. */
export function listSeats(dataset) {
  const seats = seatsOf(dataset);
  return seats.length === SIDE_INDICES.length ? seats : [];
}

export const formatSeat = (dataset, sideIndex) =>
  capital(listSeats(dataset)[sideIndex] ?? `side ${sideIndex + 1}`);

export const formatSide = (dataset, draft, sideIndex) =>
  draft.teams[sideIndex] || formatSeat(dataset, sideIndex);

/** Returns the position fields of `predict` and `recommendations`, with `sideIndex` as "+". */
export function buildPosition(dataset, draft, sideIndex) {
  const getSign = (index) => (index === sideIndex ? "+" : "-");
  const teams = draft.teams.flatMap((team, index) => (team ? [[getSign(index), team]] : []));
  return {
    events: draft.events.map((event) => ({
      side: getSign(event.sideIndex),
      action: event.action,
      kind: event.kind === "ban" ? "ban" : undefined,
    })),
    side: listSeats(dataset)[sideIndex],
    teams: teams.length ? Object.fromEntries(teams) : undefined,
  };
}
