"""A pattern's result record: its counts, rates, examples and the names of its sides."""

import numpy as np

from mining.inference.evaluation import GroupEvaluation
from mining.inference.factions import MIN_FACTION_PURITY
from mining.inference.findings import (
    EXAMPLE_COUNT,
    Match,
    PatternDescription,
    PatternRates,
    SideNames,
    create_example,
)
from mining.inference.matching import find_earliest_matches, unpack_side_flags
from mining.inference.sample import AnalysisSample
from mining.model.counts import round_ratio
from mining.model.items import Steps
from mining.model.sequences import Sequences
from mining.runtime.array_types import Codes, IntArray, Mask, SideFlags
from mining.schema.records import UNSET
from mining.search.timeline import Timeline


def match_and_describe(sample: AnalysisSample, steps: Steps) -> PatternDescription:
    """Match, evaluate and describe the pattern `steps`, which was mined in the sided `sample`."""
    sequences = sample.get_database_for(steps).sequences
    match_flags = sample.match_pattern(steps)
    evaluation = sample.evaluate_pattern(match_flags, steps)
    return describe_pattern(sample, sequences, steps, match_flags, evaluation)


def describe_pattern(
    sample: AnalysisSample,
    sequences: Sequences,
    steps: Steps,
    match_flags: SideFlags,
    evaluation: GroupEvaluation | None,
    example_count: int = EXAMPLE_COUNT,
) -> PatternDescription:
    """Build the record that analyses show of the pattern `steps`.

    `sequences` are the sample's games in the pattern's encoding, with at least its items.
    `match_flags` has shape (game_count,). `evaluation` is None for data without sides.
    """
    side_mask, timeline = unpack_side_flags(match_flags), sample.get_database_for(steps).timeline
    games = np.flatnonzero(match_flags != 0)
    game_count, examples = len(games), list(sample.iter_latest_sides(side_mask, example_count))
    if sample.games is None or not sample.games.timed_actions:
        # Without times, any one match has the typical end.
        games = np.union1d(games[:1], np.array([game for game, _ in examples], np.int64))
    matched_flags, match_times = find_earliest_matches(
        sequences.take(games), steps, sample.spec.gaps
    )
    typical_end = UNSET
    if timeline:
        rows, sides = np.divmod(np.flatnonzero(unpack_side_flags(matched_flags)), 2)
        ends = timeline.compute_end_times(games[rows], match_times[rows, sides, -1])
        typical_end = round_ratio(np.median(ends)) if len(ends) else None
    return PatternDescription(
        tally=sample.count_support(steps, match_flags),
        steps=steps,
        rates=evaluation.to_rates() if evaluation else PatternRates(),
        games=game_count,
        matchup=sample.matchup or UNSET,
        players=_count_players(sample, side_mask) if sample.sequences.sided else UNSET,
        typical_end=typical_end,
        examples=[
            _create_match(sample, game, side, match_times[games.searchsorted(game), side], timeline)
            for game, side in examples
        ],
    )


def infer_side_names(sample: AnalysisSample, match_flags: SideFlags) -> SideNames:
    """Name + and - by the faction, or else the seat, that each had in nearly all matches.

    `match_flags` has shape (game_count,). A side with no such faction or seat gets None.
    """
    opponent_name = None
    if sample.sequences.sided:
        side_indices = np.flatnonzero(unpack_side_flags(match_flags))
        for column in filter(None, (sample.faction_column, sample.seat_column)):
            codes = column.codes.ravel()
            plus_code = find_dominant_code(codes[side_indices])
            minus_name = column.values[find_dominant_code(codes[side_indices ^ 1])] or None
            if plus_code:
                return {"+": column.values[plus_code], "-": minus_name}
            opponent_name = opponent_name or minus_name
    return {"+": None, "-": opponent_name}


def find_dominant_code(codes: Codes) -> int:
    """Return the code that makes up at least MIN_FACTION_PURITY of `codes`, or 0 if none does."""
    counts = np.bincount(codes, minlength=1)
    return int(counts.argmax()) if counts.max() >= MIN_FACTION_PURITY * len(codes) else 0


def _count_players(sample: AnalysisSample, side_mask: Mask) -> int | None:
    """Count the distinct players of the sides in `side_mask`. None if the games name no players."""
    roster = sample.player_roster
    return int(np.count_nonzero(roster.count_members(side_mask)[1:])) if roster else None


def _create_match(
    sample: AnalysisSample, game: int, side: int, step_times: IntArray, timeline: Timeline | None
) -> Match:
    """Build an example of a match in one game, with `step_times` also on the games' clock."""
    example = create_example(sample.games or sample.sequences, int(sample.game_indices[game]), side)
    if not timeline:
        return Match(example=example, times=step_times.tolist())
    start_times = timeline.compute_start_times(game, step_times).tolist()
    return Match(example=example, times=step_times.tolist(), **{timeline.clock: start_times})
