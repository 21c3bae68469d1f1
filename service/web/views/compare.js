// What differs between two groups of games, such as two patches.

import { Problem, given } from "../core/api.js";
import { moment } from "../core/clock.js";
import { commonest, isListed, titleOf, valuesOf, varying } from "../core/dataset.js";
import { anchor, badge, card, empty, h, note } from "../core/dom.js";
import { capital, counted, percent, points } from "../core/format.js";
import { ask, question } from "../core/jobs.js";
import { scopeOf } from "../core/scope.js";
import { formatFavouredSide, pairingName, withSides, within } from "../core/sides.js";
import { itemFilters } from "../core/typed.js";
import { answer, takeaway } from "../parts/answer.js";
import { renderGamesLink, renderRecordLink } from "../parts/count-link.js";
import { filters } from "../parts/filters.js";
import { patternLink } from "../parts/findings.js";
import { change, choice, form, suggesting } from "../parts/form.js";
import { rate, rateScale } from "../parts/marks.js";
import { containsField } from "../parts/settings.js";
import { inWords, inline } from "../parts/steps.js";
import { table } from "../parts/table.js";

const GROUPS = ["a", "b"];
const TESTS = { is: "", min: " from", max: " up to" };
const KEYS = GROUPS.flatMap((group) => Object.keys(TESTS).map((test) => `${group}.${test}`));
const LEADING = ["version", "year", "date", "map"];
const CHANGES = {
  use: ["How often it is played", (group) => `${percent(group.use)} of games`],
  timing: ["When it is played", (group, dataset) => moment(group.median_time, dataset)],
  balance: ["How well it does", (group) => `Edge ${points(group.estimate)}`],
};

const isOrdered = (dataset, by) =>
  by === "date" || valuesOf(dataset, by).every((value) => /^[\d.]+$/.test(value));

// The earlier half against the later, or else the two commonest values.
function usualGroups(dataset, by) {
  if (!isOrdered(dataset, by)) {
    const [a, b] = commonest(dataset, by);
    return { "a.is": a, "b.is": b };
  }
  const sizes = dataset.attributes[by].commonest;
  const values = valuesOf(dataset, by);
  let [cut, rest] = [0, values.reduce((sum, value) => sum + sizes[value], 0) / 2];
  while (cut < values.length - 2 && (rest -= sizes[values[cut]]) > sizes[values[cut + 1]] / 2)
    cut++;
  return { "a.max": values[cut], "b.min": values[cut + 1] };
}

// Names a group by its attribute and values, such as "Version 4.10" or "Date from 2020-03".
function formatGroupName(dataset, by, { is, min, max }) {
  if (!is && !min && !max) return undefined;
  const title = titleOf(by);
  if (is) return isOrdered(dataset, by) ? `${title} ${is}` : by === "side" ? capital(is) : is;
  const values = isListed(dataset, by) ? valuesOf(dataset, by) : [];
  const isSingleValue = (min ?? values[0]) === (max ?? values.at(-1));
  if (isSingleValue) return `${title} ${min ?? max}`;
  if (min && max) return `${title} ${min} to ${max}`;
  return min ? `${title} from ${min}` : `${title} up to ${max}`;
}

function groupOf(dataset, values, by, key) {
  const { is, min, max } = Object.fromEntries(
    Object.keys(TESTS).map((test) => [test, values[`${key}.${test}`]?.trim() || undefined]),
  );
  return {
    key,
    name: formatGroupName(dataset, by, { is, min, max }),
    condition: { [by]: is ?? given({ min, max }) },
    filters: given({ [`is.${by}`]: is, [`min.${by}`]: min, [`max.${by}`]: max }),
  };
}

export function compare(whole) {
  const { dataset } = whole;
  const attributes = varying(dataset);
  if (!attributes.length)
    return card({}, empty("Nothing to compare by", "Add games with a version, a map or a date."));
  const offered = [whole.state.by, ...LEADING, ...attributes];
  const by = offered.find((name) => attributes.includes(name));
  // The groups take the place of any filter on their attribute.
  const replaced = Object.keys(TESTS).map((test) => `${test}.${by}`);
  const context = within(whole, Object.fromEntries(replaced.map((key) => [key, undefined])));
  const values = KEYS.some((key) => whole.state[key]) ? whole.state : usualGroups(dataset, by);
  const groups = GROUPS.map((key) => groupOf(dataset, values, by, key));
  const hasExactValue = GROUPS.some((key) => values[`${key}.is`]);
  const tests = isOrdered(dataset, by) && !hasExactValue ? ["min", "max"] : ["is"];
  const input = (key) => (test) =>
    suggesting(
      values,
      `${key}.${test}`,
      `Group ${key.toUpperCase()}${TESTS[test]}`,
      valuesOf(dataset, by),
    );
  const chooser = choice(
    { by },
    "by",
    "Compare by",
    attributes.map((name) => [name, titleOf(name)]),
  );
  chooser.addEventListener("change", ({ target }) =>
    change({ by: target.value, ...Object.fromEntries(KEYS.map((key) => [key, null])) }),
  );
  const fields = [chooser, GROUPS.map((key) => tests.map(input(key))), containsField(context)];
  return [
    filters(context, replaced),
    card(
      {},
      form(h("div.fields", {}, fields, h("button.primary", { name: "compare" }, "Compare"))),
    ),
    groups.every((group) => group.name)
      ? answer(context, "Comparing", (own) => report(own, groups))
      : card({}, empty("Choose two groups of games", "Give each a value, then press Compare.")),
  ];
}

// Rethrows `error`. If it is about the request's field `a` or `b`, it names that group instead.
function throwWithGroupNames(error, groups) {
  const index = groups.findIndex(({ key }) => error.errors?.[key]);
  if (index < 0) throw error;
  const [{ key, name }, other] = [groups[index], groups[1 - index]];
  const [reason] = error.errors[key];
  let detail = `${name}: ${reason}`;
  if (reason.includes("same games"))
    detail = `“${other.name}” and “${name}” are the same games. Change one of the groups.`;
  else if (reason.includes("all the games"))
    detail = `Every game of “${other.name}” is also in “${name}”. Choose groups that differ.`;
  throw new Problem({ code: error.code, detail });
}

// Returns a note for each reason that games of `groups` were not compared.
function renderExclusions(context, result, groups) {
  const renderNote = (gameCount, selection, reason) => {
    if (!gameCount) return null;
    const label = counted(gameCount, "game");
    const link = renderGamesLink(context, selection, { label, about: `Games ${reason}` });
    return note("Left out: ", link, ` ${reason}.`);
  };
  const [a, b] = groups;
  return [
    renderNote(result.overlap.games, result.overlap.selection, `in both “${a.name}” and “${b.name}”`),
    groups.map(({ key, name }, index) =>
      renderNote(
        result[key].left_out,
        result[key].left_out_selection,
        `of “${name}”, in match-ups that “${groups[1 - index].name}” lacks`,
      ),
    ),
  ];
}

async function report(asking, groups) {
  const { contains } = itemFilters(asking);
  const [a, b] = groups.map((group) => group.condition);
  const request = question(asking, "compare", { ...scopeOf(asking), contains, a, b });
  const { job, ...named } = await ask(request, asking).catch((error) =>
    throwWithGroupNames(error, groups),
  );
  const { result } = job;
  // A pattern's own view must read the same actions as the comparison did.
  const actions = asking.dataset.actions.building && "upgrades";
  const context = within(
    { ...asking, ...named },
    { actions, first: "", window: null, timed: null },
  );
  const title = groups.map((group) => group.name).join(" against ");
  const exclusions = renderExclusions(context, result, groups);
  if (!result.matchups.length)
    return card(
      { title },
      empty(
        "The groups share no match-up",
        "Games are compared within a match-up, so nothing can be compared. Change a group.",
      ),
      exclusions,
    );
  const sizes = groups.map(({ key, name }, index) => [
    `${index ? " " : ""}${name}: `,
    renderGamesLink(context, result[key].selection, { about: name }),
    ".",
  ]);
  const alike = ["players", "maps"]
    .filter((name) => result.overlap[name])
    .map((name) => ` Their ${name} are ${percent(result.overlap[name].share)} alike.`);
  return [
    card(
      { title: `Who wins: ${title}`, about: [sizes, alike] },
      result.win_rates.length
        ? winRates(context, result.win_rates, groups)
        : note("No faction or seat tells the two sides apart."),
      exclusions,
    ),
    card(
      {
        title: "What changed",
        about: "Only changes beyond chance. Other players or maps may be their cause.",
      },
      result.patterns.length
        ? changes(context, withSides(context, result.patterns), groups)
        : empty("No change in play stands out", "Small changes need more games to show."),
    ),
    takeaway(context, request, job),
  ];
}

function winRates(context, rows, groups) {
  const scale = rateScale(rows.flatMap((row) => [row.a, row.b]));
  const ofGroup = ({ key, name }) => {
    const cell = (row) => [
      rate(row[key], scale),
      h("small.under.inline-record", {}, renderRecordLink(context, row[key], { about: name })),
    ];
    return [name, cell, ".chart"];
  };
  const verdict = (row) => {
    const favoured = formatFavouredSide(context, { ...row, edge: row.win_rate_change });
    return [
      `${points(row.win_rate_change)} `,
      row.significant ? badge("Beyond chance", "accent") : badge("Within chance"),
      row.significant && h("small.under", {}, `${favoured} in “${groups[1].name}”`),
    ];
  };
  const name = (row) => h("strong", {}, pairingName(row));
  return table([["Match-up", name], ...groups.map(ofGroup), ["Change", verdict, ".number"]], rows);
}

function changes(context, rows, groups) {
  const { dataset } = context;
  const ofGroup = ({ key, name, filters }) => {
    // Who wins is judged on the opening, and the rest on whole games.
    const part = (found) => (found.change === "balance" ? { first: null } : {});
    const href = (found) => patternLink(within(context, { ...filters, ...part(found) }), found);
    const about = (found) => `${name}, ${inWords(found.steps, found.sides, context)}`;
    const cell = (found) => [
      anchor(href(found), CHANGES[found.change][1](found[key], dataset)),
      h("small.under", {}, renderGamesLink(context, found[key].selection, { about: about(found) })),
    ];
    return [name, cell, ".number"];
  };
  const pattern = (found) => [
    h("span.steps", {}, inline(found.steps, found.sides, context)),
    h("small.under", {}, CHANGES[found.change][0], found.matchup && ` in ${found.matchup}`),
  ];
  return table([["Pattern", pattern], ...groups.map(ofGroup)], rows);
}
