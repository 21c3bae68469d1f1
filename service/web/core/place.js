// Keeps the user's place: the link that was followed, the scroll position, and the way back.

import { anchor, h } from "./dom.js";
import { hash } from "./format.js";
import { consumeUpdateRequest, current, remember, requestUpdate } from "./route.js";

const SETTLED_MS = 150;
const main = document.querySelector("main");
const idOf = (link) => hash(link.getAttribute("href"));
const keep = (more) => history.replaceState({ ...history.state, ...more }, "");
let [origin, previous, scrolling] = [undefined, {}, 0];

history.scrollRestoration = "manual";

addEventListener("scroll", () => {
  clearTimeout(scrolling);
  // While a view loads, the position is not the user's.
  scrolling = setTimeout(() => main.ariaBusy || keep({ y: scrollY }), SETTLED_MS);
});

main.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  if (!link) return;
  if (link.closest("nav")) {
    if (!link.closest(".back") && link.hash !== location.hash) requestUpdate();
    return;
  }
  remember({ row: idOf(link) });
  keep({ y: scrollY });
  origin = location.hash;
});

// A step within a view, as to a longer pattern or another filter, keeps its way back.
// Returns whether the view is updated in place, by one of its own controls.
export function arrive() {
  const { dataset, view } = current();
  const isStep = previous.view === view;
  const isInPlace = consumeUpdateRequest() && isStep && previous.dataset === dataset;
  if (!history.state) keep({ back: isStep ? previous.back : origin });
  [origin, previous] = [undefined, { dataset, view, back: history.state.back, isStep }];
  return isInPlace;
}

function mark(link) {
  (link.closest("tr, li") ?? link).classList.add("picked");
  link.focus({ preventScroll: true });
}

export function returnToPlace({ isInPlace, hasFocus }) {
  if (isInPlace) keep({ y: scrollY });
  if (hasFocus) return;
  const row = !isInPlace && current().row;
  const link = row && [...main.querySelectorAll("a[href^='#']")].find((a) => idOf(a) === row);
  if (link) mark(link);
  // So that the next step is one key away.
  else if (previous.isStep) main.querySelector("[data-resume]")?.focus();
  if (isInPlace) return;
  if (history.state?.y != null) scrollTo(0, history.state.y);
  else if (link) link.scrollIntoView({ block: "center" });
}

// Goes to a view, and in it to the link that leads to `target`.
export function openAt(view, target) {
  history.pushState(null, "", `${view}&row=${hash(target)}`);
  dispatchEvent(new Event("hashchange"));
}

// To where the user came from, or after a shared link to `otherwise`.
export function wayBack(otherwise) {
  const href = history.state?.back ?? otherwise;
  return href && h("nav.back", { "aria-label": "Back" }, anchor(href, "← Back"));
}
