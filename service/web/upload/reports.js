// What became of each file. The reports outlive the view, and a reload.

import { anchor, badge, button, fill, h, note } from "../core/dom.js";
import { count, counted } from "../core/format.js";
import { revealElement } from "../core/redraw.js";
import { link } from "../core/route.js";
import { table } from "../parts/table.js";

const MOST_REASONS = 200;
const list = h("ul.reports", { "aria-live": "polite" });
// By element, what a reload must know of it.
const records = new Map();

const save = () => sessionStorage.setItem("uploads", JSON.stringify([...records.values()]));
export const savedRecords = () => JSON.parse(sessionStorage.getItem("uploads") ?? "[]");

export const onStored = (listener, signal) => list.addEventListener("stored", listener, { signal });
export const announceStored = () => list.dispatchEvent(new Event("stored"));

// Of one dataset, or of all.
export function reports(dataset) {
  for (const [element, record] of records) element.hidden = dataset && record.dataset !== dataset;
  return list;
}

function dismiss(element) {
  element.remove();
  records.delete(element);
  save();
}

export function dismissFinished() {
  for (const [element, record] of records) if (record.outcome) dismiss(element);
}

function reasons(title, total, pairs) {
  if (!total) return null;
  const columns = [
    ["Which", ([which]) => which],
    ["Why", ([, why]) => why],
  ];
  return h(
    "details",
    { open: total <= 3 },
    h("summary", {}, `${title}: ${count(total)}`),
    table(columns, pairs),
    total > pairs.length && note(`And ${count(total - pairs.length)} more.`),
  );
}

function described({ dataset, outcome }) {
  const { failure, added, noun, known, replaced, skipped = [], skips = skipped.length } = outcome;
  const { corrected } = outcome;
  if (failure)
    return [h("p", { role: "alert" }, failure), reasons("Not sent", skips, skipped)];
  const words = [
    added ? `Added ${counted(added, noun)} to ${dataset}.` : `Nothing was added to ${dataset}.`,
    known > 0 && ` It already had ${added ? "another " : "these "}${count(known)}.`,
    corrected > 0 && ` Replaced ${counted(corrected, "stored game")}.`,
    replaced > 0 && ` ${count(replaced)} of them took the place of an interrupted game.`,
  ];
  const open = (added > 0 || known > 0 || corrected > 0) && anchor(link({ dataset }), `Open ${dataset} →`);
  return [h("p", {}, words, " ", open), reasons("Skipped", skips, skipped)];
}

// A record has a `title` and a `dataset`, then the `job` that reads it, and at last an `outcome`.
export function report(record) {
  const [element, head, body] = [h("li.stack", { tabindex: -1 }), h("div.row"), h("div.stack")];
  list.append(fill(element, head, body));
  function update(changes) {
    records.set(element, Object.assign(record, changes));
    fill(head, h("h3", {}, record.title));
    save();
  }
  // If the report has the focus, it keeps it, and an error in `shown` takes it.
  function show(...shown) {
    const hadFocus = element.contains(document.activeElement);
    fill(body, shown);
    if (hadFocus) revealElement(body.querySelector("[role=alert]") ?? element);
  }
  function end(outcome) {
    const { skipped = [] } = outcome;
    const kept = { skips: skipped.length, ...outcome, skipped: skipped.slice(0, MOST_REASONS) };
    update({ outcome: kept });
    const [word, tone] = outcome.failure
      ? ["Not stored", "bad"]
      : outcome.added || outcome.corrected
        ? ["Stored", "good"]
        : ["No change"];
    const close = button("Dismiss", () => dismiss(element), { class: "quiet" });
    fill(head, h("h3", {}, record.title), badge(word, tone), close);
    show(described(record));
  }
  update();
  return { record, update, end, show, remove: () => dismiss(element) };
}
