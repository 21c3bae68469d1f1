// Numbers and names as people read them.

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (ratio, digits = 0) =>
  ratio == null ? "–" : `${(100 * ratio).toFixed(digits)}%`;

export function points(edge) {
  const size = Math.abs(100 * edge).toFixed(1);
  return Number(size) ? `${edge < 0 ? "−" : "+"}${size}` : size;
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const inOrder = (a, b) => a.localeCompare(b, "en", { numeric: true });
export const minutes = (seconds) =>
  `${Math.floor(Math.round(seconds) / 60)}:${String(Math.round(seconds) % 60).padStart(2, "0")}`;

export const hash = (text) =>
  [...text]
    .reduce((sum, letter) => Math.imul(sum ^ letter.codePointAt(0), 16777619) >>> 0, 2166136261)
    .toString(36);
