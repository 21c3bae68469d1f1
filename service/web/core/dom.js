// Builds elements. Text only ever goes in as text.

const SVG = new Set(["svg", "g", "line", "circle", "rect", "text"]);

// An attribute is an event's handler if it starts with "on", and a CSS variable if with "--".
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = SVG.has(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const note = (...text) => h("p.soft", {}, text);
export const row = (...children) => h("div.row", {}, children);
export const anchor = (href, ...text) => h("a", { href }, text);
export const badge = (text, kind) => h("span.badge", { class: kind }, text);
export const button = (label, onclick, more = {}) =>
  h("button", { type: "button", onclick, ...more }, label);

export const empty = (title, ...advice) => h("div.empty", {}, h("h3", {}, title), note(advice));

export const card = ({ title, about, tools }, ...body) =>
  h(
    "section.card",
    {},
    title && h("div.title", {}, h("div", {}, h("h2", {}, title), about && note(about)), tools),
    body,
  );

export const figures = (...pairs) =>
  h(
    "dl.figures",
    {},
    pairs
      .filter(Boolean)
      .map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

// Links of which one is the current: each a label, an address, and whether it is.
export const pills = (name, links) =>
  h(
    "nav.pills",
    { "aria-label": name },
    links.map(([label, href, isCurrent]) =>
      h("a", { href, "aria-current": isCurrent && "true", "data-resume": isCurrent }, label),
    ),
  );
