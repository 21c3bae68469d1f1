// A list of games, and the names of their sides.

import { campOf, has, seatsOf, titleOf, varying } from "../core/dataset.js";
import { anchor, badge, h } from "../core/dom.js";
import { capital, minutes } from "../core/format.js";
import { linkTo } from "../core/scope.js";
import { table } from "./table.js";

const RESULTS = { win: ["Won", "good"], loss: ["Lost", "bad"], draw: ["Drew", ""] };
const MEETINGS = { win: ["beat", "good"], loss: ["lost to", "bad"], draw: ["drew with"] };
const DETAILS = 3;
const LEADING = ["date", "map", "version", "duration"];

export const verdict = ({ result }) => result && badge(...RESULTS[result]);
export const campName = (dataset, side) => capital(side.attributes[campOf(dataset)] ?? "");

export const sideName = (dataset, side, place) =>
  side.attributes.team ||
  side.players.join(", ") ||
  campName(dataset, side) ||
  (dataset.sided ? `Side ${place + 1}` : "Actions");

// The side that a list is about comes first, or else the first seat. Each keeps its `place`.
export function sidesInOrder(dataset, game) {
  const seats = seatsOf(dataset);
  const isOwn = (side) => side.played_pattern ?? side.in_view ?? false;
  const seat = (side) => seats.indexOf(side.attributes.side);
  return game.sides
    .map((side, place) => ({ ...side, place }))
    .sort((a, b) => isOwn(b) - isOwn(a) || seat(a) - seat(b));
}

export function attributeText(name, value) {
  if (name === "date") return value.slice(0, 10);
  return name === "duration" && /^[\d.]+$/.test(value) ? minutes(Number(value)) : value;
}

export function gameList(context, games) {
  const { dataset } = context;
  const side = (at) => (game) => {
    const own = sidesInOrder(dataset, game)[at];
    const [name, camp] = [sideName(dataset, own, own.place), campName(dataset, own)];
    return [name, camp !== name && h("small.soft", {}, ` ${camp}`)];
  };
  const meeting = (game) => badge(...(MEETINGS[sidesInOrder(dataset, game)[0].result] ?? ["vs"]));
  const opened = (game) =>
    anchor(
      linkTo(context, "game", { game: game.game }),
      dataset.sided ? [side(0)(game), " ", meeting(game), " ", side(1)(game)] : game.game,
    );
  const ofGames = varying(dataset).filter((name) => dataset.attributes[name].of === "game");
  const details = new Set([...LEADING.filter((name) => ofGames.includes(name)), ...ofGames]);
  const detail = (name) => [
    titleOf(name),
    (game) => attributeText(name, game.attributes[name] ?? "–"),
    name === "date" ? ".detail.tight" : ".detail",
  ];

  return table(
    [
      ["Game", opened],

      ...[...details].slice(0, DETAILS).map(detail),
      dataset.sided && !has(dataset, "player") && ["Id", (game) => game.game],
    ],
    games,
  );
}
