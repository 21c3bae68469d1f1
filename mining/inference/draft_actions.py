"""The picks of a sample by role, and its bans."""

from dataclasses import replace

import numpy as np

from mining.inference.first_times import FirstTimes, has_clock
from mining.inference.recorded_sides import count_side_events
from mining.inference.sample import AnalysisSample, EncodedDatabase
from mining.model.games.events import BAN, Events
from mining.model.games.side_events import resolve_event_roles
from mining.model.games.table import Games
from mining.runtime.array_types import Mask
from mining.runtime.errors import InvalidSpec
from mining.search.encode import read_kept_events
from mining.search.encoding import Encoding

ROLE = "role"
MAX_ROLE_COUNT = 100


def _index_events(games: Games, events: Events, encoding: Encoding, with_times: bool) -> FirstTimes:
    """Index `events` by side and item of the untimed `encoding`, optionally with first times."""
    database = EncodedDatabase.from_events(games, events, encoding, None)
    index = database.build_action_index(with_times and has_clock(database, games))
    return FirstTimes.from_index(index, database.timeline)


def _filter_rows(events: Events, row_mask: Mask) -> Events:
    """Return the `events` that `row_mask`, shape (event_count,), selects, without labels."""
    rows = np.flatnonzero(row_mask)
    return events.replace_labels({}).take_rows(np.searchsorted(rows, events.offsets), rows)


def index_picks_by_role(sample: AnalysisSample) -> dict[str | None, FirstTimes] | None:
    """Index the encoded actions of `sample` separately for each role, with None for unknown.

    Return None if the roles belong to whole sides, so that the attribute `role` has all of them.
    Raise InvalidSpec if there are more than MAX_ROLE_COUNT roles.
    """
    games, encoding = sample.games, sample.encoding
    if games is None or ROLE not in games.label_names:
        return None
    action_mask = encoding.compute_action_mask(games)
    events = games.read_events(sample.game_indices, action_mask, encoding.until, with_labels=True)
    roles = resolve_event_roles(games, events)
    if ROLE in games.attributes:
        has_role = count_side_events(_filter_rows(events, roles.codes > 0)) > 0
        if sample.get_attribute_codes(ROLE)[has_role].all():
            return None
    role_codes = np.flatnonzero(roles.count_values()).tolist() or [0]
    if len(role_codes) > MAX_ROLE_COUNT:
        raise InvalidSpec.from_field(
            "by", f"The actions have {len(role_codes):,} roles, and the limit is {MAX_ROLE_COUNT}."
        )
    untimed_encoding = encoding.to_untimed(sample.spec.gaps)
    return {
        roles.values[code] or None: _index_events(
            games, _filter_rows(events, roles.codes == code), untimed_encoding, with_times=True
        )
        for code in role_codes
    }


def index_bans(sample: AnalysisSample) -> FirstTimes | None:
    """Index the bans that pass `until` and `ignore`. Return None if the dataset has no bans."""
    if sample.games is None or not sample.games.ban_mask.any():
        return None
    encoding = replace(sample.encoding, kinds=[BAN], timed=False, occurrences=False)
    events = read_kept_events(sample.games, sample.game_indices, encoding)
    return _index_events(sample.games, events, encoding, with_times=False)
