// Which datasets have drafts or teams, and the requests that their views share.

import { datasetPath, everyPage } from "./api.js";
import { hasGames, isOfASide, spoken } from "./dataset.js";
import { inOrder } from "./format.js";
import { question, run } from "./jobs.js";
import { scopeOf } from "./scope.js";

const NON_PICK_KINDS = ["ban", "level"];
// The conventional order of lanes. Other roles follow in natural order.
const ROLE_PATTERNS = [/^top/i, /^(jng|jun)/i, /^mid/i, /^(bot|adc)/i, /^sup/i, /^/];

function listPickKinds({ actions = {} }) {
  if (actions.pick) return ["pick"];
  return Object.keys(actions).filter((kind) => !NON_PICK_KINDS.includes(kind));
}

/** Returns whether `dataset` has drafts. Only drafts and untimed games have no `opening`. */
export function hasDrafts(dataset) {
  const isContest = hasGames(dataset) && dataset.sided;
  return isContest && dataset.opening === null && listPickKinds(dataset).length > 0;
}

export const hasTeamNames = (dataset) => hasGames(dataset) && isOfASide(dataset, "team");

/** Returns the `encoding` that keeps only picks, or undefined if the default encoding does. */
export function buildPickEncoding(dataset) {
  const kinds = listPickKinds(dataset);
  const isDefault = Object.keys(dataset.actions).every((kind) => ["ban", ...kinds].includes(kind));
  return isDefault ? undefined : { kinds };
}

/** Returns a combobox option for each action that `dataset` has as a pick or as a ban. */
export function listActionOptions(dataset) {
  const actions = [...listPickKinds(dataset), "ban"].flatMap((kind) => dataset.actions[kind] ?? []);
  return [...new Set(actions)].map((value) => ({ value, label: spoken(dataset, value) }));
}

/** Runs the analysis `kind` on the picks of the filtered games, with the extra body `fields`. */
export async function runDraftAnalysis(context, kind, fields = {}) {
  const body = { ...scopeOf(context), encoding: buildPickEncoding(context.dataset), ...fields };
  const request = question(context, kind, body);
  return { request, job: await run(request, context) };
}

/** Runs `actions` by role, or resolves to null if the API rejects `by` for lack of roles. */
export async function runActionsByRole(context, fields = {}) {
  try {
    return await runDraftAnalysis(context, "actions", { ...fields, by: "role" });
  } catch (error) {
    if (error.errors?.by) return null;
    throw error;
  }
}

function compareRoles(first, second) {
  const getRank = (role) => ROLE_PATTERNS.findIndex((pattern) => pattern.test(role));
  return getRank(first) - getRank(second) || inOrder(first, second);
}

/** Returns the distinct `roles` in display order, without null. */
export const sortRoles = (roles) => [...new Set(roles)].filter(Boolean).sort(compareRoles);

export const fetchTeams = ({ dataset, signal }) =>
  everyPage(`${datasetPath(dataset.name)}/teams`, "teams", signal);

/** Returns a function that resolves to an option for each team. It fetches them on first use. */
export function createTeamOptionLoader(context) {
  let request = null;
  return async () => {
    request ??= fetchTeams(context);
    try {
      return (await request).map(({ team }) => ({ value: team, label: team }));
    } catch (error) {
      request = null;
      throw error;
    }
  };
}
