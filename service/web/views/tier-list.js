// The tier list of a dataset with drafts, by role, and its strongest pairs.

import { spoken } from "../core/dataset.js";
import { card, empty, fill, h, note } from "../core/dom.js";
import { runActionsByRole, runDraftAnalysis, sortRoles } from "../core/drafts.js";
import { capital } from "../core/format.js";
import { answer, takeaway } from "../parts/answer.js";
import { renderGamesLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import {
  createRateColumns,
  PAIR_EDGE_DESCRIPTION,
  renderHeroLink,
  renderHeroSearch,
  renderPairsTable,
  renderRoleLinks,
  renderSignificanceNote,
} from "../parts/heroes.js";
import { EDGE, EDGE_MEANS } from "../parts/marks.js";
import { renderSortableTable } from "../parts/sortable-table.js";

const INITIAL_ROW_COUNT = 15;
const PAIR_COUNT = 25;
// As in `recommendations`, a hero has a role if at least this share of its picks are in it.
const MIN_ROLE_SHARE = 0.1;

export const renderTierListView = (context) => [
  filters(context),
  card(
    { title: "Tier list", about: EDGE_MEANS, tools: renderHeroSearch(context) },
    answer(context, "Ranking heroes", loadTierList),
  ),
  card(
    { title: "Strongest pairs", about: PAIR_EDGE_DESCRIPTION },
    answer(context, "Testing pairs", loadStrongestPairs),
  ),
];

const createSortKeys = (dataset) => ({
  Hero: { key: "hero", getValue: (row) => spoken(dataset, row.action), isAscending: true },
  "Pick rate": { key: "picks", getValue: (row) => row.use },
  "Ban rate": { key: "bans", getValue: (row) => row.ban_rate },
  Presence: { key: "presence", getValue: (row) => row.presence_rate },
  Games: { key: "games", getValue: (row) => row.selection?.games },
  "Win rate": { key: "wins", getValue: (row) => row.win_rate },
  // Without a q-value, the games cannot judge a row.
  [EDGE]: { key: "edge", getValue: (row) => (row.q_value == null ? null : row.estimate) },
});

/** Returns the main roles of the hero in `row`, most played first, from its `roleRows`. */
function formatRoles(row, roleRows = []) {
  return roleRows
    .filter(({ by, matchup }) => by.role && matchup === row.matchup)
    .filter(({ games }) => games >= MIN_ROLE_SHARE * row.games)
    .sort((first, second) => second.games - first.games)
    .map(({ by }) => capital(by.role))
    .join(", ");
}

async function loadTierList(context) {
  const { dataset, state } = context;
  const byRole = await runActionsByRole(context);
  const roleRows = byRole?.job.result.rows ?? [];
  const roles = sortRoles(roleRows.map((row) => row.by.role));
  const role = roles.includes(state.role) ? state.role : null;
  const { request, job } = role ? byRole : await runDraftAnalysis(context, "actions");
  const rows = job.result.rows.filter((row) => !role || row.by.role === role);
  if (!rows.length)
    return empty("No hero is common enough to rank", "Add games, or drop a filter.");

  const roleRowsByAction = Map.groupBy(roleRows, (row) => row.action);
  const renderName = (row) => {
    const details = [!role && formatRoles(row, roleRowsByAction.get(row.action)), row.matchup];
    const text = details.filter(Boolean).join(" · ");
    return [renderHeroLink(context, row.action), text && h("small.soft", {}, ` ${text}`)];
  };
  const withBans = rows.some((row) => row.ban_rate != null);
  const roleLinks = h("div", { hidden: !roles.length });
  const updateRoleLinks = () => fill(roleLinks, renderRoleLinks(roles, role));
  return [
    updateRoleLinks(),
    renderSortableTable(rows, {
      columns: [["Hero", renderName], ...createRateColumns(context, rows, { withBans })],
      sortKeys: createSortKeys(dataset),
      defaultKey: "edge",
      initialRowCount: INITIAL_ROW_COUNT,
      onSort: updateRoleLinks,
    }),
    note(
      "From ",
      renderGamesLink(context, job.result.selection),
      ". The pick rate is a share of sides.",
      withBans && " The ban rate and the presence (picked or banned) are shares of games.",
      withBans && role && " A ban has no role, so it counts in each of the hero’s roles.",
    ),
    takeaway(context, request, job),
  ];
}

async function loadStrongestPairs(context) {
  const sections = [];
  const listedRows = [];
  // In sequence, since the second job reuses the model that the first one fits.
  for (const [kind, title] of Object.entries({ synergy: "Synergies", counter: "Counters" })) {
    const fields = { kind, top: PAIR_COUNT };
    const { request, job } = await runDraftAnalysis(context, "interactions", fields);
    const { rows } = job.result;
    if (!rows.length) continue;
    listedRows.push(...rows);
    sections.push(
      renderPairsTable(context, rows, { title, stateKey: kind }),
      takeaway(context, request, job),
    );
  }
  if (!listedRows.length)
    return empty("No pair is common enough to test", "Add games, or drop a filter.");
  return [renderSignificanceNote(listedRows), sections];
}
