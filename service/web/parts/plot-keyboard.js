// Keyboard navigation among the points of a scatter plot, which is a single tab stop.

const compareBySupport = (a, b) => a.support - b.support || a.balance - b.balance;
const compareByBalance = (a, b) => a.balance - b.balance || a.support - b.support;
const compareByRank = (a, b) => a.rank - b.rank;

// For each key: the sort order of the points, and the offset in that order.
const MOVES = new Map([
  ["ArrowRight", [compareBySupport, 1]],
  ["ArrowLeft", [compareBySupport, -1]],
  ["ArrowUp", [compareByBalance, 1]],
  ["ArrowDown", [compareByBalance, -1]],
  ["Home", [compareBySupport, -Infinity]],
  ["End", [compareBySupport, Infinity]],
]);

/**
 * Returns the event handlers of the plot's focusable element.
 *
 * `listPoints()` returns the visible points. `onSelect` receives the selected point, or null when
 * there is none. `onPick` receives it on Enter. Keyboard focus selects the best-ranked point.
 */
export function createKeyboardHandlers({ listPoints, onSelect, onPick }) {
  let selectedPoint = null;
  function selectPoint(point = null) {
    selectedPoint = point;
    onSelect(point);
  }
  function moveSelection(comparePoints, offset) {
    const points = listPoints().toSorted(comparePoints);
    const index = points.indexOf(selectedPoint) + offset;
    selectPoint(points[Math.min(Math.max(index, 0), points.length - 1)]);
  }
  return {
    onfocus({ target }) {
      if (target.matches(":focus-visible")) selectPoint(listPoints().toSorted(compareByRank)[0]);
    },
    onblur: () => selectPoint(null),
    onkeydown(event) {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (MOVES.has(event.key)) moveSelection(...MOVES.get(event.key));
      else if (event.key === "Enter" && selectedPoint) onPick(selectedPoint);
      else if (event.key === "Escape") selectPoint(null);
      else return;
      event.preventDefault();
    },
  };
}
