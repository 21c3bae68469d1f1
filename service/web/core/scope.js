// Which games a view counts. In the URL a filter is `is.map`, `min.date`, `max.date`, `matchup`,
// or for the opponent `vs.faction`. One on a side makes the counts that side's.

import { given } from "./api.js";
import { untilOf } from "./clock.js";
import { hasGames, isOfASide } from "./dataset.js";
import { link } from "./route.js";

const FILTER = /^(is|min|max|vs)\.(.+)$/s;
// How actions are read. These follow the user from view to view, as filters do.
const SEARCH = ["first", "actions", "window", "timed", "contains", "excludes"];

const isFilter = (key) => key === "matchup" || FILTER.test(key);
const only = (state, keeps) =>
  Object.fromEntries(Object.entries(state).filter(([key]) => keeps(key)));

export const filtersOf = (state) => given(only(state, isFilter));
export const partsOf = (key) => key.match(FILTER)?.slice(1) ?? ["is", key];

// For a view that has no settings, on which those of a search must not act unseen.
export const withoutSettings = (context) => ({
  ...context,
  state: only(context.state, (key) => !SEARCH.includes(key)),
});

// A link to another view of the same games.
export const linkTo = ({ state }, view, changes = {}) =>
  link({
    dataset: state.dataset,
    view,
    ...filtersOf(state),
    ...only(state, (key) => SEARCH.includes(key)),
    ...changes,
  });

// The API's `where` and `view`.
export function scopeOf({ dataset, state }) {
  const [where, view, opponent] = [{}, {}, {}];
  for (const [key, value] of Object.entries(filtersOf(state))) {
    const [test, name] = partsOf(key);
    const filter = test === "vs" ? opponent : isOfASide(dataset, name) ? view : where;
    if (["is", "vs"].includes(test)) filter[name] = value;
    else if (typeof filter[name] !== "string") filter[name] = { ...filter[name], [test]: value };
  }
  const unlessEmpty = (filter) => (Object.keys(filter).length ? filter : undefined);
  return given({
    where: unlessEmpty(where),
    view: unlessEmpty(given({ ...view, opponent: unlessEmpty(opponent) })),
  });
}

const BUILD_KINDS = ["building", "addon", "morph", "upgrade"];

export function encodingOf(context) {
  const { dataset, state } = context;
  if (!hasGames(dataset)) return undefined;
  const actions = {
    upgrades: { kinds: BUILD_KINDS.filter((kind) => dataset.actions[kind]) },
    numbered: { preset: "build+upgrade+occurrence" },
    all: { preset: "all" },
  };
  return given({
    ...actions[state.actions],
    until: untilOf(context),
    window: state.window ? Number(state.window) : undefined,
    timed: state.timed === "no" ? false : undefined,
  });
}
