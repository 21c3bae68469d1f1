"""The request and the result of `predict`: the win probability of + in games in progress."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Annotated, Self

import numpy as np
from marshmallow.validate import Length
lazy from scipy.special import expit

from mining.analyses.predict.batch import PositionBatch, ResolvedPositions, resolve_positions
from mining.analyses.predict.draft_model import DraftModel, is_draft_data
from mining.analyses.predict.model import StageModel, truncate_sequences
from mining.analyses.predict.position import Position
from mining.analyses.predict.quality import Quality
from mining.analyses.predict.skill import compute_skill_log_odds
from mining.analyses.predict.training import MAX_TRAINING_GAMES, TrainingSet
from mining.io.export.results import format_result_csv
from mining.model.counts import round_ratio
from mining.model.games.table import NEEDS_GAMES, Dataset, Games
from mining.model.items import Item, Steps, compute_dual_steps
from mining.runtime.array_types import FloatArray, Indices, Mask
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Json, declare_field, record, set_schema_name

MAX_CONTRIBUTIONS = 10
MAX_POSITIONS = 10_000


@set_schema_name("Mover")
@record
class Contribution:
    steps: Steps
    log_odds: float


@record
class Prediction:
    win_probability: float = declare_field("A draw counts as half.")


@record
class PredictResult:
    """With `positions` it has only `predictions`, and otherwise all the other fields."""

    win_probability: float = declare_field("A draw counts as half.", default=UNSET)
    baseline_probability: float = declare_field(
        "From the match-up and the seat alone.", default=UNSET
    )
    step: int = UNSET
    ignored: list[str] = declare_field("Actions that the model does not use.", default=UNSET)
    patterns: list[Contribution] = declare_field("What moved the chance.", default=UNSET)
    quality: Quality = UNSET
    predictions: list[Prediction] = declare_field("In the order of `positions`.", default=UNSET)


@record
class Predict(Position):
    """Estimate who wins, from the game so far"""

    csv_list_names = ()

    positions: Annotated[list[Json], Length(1, MAX_POSITIONS)] = declare_field(
        "Many games: objects, each with its own events, side, until, players and teams.",
        default=UNSET,
    )

    @classmethod
    def format_result_as_csv(cls, result: Json) -> bytes:
        """Return a row for each of the `predictions` of `result`, or else `result` as one row."""
        lists = {"predictions": Prediction} if "predictions" in result else {}
        return format_result_csv(result, lists).encode()

    def check(self) -> None:
        """Raise InvalidSpec unless the request has either one position or `positions`."""
        if self.positions is UNSET:
            super().check()
            return
        names = "events", "steps", "side", "until", "players", "teams"
        self.reject_fields(
            "It does not go with `positions`, each of which has its own fields.",
            **{name: getattr(self, name) for name in names},
        )

    def resolve(self, data: Dataset) -> Self:
        """As `Position.resolve`. Encoded sequences take no `positions`."""
        if not isinstance(data, Games):
            self.reject_fields(NEEDS_GAMES, positions=self.positions)
        return super().resolve(data)

    def resolve_positions(self, games: Games) -> ResolvedPositions:
        """Validate `positions`, or else the single position, against `games`."""
        if self.positions is UNSET:
            return super().resolve_positions(games)
        assert self.encoding
        return resolve_positions(self.positions, games, self.encoding, "positions.{index}.{name}")

    def run(self, data: Dataset, budget: Budget) -> PredictResult:
        """Predict the positions with the models of `data`, which are trained if not cached."""
        batch = self.encode_batch(data)
        rows_by_attributes: dict[tuple[str, ...], list[int]] = {}
        for row, lineup in enumerate(batch.lineups):
            rows_by_attributes.setdefault(tuple(lineup), []).append(row)
        log_odds = np.zeros(len(batch.steps))
        for attributes, row_list in rows_by_attributes.items():
            all_rows = np.array(row_list)
            for model, rows in self._iter_models(data, attributes, batch, all_rows, budget):
                log_odds[rows] = _compute_log_odds(model, batch, rows, budget)
        probabilities = [round_ratio(value) for value in expit(log_odds).tolist()]
        if self.positions is not UNSET:
            return PredictResult(predictions=[Prediction(win_probability=p) for p in probabilities])
        baseline_log_odds, contributions = _explain_position(model, batch, budget)
        played = {item.remove_window().stem for item in batch.sequences.alphabet.items}
        is_untimed_draft = isinstance(model, DraftModel) and (batch.sequences.first < 0).all()
        assert model.quality
        return PredictResult(
            win_probability=probabilities[0],
            baseline_probability=round_ratio(float(expit(baseline_log_odds))),
            step=0 if is_untimed_draft else int(batch.steps[0]),
            ignored=sorted(played - {action.stem for action in model.actions}),
            patterns=contributions,
            quality=model.quality,
        )

    def _iter_models(
        self,
        data: Dataset,
        skill_attributes: tuple[str, ...],
        batch: PositionBatch,
        rows: Indices,
        budget: Budget,
    ) -> Iterator[tuple[DraftModel | StageModel, Indices]]:
        """Yield each model that applies to some of the `rows` of `batch`, with those rows.

        Only the stages of those rows are trained, and each is cached separately.
        """
        if is_draft_data(data, self.encoding):
            yield self.get_or_train_draft_model(data, skill_attributes, budget), rows
            return

        @cache
        def load_training_set() -> TrainingSet:
            training_data = self.load_training_data(data, skill_attributes, MAX_TRAINING_GAMES)
            return TrainingSet.from_sample(*training_data)

        attributes = list(skill_attributes)
        horizons = self.get_or_train_model(
            list[int], lambda: load_training_set().horizons, [attributes, "horizons"], data, budget
        )
        row_stages = np.searchsorted(np.array(horizons, np.int64), batch.steps[rows])
        stage_indices: list[int] = np.unique(row_stages).tolist()
        trained_stages: dict[int, StageModel] = {}

        def train_stage(index: int) -> StageModel:
            if not trained_stages:  # The first cache miss also trains the later stages, in threads.
                remaining_indices = stage_indices[stage_indices.index(index) :]
                trained_stages.update(load_training_set().train_stages(remaining_indices, budget))
            return trained_stages[index]

        for index in stage_indices:
            train = partial(train_stage, index)
            stage = self.get_or_train_model(StageModel, train, [attributes, index], data, budget)
            yield stage, rows[row_stages == index]


def _compute_log_odds(
    model: DraftModel | StageModel, batch: PositionBatch, rows: Indices, budget: Budget
) -> FloatArray:
    """Return the log-odds of + in the positions at `rows` of `batch`."""
    offsets = compute_skill_log_odds(model.skills, [batch.lineups[row] for row in rows.tolist()])
    if isinstance(model, StageModel):
        return _build_stage_features(model, batch, rows, budget) @ np.array(model.weights) + offsets
    picks = model.mark_picks(batch.sequences.take(rows))
    bans = model.mark_bans([batch.banned_names[row] for row in rows.tolist()])
    return model.compute_log_odds(picks, bans, batch.seat_contrasts[rows], offsets)


def _build_stage_features(
    stage: StageModel, batch: PositionBatch, rows: Indices, budget: Budget
) -> FloatArray:
    """Return the design matrix of `stage` for the positions at `rows` of `batch`."""
    sequences = batch.sequences.take(rows).project_onto_items(stage.actions)
    truncated = truncate_sequences(sequences, batch.steps[rows])
    return stage.build_features(truncated, batch.seat_contrasts[rows], budget)


def _explain_position(
    model: DraftModel | StageModel, batch: PositionBatch, budget: Budget
) -> tuple[float, list[Contribution]]:
    """Return the baseline log-odds and the largest contributions of a `batch` of one."""
    if isinstance(model, DraftModel):
        picks = model.mark_picks(batch.sequences)
        [features] = model.build_fixed_features(picks, batch.seat_contrasts)
        contributions = _list_draft_contributions(model, picks)
        return float(features @ np.array(model.baseline_weights)), contributions
    [features] = _build_stage_features(model, batch, np.arange(1), budget)
    terms, baseline_count = features * np.array(model.weights), len(model.baseline_weights)
    return float(features[:baseline_count] @ np.array(model.baseline_weights)), list(
        _iter_contributions(model, features[baseline_count:], terms[baseline_count:])
    )


def _list_draft_contributions(model: DraftModel, picks: Mask) -> list[Contribution]:
    """Return the picks and the pairs of picks with the largest log-odds, in one draft's `picks`."""
    sides, indices = np.nonzero(picks[:, 0])
    items: list[Item] = [
        model.actions[index].replace_side("+-"[side])
        for side, index in zip(sides.tolist(), indices.tolist(), strict=True)
    ]
    signs, terms = 1 - 2 * sides, np.zeros((len(items), len(items)))
    paired = np.flatnonzero(indices < model.pair_matrices.shape[1])
    first, second = np.ix_(paired, paired)
    kinds = (sides[first] != sides[second]).astype(np.int64)
    terms[first, second] = model.pair_matrices[kinds, indices[first], indices[second]]
    np.fill_diagonal(terms, np.array(model.action_weights)[indices])
    log_odds: FloatArray = np.triu(terms * signs[:, None]).ravel()
    largest: list[int] = np.argsort(-np.abs(log_odds), kind="stable")[:MAX_CONTRIBUTIONS].tolist()
    return [
        Contribution(
            steps=[sorted({items[member] for member in divmod(index, len(items))})],
            log_odds=round_ratio(float(log_odds[index])),
        )
        for index in largest
        if log_odds[index]
    ]


def _iter_contributions(
    stage: StageModel, features: FloatArray, terms: FloatArray
) -> Iterator[Contribution]:
    """Yield the actions and patterns with the largest log-odds, each for the side that played it.

    `features`, and their weighted `terms`, are the counts, the log counts and the patterns. An
    action's two terms are summed, and it belongs to the side that played it more often.
    """
    action_count = len(stage.actions)
    count_terms, log_count_terms, pattern_terms = np.split(terms, [action_count, 2 * action_count])
    log_odds, signs = np.r_[count_terms + log_count_terms, pattern_terms], features[action_count:]
    all_steps = [[[action]] for action in stage.actions] + stage.patterns
    count = min(MAX_CONTRIBUTIONS, np.count_nonzero(log_odds))
    for index in np.argsort(-np.abs(log_odds), kind="stable")[:count]:
        steps = all_steps[index] if signs[index] > 0 else compute_dual_steps(all_steps[index])
        yield Contribution(steps=steps, log_odds=round_ratio(log_odds[index]))
