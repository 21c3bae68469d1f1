// Tables. On a phone each row becomes a block, whose cells carry their headings.

import { button, fill, h, note } from "../core/dom.js";
import { count } from "../core/format.js";
import { current, link, refresh, remember } from "../core/route.js";

// A column is a heading, how to show a row in it, and classes for its cells.
export function table(columns, rows, { compact } = {}) {
  const shown = columns.filter(Boolean);
  const head = shown.map(([title, , kind = ""]) => h(`th${kind}`, { scope: "col" }, title));
  const line = (row) =>
    shown.map(([title, cell, kind = ""]) => h(`td${kind}`, { "data-title": title }, cell(row)));
  return h(
    "table.list",
    { class: compact && "compact" },
    h("thead", {}, h("tr", {}, head)),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, line(row))),
    ),
  );
}

// The first rows of a list, and a button for the rest. The URL keeps that under `key`.
export function folded(key, rows, first, draw, rest = `Show all ${count(rows.length)}`) {
  const area = h("div.stack");
  function show(isOpen) {
    const toggle = () => {
      remember({ [key]: isOpen ? null : "all" });
      show(!isOpen);
      area.querySelector(":scope > button").focus({ preventScroll: !isOpen });
    };
    const control = button(isOpen ? "Show fewer" : rest, toggle, { class: "quiet" });
    return fill(area, draw(isOpen ? rows : rows.slice(0, first)), rows.length > first && control);
  }
  return show(current()[key] === "all");
}

// Keeps the offset of any page number in the URL a safe integer.
const MAX_PAGE = 1e7;

export const pageOf = (state) => Math.min(MAX_PAGE, Math.max(1, Math.floor(state.page) || 1));

// If the URL's page is past the end of the list, this redirects to the last page.
export function pager({ state, signal }, size, total) {
  const last = Math.max(1, Math.ceil(total / size));
  const page = Math.min(pageOf(state), last);
  if (pageOf(state) > last && pageOf(current()) > last && !signal?.aborted) {
    remember({ page: last });
    refresh();
  }
  if (last === 1) return null;
  // A disabled link can take the focus, so that paging to either end does not lose it.
  const turn = (label, to) =>
    to >= 1 && to <= last
      ? h("a.button", { href: link({ ...state, page: to }) }, label)
      : h("span.button", { role: "link", "aria-disabled": "true", tabindex: -1 }, label);
  return h(
    "nav.row",
    { "aria-label": "Pages" },
    turn("Previous", page - 1),
    turn("Next", page + 1),
    note(`Page ${count(page)} of ${count(last)}`),
  );
}
