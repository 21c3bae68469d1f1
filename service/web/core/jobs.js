// Runs jobs, and stops those that no view waits for any more.

import { Problem, call, datasetPath, withQuery } from "./api.js";
import { current } from "./route.js";
import { resolveInheritedFields } from "./selections.js";

const POLL = { wait: 0.4 };
// The next view may want the same job.
const GRACE_MS = 1000;
const wanted = [];
// By request key, the active jobs whose view was left.
const abandonedJobs = new Map();
let cancelTimer = 0;

export const isActive = (job) => ["queued", "running"].includes(job.status);
export const cancel = (job) => call(`v1/jobs/${job.id}/cancel`, { method: "POST" });

export const question = ({ dataset }, kind, body) => ({
  path: `${datasetPath(dataset.name)}/${kind}`,
  body,
});

export async function watch(job, { signal, onProgress }) {
  if (isActive(job)) dispatchEvent(new Event("jobactive"));
  while (isActive(job)) {
    onProgress?.(job);
    job = await call(withQuery(`v1/jobs/${job.id}`, POLL), { signal });
  }
  resolveInheritedFields(job.result, job.spec);
  if (job.status === "succeeded") return job;
  throw new Problem(job.error ?? { code: "canceled", detail: "Canceled." });
}

// The Jobs view is opened to watch them, so they keep running until it is left.
function cancelAbandonedJobs() {
  if (current().view === "jobs") return;
  for (const [key, job] of abandonedJobs) if (!wanted.includes(key)) cancel(job).catch(console.warn);
  abandonedJobs.clear();
}

function scheduleCancellation() {
  clearTimeout(cancelTimer);
  cancelTimer = setTimeout(cancelAbandonedJobs, GRACE_MS);
}

addEventListener("hashchange", scheduleCancellation);

// A request is a path and perhaps a body.
export async function run(request, context) {
  const key = JSON.stringify(request);
  let job;
  wanted.push(key);
  abandonedJobs.delete(key);
  try {
    // Not aborted with the view: without its answer the job could not be stopped.
    job = await call(withQuery(request.path, POLL), { body: request.body });
    context.signal.throwIfAborted();
    return await watch(job, context);
  } finally {
    wanted.splice(wanted.indexOf(key), 1);
    if (context.signal.aborted && job && isActive(job)) {
      abandonedJobs.set(key, job);
      scheduleCancellation();
    }
  }
}

// For an answer with patterns: also what their items stand for.
export async function ask(request, context) {
  const job = await run(request, context);
  const { items } = await call(`v1/jobs/${job.id}/items`, { signal: context.signal });
  return { job, items, encoding: job.spec.encoding };
}
