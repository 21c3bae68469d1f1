// Asks what to do about a name that is taken, or that cannot be one.

import { hasGames, nounOf } from "../core/dataset.js";
import { button, h, row } from "../core/dom.js";
import { counted } from "../core/format.js";
import { labelled } from "../parts/form.js";
import { isReplays } from "./files.js";

const NAME = "[A-Za-z0-9_][A-Za-z0-9_.\\-]{0,99}";
const RULE = "Use up to 100 letters, digits, _, . and -, and do not start with . or -.";

export const isName = (name) => new RegExp(`^${NAME}$`).test(name);
export const nameInput = (more) => h("input", { pattern: NAME, title: RULE, ...more });

// Promises a `choice` or another `name`, or nothing if the files are to be skipped.
export const askForName = (line, { name, files, isEncoded }, stored) =>
  new Promise((resolve) => {
    const other = nameInput({ required: true });
    const onsubmit = (event) => (event.preventDefault(), resolve({ name: other.value }));
    const canAdd = stored && hasGames(stored) && !isEncoded;
    // An import can only add. Deleting first would lose the dataset if the import then failed.
    const canReplace = stored && !isReplays(files[0]);
    const problem = stored
      ? `${name} is already stored, with ${counted(stored.sequences, nounOf(stored))}.`
      : `${name} cannot be a name. ${RULE}`;
    line.show(
      h("p", {}, problem),
      row(
        canAdd && button("Add to it", () => resolve({ choice: "add" }), { class: "primary" }),
        canReplace && button("Replace it", () => resolve({ choice: "replace" })),
        button("Skip", () => resolve(null)),
      ),
      h(
        "form.fields",
        { onsubmit },
        labelled("Other name", other),
        h("button", {}, "Use this name"),
      ),
    );
  });
