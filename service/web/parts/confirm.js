import { button, h, note, row } from "../core/dom.js";

// Asks before something is lost for good.
export function confirmed(question, consequence, verb) {
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("h2", {}, question),
    note(consequence),
    row(
      button("Keep it", () => dialog.close()),
      button(verb, () => dialog.close("yes"), { class: "danger" }),
    ),
  );
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
