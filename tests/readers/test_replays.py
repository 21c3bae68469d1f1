import csv
import io
import subprocess
import sys
import zipfile
from collections import Counter
from dataclasses import replace
from functools import partial
from time import monotonic, sleep

import numpy as np
import psutil
import pytest

import mining
from mining.model.games.column import DictionaryColumn
from mining.runtime.arrays import compute_row_ids
from mining.schema.serialization import to_json_value
from mining.starcraft import vocabulary
from mining.starcraft.replays.batch import read_replays
from mining.starcraft.replays.files import expand_uploads, list_directory_files, select_new_games
from tests.shared_data import DATA_DIRECTORY, needs_data

REPLAYS = DATA_DIRECTORY / "replays"
REAL, PRACTICE = "practice-original", "practice-resumed-by-others"
ABORTED, FINAL = "resumed-aborted-part", "resumed-final-part"
# The known events have morphs at their end.
MORPH_LOOPS = {"OrbitalCommand": 560, "PlanetaryFortress": 800, "Lair": 1280}


def load_edge_replay(name):
    return (REPLAYS / "edge" / f"{name}.SC2Replay").read_bytes()


def read_edge_replays(*names):
    return read_replays(
        expand_uploads((name, partial(io.BytesIO, load_edge_replay(name))) for name in names),
        mining.Budget(),
    )


def get_side_values(games, attribute):
    column = games.attributes.get(attribute)
    return [column.values[code] for code in column.codes[0]] if column else None


def build_zip(members, method=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", method) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return archive.getvalue()


def replace_attributes(batch, **attributes):
    """A batch of one game, with other values. None removes the attribute."""
    columns = dict(batch.games.columns)
    for name, value in attributes.items():
        if value is None:
            columns.pop(name, None)
        else:
            columns[name] = DictionaryColumn.from_values([value])[np.zeros((1, 2), int)]
    return replace(batch, games=replace(batch.games, columns=columns))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def readers(monkeypatch):
    """Lists the processes started since the test began."""
    monkeypatch.setattr("mining.starcraft.replays.pool._idle_readers", [])
    before = set(psutil.Process().children())
    return lambda: [child for child in psutil.Process().children() if child not in before]


def upload_replays(api, name, content):
    job = api.post(f"/v1/datasets/{name}/replays?wait=120", data=content).json()
    assert job["status"] == "succeeded", job
    return job["result"]


@needs_data
def test_a_tournament_gives_its_known_events():
    batch = read_replays(list_directory_files(REPLAYS / "tournament"), mining.Budget())
    games, events, actual_counts = batch.games, batch.games.events, Counter()
    for game, side, code, time in zip(
        compute_row_ids(events.offsets), events.side, events.action.codes, events.time, strict=True
    ):
        kind, action = games.actions[code]
        labels = [
            games.columns[n].values[games.columns[n].codes[game, side]]
            for n in ("player", "faction")
        ]
        if kind == "morph":
            time = (round(time * 22.4) + MORPH_LOOPS.get(action, 1600)) * 10 / 224
        if kind not in ("unit", "level"):
            actual_counts[
                batch.files[games.ids[game]].name,
                *labels,
                ("win", "loss")[side],
                f"{time:.2f}",
                action,
                kind,
            ] += 1
    with (REPLAYS / "tournament-events.csv").open() as file:
        assert actual_counts == Counter(map(tuple, list(csv.reader(file))[1:]))


@needs_data
def test_replays_of_2012_are_read_from_commands():
    summary = mining.summary(mining.read(REPLAYS / "2012"))
    assert summary["attributes"]["source"]["commonest"] == {"commands": 27}
    assert "BarracksTechLab" in summary["actions"]["addon"]
    assert {"ShieldWall", "ProtossGroundWeaponsLevel1"} <= set(summary["actions"]["upgrade"])


@needs_data
@pytest.mark.parametrize(
    ("name", "attribute", "expected"),
    [
        ("random-race", "faction", ["Protoss", "Terran"]),
        ("anonymised", "source", ["commands"] * 2),
        ("resumed-bad-unit-ids", "player", ["furyofSKANKS", "SackyJones"]),
        ("old-clock-new-build", "duration", ["1367"] * 2),
        ("observers-listed-as-players", "player", ["Stardust", "SjoWBBII"]),
        ("russian-client", "faction", ["Terran"] * 2),
        ("placeholder-rating", "rating", ["", "3440"]),
        ("patch-5.0.14", "version", ["5.0.14"] * 2),
        ("patch-5.0.16", "player", ["liquidclem", "Krystianer"]),
    ],
)
def test_an_odd_replay_is_read(name, attribute, expected):
    games = read_edge_replays(name).games
    assert get_side_values(games, attribute) == expected
    assert set(games.events.side) == {0, 1}


@needs_data
@pytest.mark.parametrize(
    ("name", "reason"),
    [("no-winner", "no winner"), ("co-op", "computer"), ("loop-counter-overflow", "computer")],
)
def test_an_unusable_replay_is_skipped(name, reason):
    batch = read_edge_replays(name)
    assert len(batch.games) == 0
    assert reason in batch.skipped[0].reason


@needs_data
def test_one_game_saved_twice_counts_once():
    assert (
        len(
            read_edge_replays(
                "same-game-saved-by-first-player", "same-game-saved-by-second-player"
            ).games
        )
        == 1
    )


@needs_data
@pytest.mark.parametrize("order", [1, -1])
def test_a_resumed_game_keeps_its_last_part(api, name, order):
    parts = ["resumed-aborted-part", "resumed-final-part"][::order]
    assert get_side_values(read_edge_replays(*parts).games, "player") == ["Future", "Epic"]
    for part in parts:
        upload_replays(api, name, load_edge_replay(part))
    players = api.get(f"/v1/datasets/{name}/players").json()["players"]
    assert [(p["player"], p["games"], p["wins"]) for p in players] == [
        ("Epic", 1, 0),
        ("Future", 1, 1),
    ]


@needs_data
@pytest.mark.parametrize("order", [1, -1])
def test_practice_is_skipped_beside_the_real_game(order):
    batch = read_edge_replays(*[REAL, PRACTICE][::order])
    assert get_side_values(batch.games, "player") == ["NeoSteele", "Zoulas"]
    assert batch.games.ids == ["sc2-6b2d18727f5f0e98"]
    [skipped] = batch.skipped
    assert skipped.file == PRACTICE
    assert "practice" in skipped.reason


@needs_data
@pytest.mark.parametrize("order", [1, -1])
def test_the_real_game_stands_across_uploads(api, name, order):
    first, second = (
        upload_replays(api, name, build_zip({n: load_edge_replay(n)}))
        for n in [REAL, PRACTICE][::order]
    )
    players = api.get(f"/v1/datasets/{name}/players").json()["players"]
    assert {p["player"]: (p["games"], p["wins"]) for p in players} == {
        "NeoSteele": (1, 1),
        "Zoulas": (1, 0),
    }
    assert first["replaced"] == []
    assert second["replaced"] == [{"game": "sc2-6b2d18727f5f0e98", "file": REAL}] * (order < 0)


@needs_data
@pytest.mark.parametrize(
    ("name", "resumed"),
    [(PRACTICE, "by others"), ("resumed-bad-unit-ids", "by others"), (FINAL, "514")],
)
def test_a_resumed_game_says_so(name, resumed):
    assert get_side_values(read_edge_replays(name).games, "resumed") == [resumed] * 2


@needs_data
@pytest.mark.parametrize(("loser", "winner"), [(PRACTICE, REAL), (ABORTED, FINAL)])
@pytest.mark.parametrize("stored_as", [{}, {"resumed": None}], ids=["now", "by 0.1.0"])
def test_a_stored_game_is_replaced_only_by_its_real_end(loser, winner, stored_as):
    loses, wins = read_edge_replays(loser), read_edge_replays(winner)
    games, report = select_new_games(replace_attributes(loses, **stored_as).games, wins)
    assert to_json_value(report) == {
        "added": 1,
        "replaced": [{"game": games.ids[0], "file": winner}],
        "skipped": [],
    }
    for batch in (loses, wins):
        games, report = select_new_games(replace_attributes(wins, **stored_as).games, batch)
        assert (len(games), report.replaced, len(report.skipped)) == (0, [], 1)


@needs_data
@pytest.mark.parametrize(
    "difference",
    [
        {"resumed": "by others"},
        {"date": "2019-12-16T16:26:24"},
        {"resumed": "200"},
        {"resumed": "450", "duration": "500"},
    ],
    ids=["other players", "the next day", "from far back", "not past the stop"],
)
def test_only_a_continuation_replaces_a_game(difference):
    real, practice = (
        read_edge_replays(ABORTED),
        replace_attributes(read_edge_replays(FINAL), **difference),
    )
    assert "practice" in select_new_games(real.games, practice)[1].skipped[0].reason
    assert select_new_games(practice.games, real)[1].replaced


@needs_data
@pytest.mark.parametrize("order", [1, -1])
def test_the_other_players_file_replaces_nothing(order):
    first, second = [
        read_edge_replays(f"same-game-saved-by-{n}-player") for n in ("first", "second")
    ][::order]
    assert select_new_games(first.games, second)[1].added == 0


@needs_data
@pytest.mark.parametrize(
    ("method", "damage"),
    [
        (zipfile.ZIP_LZMA, "data"),
        (zipfile.ZIP_BZIP2, "data"),
        (zipfile.ZIP_DEFLATED, "data"),
        (zipfile.ZIP_STORED, "data"),
        (zipfile.ZIP_DEFLATED, "method"),
        (zipfile.ZIP_DEFLATED, "encrypted"),
    ],
)
def test_a_damaged_member_is_skipped_alone(method, damage):
    pack = bytearray(
        build_zip(
            {"bad": load_edge_replay("random-race"), "good": load_edge_replay("random-race")},
            method,
        )
    )
    entry = zipfile.ZipFile(io.BytesIO(pack)).start_dir
    offset, junk = {
        "data": (42, b"\xff" * 40),
        "method": (entry + 10, b"\x62"),
        "encrypted": (entry + 8, b"\x01"),
    }[damage]
    pack[offset : offset + len(junk)] = junk
    batch = read_replays(expand_uploads([("pack.zip", partial(io.BytesIO, pack))]), mining.Budget())
    assert [file.name for file in batch.files.values()] == ["good"]
    [skipped] = batch.skipped
    assert skipped.reason.startswith("It cannot be unpacked")


@needs_data
@pytest.mark.parametrize("threads", [1, 2])
def test_a_dead_reader_loses_one_file_at_most(readers, threads):
    killed = []

    def kill_one(fraction):
        if fraction and not killed:
            killed.append(readers()[0])
            killed[0].kill()

    files = list_directory_files(REPLAYS / "2012")[:8]
    batch = read_replays(files, mining.Budget(threads=threads, on_progress=kill_one))
    assert killed
    assert len(batch.games) == 8 - len(batch.skipped) >= 7
    assert all("died" in entry.reason for entry in batch.skipped)


@needs_data
def test_cancel_ends_even_a_stuck_reader(readers):
    stuck = []

    def suspend_and_cancel(fraction):
        stuck.extend(readers())
        for reader in stuck:
            reader.suspend()
        raise InterruptedError

    with pytest.raises(InterruptedError):
        read_replays(
            list_directory_files(REPLAYS / "2012"),
            mining.Budget(threads=2, on_progress=suspend_and_cancel),
        )
    left = list(filter(is_running, stuck))
    for reader in left:
        reader.kill()
    assert stuck
    assert not left


@needs_data
def test_a_script_needs_no_guard_and_no_fork(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import os, sys, mining\ndel os.fork\nprint(len(mining.read(sys.argv[1])))")
    command = [sys.executable, script, REPLAYS / "edge" / "random-race.SC2Replay"]
    assert subprocess.check_output(command, timeout=60) == b"1\n"


@needs_data
def test_readers_end_with_a_killed_parent():
    script = (
        "import sys, mining\n"
        "say = lambda done: done and print(flush=True)\n"
        "mining.read(sys.argv[1], budget=mining.Budget(threads=2, on_progress=say))"
    )
    command = [sys.executable, "-c", script, REPLAYS / "tournament"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
    deadline = monotonic() + 5
    while any(map(is_running, children)) and monotonic() < deadline:
        sleep(0.02)
    assert children
    assert not any(map(is_running, children))


@needs_data
def test_bad_files_do_not_fail_a_pack_and_a_pack_is_added_once(api, name):
    good = load_edge_replay("patch-5.0.16")
    pack = build_zip(
        {"a/1.SC2Replay": good, "b/1.SC2Replay": good[:50_000], "text.SC2Replay": b"hello"}
    )
    result = upload_replays(api, name, pack)
    assert result["added"] == 1
    assert [entry["file"] for entry in result["skipped"]] == ["b/1.SC2Replay", "text.SC2Replay"]
    assert upload_replays(api, name, pack)["added"] == 0
    assert api.mine_patterns(dataset=name, encoding={"kinds": ["level"]}, top=3)["result"][
        "level_edges"
    ]
    api.delete(f"/v1/datasets/{name}")
    assert upload_replays(api, name, pack)["added"] == 1


def test_a_zip_bomb_is_refused(api, name):
    response = api.post(
        f"/v1/datasets/{name}/replays", data=build_zip({"a.SC2Replay": bytes(2**28 + 1)})
    )
    assert response.status_code == 413


def test_an_oversized_replay_is_skipped(api, name):
    result = upload_replays(api, name, build_zip({"a.SC2Replay": bytes(2**25 + 1)}))
    assert "over 32 MB" in result["skipped"][0]["reason"]
    assert api.get(f"/v1/datasets/{name}").status_code == 404


def test_a_new_patchs_building_is_kept():
    assert vocabulary.classify_construction("NewTower") == ("building", "NewTower")
    assert vocabulary.classify_construction("CreepTumorQueen") is None
