// A dataset's views, and the heading that leads to them.

import { hasGames, nounOf } from "../core/dataset.js";
import { h, note } from "../core/dom.js";
import { hasDrafts, hasTeamNames } from "../core/drafts.js";
import { counted } from "../core/format.js";
import { linkTo } from "../core/scope.js";
import { compare } from "./compare.js";
import { data } from "./data.js";
import { renderDraftBoardView } from "./draft-board.js";
import { explorer } from "./explorer.js";
import { game } from "./game.js";
import { games } from "./games.js";
import { renderHeroView } from "./hero.js";
import { imbalances } from "./imbalances.js";
import { openings } from "./openings.js";
import { overview } from "./overview.js";
import { pattern } from "./pattern.js";
import { patterns } from "./patterns.js";
import { player } from "./player.js";
import { players } from "./players.js";
import { renderRulesView } from "./rules.js";
import { renderTeamView } from "./team.js";
import { renderTeamsView } from "./teams.js";
import { renderTierListView } from "./tier-list.js";

const always = () => true;
const isContest = (dataset) => dataset.sided && hasGames(dataset);
const hasPlayers = (dataset) => isContest(dataset) && dataset.players > 0;

// One with a `title` is a tab, and any other lies `under` one.
const VIEWS = [
  { show: overview, title: "Overview", suits: isContest },
  { name: "tiers", show: renderTierListView, title: "Tier list", suits: hasDrafts },
  { name: "hero", show: renderHeroView, under: "tiers", suits: hasDrafts },
  { name: "draft", show: renderDraftBoardView, title: "Draft", suits: hasDrafts },
  { show: openings, title: "Openings", suits: (d) => isContest(d) && d.opening !== null },
  { show: explorer, title: "Explorer", suits: isContest },
  { show: patterns, title: "Patterns", suits: always },
  { show: pattern, under: "patterns", suits: always },
  { show: renderRulesView, name: "rules", title: "Rules", suits: always },
  { show: imbalances, title: "Imbalances", suits: (dataset) => dataset.sided },
  { name: "teams", show: renderTeamsView, title: "Teams", suits: hasTeamNames },
  { name: "team", show: renderTeamView, under: "teams", suits: hasTeamNames },
  { show: players, title: "Players", suits: hasPlayers },
  { show: player, under: "players", suits: hasPlayers },
  { show: compare, title: "Compare", suits: isContest },
  { show: games, title: "Games", suits: hasGames },
  { show: game, under: "games", suits: hasGames },
  { show: data, title: "Data", suits: always },
].map((view) => ({ name: view.show.name, ...view }));

const suiting = (dataset) => VIEWS.filter((view) => view.suits(dataset));

export const viewOf = (dataset, name) =>
  suiting(dataset).find((view) => view.name === name) ?? suiting(dataset)[0];

export function heading(context, shown) {
  const { dataset } = context;
  const tab = ({ name, title }) => {
    const isCurrent = name === (shown.under ?? shown.name);
    return h("a", { href: linkTo(context, name), "aria-current": isCurrent && "page" }, title);
  };
  const size = [
    counted(dataset.sequences, nounOf(dataset)),
    dataset.players > 0 && counted(dataset.players, "player"),
  ];
  const tabs = suiting(dataset).filter((view) => view.title);
  return [
    h("div.name", {}, h("h1", {}, dataset.name), note(size.filter(Boolean).join(" · "))),
    h("nav.tabs", { "aria-label": "Views" }, tabs.map(tab)),
  ];
}
