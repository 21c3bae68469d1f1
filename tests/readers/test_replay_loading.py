"""Offline replays, and the errors that reading a replay's commands may ignore."""

import random

import pytest

import mining
from mining.starcraft.replays import loading
from mining.starcraft.replays.replay import read_replay
from mining.starcraft.replays.teams import UnusableReplayError
from tests.readers.test_replays import FINAL, get_side_values, load_edge_replay
from tests.shared_data import DATA_DIRECTORY, needs_data

pytestmark = needs_data
BOT_REPLAY = DATA_DIRECTORY / "faults/bot-ladder.SC2Replay"


def test_a_replay_without_cache_handles_is_read():
    games = mining.read(BOT_REPLAY)
    assert get_side_values(games, "player") == ["Eris", "SharpenedEdge"]
    assert get_side_values(games, "faction") == ["Zerg", "Protoss"]
    assert get_side_values(games, "map") == ["Interloper AIE"] * 2
    assert "map_id" not in games.attributes
    assert set(games.events.side) == {0, 1}


def test_offline_games_with_one_seed_have_different_ids(monkeypatch):
    data = BOT_REPLAY.read_bytes()
    original_id, replay = read_replay(data).id, loading.load_players(data)
    monkeypatch.setattr(loading, "load_players", lambda _: replay)
    assert read_replay(data).id == original_id
    replay.players[1].name = "AnotherBot"
    assert read_replay(data).id != original_id


@pytest.fixture
def resumed_replay():
    replay = loading.load_players(load_edge_replay(FINAL))
    assert len(loading.read_takeovers(replay)) == 1
    return replay


def test_undecodable_commands_give_no_takeovers(resumed_replay):
    rng = random.Random(0)
    for _ in range(300):
        data = rng.randbytes(rng.randrange(40)) + b"-S2-"
        resumed_replay.archive.read_file = lambda _, data=data: data
        assert not any(event.user_infos for event in loading.read_takeovers(resumed_replay))


@pytest.mark.parametrize("error_type", [MemoryError, NameError, UnusableReplayError])
def test_other_errors_propagate(resumed_replay, monkeypatch, error_type):
    def raise_error(*_):
        raise error_type

    monkeypatch.setattr(loading, "_decode_takeovers", raise_error)
    with pytest.raises(error_type):
        loading.read_takeovers(resumed_replay)
