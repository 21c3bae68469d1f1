// Small pictures of a number: a rate or an edge with its interval, a share, a record.

import { h } from "../core/dom.js";
import { count, percent, points } from "../core/format.js";

const clamp = (place) => Math.min(1, Math.max(0, place));
const toneOf = (low, high) => (low > 0.5 ? "good" : high < 0.5 ? "bad" : null);

// Places are shares of the track, whose middle is even.
const interval = ([at, low, high], tone) =>
  h(
    "span.interval",
    {
      class: tone,
      "aria-hidden": "true",
      "--at": clamp(at),
      "--low": clamp(low),
      "--high": clamp(high),
    },
    h("i.tick"),
    h("i.range"),
    h("i.dot"),
  );

const measure = (picture, value, range) =>
  h("span.measure", {}, picture, h("b", {}, value), h("small", {}, range));

export const rateRange = (found) =>
  `${Math.round(100 * found.win_rate_low)}–${percent(found.win_rate_high)}`;

// Places rates on a track around 50% that just holds the rows' intervals.
export function rateScale(rows) {
  const ends = rows.flatMap((row) => [row.win_rate_low, row.win_rate_high]);
  const furthest = Math.max(0.1, ...ends.map((end) => Math.abs((end ?? 0.5) - 0.5)));
  const reach = Math.min(0.5, Math.ceil(10 * furthest) / 10);
  return { reach, place: (rate) => 0.5 + (rate - 0.5) / (2 * reach) };
}

// Among many rates some intervals miss 50% by luck, so colour needs the corrected test too.
export function rateInterval(found, { place }) {
  const places = [found.win_rate, found.win_rate_low, found.win_rate_high].map(place);
  const tone = found.significant && toneOf(...places.slice(1));
  return interval(places, tone && found.edge > 0 === found.win_rate > 0.5 ? tone : "accent");
}

export const rate = (found, scale) =>
  found.win_rate == null
    ? "–"
    : measure(rateInterval(found, scale), percent(found.win_rate), rateRange(found));

export const edgeRange = (found) =>
  `${points(found.estimate_low)} to ${points(found.estimate_high)}`;

// Draws estimates on one scale, which holds those of all the rows.
export function edges(rows) {
  const ends = rows.flatMap((row) => [row.estimate_low, row.estimate_high]);
  const reach = ends.reduce((most, end) => Math.max(most, Math.abs(end ?? 0)), 0.05);
  const place = (edge) => 0.5 + edge / (2 * reach);
  return (found) => {
    if (found.estimate == null) return "–";
    const places = [found.estimate, found.estimate_low, found.estimate_high].map(place);
    return measure(
      interval(places, toneOf(...places.slice(1))),
      points(found.estimate),
      edgeRange(found),
    );
  };
}

export const EDGE = "Edge in new games";
export const EDGE_MEANS =
  "The edge is the points of win rate to expect in new games, beyond what factions, seats and " +
  "players explain. Bars are 95% intervals; a grey one may be chance.";

export const share = (ratio) =>
  h(
    "span.share",
    {},
    h("i", { "--share": ratio }),
    ratio && ratio < 0.005 ? "<1%" : percent(ratio),
  );

export const recordTitle = ({ draws }) => (draws ? "Won–drawn–lost" : "Won–lost");
export const record = ({ wins, draws, losses }, dataset) =>
  (dataset.draws ? [wins, draws, losses] : [wins, losses]).map(count).join("–");

// Wins, draws and losses as the parts of one bar.
export function outcomes({ games, wins, draws, losses }) {
  const part = (kind, size) =>
    size > 0 && h(`i.${kind}`, { "--size": size }, size / games >= 0.2 && percent(size / games));
  const label = `Won ${count(wins)}, drew ${count(draws)}, lost ${count(losses)}`;
  return h(
    "span.outcomes",
    { role: "img", "aria-label": label, title: label },
    part("won", wins),
    part("drawn", draws),
    part("lost", losses),
  );
}
