"""The result records of openings, and of each opening against each of the opponent's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from mining.analyses.common.openings.baseline import Baseline
from mining.analyses.common.openings.builds import MajorityMove
from mining.analyses.common.openings.pairings import SAMPLE_SIDE_COUNT, Pairing, sort_by_frequency
from mining.analyses.common.openings.variants import VariantRows
from mining.inference.evaluation import (
    GroupEvaluation,
    MeasuredGroups,
    measure_groups,
    shrink_towards_zero,
)
from mining.inference.findings import EXAMPLE_COUNT, Example, create_example
from mining.inference.outcomes import OutcomeCounts
from mining.inference.side_groups import IndexedGroups
from mining.model.counts import round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.games.table import Games
from mining.model.items import Item, Steps
from mining.runtime.array_types import Indices
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Json, declare_field, declare_inline_field, record
from mining.search.encoding import get_action_formatter
from mining.stats.shrinkage import PosteriorSummary
from mining.text import sentences

MAX_LISTED_MOVES = 8  # In an opening's `text` and `steps`.
MAX_QUOTED_VARIANTS = 3


@record
class Timing:
    action: str
    name: str = declare_field("As players say it.")
    occurrence: int
    seconds: float = UNSET
    turn: float = declare_field("In place of seconds, where the clock counts turns.", default=UNSET)
    clock: str
    share: float


@record
class PairingLabel:
    matchup: str | None = declare_field("With `faction` first.")
    faction: str | None = declare_field("Or the seat, where there are no factions.")
    against: str | None


@record
class OpeningDefinition:
    name: str
    played: list[dict[str, Json]] = declare_field("Its definition, as the condition `played`.")


@record
class GroupEstimate:
    """`games` counts sides, so a mirror counts twice if both sides played the opening."""

    outcomes: OutcomeCounts = declare_inline_field()
    win_rate: float = declare_field("A draw counts as half.")
    posterior: PosteriorSummary = declare_inline_field()
    win_rate_low: float = declare_field("Of its 95% interval.")
    win_rate_high: float
    edge: float | None = declare_field("Their win rate, less the baseline's expectation.")


@record
class OpeningVariant:
    """A subset of an opening's games: a line of both sides' moves, or a rare build."""

    name: str
    depth: int = declare_field("1 below the opening. Else it extends the last of a lower depth.")
    played: list[dict[str, Json]] = declare_field("Its definition, as the condition `played`.")
    opponent_played: list[dict[str, Json]] = declare_field("The opponent's moves in a line.")
    outcomes: OutcomeCounts = declare_inline_field()
    share: float = declare_field("Of the same sides as the opening's `share`.")
    selection: GameSelection


@record
class Opening:
    label: PairingLabel = declare_inline_field()
    definition: OpeningDefinition = declare_inline_field()
    results: GroupEstimate = declare_inline_field()
    share: float
    build: list[Timing] = declare_field("Median times of what most of its games have.")
    timings: list[Timing] = declare_field("The same as `build`.")
    steps: Steps = declare_field("A pattern that most of its games contain.")
    examples: list[Example]
    text: str
    rule: str = declare_field("`played` in words.")
    variants: list[OpeningVariant] = declare_field("Their games are included in the opening's.")
    selection: GameSelection


@record
class Meeting:
    """One opening against one of the opponent's."""

    label: PairingLabel = declare_inline_field()
    results: GroupEstimate = declare_inline_field()
    opening: str
    played: list[dict[str, Json]] = declare_field("Its definition.")
    opponent_opening: str
    opponent_played: list[dict[str, Json]] = declare_field("The definition of the opponent's.")
    text: str
    selection: GameSelection


@dataclass(frozen=True)
class PendingRecords[Record: (Opening, Meeting)]:
    """One batch's records without their posteriors, whose prior is fitted to all batches."""

    records: list[Record]
    ranks: list[int]  # The `Pairing.rank` of each record.
    measured: MeasuredGroups | None  # A group for each record. None if there are no records.


def create_pairing_label(pairing: Pairing) -> PairingLabel:
    """Return the result fields that identify `pairing`."""
    return PairingLabel(matchup=pairing.matchup, faction=pairing.faction, against=pairing.against)


def create_opening_definition(pairing: Pairing, leaf_index: int) -> OpeningDefinition:
    """Return the name and the `played` filter of the opening at a leaf of `pairing`'s tree."""
    played = pairing.tree.build_played_filter(leaf_index)
    return OpeningDefinition(name=pairing.opening_names[leaf_index], played=played)


def add_pairing_prefix(sentence: str, pairing: Pairing) -> str:
    """Prefix `sentence` with the match-up of `pairing`, or else with its faction or seat."""
    prefix = pairing.matchup or (pairing.faction and f"As {pairing.faction}")
    return f"{prefix}: {sentence}" if prefix else sentence


@dataclass(frozen=True, eq=False)
class OpeningEvaluator:
    """Builds the result records of openings in the pairings of `baseline`."""

    games: Games
    baseline: Baseline

    def measure_openings(self, budget: Budget) -> PendingRecords[Opening]:
        """Return the openings in view of each pairing, the most played first."""
        entries = [
            (pairing, leaf, rows)
            for pairing in self.baseline.model_sides
            for leaf, rows in pairing.rows_by_leaf.items()
        ]
        groups = [(pairing, rows) for pairing, _, rows in entries]
        measured, estimates = self._measure_groups(groups, budget)
        openings = [
            self._create_opening(*entry, estimate)
            for entry, estimate in zip(entries, estimates, strict=True)
        ]
        return PendingRecords(openings, [pairing.rank for pairing, _ in groups], measured)

    def measure_meetings(
        self, matchups: Sequence[Sequence[Pairing]], budget: Budget
    ) -> PendingRecords[Meeting]:
        """Return the record of each opening against each of the opponent's that it met.

        Each of `matchups` has a pairing for each faction, or one pairing if it is a mirror.
        """
        entries = [
            (pairing, *meeting)
            for matchup in matchups
            for pairing, opposing in zip(matchup, reversed(matchup), strict=True)
            for meeting in _iter_meetings(pairing, opposing)
        ]
        groups = [(pairing, rows) for pairing, _, _, rows in entries]
        measured, estimates = self._measure_groups(groups, budget)
        meetings = [
            _create_meeting(pairing, opening, reply, rows, estimate)
            for (pairing, opening, reply, rows), estimate in zip(entries, estimates, strict=True)
        ]
        return PendingRecords(meetings, [pairing.rank for pairing, _ in groups], measured)

    def _measure_groups(
        self, groups: list[tuple[Pairing, Indices]], budget: Budget
    ) -> tuple[MeasuredGroups | None, list[GroupEstimate]]:
        """Measure `groups`, each some rows of a pairing. The estimates have unknown posteriors."""
        if not groups:
            return None, []
        sides = [self.baseline.model_sides[pairing][rows] for pairing, rows in groups]
        measured = measure_groups(IndexedGroups(self.baseline.null_model, sides), budget)
        return measured, list(map(_create_group_estimate, measured.evaluations))

    def _create_opening(
        self, pairing: Pairing, leaf_index: int, rows: Indices, estimate: GroupEstimate
    ) -> Opening:
        """Build the record of one opening from the `rows` that played it, latest first."""
        moves = pairing.builds.take_rows(rows[:SAMPLE_SIDE_COUNT]).majority_moves
        clock, format_action = self.games.clock, get_action_formatter(self.games)
        build = [
            Timing(
                action=move.action,
                name=format_action(move.action),
                occurrence=move.occurrence,
                seconds=max(0, round(time, 1)) if clock == "seconds" else UNSET,
                turn=max(0, time) if clock == "turns" else UNSET,
                clock=sentences.format_time(time, clock),
                share=round_ratio(move_share),
            )
            for time, move, move_share, _ in moves
        ]
        definition = create_opening_definition(pairing, leaf_index)
        share = len(rows) / pairing.in_view_count
        percent = sentences.format_percent(share) if share >= 0.01 else "under 1%"
        outcomes = sentences.format_outcomes(estimate.outcomes)
        sentence = f"{definition.name} ({percent} of games, {outcomes})."
        if self.games.median_length and build:
            build_order = ", ".join(
                f"{timing.name} {timing.clock}" if move.time >= 0 else timing.name
                for timing, move in zip(build[:MAX_LISTED_MOVES], moves, strict=False)
            )
            sentence += f" {build_order}{'…' if len(build) > MAX_LISTED_MOVES else '.'}"
        variants = [
            self._create_variant(pairing, variant)
            for variant in pairing.tree.find_variants(leaf_index, rows)
        ]
        sentence += _format_variants(variants)
        latest_sides = pairing.sides[rows[:EXAMPLE_COUNT]].tolist()
        return Opening(
            label=create_pairing_label(pairing),
            definition=definition,
            results=estimate,
            share=round_ratio(share),
            build=build,
            timings=build,
            steps=_build_majority_pattern(moves),
            examples=[create_example(self.games, *divmod(side, 2)) for side in latest_sides],
            text=add_pairing_prefix(sentence, pairing),
            rule=pairing.tree.format_rule(leaf_index),
            variants=variants,
            selection=_create_selection(pairing, rows, definition.played, []),
        )

    def _create_variant(self, pairing: Pairing, variant: VariantRows) -> OpeningVariant:
        return OpeningVariant(
            name=variant.name,
            depth=variant.depth,
            played=variant.played,
            opponent_played=variant.opponent_played,
            outcomes=OutcomeCounts.from_sides(pairing.sides[variant.rows], self.games.drawn),
            share=round_ratio(len(variant.rows) / pairing.in_view_count),
            selection=_create_selection(
                pairing, variant.rows, variant.played, variant.opponent_played
            ),
        )


def _create_selection(
    pairing: Pairing, rows: Indices, played: list[Json], opponent_played: list[Json]
) -> GameSelection:
    """Return the games of `rows`, the sides in view that meet `played` and `opponent_played`."""
    query = pairing.query.restrict(played=played, opponent_played=opponent_played)
    if pairing.faction != pairing.against:  # Only a mirror has both sides of a game.
        return query.create_selection(len(rows))
    return query.create_side_selection(pairing.sides[rows])


def finalize_openings(pending: Sequence[PendingRecords[Opening]]) -> list[Opening]:
    """Return the openings of all pairings in `pending`, with their posteriors."""
    return [replace(opening, results=estimate) for opening, estimate in _list_estimates(pending)]


def finalize_meetings(pending: Sequence[PendingRecords[Meeting]]) -> list[Meeting]:
    """Return the meetings of all pairings in `pending`, with their posteriors, also in `text`."""
    meetings = []
    for meeting, estimate in _list_estimates(pending):
        text = meeting.text
        if estimate.posterior.estimate is not None:
            text += f" In new games expect {sentences.format_estimate(estimate.posterior)}."
        meetings.append(replace(meeting, results=estimate, text=text))
    return meetings


def _list_estimates[Record: (Opening, Meeting)](
    pending: Sequence[PendingRecords[Record]],
) -> list[tuple[Record, GroupEstimate]]:
    """Return each record of `pending` with its estimate under one prior, by `Pairing.rank`."""
    evaluations = iter(shrink_towards_zero([entry.measured for entry in pending if entry.measured]))
    ranked = [
        (rank, row, replace(row.results, posterior=next(evaluations).posterior))
        for entry in pending
        for rank, row in zip(entry.ranks, entry.records, strict=True)
    ]
    return [(row, estimate) for _, row, estimate in sorted(ranked, key=itemgetter(0))]


def _format_variants(variants: list[OpeningVariant]) -> str:
    """Return a sentence on the commonest `variants` of depth 1, or "" if there are none."""
    branches = [variant for variant in variants if variant.depth == 1]
    branches.sort(key=lambda variant: -variant.outcomes.games)
    phrases = [
        f"{variant.name} ({sentences.format_count(variant.outcomes.games, 'game')})"
        for variant in branches[:MAX_QUOTED_VARIANTS]
    ]
    return f" Includes {'; '.join(phrases)}." if phrases else ""


def _create_group_estimate(evaluation: GroupEvaluation) -> GroupEstimate:
    """Round `evaluation` to the result fields that openings show."""
    low, high = evaluation.outcomes.compute_interval()
    edge = evaluation.excess_win_rate
    return GroupEstimate(
        outcomes=evaluation.outcomes,
        win_rate=round_ratio(evaluation.outcomes.win_rate),
        posterior=evaluation.posterior,
        win_rate_low=low,
        win_rate_high=high,
        edge=None if edge is None else round_ratio(edge),
    )


def _iter_meetings(
    pairing: Pairing, opposing: Pairing
) -> Iterator[tuple[OpeningDefinition, OpeningDefinition, Indices]]:
    """Yield each opening of `pairing`, each of `opposing` that it met, and the former's rows."""
    order = opposing.sides.argsort()
    opponent_rows = order[opposing.sides.searchsorted(pairing.sides ^ 1, sorter=order)]
    opponent_leaves = opposing.selected_leaf_indices[opponent_rows]
    for leaf, rows in pairing.rows_by_leaf.items():
        definition, replies = create_opening_definition(pairing, leaf), opponent_leaves[rows]
        for reply in sort_by_frequency(replies):
            yield definition, create_opening_definition(opposing, reply), rows[replies == reply]


def _build_majority_pattern(moves: list[MajorityMove]) -> Steps:
    """Greedily chain `moves` into a pattern that more than half of the rows contain.

    Sorting by median time is not enough, because the medians may be in an order that no game has.
    """
    steps: Steps = []
    is_match, last_times = np.array(True), np.array(-np.inf)
    for _, move, _, times in moves:
        item = Item.from_parts(move.action, side="+")
        is_later = is_match & (last_times < times) & (times < np.inf)
        if 2 * np.count_nonzero(is_later) > len(times):
            steps.append([item])
            is_match, last_times = is_later, times
        else:
            is_simultaneous = is_match & (last_times == times)
            if 2 * np.count_nonzero(is_simultaneous) > len(times) and item not in steps[-1]:
                steps[-1], is_match = sorted([*steps[-1], item]), is_simultaneous
        if sum(map(len, steps)) == MAX_LISTED_MOVES:
            break
    return steps


def _create_meeting(
    pairing: Pairing,
    opening: OpeningDefinition,
    reply: OpeningDefinition,
    rows: Indices,
    estimate: GroupEstimate,
) -> Meeting:
    """Build the record of `opening` against the opponent's opening `reply`, in `rows`."""
    win_rate = sentences.format_win_rate(estimate.outcomes)
    sentence = f'"{opening.name}" {win_rate} against "{reply.name}".'
    return Meeting(
        label=create_pairing_label(pairing),
        results=estimate,
        opening=opening.name,
        played=opening.played,
        opponent_opening=reply.name,
        opponent_played=reply.played,
        text=add_pairing_prefix(sentence, pairing),
        selection=_create_selection(pairing, rows, opening.played, reply.played),
    )
