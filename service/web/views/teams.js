// The list of teams, with their records and strengths.

import { anchor, card, empty, fill, h, note } from "../core/dom.js";
import { fetchTeams } from "../core/drafts.js";
import { counted } from "../core/format.js";
import { searchByName } from "../core/name-search.js";
import { link, remember } from "../core/route.js";
import { answer } from "../parts/answer.js";
import { field } from "../parts/form.js";
import { rate, rateScale } from "../parts/marks.js";
import { computeWinRate, createOutcomeColumns } from "../parts/picks-table.js";
import { renderSortableTable } from "../parts/sortable-table.js";

const INITIAL_ROW_COUNT = 25;
const SORT_KEYS = {
  Team: { key: "team", getValue: (entry) => entry.team, isAscending: true },
  Games: { key: "games", getValue: (entry) => entry.games },
  "Win rate": { key: "wins", getValue: computeWinRate },
  Strength: { key: "strength", getValue: (entry) => entry.strength },
};

/** Returns a function that draws the strength of one of `entries`, on a scale that fits all. */
export function createStrengthRenderer(entries) {
  const convertToRate = (entry) => ({
    win_rate: entry.strength,
    win_rate_low: entry.strength_low,
    win_rate_high: entry.strength_high,
  });
  const scale = rateScale(entries.map(convertToRate));
  return (entry) => rate(convertToRate(entry), scale);
}

export function renderTeamsView(filteredContext) {
  const { dataset, state } = filteredContext;
  // The list is of all games, so its links must not carry filters.
  const context = { ...filteredContext, state: { dataset: dataset.name, view: state.view } };
  const searchField = field(state, "search", "Find a team", { type: "search" });
  return card(
    {
      title: counted(dataset.attributes.team.distinct, "team"),
      about: "Over all games.",
      tools: h("div.fields", {}, searchField),
    },
    answer(context, "Rating teams", (loadContext) => loadTeams(loadContext, searchField.control)),
  );
}

async function loadTeams(context, searchInput) {
  const teams = await fetchTeams(context);
  const buildReportUrl = ({ team }) => link({ ...context.state, view: "team", "is.team": team });
  const columns = [
    ["Team", (entry) => anchor(buildReportUrl(entry), h("strong", {}, entry.team))],
    ...createOutcomeColumns(context, (entry) => entry.team),
    ["Strength", createStrengthRenderer(teams), ".chart"],
  ];
  const options = {
    columns,
    sortKeys: SORT_KEYS,
    defaultKey: "games",
    initialRowCount: INITIAL_ROW_COUNT,
  };
  const findMatches = () => searchByName(teams, searchInput.value, (entry) => entry.team);
  const results = h("div");

  function updateResults() {
    const matches = findMatches();
    return fill(
      results,
      matches.length
        ? renderSortableTable(matches, options)
        : empty("No team has such a name", "Type a shorter part of it."),
    );
  }

  searchInput.addEventListener("input", () => {
    remember({ search: searchInput.value || null });
    updateResults();
  });
  searchInput.addEventListener("keydown", ({ key, isComposing }) => {
    if (key !== "Enter" || isComposing || !searchInput.value.trim()) return;
    const [bestMatch] = findMatches();
    if (bestMatch) location.hash = buildReportUrl(bestMatch);
  });
  return [
    updateResults(),
    note(
      "Strength is the expected score against an average side, with its 95% interval. Leagues ",
      "that rarely meet are each pulled toward the average, so compare within a league.",
    ),
  ];
}
