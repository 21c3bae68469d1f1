// A scouting report on one player.

import { datasetPath, withQuery } from "../core/api.js";
import { anchor, card, figures, h, note, row } from "../core/dom.js";
import { count, percent } from "../core/format.js";
import { ask } from "../core/jobs.js";
import { wayBack } from "../core/place.js";
import { linkTo, scopeOf, withoutSettings } from "../core/scope.js";
import { pairingName, sidesOf, within } from "../core/sides.js";
import { answer, takeaway } from "../parts/answer.js";
import { renderGamesLink, renderRecordLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import { findings, linkedPattern, patternCount } from "../parts/findings.js";
import { record as formatRecord, recordTitle, share } from "../parts/marks.js";
import { openingList } from "../parts/openings.js";
import { computeWinRate, renderPicksTable } from "../parts/picks-table.js";
import { renderMergeButtons, renderUndoNotice } from "../parts/player-merge.js";
import { table } from "../parts/table.js";
import { buildRecordSelection } from "./players.js";

export const player = (context) => [
  wayBack(linkTo(context, "players", { "is.player": null })),
  filters(context, ["is.player"]),
  answer(withoutSettings(context), "Studying the games", report),
];

async function report(asking) {
  const { dataset } = asking;
  const { where, view: { player: name = "", ...view } = {} } = scopeOf(asking);
  const path = `${datasetPath(dataset.name)}/players/${encodeURIComponent(name)}/patterns`;
  const request = {
    path: withQuery(path, { where, view: Object.keys(view).length ? view : undefined }),
  };
  const { job, ...named } = await ask(request, asking);
  const { result } = job;
  const context = within({ ...asking, ...named }, { "is.player": result.player });
  return [
    heading(context, result),
    result.picks.length > 0 && card({ title: "Picks" }, renderPicksTable(context, result.picks)),
    result.matchups.map((matchup) => section(context, result, matchup)),
    takeaway(context, request, job),
  ];
}

function heading(context, result) {
  const { dataset } = context;
  const { player: name, against_same_name: twice, likely_aliases } = result;
  const days = [result.first_date, result.last_date].map((date) => date?.slice(0, 10));
  const about = [...new Set(days)].join(" to ");
  const renderLink = (selection, label) =>
    renderGamesLink(context, selection, { about: name, label });
  const sameNameQuery = { ...result.selection.query, subset: { opponent_in_view: true } };
  const recordSelection = buildRecordSelection(result);
  return card(
    { title: name, about, tools: anchor(linkTo(context, "explorer"), "Open in the explorer →") },
    figures(
      ["Games", renderLink(result.selection, count(result.games))],
      [
        recordTitle(dataset),
        twice > 0
          ? renderRecordLink(context, { ...result, selection: recordSelection }, { about: name })
          : formatRecord(result, dataset),
      ],
      ["Win rate", percent(computeWinRate(result))],
    ),
    twice > 0 &&
      note(
        "In ",
        renderLink({ games: twice, query: sameNameQuery }),
        " both sides have this name, so it is more than one person. ",
        "The record leaves those out.",
      ),
    likely_aliases.length > 0 &&
      row(note("These may be the same person:"), renderMergeButtons(context, name, likely_aliases)),
    renderUndoNotice(context),
  );
}

function habits(context, rows) {
  const own = (found) => patternCount(context, found, share(found.share));
  return table(
    [
      [
        "Habit",
        (found) => [
          linkedPattern(context, found),
          !found.significant && h("small.under", {}, "Only a lead: too few games to be sure"),
        ],
      ],
      [rows[0].sides["+"], own, ".tight"],
      ["Other players", (found) => share(found.others_share), ".tight"],
    ],
    rows,
  );
}

function openings(context, listed, forecast, isNamed) {
  const chanceOf = ({ name }) => forecast?.chances.find((each) => each.name === name)?.chance;
  const more = ["Next game", (opening) => percent(chanceOf(opening)), ".number"];
  const name = pairingName(listed[0]);
  return [
    isNamed && h("h3", {}, name),
    openingList(context, `rare ${name}`, listed, { more }),
  ];
}

function section(whole, result, record) {
  const { matchup } = record;
  const of = (list) => result[list].filter((entry) => (entry.matchup ?? null) === matchup);
  const pairings = [...Map.groupBy(of("openings"), pairingName)];
  const only = pairings.length === 1 ? pairings[0][1][0] : {};
  // A match-up alone would also select the games in which the player had the other faction.
  const [faction, against] = record.selection.query.subset?.factions ?? [];
  const context = within(whole, matchup && { "is.faction": faction, "vs.faction": against });
  // A team's draft is not one member's opening.
  const isTeamDraft = context.dataset.has_teams && result.picks.length > 0;
  const title = only.faction ? pairingName(only) : (matchup ?? "All games");
  const sides = sidesOf(context, only.faction, only.against);
  const named = (list) => of(list).map((found) => ({ ...found, sides, matchup: null }));
  const forecastOf = (name) => result.next_opening.find((each) => pairingName(each) === name);
  const part = (title, list, draw) =>
    of(list).length > 0 && [h("h3", {}, title), draw(context, named(list))];
  const hasEdges = of("strengths").length + of("weaknesses").length > 0;
  return card(
    {
      title: isTeamDraft && !matchup ? "The team’s patterns" : title,
      about: [
        renderGamesLink(context, record.selection, { about: `${result.player}, ${title}` }),
        `, ${formatRecord(record, context.dataset)}`,
      ],
    },
    context.dataset.opening !== null &&
      !isTeamDraft &&
      pairings.map(([name, listed]) => openings(context, listed, forecastOf(name), !only.name)),
    part("Signature", "signature", habits),
    part("Strengths", "strengths", findings),
    part("Weaknesses", "weaknesses", findings),
    !hasEdges && note("No strength or weakness stands out from chance in these games."),
  );
}
