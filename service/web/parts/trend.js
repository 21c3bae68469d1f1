// A win rate over time: a dot and its interval for each period, each a link to its games.

import { h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { formatFavouredSide } from "../core/sides.js";
import { formatGameCount, renderGamesLink } from "./count-link.js";
import { rateInterval, rateRange } from "./marks.js";

const LABELS = 4;
const MONTH = new Intl.DateTimeFormat("en", { month: "short", year: "numeric", timeZone: "UTC" });

// Months and years without games keep their place, so that time runs evenly.
export function evenPeriods(sorted, by) {
  const perYear = { month: 12, year: 1 }[by];
  if (!perYear || !sorted.length) return sorted;
  if (!sorted.every((period) => /^\d{4}(-\d\d)?$/.test(period))) return sorted;
  const number = (period) => period.slice(0, 4) * perYear + Number(period.slice(5) || 1) - 1;
  const [first, last] = [sorted[0], sorted.at(-1)].map(number);
  return Array.from({ length: last - first + 1 }, (_, place) => {
    const [year, month] = [Math.floor((first + place) / perYear), ((first + place) % perYear) + 1];
    return by === "year" ? `${year}` : `${year}-${String(month).padStart(2, "0")}`;
  });
}

export function trend(context, { rows, periods, by, scale }) {
  const nameOf = (period) =>
    by === "month" && /^\d{4}-\d\d$/.test(period) ? MONTH.format(new Date(period)) : period;
  const every = Math.ceil(periods.length / LABELS);
  function column(period, place) {
    const row = rows.find((each) => each.by[by] === period);
    const tick = place % every === Math.floor((every - 1) / 2) && h("small", {}, nameOf(period));
    if (!row) return h("span", {}, tick);
    const rate = `${percent(row.win_rate)} (${rateRange(row)})`;
    const verdict = row.significant ? `. ${formatFavouredSide(context, row)}` : "";
    const tooltip = `${nameOf(period)}: ${rate} in ${formatGameCount(row)}${verdict}`;
    return renderGamesLink(context, row.selection, {
      label: [rateInterval(row, scale), tick],
      attributes: { "aria-label": tooltip, "data-tip": tooltip },
    });
  }
  const ticks = [0.5 + scale.reach, 0.5, 0.5 - scale.reach];
  return h(
    "div.trend",
    {},
    h(
      "div.axis",
      { "aria-hidden": "true" },
      ticks.map((tick) => h("small", {}, percent(tick))),
    ),
    h("div.periods", {}, periods.map(column)),
  );
}
