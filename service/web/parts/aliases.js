// Merging two names of one player or map, and parting them again.

import { call, datasetPath } from "../core/api.js";
import { refresh } from "../core/route.js";

const isSame = (a, b) => a.toLowerCase() === b.toLowerCase();

// Read afresh, since the summary on the page may be old.
const aliasesOf = async (dataset) => (await call(datasetPath(dataset.name))).aliases;
const write = (dataset, method, body) =>
  call(`${datasetPath(dataset.name)}/aliases`, { method, body });

// Either may be merged already: the name then brings its group along.
export async function merge(dataset, attribute, name, into) {
  const groups = Object.entries((await aliasesOf(dataset))[attribute] ?? {});
  const groupOf = (value) =>
    groups.find((group) => group.flat().some((each) => isSame(each, value))) ?? [value, []];
  const [[moved, others], [kept]] = [groupOf(name), groupOf(into)];
  if (!isSame(moved, kept))
    await write(dataset, "PATCH", { [attribute]: { [moved]: null, [kept]: [moved, ...others] } });
  refresh();
}

export async function unmerge(dataset, attribute, name, from) {
  const aliases = await aliasesOf(dataset);
  const others = aliases[attribute]?.[from]?.filter((each) => each !== name) ?? [];
  if (others.length) {
    aliases[attribute][from] = others;
    await write(dataset, "PUT", aliases);
  } else await write(dataset, "PATCH", { [attribute]: { [from]: null } });
  refresh();
}
