// The draft board. It updates in place and mirrors the draft to the URL, so no keystroke is lost.

import { isOfASide } from "../core/dataset.js";
import { card, fill, h } from "../core/dom.js";
import {
  buildPosition,
  formatSide,
  parseDraft,
  SIDE_INDICES,
  selectEvents,
  serializeDraft,
} from "../core/draft-state.js";
import { runActionsByRole, runDraftAnalysis, sortRoles } from "../core/drafts.js";
import { capital } from "../core/format.js";
import { wayBack } from "../core/place.js";
import { redraw } from "../core/redraw.js";
import { current, remember } from "../core/route.js";
import { filtersOf, partsOf } from "../core/scope.js";
import { takeaway } from "../parts/answer.js";
import {
  renderModelNote,
  renderRecommendations,
  renderWinProbability,
} from "../parts/draft-advice.js";
import { createDraftEditor } from "../parts/draft-editor.js";
import { filters } from "../parts/filters.js";
import { labelled, select } from "../parts/form.js";
import { progress } from "../parts/progress.js";
import { trouble } from "../parts/trouble.js";

const RECOMMENDATION_COUNT = 8;
// A pick excludes the opponent's if fewer than this share of picks are on both sides of a game.
const MAX_EXCLUSIVE_MIRROR_SHARE = 0.005;

/** Returns the URL keys of all filters on a side. The board trains on both sides of each game. */
function listSideFilterKeys({ dataset, state }) {
  const offeredKeys = Object.keys(dataset.attributes).flatMap((name) => [
    `is.${name}`,
    `vs.${name}`,
  ]);
  return [...offeredKeys, ...Object.keys(filtersOf(state))].filter((key) => {
    const [test, name] = partsOf(key);
    return test === "vs" || isOfASide(dataset, name);
  });
}

class DraftBoard {
  #context;
  #sideFilterKeys;
  #editor;
  #filterBar = h("div");
  #probability = h("div.win-probability", { role: "status", "aria-label": "Win probability" });
  #adviceControls = h("div.fields");
  #advice = h("div.stack.draft-advice", { tabindex: -1 });
  #roles = [];
  #isExclusive = true;
  #maxPickCount = Infinity;
  #isLoading = false;

  constructor(context) {
    this.#sideFilterKeys = listSideFilterKeys(context);
    const entries = Object.entries(context.state);
    const state = Object.fromEntries(
      entries.filter(([key]) => !this.#sideFilterKeys.includes(key)),
    );
    this.#context = { ...context, state };
    this.draft = parseDraft(state);
    this.#editor = createDraftEditor(this.#context, this);
  }

  renderView() {
    this.#renderControls();
    const firstAdvice = this.#loadAdvice();
    this.#context.pending.push(firstAdvice);
    // The tier list takes a fit of its own, which must not delay the advice.
    firstAdvice.then(() => this.#context.signal.aborted || this.#loadDraftRules());
    const about = "Type part of a name and press Enter. Select a pick or a ban to remove it.";
    return [
      wayBack(),
      this.#filterBar,
      card(
        { title: "Draft board", about, tools: this.#editor.tools },
        this.#probability,
        this.#editor.element,
      ),
      card({ title: "Recommendations", tools: this.#adviceControls }, this.#advice),
    ];
  }

  /** Returns whether no earlier pick or ban excludes `event`. */
  isAvailable({ sideIndex, kind, action }) {
    if (kind === "pick" && selectEvents(this.draft, sideIndex, kind).length >= this.#maxPickCount)
      return false;
    const allowsRepeat = (other) =>
      other.kind === kind && other.sideIndex !== sideIndex && !this.#isExclusive;
    return this.draft.events.every((other) => other.action !== action || allowsRepeat(other));
  }

  addEvent(event) {
    if (this.isAvailable(event)) this.updateDraft({ events: [...this.draft.events, event] });
  }

  updateDraft(changes) {
    if (this.#context.signal.aborted) return;
    this.draft = { ...this.draft, ...changes };
    remember(serializeDraft(this.draft));
    this.#renderControls();
    this.#loadAdvice();
  }

  #renderControls() {
    this.#editor.update();
    // The links that remove a filter contain the draft.
    redraw(this.#filterBar, filters({ ...this.#context, state: current() }, this.#sideFilterKeys));
    this.#renderAdviceControls();
  }

  #renderAdviceControls() {
    const { draft } = this;
    const renderSelect = (name, label, value, options, convertValue) => {
      const onchange = ({ target }) => this.updateDraft({ [name]: convertValue(target.value) });
      return labelled(label, select({ name, "aria-label": label, onchange }, value, options));
    };
    const sideOptions = SIDE_INDICES.map((index) => [
      String(index),
      formatSide(this.#context.dataset, draft, index),
    ]);
    const roleOptions = [
      ["", "Any open role"],
      ...this.#roles.map((role) => [role, capital(role)]),
    ];
    redraw(this.#adviceControls, [
      renderSelect("advisedIndex", "For", String(draft.advisedIndex), sideOptions, Number),
      (this.#roles.length > 0 || draft.role) &&
        renderSelect("role", "Role", draft.role, roleOptions, String),
    ]);
  }

  /** Reads the roles, and whether both sides can pick one hero, from the tier list. */
  async #loadDraftRules() {
    const context = this.#context;
    try {
      const { job } =
        (await runActionsByRole(context)) ?? (await runDraftAnalysis(context, "actions"));
      const sumRows = (getValue) => job.result.rows.reduce((sum, row) => sum + getValue(row), 0);
      const mirrorCount = sumRows((row) => row.games - (row.selection?.games ?? row.games));
      this.#isExclusive = mirrorCount <= MAX_EXCLUSIVE_MIRROR_SHARE * sumRows((row) => row.games);
      this.#roles = sortRoles(job.result.rows.map((row) => row.by.role));
      this.#renderAdviceControls();
    } catch (error) {
      // The board works without these rules, and `#loadAdvice` reports a failure of the service.
      if (!context.signal.aborted) console.warn(error);
    }
  }

  /** Loads advice until it is for the current draft. One request at a time, so none is canceled. */
  async #loadAdvice() {
    if (this.#isLoading) return;
    this.#setLoading(true);
    let draft;
    do {
      draft = this.draft;
      try {
        await this.#showAdvice(draft);
      } catch (error) {
        if (this.#context.signal.aborted) return;
        fill(this.#probability);
        this.#replaceAdvice(trouble(error, () => this.#loadAdvice()));
      }
    } while (draft !== this.draft);
    this.#setLoading(false);
  }

  #setLoading(isLoading) {
    this.#isLoading = isLoading;
    for (const element of [this.#probability, this.#advice])
      element.ariaBusy = isLoading ? "true" : null;
  }

  #replaceAdvice(...children) {
    if (this.#advice.contains(document.activeElement)) this.#advice.focus({ preventScroll: true });
    fill(this.#advice, children);
  }

  /** Requests and displays the advice for `draft`. Returns early once `draft` is outdated. */
  async #showAdvice(draft) {
    const { dataset } = this.#context;
    const indicator = progress("Training the model");
    if (!this.#advice.hasChildNodes()) fill(this.#advice, indicator.element);
    const onProgress = (job) => {
      if (!this.#advice.contains(indicator.element)) this.#replaceAdvice(indicator.element);
      indicator.onProgress(job);
    };
    const context = { ...this.#context, onProgress };
    const recommendActions = async (sideIndex) => {
      const analysis = await runDraftAnalysis(context, "recommendations", {
        ...buildPosition(dataset, draft, sideIndex),
        role: draft.role || undefined,
        top: RECOMMENDATION_COUNT,
      });
      const pickCount = selectEvents(draft, sideIndex, "pick").length;
      if (!draft.role && pickCount && !analysis.job.result.picks.length)
        this.#maxPickCount = Math.min(this.#maxPickCount, pickCount);
      return analysis;
    };

    // The first job trains the model, and the other two reuse it.
    const { request, job } = await recommendActions(draft.advisedIndex);
    if (draft !== this.draft) return;
    fill(this.#probability, renderWinProbability(dataset, draft, job.result.win_probability));
    const [opponentAnalysis, prediction] = await Promise.all([
      recommendActions(1 - draft.advisedIndex),
      runDraftAnalysis(context, "predict", buildPosition(dataset, draft, draft.advisedIndex)),
    ]);
    if (draft !== this.draft) return;
    const results = { ownResult: job.result, opponentResult: opponentAnalysis.job.result };
    this.#replaceAdvice(
      renderRecommendations(context, draft, results, (event) => this.addEvent(event)),
      renderModelNote(prediction.job.result),
      takeaway(context, request, job),
    );
  }
}

export const renderDraftBoardView = (context) => new DraftBoard(context).renderView();
