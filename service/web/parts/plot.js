// Balance against support, after Figure 3 of Bosc et al.

import { fill, h, note } from "../core/dom.js";
import { count, counted, percent } from "../core/format.js";
import { createKeyboardHandlers } from "./plot-keyboard.js";

// In pixels: how near a dot the pointer must be, and the least room between two ticks.
const [REACH, TICK_ROOM] = [8, 48];
// How long the pointer rests on a dot before it is looked up.
const REST_MS = 120;
const KEYBOARD_LABEL = "Plot points. Arrow keys select one, and Enter finds it in the table.";

// Places are shares of the frame, so the browser moves the dots when it is resized.
const css = (share) => `${100 * share}%`;
const across = (y) => ({ x1: 0, x2: "100%", y1: css(y), y2: css(y) });

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return [1, 2, 5, 10].map((digit) => digit * power).find((step) => step >= least);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, place) => (first + place) * step);
}

function supportAxis(supports) {
  // The scale is log(1 + support), because a pattern without wins has support 0.
  const start = Math.log1p(Math.min(...supports)) - 0.04;
  const end = Math.log1p(Math.max(...supports)) + 0.04;
  const [low, high] = [Math.expm1(start), Math.expm1(end)];
  const at = (support) => (Math.log1p(support) - start) / (end - start);
  const powers = multiples(1, 0, Math.log10(high)).map((exponent) => 10 ** exponent);
  // Roundest first, since those are kept where room is short.
  const round =
    high < 5 * low
      ? multiples(roundStep((high - low) / 8), low, high)
      : [0, ...[1, 5, 2, 3].flatMap((digit) => powers.map((power) => digit * power))];
  function ticks(width) {
    const kept = [];
    for (const tick of round) {
      const hasRoom = kept.every((other) => Math.abs(at(tick) - at(other)) * width >= TICK_ROOM);
      if (low <= tick && tick <= high && hasRoom) kept.push(tick);
    }
    return kept;
  }
  return { at, ticks };
}

// Ticks are whole percents.
function balanceAxis(rates) {
  const [min, max] = [100 * Math.min(...rates), 100 * Math.max(...rates)];
  const step = roundStep((max - min) / 7);
  const low = step * Math.floor(min / step);
  const high = Math.max(low + step, step * Math.ceil(max / step));
  return { at: (rate) => (high - 100 * rate) / (high - low), ticks: multiples(step, low, high) };
}

const grid = (x, y, width) => [
  x.ticks(width).map((tick) => {
    const left = css(x.at(tick));
    return [
      h("line", { x1: left, x2: left, y1: 0, y2: "100%" }),
      h("text.support", { x: left, y: "100%", dy: 18 }, count(tick)),
    ];
  }),
  y.ticks.map((tick) => [
    h("line", across(y.at(tick / 100))),
    h("text.balance", { x: -8, y: css(y.at(tick / 100)), dy: 4 }, `${tick}%`),
  ]),
];

// An entry of the legend, which hides and shows its layer.
function key(label, sample, layer) {
  const onclick = ({ currentTarget }) =>
    currentTarget.setAttribute("aria-pressed", !layer.toggleAttribute("hidden"));
  const attributes = { type: "button", "aria-pressed": "true", onclick };
  return h("button", attributes, h("svg", { "aria-hidden": "true" }, sample), label);
}

const diamond = (x, y) => h("rect.marked", { x, y, width: 8, height: 8 });

// Patterns with the same counts fall on one spot, which is drawn once, for the best-ranked.
function spots(points) {
  const groups = Map.groupBy(points, (point) => `${point.support} ${point.dual_support}`);
  return [...groups.values()].map((group) => ({
    ...group.reduce((best, point) => (point.rank < best.rank ? point : best)),
    count: group.reduce((sum, point) => sum + point.count, 0),
  }));
}

// `baselines` are labels with win rates, `listed` the patterns in the table, and `describe`
// promises a point's lines of text.
export function plot(data, { baselines, listed, describe, onPick, signal }) {
  const x = supportAxis(data.points.map((point) => point.support));
  const y = balanceAxis([...data.points.map((p) => p.balance), ...baselines.map((b) => b.rate)]);
  const placed = (point) => ({ ...point, x: x.at(point.support), y: y.at(point.balance) });
  const points = spots(data.points).map(placed);
  const marked = listed.map(placed);

  const dot = (point) =>
    h("circle", {
      cx: css(point.x),
      cy: css(point.y),
      r: points.length > 1000 ? 2.2 : 3,
      "fill-opacity": Math.min(0.9, 0.35 + 0.17 * Math.log10(point.count)),
    });
  const [axes, dots] = [h("g.grid"), h("g.dots", {}, points.map(dot))];
  const marks = h(
    "g",
    {},
    marked.map((row) => diamond(css(row.x), css(row.y))),
  );
  const rules = baselines.map(({ label, rate }, place) => {
    const style = place ? "dotted" : "dashed";
    const line = h(`line.${style}`, across(y.at(rate)));
    const sample = h(`line.${style}`, across(0.5));
    return { line, key: key(`${label} ${percent(rate)}`, sample, line) };
  });
  const cursor = h("circle.cursor", { r: 8 });
  const drawing = h(
    "svg",
    {
      role: "img",
      "aria-label": "Share won against games won. The table lists the same patterns.",
    },
    axes,
    rules.map((rule) => rule.line),
    dots,
    marks,
    cursor,
  );
  const tip = h("div.tip", { role: "tooltip", hidden: true });
  const shown = (layer, list) => (layer.hasAttribute("hidden") ? [] : list);
  const keyboardHandlers = createKeyboardHandlers({
    listPoints: () => (dots.hasAttribute("hidden") ? shown(marks, marked) : points),
    onSelect: selectPoint,
    onPick,
  });
  const frame = h(
    "div.frame",
    { tabindex: 0, role: "application", "aria-label": KEYBOARD_LABEL, ...keyboardHandlers },
    drawing,
    h("div", { "aria-live": "polite" }, tip),
  );

  function selectPoint(point) {
    cursor.classList.toggle("selected", point !== null);
    if (point) {
      cursor.setAttribute("cx", css(point.x));
      cursor.setAttribute("cy", css(point.y));
    }
    explain(point);
  }

  // Marked rows come first, so that they win a tie with the dots beneath them.
  function nearest({ clientX, clientY }) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    let [best, least] = [null, REACH];
    for (const point of [...shown(marks, marked), ...shown(dots, points)]) {
      const away = Math.hypot(left + point.x * width - clientX, top + point.y * height - clientY);
      if (away < least) [best, least] = [point, away];
    }
    return best;
  }
  let [pointed, resting] = [null, 0];
  async function showTip(point) {
    const lines = await describe(point).catch(() => []);
    if (point !== pointed || !lines.length) return;
    if (point.count > 1) lines.push(`and ${count(point.count - 1)} more here`);
    fill(
      tip,
      lines.map((line) => h("div", {}, line)),
    );
    tip.style.setProperty("--x", point.x);
    tip.style.setProperty("--y", point.y);
    tip.hidden = false;
  }
  function explain(point) {
    if (point === pointed) return;
    [pointed, tip.hidden] = [point, true];
    clearTimeout(resting);
    if (point) resting = setTimeout(showTip, REST_MS, point);
  }
  function onclick(event) {
    const point = nearest(event);
    if (point) onPick(point);
  }
  const onpointermove = (event) => explain(nearest(event));
  const resizing = new ResizeObserver(() => fill(axes, grid(x, y, frame.clientWidth)));
  resizing.observe(frame);
  signal.addEventListener("abort", () => resizing.disconnect());

  const drawn = `${counted(data.total, "pattern")} on ${counted(points.length, "dot")}`;
  return [
    h(
      "div.legend",
      {},
      key("In the table", diamond("50%", "50%"), marks),
      key("Patterns", h("circle", { cx: "50%", cy: "50%", r: 4, "fill-opacity": 0.5 }), dots),
      rules.map((rule) => rule.key),
    ),
    h(
      "div.plot",
      { onclick, onpointermove, onpointerleave: () => explain(null) },
      h("span.upright", {}, "Share won"),
      frame,
      h("span.beneath", {}, "Games won with it"),
    ),
    note(
      `${drawn}. A stronger dot holds more. Click one, or use the arrow keys and Enter, `,
      "to find its best pattern in the table.",
    ),
  ];
}
