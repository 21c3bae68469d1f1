// The list of players.

import { call, datasetPath, withQuery } from "../core/api.js";
import { anchor, card, empty, h } from "../core/dom.js";
import { count, counted } from "../core/format.js";
import { valuesOf } from "../core/dataset.js";
import { link } from "../core/route.js";
import { answer } from "../parts/answer.js";
import { renderGamesLink, renderRecordLink } from "../parts/count-link.js";
import { change, entriesOf, suggesting } from "../parts/form.js";
import { rate, rateScale, recordTitle } from "../parts/marks.js";
import { renderMergeButtons, renderUndoNotice } from "../parts/player-merge.js";
import { pageOf, pager, table } from "../parts/table.js";

const PAGE = 50;

// As in every record of a player, games against the same name are left out.
export function buildRecordSelection({ selection, wins, draws, losses }) {
  const query = { ...selection.query, finished: true, subset: { opponent_in_view: false } };
  return { games: wins + draws + losses, query };
}

export function players({ dataset, state, ...rest }) {
  // The list is of all games, so no filter may act unseen on where it leads.
  const context = {
    ...rest,
    dataset,
    state: { dataset: dataset.name, view: state.view, page: state.page, find: state.find },
  };
  const reportOf = (player) => ({ dataset: dataset.name, view: "player", "is.player": player });
  const onsubmit = (event) => {
    event.preventDefault();
    change({ find: entriesOf(event.target).find.trim() || null });
  };
  const tools = h(
    "form.fields",
    { onsubmit },
    suggesting(state, "find", "Find a player", valuesOf(dataset, "player"), { type: "search" }),
    h("button", { name: "search" }, "Search"),
  );
  const about =
    "Over all games. Strength is the expected win rate against an average opponent, " +
    "with its 95% interval.";
  const head = { title: counted(dataset.players, "player"), about, tools };
  return card(
    head,
    renderUndoNotice(context),
    answer(context, "Counting", (own) => roster(own, reportOf)),
  );
}

async function roster(context, reportOf) {
  const { dataset, state, signal } = context;
  const query = { search: state.find, limit: PAGE, offset: (pageOf(state) - 1) * PAGE };
  const page = await call(withQuery(`${datasetPath(dataset.name)}/players`, query), { signal });
  if (!page.total) return empty(`No name contains “${state.find}”`, "Try a shorter part of it.");
  const name = ({ player, factions }) => [
    anchor(link(reportOf(player)), h("strong", {}, player)),
    h("small.soft", {}, ` ${Object.keys(factions).join(", ")}`),
  ];
  const record = (entry) => {
    const [selection, about] = [buildRecordSelection(entry), entry.player];
    // The record omits games without a result, and games against the same name.
    const hasOtherGames = entry.selection.games > selection.games;
    const label = `${count(entry.selection.games)} in all`;
    return [
      renderRecordLink(context, { ...entry, selection }, { about }),
      hasOtherGames && h("small.under", {}, renderGamesLink(context, entry.selection, { about, label })),
    ];
  };
  const scale = rateScale(page.players.map(convertStrengthToRate));
  const columns = [
    ["Player", name],
    page.players.some((entry) => entry.likely_aliases.length) && [
      "May also be",
      (entry) => renderMergeButtons(context, entry.player, entry.likely_aliases),
    ],
    [recordTitle(dataset), record, ".number"],
    ["Strength", (entry) => rate(convertStrengthToRate(entry), scale), ".chart"],
  ];
  return [table(columns, page.players), pager(context, PAGE, page.total)];
}

const convertStrengthToRate = ({ strength, strength_low, strength_high }) => ({
  win_rate: strength,
  win_rate_low: strength_low,
  win_rate_high: strength_high,
});
