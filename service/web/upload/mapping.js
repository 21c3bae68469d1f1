// Describes a column mapping, the API's `columns`, in words.

import { capital, count } from "../core/format.js";

const MAX_LISTED_VALUES = 6;
const ROLE_LABELS = new Map([
  ["game", "game id"],
  ["action", "actions"],
  ["ban", "bans"],
  ["side", "seat"],
  ["kind", "kind of action"],
  ["order", "draft order"],
  ["first", "first to move"],
  ["table", "main table"],
  ["attributes", "other columns kept"],
]);

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const getRoleLabel = (role) => ROLE_LABELS.get(role) ?? role;

/** Joins `texts` with commas, and replaces those beyond MAX_LISTED_VALUES with their count. */
function formatList(texts) {
  const omittedCount = texts.length - MAX_LISTED_VALUES;
  const listed = texts.slice(0, MAX_LISTED_VALUES).join(", ") || "none";
  return omittedCount > 0 ? `${listed} and ${count(omittedCount)} more` : listed;
}

/** Describes the value of a role: a title, a list of titles, or an object with modifiers. */
function formatReference(reference) {
  if (!isObject(reference)) return formatList([reference].flat().map((title) => `“${title}”`));
  const { column, flags, split, equals, except, values } = reference;
  const translations = Object.entries(values ?? {}).map(
    ([cell, meaning]) => `${cell} means ${meaning ?? "unknown"}`,
  );
  return [
    flags ? `one for each column of ${formatReference(flags)}` : formatReference(column),
    except && ` except ${formatReference(except)}`,
    equals !== undefined && `, where it is ${equals}`,
    split && `, split at “${split}”`,
    values && `, where ${formatList(translations)}`,
  ]
    .filter(Boolean)
    .join("");
}

/** Describes `reference` as the value of `role`. For `skip`, it maps titles to cell values. */
function formatRoleValue(role, reference) {
  if (role !== "skip") return formatReference(reference);
  return Object.entries(reference)
    .map(([title, cells]) => `rows where “${title}” is ${formatReference(cells)}`)
    .join(", ");
}

/** Describes all `roles` of one side or joined table, one in each line. */
function formatRoles(roles) {
  const descriptions = Object.entries(roles).map(
    ([role, reference]) => `${getRoleLabel(role)}: ${formatRoleValue(role, reference)}`,
  );
  return descriptions.join("\n") || "not recorded";
}

/** Returns `[label, text]` pairs that describe `mapping`, starting with what a row stands for. */
export function describeMapping({ sides, join, ...roles }) {
  const isGameRows = sides || (join && !["side", "team", "player"].some((role) => role in roles));
  return [
    ["Each row", isGameRows ? "one game" : "a part of a game: a side, a player or an action"],
    ...Object.entries(roles).map(([role, reference]) => [
      capital(getRoleLabel(role)),
      formatRoleValue(role, reference),
    ]),
    ...Object.entries(sides ?? {}).map(([name, side]) => [`Side “${name}”`, formatRoles(side)]),
    ...Object.entries(join ?? {}).map(([name, table]) => [`Table “${name}”`, formatRoles(table)]),
  ];
}

/** Returns one line for each of `mappings`, with the entries that not all of them share. */
export function describeDifferences(mappings) {
  const descriptions = mappings.map((mapping) =>
    describeMapping(mapping).map(([label, text]) => `${label}: ${text}`),
  );
  const isShared = (entry) => descriptions.every((entries) => entries.includes(entry));
  return descriptions.map(
    (entries) =>
      entries.filter((entry) => !isShared(entry)).join("; ") || "Only the columns that all share",
  );
}
