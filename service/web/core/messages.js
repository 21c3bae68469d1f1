// Formats API problems for display. The API words a remedy in terms of request fields, so the page
// selects its own sentence, which names its controls, by `remedy.code` and `remedy.values`.

const OPTION_REMEDIES = new Map([
  ["charset", "Choose its text encoding."],
  ["dates", "Choose the order of dates."],
  ["time_unit", "Choose the unit of times."],
  ["columns", "Choose a reading, or edit the mapping."],
  ["on_conflict", "Or choose what to do if a game has changed."],
]);

const REMEDY_FORMATTERS = new Map([
  [
    "shrink_job",
    () => "Raise “Least games”, or lower “Most actions”, or look at less of each game.",
  ],
  ["raise_min_games", () => "Choose a match-up or another filter."],
  [
    "keep_action",
    ({ action }) =>
      `To search for “${action}”, set “Actions” to “Everything” under “More settings”.`,
  ],
  ["replace_dataset", () => "Use another name, or replace it."],
  ["set_option", ({ option }) => OPTION_REMEDIES.get(option)],
]);

/**
 * Returns the text to display for `problem`: an API problem, a job's `error`, or any `Error`.
 *
 * The text is `cause` followed by the page's sentence for `remedy`. If the page has no sentence for
 * it, the text is `detail`, which includes the API's own remedy.
 */
export function formatProblem(problem) {
  const { cause, detail, remedy } = problem;
  if (!detail) return problem.message;
  if (!cause) return detail;
  if (!remedy) return cause;
  const remedyText = REMEDY_FORMATTERS.get(remedy.code)?.(remedy.values ?? {});
  return remedyText ? `${cause} ${remedyText}` : detail;
}
