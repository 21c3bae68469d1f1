"""The request fields that `predict` and `recommendations` share: a game in progress."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
from marshmallow.validate import Range

from mining.analyses.common.model_cache import ModelCache
from mining.analyses.common.request import Analysis, require_sides
from mining.analyses.predict.batch import (
    MAX_TIME,
    PositionBatch,
    ResolvedPositions,
    compute_position_seat_contrasts,
    resolve_positions,
)
from mining.analyses.predict.draft_model import DraftModel
from mining.analyses.predict.draft_training import train_draft_model
from mining.analyses.predict.skill import SkillDesign
from mining.analyses.predict.training import MAX_STAGES, MIN_TRAINING_GAMES
from mining.inference.sample import AnalysisSample
from mining.io.readers.nested import from_lists
from mining.model.alphabet import Alphabet
from mining.model.filters.selection import Filter, Selection
from mining.model.games.table import NEEDS_GAMES, Dataset, Games
from mining.model.sequences import Sequences
from mining.runtime.arrays import compute_row_ids
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Json, Name, declare_field, record, require_positive
from mining.schema.serialization import decode_json, deserialize, serialize, to_json_value
from mining.schema.validation import OneOrMore
from mining.search.encoding import Encoding, choose_default_window
from mining.search.spec import DataSelection

_MAX_CACHED_MODELS = 8
_draft_model_cache = ModelCache(_MAX_CACHED_MODELS)
# A model of timed games has an entry for each stage, and one for the horizons.
_stage_cache = ModelCache(_MAX_CACHED_MODELS * (MAX_STAGES + 1))


@record
class Event:
    side: Literal["+", "-"] = declare_field("+ is the side whose chance is asked for.")
    time: Annotated[float, Range(-MAX_TIME, MAX_TIME)] = declare_field(
        "In seconds or turns. A pick has none.", default=UNSET
    )
    action: Name
    value: float = declare_field("For a level.", default=UNSET)
    kind: Name = declare_field("ban for a ban. Else only for a name of two kinds.", default=UNSET)


@record
class Position(Analysis):
    """An analysis of a game in progress, by a model that is trained on the selected games."""

    events: list[Event] = declare_field("What has happened so far.", default=UNSET)
    steps: list[Json] = declare_field("The same, as a sequence in the json format.", default=UNSET)
    until: Annotated[float, require_positive(MAX_TIME)] = declare_field(
        "The time asked about, in seconds or turns: that of the last event.", default=UNSET
    )
    view: Filter | None = declare_field("It learns only from games with such a side.", default=None)
    side: Name = declare_field("The seat of +. In turns, who moved first tells it.", default=UNSET)
    players: dict[Literal["+", "-"], OneOrMore] = declare_field(
        'Who plays, such as {"+": ["Serral"], "-": ["Maru"]}.', default=UNSET
    )
    teams: dict[Literal["+", "-"], Name] = declare_field(
        'Which teams play, such as {"+": "T1", "-": "Gen.G"}.', default=UNSET
    )

    def check(self) -> None:
        """Raise InvalidSpec unless exactly one of `events` and `steps` is set."""
        if (self.events is UNSET) == (self.steps is UNSET):
            raise InvalidSpec.from_field("events", "Give either events or steps.")

    def resolve(self, data: Dataset) -> Self:
        """Return a copy with the model's encoding and canonical action names, or raise."""
        spec = super(Position, self._choose_encoding(data)).resolve(data)
        if (
            len(spec.select_games(data).games if isinstance(data, Games) else data)
            < MIN_TRAINING_GAMES
        ):
            raise InvalidSpec.from_field(
                "dataset", f"Too few games: a model needs {MIN_TRAINING_GAMES} or more."
            )
        if isinstance(data, Games):
            spec.resolve_positions(data)
            if self.events is not UNSET:
                resolve_action = data.name_resolver.resolve_action
                events = [replace(e, action=resolve_action(e.action)) for e in self.events]
                return replace(spec, events=events)
        else:
            self.reject_fields(f"{NEEDS_GAMES} Send steps.", events=self.events, until=self.until)
            self.reject_fields(NEEDS_GAMES, side=self.side, players=self.players, teams=self.teams)
        if self.steps is UNSET:
            return spec
        self.reject_fields("It goes with events. Steps have their own times.", until=self.until)
        position = from_lists([self.steps])
        if position.names and not position.sided:
            raise InvalidSpec.from_field("steps", "Every item needs a side: add + or -.")
        canonical_names = {
            name: spec.resolve_item_name("steps", name, data, must_be_kept=False, is_whole=True)
            for name in position.names
        }
        return replace(spec, steps=_rename_items(self.steps, canonical_names))

    def _choose_encoding(self, data: Dataset) -> Self:
        """Return a copy with the encoding defaults of a model, or raise InvalidSpec."""
        require_sides(data)
        if not isinstance(data, Games):
            return self
        encoding = self.encoding or Encoding()
        if encoding.until:
            raise InvalidSpec.from_field("encoding.until", "Give the time asked about as `until`.")
        # The stages account for time. Windows in item names would only make counts sparser.
        window = encoding.window or choose_default_window(data)
        return replace(
            self, encoding=replace(encoding.fill_defaults(Encoding(timed=False)), window=window)
        )

    def resolve_positions(self, games: Games) -> ResolvedPositions:
        """Validate the request's position against `games`. With `steps`, it has no events."""
        assert self.encoding
        fields = {name: getattr(self, name) for name in ("side", "until", "players", "teams")}
        document = {name: value for name, value in fields.items() if value is not UNSET}
        document["events"] = to_json_value(self.events or [])
        return resolve_positions([to_json_value(document)], games, self.encoding, "{name}")

    def encode_batch(self, data: Dataset) -> PositionBatch:
        """Return the request's positions, encoded as the model's training games are."""
        if self.steps is UNSET:
            assert isinstance(data, Games) and self.encoding
            return self.resolve_positions(data).encode_batch(data, self.encoding)
        position = from_lists([self.steps])
        actions = data.action_names if isinstance(data, Games) else frozenset()
        position = replace(position, alphabet=Alphabet(position.names, True, None, actions))
        seat_contrasts, lineups = np.zeros(1), [dict[str, Any]()]
        if isinstance(data, Games):
            position, resolved = _move_items_to_windows(position), self.resolve_positions(data)
            seat_contrasts = compute_position_seat_contrasts(data, position, resolved.seat_codes)
            lineups = resolved.lineups
        step = max(len(self.steps), int(position.last.max(initial=0)))
        return PositionBatch(position, np.array([step]), seat_contrasts, [[]], lineups)

    def load_training_data(
        self, data: Dataset, skill_attributes: Sequence[str], max_game_count: int | None = None
    ) -> tuple[AnalysisSample, SkillDesign]:
        """Return the selected games, or the last `max_game_count`, and their skill columns.

        A model has skill terms only for `skill_attributes`, so it is calibrated without others.
        """
        spec = self._training_spec
        if isinstance(data, Games):  # The model is antisymmetric, so it needs no view.
            game_indices = spec.select_games(data).games[-(max_game_count or 0) :]
            sample = AnalysisSample.from_selection(data, spec, Selection(game_indices, None))
        else:
            sample = AnalysisSample.from_dataset(data, spec)
        return sample, SkillDesign.from_sample(sample, skill_attributes)

    @property
    def _training_spec(self) -> DataSelection:
        return DataSelection(where=self.where, view=self.view, encoding=self.encoding)

    def get_or_train_model[Model](
        self,
        model_type: type[Model],
        train: Callable[[], Model],
        key_parts: Sequence[object],
        data: Dataset,
        budget: Budget,
    ) -> Model:
        """Return a model from this process's cache, from `budget`'s cache, or from `train`.

        `key_parts` distinguish it from the other models of the same games and encoding.
        """

        def decode_model(content: bytes) -> Model:
            return deserialize(model_type, decode_json(content))

        key = serialize([self._training_spec, *key_parts], sort_keys=True)
        cache = _draft_model_cache if model_type is DraftModel else _stage_cache
        return cache.get_or_fit(
            data, key, budget, lambda: msgspec.json.encode(train()), decode_model
        )

    def get_or_train_draft_model(
        self, data: Dataset, skill_attributes: Sequence[str], budget: Budget
    ) -> DraftModel:
        """Return the model of the selected drafts, with skill terms for `skill_attributes`."""

        def train() -> DraftModel:
            return train_draft_model(*self.load_training_data(data, skill_attributes), budget)

        return self.get_or_train_model(DraftModel, train, [list(skill_attributes)], data, budget)


def _rename_items(steps: Any, canonical_names: dict[str, str]) -> Any:
    """Return the nested JSON `steps` with each item name mapped through `canonical_names`."""
    if isinstance(steps, dict):
        return steps | {"items": _rename_items(steps["items"], canonical_names)}
    if isinstance(steps, list):
        return [_rename_items(step, canonical_names) for step in steps]
    return canonical_names.get(steps, steps)


def _move_items_to_windows(position: Sequences) -> Sequences:
    """Return `position` with each item that names a window moved to that window's step."""
    windows = [item.window or 0 for item in position.alphabet.items]
    window = np.array(windows, np.int64)[position.item]
    first, last = (np.where(window, window, step) for step in (position.first, position.last))
    return Sequences.from_coded_events(
        position.alphabet, 1, compute_row_ids(position.offsets), position.item, first, last
    )
