// The settings that the searches for patterns share.

import { TURN_DEFINITION, firstOf, inTurns, unitOf } from "../core/clock.js";
import { hasGames } from "../core/dataset.js";
import { h } from "../core/dom.js";
import { choice, field, form } from "./form.js";

const ACTIONS = [
  ["", "Buildings"],
  ["upgrades", "Buildings and upgrades"],
  ["numbered", "The same, numbered"],
  ["all", "Everything"],
];
const POSITIVE = { type: "number", min: 0.001, step: "any" };

const isTimed = (dataset) => hasGames(dataset) && dataset.opening !== null;

export const firstField = (context) =>
  isTimed(context.dataset) &&
  field({ first: firstOf(context) }, "first", `First ${unitOf(context.dataset)}`, {
    ...POSITIVE,
    placeholder: "Whole game",
    title: inTurns(context.dataset) && TURN_DEFINITION,
  });

export const containsField = ({ dataset, state }) =>
  field(state, "contains", "Must contain", {
    placeholder: isTimed(dataset) && !inTurns(dataset) ? "Action, action 2:00" : "Action, action",
  });

const rarelyNeeded = ({ dataset, state }) => [
  field(state, "excludes", "Must not contain", { placeholder: "Action, action" }),
  dataset.actions?.building && choice(state, "actions", "Actions", ACTIONS),
  isTimed(dataset) && [
    field(state, "window", `${inTurns(dataset) ? "Turns" : "Seconds"} in a step`, {
      ...POSITIVE,
      placeholder: dataset.window ?? 1,
    }),
    choice(state, "timed", "Timing", [
      ["", "Matters"],
      ["no", "Only the order"],
    ]),
  ],
];

export function settings(context, fields, more = []) {
  const extra = h("div.fields", {}, rarelyNeeded(context), more);
  const isUsed = [...extra.querySelectorAll("[name]")].some((input) => input.value);
  return form(
    h("div.fields", {}, fields, h("button.primary", { name: "search" }, "Search")),
    h("details", { open: isUsed }, h("summary", {}, "More settings"), extra),
  );
}
