"""The mapping grammar, and the validation of every mapping."""

import io
import json
import random
import re
import zipfile
from pathlib import Path

import pytest

import mining
from mining.runtime.errors import InvalidData, InvalidSpec
from tests.shared_data import DATA_DIRECTORY, needs_data

pytestmark = pytest.mark.filterwarnings("ignore::mining.LeftOut")
MANUAL = (Path(__file__).parents[2] / "docs/formats.md").read_text()
SHAPE_PATTERN = r"### ([^\n]+)\n(?:(?!###).)*?((?:```csv[^\n]*\n[^`]*```\n+)+)```json\n([^`]*)```"
SHAPES = re.findall(SHAPE_PATTERN, MANUAL, re.DOTALL)


def read_text(text, columns=None, **options):
    return mining.read(
        io.BytesIO(text.encode()), **options, **({"columns": columns} if columns else {})
    )


def read_files(files, columns):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, text in files.items():
            writer.writestr(name, text)
    return mining.read(io.BytesIO(archive.getvalue()), columns=columns)


def list_events(games, *fields):
    rows = games.to_arrow().to_pylist()
    return sorted(tuple(row.get(field) for field in fields) for row in rows if row["action"])


def test_every_table_and_mapping_in_the_manual_belongs_to_a_tested_shape():
    assert len(SHAPES) == MANUAL.count("```json\n") > 0
    assert sum(tables.count("```csv") for _, tables, _ in SHAPES) == MANUAL.count("```csv")


@pytest.mark.parametrize(("title", "tables", "mapping"), SHAPES, ids=lambda text: text[:24])
def test_each_shape_in_the_manual_gives_owl_against_fox(title, tables, mapping):
    files = dict(re.findall(r"```csv ?(\S*)\n([^`]*)```", tables))
    columns = json.loads(mapping)
    games = read_text(files[""], columns) if "" in files else read_files(files, columns)
    picks = {
        (action, result)
        for action, result, kind in list_events(games, "action", "result", "kind")
        if kind != "ban"
    }
    assert ("Owl", "win") in picks and ("Fox", "loss") in picks, title
    assert not {("Owl", "loss"), ("Fox", "win")} & picks and not games.left_out


@pytest.mark.parametrize(
    "cell",
    [
        """["Kai'Sa", "Nunu, Willump"]""",
        """("Kai'Sa", 'Nunu, Willump')""",
        """["Kai'Sa" 'Nunu, Willump']""",
        """['Kai\\'Sa', None, 'Nunu, Willump']""",
    ],
)
def test_a_list_cell_gives_its_elements(cell):
    quoted = cell.replace('"', '""')
    sides = {"a": {"action": "x", "result": "won"}, "b": {"action": "y"}}
    games = read_text(f'won,x,y\n1,"{quoted}",[7]\n0,[],(pass)', {"sides": sides})
    assert games.action_names == {"Kai'Sa", "Nunu, Willump", "7", "(pass)"}


def test_picks_keep_their_player_and_role_and_bans_count_once():
    text = "id,seat,who,lane,hero,ban1,won\n" + "".join(
        f"1,{seat},{who},{lane},{hero},{ban},{won}\n"
        for seat, ban, won, members in (
            ("blue", "Elk", 1, ("Ann top Owl", "Bob mid Ant", " team ")),
            ("red", "Yak", 0, ("Cyd top Fox", "Dee mid Bee", " team ")),
        )
        for who, lane, hero in (member.split(" ") for member in members)
    )
    columns = {"game": "id", "player": "who", "role": "lane", "action": "hero", "ban": "ban*"}
    games = read_text(text, columns | {"skip": {"lane": ["team"]}})
    assert [
        event for event in list_events(games, "kind", "action", "side") if event[0] == "ban"
    ] == [
        ("ban", "Elk", "blue"),
        ("ban", "Yak", "red"),
    ]
    events = games.events
    assert sorted(
        (events.action.values[action], events.player.values[player], events.role.values[role])
        for action, player, role in zip(
            events.action.codes, events.player.codes, events.role.codes, strict=True
        )
        if player
    ) == [
        ("action\tAnt", "Bob", "mid"),
        ("action\tBee", "Dee", "mid"),
        ("action\tFox", "Cyd", "top"),
        ("action\tOwl", "Ann", "top"),
    ]


def test_the_parts_of_an_id_cannot_run_together():
    text = "a,b,x,y,won\n1:2,3,Owl,Fox,1\n1,2:3,Owl,Fox,1"
    sides = {"l": {"action": "x", "result": "won"}, "r": {"action": "y"}}
    assert len(read_text(text, {"game": ["a", "b"], "sides": sides})) == 2


def test_rounds_are_one_game_and_rows_that_disagree_are_reported():
    text = "id,round,a,b,winner\n1,1,Ann,Bob,Ann\n1,2,Ann,Bob,Ann\n2,1,Ann,Cyd,Ann\n2,2,Ann,Cyd,Cyd"
    text += "\n3,1,Bob,Cyd,Cyd"
    games = read_text(text, {"game": "id", "sides": {"l": {"player": "a"}, "r": {"player": "b"}}})
    assert (list(games.ids), games.left_out) == (["1", "3"], {"2": "several rows that differ"})


def test_a_dictionary_names_numeric_actions(tmp_path):
    (tmp_path / "names.txt").write_text("Owl\t1\nFox\t2\n")
    games = read_text(
        "game,result,action\n1,win,1\n1,loss,2\n1,loss,3", dictionary=tmp_path / "names.txt"
    )
    assert games.action_names == {"Owl", "Fox", "3"}


def test_a_joined_row_without_a_game_is_reported():
    files = {
        "games.csv": "id,a,b,won\n1,Ann,Bob,Ann",
        "picks.csv": "id,who,pick\n1,Ann,Owl\n2,Cyd,Fox",
    }
    columns = {
        "game": "id",
        "result": "won",
        "sides": {"l": {"player": "a"}, "r": {"player": "b"}},
        "join": {"picks.csv": {"game": "id", "player": "who", "action": "pick"}},
    }
    games = read_files(files, columns)
    assert (games.action_names, games.left_out) == ({"Owl"}, {"2": "no row in the main table"})


def generate_series_log():
    rng, lines = random.Random(0), ["series,uid,number,who,won,hero"]
    for series in range(120):
        for number in range(1, 4):
            won = rng.randrange(2)
            lines += [
                f"s{series},u{series}x{number},{number},p{series}x{side},{won ^ side},"
                + rng.choice("ABCDE")
                for side in (0, 1)
            ]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("id_column", "evidence"),
    [
        ("series", "the same players both win and lose"),
        ("number", "Each side has about 120 players"),
    ],
)
def test_a_mapping_that_merges_games_is_refused_with_one_that_works(id_column, evidence):
    text = generate_series_log()
    with pytest.raises(InvalidData, match=evidence) as raised:
        read_text(text, {"game": id_column, "player": "who", "result": "won", "action": "hero"})
    assert len(read_text(text, json.loads(raised.value.errors["columns"][0]))) == 360


def test_a_seat_that_always_wins_is_refused():
    text = "a,b,best\n" + "".join(f"p{number},q{number},p{number}\n" for number in range(40))
    columns = {"result": "best", "sides": {"left": {"player": "a"}, "right": {"player": "b"}}}
    with pytest.raises(InvalidData, match="The seat 'left' wins 40 of 40 games"):
        read_text(text, columns)


def test_a_list_taken_for_one_action_is_refused():
    rng = random.Random(0)
    text = "game,result,action\n" + "".join(
        f"{row // 2},{row % 2},{';'.join(rng.sample('ABCDEFGHIJ', 5))}\n" for row in range(100)
    )
    with pytest.raises(InvalidData, match="give its `split`"):
        read_text(text, {"action": "action"})


@pytest.mark.parametrize(
    ("columns", "field"),
    [
        ({"action": {"split": ";"}}, "columns.action"),
        ({"action": {"column": "a", "splitt": ";"}}, "columns.action.splitt"),
        ({"player": {"flags": "a*"}}, "columns.player"),
        ({"first": "white"}, "columns.first"),
        ({"skip": ["a"]}, "columns.skip"),
        ({"join": {"b": {"sides": {}}}}, "columns.join.b"),
    ],
)
def test_a_malformed_mapping_names_its_key(columns, field):
    with pytest.raises(InvalidSpec) as raised:
        read_text("game,action\n1,a", columns)
    assert list(raised.value.errors) == [field]


CHESS = {"game": "Id", "result": "Result", "moves": "Moves"} | {
    "sides": {"white": {"player": "White"}, "black": {"player": "Black"}}
}


def read_fault(name, columns=None):
    return mining.read(
        DATA_DIRECTORY / f"faults/{name}.csv", **({"columns": columns} if columns else {})
    )


def list_moves(games, game_id):
    rows = [row for row in games.to_arrow().to_pylist() if row["game"] == game_id and row["action"]]
    return [(row["side"].lower(), row["action"]) for row in rows]


@needs_data
@pytest.mark.parametrize("columns", [None, CHESS], ids=["inferred", "given"])
def test_move_text_faults(columns):
    for game_id in ("g1", "g2", "g3"):
        assert list_moves(read_fault("variations", columns), game_id)[:2] == [
            ("white", "d4"),
            ("black", "d5"),
        ]
        assert ("black", "Bxd6") in list_moves(read_fault("loose-marks", columns), game_id)
        moves = list_moves(read_fault("move-numbers", columns), game_id)
        assert [move for _, move in moves] == ["e4", "e5", "Nf3"]
    assert list_moves(read_fault("black-first", columns), "g2")[0] == ("black", "c5")
    assert "0-0" not in read_fault("castling-zeros", columns).action_names
    assert read_fault("move-suffixes", columns).action_names == {"e4", "e5", "f4", "exf4"}
    for name in ("double-forfeit", "forfeit-sign"):
        summary = mining.summary(read_fault(name, columns))
        assert (summary["sequences"] - summary["undecided"], summary["draws"]) == (3, 1)


@needs_data
def test_structure_faults():
    for name in ("best-of-three", "best-of-three-match-id"):
        summary = mining.summary(read_fault(name))
        assert (summary["sequences"], summary["attributes"]["series"]["distinct"]) == (94, 40)
    games = read_fault("winner-and-loser")
    assert "side" not in games.attributes and len(games) == 3
    assert [
        result for action, result in list_events(games, "action", "result") if action == "Owl"
    ] == ["win"] * 3
    assert len(read_fault("before-zero")) == 2 and len(read_fault("equal-rows")) == 10


@needs_data
def test_who_starts_is_asked_when_black_is_listed_first():
    columns = {key: value for key, value in CHESS.items() if key != "game"}
    with pytest.raises(InvalidData, match="`first`") as raised:
        read_fault("black-starts", columns)
    games = read_fault("black-starts", json.loads(raised.value.errors["columns"][0]))
    events = list_events(games, "action", "side", "player", "result")
    assert {side for action, side, *_ in events if action == "F5"} == {"black"}
    assert {player for *_, player, result in events if result == "win"} == {"Ann"}
