// The commonest openings against the commonest answers.

import { h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { formatGameCount, renderGamesLink } from "./count-link.js";
import { edgeRange } from "./marks.js";

const SIZE = 6;
const FEW_GAMES = 5;
// Colour is of the edge, pulled towards 0 by this many games, so luck stays pale.
const DOUBT = 30;
const letter = (place) => String.fromCharCode(65 + place);

function commonest(meetings, key) {
  const total = (group) => group.reduce((sum, meeting) => sum + meeting.games, 0);
  const groups = [...Map.groupBy(meetings, (meeting) => meeting[key])];
  const sizes = groups.map(([name, group]) => [name, total(group)]).sort((a, b) => b[1] - a[1]);
  const common = sizes.filter(([, games], place) => games >= FEW_GAMES || place < 2);
  return common.slice(0, SIZE).map(([name]) => name);
}

function cell(context, meeting, sides) {
  if (!meeting) return h("td", {}, h("span.soft", {}, "–"));
  const { games, win_rate, opening, opponent_opening, selection } = meeting;
  const about = `${opening} against ${opponent_opening}`;
  const lean = ((meeting.edge ?? 0) * games) / (games + DOUBT);
  const isSure = meeting.estimate_low > 0 || meeting.estimate_high < 0;
  const classes = [lean < 0 ? "bad" : "good", isSure && "sure", games < FEW_GAMES && "few"];
  const edge = meeting.estimate == null ? "" : `. Edge in new games: ${edgeRange(meeting)}`;
  const favoured = isSure ? `. Favours ${sides[meeting.estimate > 0 ? "+" : "-"]}` : "";
  const attributes = {
    class: classes.filter(Boolean).join(" "),
    title: `${about}: ${formatGameCount(meeting)}${edge}${favoured}`,
    "--lean": Math.min(1, 5 * Math.abs(lean)),
  };
  const label = [h("b", {}, percent(win_rate)), " ", h("small", {}, formatGameCount(meeting))];
  return h("td", {}, renderGamesLink(context, selection, { about, label, attributes }));
}

export function matrix(context, meetings, sides) {
  const [own, theirs] = ["opening", "opponent_opening"].map((key) => commonest(meetings, key));
  const answer = (name, place) => [h("b", {}, letter(place)), " ", h("span", {}, name)];
  const meetingOf = (opening, other) =>
    meetings.find((each) => each.opening === opening && each.opponent_opening === other);
  const line = (opening) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, opening),
      theirs.map((other) => cell(context, meetingOf(opening, other), sides)),
    );
  const head = h(
    "tr",
    {},
    h("td.corner", {}, `${sides["+"]} ↓  ${sides["-"]} →`),
    theirs.map((name, place) => h("th", { scope: "col" }, answer(name, place))),
  );
  return [
    h(
      "table.matrix",
      { "--columns": theirs.length },
      h("thead", {}, head),
      h("tbody", {}, own.map(line)),
    ),
    h(
      "ul.answers",
      {},
      theirs.map((name, place) => h("li", {}, answer(name, place))),
    ),
  ];
}
