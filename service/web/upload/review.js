// The preview of an upload: a form that shows the result of a dry run, and edits its options.

import { given } from "../core/api.js";
import { button, h, row } from "../core/dom.js";
import { formatProblem } from "../core/messages.js";
import { discardDrafts, restoreDrafts } from "../core/redraw.js";
import { choice, entriesOf } from "../parts/form.js";
import { describeDifferences } from "./mapping.js";
import { requestDryRun } from "./sending.js";
import { renderSummary } from "./summary.js";

const CHARSETS = [
  ["", "Default"],
  ["utf-8", "Unicode (UTF-8)"],
  ["cp1252", "Western European"],
  ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"],
  ["cp1254", "Turkish"],
  ["gb18030", "Chinese, simplified"],
  ["big5", "Chinese, traditional"],
  ["shift_jis", "Japanese"],
  ["euc-kr", "Korean"],
];
const DATE_ORDERS = [
  ["", "As they show"],
  ["dmy", "Day first: 31/12/2024"],
  ["mdy", "Month first: 12/31/2024"],
];
const TIME_UNITS = [["", "As they show"], "seconds", "milliseconds", "minutes", "turns"];
const CONFLICT_POLICIES = [
  ["", "Refuse the file"],
  ["replace", "Replace the stored game"],
  ["skip", "Keep the stored game"],
];
const MAX_LISTED_TITLES = 300;

/** Returns the name of the option that `problem` asks for, if any. */
const getRequestedOption = ({ remedy }) =>
  remedy?.code === "set_option" ? remedy.values.option : undefined;

const isInvalidInput = ({ code }) => ["invalid_data", "invalid_spec"].includes(code);

/** Returns whether the preview can resolve `problem`, from an upload with `options`. */
export const isReadingProblem = (problem, options) =>
  Boolean(getRequestedOption(problem)) ||
  (isInvalidInput(problem) && Object.keys(options).length > 0);

/** Returns the mappings that `problem` offers, best first. `errors.columns` may also hold prose. */
export const getCandidates = (problem) =>
  (problem?.errors.columns ?? []).filter((text) => text.startsWith("{")).map(JSON.parse);

/** Renders radio buttons for `mappings`, whose values are their JSON. `current` is checked. */
function renderReadings(mappings, current) {
  const options = describeDifferences(mappings).map((text, index) => {
    const value = JSON.stringify(mappings[index]);
    const checked = value === JSON.stringify(current);
    return h("label", {}, h("input", { type: "radio", name: "reading", value, checked }), text);
  });
  return h("fieldset.readings", {}, h("legend", {}, "Readings that fit"), options);
}

/** Renders a JSON editor for `mapping`. Its text area is invalid unless it is blank or an object. */
function renderMappingEditor(mapping, titles, isOpen) {
  function validateJson({ target }) {
    try {
      const isObject = JSON.parse(target.value.trim() || "{}")?.constructor === Object;
      target.setCustomValidity(isObject ? "" : "Expected a JSON object.");
    } catch (error) {
      target.setCustomValidity(error.message);
    }
  }
  const attributes = { name: "columns", "aria-label": "Mapping as JSON", spellcheck: "false" };
  const text = mapping && JSON.stringify(mapping, null, 2);
  const ellipsis = titles.length > MAX_LISTED_TITLES ? ", …" : "";
  return h(
    "details.mapping-editor",
    { open: isOpen },
    h("summary", {}, "Edit the mapping"),
    titles.length > 0 &&
      h("p.soft", {}, "Columns: ", titles.slice(0, MAX_LISTED_TITLES).join(", "), ellipsis),
    h("textarea", { ...attributes, rows: 10, oninput: validateJson }, text),
    h("button", { name: "apply" }, "Preview this mapping"),
  );
}

/**
 * Shows the form for `state` in the report `line`, and focuses the control that was last used.
 *
 * Resolves to `{action: "store"}`, `{action: "skip"}`, or `{action: "preview", options, control,
 * editedMapping}`, where `control` has the `name` and `value` of the form control that changed the
 * options.
 */
function promptForAction(line, batch, state) {
  const { promise, resolve } = Promise.withResolvers();
  const { options, summary, problem, ambiguity, titles, control, editedMapping } = state;
  // The user's own mapping stays on offer, so that trying another reading does not lose its roles.
  const mappings = [...state.readings, editedMapping].filter(Boolean);
  const readings = [...new Map(mappings.map((each) => [JSON.stringify(each), each])).values()];
  const mapping = options.columns ?? summary?.columns;
  const requestedOption = problem && getRequestedOption(problem);

  function requestPreview(changedControl, columns) {
    const { charset, dates, time_unit, on_conflict } = entriesOf(form);
    const changed = given({ charset, dates, time_unit, on_conflict, columns });
    const editedMapping = getEditedMapping();
    resolve({ action: "preview", options: changed, control: changedControl, editedMapping });
  }
  function handleChange({ target }) {
    if (target.name === "columns") return;
    requestPreview(target, target.name === "reading" ? JSON.parse(target.value) : options.columns);
  }
  /** Returns the mapping in the editor, if the user has changed it and it is valid. */
  function getEditedMapping() {
    const { value, defaultValue, validity } = form.elements.columns;
    return value !== defaultValue && value.trim() && validity.valid ? JSON.parse(value) : undefined;
  }
  function handleSkip() {
    discardDrafts(form);
    resolve({ action: "skip" });
  }
  function handleSubmit(event) {
    event.preventDefault();
    const text = form.elements.columns.value.trim();
    requestPreview(form.elements.apply, text ? JSON.parse(text) : undefined);
  }
  function handleInput({ target }) {
    // An edited mapping must be previewed before it can be stored.
    if (target.name === "columns" && storeButton) storeButton.remove();
  }

  const storeButton =
    summary && button("Store it", () => resolve({ action: "store" }), { class: "primary" });
  const isEditorOpen = control?.name === "apply" || requestedOption === "columns";
  const form = h(
    "form.stack",
    {
      "aria-label": `How to read ${line.record.title}`,
      onchange: handleChange,
      oninput: handleInput,
      onsubmit: handleSubmit,
    },
    problem
      ? h("div.problem", { role: "alert" }, formatProblem(problem))
      : h("p", {}, ambiguity, " Check the reading below, then store it."),
    readings.length > 1 && renderReadings(readings, mapping),
    summary && renderSummary(summary),
    h(
      "div.fields",
      {},
      choice(options, "charset", "Text encoding", CHARSETS),
      choice(options, "dates", "Order of dates", DATE_ORDERS),
      choice(options, "time_unit", "Unit of times", TIME_UNITS),
      batch.choice === "add" &&
        choice(options, "on_conflict", "If a game has changed", CONFLICT_POLICIES),
    ),
    renderMappingEditor(mapping, titles, isEditorOpen),
    row(storeButton, button("Skip", handleSkip)),
  );
  line.show(form);
  restoreDrafts(form);
  const isLastUsed = ({ name, value }) => name === control?.name && value === control.value;
  (problem ? form.elements[requestedOption] : [...form.elements].find(isLastUsed))?.focus();
  return promise;
}

/** Returns `{summary}` from a dry run with `options`, or `{problem}` if the input is refused. */
async function tryDryRun(line, batch, files, options) {
  try {
    return { summary: await requestDryRun(line, batch, files, options) };
  } catch (problem) {
    if (getRequestedOption(problem) || isInvalidInput(problem)) return { problem };
    throw problem;
  }
}

/**
 * Previews `files` in the report `line` until the user stores or skips them.
 *
 * `refusal` is the problem with which an upload with `options` has just failed, if one has.
 * Resolves to the options to upload with, or to null if the files are skipped.
 */
export async function reviewUpload(line, batch, files, options, refusal) {
  const state = { options, readings: [], titles: [] };
  let result = refusal && { problem: refusal };
  for (;;) {
    const { summary, problem } = result ?? (await tryDryRun(line, batch, files, state.options));
    result = undefined;
    state.titles = problem?.errors.titles ?? state.titles;
    const candidates = getCandidates(problem);
    if (candidates.length > 0) state.readings = candidates;
    if (!state.options.columns && candidates.length > 0) {
      state.options = { ...state.options, columns: candidates[0] };
      state.ambiguity = problem.cause;
      continue;
    }
    if (!state.options.columns && summary?.columns)
      state.readings = [summary.columns, ...summary.alternatives];
    const response = await promptForAction(line, batch, { ...state, summary, problem });
    if (response.action !== "preview") return response.action === "store" ? state.options : null;
    Object.assign(state, { options: response.options, control: response.control });
    state.editedMapping = response.editedMapping ?? state.editedMapping;
  }
}
