// Controls whose values live in the URL.

import { h } from "../core/dom.js";
import { current, go } from "../core/route.js";
import { parseNumber } from "../core/typed.js";

// Options are values, or pairs of a value and its label.
export function select(attributes, chosen, options) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (chosen && !pairs.some(([value]) => value === chosen)) pairs.push([chosen, chosen]);
  const option = ([value, text]) =>
    h("option", { value, selected: value === (chosen ?? "") }, text);
  return h("select", attributes, pairs.map(option));
}

export const labelled = (label, control, more = {}) =>
  h("label", more, h("span", {}, label), control);

export const choice = (state, name, label, options) =>
  labelled(label, select({ name, "aria-label": label }, state[name], options));

/** Returns why `text` is not a number from `min` to `max`, or "" if it is one or is blank. */
function getNumberError(text, { min = -Infinity, max = Infinity, step }) {
  if (!text.trim()) return "";
  const value = parseNumber(text);
  if (Number.isNaN(value)) return "Enter a number, such as 1,000 or 2.5.";
  if (step !== "any" && !Number.isInteger(value)) return "Enter a whole number.";
  if (value < min) return `Enter a number of at least ${min}.`;
  return value > max ? `Enter a number of at most ${max}.` : "";
}

/** Renders a text input for a number: a native number input rejects "1,000" or reads it as 1. */
function renderNumberInput({ type, min, max, step, ...attributes }) {
  const input = h("input", { ...attributes, inputmode: "decimal", "data-number": true });
  const validate = () => input.setCustomValidity(getNumberError(input.value, { min, max, step }));
  input.addEventListener("input", validate);
  return input;
}

// With `type: "number"`, it takes `min`, `max` and `step: "any"`, and accepts thousands separators.
export function field(state, name, label, attributes = {}) {
  const all = { name, value: state[name], autocomplete: "off", ...attributes };
  return labelled(label, all.type === "number" ? renderNumberInput(all) : h("input", all));
}

export function suggesting(state, name, label, values, attributes) {
  const options = values.map((value) => h("option", { value }));
  const list = h("datalist", { id: `values-of-${encodeURIComponent(name)}` }, options);
  return [field(state, name, label, { list: list.id, ...attributes }), list];
}

// Numbers have no thousands separators here, so `Number` parses them.
export function entriesOf(form) {
  const entries = Object.fromEntries(new FormData(form));
  for (const { name, value } of form.querySelectorAll("[data-number]:enabled"))
    entries[name] = value.trim() && String(parseNumber(value));
  return entries;
}

// A change starts again from the first page.
export const change = (changes) => go({ ...current(), page: null, ...changes });

// A choice that applies at once.
export const switcher = (state, name, label, options) =>
  h(
    "div.fields",
    { onchange: ({ target }) => change({ [name]: target.value }) },
    choice(state, name, label, options),
  );

export function form(...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    change(entriesOf(event.target));
  };
  return h("form.stack", { onsubmit }, children);
}
