// What the draft views share: links to a hero, role links, and tables of rates and of pairs.

import { spoken } from "../core/dataset.js";
import { anchor, h, note, pills } from "../core/dom.js";
import { listActionOptions } from "../core/drafts.js";
import { capital, count, counted } from "../core/format.js";
import { current, go, link } from "../core/route.js";
import { linkTo } from "../core/scope.js";
import { createCombobox } from "./combobox.js";
import { EDGE, edges, share } from "./marks.js";
import { createOutcomeColumns } from "./picks-table.js";
import { folded, table } from "./table.js";

const INITIAL_PAIR_COUNT = 5;
const SIGNIFICANT_Q_VALUE = 0.05;
const PAIR_PREPOSITIONS = { synergy: "with", counter: "against" };

export const PAIR_EDGE_DESCRIPTION =
  "The edge is the points of win rate to expect in new games, beyond what both heroes are " +
  "worth alone. Bars are 95% intervals; a grey one may be chance.";

export const renderHeroLink = (context, action) =>
  anchor(
    linkTo(context, "hero", { hero: action }),
    h("strong", {}, spoken(context.dataset, action)),
  );

/** Returns a combobox that opens the view of the selected hero. */
export const renderHeroSearch = ({ dataset }) =>
  createCombobox({
    name: "find-hero",
    label: "Find a hero",
    loadOptions: () => listActionOptions(dataset),
    onSelect: (hero) => go({ ...current(), view: "hero", hero }),
  }).element;

/** Returns links that set the URL parameter `role` to each of `roles`, or null without roles. */
export function renderRoleLinks(roles, activeRole) {
  if (!roles.length) return null;
  const createLink = (role) => [
    role ? capital(role) : "All roles",
    link({ ...current(), role }),
    role === activeRole,
  ];
  return pills("Roles", [null, ...roles].map(createLink));
}

/** Returns the `table` columns that follow the name in `rows` of `actions`. */
export function createRateColumns(context, rows, { withBans }) {
  const describeRow = ({ action, by }) =>
    `Picked: ${spoken(context.dataset, action)}${by.role ? ` (${by.role})` : ""}`;
  return [
    ["Pick rate", (row) => share(row.use), ".tight"],
    withBans && ["Ban rate", (row) => share(row.ban_rate), ".tight"],
    withBans && ["Presence", (row) => share(row.presence_rate), ".tight"],
    ...createOutcomeColumns(context, describeRow),
    [EDGE, edges(rows), ".chart"],
  ];
}

/**
 * Returns a heading and a table of `rows` of `interactions`, or null if there are none.
 *
 * `stateKey` is the URL parameter that records whether all rows are shown. With `omitsAction`, a
 * row names only its `other_action`.
 */
export function renderPairsTable(context, rows, { title, stateKey, omitsAction }) {
  if (!rows.length) return null;
  const { dataset } = context;
  const renderPair = (row) => [
    !omitsAction && [
      renderHeroLink(context, row.action),
      h("span.joint", {}, ` ${PAIR_PREPOSITIONS[row.kind]} `),
    ],
    renderHeroLink(context, row.other_action),
    row.matchup && h("small.under", {}, `In ${row.matchup}`),
  ];
  const describePair = ({ action, kind, other_action }) =>
    `${spoken(dataset, action)} ${PAIR_PREPOSITIONS[kind]} ${spoken(dataset, other_action)}`;
  const columns = [
    [omitsAction ? "Hero" : "Pair", renderPair],
    ...createOutcomeColumns(context, describePair),
    [EDGE, edges(rows), ".chart"],
  ];
  return [
    h("h3", {}, title),
    folded(stateKey, rows, INITIAL_PAIR_COUNT, (visibleRows) => table(columns, visibleRows)),
  ];
}

/** Returns a note on how many of `rows` of `interactions` are significant. */
export function renderSignificanceNote(rows) {
  const significantCount = rows.filter((row) => row.q_value <= SIGNIFICANT_Q_VALUE).length;
  return note(
    `Of the ${counted(rows.length, "pair")} listed, `,
    significantCount > 1 ? `${count(significantCount)} are` : `${significantCount || "none"} is`,
    " significant after correcting for all the pairs tested.",
  );
}
