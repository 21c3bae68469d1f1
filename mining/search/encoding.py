"""The `encoding` field of a spec, and its effective values for a dataset."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from marshmallow import ValidationError, fields
from marshmallow.validate import OneOf

from mining.model.games.clock import (
    DEFAULT_WINDOW_SECONDS,
    compute_default_opening,
    compute_default_window,
)
from mining.model.games.events import BAN, LEVEL
from mining.model.games.table import Games
from mining.model.items import Item
from mining.runtime.array_types import Mask
from mining.runtime.errors import InvalidSpec, Remedy, format_suggestions
from mining.runtime.native import Gaps
from mining.schema.records import (
    UNSET,
    Names,
    declare_field,
    get_set_fields,
    record,
    require_positive,
)
from mining.schema.validation import StrictFloat
from mining.starcraft.profile import PRESET_DESCRIPTION, detect_profile
from mining.starcraft.vocabulary import PRESETS, choose_default_preset

DEFAULT_BIN_COUNT, MAX_BIN_COUNT = 5, 1000
_PICK = "pick"

# A number of quantile bins, or explicit bin edges.
BinRule = int | list[float]


def _check_bins(bins: Any) -> None:
    """Raise ValidationError unless `bins` is a valid BinRule, or a dict of them."""
    for rule in bins.values() if isinstance(bins, dict) else [bins]:
        if type(rule) is int and 1 <= rule <= MAX_BIN_COUNT:
            continue
        edges: Any = fields.List(StrictFloat()).deserialize(rule) if isinstance(rule, list) else []
        if not 0 < len(edges) < MAX_BIN_COUNT or edges != sorted(set(edges)):
            raise ValidationError(
                f"Give a count up to {MAX_BIN_COUNT}, rising edges, or either by action."
            )


@record
class Encoding:
    """Which events of a game become items, and how those are named and grouped into steps."""

    preset: Annotated[str, OneOf(["all", *PRESETS])] = declare_field(
        PRESET_DESCRIPTION, default=UNSET
    )
    window: Annotated[float, require_positive(1e15)] | None = declare_field(
        "Seconds or turns in a step. Without one, each turn or each distinct time is a step.",
        default=UNSET,
    )
    until: Annotated[float, require_positive(1e16)] | None = declare_field(
        "Only actions before this time.", default=UNSET
    )
    timed: bool = declare_field(
        "Put the window in the item's name (true, where there are sides).", default=UNSET
    )
    occurrences: bool = declare_field(
        "Number each side's repeats of an action (false).", default=UNSET
    )
    kinds: Names = declare_field("Kinds to keep (all but level and ban).", default=UNSET)
    ignore: Names = declare_field("Actions to drop.", default=UNSET)
    bins: Annotated[BinRule | dict[str, BinRule], _check_bins] = declare_field(
        "For levels: a count (5), edges, or either by action.", default=UNSET
    )

    def fill_defaults(self, defaults: Encoding) -> Encoding:
        """Return this encoding with each UNSET field taken from `defaults`."""
        return replace(defaults, **get_set_fields(self))

    def resolve(self, games: Games) -> Encoding:
        """Return the effective encoding for `games`, with every field set, or raise InvalidSpec.

        An explicit field overrides the preset, which overrides the defaults.
        """
        kinds, actions = {kind for kind, _ in games.actions[1:]}, games.action_names
        requested = self._normalize_action_names(games)
        requested._check_names(games, kinds)
        merged = requested.fill_defaults(self._get_preset_defaults(games, kinds))
        # A level has a duration, so it needs steps of equal length.
        needs_window = merged.timed or (games.sided and LEVEL in merged.kinds)
        window = merged.window or (choose_default_window(games) if needs_window else None)
        encoding = replace(
            merged,
            kinds=sorted(kinds.intersection(merged.kinds)),
            ignore=sorted(actions.intersection(merged.ignore)),
            window=window and _normalize_number(window),
            until=merged.until and _normalize_number(merged.until),
        )
        if (kinds - {BAN} or self.kinds) and not encoding.compute_action_mask(games).any():
            raise InvalidSpec.from_field(
                "encoding", f"It keeps no action. The games' kinds are {', '.join(sorted(kinds))}."
            )
        if self.bins not in (UNSET, DEFAULT_BIN_COUNT) and LEVEL not in encoding.kinds:
            raise InvalidSpec.from_field(
                "encoding.bins", "It applies to the kind level, which `kinds` lacks."
            )
        return encoding

    def _get_preset_defaults(self, games: Games, kinds: set[str]) -> Encoding:
        """Return the value of each field under `preset`, for `games` with the action `kinds`."""
        preset = self.preset or choose_default_preset(kinds)
        defaults = Encoding(
            preset=preset,
            window=None,
            until=None,
            timed=games.sided,
            occurrences=False,
            kinds=list(kinds - {LEVEL, BAN} or kinds - {BAN}),
            ignore=[],
            bins=DEFAULT_BIN_COUNT,
        )
        if preset in PRESETS:
            defaults = replace(defaults, **get_set_fields(PRESETS[preset]))
        return defaults

    def get_nondefault_fields(self, games: Games) -> dict[str, Any]:
        """Return the fields from which `resolve` restores this resolved encoding of `games`."""
        kinds = {kind for kind, _ in games.actions[1:]}
        defaults = self._get_preset_defaults(games, kinds)
        defaults = replace(
            defaults,
            preset=choose_default_preset(kinds),
            window=defaults.window or (choose_default_window(games) if self.timed else None),
            kinds=sorted(kinds.intersection(defaults.kinds)),
            ignore=sorted(games.action_names.intersection(defaults.ignore)),
        )
        return {
            name: value
            for name, value in get_set_fields(self).items()
            if value != getattr(defaults, name)
        }

    def _normalize_action_names(self, games: Games) -> Encoding:
        """Return the encoding with the actions in `ignore` and `bins` named as in `games`."""
        resolve_action, bins = games.name_resolver.resolve_action, self.bins
        if isinstance(bins, dict):
            bins = {resolve_action(name): rule for name, rule in bins.items()}
        ignore = self.ignore and list(map(resolve_action, self.ignore))
        return replace(self, ignore=ignore, bins=bins)

    def _check_names(self, games: Games, kinds: set[str]) -> None:
        """Raise InvalidSpec if `kinds`, `ignore` or `bins` has a name that no game has."""
        level_actions = {name for kind, name in games.actions if kind == LEVEL}
        for field, requested_names, known_names in (
            ("kinds", self.kinds or (), kinds),
            ("ignore", self.ignore or (), games.action_names),
            ("bins", self.bins if isinstance(self.bins, dict) else (), level_actions),
        ):
            for name in set(requested_names) - known_names:
                suggestions = format_suggestions(name, sorted(known_names))
                raise InvalidSpec.from_field(
                    f"encoding.{field}", f"No game has {name!r}. {suggestions}"
                )

    def to_untimed(self, gaps: Gaps) -> Encoding:
        """Return the encoding for patterns whose items have no window.

        Steps follow the exact event order, unless `gaps` or levels are measured in windows.
        """
        keeps_window = not self.timed or gaps != Gaps() or LEVEL in self.kinds
        return replace(self, timed=False, window=self.window if keeps_window else None)

    def compute_action_mask(self, games: Games) -> Mask:
        """Return which action codes pass `kinds` and `ignore`, shape (len(games.actions),)."""
        kinds, ignored = set(self.kinds), set(self.ignore)
        return np.array([kind in kinds and name not in ignored for kind, name in games.actions])

    def check_encodable(self, item: Item, games: Games, field: str) -> None:
        """Raise InvalidSpec for `field` if no item that this encoding produces can match `item`."""
        kinds = {games.actions[code][0] for code in games.codes_by_action[item.action]}
        kinds = set() if item.action in self.ignore else kinds.intersection(self.kinds)
        if not kinds:
            remedy = Remedy(
                "keep_action", "Change its preset, kinds or ignore.", {"action": item.action}
            )
            raise InvalidSpec.from_field(field, f"The encoding drops {item.action!r}.", remedy)
        has_events = kinds != {LEVEL}
        qualifiers = [
            (item.level, LEVEL in kinds),
            (item.window, has_events and self.timed),
            (item.occurrence, has_events and self.occurrences),
        ]
        if any(value is not None and not is_encoded for value, is_encoded in qualifiers):
            raise InvalidSpec.from_field(
                field,
                f"The encoding does not write {item.action!r} that way. "
                "See its timed and occurrences.",
            )


def get_action_formatter(games: Games) -> Callable[[str], str]:
    """Return a function from an action name to its display name, for a known game. Else `str`."""
    profile = detect_profile(games.action_names, games.median_length)
    return profile.format_action if profile else str


def choose_default_window(games: Games) -> float | None:
    """Return the default `window` in seconds, or None if the games are timed in turns."""
    if games.clock == "turns":
        return None
    if not games.median_length:
        return DEFAULT_WINDOW_SECONDS
    profile = detect_profile(games.action_names, games.median_length)
    return profile.window_seconds if profile else compute_default_window(games.median_length)


def choose_default_until(games: Games) -> float | None:
    """Return the time at which the opening ends by default, or None to keep whole games."""
    if not games.median_length or _is_draft(games):
        return None
    profile = detect_profile(games.action_names, games.median_length)
    if profile and games.clock == "seconds":
        return profile.opening_seconds
    return compute_default_opening(games.median_length, games.clock)


def _is_draft(games: Games) -> bool:
    """Return whether `games` are drafts, which the default `until` must not truncate.

    In turns, a ban or a timed pick is sufficient. In seconds, games with other kinds than pick and
    ban need a single such kind, and a banned action that has a time.
    """
    kinds = {kind for kind, _ in games.actions[1:]}
    if kinds <= {_PICK, BAN}:
        return True
    timed_kinds = {kind for kind, name in games.actions[1:] if name in games.timed_actions}
    if games.clock == "turns":
        return BAN in kinds or _PICK in timed_kinds
    return BAN in timed_kinds and len(kinds - {BAN}) == 1


def _normalize_number(number: float) -> float:
    """Return an integral `number` as an int, so that 30 and 30.0 serialize identically."""
    return int(number) if number % 1 == 0 else number
