import { send } from "../core/api.js";
import { h } from "../core/dom.js";
import { action } from "./trouble.js";

const KEPT_MS = 60_000;

// A link could not carry the API key.
export async function saveResponse(name, path) {
  const href = URL.createObjectURL(await (await send(path)).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

export const download = (label, name, path) => action(label, () => saveResponse(name, path));
