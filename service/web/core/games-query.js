// Queries of `GET /games`: read from the URL of the Games view, and described in words.

import { call, datasetPath, given, withQuery } from "./api.js";
import { titleOf } from "./dataset.js";
import { capital } from "./format.js";
import { parsed } from "./route.js";
import { scopeOf } from "./scope.js";
import { within } from "./sides.js";

// Conditions whose values are too long to display. The link's `about` describes them.
const UNDESCRIBED_CONDITIONS = ["opponent", "played", "game"];
const MATCHUP_SUBSET_KEYS = ["matchup", "except_matchups"];

/** Fetches one page of the games that `query` selects. The page's filters are not applied. */
export function fetchGames({ dataset, signal }, query) {
  return call(withQuery(`${datasetPath(dataset.name)}/games`, query), { signal });
}

/** Returns the conjunction of two API filters. For a key in both, `filter` takes precedence. */
function mergeFilters(filter, extraFilter) {
  if (!filter || !extraFilter) return filter ?? extraFilter;
  const opponent = mergeFilters(filter.opponent, extraFilter.opponent);
  return { ...extraFilter, ...filter, opponent };
}

/** Returns `query`, restricted by the filters in `context.state`. */
function applyPageFilters(context, query) {
  const { where, view } = scopeOf(context);
  return {
    ...query,
    where: mergeFilters(query.where, where),
    view: mergeFilters(query.view, view),
  };
}

/** Returns whether `query` identifies a side, so that each of its games is a win, draw or loss. */
export function hasSide({ pattern, line, view, subset = {} }) {
  const hasSideCondition = Object.keys(subset).some((key) => !MATCHUP_SUBSET_KEYS.includes(key));
  return Boolean(pattern || line?.length || view || hasSideCondition);
}

/**
 * Returns the query of the Games view for `context.state`.
 *
 * `selection` is a complete query, which only the filters outside `fixed` restrict further. `only`
 * is a partial query, to which all filters apply.
 */
export function parseGamesQuery(context) {
  const { dataset, state } = context;
  if (state.selection) {
    const cleared = parsed(state.fixed ?? "[]").map((key) => [key, undefined]);
    return applyPageFilters(within(context, Object.fromEntries(cleared)), parsed(state.selection));
  }
  const query = applyPageFilters(context, parsed(state.only ?? "{}"));
  return dataset.sided && hasSide(query) ? { ...query, finished: true } : query;
}

/** Returns the attribute conditions of a query's `subset`, in the form of a filter. */
function convertSubsetToFilter({ matchup, factions = [], seats = [], by, opponent_by } = {}) {
  return given({
    matchup: factions.length === 2 ? undefined : matchup,
    faction: factions[0],
    side: seats[0],
    ...by,
    opponent: given({ faction: factions[1], ...opponent_by }),
  });
}

const listFilters = ({ view, subset, where }) =>
  [view, convertSubsetToFilter(subset), where].filter(Boolean);

/** Returns the keys of the filters that `state.selection` already determines. */
export function listFixedFilterKeys(state) {
  if (!state.selection) return [];
  const listKeys = ({ opponent, ...filter }) => [
    ...Object.keys(filter).flatMap((name) => [`is.${name}`, `min.${name}`, `max.${name}`]),
    ...Object.keys(opponent ?? {}).map((name) => `vs.${name}`),
  ];
  return [
    ...parsed(state.fixed ?? "[]"),
    ...listFilters(parsed(state.selection)).flatMap(listKeys),
  ];
}

function formatCondition(condition) {
  if (Array.isArray(condition)) return condition.map(formatCondition).join(" or ");
  if (condition === null || condition === "") return "unknown";
  if (typeof condition !== "object") return String(condition);
  if ("not" in condition) return `not ${formatCondition(condition.not)}`;
  const { min, max } = condition;
  if (min == null) return `up to ${max}`;
  if (max == null) return `from ${min}`;
  return min === max ? String(min) : `${min} to ${max}`;
}

function describeFilter(filter, isOpponent = false) {
  const phrases = Object.entries(filter ?? {})
    .filter(([name]) => !UNDESCRIBED_CONDITIONS.includes(name))
    .map(([name, condition]) => {
      const title = name === "matchup" ? "Match-up" : titleOf(name);
      const label = isOpponent ? `Opponent’s ${title.toLowerCase()}` : title;
      const value = formatCondition(condition);
      return `${label}: ${name === "side" ? capital(value) : value}`;
    });
  const opponent = filter?.opponent;
  if (typeof opponent === "string") return [...phrases, `Opponent: ${opponent}`];
  return opponent ? [...phrases, ...describeFilter(opponent, true)] : phrases;
}

/** Returns a phrase such as "Map: Acropolis" for each attribute condition of `query`. */
export const describeQuery = (query) => [
  ...new Set(listFilters(query).flatMap((filter) => describeFilter(filter))),
];
