// Offers to import several dropped tables as one dataset, in a single request.

import { button, h, note, row } from "../core/dom.js";
import { counted } from "../core/format.js";
import { firstLines, pathOf } from "./files.js";
import { report } from "./reports.js";

const MAX_LISTED_FILES = 6;
const HEADERLESS_FORMAT = /\.(parquet|xlsx|json|jsonl|ndjson)(\.gz)?$/i;
const PARTITION_DIRECTORY = /=[^/]*\//;

/** Returns a value that is equal for files that are known to have the same columns. */
async function readColumnsKey(file) {
  if (/\.pgn(\.gz)?$/i.test(file.name)) return "pgn";
  if (HEADERLESS_FORMAT.test(file.name) || PARTITION_DIRECTORY.test(pathOf(file))) return file;
  const [header] = await firstLines(file).catch(() => []);
  return header;
}

/** Asks whether `files` are one dataset, in a temporary report. Resolves to the answer. */
async function confirmJoin(files, datasetName) {
  const { promise, resolve } = Promise.withResolvers();
  const line = report({ title: counted(files.length, "file"), dataset: datasetName });
  const paths = files.slice(0, MAX_LISTED_FILES).map(pathOf);
  line.show(
    h("p", {}, "Are these the tables of one dataset, such as its games and their picks?"),
    note(paths.join(", "), files.length > paths.length && ", …"),
    row(
      button("Join them", () => resolve(true), { class: "primary" }),
      button("Import them one by one", () => resolve(false)),
    ),
  );
  return promise.finally(line.remove);
}

/**
 * Returns `batches`, or one batch of all their files, with `isJoined`, if the user chooses that.
 *
 * The user is asked only if every file is a table, and their columns may differ.
 */
export async function offerJoin(batches) {
  const files = batches.flatMap((batch) => batch.files);
  const areTables =
    batches.every((batch) => !batch.isEncoded) &&
    files.every((file) => !/\.(zip|sc2replay)$/i.test(file.name));
  if (!areTables || new Set(await Promise.all(files.map(readColumnsKey))).size < 2) return batches;
  const isJoined = await confirmJoin(files, batches[0].name);
  return isJoined ? [{ ...batches[0], files, isJoined }] : batches;
}
