// The draft board's results: the win probability, and the recommended picks and bans.

import { spoken } from "../core/dataset.js";
import { badge, button, h, note } from "../core/dom.js";
import { formatSide, SIDE_INDICES } from "../core/draft-state.js";
import { percent, points } from "../core/format.js";
import { renderHeroLink } from "./heroes.js";

// Smaller synergies and counters would be displayed as 0.0 points.
const MIN_REASON_PROBABILITY = 0.0005;
const MAX_PAIR_REASON_COUNT = 3;
const PAIR_PREPOSITIONS = { synergy: "with", counter: "against" };

/** Returns the win probabilities of both sides. `probability` is that of the advised side. */
export function renderWinProbability(dataset, draft, probability) {
  const probabilities = SIDE_INDICES.map((index) =>
    index === draft.advisedIndex ? probability : 1 - probability,
  );
  const renderSide = (index) =>
    h(
      "p",
      {},
      h("b", {}, percent(probabilities[index], 1)),
      h("small.under", {}, `${formatSide(dataset, draft, index)} wins`),
    );
  return [
    SIDE_INDICES.map(renderSide),
    h("i.probability-bar", { "--share": probabilities[0], "aria-hidden": "true" }),
  ];
}

/** Returns badges that add up to the change that `pick` makes, times `sign`. */
function renderReasons(dataset, pick, sign) {
  const pairReasons = pick.reasons.filter((reason) => reason.kind in PAIR_PREPOSITIONS);
  const listed = pairReasons
    .filter((reason) => Math.abs(reason.probability) >= MIN_REASON_PROBABILITY)
    .slice(0, MAX_PAIR_REASON_COUNT);
  const remainder = pairReasons
    .slice(listed.length)
    .reduce((sum, reason) => sum + reason.probability, 0);
  const renderReason = (text, probability) =>
    badge(`${text} ${points(sign * probability)}`, sign * probability < 0 ? "bad" : "good");
  const strength = pick.reasons.find((reason) => reason.kind === "strength");
  return h(
    "div.reasons",
    {},
    renderReason("its strength", strength.probability),
    listed.map(({ kind, action, probability }) =>
      renderReason(`${PAIR_PREPOSITIONS[kind]} ${spoken(dataset, action)}`, probability),
    ),
    Math.abs(remainder) >= MIN_REASON_PROBABILITY && renderReason("other pairs", remainder),
  );
}

/**
 * Returns the lists of recommended picks and bans for the advised side of `draft`.
 *
 * `ownResult` and `opponentResult` are the results of `recommendations` for the two sides. A ban
 * is explained by the opponent's pick that it prevents. `addEvent` receives an accepted entry.
 */
export function renderRecommendations(context, draft, { ownResult, opponentResult }, addEvent) {
  const { dataset } = context;
  const sideIndex = draft.advisedIndex;
  const [ownName, opponentName] = [sideIndex, 1 - sideIndex].map((index) =>
    formatSide(dataset, draft, index),
  );

  function renderEntry(kind, action, pick) {
    const [verb, sign] = kind === "pick" ? ["Pick", 1] : ["Ban", -1];
    const probability = pick && (sign > 0 ? pick.win_probability : 1 - pick.win_probability);
    return h(
      "li",
      {},
      renderHeroLink(context, action),
      h(
        "span.probability",
        {},
        pick && [
          h("b", {}, percent(probability, 1)),
          h("small.soft", {}, ` ${points(probability - ownResult.win_probability)}`),
        ],
      ),
      button(verb, () => addEvent({ sideIndex, kind, action }), {
        class: "small",
        "aria-label": `${verb} ${spoken(dataset, action)}`,
      }),
      pick && renderReasons(dataset, pick, sign),
    );
  }

  function renderList(title, description, entries, pickerName) {
    const emptyText = draft.role
      ? `${pickerName} has no pick left in this role.`
      : `${pickerName} has all its picks.`;
    return h(
      "div",
      {},
      h("h3", {}, title),
      note(entries.length ? description : emptyText),
      entries.length > 0 && h("ol.recommendations", { "aria-label": title }, entries),
    );
  }

  const findOpponentPick = (action) => opponentResult.picks.find((pick) => pick.action === action);
  return h(
    "div.panels",
    {},
    renderList(
      "Best picks",
      `The win probability of ${ownName} after the pick.`,
      ownResult.picks.map((pick) => renderEntry("pick", pick.action, pick)),
      ownName,
    ),
    renderList(
      "Best bans",
      `The win probability of ${ownName} if ${opponentName} picks it instead.`,
      ownResult.bans.map(({ action }) => renderEntry("ban", action, findOpponentPick(action))),
      opponentName,
    ),
  );
}

/** Returns a note on the held-out `quality` and the `ignored` actions of a `predict` result. */
export function renderModelNote({ quality, ignored }) {
  return note(
    "Changes and reasons are in points of win probability, against an average pick. ",
    "On complete drafts that it was not trained on, the model’s accuracy is ",
    `${percent(quality.accuracy, 1)}, against `,
    `${percent(quality.baseline_accuracy, 1)} from the seat and match-up alone.`,
    ignored.length > 0 && ` It has no estimate for ${ignored.join(", ")}.`,
  );
}
