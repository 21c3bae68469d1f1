// Shows the view that the URL names.

import { call, datasetPath } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { arrive, returnToPlace } from "./core/place.js";
import { discardDrafts, redraw } from "./core/redraw.js";
import { current } from "./core/route.js";
import { loading } from "./parts/progress.js";
import { trouble } from "./parts/trouble.js";
import { datasets } from "./views/datasets.js";
import { countActiveJobs, jobs } from "./views/jobs.js";
import { heading, viewOf } from "./views/tabs.js";

const [main, head] = ["main", "#dataset"].map((selector) => document.querySelector(selector));
let showing = new AbortController();

// A view gets a context: the `dataset`'s summary, the URL's `state`, a `signal` that aborts when
// it is left, and `pending`, to which it adds the promises of parts that are still loading.
async function content(context) {
  const { state, signal } = context;
  if (!state.dataset) {
    fill(head);
    return (state.view === "jobs" ? jobs : datasets)(context);
  }
  const dataset = await call(datasetPath(state.dataset), { signal }).catch((error) => {
    if (!signal.aborted) fill(head);
    throw error;
  });
  const view = viewOf(dataset, state.view);
  const whole = { ...context, dataset, state: { ...state, view: view.name } };
  fill(head, heading(whole, view));
  return view.show(whole);
}

async function render() {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const [state, pending] = [current(), []];
  const isInPlace = arrive();
  if (!isInPlace) discardDrafts();
  document.title = [state["is.player"], state.dataset, "Stratmine"].filter(Boolean).join(" · ");
  main.setAttribute("aria-busy", "true");
  if (!main.querySelector("section, .filters")) fill(main, loading());
  const shown = await content({ state, signal, pending }).catch(
    (error) => signal.aborted || h("section.card", {}, trouble(error)),
  );
  if (signal.aborted) return;
  const restoreState = redraw(main, shown, { isInPlace });
  const hasFocus = () => document.activeElement !== main && main.contains(document.activeElement);
  if (!hasFocus()) {
    main.focus({ preventScroll: true });
    if (!isInPlace) scrollTo(0, 0);
  }
  countActiveJobs();
  // A part may add further parts to `pending` while it loads.
  while (pending.length) {
    const parts = pending.splice(0);
    await Promise.allSettled(parts.map((part) => part.then(() => signal.aborted || restoreState())));
  }
  if (signal.aborted) return;
  main.removeAttribute("aria-busy");
  returnToPlace({ isInPlace, hasFocus: hasFocus() });
}

addEventListener("hashchange", render);
addEventListener("jobactive", countActiveJobs);
render();
