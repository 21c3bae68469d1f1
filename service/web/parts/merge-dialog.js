// The dialog that shows which games a merge of two players would move, before it is applied.

import { button, h, note, row } from "../core/dom.js";
import { count, counted } from "../core/format.js";
import { renderGamesLink } from "./count-link.js";
import { table } from "./table.js";

const MAX_LISTED_VALUES = 5;

function formatValues(values, totalCount = values.length) {
  const listed = values.slice(0, MAX_LISTED_VALUES);
  const omittedCount = totalCount - listed.length;
  return (listed.join(", ") || "–") + (omittedCount ? ` and ${count(omittedCount)} more` : "");
}

function formatDateRange({ first_date, last_date }) {
  const days = [first_date, last_date].filter(Boolean).map((date) => date.slice(0, 10));
  return [...new Set(days)].join(" to ") || "–";
}

/** Returns whether `candidate` starts checked: it must move one name, and no unrelated account. */
function isPreselected(candidate, candidates) {
  return candidate.name_count === 1 && (candidate.is_shared || candidates.length === 1);
}

function describeCandidate(candidate, { player, alias }) {
  if (candidate.kind === "name") {
    const accounts = formatValues(candidate.accounts, candidate.account_count);
    const details = candidate.account_count && `${counted(candidate.account_count, "account")}: `;
    return [`Every game of ${alias}`, details ? details + accounts : null];
  }
  const details = candidate.is_shared ? `Also used by ${player}` : `Never used by ${player}`;
  return [`Account ${candidate.accounts[0]}`, details];
}

function renderEvidenceTable(context, preview, checkboxes) {
  function renderHeading(evidence) {
    if (!checkboxes.has(evidence)) {
      const accounts = formatValues(evidence.accounts, evidence.account_count);
      return [
        h("strong", {}, `${preview.player} now`),
        evidence.account_count > 0 && h("small.under", {}, `Accounts: ${accounts}`),
      ];
    }
    const [label, details] = describeCandidate(evidence, preview);
    return [
      h("label", {}, checkboxes.get(evidence), label),
      details && h("small.under", {}, details),
    ];
  }
  const formatNames = (evidence) => formatValues(evidence.names, evidence.name_count);
  const renderLink = (evidence) =>
    renderGamesLink(context, evidence.selection, { about: formatNames(evidence) });
  const rows = [preview.current, ...preview.candidates].filter(Boolean);
  return table(
    [
      ["Merge", renderHeading],
      ["Played as", formatNames],
      ["Games", renderLink, ".number"],
      rows.some((evidence) => evidence.first_date) && ["Dates", formatDateRange, ".tight"],
      rows.some((evidence) => evidence.factions.length) && [
        "Factions",
        (evidence) => formatValues(evidence.factions),
      ],
    ],
    rows,
  );
}

/**
 * Shows `preview`, the response of `GET /aliases/preview`, in a modal dialog.
 *
 * Resolves to the candidates that the user confirmed, or to an empty array on cancellation.
 */
export function selectMergeCandidates(context, preview) {
  const { player, alias, candidates } = preview;
  const checkboxes = new Map(
    candidates.map((candidate) => [
      candidate,
      h("input", { type: "checkbox", checked: isPreselected(candidate, candidates) }),
    ]),
  );
  const listSelected = () => candidates.filter((candidate) => checkboxes.get(candidate).checked);
  const mergeButton = button("Merge", () => dialog.close("merge"), { class: "primary" });
  function updateMergeButton() {
    mergeButton.disabled = listSelected().length === 0;
  }
  const title = `Count games of ${alias} as ${player}’s?`;
  const dialog = h(
    "dialog.merge",
    { "aria-label": title, onchange: updateMergeButton },
    h("h2", { tabindex: -1, autofocus: true }, title),
    note(
      candidates.some((candidate) => candidate.kind === "account") &&
        "Several people can have one name, so choose the accounts that are this player’s. ",
      "Only the checked rows are merged, and you can undo it.",
    ),
    renderEvidenceTable(context, preview, checkboxes),
    row(
      button("Cancel", () => dialog.close()),
      mergeButton,
    ),
  );
  updateMergeButton();
  document.body.appendChild(dialog).showModal();
  const { promise, resolve } = Promise.withResolvers();
  const closeDialog = () => dialog.close();
  addEventListener("hashchange", closeDialog);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", closeDialog);
    dialog.remove();
    resolve(dialog.returnValue === "merge" ? listSelected() : []);
  });
  return promise;
}
