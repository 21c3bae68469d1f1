// Renders the summary of a dry run: its counts, its mapping and its sample games.

import { nounOf } from "../core/dataset.js";
import { figures, h, note } from "../core/dom.js";
import { capital, count, counted } from "../core/format.js";
import { table } from "../parts/table.js";
import { describeMapping } from "./mapping.js";

const MAX_LISTED_ACTIONS = 8;
const RESULT_LABELS = { win: "Won", loss: "Lost", draw: "Drew" };

/** Renders the counts of `summary` that are not zero. They include the games already stored. */
function renderCounts(summary) {
  const actionCount =
    summary.truncated?.actions ?? Object.values(summary.actions ?? {}).flat().length;
  const counts = [
    [capital(`${nounOf(summary)}s`), summary.sequences],
    ["Players", summary.players],
    ["Distinct actions", actionCount],
    ["Draws", summary.draws],
    ["Without a result", summary.undecided],
    ["Left out", summary.left_out?.total],
  ];
  return figures(...counts.map(([label, value]) => value > 0 && [label, count(value)]));
}

/** Renders one `side` of a sample game: its result, its names and its first actions. */
function renderSide(side) {
  if (!side) return null;
  const { team, faction, side: seat } = side.attributes;
  const names = [team, side.players.join(", "), faction, seat].filter(Boolean);
  const actions = side.build.map(({ action, kind }) => (kind === "ban" ? `ban ${action}` : action));
  const ellipsis = actions.length > MAX_LISTED_ACTIONS ? ", …" : "";
  return h(
    "div",
    {},
    h(
      "p",
      {},
      side.result && [h("strong", {}, RESULT_LABELS[side.result]), " "],
      names.join(" · "),
    ),
    note(actions.slice(0, MAX_LISTED_ACTIONS).join(", "), ellipsis),
  );
}

function renderSampleGames(games, isSided) {
  const columns = [
    ["Game", ({ game, attributes }) => h("div", {}, game, note(attributes.date))],
    [isSided ? "Side" : "Actions", ({ sides }) => renderSide(sides[0])],
    isSided && ["Opponent", ({ sides }) => renderSide(sides[1])],
  ];
  return h("div.sample-games", {}, table(columns, games));
}

function renderMapping(mapping) {
  const entries = describeMapping(mapping).map(([label, text]) => [
    h("dt", {}, label),
    h("dd", {}, text),
  ]);
  return h("dl.mapping", {}, entries);
}

/** Returns the elements that show `summary`. That of an append also has `added` and the like. */
export function renderSummary(summary) {
  const { added, skipped, replaced, columns, sample_games: sampleGames } = summary;
  const [leftOutGame] = summary.left_out?.games ?? [];
  return [
    added !== undefined &&
      h(
        "p",
        {},
        `This adds ${counted(added, "game")}, replaces ${count(replaced)} and skips ` +
          `${count(skipped)}. The dataset then has:`,
      ),
    renderCounts(summary),
    leftOutGame && note(`Left out, for example game ${leftOutGame.game}: ${leftOutGame.reason}`),
    columns && renderMapping(columns),
    sampleGames && renderSampleGames(sampleGames, summary.sided),
  ];
}
