// What users type, as the API wants it.

import { Problem } from "./api.js";
import { inTurns } from "./clock.js";
import { spoken } from "./dataset.js";

const USUAL_WINDOW = 30;
const TIMED = /^(.+?)\s+(?:at\s+)?(?:(\d+):(\d\d)|turns?\s*(\d+))(?:\s*[–-]\s*[\d:]+)?$/i;
const fold = (text) => text.toLowerCase().replace(/[\s_]/g, "");

// The exact spelling comes first: bxc4 is not Bxc4.
function actionCalled(text, dataset) {
  const actions = Object.values(dataset.actions ?? {}).flat();
  const isAlike = (action) => [action, spoken(dataset, action)].map(fold).includes(fold(text));
  return actions.includes(text) ? text : actions.find(isAlike);
}

// "bunker", "Spawning Pool", or with a time as the page writes it: "Bunker 2:00".
function itemCalled(text, { dataset, state }) {
  const whole = actionCalled(text, dataset);
  const [, name, minutes, seconds, turn] = text.match(TIMED) ?? [];
  if (whole || !name || !dataset.actions) return whole ?? text;
  const time = turn ? Number(turn) : 60 * minutes + Number(seconds);
  const length = Number(state.window) || dataset.window || (inTurns(dataset) ? 0 : USUAL_WINDOW);
  return `${actionCalled(name, dataset) ?? name}@${length ? Math.floor(time / length) + 1 : time}`;
}

function items(text, context) {
  const names = (text ?? "").split(",").map((name) => name.trim());
  return names.filter(Boolean).map((name) => itemCalled(name, context));
}

export const itemFilters = (context) => ({
  contains: items(context.state.contains, context),
  excludes: items(context.state.excludes, context),
});

// A comma or a space is a thousands separator only before exactly three digits, so "0,5" is invalid.
const NUMBER = /^[+-]?(([1-9]\d{0,2}([,\s]\d{3})+|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Returns the number in `text`, which may have thousands separators ("1,000"), or NaN. */
export function parseNumber(text) {
  const trimmed = String(text).trim();
  const value = NUMBER.test(trimmed) ? Number(trimmed.replace(/[,\s]/g, "")) : NaN;
  return Number.isFinite(value) ? value : NaN;
}

// A number of games, or a share of them such as 10%.
export function threshold(text) {
  const [, number, isShare] = text.match(/^(.*?)(%)?\s*$/s);
  const value = parseNumber(number);
  if (isShare && value > 0 && value <= 100)
    return { min_support: Number((value / 100).toPrecision(15)) };
  if (!isShare && value >= 1 && Number.isInteger(value)) return { min_count: value };
  throw new Problem({ detail: `“${text}” is no number of games, such as 20, or share, as 10%.` });
}
