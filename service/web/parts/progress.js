// What a job is doing, and for how long it has.

import { button, fill, h } from "../core/dom.js";
import { count, minutes, percent } from "../core/format.js";
import { cancel } from "../core/jobs.js";
import { trouble } from "./trouble.js";

export const loading = () => progress("Loading").element;

export function statusOf(job, doing, seconds) {
  if (job.status === "queued") return `Waiting for other jobs to end · ${minutes(seconds)}`;
  const { files } = job.spec;
  const done =
    job.kind === "replays"
      ? `about ${count(Math.floor(job.progress * files))} of ${count(files)} files`
      : job.progress > 0 && percent(job.progress);
  return [doing, done, minutes(seconds)].filter(Boolean).join(" · ");
}

export function progress(doing) {
  const started = Date.now();
  const [text, bar] = [h("span", {}, doing), h("progress", { "aria-label": doing })];
  let stop;
  const onclick = () => Promise.resolve(stop()).catch((error) => fill(element, trouble(error)));
  const stopper = button("Cancel", onclick, { hidden: true });
  const element = h("div.progress", {}, bar, text, stopper);
  function show(words, fraction, onCancel) {
    fill(text, words);
    if (fraction > 0) bar.value = fraction;
    else bar.removeAttribute("value");
    [stop, stopper.hidden] = [onCancel, false];
  }
  const onProgress = (job) =>
    show(statusOf(job, doing, (Date.now() - started) / 1000), job.progress, () => cancel(job));
  return { element, show, onProgress };
}
