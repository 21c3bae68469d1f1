// Sends one table, or a set of replays, and says what came of it.

import { call, datasetPath, send, upload, withQuery } from "../core/api.js";
import { nounOf } from "../core/dataset.js";
import { percent } from "../core/format.js";
import { cancel, watch } from "../core/jobs.js";
import { progress } from "../parts/progress.js";
import { pathOf } from "./files.js";

const ACCEPTED = 202;
const CREATED = 201;

function formOf(files, dictionary) {
  const form = new FormData();
  for (const file of files) form.append("file", file, pathOf(file));
  if (dictionary) form.append("dictionary", dictionary);
  return form;
}

// Only the service knows whether the last byte has arrived, so it decides whether Cancel is in time.
async function sent(line, method, path, form) {
  const [bar, stopping] = [progress("Sending"), new AbortController()];
  const uploadId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  let isCancelRequested = false;
  async function cancelUpload() {
    isCancelRequested = true;
    try {
      await send(`v1/uploads/${uploadId}/cancel`, { method: "POST" });
      stopping.abort();
    } catch (error) {
      if (error.code !== "conflict") throw error;
    }
  }
  const onProgress = (done) =>
    bar.show(done < 1 ? `Sending · ${percent(done)}` : "Reading", done % 1, cancelUpload);
  line.show(bar.element);
  const response = await upload(method, withQuery(path, { wait: 0.4 }), form, {
    onProgress,
    signal: stopping.signal,
    uploadId,
  });
  // The caller polls the job, and reports its real outcome even if this request fails.
  if (isCancelRequested && response.status === ACCEPTED)
    await cancel(response.body).catch(console.warn);
  return response;
}

// A summary lists all that was ever left out of the dataset, so `before` is taken off.
function ofTable({ summary, added, skipped, replaced }, before = { total: 0, games: [] }) {
  const { total = 0, games = [] } = (added || before.total ? summary.left_out : null) ?? {};
  const fresh = games.filter(({ game }) => !before.games.some((old) => old.game === game));
  return {
    added,
    known: skipped,
    corrected: replaced,
    noun: nounOf(summary),
    skips: Math.max(fresh.length, total - before.total),
    skipped: fresh.map(({ game, reason }) => [`Game ${game}`, reason]),
  };
}

const ofReplays = ({ added, replaced, skipped }) => ({
  added,
  noun: "game",
  replaced: replaced.length,
  skipped: skipped.map(({ file, reason }) => [file, reason]),
});

// Also after a reload.
export async function outcomeOfJob(line) {
  const bar = progress("Reading");
  line.show(bar.element);
  const { kind, result } = await watch(await call(`v1/jobs/${line.record.job}`), bar);
  return kind === "replays" ? ofReplays(result) : ofTable(result, line.record.before);
}

export async function sendReplays(line, batch, files) {
  const { body } = await sent(line, "POST", `${datasetPath(batch.name)}/replays`, formOf(files));
  line.update({ job: body.id });
  return outcomeOfJob(line);
}

function tableTarget({ name, choice }, options) {
  const path = datasetPath(name);
  if (choice === "add") return ["POST", withQuery(`${path}/games`, options)];
  return ["PUT", withQuery(path, { ...options, replace: choice === "replace" })];
}

export async function sendTable(line, batch, files, options) {
  const adds = batch.choice === "add";
  const before = adds ? (await call(datasetPath(batch.name))).left_out : undefined;
  const form = formOf(files, batch.dictionary);
  const { status, body } = await sent(line, ...tableTarget(batch, options), form);
  if (status === ACCEPTED) {
    line.update({ job: body.id, before });
    return outcomeOfJob(line);
  }
  if (adds) return ofTable({ ...body, summary: body }, before);
  const [added, skipped] = status === CREATED ? [body.sequences, 0] : [0, body.sequences];
  return ofTable({ summary: body, added, skipped });
}

/** Returns the summary that `sendTable` would produce, with sample games. Nothing is stored. */
export async function requestDryRun(line, batch, files, options) {
  const target = tableTarget(batch, { ...options, dry_run: true });
  const { status, body } = await sent(line, ...target, formOf(files, batch.dictionary));
  if (status !== ACCEPTED) return body;
  const bar = progress("Reading");
  line.show(bar.element);
  const { summary, ...counts } = (await watch(body, bar)).result;
  return batch.choice === "add" ? { ...summary, ...counts } : summary;
}
