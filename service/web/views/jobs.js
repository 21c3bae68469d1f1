// What the service is working on, and what it did last.

import { call } from "../core/api.js";
import { anchor, badge, card, empty, fill, h } from "../core/dom.js";
import { capital, minutes } from "../core/format.js";
import { cancel } from "../core/jobs.js";
import { redraw } from "../core/redraw.js";
import { link } from "../core/route.js";
import { formatProblem } from "../core/messages.js";
import { statusOf } from "../parts/progress.js";
import { table } from "../parts/table.js";
import { action, trouble } from "../parts/trouble.js";

const POLL_MS = 1000;
const TIMEOUT_MS = 10_000;
const RECENT = 15;
const WORK = {
  mine: "Pattern search",
  score: "Counting patterns",
  matchups: "Match-ups",
  actions: "Tier list",
  explore: "Explorer",
  player: "Player report",
  team: "Team report",
  report: "Balance memo",
  replays: "Import of replays",
  import: "Import of a table",
};
const ENDINGS = { succeeded: ["Done", "good"], failed: ["Failed", "bad"], canceled: ["Canceled"] };

const listed = async (query) =>
  (await call(`v1/jobs?${query}`, { signal: AbortSignal.timeout(TIMEOUT_MS) })).jobs;

async function activeJobs() {
  const both = await Promise.all(["running", "queued"].map((is) => listed(`status=${is}`)));
  // One may have changed its status between the two lists.
  return [...new Map(both.flat().map((job) => [job.id, job])).values()];
}

let counting = 0;

// For the masthead. It looks again for as long as there are some.
export function countActiveJobs() {
  clearTimeout(counting);
  counting = setTimeout(async () => {
    const { length } = await activeJobs().catch(() => []);
    fill(document.querySelector("#active-jobs"), length).hidden = !length;
    if (length) countActiveJobs();
  }, 2 * POLL_MS);
}

const seconds = (from, to) => Math.max(0, (to ? new Date(to) : Date.now()) - new Date(from)) / 1000;
const WHAT = [
  ["Job", ({ kind }) => WORK[kind] ?? capital(kind)],
  ["Dataset", ({ spec: { dataset } }) => (dataset ? anchor(link({ dataset }), dataset) : "–")],
];
const ending = ({ status, error }) => [
  badge(...ENDINGS[status]),
  status === "failed" && h("small.under", {}, formatProblem(error)),
];
const ENDED = [
  ...WHAT,
  ["Outcome", ending],
  [
    "Took",
    (job) => minutes(seconds(job.started_at ?? job.finished_at, job.finished_at)),
    ".number",
  ],
];

export async function jobs({ signal }) {
  const [now, before] = [h("div"), h("div")];
  // The tables are drawn anew only when jobs come or go, so that the keyboard keeps its place.
  let statuses = new Map();
  let drawn;
  async function draw(active) {
    statuses = new Map(active.map((job) => [job.id, h("span")]));
    const columns = [
      ...WHAT,
      ["Status", (job) => statuses.get(job.id)],
      ["Stop", (job) => action("Cancel", () => cancel(job)), ".tight"],
    ];
    const idle = empty("Nothing is running", "Searches and imports show here while they last.");
    redraw(now, active.length ? table(columns, active) : idle);
    const ended = (await listed(`limit=${RECENT + active.length}`)).filter(
      (job) => ENDINGS[job.status],
    );
    redraw(before, ended.length ? table(ENDED, ended) : empty("No job has ended yet"));
  }
  async function update() {
    const active = await activeJobs();
    const ids = active.map((job) => job.id).join();
    if (ids !== drawn) {
      drawn = undefined;
      await draw(active);
    }
    drawn = ids;
    for (const job of active) {
      const status = statusOf(job, "Running", seconds(job.started_at ?? job.created_at));
      fill(statuses.get(job.id), status);
    }
  }
  // Polling continues after an error, so the list returns when the service does.
  function showError(error) {
    const errorKey = `error ${error.code}`;
    if (drawn !== errorKey) redraw(now, trouble(error));
    drawn = errorKey;
  }
  const poll = () =>
    setTimeout(() => signal.aborted || update().catch(showError).then(poll), POLL_MS);
  await update();
  poll();
  return [h("h1", {}, "Jobs"), card({ title: "Now" }, now), card({ title: "Recently" }, before)];
}
