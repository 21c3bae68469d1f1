// Links from a count of games to the list of exactly those games.

import { hasGames } from "../core/dataset.js";
import { h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { filtersOf, linkTo } from "../core/scope.js";
import { record } from "./marks.js";

/**
 * Returns the URL of the Games view for `selection.query`. `about` describes the selection.
 *
 * The URL keeps the current filters for the other tabs. `selection.query` already includes them,
 * so `fixed` lists their keys and the Games view does not apply them again.
 */
export function buildGamesUrl(context, selection, about) {
  const filterKeys = Object.keys(filtersOf(context.state));
  return linkTo(context, "games", {
    selection: JSON.stringify(selection.query),
    fixed: filterKeys.length ? JSON.stringify(filterKeys) : null,
    about: about || null,
  });
}

/**
 * Returns an `a[data-games]` that opens the games of `selection`, the `{games, query}` of an answer.
 *
 * `label` (text or nodes, by default "N games") must show the number `selection.games`. `about`
 * describes the selection above the list. `attributes` are added to the element. If `selection` is
 * absent or the dataset has no Games view, the result is `label` without a link.
 */
export function renderGamesLink(context, selection, { about, label, attributes } = {}) {
  if (!selection) return label ?? null;
  const content = label ?? counted(selection.games, "game");
  if (!hasGames(context.dataset)) return content;
  const href = buildGamesUrl(context, selection, about);
  return h("a", { ...attributes, href, "data-games": selection.games }, content);
}

/**
 * Formats the number of games of `entry`, which has a `selection`, `wins`, `draws` and `losses`.
 *
 * If the outcomes count both sides of some games, as in a mirror, it adds the number of sides.
 */
export function formatGameCount({ selection, wins, draws = 0, losses }) {
  const sideCount = wins + draws + losses;
  const games = counted(selection.games, "game");
  return sideCount > selection.games ? `${games}, ${counted(sideCount, "side")}` : games;
}

/** Returns a link to the games of `entry`: `recordText`, above the number of games. */
export function renderRecordLink(context, entry, { about, recordText } = {}) {
  const text = recordText ?? record(entry, context.dataset);
  if (!entry.selection) return text;
  const label = [text, " ", h("small.under", {}, formatGameCount(entry))];
  return renderGamesLink(context, entry.selection, { about, label });
}
