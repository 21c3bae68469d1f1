// Retries an upload after an outage or a missing key, without repeating what has succeeded.

import { call, datasetPath } from "../core/api.js";
import { button, row } from "../core/dom.js";
import { needsKey, trouble } from "../parts/trouble.js";
import { outcomeOfJob } from "./sending.js";

const TRANSIENT_CODES = ["unreachable", "unavailable", "queue_full"];
export const SKIPPED = { failure: "You skipped it." };

/** Resolves to the resource at `path`, or to undefined if it does not exist. */
const findResource = (path) =>
  call(path).catch((error) => {
    if (error.code !== "not_found") throw error;
  });

export const findDataset = (name) => findResource(datasetPath(name));

/** Calls `attempt`, and offers a retry in `line` after each transient error. May return SKIPPED. */
export async function runWithRetries(line, attempt) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!needsKey(error) && !TRANSIENT_CODES.includes(error.code)) throw error;
      const { promise: shouldRetry, resolve } = Promise.withResolvers();
      line.show(
        trouble(error, () => resolve(true)),
        row(button("Skip", () => resolve(false))),
      );
      if (!(await shouldRetry)) return SKIPPED;
    }
  }
}

/** Returns `outcome` of a repeated upload, with the games that an earlier attempt had stored. */
async function includeEarlierAttempt(outcome, batch, datasetBefore) {
  if (outcome.added || outcome.corrected) return outcome;
  const dataset = await findDataset(batch.name);
  if (!dataset || dataset.version === datasetBefore?.version) return outcome;
  const countBefore = batch.choice === "add" ? (datasetBefore?.sequences ?? 0) : 0;
  const added = Math.max(0, Math.min(dataset.sequences - countBefore, outcome.known ?? Infinity));
  return { ...outcome, added, known: (outcome.known ?? added) - added };
}

/**
 * Calls `sendFiles`, which uploads to the dataset of `batch`, with retries. Resolves to the outcome.
 *
 * A retry polls the import job if the service still has it, and only otherwise sends the files again.
 */
export async function sendWithRetries(line, batch, sendFiles) {
  const datasetBefore = await findDataset(batch.name);
  let sendCount = 0;
  line.update({ job: undefined });
  return runWithRetries(line, async () => {
    const job = line.record.job && (await findResource(`v1/jobs/${line.record.job}`));
    const isResumable = job && job.status !== "failed";
    if (!isResumable) sendCount++;
    const outcome = await (isResumable ? outcomeOfJob(line) : sendFiles());
    return sendCount > 1 ? includeEarlierAttempt(outcome, batch, datasetBefore) : outcome;
  });
}
