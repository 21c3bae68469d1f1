// Where files are dropped or chosen.

import { button, h, note, row } from "../core/dom.js";
import { droppedFiles } from "./files.js";
import { add } from "./uploads.js";

export function picker(label, onFiles, { folder, ...more } = {}) {
  const onchange = () => {
    if (input.files.length) onFiles([...input.files]);
    input.value = "";
  };
  const input = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    webkitdirectory: folder,
    onchange,
  });
  return [input, button(label, () => input.click(), more)];
}

// `target` says, at the time of a drop, where its files go.
export function dropZone(title, about, target, ...fields) {
  const review = h("input", { type: "checkbox" });
  const send = (files) => add(files, { ...target(), reviews: review.checked });
  const hover = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
  };
  async function ondrop(event) {
    hover(false)(event);
    send(await droppedFiles(event.dataTransfer));
  }
  const zone = h(
    "div.drop",
    { ondragover: hover(true), ondragleave: hover(false), ondrop },
    h("h3", {}, title),
    note(about),
    row(
      picker("Choose files", send, { class: "primary" }),
      picker("Choose a folder", send, { folder: true }),
    ),
    row(fields, h("label.inline", {}, review, "Preview tables first")),
  );
  return zone;
}
