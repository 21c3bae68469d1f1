// A dataset at a glance: who wins, what stands out, when and where, and the tier list.

import { moment } from "../core/clock.js";
import { campOf, spoken } from "../core/dataset.js";
import { anchor, card, empty, h, note } from "../core/dom.js";
import { capital, percent } from "../core/format.js";
import { question, run } from "../core/jobs.js";
import { linkTo, scopeOf, withoutSettings } from "../core/scope.js";
import { answer, takeaway } from "../parts/answer.js";
import { renderGamesLink, renderRecordLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import { EDGE, EDGE_MEANS, edges, recordTitle, share } from "../parts/marks.js";
import { renderMemoCard } from "../parts/memo.js";
import { folded, table } from "../parts/table.js";
import { standingOut } from "./imbalances.js";
import { matchupCards } from "./matchups.js";

const TIERS = 10;
const FINDINGS = 3;

export function overview(given) {
  const context = withoutSettings(given);
  const hasCamps = campOf(context.dataset) || scopeOf(context).view;
  const [wins, ...splits] = hasCamps ? matchupCards(context) : [];
  return [
    filters(given),
    wins,
    card(
      {
        title: "What stands out",
        tools: anchor(linkTo(context, "imbalances"), "All imbalances →"),
      },
      answer(context, "Testing patterns", (own) => standingOut(own, FINDINGS)),
    ),
    renderMemoCard(context),
    splits,
    card({ title: "Tier list", about: EDGE_MEANS }, answer(context, "Ranking actions", tierList)),
  ];
}

async function tierList(context) {
  const { dataset } = context;
  const request = question(context, "actions", scopeOf(context));
  const job = await run(request, context);
  const { until } = job.result;
  // The answer is in order within each match-up. Without a q-value, the games cannot judge a row.
  const worth = (row) => (row.q_value == null ? -1 : row.estimate);
  const rows = job.result.rows.toSorted((a, b) => worth(b) - worth(a));
  if (!rows.length)
    return empty("No action is common enough to rank", "Add games, or drop a filter.");
  const span = until ? ` before ${moment(until, dataset)}` : "";
  const name = (row) => {
    const who = [row.faction && capital(row.faction), row.matchup].filter(Boolean).join(" in ");
    const when = row.typical_time != null && `usually at ${moment(row.typical_time, dataset)}`;
    const detail = [who, when].filter(Boolean).join(", ");
    return [h("strong", {}, spoken(dataset, row.action)), detail && h("small.under", {}, detail)];
  };
  const renderRecord = (row) =>
    renderRecordLink(context, row, { about: spoken(dataset, row.action) + span });
  const draw = (shown) =>
    table(
      [
        ["Action", name],
        ["Played", (row) => share(row.use), ".tight"],
        [recordTitle(dataset), renderRecord, ".number"],
        ["Win rate", (row) => percent(row.win_rate), ".number"],
        [EDGE, edges(shown), ".chart"],
      ],
      shown,
    );
  return [
    folded("tiers", rows, TIERS, draw),
    note(
      `Actions${span} in `,
      renderGamesLink(context, job.result.selection),
      ". A record is of those who played it.",
    ),
    takeaway(context, request, job),
  ];
}
