// A part of a view that loads by itself.

import { curl } from "../core/api.js";
import { fill, h, row } from "../core/dom.js";
import { download } from "./download.js";
import { progress } from "./progress.js";
import { trouble } from "./trouble.js";

// `load` gets the context, and gives elements.
export function answer(context, doing, load) {
  const { element, onProgress } = progress(doing);
  const area = h("div.stack.answer", {}, element);
  context.pending.push(
    load({ ...context, onProgress }).then(
      (shown) => fill(area, shown),
      (error) => context.signal.aborted || fill(area, trouble(error)),
    ),
  );
  return area;
}

const DOWNLOAD_FORMATS = [
  { label: "CSV", format: "csv", extension: "csv" },
  { label: "Markdown", format: "markdown", extension: "md" },
  { label: "HTML", format: "html", extension: "html" },
];

function renderDownloadButtons(dataset, job) {
  const miningKind = job.spec.min_confidence == null ? "patterns" : "rules";
  const stem = `${dataset.name}-${job.kind === "mine" ? miningKind : job.kind}`;
  const exportPath = `v1/jobs/${job.id}/export`;
  return row(
    DOWNLOAD_FORMATS.map(({ label, format, extension }) =>
      download(`Download ${label}`, `${stem}.${extension}`, `${exportPath}?format=${format}`),
    ),
  );
}

// The same answer, to take away.
export const takeaway = ({ dataset }, request, job) =>
  h(
    "div.takeaway",
    {},
    h("details", {}, h("summary", {}, "The same with curl"), h("pre", {}, curl(request))),
    job && renderDownloadButtons(dataset, job),
  );
