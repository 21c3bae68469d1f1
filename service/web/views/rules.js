// Sequential rules: if these actions, then that one, with confidence and lift.

import { everyPage } from "../core/api.js";
import { card, empty, h, note } from "../core/dom.js";
import { count, counted, percent } from "../core/format.js";
import { ask } from "../core/jobs.js";
import { scopeOf } from "../core/scope.js";
import { sidesOf } from "../core/sides.js";
import { parseNumber, threshold } from "../core/typed.js";
import { answer, takeaway } from "../parts/answer.js";
import { renderGamesLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import { patternLink } from "../parts/findings.js";
import { choice, field } from "../parts/form.js";
import { share } from "../parts/marks.js";
import {
  buildBaseSpec,
  buildPatternSelection,
  chooseDefaultMinCount,
  describeLimits,
  renderJobScopeLink,
  renderThresholdField,
} from "../parts/mining.js";
import { containsField, firstField, settings } from "../parts/settings.js";
import { inline, inWords } from "../parts/steps.js";
import { pageOf, pager, table } from "../parts/table.js";

const PAGE_SIZE = 15;
const DEFAULT_CONFIDENCE_PERCENT = 50;
// The rules are sorted in the browser, because the API ranks them only by support or balance.
const [DEFAULT_RULE_COUNT, MAX_RULE_COUNT] = [1000, 10_000];
const SORT_ORDERS = [
  ["lift", "Lift"],
  ["confidence", "Confidence"],
  ["support", "Most games"],
];
const METRICS_EXPLANATION =
  "Confidence is how often “Then” comes later in a game with “If”. Lift is that divided by how " +
  "often “Then” occurs overall: 2 is twice as often, and 1 is no more often. Neither says who wins.";

function buildRuleSpec(context, { least, items, confidence, top }) {
  const { dataset } = context;
  return {
    ...buildBaseSpec(context),
    // A share of a few games would put rare coincidences, which have the highest lift, first.
    ...threshold(least || `${chooseDefaultMinCount(dataset)}`),
    min_confidence: parseNumber(confidence || DEFAULT_CONFIDENCE_PERCENT) / 100,
    max_items: items ? parseNumber(items) : undefined,
    top: parseNumber(top || DEFAULT_RULE_COUNT),
    // A rule and its dual have different confidences, so both are listed.
    duals: dataset.sided ? "keep" : undefined,
  };
}

export function renderRulesView(context) {
  const state = { items: "2", order: "lift", ...context.state };
  const numberField = (name, label, attributes) =>
    field(state, name, label, { type: "number", ...attributes });
  const form = settings(context, [
    containsField(context),
    firstField(context),
    numberField("confidence", "Least confidence, %", {
      min: 0,
      max: 100,
      step: "any",
      placeholder: DEFAULT_CONFIDENCE_PERCENT,
    }),
    renderThresholdField(context, state, chooseDefaultMinCount(context.dataset)),
    numberField("items", "Most actions", { min: 2, placeholder: "Any" }),
    numberField("top", "Most rules", {
      min: 1,
      max: MAX_RULE_COUNT,
      placeholder: count(DEFAULT_RULE_COUNT),
    }),
    choice(state, "order", "Order by", SORT_ORDERS),
  ]);
  const loadRules = async (loadContext) => renderResults(loadContext, state);
  return [filters(context), card({}, form), answer(context, "Searching", loadRules)];
}

async function renderResults(requestContext, state) {
  const request = { path: "v1/jobs", body: buildRuleSpec(requestContext, state) };
  const { job, items, encoding } = await ask(request, requestContext);
  const context = { ...requestContext, items, encoding };
  const { total, draws } = job.result;
  const limits = note(
    `Confidence is at least ${Number((100 * job.spec.min_confidence).toPrecision(6))}%. `,
    describeLimits(context, job),
    draws > 0 && " Drawn games are not counted.",
  );
  const scopeLink = renderJobScopeLink(context, job);
  if (!total) {
    const advice =
      "Lower the confidence or the threshold, or drop a filter. " +
      "Actions without a time, such as the picks of many drafts, form no rules.";
    return card({}, empty(["No rule holds in these ", scopeLink], advice), limits);
  }
  const rules = await everyPage(`v1/jobs/${job.id}/patterns`, "patterns", context.signal);
  // The API's order is by support, and the sort is stable.
  if (["lift", "confidence"].includes(state.order))
    rules.sort((a, b) => b[state.order] - a[state.order]);
  const lastPage = Math.ceil(total / PAGE_SIZE);
  const offset = (Math.min(pageOf(state), lastPage) - 1) * PAGE_SIZE;
  const sidesHint =
    context.dataset.attributes &&
    isFromWinnersSide(context) &&
    " Filter by a faction, seat or player to count that side’s games, won or lost.";
  return card(
    {
      title: [`${counted(total, "rule")} in `, scopeLink],
      about: [METRICS_EXPLANATION, sidesHint],
    },
    limits,
    renderRulesTable(context, job.spec, rules.slice(offset, offset + PAGE_SIZE)),
    pager(context, PAGE_SIZE, total),
    takeaway(context, request, job),
  );
}

/** Returns whether + is each game's winner, which it is in sided data without a `view`. */
const isFromWinnersSide = (context) => context.dataset.sided && !scopeOf(context).view;

function renderRulesTable(context, spec, rules) {
  const sides = isFromWinnersSide(context) ? { "+": "Winner", "-": "Loser" } : sidesOf(context);
  const renderSteps = (steps, linkedSteps) =>
    h(
      "a.steps",
      { href: patternLink(context, { steps: linkedSteps }) },
      inline(steps, sides, context),
    );
  const renderAntecedent = ({ steps }) => renderSteps(steps.slice(0, -1), steps.slice(0, -1));
  const renderCount = (rule, gameCount, result) =>
    renderGamesLink(context, buildPatternSelection(spec, rule, gameCount, { result }), {
      about: inWords(rule.steps, sides, context),
      label: count(gameCount),
    });
  const renderSupport = (rule) =>
    renderCount(rule, rule.support, context.dataset.sided ? "win" : undefined);
  const countColumns = spec.view
    ? [
        ["Won", renderSupport, ".number"],
        ["Lost", (rule) => renderCount(rule, rule.dual_support, "loss"), ".number"],
      ]
    : [["Found in", renderSupport, ".number"]];
  return table(
    [
      ["If", renderAntecedent],
      ["Then", ({ steps }) => renderSteps(steps.slice(-1), steps)],
      ["Confidence", (rule) => share(rule.confidence), ".tight"],
      ["Overall", (rule) => percent(rule.confidence / rule.lift), ".number"],
      ["Lift", (rule) => rule.lift.toFixed(2), ".number"],
      ...countColumns,
    ],
    rules,
  );
}
