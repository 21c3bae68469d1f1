"""Patterns and their win rates as sentences."""

from dataclasses import replace
from typing import NamedTuple

from mining.inference.description import describe_pattern, infer_side_names
from mining.inference.evaluation import GroupEvaluation
from mining.inference.findings import (
    Finding,
    PatternRates,
    SideNames,
    Tally,
    TestResult,
    count_discordant_outcomes,
    reconcile_rates,
)
from mining.inference.sample import AnalysisSample
from mining.model.items import Item, Steps
from mining.runtime.array_types import SideFlags
from mining.text import sentences

NOT_SIGNIFICANT_NOTE = "Only a lead: too few games to be sure."
# The noun for a side whose faction and seat are not known.
GENERIC_SIDE_NOUN = "side"


class SideLabels(NamedTuple):
    """The subjects that a sentence uses for + and -."""

    plus: str
    minus: str = "the opponent"
    # Where no name tells the sides apart, what both are: a faction, or GENERIC_SIDE_NOUN.
    shared_noun: str | None = None

    @classmethod
    def from_shared_noun(cls, noun: str) -> SideLabels:
        """Return the labels of two sides that are both a `noun`: `one Zerg` and `the other`."""
        return cls(f"one {noun}", "the other", noun)

    @property
    def plus_reference(self) -> str:
        """The phrase that refers back to +: `that Zerg` after `one Zerg`, else its name."""
        return f"that {self.shared_noun}" if self.shared_noun else self.plus


def choose_side_labels(sample: AnalysisSample, side_names: SideNames) -> SideLabels:
    """Choose the subjects for + and -: the player or team in view, or else `side_names`."""
    if view_label := sentences.get_view_label(sample.spec.view, sample.games):
        return SideLabels(view_label)
    plus, minus = side_names["+"], side_names["-"]
    if not plus or plus == minus:
        return SideLabels.from_shared_noun(plus or GENERIC_SIDE_NOUN)
    return SideLabels(plus, minus) if minus else SideLabels(plus)


def _format_item(item: Item, sample: AnalysisSample) -> str:
    """Format `item` without its side, as in `Barracks #2 at 1:00-1:30`."""
    if sample.games is None:
        return item.stem
    phrase = item.action
    phrase += f" at level {item.level}" if item.level else ""
    phrase += f" #{item.occurrence}" if item.occurrence else ""
    if item.window is None:
        return phrase
    window = sentences.format_window(item.window, sample.encoding.window, sample.games.clock)
    return f"{phrase} at {window}"


def _format_same_step(sample: AnalysisSample) -> str:
    """Return the suffix for several untimed items in one step, such as ` in the same 30 s`."""
    timeline = sample.untimed.timeline
    if sample.games is None or not timeline:
        return " in the same step"
    if not sample.games.median_length:
        return ""
    if not timeline.window:
        return " at once"
    return f" in the same {sentences.format_duration(timeline.window, timeline.clock)}"


def format_pattern(
    steps: Steps, sample: AnalysisSample, labels: SideLabels, leading_plus: str | None = None
) -> str:
    """Format `steps` as `Serral plays Lair, then the opponent plays Armory`.

    If the sentence starts with the + side, `leading_plus` replaces that one subject.
    """
    sentence, last_side = "", None
    for step in steps:
        # The current subject's items come first, so that the subject changes at most once.
        items = sorted(step, key=lambda item: item.side != (last_side or "+"))
        for index, item in enumerate(items):
            plus = labels.plus if sentence else leading_plus or labels.plus
            if sentence:
                sentence += " and " if index else ", then "
            if item.side != last_side:
                last_side = item.side
                sentence += f"{labels.minus if last_side == '-' else plus} plays "
            sentence += _format_item(item, sample)
        if len(step) > 1 and step[0].window is None:
            sentence += _format_same_step(sample)
    return sentence


def finish_sentence(sentence: str, sample: AnalysisSample, is_significant: bool = True) -> str:
    """Add the match-up as a prefix, a full stop, and a caveat unless `is_significant`."""
    prefix = f"{sample.matchup}: " if sample.matchup else ""
    return f"{prefix}{sentence}." + ("" if is_significant else f" {NOT_SIGNIFICANT_NOTE}")


def describe_by_distinct_action(
    steps: Steps, sample: AnalysisSample, labels: SideLabels
) -> str | None:
    """Name + by an action that - lacks, as in `the side with Syndra`.

    Return None unless the sides share a noun, both act in `steps`, and there is such an action.
    """
    items = [item.remove_window() for step in steps for item in step]
    plus_actions, minus_actions = (
        [_format_item(item, sample) for item in items if item.side == side] for side in "+-"
    )
    distinct_actions = [action for action in plus_actions if action not in minus_actions]
    if not (labels.shared_noun and minus_actions and distinct_actions):
        return None
    return f"the {labels.shared_noun} with {distinct_actions[0]}"


def format_discordant_record(tally: Tally, rates: PatternRates) -> str:
    """Format a pattern's record as `44 of 62 (71%, against 52% expected)`."""
    outcomes = count_discordant_outcomes(tally, rates)
    win_rate, expected = map(sentences.format_percent, (outcomes.win_rate, rates.expected))
    return (
        f"{sentences.format_outcomes(outcomes, verb='')} ({win_rate}, against {expected} expected)"
    )


def format_edge(
    steps: Steps, tally: Tally, rates: PatternRates, sample: AnalysisSample, side_names: SideNames
) -> str:
    """State what + won when the pattern `steps` was played, and the edge to expect in new games."""
    labels = choose_side_labels(sample, side_names)
    action_label, subject = (
        describe_by_distinct_action(steps, sample, labels),
        labels.plus_reference,
    )
    if labels.shared_noun and not any(item.side == "+" for item in steps[0]):
        # The side that acts first is `one side`, so here + is `the other`.
        subject, labels = labels.minus, SideLabels(labels.minus, labels.plus)
    sentence = (
        f"When {format_pattern(steps, sample, labels)}, {action_label or subject} "
        f"won {format_discordant_record(tally, rates)}. "
        f"In new games expect {sentences.format_estimate(rates.posterior)}"
    )
    return finish_sentence(sentence, sample)


def create_edge_finding(
    sample: AnalysisSample,
    steps: Steps,
    match_flags: SideFlags,
    test: TestResult,
    evaluation: GroupEvaluation | None = None,
) -> Finding:
    """Describe the tested pattern `steps`, with a sentence about its edge.

    Pass the pattern's `evaluation` if it is already known.
    """
    evaluation = evaluation or sample.evaluate_pattern(match_flags, steps)
    sequences = sample.get_database_for(steps).sequences
    pattern = describe_pattern(sample, sequences, steps, match_flags, evaluation)
    side_names = infer_side_names(sample, match_flags)
    pattern = replace(pattern, rates=reconcile_rates(pattern.rates, test))
    text = format_edge(steps, pattern.tally, pattern.rates, sample, side_names)
    return Finding(pattern=pattern, test=test, text=text, side_names=side_names)
