// Asks for confirmation before games are added to a dataset of what seems to be another game.

import { button, h, note, row } from "../core/dom.js";

// Fewer distinct actions than this may be disjoint from the stored ones by chance.
const MIN_DISTINCT_ACTIONS = 5;
const MAX_SHARED_FRACTION = 0.1;
const EXAMPLE_COUNT = 5;

const listActions = (dataset) => Object.values(dataset.actions ?? {}).flat();
const formatExamples = (actions) => `${actions.slice(0, EXAMPLE_COUNT).join(", ")}, …`;

/** Shows the mismatch in the report `line`. Resolves to whether to add the games anyway. */
function confirmMismatch(line, dataset, newGamesText) {
  const { promise, resolve } = Promise.withResolvers();
  line.show(
    h(
      "p",
      { role: "alert" },
      `These games share almost no actions with ${dataset.name}. Are they of the same game?`,
    ),
    note(`New: ${newGamesText}`),
    note(`Stored: ${formatExamples(listActions(dataset))}`),
    row(
      button("Skip", () => resolve(false), { class: "primary" }),
      button("Add them anyway", () => resolve(true)),
    ),
  );
  return promise;
}

/** Resolves to whether to append a table to `dataset`, given the `preview` from its dry run. */
export async function confirmTableAppend(line, dataset, preview) {
  const storedActions = new Set(listActions(dataset));
  const events = (preview.sample_games ?? []).flatMap((game) => game.events);
  const newActions = new Set(events.map((event) => event.action));
  const isMismatch =
    !dataset.truncated?.actions &&
    newActions.size >= MIN_DISTINCT_ACTIONS &&
    newActions.intersection(storedActions).size <= MAX_SHARED_FRACTION * newActions.size;
  return !isMismatch || confirmMismatch(line, dataset, formatExamples([...newActions]));
}

/** Resolves to whether to add replays to `dataset`. They have no dry run, but all have buildings. */
export async function confirmReplayAppend(line, dataset) {
  const isMismatch =
    !dataset.actions?.building && listActions(dataset).length >= MIN_DISTINCT_ACTIONS;
  return !isMismatch || confirmMismatch(line, dataset, "StarCraft II replays");
}
