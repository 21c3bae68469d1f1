// Merges another name's or account's games into a player after a review, and undoes that.

import { call, datasetPath, Problem, withQuery } from "../core/api.js";
import { h, row } from "../core/dom.js";
import { refresh } from "../core/route.js";
import { selectMergeCandidates } from "./merge-dialog.js";
import { action } from "./trouble.js";

// The latest merge in this tab: {datasetName, message, previousGroups, mergedGroups}, or null.
let latestMerge = null;

const fetchAliases = async (dataset) => (await call(datasetPath(dataset.name))).aliases;

/** Stores `aliases` with `groups` as those of `player`, and returns the stored player groups. */
async function writePlayerGroups(dataset, { player: _, ...aliases }, groups) {
  const body = Object.keys(groups).length ? { ...aliases, player: groups } : aliases;
  const summary = await call(`${datasetPath(dataset.name)}/aliases`, { method: "PUT", body });
  return summary.aliases.player ?? {};
}

/** Returns `groups` with `values` as aliases of `player`, and in no other group. */
function moveAliases(groups, player, values) {
  const movedKeys = new Set(values.map((value) => value.toLowerCase()));
  const isKept = (value) => !movedKeys.has(value.toLowerCase());
  const remaining = new Map(
    Object.entries(groups)
      .map(([name, aliases]) => [name, aliases.filter(isKept)])
      .filter(([name, aliases]) => isKept(name) && aliases.length),
  );
  remaining.set(player, [...(remaining.get(player) ?? []), ...new Set(values)]);
  return Object.fromEntries(remaining);
}

/** Shows the evidence for counting `alias` as `player`, and merges what the user confirms. */
export async function reviewPlayerMerge(context, player, alias) {
  const { dataset } = context;
  const path = withQuery(`${datasetPath(dataset.name)}/aliases/preview`, { player, alias });
  const preview = await call(path);
  const candidates = await selectMergeCandidates(context, preview);
  if (!candidates.length) return;
  const aliases = await fetchAliases(dataset);
  const previousGroups = aliases.player ?? {};
  const values = candidates.flatMap((candidate) => candidate.aliases);
  const groups = moveAliases(previousGroups, preview.player, values);
  const labels = candidates.map(({ kind, accounts }) =>
    kind === "account" ? `account ${accounts[0]}` : preview.alias,
  );
  latestMerge = {
    datasetName: dataset.name,
    message: `Merged ${labels.join(", ")} into ${preview.player}.`,
    previousGroups,
    mergedGroups: await writePlayerGroups(dataset, aliases, groups),
  };
  refresh();
}

const isLatestMergeCurrent = (aliases) =>
  JSON.stringify(aliases.player) === JSON.stringify(latestMerge.mergedGroups);

async function undoLatestMerge(dataset) {
  const aliases = await fetchAliases(dataset);
  if (!isLatestMergeCurrent(aliases))
    throw new Problem({ detail: "The merges have changed since. Unmerge it on the Data tab." });
  await writePlayerGroups(dataset, aliases, latestMerge.previousGroups);
  latestMerge = null;
  refresh();
}

/** Returns a notice with an Undo button while the latest merge is the last change of aliases. */
export function renderUndoNotice({ dataset }) {
  if (latestMerge?.datasetName !== dataset.name || !isLatestMergeCurrent(dataset.aliases))
    return null;
  return h(
    "div.row.undo-notice",
    { role: "status" },
    h("p", {}, latestMerge.message),
    action("Undo merge", () => undoLatestMerge(dataset), { class: "small" }),
  );
}

/** Returns a button for each of `aliases`, the names that may denote `player`. */
export function renderMergeButtons(context, player, aliases) {
  const renderButton = (alias) =>
    action(`Review ${alias}`, () => reviewPlayerMerge(context, player, alias), {
      class: "small",
      title: `See the accounts and games of ${alias} before merging them into ${player}.`,
    });
  return aliases.length > 0 && row(aliases.map(renderButton));
}
