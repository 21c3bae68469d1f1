// The draft board's controls: each side's team, picks and bans.

import { spoken } from "../core/dataset.js";
import { button, fill, h, row } from "../core/dom.js";
import {
  EVENT_KINDS,
  formatSeat,
  listSeats,
  SIDE_INDICES,
  selectEvents,
  swapSides,
} from "../core/draft-state.js";
import { createTeamOptionLoader, hasTeamNames, listActionOptions } from "../core/drafts.js";
import { createCombobox } from "./combobox.js";

/**
 * Returns `{tools, element, update}`: the buttons and the inputs that edit the draft of `board`.
 *
 * `board` has the current `draft`, and the methods `isAvailable(event)`, `addEvent(event)` and
 * `updateDraft(changes)`. `update` redraws the draft. It keeps the inputs, so typing can continue.
 */
export function createDraftEditor(context, board) {
  const { dataset } = context;
  const actionOptions = listActionOptions(dataset);
  const loadTeamOptions = createTeamOptionLoader(context);

  const createTeamInput = (sideIndex) =>
    createCombobox({
      name: `team-${sideIndex}`,
      label: `${formatSeat(dataset, sideIndex)} team`,
      placeholder: "An average team",
      loadOptions: async () =>
        (await loadTeamOptions()).filter(({ value }) => value !== board.draft.teams[1 - sideIndex]),
      onSelect: (team) => board.updateDraft({ teams: board.draft.teams.with(sideIndex, team) }),
    });

  function createSlot(sideIndex, kind) {
    const label = `${formatSeat(dataset, sideIndex)} ${kind}`;
    const { element: input } = createCombobox({
      name: `${kind}-${sideIndex}`,
      label,
      placeholder: "Type a hero",
      loadOptions: () =>
        actionOptions.map((option) => ({
          ...option,
          isUnavailable: !board.isAvailable({ sideIndex, kind, action: option.value }),
        })),
      onSelect: (action) => board.addEvent({ sideIndex, kind, action }),
    });
    const list = h(`ul.drafted.${kind}`, { "aria-label": `${label}s`, tabindex: -1 });
    return { sideIndex, kind, input, list };
  }

  function renderEvent(event, index, list) {
    const name = spoken(dataset, event.action);
    const removeEvent = () => {
      board.updateDraft({ events: board.draft.events.filter((other) => other !== event) });
      const buttons = list.querySelectorAll("button");
      (buttons[Math.min(index, buttons.length - 1)] ?? list).focus();
    };
    const content = [h("span", {}, name), h("span.soft", {}, "×")];
    return h("li", {}, button(content, removeEvent, { "aria-label": `Remove ${name}` }));
  }

  const teamInputs = hasTeamNames(dataset) ? SIDE_INDICES.map(createTeamInput) : [];
  const slotsBySide = SIDE_INDICES.map((index) =>
    EVENT_KINDS.map((kind) => createSlot(index, kind)),
  );
  const createTrimButton = (label, endIndex) =>
    button(label, () => board.updateDraft({ events: board.draft.events.slice(0, endIndex) }));
  const trimButtons = [createTrimButton("Undo", -1), createTrimButton("Clear", 0)];

  function update() {
    for (const [index, input] of teamInputs.entries()) input.setValue(board.draft.teams[index]);
    for (const { sideIndex, kind, list } of slotsBySide.flat()) {
      const events = selectEvents(board.draft, sideIndex, kind);
      fill(
        list,
        events.map((event, index) => renderEvent(event, index, list)),
      );
    }
    for (const control of trimButtons)
      control.ariaDisabled = board.draft.events.length ? null : "true";
  }

  // The inputs precede all lists in the DOM, so that Tab moves directly from one to the next.
  const renderRow = (part) =>
    slotsBySide.map((slots, index) =>
      h(
        `div.draft-side.side-${index}`,
        {},
        slots.map((slot) => slot[part]),
      ),
    );
  return {
    tools: row(
      listSeats(dataset).length > 0 &&
        button("Swap sides", () => board.updateDraft(swapSides(board.draft))),
      trimButtons,
    ),
    element: h(
      "div.draft-editor",
      {},
      teamInputs.map((input) => input.element),
      renderRow("input"),
      renderRow("list"),
    ),
    update,
  };
}
