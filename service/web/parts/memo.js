// The Overview's card that downloads the balance memo for the current filters.

import { card, fill, h, row } from "../core/dom.js";
import { question, run } from "../core/jobs.js";
import { filtersOf, scopeOf } from "../core/scope.js";
import { saveResponse } from "./download.js";
import { progress } from "./progress.js";
import { action } from "./trouble.js";

const FORMATS = [
  { label: "HTML", format: "html", extension: "html" },
  { label: "Markdown", format: "markdown", extension: "md" },
];

/** Returns the memo's request. It has no `view`, so filters on a side select games in `where`. */
function buildMemoRequest(context) {
  const { where, view } = scopeOf(context);
  return question(context, "report", where || view ? { where: { ...where, ...view } } : {});
}

async function downloadMemo(context, { format, extension }, statusArea) {
  const { element, onProgress } = progress("Writing the memo");
  fill(statusArea, element);
  try {
    const job = await run(buildMemoRequest(context), { ...context, onProgress });
    const filename = `${context.dataset.name}-memo.${extension}`;
    await saveResponse(filename, `v1/jobs/${job.id}/export?format=${format}`);
  } catch (error) {
    if (!context.signal.aborted) throw error;
  } finally {
    element.remove();
  }
}

export function renderMemoCard(context) {
  const statusArea = h("div.memo-status");
  const isFiltered = Object.keys(filtersOf(context.state)).length > 0;
  const scope = isFiltered ? "both sides of the games that these filters select" : "all games";
  const buttons = FORMATS.map((format) =>
    action(`Memo as ${format.label}`, () => downloadMemo(context, format, statusArea)),
  );
  return card(
    {
      title: "Balance memo",
      about: `Match-ups, tier list, findings and the last patch in one file, for ${scope}.`,
      tools: row(buttons),
    },
    statusArea,
  );
}
