// The games behind a count.

import { anchor, card, empty, note, pills } from "../core/dom.js";
import { count, counted } from "../core/format.js";
import {
  describeQuery,
  fetchGames,
  hasSide,
  listFixedFilterKeys,
  parseGamesQuery,
} from "../core/games-query.js";
import { wayBack } from "../core/place.js";
import { link, parsed } from "../core/route.js";
import { linkTo } from "../core/scope.js";
import { answer } from "../parts/answer.js";
import { filters } from "../parts/filters.js";
import { gameList } from "../parts/games.js";
import { pageOf, pager } from "../parts/table.js";

const PAGE = 25;
const RESULTS = { win: "Won", draw: "Drawn", loss: "Lost" };

// A further filter would change which match-ups two compared groups share.
const isComparedGroup = ({ selection }) => Boolean(selection && parsed(selection).group);

export const games = (context) => [
  wayBack(),
  !isComparedGroup(context.state) && filters(context, listFixedFilterKeys(context.state)),
  answer(context, "Finding games", list),
];

async function list(context) {
  const { dataset, state } = context;
  const query = parseGamesQuery(context);
  const hasResults = dataset.sided && hasSide(query) && !query.result;
  const results = Object.keys(RESULTS).filter(
    (is) => hasResults && (is !== "draw" || dataset.draws),
  );
  const result = results.includes(state.result) ? state.result : undefined;
  const fetchPage = (is, limit, offset) =>
    fetchGames(context, { ...query, result: is ?? query.result, limit, offset });
  const requestedPage = fetchPage(result, PAGE, (pageOf(state) - 1) * PAGE);
  const totalOf = async (is) => (await (is === result ? requestedPage : fetchPage(is, 1))).total;
  const [all, ...totals] = await Promise.all([undefined, ...results].map(totalOf));
  const page = await requestedPage;
  const conditions = [
    state.about,
    ...(state.selection ? describeQuery(parsed(state.selection)) : []),
  ].filter(Boolean);
  const offer = (label, is, total) => [
    `${label} ${count(total)}`,
    link({ ...state, result: is, page: null }),
    is === result,
  ];
  const twice = totals.reduce((sum, total) => sum + total, 0) - all;
  return card(
    {
      title: counted(all, "game"),
      about: conditions.length > 0 && [
        conditions.join(" · "),
        ". ",
        anchor(linkTo(context, "games"), "Drop this condition"),
      ],
    },
    results.length > 0 &&
      pills("Results", [
        offer("All", undefined, all),
        ...results.map((is, place) => offer(RESULTS[is], is, totals[place])),
      ]),
    twice > 0 &&
      note(`In ${count(twice)} of them both sides fit, so they count as won and as lost.`),
    page.games.length ? gameList(context, page.games) : empty("No games here", "Drop a filter."),
    pager(context, PAGE, page.total),
  );
}
