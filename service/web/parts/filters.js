// The bar that chooses games. Every filter in force is in sight: as a control, or as a chip.

import { has, hasGames, isListed, seatsOf, titleOf, valuesOf, varying } from "../core/dataset.js";
import { h } from "../core/dom.js";
import { capital } from "../core/format.js";
import { link } from "../core/route.js";
import { filtersOf, partsOf } from "../core/scope.js";
import { change, choice, field, suggesting } from "./form.js";

const IN_SIGHT = 4;
const LEADING = ["faction", "side", "map", "version"];
// Measures, of which nobody wants one exact value.
const NOT_OFFERED = ["date", "duration", "apm", "rating"];

function labelOf(key) {
  const [test, name] = partsOf(key);
  if (key === "matchup") return "Match-up";
  if (test === "vs") return name === "faction" ? "Against" : `Against ${name}`;
  const [title, isDate] = [titleOf(name), name === "date"];
  if (test === "min") return isDate ? "From" : `${title} from`;
  if (test === "max") return isDate ? "To" : `${title} up to`;
  return title;
}

function control({ dataset, state }, key) {
  const [, name] = partsOf(key);
  if (name === "date")
    return field(state, key, labelOf(key), {
      placeholder: "YYYY-MM-DD",
      pattern: "\\d{4}(-\\d\\d){0,2}",
      title: "A year, a month or a day, such as 2020, 2020-03 or 2020-03-21",
    });
  const values = valuesOf(dataset, name);
  if (!isListed(dataset, name) || name === "player")
    return suggesting(state, key, labelOf(key), values, { placeholder: "Any" });
  const options = name === "side" ? seatsOf(dataset).map((seat) => [seat, capital(seat)]) : values;
  return choice(state, key, labelOf(key), [["", "Any"], ...options]);
}

function keysOf(dataset) {
  const names = varying(dataset).filter((name) => !NOT_OFFERED.includes(name));
  const rank = (name) => {
    if (LEADING.includes(name)) return LEADING.indexOf(name);
    return LEADING.length + (name === "player" ? 1 : isListed(dataset, name) ? 0 : 2);
  };
  const isPaired = (name) => dataset.sided && ["faction", "player", "team"].includes(name);
  const keys = names
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((name) => (isPaired(name) ? [`is.${name}`, `vs.${name}`] : [`is.${name}`]));
  return has(dataset, "date") ? [...keys, "min.date", "max.date"] : keys;
}

const chip = (state, key) =>
  h(
    "a.chip",
    { href: link({ ...state, [key]: null, page: null }), title: "Remove this filter" },
    `${labelOf(key)}: ${state[key]}`,
    h("span", { "aria-label": "remove" }, "×"),
  );

// `fixed` are the keys of filters that the view is about, and shows by itself.
export function filters(context, fixed = []) {
  const { dataset, state } = context;
  if (!hasGames(dataset)) return null;
  const isFree = (key) => !fixed.includes(key);
  const keys = keysOf(dataset).filter(isFree);
  const first = keys.slice(0, IN_SIGHT);
  const more = keys.slice(IN_SIGHT);
  const chips = Object.keys(filtersOf(state)).filter((key) => isFree(key) && !first.includes(key));
  const controls = (some) =>
    h(
      "div.fields",
      {},
      some.map((key) => control(context, key)),
    );
  const onchange = ({ target }) =>
    target.reportValidity() && change({ [target.name]: target.value.trim() || null });
  return h(
    "div.filters",
    { role: "search", "aria-label": "Filters", onchange },
    controls(first),
    more.length > 0 && h("details", {}, h("summary", {}, "More filters"), controls(more)),
    chips.length > 0 &&
      h(
        "nav.row",
        { "aria-label": "Other filters in force" },
        chips.map((key) => chip(state, key)),
      ),
  );
}
