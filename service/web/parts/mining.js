// What the Patterns and Rules views share: limit fields, their description, and count selections.

import { given } from "../core/api.js";
import { partOfGame } from "../core/clock.js";
import { nounOf } from "../core/dataset.js";
import { count, counted } from "../core/format.js";
import { encodingOf, scopeOf } from "../core/scope.js";
import { itemFilters } from "../core/typed.js";
import { renderGamesLink } from "./count-link.js";
import { decisiveRecord } from "./findings.js";
import { field } from "./form.js";
import { inWords } from "./steps.js";

// The API's default threshold for the rank `edge`: this many games, or 1% of a match-up's.
export const DEFAULT_MIN_GAMES = 20;

/** Returns DEFAULT_MIN_GAMES, or a tenth of the dataset's sequences if that is less. */
export const chooseDefaultMinCount = ({ sequences }) =>
  Math.max(1, Math.min(DEFAULT_MIN_GAMES, Math.ceil(sequences / 10)));

/** Returns the threshold text that applies to an empty field, for a rank other than `edge`. */
export function chooseDefaultThreshold(dataset) {
  const minCount = chooseDefaultMinCount(dataset);
  return dataset.sequences > 100 * minCount ? "1%" : `${minCount}`;
}

/** Returns the fields of a mining spec that come from the filters and the shared settings. */
export const buildBaseSpec = (context) => ({
  dataset: context.dataset.name,
  ...scopeOf(context),
  encoding: encodingOf(context),
  ...itemFilters(context),
});

export const renderThresholdField = ({ dataset }, state, placeholder) =>
  field(state, "least", `Least ${nounOf(dataset)}s`, {
    placeholder,
    title: "A number, such as 1,000, or a share, such as 10%",
  });

/** Returns the selection of the `games` games that meet the filters of `spec` and `conditions`. */
export function buildSpecSelection(spec, games, conditions) {
  const query = given({ where: spec.where ?? undefined, view: spec.view ?? undefined });
  return { games, query: { ...query, ...conditions } };
}

/** As `buildSpecSelection`, for the games that contain `pattern`, within its `matchup` if any. */
export function buildPatternSelection(spec, pattern, games, conditions) {
  const where = pattern.matchup ? { ...spec.where, matchup: pattern.matchup } : spec.where;
  return buildSpecSelection({ ...spec, where }, games, {
    pattern: pattern.steps,
    encoding: spec.encoding,
    ...conditions,
  });
}

/** Returns `pattern` with the `selection` of its record, or without sides of its support. */
export function addRecordSelection(dataset, spec, pattern) {
  if (!dataset.sided)
    return { ...pattern, selection: buildPatternSelection(spec, pattern, pattern.support) };
  const { wins, draws, losses } = decisiveRecord(pattern);
  const selection = buildPatternSelection(spec, pattern, wins + draws + losses, { decisive: true });
  return { ...pattern, selection };
}

/** Returns a link to every game that contains the scored `pattern`, also for both sides. */
export const renderOccurrencesLink = (context, spec, pattern) =>
  renderGamesLink(context, buildPatternSelection(spec, pattern, pattern.games), {
    about: inWords(pattern.steps, pattern.sides, context),
  });

/** Returns a link to the `gameCount` games with a result that meet the filters of `spec`. */
export const renderScopeLink = (context, spec, gameCount) =>
  renderGamesLink(context, buildSpecSelection(spec, gameCount, { finished: true }), {
    label: counted(gameCount, nounOf(context.dataset)),
  });

/** Returns a link to all the games of a mining `job`, including the draws that it skipped. */
export const renderJobScopeLink = (context, { spec, result }) =>
  renderScopeLink(context, spec, result.sequences + result.draws);

function describeThreshold(dataset, { spec, result }) {
  const share = spec.min_support && `${Number((100 * spec.min_support).toPrecision(6))}%`;
  if (spec.rank === "edge") {
    const pool = dataset.attributes?.faction ? "a match-up’s games" : "the games";
    const isShareLarger = !spec.min_count && result.sequences > 100 * DEFAULT_MIN_GAMES;
    const minCount = counted(spec.min_count ?? DEFAULT_MIN_GAMES, "time");
    const threshold = share ? `in at least ${share} of ${pool}` : `at least ${minCount}`;
    const suffix = isShareLarger && !share ? `, and in at least 1% of ${pool}` : "";
    return `played by one side alone ${threshold}${suffix}`;
  }
  const verb = !dataset.sided ? "found" : spec.view ? "won or lost with" : "won with";
  return `${verb} at least ${counted(spec.min_count, "time")}${share ? ` (${share})` : ""}`;
}

/** Returns a sentence with the limits that `job` applied, from its effective spec. */
export function describeLimits(context, job) {
  const { spec, result } = job;
  const limits = [
    spec.max_items ? `up to ${counted(spec.max_items, "action")}` : "any number of actions",
    spec.encoding?.until && `in ${partOfGame(context)}`,
    describeThreshold(context.dataset, job),
  ];
  const isTruncated = result.total === spec.top;
  const truncation = isTruncated ? ` The list stops at the first ${count(spec.top)}.` : "";
  return `Limits: ${limits.filter(Boolean).join("; ")}.${truncation} The settings above change them.`;
}
