// A table that the user can sort. The URL parameters `sort` and `order` hold the sort order.

import { button, fill, h } from "../core/dom.js";
import { inOrder } from "../core/format.js";
import { current, remember } from "../core/route.js";
import { labelled, select } from "./form.js";
import { folded, table } from "./table.js";

/** Returns `rows` sorted by `getValue`, with null values last in both directions. */
function sortRows(rows, getValue, isAscending) {
  return rows.toSorted((firstRow, secondRow) => {
    const [first, second] = [getValue(firstRow), getValue(secondRow)];
    if (first == null || second == null) return (first == null) - (second == null);
    const difference = typeof first === "string" ? inOrder(first, second) : first - second;
    return isAscending ? difference : -difference;
  });
}

/**
 * Returns a table of `rows` that shows `initialRowCount` of them until it is expanded.
 *
 * `columns` are those of `table`. `sortKeys` maps a column's title to `{key, getValue}`, with
 * `isAscending` if that is the column's initial direction. `onSort` runs after the URL changes.
 */
export function renderSortableTable(rows, options) {
  const { columns, sortKeys, defaultKey, initialRowCount, onSort } = options;
  const titles = columns.filter(Boolean).map(([title]) => title);
  const sortableTitles = titles.filter((title) => sortKeys[title]);
  const findTitle = (key) => sortableTitles.find((title) => sortKeys[title].key === key);
  const container = h("div.stack.sortable");

  function applySort(key, isAscending, focusSelector) {
    remember({ sort: key, order: isAscending ? "ascending" : "descending" });
    renderContent();
    container.querySelector(focusSelector).focus();
    onSort?.();
  }

  function renderContent() {
    const { sort, order } = current();
    const activeSort = sortKeys[findTitle(sort) ?? findTitle(defaultKey)];
    const isAscending = order ? order === "ascending" : Boolean(activeSort.isAscending);
    const direction = isAscending ? "ascending" : "descending";

    function renderTable(visibleRows) {
      const element = table(columns, visibleRows);
      for (const [index, header] of element.querySelectorAll("th").entries()) {
        const columnSort = sortKeys[titles[index]];
        if (!columnSort) continue;
        const { key } = columnSort;
        const isActive = columnSort === activeSort;
        const sortColumn = () =>
          applySort(key, isActive ? !isAscending : columnSort.isAscending, `[data-sort="${key}"]`);
        fill(header, button(titles[index], sortColumn, { "data-sort": key }));
        if (isActive) header.ariaSort = direction;
      }
      return element;
    }

    // On a phone the header row is hidden, so these controls replace its buttons.
    const onchange = ({ target }) =>
      applySort(target.value, sortKeys[findTitle(target.value)].isAscending, "select");
    const choices = sortableTitles.map((title) => [sortKeys[title].key, title]);
    const reverseOrder = () => applySort(activeSort.key, !isAscending, ".sort-controls button");
    fill(
      container,
      h(
        "div.fields.sort-controls",
        {},
        labelled("Sort by", select({ "aria-label": "Sort by", onchange }, activeSort.key, choices)),
        button(isAscending ? "Ascending" : "Descending", reverseOrder),
      ),
      folded(
        "rows",
        sortRows(rows, activeSort.getValue, isAscending),
        initialRowCount,
        renderTable,
      ),
    );
  }

  renderContent();
  return container;
}
