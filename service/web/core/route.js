// The URL's fragment holds the whole view, so that a link shows the same to anyone.

import { Problem } from "./api.js";

export const current = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// `row` marks a place in one view, so no link hands it on.
export function link({ row, ...state }) {
  const given = Object.entries(state).filter(([, value]) => value != null);
  return `#${new URLSearchParams(given)}`;
}

let isUpdateRequested = false;

/** Marks the next render as an update by one of the view's own controls. */
export const requestUpdate = () => (isUpdateRequested = true);

/** Returns whether `requestUpdate` was called since the last call of this function. */
export function consumeUpdateRequest() {
  const wasRequested = isUpdateRequested;
  isUpdateRequested = false;
  return wasRequested;
}

export function refresh() {
  requestUpdate();
  dispatchEvent(new Event("hashchange"));
}

export function go(state) {
  requestUpdate();
  // An empty fragment reads as "", and setting it fires no event.
  if (link(state) === (location.hash || "#")) refresh();
  else location.hash = link(state);
}

// Changes the URL, and not the view.
export function remember(changes) {
  const { row, ...state } = { ...current(), ...changes };
  const place = row ? `&${new URLSearchParams({ row })}` : "";
  history.replaceState(history.state, "", link(state) + place);
}

export function parsed(json) {
  try {
    return JSON.parse(json);
  } catch {
    throw new Problem({ detail: "This link is incomplete. Open it again from a list." });
  }
}
