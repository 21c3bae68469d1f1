// In-page checks for test_walk.py. Evaluating this file defines `walkChecks`.
window.walkChecks ??= (() => {
  const INVALID_TEXT = /.{0,60}(NaN|undefined|(\[|%5B)object[ +]Object).{0,30}/g;
  const CONTROLS =
    "a, button, input, select, textarea, summary, [role=button], [role=link], [tabindex='0']";
  const MAX_SIMILAR_LINKS = 2;

  const queryAll = (selector) => [...document.querySelectorAll(selector)];
  const formatElement = (element) => element.outerHTML.slice(0, 160);
  const isEnabled = (element) => !element.matches(":disabled, [aria-disabled=true]");

  /** Returns the invalid values in the page's text and attributes, with their context. */
  const findInvalidText = () => document.documentElement.outerHTML.match(INVALID_TEXT) ?? [];

  function hasClippingAncestor({ parentElement: parent }) {
    if (!parent) return false;
    return getComputedStyle(parent).overflowX !== "visible" || hasClippingAncestor(parent);
  }

  /** Returns the outermost element that crosses an edge of the viewport, if there is one. */
  function findOverflow() {
    const { clientWidth, scrollWidth } = document.documentElement;
    const element = queryAll("body *").find((candidate) => {
      const { left, right, width } = candidate.getBoundingClientRect();
      return width > 1 && (left < -1 || right > clientWidth + 1) && !hasClippingAncestor(candidate);
    });
    if (element) return [formatElement(element)];
    return scrollWidth > clientWidth ? [`scrollWidth is ${scrollWidth}`] : [];
  }

  function openDisclosures() {
    for (const details of queryAll("details")) details.open = true;
  }

  /** Returns the `href` of each link to a view, and whether the link is in a navigation region. */
  const listViewLinks = () =>
    queryAll(":is(.tabs, main) a[href^='#']").map((link) => [
      link.getAttribute("href"),
      link.closest("nav") !== null,
    ]);

  const listAlerts = () => queryAll("main [role=alert]").map((alert) => alert.textContent);

  let unvisitedControls = new Set();

  // Tab stops here: Firefox does not give the focus back once it has left the document.
  const lastTabStop = document.body.appendChild(document.createElement("span"));
  lastTabStop.tabIndex = 0;
  lastTabStop.addEventListener("keydown", (event) => event.preventDefault());

  /**
   * Starts to record which controls get the focus, and returns their count.
   *
   * Each Tab costs a round trip, so it first hides all but MAX_SIMILAR_LINKS of the links that have
   * the same element path and `tabindex`, such as those of a table's rows.
   */
  function startTabTracking() {
    const getPath = (element) =>
      element ? `${getPath(element.parentElement)} ${element.tagName}.${element.classList[0]}` : "";
    const groups = Map.groupBy(queryAll("main a[href]"), (link) => getPath(link) + link.tabIndex);
    for (const links of groups.values())
      for (const link of links.slice(MAX_SIMILAR_LINKS)) link.setAttribute("hidden", "");
    // The arrow keys reach the other members of a radio group, or of a chart with one tab stop.
    const isRoving = (element) =>
      element.matches("[type=radio]:not(:checked)") ||
      (element.tabIndex < 0 && element.closest("svg")?.querySelector("[tabindex='0']"));
    const controls = queryAll(`main :is(${CONTROLS})`).filter(
      (element) => element.checkVisibility() && isEnabled(element) && !isRoving(element),
    );
    document.querySelector("main").focus();
    unvisitedControls = new Set(controls);
    return controls.length;
  }

  addEventListener("focusin", ({ target }) => unvisitedControls.delete(target));
  const listUnvisitedControls = () => [...unvisitedControls].map(formatElement);

  return {
    findInvalidText,
    findOverflow,
    listAlerts,
    listUnvisitedControls,
    listViewLinks,
    openDisclosures,
    startTabTracking,
  };
})();
