// A text input with type-ahead, following the ARIA combobox pattern.

import { fill, h } from "../core/dom.js";
import { formatProblem } from "../core/messages.js";
import { searchByName } from "../core/name-search.js";

const MAX_OPTION_COUNT = 8;
const ARROW_STEPS = { ArrowDown: 1, ArrowUp: -1 };

/**
 * Returns `{element, setValue}` for a combobox with the input `name` and the visible `label`.
 *
 * `loadOptions()` returns a list of `{value, label, isUnavailable}`, or a promise of one. Enter
 * passes the value of the highlighted option, by default the best available match, to `onSelect`.
 * Enter or blur on an emptied input passes "". The input then shows the last argument of `setValue`
 * again, at first `value`.
 */
export function createCombobox({ name, label, placeholder, value = "", loadOptions, onSelect }) {
  const listId = `options-${name}`;
  const listbox = h("ul", { id: listId, role: "listbox", "aria-label": "Matches", tabindex: -1 });
  const message = h("p.soft", { role: "status" });
  const popup = h("div.popup", { hidden: true, onmousedown: keepInputFocus }, listbox, message);
  const input = h("input", {
    name,
    value,
    placeholder,
    role: "combobox",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-autocomplete": "list",
    "aria-controls": listId,
    "aria-expanded": "false",
    oninput: updateMatches,
    onclick: updateMatches,
    onfocus: () => input.select(),
    onkeydown: handleKey,
    onblur: () => (committedValue && !input.value.trim() ? commitValue("") : resetInput()),
  });
  let committedValue = value;
  let matches = [];
  let activeIndex = -1;
  // Identifies the latest `updateMatches`, so that a slower, earlier one has no effect.
  let revision = 0;
  let pendingUpdate = null;

  function keepInputFocus(event) {
    event.preventDefault();
  }

  function setExpanded(isExpanded) {
    popup.hidden = !isExpanded;
    input.ariaExpanded = String(isExpanded);
  }

  function highlightOption(index) {
    activeIndex = index;
    for (const [optionIndex, option] of [...listbox.children].entries())
      option.ariaSelected = String(optionIndex === index);
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `${listId}-${index}`);
  }

  function showMatches(options, emptyText) {
    const text = input.value.trim().toLowerCase();
    // Otherwise Enter on the unavailable "Vi" would select "Viego".
    const refusedOption = options.find(
      (option) => option.isUnavailable && option.label.toLowerCase() === text,
    );
    matches = options.filter((option) => !option.isUnavailable).slice(0, MAX_OPTION_COUNT);
    const renderOption = (option, index) =>
      h(
        "li",
        { id: `${listId}-${index}`, role: "option", onclick: () => commitValue(option.value) },
        option.label,
      );
    fill(listbox, matches.map(renderOption));
    fill(
      message,
      refusedOption ? `${refusedOption.label} is not available.` : !matches.length && emptyText,
    );
    highlightOption(matches.length && text && !refusedOption ? 0 : -1);
    setExpanded(true);
  }

  function updateMatches() {
    const ownRevision = ++revision;
    const showIfCurrent = (options, emptyText) => {
      if (ownRevision !== revision) return;
      pendingUpdate = null;
      showMatches(
        searchByName(options, input.value, (option) => option.label),
        emptyText,
      );
    };
    pendingUpdate = Promise.resolve(loadOptions()).then(
      (options) => showIfCurrent(options, "No available name matches."),
      (error) => showIfCurrent([], formatProblem(error)),
    );
  }

  function resetInput() {
    revision += 1;
    pendingUpdate = null;
    input.value = committedValue;
    highlightOption(-1);
    setExpanded(false);
  }

  function commitValue(selectedValue) {
    resetInput();
    if (selectedValue !== committedValue) onSelect(selectedValue);
  }

  async function handleKey(event) {
    if (event.isComposing) return;
    const step = ARROW_STEPS[event.key];
    if (event.key === "Escape") resetInput();
    else if (step) {
      event.preventDefault();
      const startIndex = Math.max(activeIndex, step < 0 ? 0 : -1);
      if (popup.hidden) updateMatches();
      else if (matches.length)
        highlightOption((startIndex + step + matches.length) % matches.length);
    } else if (event.key === "Enter") {
      event.preventDefault();
      if (pendingUpdate) await pendingUpdate;
      if (activeIndex >= 0) commitValue(matches[activeIndex].value);
      else if (!input.value.trim()) commitValue("");
    }
  }

  function setValue(newValue) {
    if (newValue === committedValue) return;
    committedValue = newValue;
    resetInput();
  }

  const element = h("div.combobox", {}, h("label", {}, h("span", {}, label), input), popup);
  return { element, setValue };
}
