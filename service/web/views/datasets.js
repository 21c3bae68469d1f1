// The first view: add games, or pick a dataset.

import { call, everyPage } from "../core/api.js";
import { hasGames, nounOf, seatsOf } from "../core/dataset.js";
import { anchor, card, empty, fill, h } from "../core/dom.js";
import { capital, count, counted } from "../core/format.js";
import { link } from "../core/route.js";
import { labelled } from "../parts/form.js";
import { table } from "../parts/table.js";
import { trouble } from "../parts/trouble.js";
import { dropZone } from "../upload/dropzone.js";
import { nameInput } from "../upload/naming.js";
import { onStored, reports } from "../upload/reports.js";

const MATCHUPS = 6;

function contents(dataset) {
  const matchups = Object.keys(dataset.matchups ?? {});
  const seats = seatsOf(dataset).map(capital).join(" vs ");
  if (!dataset.sided) return "No winners";
  if (!hasGames(dataset)) return "Encoded sequences";
  return (
    matchups.slice(0, MATCHUPS).join(", ") + (matchups.length > MATCHUPS ? ", …" : "") ||
    seats ||
    "–"
  );
}

const COLUMNS = [
  ["Name", ({ name }) => anchor(link({ dataset: name }), h("strong", {}, name))],
  ["Size", (dataset) => counted(dataset.sequences, nounOf(dataset)), ".number"],
  ["Players", ({ players }) => (players ? count(players) : "–"), ".number"],
  ["Holds", contents],
];

export async function datasets({ signal }) {
  const listing = h("div");
  async function list() {
    const stored = await everyPage("v1/datasets", "datasets", signal);
    const nothing = empty("No games yet", "Drop a file above, and it will be listed here.");
    const { damaged = {} } = await call("v1/datasets?limit=1", { signal });
    const warnings = [...Object.values(damaged), ...stored.flatMap(({ warning }) => warning ?? [])];
    fill(
      listing,
      warnings.map((text) => h("p", { role: "alert" }, text)),
      stored.length ? table(COLUMNS, stored) : nothing,
    );
  }
  await list();
  onStored(() => list().catch((error) => signal.aborted || fill(listing, trouble(error))), signal);
  const name = nameInput({ placeholder: "From the file" });
  function target() {
    const typed = name.value.trim();
    name.value = "";
    return { name: typed };
  }
  const zone = dropZone(
    "Drop replays, tables or a folder here",
    "StarCraft II replays, a table of games or actions (CSV, Excel, Parquet, JSON, PGN), " +
      "a zip of either, or encoded sequences. Each table becomes a dataset; to combine " +
      "several, give a name first.",
    target,
    labelled("Dataset name", name, { class: "inline" }),
  );
  return [h("h1", {}, "Datasets"), card({}, zone, reports()), card({ title: "Stored" }, listing)];
}
