// One hero: its rates, its roles, its synergies and its counters.

import { spoken } from "../core/dataset.js";
import { card, empty, figures, h, note } from "../core/dom.js";
import { runActionsByRole, runDraftAnalysis } from "../core/drafts.js";
import { capital, percent } from "../core/format.js";
import { wayBack } from "../core/place.js";
import { linkTo } from "../core/scope.js";
import { answer, takeaway } from "../parts/answer.js";
import { formatGameCount, renderGamesLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import {
  createRateColumns,
  PAIR_EDGE_DESCRIPTION,
  renderHeroSearch,
  renderPairsTable,
  renderSignificanceNote,
} from "../parts/heroes.js";
import { EDGE, edges, record, recordTitle } from "../parts/marks.js";
import { table } from "../parts/table.js";
import { renderTierListView } from "./tier-list.js";

// The API's maximum, which exceeds the number of pairs that one hero can have in a match-up.
const MAX_PAIR_COUNT = 1000;
const PAIR_SECTIONS = [
  { title: "Best with", stateKey: "best", kind: "synergy", sign: 1 },
  { title: "Worst with", stateKey: "worst", kind: "synergy", sign: -1 },
  { title: "Strong against", stateKey: "strong", kind: "counter", sign: 1 },
  { title: "Weak against", stateKey: "weak", kind: "counter", sign: -1 },
];

export function renderHeroView(context) {
  const { dataset, state } = context;
  if (!state.hero) return renderTierListView(context);
  return [
    wayBack(linkTo(context, "tiers")),
    filters(context),
    card(
      { title: spoken(dataset, state.hero), tools: renderHeroSearch(context) },
      answer(context, "Counting picks", loadRates),
    ),
    card(
      { title: "Synergies and counters", about: PAIR_EDGE_DESCRIPTION },
      answer(context, "Testing pairs", loadPairs),
    ),
  ];
}

function renderFigures(context, row) {
  const { dataset } = context;
  const name = spoken(dataset, row.action);
  const about = `Picked: ${name}`;
  return [
    row.matchup && h("h3", {}, row.matchup),
    figures(
      [
        "Picked in",
        renderGamesLink(context, row.selection, { about, label: formatGameCount(row) }),
      ],
      [recordTitle(dataset), record(row, dataset)],
      ["Win rate", percent(row.win_rate)],
      ["Pick rate", percent(row.use, 1)],
      row.ban_selection && [
        "Banned in",
        renderGamesLink(context, row.ban_selection, { about: `Banned: ${name}` }),
      ],
      row.ban_rate != null && ["Ban rate", percent(row.ban_rate, 1)],
      row.presence_rate != null && ["Presence", percent(row.presence_rate, 1)],
      [EDGE, edges([row])(row)],
    ),
  ];
}

async function loadRates(context) {
  const fields = { min_games: 1 };
  const selectRows = (analysis) =>
    analysis?.job.result.rows.filter((row) => row.action === context.state.hero) ?? [];
  const rows = selectRows(await runDraftAnalysis(context, "actions", fields));
  if (!rows.length) return empty("Not picked or banned in these games", "Drop a filter.");
  const roleRows = selectRows(await runActionsByRole(context, fields))
    .filter((row) => row.by.role)
    .sort((first, second) => second.games - first.games);
  const renderRole = ({ by, matchup }) => [
    h("strong", {}, capital(by.role)),
    matchup && h("small.soft", {}, ` ${matchup}`),
  ];
  const rateColumns = createRateColumns(context, roleRows, { withBans: false });
  return [
    rows.map((row) => renderFigures(context, row)),
    roleRows.length > 0 && table([["Role", renderRole], ...rateColumns], roleRows),
    note(
      "The pick rate is a share of sides.",
      rows[0].ban_rate != null && " The ban rate and the presence are shares of games.",
    ),
  ];
}

async function loadPairs(context) {
  const fields = { action: context.state.hero, top: MAX_PAIR_COUNT };
  const { request, job } = await runDraftAnalysis(context, "interactions", fields);
  const { rows } = job.result;
  if (!rows.length)
    return empty(
      "No pair with this hero is common enough to test",
      "A test needs dozens of games with both heroes. Add games, or drop a filter.",
    );
  // Shrinkage can round estimates to 0. The observed edge then gives the sign and the order.
  const getSign = (row) => Math.sign(row.estimate || row.edge) || 1;
  const renderSection = ({ kind, sign, ...options }) => {
    const sectionRows = rows
      .filter((row) => row.kind === kind && getSign(row) === sign)
      .sort(
        (first, second) => sign * (second.estimate - first.estimate || second.edge - first.edge),
      );
    return renderPairsTable(context, sectionRows, { ...options, omitsAction: true });
  };
  return [
    renderSignificanceNote(rows),
    PAIR_SECTIONS.map(renderSection),
    note(`Records are of the side with ${spoken(context.dataset, context.state.hero)}.`),
    takeaway(context, request, job),
  ];
}
