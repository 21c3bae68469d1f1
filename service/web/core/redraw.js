// Carries the user's state over a redraw: unsent input, open disclosures, focus and scroll position.

import { fill } from "./dom.js";
import { current } from "./route.js";

const FIELDS = "input:not([type=file], [type=password]), select, textarea";
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";

/** By element key: a `field` with unsent input, and its value in the URL at the last edit. */
const drafts = new Map();
let isReplacing = false;
let hashBeforeChange;
let userInputCount = 0;

const isCheckable = (field) => ["checkbox", "radio"].includes(field.type);
const getValue = (field) => (isCheckable(field) ? field.checked : field.value);

function getDefaultValue(field) {
  if (isCheckable(field)) return field.defaultChecked;
  return field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0])?.value;
}

/** Returns a key that `element` shares with its counterpart after a redraw. */
function getElementKey(element) {
  const region = element.closest("nav, form")?.getAttribute("aria-label");
  const label = element.getAttribute("aria-label") ?? (element.labels?.[0] ?? element).textContent;
  return JSON.stringify([region, element.name || label, isCheckable(element) && element.value]);
}

const findByKey = (container, selector, key) =>
  [...container.querySelectorAll(selector)].filter((element) => getElementKey(element) === key);

/** Discards the unsent input of the fields in `container`, or of all fields. */
export function discardDrafts(container) {
  // A form's field named "contains" shadows the method.
  const isInside = (field) => !container || Node.prototype.contains.call(container, field);
  for (const [key, { field }] of drafts) if (isInside(field)) drafts.delete(key);
}

function recordDraft({ target: field }) {
  if (field.matches(FIELDS))
    drafts.set(getElementKey(field), { field, urlValue: current()[field.name] });
}

/** Fires `change` when the user leaves `field`: browsers omit it for a value that a script set. */
function dispatchChangeOnCommit(field) {
  const restoredValue = field.value;
  function dispatchChange({ type, key }) {
    const isUnsent = drafts.get(getElementKey(field))?.field === field;
    if ((type === "blur" || key === "Enter") && isUnsent && field.value === restoredValue)
      field.dispatchEvent(new Event("change", { bubbles: true }));
  }
  for (const type of ["blur", "keydown"]) field.addEventListener(type, dispatchChange);
}

/** Copies unsent input to the new fields in `container`, except where their value has changed. */
export function restoreDrafts(container) {
  for (const [key, { field: oldField, urlValue }] of [...drafts]) {
    const [field] = oldField.isConnected ? [] : findByKey(container, FIELDS, key);
    if (!field) continue;
    drafts.delete(key);
    const isSuperseded =
      current()[field.name] !== urlValue ||
      ![getDefaultValue(oldField), urlValue].includes(getDefaultValue(field));
    if (isSuperseded || getValue(field) === getValue(oldField)) continue;
    field[isCheckable(field) ? "checked" : "value"] = getValue(oldField);
    field.closest("details")?.toggleAttribute("open", true);
    field.dispatchEvent(new Event("input", { bubbles: true }));
    if (field.selectionStart != null) dispatchChangeOnCommit(field);
  }
}

/** Returns the key, caret and viewport offset of the focused element, if it is in `container`. */
function captureFocus(container) {
  const element = document.activeElement;
  if (element === container || !container.contains(element)) return undefined;
  const key = getElementKey(element);
  return {
    key,
    index: findByKey(container, FOCUSABLE, key).indexOf(element),
    isField: element.matches(FIELDS),
    selection: [element.selectionStart, element.selectionEnd, element.selectionDirection],
    top: element.getBoundingClientRect().top,
    userInputCount,
  };
}

/** Focuses the counterpart of `focus`, unless the user has focused another element since. */
function restoreFocus(container, focus, keepsScroll) {
  const candidates = findByKey(container, FOCUSABLE, focus.key);
  const element = candidates[focus.index] ?? candidates[0];
  if (element && [container, document.body].includes(document.activeElement)) {
    if (!element.matches("summary")) element.closest("details")?.toggleAttribute("open", true);
    element.focus({ preventScroll: true });
    if (focus.selection[0] != null) element.setSelectionRange?.(...focus.selection);
  }
  if (keepsScroll && element === document.activeElement && focus.userInputCount === userInputCount)
    scrollBy(0, element.getBoundingClientRect().top - focus.top);
}

/**
 * Replaces the content of `container` with `children`, and restores unsent input and a field's focus.
 *
 * With `isInPlace`, the content is a new version of the same view, so open disclosures, the focus
 * of any element and the scroll position are restored too. Returns a function that repeats the
 * restoration, to be called whenever a part of `children` has finished loading.
 */
export function redraw(container, children, { isInPlace = true } = {}) {
  const focus = captureFocus(container);
  const scrollPosition = scrollY;
  const queryAll = (selector) => [...container.querySelectorAll(selector)];
  const openKeys = new Set(isInPlace ? queryAll("[open] > summary").map(getElementKey) : []);
  const heights = isInPlace ? queryAll(".answer").map((area) => area.offsetHeight) : [];

  isReplacing = true;
  fill(container, children);
  isReplacing = false;
  for (const [index, area] of queryAll(".answer").entries())
    area.style.setProperty("--previous-height", `${heights[index] ?? 0}px`);

  function restoreState() {
    for (const summary of queryAll("summary"))
      if (openKeys.delete(getElementKey(summary))) summary.parentElement.open = true;
    restoreDrafts(container);
    if (focus && (isInPlace || focus.isField)) restoreFocus(container, focus, isInPlace);
  }
  if (isInPlace && scrollY !== scrollPosition) scrollTo(0, scrollPosition);
  restoreState();
  return restoreState;
}

/** Focuses `element`, which need not be a control, and scrolls it into view. */
export function revealElement(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

function handleChangeCapture(event) {
  hashBeforeChange = location.hash;
  // Chromium fires `change` when a focused field is removed, which would submit half a word.
  if (isReplacing) event.stopPropagation();
}

addEventListener("input", recordDraft, { capture: true });
addEventListener("submit", ({ target }) => discardDrafts(target), { capture: true });
addEventListener("change", handleChangeCapture, { capture: true });
addEventListener("change", ({ target }) => {
  if (location.hash !== hashBeforeChange) discardDrafts(target);
});
for (const type of ["wheel", "touchmove", "pointerdown", "keydown"])
  addEventListener(type, () => userInputCount++, { capture: true, passive: true });
