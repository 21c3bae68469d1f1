// Sorts dropped files into batches, one for each dataset.

import { hash } from "../core/format.js";

const EXTENSIONS =
  /(\.(csv|tsv|txt|json|jsonl|ndjson|spmf|log|dat|pgn|parquet|xlsx|sc2replay|zip|gz))+$/i;
const NUMBERS = /^[-\d\s,;<>]+$/;
const NAME_AND_ID = /\S[\t,; ]+\d+[\s,;]*$/;
const HEAD_BYTES = 4096;
const TAIL_BYTES = 2 ** 20;

const zipsOfTables = new WeakSet();
// Holds for a file that has been sorted.
export const isReplays = (file) => /\.(sc2replay|zip)$/i.test(file.name) && !zipsOfTables.has(file);
const droppedPaths = new WeakMap();
export const pathOf = (file) => droppedPaths.get(file) ?? (file.webkitRelativePath || file.name);
const folderOf = (file) => (pathOf(file).includes("/") ? pathOf(file).split("/")[0] : "");

const promised = (entry, method) => new Promise((...settle) => entry[method](...settle));

async function filesUnder(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await promised(entry, "file");
    droppedPaths.set(file, entry.fullPath.slice(1));
    return [file];
  }
  const [reader, entries] = [entry.createReader(), []];
  // A reader gives a folder's entries a hundred at a time.
  for (let some; (some = await promised(reader, "readEntries")).length;) entries.push(...some);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

// A dropped folder stands for the files in it.
export async function droppedFiles({ items }) {
  const found = [...items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesUnder(entry) : item.getAsFile();
    });
  return (await Promise.all(found)).flat();
}

function nameFrom(file) {
  const title = (folderOf(file) || file.name.replace(EXTENSIONS, "")).normalize();
  const name = title
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[.-]+|-+$/g, "");
  if (name && name.length <= 100 && /^[ -~]+$/.test(title)) return name;
  // A hash stands for what a name cannot hold, so that two titles stay two names.
  return `${name.slice(0, 90) || "games"}-${hash(title)}`;
}

export async function firstLines(file) {
  let stream = file.stream();
  if (/\.gz$/i.test(file.name)) stream = stream.pipeThrough(new DecompressionStream("gzip"));
  const reader = stream.getReader();
  const { value = new Uint8Array() } = await reader.read();
  await reader.cancel();
  // Only ASCII matters here, and without its zeros and marks UTF-16 reads as that.
  const text = new TextDecoder().decode(value.subarray(0, HEAD_BYTES));
  const lines = text.replace(/^\ufffd+|\0/g, "").split(/[\r\n]/);
  if (value.length > HEAD_BYTES && lines.length > 1) lines.pop();
  return lines.filter((line) => /^[\s,;]*[^\s,;#%@]/.test(line));
}

// A zip ends with the names of its files. Reading that as ASCII is enough to see their kinds.
async function holdsTables(zip) {
  const tail = await zip.slice(-TAIL_BYTES).text();
  const names = tail.slice(tail.indexOf("PK\x01\x02"));
  return /\.(csv|tsv|txt|json|ndjson|pgn|parquet|xlsx)/i.test(names) && !/\.sc2replay/i.test(names);
}

// By content, since a name proves nothing. The service says what is wrong with any other file.
async function kindOf(file) {
  if (isReplays(file)) return "replays";
  if (/\.(zip|parquet|xlsx|json|jsonl|ndjson|pgn)(\.gz)?$/i.test(file.name)) return "other";
  const lines = await firstLines(file).catch(() => []);
  if (!lines.length) return "other";
  if (lines.every((line) => NAME_AND_ID.test(line)) && !lines.every((line) => NUMBERS.test(line)))
    return "dictionary";
  return NUMBERS.test(lines[0]) ? "encoded" : "other";
}

// Every file ends up in a batch, or among the unsent with a reason.
export async function sortFiles(dropped, typedName) {
  const kinds = { other: [], encoded: [], dictionary: [], replays: [] };
  const unsent = [];
  const hasReplays = dropped.some((file) => /\.sc2replay$/i.test(file.name));
  for (const file of dropped) {
    if (/\.zip$/i.test(file.name) && (await holdsTables(file).catch(() => false)))
      zipsOfTables.add(file);
    if (folderOf(file) && hasReplays && !isReplays(file))
      unsent.push([pathOf(file), "It is not a replay."]);
    else kinds[await kindOf(file)].push(file);
  }
  // A dictionary belongs to the encoded sequences, or without any to the tables.
  const named = kinds.encoded.length ? kinds.encoded : kinds.other;
  if (kinds.dictionary.length > 1 || !named.length) {
    const reason = "Drop one dictionary at a time, together with the files that it names.";
    for (const file of [...kinds.encoded.splice(0), ...kinds.dictionary.splice(0)])
      unsent.push([file.name, reason]);
  }
  const batches = new Map();
  for (const file of [...kinds.other, ...kinds.encoded, ...kinds.replays]) {
    const isEncoded = kinds.encoded.includes(file);
    const isLoose = folderOf(file) || /\.sc2replay$/i.test(file.name);
    // Encoded sequences cannot be joined with anything.
    const key = !isEncoded && (typedName || isLoose) ? "together" : file;
    if (!batches.has(key)) {
      const dictionary = named.includes(file) && kinds.dictionary[0];
      batches.set(key, { name: typedName || nameFrom(file), files: [], isEncoded, dictionary });
    }
    batches.get(key).files.push(file);
  }
  return { batches: [...batches.values()], unsent };
}
