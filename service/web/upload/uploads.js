// Takes dropped files to their datasets, one at a time, and asks where it must.

import { everyPage } from "../core/api.js";
import { note } from "../core/dom.js";
import { counted } from "../core/format.js";
import { formatProblem } from "../core/messages.js";
import { confirmReplayAppend, confirmTableAppend } from "./compatibility.js";
import { isReplays, pathOf, sortFiles } from "./files.js";
import { offerJoin } from "./joining.js";
import { askForName, isName } from "./naming.js";
import { announceStored, dismissFinished, report, savedRecords } from "./reports.js";
import { SKIPPED, findDataset, runWithRetries, sendWithRetries } from "./retrying.js";
import { getCandidates, isReadingProblem, reviewUpload } from "./review.js";
import { outcomeOfJob, requestDryRun, sendReplays, sendTable } from "./sending.js";

const ONLY_ADDED = { failure: "Replays can only be added. Delete the dataset, then send them." };
const NOT_ONE_DATASET = {
  failure: "These files do not make one dataset, so nothing was replaced.",
};
const INTERRUPTED = {
  failure: "The page was reloaded before this was done. Send it again: a game counts only once.",
};

// Offers another try for as long as one could help.
const patiently = (line, work) =>
  runWithRetries(line, work).catch((error) => ({ failure: formatProblem(error) }));

const findAppendTarget = (batch) => batch.choice === "add" && findDataset(batch.name);

// A stored dataset changes only when the user says how.
async function settleName(line, batch) {
  while (!batch.choice) {
    const stored = (await everyPage("v1/datasets", "datasets")).find((d) => d.name === batch.name);
    const isFree = !stored && isName(batch.name);
    const answer = isFree ? { choice: "create" } : await askForName(line, batch, stored);
    if (!answer) return void (batch.choice = "skip");
    Object.assign(batch, answer);
  }
}

// `mappings` has the mappings that the user has confirmed in this drop, by the best candidate.
async function storeTable(line, batch, files, { reviews, mappings }) {
  let options = {};
  if ((reviews || batch.isJoined) && !batch.isEncoded)
    options = await reviewUpload(line, batch, files, options);
  while (options) {
    try {
      const dataset = await findAppendTarget(batch);
      const preview = dataset && (await requestDryRun(line, batch, files, options));
      if (dataset && !(await confirmTableAppend(line, dataset, preview))) break;
      return await sendWithRetries(line, batch, () => sendTable(line, batch, files, options));
    } catch (refusal) {
      if (!isReadingProblem(refusal, options)) throw refusal;
      const key = !options.columns && JSON.stringify(getCandidates(refusal)[0]);
      options = mappings.has(key)
        ? { ...options, columns: mappings.get(key) }
        : await reviewUpload(line, batch, files, options, refusal);
      if (key && options?.columns) mappings.set(key, options.columns);
    }
  }
  return SKIPPED;
}

// A replacement is atomic: `parcel` takes over every file of its batch, for a single request.
function mergeParcels(parcel, drop) {
  const { line, batch } = parcel;
  if (parcel.files.length === batch.files.length) return;
  for (const other of drop.pending) if (other.batch === batch) other.line.remove();
  drop.pending = drop.pending.filter((other) => other.batch !== batch);
  parcel.files = batch.files;
  line.update({ title: counted(batch.files.length, "file") });
}

async function store(parcel, drop) {
  const { line, batch } = parcel;
  const outcome = await patiently(line, async () => {
    await settleName(line, batch);
    if (batch.choice === "skip") return SKIPPED;
    line.update({ dataset: batch.name });
    if (batch.choice === "replace") mergeParcels(parcel, drop);
    const { files } = parcel;
    if (!files.some(isReplays)) return storeTable(line, batch, files, drop);
    if (batch.choice === "replace") return ONLY_ADDED;
    const dataset = await findAppendTarget(batch);
    if (dataset && !(await confirmReplayAppend(line, dataset))) return SKIPPED;
    return sendWithRetries(line, batch, () => sendReplays(line, batch, files));
  });
  line.end(outcome);
  if (outcome.failure) return;
  batch.choice = "add";
  announceStored();
}

// Each table goes by itself, unless they are joined, and the replays together.
function parcelsOf(batch) {
  const replays = batch.files.filter(isReplays);
  const tables = batch.isJoined
    ? [batch.files]
    : batch.files.filter((file) => !isReplays(file)).map((file) => [file]);
  return [...tables, ...(replays.length ? [replays] : [])].map((files) => {
    const title = files.length > 1 ? counted(files.length, "file") : pathOf(files[0]);
    const line = report({ title, dataset: batch.name });
    line.show(note("Waiting its turn."));
    return { line, batch, files };
  });
}

// `choice` is "add" or "replace", if the user has said so. With `reviews`, tables are shown first.
export async function add(files, { name, choice, reviews }) {
  dismissFinished();
  const { batches, unsent } = await sortFiles(files, name);
  if (choice === "replace" && batches.length && batches.length + unsent.length > 1) {
    const line = report({ title: counted(files.length, "file"), dataset: name });
    return line.end({ ...NOT_ONE_DATASET, skipped: unsent });
  }
  const chosenBatches = choice === "replace" ? batches : await offerJoin(batches);
  const parcels = chosenBatches.flatMap((batch) => parcelsOf({ ...batch, choice }));
  if (unsent.length || !files.length) {
    const failure = unsent.length ? "These cannot be used." : "There is no file in that.";
    const title = counted(unsent.length, parcels.length ? "other file" : "file");
    report({ title, dataset: name }).end({ failure, skipped: unsent });
  }
  const drop = { reviews, mappings: new Map(), pending: parcels };
  while (drop.pending.length) await store(drop.pending.shift(), drop);
}

async function resume(record) {
  const line = report(record);
  if (record.outcome || !record.job) return line.end(record.outcome ?? INTERRUPTED);
  line.end(await patiently(line, () => outcomeOfJob(line)));
  announceStored();
}

savedRecords().forEach(resume);
