// Managing a dataset: adding to it, merging names, exporting, replacing and deleting.

import { datasetPath, send } from "../core/api.js";
import { has, hasGames, nounOf, valuesOf } from "../core/dataset.js";
import { card, h, note, row } from "../core/dom.js";
import { counted } from "../core/format.js";
import { go, refresh } from "../core/route.js";
import { merge, unmerge } from "../parts/aliases.js";
import { confirmed } from "../parts/confirm.js";
import { download } from "../parts/download.js";
import { entriesOf, suggesting } from "../parts/form.js";
import { renderUndoNotice, reviewPlayerMerge } from "../parts/player-merge.js";
import { folded, table } from "../parts/table.js";
import { action } from "../parts/trouble.js";
import { dropZone, picker } from "../upload/dropzone.js";
import { onStored, reports } from "../upload/reports.js";
import { add } from "../upload/uploads.js";

const MERGED = ["player", "map", "team"];
const LEFT_OUT = 5;

export function data(context) {
  const { dataset, signal } = context;
  const { name } = dataset;
  onStored(refresh, signal);
  const zone = hasGames(dataset)
    ? dropZone("Drop more games here", "A game that is already stored counts once.", () => ({
        name,
        choice: "add",
      }))
    : note("Encoded sequences cannot be added to, only replaced.");
  const exported = (label, format) =>
    download(label, `${name}.${format}`, `${datasetPath(name)}/export?format=${format}`);
  return [
    card({ title: "Add games" }, zone, reports(name)),
    MERGED.filter((each) => has(dataset, each)).map((each) => merges(context, each)),
    dataset.left_out?.total > 0 && leftOut(dataset.left_out),
    card({
      title: "Export",
      about: "A file that reads back as the same games, without merges or replay files.",
      tools: row(exported("Export CSV", "csv"), exported("Export Parquet", "parquet")),
    }),
    ending(dataset),
  ];
}

function merges(context, attribute) {
  const { dataset } = context;
  // One name can belong to several accounts, so such a merge is reviewed first.
  const hasAccounts = attribute === "player" && has(dataset, "account");
  const pairs = Object.entries(dataset.aliases[attribute] ?? {}).flatMap(([kept, names]) =>
    names.map((name) => ({ name, kept })),
  );
  const keys = [`${attribute}-name`, `${attribute}-into`];
  const input = (key, label) =>
    suggesting({}, key, label, valuesOf(dataset, attribute), { required: true });
  async function submit() {
    if (!form.reportValidity()) return;
    const [name, into] = keys.map((key) => entriesOf(form)[key].trim());
    if (hasAccounts) await reviewPlayerMerge(context, into, name);
    else await merge(dataset, attribute, name, into);
  }
  const form = h(
    "form.fields",
    { onsubmit: (event) => event.preventDefault() },
    input(keys[0], `Count this ${attribute}`),
    input(keys[1], `As this ${attribute}`),
    action(`Merge ${attribute}s`, submit, { type: "submit" }),
  );
  const part = ({ name, kept }) =>
    action("Unmerge", () => unmerge(dataset, attribute, name, kept), {
      class: "small",
      "aria-label": `Unmerge ${name}`,
    });
  const columns = [
    [hasAccounts ? "Name or account" : "Name", (pair) => pair.name],
    ["Counts as", (pair) => pair.kept],
    ["Undo", part, ".tight"],
  ];
  const about = `Where one ${attribute} has several names. The games themselves do not change.`;
  return card(
    { title: `Merge ${attribute}s`, about },
    form,
    attribute === "player" && renderUndoNotice(context),
    pairs.length > 0 && table(columns, pairs),
  );
}

function leftOut({ total, games }) {
  const columns = [
    ["Game", (entry) => entry.game],
    ["Why", (entry) => entry.reason],
  ];
  const list = folded("left-out", games, LEFT_OUT, (rows) => table(columns, rows));
  return card({ title: `${counted(total, "game")} left out` }, list);
}

function ending(dataset) {
  const { name } = dataset;
  const loss = `Its ${counted(dataset.sequences, nounOf(dataset))} will be gone for good.`;
  async function replace(files) {
    if (await confirmed(`Replace ${name}?`, loss, "Replace"))
      add(files, { name, choice: "replace" });
  }
  async function remove() {
    if (!(await confirmed(`Delete ${name}?`, loss, "Delete"))) return;
    await send(datasetPath(name), { method: "DELETE" });
    go({});
  }
  return card({
    title: "Replace or delete",
    about: "A table can take the place of these games, and merges stay. Replays can only be added.",
    tools: row(
      picker("Replace with a file", replace),
      action("Delete dataset", remove, { class: "danger" }),
    ),
  });
}
