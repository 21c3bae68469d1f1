"""What the rows of one match-up are counted and tested with. The entry point is `get_model`."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache

from mining.inference.draft_actions import ROLE, index_bans, index_picks_by_role
from mining.inference.first_times import FirstTimes
from mining.inference.groups import SideGroup, StratifiedSample
from mining.inference.matchup_samples import SampleLoader
from mining.inference.parts.side_actions import MAX_ACTION_COUNT, SideActions
from mining.inference.priors import PatternPrior
from mining.inference.sample import AnalysisSample
from mining.inference.side_groups import SideGroups
from mining.model.games.column import DictionaryColumn
from mining.model.games.table import Dataset
from mining.runtime.array_types import Codes, Mask
from mining.runtime.arrays import factorize
from mining.runtime.machine import get_available_memory
from mining.stats.logistic import MAX_DIRECT_SOLVE_COLUMNS
from mining.stats.null_model import NullModel

MAX_ROWS = 20_000
MAX_CACHE_BYTES_PER_DATASET = min(2**30, get_available_memory() // 16)
# Estimates of a model's size: for each game, each pick or ban, and each pair of fitted actions.
_BYTES_PER_GAME, _BYTES_PER_ENTRY, _BYTES_PER_ACTION_PAIR = 120, 18, 8


class OwnerLabels(NamedTuple):
    """A side's owner is its faction, or else its seat. A covariate class determines both owners."""

    names: list[str]  # Empty for an unknown owner.
    # By side and covariate class: 2 * the owner's index in `names` + whether the game was drawn.
    labels: list[Codes]

    @classmethod
    def from_column(cls, column: DictionaryColumn, null_model: NullModel) -> OwnerLabels:
        """Label the classes of `null_model` by `column`, which has the owners by game and side."""
        codes, indices = factorize(column.codes.take(null_model.classes.examples, 0).ravel())
        labels = [2 * indices[side::2] + null_model.by_class.is_draw for side in (0, 1)]
        return cls([column.values[code] for code in codes.tolist()], labels)


@dataclass(frozen=True, eq=False)
class MatchupModel:
    """It has no reference to the dataset, which the cache would otherwise keep alive."""

    matchup: str | None
    groups: list[SideGroup] | None  # None for one group of all sides.
    picks_by_role: dict[str | None, FirstTimes]
    bans: FirstTimes | None
    has_actions: Mask  # Whether each game has an action at any time, unlike a walkover.
    recorded_side_mask: Mask | None
    owners: OwnerLabels
    has_factions: bool
    null_model: NullModel
    prior: PatternPrior | None  # Of single actions. None if no side played one.
    actions: SideActions  # Of the parts model.
    action_groups: SideGroups | None  # Of `actions`. None without `prior`.

    @classmethod
    def from_sample(cls, sample: AnalysisSample, by: Sequence[str]) -> MatchupModel:
        """Index the actions of `sample`, group its sides by the attributes `by`, and fit it."""
        picks_by_role = index_picks_by_role(sample) if ROLE in by else None
        attribute_names = [name for name in by if name != ROLE or picks_by_role is None]
        sample = StratifiedSample.from_sample(sample, attribute_names)
        groups = (
            sample.group_sides_in_view(MAX_ROWS) if by or sample.encoded.views is not None else None
        )
        index = sample.action_index
        if picks_by_role is None:
            picks_by_role = {None: FirstTimes.from_index(index, sample.untimed.timeline)}
        if sample.games is None:
            has_actions = np.diff(index.flags.indptr) > 0
        else:
            has_actions = (sample.games.event_counts > 0)[sample.game_indices]
        prior = sample.fit_single_action_prior()
        return cls(
            matchup=sample.matchup,
            groups=groups,
            picks_by_role=picks_by_role,
            bans=index_bans(sample),
            has_actions=has_actions,
            recorded_side_mask=sample.recorded_side_mask,
            owners=OwnerLabels.from_column(sample.faction_or_seat_column, sample.null_model),
            has_factions=bool(sample.faction_codes.any()),
            null_model=sample.null_model,
            prior=prior,
            action_groups=sample.prior_cache.action_groups if prior else None,
            actions=sample.side_actions,
        )

    def estimate_bytes(self) -> int:
        """Return the approximate size of all arrays of the model."""
        indexes = [index for index in (*self.picks_by_role.values(), self.bans) if index]
        action_count = min(max(len(index.items) for index in indexes), MAX_ACTION_COUNT)
        return (
            _BYTES_PER_GAME * len(self.has_actions)
            + sum(_BYTES_PER_ENTRY * index.flags.nnz for index in indexes)
            + sum(index.times.nbytes for index in indexes if index.times is not None)
            + _BYTES_PER_ACTION_PAIR * max(action_count, MAX_DIRECT_SOLVE_COLUMNS) ** 2
        )


_caches: WeakKeyDictionary[Dataset, LRUCache[tuple[str, str | None], MatchupModel]] = (
    WeakKeyDictionary()
)
_lock = threading.Lock()


def get_model(
    data: Dataset, spec_key: str, loader: SampleLoader, by: Sequence[str]
) -> MatchupModel:
    """Return the model of `loader`'s match-up, cached while `data` lives.

    `spec_key` identifies the selection, the encoding, the null model's terms and `by`.
    """
    key = spec_key, loader.matchup
    with _lock:
        cache = _caches.setdefault(
            data, LRUCache(MAX_CACHE_BYTES_PER_DATASET, MatchupModel.estimate_bytes)
        )
        model = cache.get(key)
    if model is None:
        model = MatchupModel.from_sample(loader.load(), by)
        if model.estimate_bytes() <= cache.maxsize:
            with _lock:
                cache[key] = model
    return model
