// The picks or the bans of a player or a team, beside those of the reference sides.

import { spoken } from "../core/dataset.js";
import { h } from "../core/dom.js";
import { capital, percent } from "../core/format.js";
import { formatGameCount, renderGamesLink } from "./count-link.js";
import { record, recordTitle, share } from "./marks.js";
import { folded, table } from "./table.js";

const INITIAL_ROW_COUNT = 10;

/** Returns the win rate of `outcomes`, with a draw as half a win, or null without a result. */
export function computeWinRate({ wins, draws, losses }) {
  const resultCount = wins + draws + losses;
  return resultCount ? (wins + draws / 2) / resultCount : null;
}

/** Returns the `table` columns for a row's games link and record. `describeRow` labels the link. */
export function createOutcomeColumns(context, describeRow) {
  const renderLink = (row) =>
    row.selection
      ? renderGamesLink(context, row.selection, {
          about: describeRow(row),
          label: formatGameCount(row),
        })
      : "–";
  return [
    ["Games", renderLink, ".number"],
    [recordTitle(context.dataset), (row) => record(row, context.dataset), ".number"],
    ["Win rate", (row) => percent(computeWinRate(row)), ".number"],
  ];
}

/**
 * Returns a table of `picks`, a list of picks or bans from a player's or a team's report.
 *
 * `title` heads the first column, `verb` labels the share and the games links, and `stateKey` is
 * the URL parameter that records whether all rows are shown.
 */
export function renderPicksTable(context, picks, options = {}) {
  const { title = "Pick", verb = "Picked", stateKey = "picks" } = options;
  const formatName = (pick) => spoken(context.dataset, pick.action);
  const renderName = (pick) => [
    h("strong", {}, formatName(pick)),
    pick.role && h("small.soft", {}, ` ${capital(pick.role)}`),
  ];
  const describePick = (pick) =>
    `${verb}: ${formatName(pick)}${pick.role ? ` (${pick.role})` : ""}`;
  const hasValues = (field) => picks.some((pick) => pick[field] != null);
  const columns = [
    [title, renderName],
    [verb, (pick) => share(pick.use), ".tight"],
    hasValues("reference_use") && ["Others", (pick) => share(pick.reference_use), ".tight"],
    hasValues("chance") && ["Next game", (pick) => percent(pick.chance), ".number"],
    ...createOutcomeColumns(context, describePick),
  ];
  return folded(stateKey, picks, INITIAL_ROW_COUNT, (rows) => table(columns, rows));
}
