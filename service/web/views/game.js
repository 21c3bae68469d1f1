// One game, with both builds side by side.

import { call, datasetPath, send } from "../core/api.js";
import { TURN_DEFINITION, inTurns, moment } from "../core/clock.js";
import { isShown, spoken, titleOf } from "../core/dataset.js";
import { anchor, badge, card, empty, figures, h, note, row } from "../core/dom.js";
import { minutes } from "../core/format.js";
import { wayBack } from "../core/place.js";
import { link } from "../core/route.js";
import { linkTo } from "../core/scope.js";
import { confirmed } from "../parts/confirm.js";
import { download } from "../parts/download.js";
import { attributeText, campName, sideName, sidesInOrder, verdict } from "../parts/games.js";
import { action } from "../parts/trouble.js";

const SECONDS_IN_A_ROW = 30;

export async function game(context) {
  const { dataset, state, signal } = context;
  const path = `${datasetPath(dataset.name)}/games/${encodeURIComponent(state.game)}`;
  const shown = await call(path, { signal });
  const sides = sidesInOrder(dataset, shown);
  const back = wayBack(linkTo(context, "games"));
  async function remove() {
    const consequence = `It leaves ${dataset.name} for good, and every count changes with it.`;
    if (!(await confirmed("Delete this game?", consequence, "Delete"))) return;
    await send(path, { method: "DELETE" });
    location.replace(back.querySelector("a").href);
  }
  const tools = row(
    shown.file && download("Download replay", shown.file.split("/").at(-1), `${path}/replay`),
    action("Delete game", remove, { class: "danger" }),
  );
  const title = sides.map((side) => sideName(dataset, side, side.place)).join(" vs ");
  const facts = Object.entries(shown.attributes).filter(([name]) => isShown(name));
  return [
    back,
    card(
      { title, about: shown.file ?? `Game ${shown.game}`, tools },
      facts.length > 0 &&
        h(
          "div.facts",
          {},
          figures(...facts.map(([name, value]) => [titleOf(name), attributeText(name, value)])),
        ),
    ),
    card({}, builds(dataset, sides)),
  ];
}

function sideHeading(dataset, side) {
  const { team, faction, side: seat, ...others } = side.attributes;
  const person = (name, place) => [
    place > 0 && ", ",
    dataset.sided
      ? anchor(link({ dataset: dataset.name, view: "player", "is.player": name }), name)
      : name,
  ];
  const facts = Object.entries(others)
    .filter(([name]) => isShown(name))
    .map(([name, value]) => `${titleOf(name)} ${value}`);
  const isNamed = team || !side.players.length;
  const name = isNamed ? sideName(dataset, side, side.place) : side.players.map(person);
  return h(
    "th",
    { scope: "col" },
    h("h3", {}, name, " ", verdict(side)),
    note([campName(dataset, side), ...facts].filter(Boolean).join(" · ")),
    team && note(side.players.map(person)),
    side.bans && note(`Banned: ${side.bans.map((ban) => spoken(dataset, ban)).join(", ")}`),
  );
}

const step = (dataset) => (each) =>
  h(
    "div.step",
    {},
    each.time != null &&
      h("time", {}, inTurns(dataset) ? moment(each.time, dataset) : minutes(each.time)),
    each.supply != null && h("small.supply", { title: "Supply" }, each.supply),
    h(
      "span",
      {},
      each.name ?? spoken(dataset, each.action),
      (each.role || each.player) &&
        h("small.under", {}, [each.role, each.player].filter(Boolean).join(" · ")),
      each.proxy && [" ", badge("proxy", "accent")],
      each.canceled && [" ", badge("canceled")],
    ),
  );

// Both sides share their rows: half a minute each, or a turn of each side.
function builds(dataset, sides) {
  const turnOf = (time) => Math.ceil(time / sides.length);
  const rowOf = ({ time }) =>
    time == null ? -1 : inTurns(dataset) ? turnOf(time) : Math.floor(time / SECONDS_IN_A_ROW);
  const bySide = sides.map((side) => Map.groupBy(side.build, rowOf));
  const rows = [...new Set(bySide.flatMap((steps) => [...steps.keys()]))].sort((a, b) => a - b);
  const line = (at) =>
    h(
      "tr",
      {},
      bySide.map((steps) => h("td", {}, steps.get(at)?.map(step(dataset)))),
    );
  const head = sides.map((side) => sideHeading(dataset, side));
  const hasSupply = sides.some((side) => side.build.some((each) => each.supply != null));
  return [
    h("table.builds", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(line))),
    !rows.length && empty("This game has no actions"),
    rows.length > 0 && inTurns(dataset) && note(TURN_DEFINITION),
    hasSupply && note("Each line has the time, the supply, and what was begun."),
  ];
}
