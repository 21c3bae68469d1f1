// What a dataset's summary says.

import { capital, inOrder } from "./format.js";

const TITLES = { side: "Seat", apm: "APM", eco: "ECO" };
// Of use to programs only.
const INTERNAL = ["map_id", "account", "source"];

export const hasGames = (dataset) => dataset.kind === "games";
export const nounOf = (dataset) => (dataset.sided || hasGames(dataset) ? "game" : "sequence");
export const has = (dataset, name) => Object.hasOwn(dataset.attributes ?? {}, name);
export const isOfASide = (dataset, name) =>
  dataset.sided && dataset.attributes?.[name]?.of === "side";
// Attributes with more values than a summary lists are typed, not chosen.
export const isListed = (dataset, name) =>
  Object.keys(dataset.attributes[name].commonest).length === dataset.attributes[name].distinct;
export const isShown = (name) => !INTERNAL.includes(name);
export const titleOf = (name) => (Object.hasOwn(TITLES, name) ? TITLES[name] : capital(name));

// The commonest first. An object would put keys that are numbers before the others.
export const commonest = (dataset, name) =>
  Object.entries(dataset.attributes?.[name]?.commonest ?? {})
    .sort((a, b) => b[1] - a[1])
    .map(([value]) => value);
export const valuesOf = (dataset, name) => commonest(dataset, name).sort(inOrder);

// The attributes that tell games apart.
export const varying = (dataset) =>
  Object.keys(dataset.attributes ?? {}).filter(
    (name) => isShown(name) && dataset.attributes[name].distinct > 1,
  );

// The attribute by which sides are named, if any.
export const campOf = (dataset) => ["faction", "side"].find((name) => has(dataset, name));

export function seatsOf(dataset) {
  const starts = (seat) => /^(white|first|home|blue)$/i.test(seat);
  return valuesOf(dataset, "side").sort((a, b) => starts(b) - starts(a));
}

export const spoken = (dataset, action) =>
  Object.hasOwn(dataset.names ?? {}, action) ? dataset.names[action] : action;
