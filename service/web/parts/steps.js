// Draws a pattern's steps. The context has the `items` and `encoding` of the job that named them.

import { windowSpan } from "../core/clock.js";
import { spoken } from "../core/dataset.js";
import { h } from "../core/dom.js";

function shown(name, { items, encoding, dataset }) {
  const { action, level, window, occurrence, side } = items[name];
  // Encoded sequences do not say how long a window is.
  const hasClock = window != null && encoding != null;
  const mark = (words, value) => (value == null ? "" : words + value);
  const marks = mark(" level ", level) + mark(" #", occurrence);
  const time = hasClock ? windowSpan(window, encoding.window, dataset) : mark("window ", window);
  return { side, label: spoken(dataset, action) + marks, time };
}

const chip = ({ side, label, time }, who) =>
  h(
    "span.item",
    { class: side === "-" && "theirs" },
    who && [h("small.who", {}, who), " "],
    label,
    time && [" ", h("small", {}, time)],
  );

// A side is named wherever it takes over from the other.
export function inline(steps, sides, context) {
  let acting = null;
  const named = (item) => {
    const who = item.side !== acting && sides[item.side];
    acting = item.side;
    return chip(item, who);
  };
  const joint = (text) => h("span.joint", {}, ` ${text} `);
  return steps.map((step, place) => [
    place > 0 && joint("then"),
    step.map((name, at) => [at > 0 && joint("with"), named(shown(name, context))]),
  ]);
}

export function inWords(steps, sides, context) {
  const words = ({ side, label, time }) =>
    [side && `${sides[side]}:`, label, time].filter(Boolean).join(" ");
  const ofStep = (step) => step.map((name) => words(shown(name, context))).join(" with ");
  return steps.map(ofStep).join(", then ");
}
