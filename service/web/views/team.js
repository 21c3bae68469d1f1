// The scouting report on one team.

import { call, datasetPath, withQuery } from "../core/api.js";
import { anchor, card, empty, figures, h, note } from "../core/dom.js";
import { serializeDraft } from "../core/draft-state.js";
import { createTeamOptionLoader, hasDrafts, sortRoles } from "../core/drafts.js";
import { capital, percent } from "../core/format.js";
import { ask } from "../core/jobs.js";
import { wayBack } from "../core/place.js";
import { linkTo, scopeOf, withoutSettings } from "../core/scope.js";
import { sidesOf, within } from "../core/sides.js";
import { answer, takeaway } from "../parts/answer.js";
import { createCombobox } from "../parts/combobox.js";
import { renderGamesLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import { findings } from "../parts/findings.js";
import { change } from "../parts/form.js";
import { renderRoleLinks } from "../parts/heroes.js";
import { EDGE_MEANS, record, recordTitle } from "../parts/marks.js";
import { computeWinRate, createOutcomeColumns, renderPicksTable } from "../parts/picks-table.js";
import { folded, table } from "../parts/table.js";
import { createStrengthRenderer, renderTeamsView } from "./teams.js";

const INITIAL_MEMBER_COUNT = 10;
const MAX_PAGE_SIZE = 10_000;
const NO_TEAM_FILTERS = { "is.team": null, "vs.team": null };

export function renderTeamView(context) {
  const { state } = context;
  if (!state["is.team"]) return renderTeamsView(context);
  const loadTeamOptions = createTeamOptionLoader(context);
  const opponentFilter = createCombobox({
    name: "opponent",
    label: "Opponent",
    placeholder: "Any",
    value: state["vs.team"],
    loadOptions: async () =>
      (await loadTeamOptions()).filter(({ value }) => value !== state["is.team"]),
    onSelect: (team) => change({ "vs.team": team || null }),
  });
  return [
    wayBack(linkTo(context, "teams", NO_TEAM_FILTERS)),
    h("div.team-filters", {}, opponentFilter.element, filters(context, ["is.team", "vs.team"])),
    answer(withoutSettings(context), "Studying the games", loadReport),
  ];
}

const formatDateRange = ({ first_date, last_date }) =>
  [...new Set([first_date, last_date].map((date) => date?.slice(0, 10)))].join(" to ");

async function fetchStanding({ dataset, signal }, team) {
  const query = { search: team, limit: MAX_PAGE_SIZE };
  const { teams } = await call(withQuery(`${datasetPath(dataset.name)}/teams`, query), { signal });
  return teams.find((entry) => entry.team === team);
}

async function loadReport(requestContext) {
  const { where, view: { team, ...view } = {} } = scopeOf(requestContext);
  const teamsPath = `${datasetPath(requestContext.dataset.name)}/teams`;
  const query = { where, view: Object.keys(view).length ? view : undefined };
  const request = { path: withQuery(`${teamsPath}/${encodeURIComponent(team)}/patterns`, query) };
  const { job, ...itemFields } = await ask(request, requestContext);
  const { result } = job;
  const context = within({ ...requestContext, ...itemFields }, { "is.team": result.team });
  if (!result.games)
    return card(
      { title: result.team },
      empty("No games fit these filters", "Choose another opponent, or drop a filter."),
    );
  const standing = await fetchStanding(context, result.team);
  return [
    renderSummary(context, result, standing, takeaway(context, request, job)),
    renderRoster(context, result.roster),
    renderPicks(context, result),
    renderBans(context, result.bans, `Bans by ${result.team}`, "bans"),
    renderBans(context, result.bans_against, `Bans against ${result.team}`, "bans-against"),
    renderFindings(context, result),
  ];
}

function renderSummary(context, result, standing, downloads) {
  const { dataset, state } = context;
  const opponent = state["vs.team"];
  const title = opponent ? `${result.team} against ${opponent}` : result.team;
  const draftState = { ...NO_TEAM_FILTERS, ...serializeDraft({ teams: [result.team, opponent] }) };
  const tools =
    hasDrafts(dataset) && anchor(linkTo(context, "draft", draftState), "Open the draft board →");
  return card(
    { title, about: formatDateRange(result), tools },
    figures(
      ["Played", renderGamesLink(context, result.selection, { about: title })],
      [recordTitle(dataset), record(result, dataset)],
      ["Win rate", percent(computeWinRate(result))],
      standing && ["Strength over all games", createStrengthRenderer([standing])(standing)],
    ),
    result.against_same_name > 0 &&
      note("The record leaves out the games in which both sides have this name."),
    downloads,
  );
}

function renderRoster(context, roster) {
  if (!roster.length) return null;
  const renderMember = ({ player, role }) => [
    anchor(linkTo(context, "player", { "is.player": player }), h("strong", {}, player)),
    role && h("small.soft", {}, ` ${capital(role)}`),
  ];
  const columns = [
    ["Player", renderMember],
    roster.some((member) => member.first_date) && ["With the team", formatDateRange, ".tight"],
    ...createOutcomeColumns(context, ({ player }) => `${player} for ${context.state["is.team"]}`),
  ];
  return card(
    { title: "Roster" },
    folded("roster", roster, INITIAL_MEMBER_COUNT, (members) => table(columns, members)),
  );
}

function renderPicks(context, { picks }) {
  if (!picks.length) return null;
  const roles = sortRoles(picks.map((pick) => pick.role));
  const role = roles.includes(context.state.role) ? context.state.role : null;
  const about =
    "“Others” is the same share for other teams in comparable games. " +
    "“Next game” is the probability of the pick, with more weight on recent games.";
  return card(
    { title: "Picks", about },
    renderRoleLinks(roles, role),
    renderPicksTable(
      context,
      picks.filter((pick) => !role || pick.role === role),
    ),
  );
}

function renderBans(context, bans, title, stateKey) {
  if (!bans.length) return null;
  return card(
    { title, about: `Records are ${context.state["is.team"]}’s.` },
    renderPicksTable(context, bans, { title: "Ban", verb: "Banned", stateKey }),
  );
}

function renderFindings(context, { strengths, weaknesses }) {
  const sides = sidesOf(context);
  const rows = [...strengths, ...weaknesses].map((finding) => ({ ...finding, sides }));
  return card(
    { title: "Strengths and weaknesses", about: rows.length > 0 && EDGE_MEANS },
    rows.length ? findings(context, rows) : note("None stands out from chance in these games."),
  );
}
