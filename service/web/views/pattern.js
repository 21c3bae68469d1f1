// One pattern: how it did, what tends to follow it, and its games.

import { call, datasetPath, withQuery } from "../core/api.js";
import { partOfGame } from "../core/clock.js";
import { hasGames } from "../core/dataset.js";
import { anchor, card, empty, figures, h, note } from "../core/dom.js";
import { count, percent } from "../core/format.js";
import { run } from "../core/jobs.js";
import { wayBack } from "../core/place.js";
import { parsed } from "../core/route.js";
import { linkTo } from "../core/scope.js";
import { scoreWithSides } from "../core/sides.js";
import { answer, takeaway } from "../parts/answer.js";
import { filters } from "../parts/filters.js";
import { decisiveRecord, patternCount, patternLink } from "../parts/findings.js";
import { gameList } from "../parts/games.js";
import { EDGE, EDGE_MEANS, edges, outcomes, record, recordTitle } from "../parts/marks.js";
import { addRecordSelection, renderOccurrencesLink, renderScopeLink } from "../parts/mining.js";
import { inline } from "../parts/steps.js";
import { table } from "../parts/table.js";

const LATEST = 5;

export const pattern = (context) => [
  wayBack(linkTo(context, "patterns")),
  filters(context),
  answer(context, "Counting", report),
];

async function report(asking) {
  const more = { next: 10, examples: hasGames(asking.dataset) ? 0 : LATEST };
  const scores = await scoreWithSides(asking, [parsed(asking.state.steps)], more);
  const context = { ...asking, items: scores.items, encoding: scores.encoding };
  // The job is cached by now.
  const job = await run(scores.request, context);
  const found = addRecordSelection(context.dataset, job.spec, scores.patterns[0]);
  const [next, latestGames] = await Promise.all([
    loadContinuations(context, job.spec, found),
    examples(context, found),
  ]);
  return [
    summary(context, found, job),
    next.length > 0 && card({ title: "What comes later" }, continuations(context, next, found)),
    latestGames,
    takeaway(context, scores.request, job),
  ];
}

// A continuation's `draws` include those in which both sides played it. Its record needs a score.
async function loadContinuations(context, spec, { next }) {
  const hasDraws = next.some((continuation) => continuation.draws > 0);
  const patterns = next.map((continuation) => continuation.steps);
  const tallies = hasDraws ? (await scoreWithSides(context, patterns)).patterns : next;
  return next.map(({ item }, index) =>
    addRecordSelection(context.dataset, spec, { ...tallies[index], item }),
  );
}

function summary(context, found, { spec, result }) {
  const { dataset } = context;
  const { steps, sides } = found;
  const part = context.encoding?.until ? `${partOfGame(context)} of ` : "";
  const shorter = { steps: steps.slice(0, -1) };
  const tools = steps.length > 1 && anchor(patternLink(context, shorter), "Drop the last step");
  const about = [`In ${part}`, renderScopeLink(context, spec, result.sequences), "."];
  const head = { title: "Pattern", about, tools };
  const drawing = h("p.steps.large", {}, inline(steps, sides, context));
  if (!dataset.sided)
    return card(
      head,
      drawing,
      figures(["Found in", patternCount(context, found, count(found.support))]),
    );
  return card(
    head,
    drawing,
    figures(
      [
        `${sides["+"]} ${recordTitle(dataset).toLowerCase()}`,
        patternCount(context, found, record(decisiveRecord(found), dataset)),
      ],
      ["Win rate", percent(found.win_rate)],
      ["Expected anyway", percent(found.expected)],
      found.players != null && ["Players", count(found.players)],
      [EDGE, edges([found])(found)],
    ),
    note(
      found.games > found.selection.games && [
        "It occurs in ",
        renderOccurrencesLink(context, spec, found),
        ". The record leaves out those in which both sides played it. ",
      ],
      EDGE_MEANS,
    ),
  );
}

function continuations(context, next, { sides }) {
  const { dataset } = context;
  const { sided } = dataset;

  const step = (found) =>
    h("a.steps", { href: patternLink(context, found) }, inline([[found.item]], sides, context));
  const tally = (found) => (sided ? record(decisiveRecord(found), dataset) : count(found.support));
  const bar = (found) => outcomes({ ...decisiveRecord(found), games: found.selection.games });
  return table(
    [
      ["Action", step],
      [
        sided ? `${sides["+"]} ${recordTitle(dataset).toLowerCase()}` : "Found in",
        (found) => patternCount(context, { ...found, sides }, tally(found)),
        ".number",
      ],
      sided && ["Results", bar, ".chart"],
    ],
    next,
    { compact: true },
  );
}

async function examples(context, found) {
  if (!hasGames(context.dataset)) {
    const numbers = found.examples.map(({ game }) => game).join(", ");
    return numbers && card({ title: "Examples" }, h("p", {}, `Sequences ${numbers}.`));
  }
  const query = { ...found.selection.query, limit: LATEST };
  const path = withQuery(`${datasetPath(context.dataset.name)}/games`, query);
  const { games, total } = await call(path, { signal: context.signal });
  return card(
    {
      title: "Latest games",
      tools: total > 0 && patternCount(context, found, `All ${count(total)} →`),
    },
    total ? gameList(context, games) : empty("No game has it", "Drop a step, or a filter."),
  );
}
