"""Members, roles, draft order, bans, times before 0:00, and games without actions."""

import random

import numpy as np
import pytest

import mining
from mining.io.assemble import Result, Rows, assemble_games
from mining.io.export.games import export_games
from mining.io.export.tables import stream_table_file
from mining.model.games.column import DictionaryColumn
from mining.model.games.column_names import resolve_column_names
from mining.model.games.detail import describe_whole_game
from mining.model.games.events import UNTIMED
from mining.model.games.table import InMemoryGames
from mining.parsing.natural_order import compute_natural_order
from mining.parsing.ordering import compute_natural_key
from mining.runtime.errors import Conflict, InvalidSpec
from mining.schema.serialization import decode_json, serialize
from tests.reading import parse_upload
from worker.storage.dataset_files import DatasetFiles
from worker.storage.files import ObjectStore
from worker.storage.parts import SegmentReader, write_games

HEADER = "game,result,player,role,kind,action,time,order"
DRAFT = [
    "g1,win,Ann,mid,pick,Azir,,30",
    "g1,win,Bo,top,pick,Gnar,,50",
    "g1,loss,Cy,mid,pick,Ahri,,40",
    "g1,loss,Di,top,pick,Jax,,60",
    "g1,loss,,,ban,Zed,,20",
    "g1,win,,,ban,Rell,,10",
]
DUEL = ["g2,win,Ann,,pick,Zed,,", "g2,loss,Cy,,pick,Jax,,"]


def build_games(lines, time_unit="seconds"):
    """Assemble `lines`, which have the columns of HEADER."""
    columns = zip(*(line.split(",") for line in lines), strict=True)
    cells = dict(zip(HEADER.split(","), columns, strict=True))
    text = {name: DictionaryColumn.from_values(values) for name, values in cells.items()}
    rows = Rows(
        game=text["game"],
        result=np.array([Result[result.upper()] for result in cells["result"]]),
        action=text["action"],
        kind=text["kind"],
        time=np.array([float(cell or UNTIMED) for cell in cells["time"]]),
        value=None,
        attributes={"player": text["player"]},
        timing=lambda events: (events, time_unit),
        role=text["role"],
        order=np.array([float(cell or "nan") for cell in cells["order"]]),
    )
    return assemble_games(rows)


def get_detail(games, game_id="g1"):
    return decode_json(serialize(describe_whole_game(games, game_id)))


def list_events(games, *fields, game_id="g1"):
    return [tuple(map(event.get, fields)) for event in get_detail(games, game_id)["events"]]


def test_detail_has_members_roles_and_bans_in_draft_order():
    games = build_games(DRAFT)
    assert list_events(games, "order", "action", "player", "role", "time") == [
        (1, "Rell", None, None, None),
        (2, "Zed", None, None, None),
        (3, "Azir", "Ann", "mid", None),
        (4, "Ahri", "Cy", "mid", None),
        (5, "Gnar", "Bo", "top", None),
        (6, "Jax", "Di", "top", None),
    ]
    winner, loser = get_detail(games)["sides"]
    assert (winner["bans"], loser["bans"]) == (["Rell"], ["Zed"])
    assert [step["action"] for step in winner["build"]] == ["Azir", "Gnar"]


def test_duels_without_roles_have_no_labels():
    assert build_games(DUEL).events.labels == {}
    assert build_games(DRAFT + DUEL).take(np.array([1])).events.labels == {}


def test_labels_survive_concatenation_and_aliases_apply():
    batches = [build_games(DRAFT), build_games(DUEL)]
    assert InMemoryGames.concatenate(batches, {}).version == build_games(DRAFT + DUEL).version
    games = InMemoryGames.concatenate(batches[::-1], {"player": {"Anna": ["ann"]}})
    assert list_events(games, "action", "player")[2] == ("Azir", "Anna")


@pytest.mark.parametrize(
    "changes",
    [{"Ann": "Bo", "Bo": "Ann"}, {"mid": "top", "top": "mid"}, {"30": "40", "40": "30"}],
)
def test_labels_change_the_version_and_not_the_digest(changes):
    games = build_games(DRAFT)
    changed = build_games(
        [",".join(changes.get(cell, cell) for cell in line.split(",")) for line in DRAFT]
    )
    assert changed.digests == games.digests
    assert changed.version != games.version == build_games(DRAFT[::-1]).version
    with pytest.raises(Conflict):
        games.find_new_games(changed)


def test_digest_equals_that_of_release_0_2_0():
    log = b"""game,result,player,role,rating,time,action
g1,win,Ann,mid,1500.1,,Azir
g1,win,Bo,top,1600.2,30,Gnar
g1,loss,Cy,mid,1400,,Ahri
g1,loss,Di,mid,,45,Jax
"""
    games = parse_upload(log)
    assert games.digests.tolist() == [5782725197220697680]
    assert games.label_names == ["player", "role"]


@pytest.mark.parametrize("lines", [DRAFT, DRAFT + DUEL, ["g1,win,Ann,mid,,,,", *DUEL]])
def test_export_reads_back_with_labels(lines):
    games = build_games(lines)
    (exported,) = export_games(games, np.arange(len(games)))
    csv = b"".join(stream_table_file(iter([exported]), "csv"))
    for actual in mining.read(exported), mining.read(games.to_arrow()), parse_upload(csv):
        assert get_detail(actual) == get_detail(games)
        assert actual.version == games.version


EARLY_EVENTS = [
    "g1,win,Ann,,,Boots,5,",
    "g1,win,Ann,,,Ward,-1,",
    "g1,loss,Bo,,,Salve,-89.5,",
    "g1,win,Ann,,,Hero,,",
]


def test_negative_times_follow_untimed_events_and_are_in_window_0():
    games = build_games(EARLY_EVENTS)
    expected = [("Hero", None), ("Salve", -89.5), ("Ward", -1), ("Boots", 5)]
    assert list_events(games, "action", "time") == expected
    timed = mining.encode(games, encoding={"window": 30}).get_steps(0)
    assert [sorted(items) for _, items in timed] == [["Hero+", "Salve@0-", "Ward@0+"], ["Boots@1+"]]
    exact = mining.encode(games, encoding={"timed": False}).get_steps(0)
    assert [items for _, items in exact] == [["Hero+"], ["Salve-"], ["Ward+"], ["Boots+"]]


def test_time_of_minus_one_differs_from_untimed():
    assert build_games(["g,win,A,,,a,-1,"]).digests != build_games(["g,win,A,,,a,,"]).digests


@pytest.fixture(scope="module")
def drafts():
    """Thirty drafts in turns. The winner picks Zed in ten, and bans it in the others."""
    lines = []
    for game in range(30):
        lines += [
            f"g{game},win,A,,ban,{'Rell' if game < 10 else 'Zed'},1,",
            f"g{game},loss,B,,ban,Lux,2,",
            f"g{game},loss,B,,pick,Jax,3,",
            f"g{game},win,A,,pick,{'Zed' if game < 10 else 'Azir'},4,",
        ]
    return build_games(lines, "turns")


def count_actions(games, **fields):
    return {row["action"]: row["games"] for row in mining.actions(games, **fields)["rows"]}


def test_bans_are_not_picks_and_a_draft_is_not_truncated(drafts):
    assert count_actions(drafts) == {"Zed": 10, "Azir": 20, "Jax": 30, "Rell": 0, "Lux": 0}
    assert count_actions(drafts, encoding={"kinds": ["ban"]}) == {"Zed": 20, "Rell": 10, "Lux": 30}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"action": "Zed"}, 10),
        ({"action": "Zed", "kind": "ban"}, 20),
        ({"action": "Zed", "kind": ["ban", "pick"]}, 30),
        ({"action": {"not": ["Jax", "Azir"]}}, 10),
    ],
)
def test_played_counts_bans_only_on_request(drafts, entry, expected):
    assert len(mining.encode(drafts, where={"played": [entry]})) == expected


def test_played_rejects_an_unknown_kind(drafts):
    with pytest.raises(InvalidSpec, match="ban, pick"):
        mining.encode(drafts, where={"played": [{"action": "Zed", "kind": {"a": 1}}]})


@pytest.mark.parametrize("encoding", [{}, {"kinds": ["ban"]}])
def test_opening_filter_selects_its_games(drafts, encoding):
    openings = mining.openings(drafts, view={"player": "A"}, encoding=encoding)["openings"]
    assert len(openings) == 2
    for opening in openings:
        view = {"player": "A", "played": opening["played"]}
        assert len(mining.encode(drafts, view=view)) == opening["games"]


def test_use_omits_games_without_actions():
    lines = []
    for game in range(25):
        actions = [["Falcon", "Badger"][game >> side & 1] * (game < 20) for side in (0, 1)]
        lines += [f"g{game},win,A,,,{actions[0]},,", f"g{game},loss,B,,,{actions[1]},,"]
    assert [row["use"] for row in mining.actions(build_games(lines))["rows"]] == [0.5, 0.5]


def test_analyses_accept_games_without_actions():
    games = build_games(
        f"g{game},{result},{'ABC'[(game + side) % 3]},,,,,"
        for game in range(60)
        for side, result in enumerate(["win", "loss"])
    )
    assert mining.actions(games)["rows"] == []
    assert mining.imbalances(games)["patterns"] == []
    assert mining.explore(games)["next"] == []
    assert mining.player(games, player="A")["summary"].startswith("A won 20 and lost 20")
    assert mining.predict(games, events=[])["win_probability"] == 0.5
    assert not len(mining.mine(games, min_support=0.1))


def test_segment_preserves_labels_and_times(tmp_path):
    games = build_games([*DRAFT, *DUEL, *(line.replace("g1", "g3") for line in EARLY_EVENTS)])
    files = DatasetFiles(ObjectStore(str(tmp_path)), "drafts", "datasets/drafts", bool)
    reader = SegmentReader(files, write_games(files, "segment", games))
    assert reader.read_games(None, True, "seconds").version == games.version
    for index, game_id in enumerate(games.ids):
        actual = reader.read_games(np.array([index]), True, "seconds")
        assert get_detail(actual, game_id) == get_detail(games, game_id)
    assert reader.read_events(None, with_labels=False).labels == {}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (["series", "value"], ["action", "value"]),
        (["series", "result"], ["series", "result"]),
        (["series", "item", "value"], ["series", "action", "value"]),
    ],
)
def test_series_is_the_action_only_beside_a_value(header, expected):
    assert resolve_column_names(header) == expected


@pytest.mark.parametrize("alphabet", ["0019a-é", "01", "ab", "019٣a", ["0" * 13, "7" * 9, "_"]])
def test_columnar_natural_order_equals_the_key(alphabet):
    rng = random.Random(0)
    for count in 0, 1, 500:
        texts = ["".join(rng.choices(alphabet, k=rng.randint(1, 7))) for _ in range(count)]
        actual = [texts[index] for index in compute_natural_order(texts)]
        assert actual == sorted(texts, key=compute_natural_key)
