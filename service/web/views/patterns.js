// The search for patterns: its settings, and the ranked list.

import { call, withQuery } from "../core/api.js";
import { anchor, card, empty, note } from "../core/dom.js";
import { counted } from "../core/format.js";
import { ask } from "../core/jobs.js";
import { openAt } from "../core/place.js";
import { link } from "../core/route.js";
import { linkTo } from "../core/scope.js";
import { scoreWithSides, withSides } from "../core/sides.js";
import { parseNumber, threshold } from "../core/typed.js";
import { answer, takeaway } from "../parts/answer.js";
import { filters } from "../parts/filters.js";
import { findings, patternLink, recordInWords } from "../parts/findings.js";
import { choice, field } from "../parts/form.js";
import { EDGE_MEANS } from "../parts/marks.js";
import {
  DEFAULT_MIN_GAMES,
  addRecordSelection,
  buildBaseSpec,
  chooseDefaultThreshold,
  describeLimits,
  renderJobScopeLink,
  renderOccurrencesLink,
  renderThresholdField,
} from "../parts/mining.js";
import { plot } from "../parts/plot.js";
import { containsField, firstField, settings } from "../parts/settings.js";
import { inWords } from "../parts/steps.js";
import { pageOf, pager } from "../parts/table.js";

const PAGE = 15;
const EDGES = 4 * PAGE;
// The API's default `max_items` for the rank `edge`.
const EDGE_MAX_ITEMS = 3;
const POSITIVE_INTEGER = { type: "number", min: 1 };
const RANKS = [
  ["edge", "Likely edge"],
  ["support", "Most wins"],
  ["balance", "Best record"],
];
const CONDENSING = [
  ["", "All patterns"],
  ["closed", "Drop parts with equal counts"],
  ["maximal", "Only the longest"],
];

function specOf(context, { rank, items, least, top, both, condense }) {
  const byEdge = rank === "edge";
  const defaultTop = byEdge ? EDGES : undefined;
  return {
    ...buildBaseSpec(context),
    ...((least || !byEdge) && threshold(least || chooseDefaultThreshold(context.dataset))),
    rank,
    top: top ? parseNumber(top) : defaultTop,
    max_items: items ? parseNumber(items) : undefined,
    both_sides: both ? true : undefined,
    condense: (!byEdge && condense) || undefined,
  };
}

// Returns, by field name, the limit that applies with `rank` if the field is empty.
function getPlaceholders(dataset, rank) {
  if (rank !== "edge") return { least: chooseDefaultThreshold(dataset), items: "Any", top: "All" };
  const suffix = dataset.sequences > 100 * DEFAULT_MIN_GAMES ? " and 1%" : "";
  return { least: `${DEFAULT_MIN_GAMES}${suffix}`, items: EDGE_MAX_ITEMS, top: EDGES };
}

export function patterns(context) {
  const { sided } = context.dataset;
  const state = { items: "3", rank: sided ? "edge" : "support", ...context.state };
  const placeholders = getPlaceholders(context.dataset, state.rank);
  const form = settings(
    context,
    [
      containsField(context),
      firstField(context),
      renderThresholdField(context, state, placeholders.least),
      field(state, "items", "Most actions", { ...POSITIVE_INTEGER, placeholder: placeholders.items }),
      field(state, "top", "Most patterns", { ...POSITIVE_INTEGER, placeholder: placeholders.top }),
      sided && choice(state, "rank", "Order by", RANKS),
    ],
    [
      sided &&
        choice(state, "both", "Who acts", [
          ["", "Anybody"],
          ["yes", "Both sides"],
        ]),
      state.rank !== "edge" && choice(state, "condense", "List", CONDENSING),
    ],
  );
  form.elements.rank?.addEventListener("change", ({ target }) => {
    for (const [name, text] of Object.entries(getPlaceholders(context.dataset, target.value)))
      form.elements[name].placeholder = text;
  });
  const search = async (own) => results(own, { path: "v1/jobs", body: specOf(own, state) });
  return [filters(context), card({}, form), answer(context, "Searching", search)];
}

async function results(asking, request) {
  const { job, ...named } = await ask(request, asking);
  const context = { ...asking, ...named };
  const { dataset, state, signal } = context;
  const { total } = job.result;
  const among = renderJobScopeLink(context, job);
  const limits = note(describeLimits(context, job));
  const addSelections = (rows) => rows.map((found) => addRecordSelection(dataset, job.spec, found));
  if (!total) {
    const advice = "Ask for fewer games, look at more of each game, or drop a filter.";
    return card({}, empty(["No such pattern is common in these ", among], advice), limits);
  }
  const offset = Math.min(pageOf(state) - 1, Math.floor((total - 1) / PAGE)) * PAGE;
  const path = withQuery(`v1/jobs/${job.id}/patterns`, { offset, limit: PAGE });
  const listed = (await call(path, { signal })).patterns;
  const ranked = listed.map((found, place) => ({ ...found, rank: offset + place + 1 }));
  const list = (title, about, rows, ...more) =>
    card(
      { title: [`${title} in `, among], about },
      limits,
      findings(context, addSelections(rows), ...more),
      pager(context, PAGE, total),
      takeaway(context, request, job),
    );
  if (!dataset.sided) return list(counted(total, "pattern"), null, withSides(context, listed));
  const tested = [" ", anchor(linkTo(context, "imbalances"), "Imbalances"), " tests them."];
  if (job.spec.rank === "edge")
    return list("The most promising patterns", [EDGE_MEANS, tested], withSides(context, listed));
  const scores = await scoreWithSides(
    context,
    listed.map((found) => found.steps),
  );
  const caution = "Among this many, some records are good by luck: go by the edge.";
  // The order counts a game in which both sides played a pattern, and the record does not.
  const hasBoth = listed.some((found) => found.both > 0);
  const shared = [
    "Found in",
    (found) => renderOccurrencesLink(context, job.spec, found),
    ".number",
  ];
  return [
    await scatter(context, job, ranked, scores.baseline),
    list(counted(total, "pattern"), [caution, tested], scores.patterns, hasBoth && shared),
  ];
}

function baselines({ factions }) {
  if (factions.length !== 1) return [{ label: "Even", rate: 0.5 }];
  const [{ faction, against, expected }] = factions;
  return [
    { label: faction, rate: expected },
    { label: against, rate: 1 - expected },
  ];
}

async function scatter(context, job, listed, baseline) {
  const { state, signal } = context;
  const data = await call(`v1/jobs/${job.id}/plot`, { signal });
  async function describe({ steps }) {
    const [found] = (await scoreWithSides(context, [steps])).patterns;
    const both = found.both > 0 && `Both played it in ${counted(found.both, "more game")}`;
    return [inWords(steps, found.sides, context), recordInWords(found), both].filter(Boolean);
  }
  const onPick = (point) =>
    openAt(
      link({ ...state, page: Math.ceil(point.rank / PAGE) }),
      patternLink(context, { steps: point.steps }),
    );
  const figure = plot(data, { baselines: baselines(baseline), listed, describe, onPick, signal });
  return card({ title: "Share won against games won" }, figure);
}
