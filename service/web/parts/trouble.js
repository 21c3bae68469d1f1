// What went wrong, and the way on.

import { Problem, hasKey, send, setKey } from "../core/api.js";
import { button, fill, h, note } from "../core/dom.js";
import { formatProblem } from "../core/messages.js";
import { refresh } from "../core/route.js";

// Asking again would not change these.
const LASTING = ["invalid_spec", "invalid_data", "not_found", "conflict", undefined];
const KEY_REJECTED = "That key was not accepted. Check it, and enter it again.";

export const needsKey = (error) => ["unauthorized", "forbidden"].includes(error.code);

export function trouble(error, retry = refresh) {
  if (!(error instanceof Problem)) console.error(error);
  if (needsKey(error)) return keyForm(error, retry);
  return h(
    "div.problem",
    { role: "alert", class: error.code === "canceled" && "mild" },
    h("p", {}, formatProblem(error)),
    !LASTING.includes(error.code) && button("Try again", () => retry()),
  );
}

function keyForm(error, retry) {
  const input = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
  });
  // The stored key is replaced only by one that the service accepts.
  async function onsubmit(event) {
    event.preventDefault();
    const key = input.value.trim();
    try {
      await send("v1/jobs?limit=1", { key });
    } catch (problem) {
      fill(explanation, problem.code === "unauthorized" ? KEY_REJECTED : formatProblem(problem));
      return input.select();
    }
    setKey(key);
    retry();
  }
  const reason =
    error.code === "forbidden"
      ? "This key may only read. Changing data takes a key that may write."
      : hasKey()
        ? KEY_REJECTED
        : "Ask whoever runs this service for a key. It is kept in this tab only.";
  const explanation = note(reason);
  return h(
    "div.stack",
    {},
    h("div", { role: "alert" }, h("h3", {}, "A key is needed"), explanation),
    h(
      "form.fields",
      { onsubmit },
      h("label", {}, "API key", input),
      h("button.primary", {}, "Use key"),
    ),
  );
}

// A button that does one thing at a time, and shows only its latest failure.
export function action(label, work, more = {}) {
  const failure = h("div.failure");
  async function onclick({ detail: clicks } = {}) {
    if (control.ariaDisabled || clicks > 1) return;
    control.ariaDisabled = "true";
    fill(failure);
    await work().catch((error) =>
      fill(failure, trouble(error, onclick)).scrollIntoView({ block: "nearest" }),
    );
    control.ariaDisabled = null;
  }
  const control = button(label, onclick, more);
  return h("div.action", {}, control, failure);
}
