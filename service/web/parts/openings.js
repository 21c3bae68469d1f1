// A list of openings, for a match-up or for a player.

import { h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { formatGameCount, renderGamesLink, renderRecordLink } from "./count-link.js";
import { EDGE, edges, rate, rateScale, recordTitle, share } from "./marks.js";
import { folded, table } from "./table.js";

const FEWEST_GAMES = 3;
const LEAST_SHARE = 0.02;
const LEAST_SHOWN = 3;

export const isCommon = (opening) => opening.games >= FEWEST_GAMES && opening.share >= LEAST_SHARE;

const build = ({ timings }) =>
  h(
    "small.under.build",
    {},
    timings.map(({ name, clock }) => [h("span", {}, `${name} `, h("time", {}, clock)), " "]),
  );

// `more` is a further column.
export function openingList(context, key, openings, { more } = {}) {
  const drawVariant = (variant) =>
    h(
      "small.under.variant",
      { "--depth": variant.depth },
      `${variant.name} `,
      renderGamesLink(context, variant.selection, {
        about: variant.name,
        label: formatGameCount(variant),
      }),
    );
  const drawOpening = (opening) => [
    h("strong", { title: opening.rule }, opening.name),
    build(opening),
    opening.variants.map(drawVariant),
  ];
  const draw = (rows) => {
    const scale = rateScale(rows);
    return table(
      [
        ["Opening", drawOpening],
        ["Played", (opening) => share(opening.share), ".tight"],
        more,
        [
          recordTitle(context.dataset),
          (opening) => renderRecordLink(context, opening, { about: opening.name }),
          ".number",
        ],
        more
          ? ["Win rate", (opening) => rate(opening, scale), ".chart"]
          : [EDGE, edges(rows), ".chart"],
      ],
      rows,
    );
  };
  const sorted = openings.toSorted((a, b) => b.games - a.games);
  const shown = Math.max(LEAST_SHOWN, sorted.filter(isCommon).length);
  return folded(key, sorted, shown, draw, `Show ${counted(sorted.length - shown, "rare opening")}`);
}
