// Matches typed text against names, ignoring case, accents, spaces and punctuation.

const splitWords = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

/** Returns the index of the first rule by which `text` matches `name`, or -1. Lower is better. */
function getMatchRank(name, text) {
  const [words, query] = [splitWords(name), splitWords(text).join("")];
  const key = words.join("");
  if (!query) return name.includes(text) ? 0 : -1;
  return [
    name === text,
    key === query,
    key.startsWith(query),
    words.some((_, index) => words.slice(index).join("").startsWith(query)),
    words.map((word) => word[0]).join("") === query,
    key.includes(query),
  ].indexOf(true);
}

/** Returns the `entries` whose `getName(entry)` matches `text`, best first. The sort is stable. */
export function searchByName(entries, text, getName) {
  return entries
    .map((entry) => ({ entry, rank: getMatchRank(getName(entry), text.trim()) }))
    .filter(({ rank }) => rank >= 0)
    .sort((first, second) => first.rank - second.rank)
    .map(({ entry }) => entry);
}
