import doctest
import inspect
import io
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pyarrow import csv

import mining
from mining.analyses import features
from mining.runtime import progress
from tests.reading import parse_upload

HEADER = "game,player,side,result,time,action\n"


def generate_log(game_count, seed=0):
    """Return a CSV event log of random games between Ann (white) and Bob (black)."""
    rng, rows = random.Random(seed), [HEADER]
    for game in range(game_count):
        results = rng.choice([("win", "loss"), ("loss", "win"), ("draw", "draw")])
        for player, side, result in zip(("Ann", "Bob"), ("white", "black"), results, strict=True):
            rows += [
                f"g{game},{player},{side},{result},{rng.randrange(600)},{rng.choice('abcd')}\n"
                for _ in range(8)
            ]
    return "".join(rows).encode()


def get_feature_column(patterns, matrix, *steps):
    """Return the column of `matrix` for the pattern with one item in each of `steps`."""
    index = [pattern["steps"] for pattern in patterns].index([[step] for step in steps])
    return matrix.toarray()[:, index].tolist()


def test_manual_examples_run(tmp_path):
    (tmp_path / "games.csv").write_bytes(generate_log(300))
    page = (Path(__file__).parents[1] / "docs/library.md").read_text()
    script = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("function", [mining.read, mining.encode, mining.mine])
def test_docstring_has_every_parameter_and_a_passing_example(function):
    headings = re.findall(r"^\w+(?:, \w+)*$", inspect.getdoc(function), re.MULTILINE)
    documented_names = {name for heading in headings for name in heading.split(", ")}
    assert set(inspect.signature(function).parameters) - {"fields"} <= documented_names
    [example] = doctest.DocTestFinder().find(function)
    results = doctest.DocTestRunner(verbose=False).run(example)
    assert results.attempted and not results.failed


def test_mining_lists_imports_nothing_large():
    script = "import mining, sys; mining.mine([[1]]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "pyarrow", "tqdm"}.intersection(modules)


@pytest.mark.parametrize("data", [[["a", ["b", "c"]], ["a", "c"]], [["a+", ["b-", "a-"]], ["a-"]]])
def test_pattern_table_equals_pattern_list(data):
    patterns = mining.mine(data)
    for part in (patterns, patterns[2:], patterns[:0]):
        assert part.to_arrow().to_pylist() == list(part)


def test_a_table_of_sequences_has_every_time():
    table = mining.from_lists([["a", ["b", "a"]], [], ["b"]]).to_arrow()
    assert table.to_pydict() == {
        "sequence": [0, 0, 0, 1, 2],
        "time": [1, 2, 2, None, 1],
        "item": ["a", "a", "b", None, "b"],
    }


LOGS = {
    "draws": generate_log(20).decode(),
    "unsided": "game,user,time,action\n1,Ann,5,a\n1,Ann,9,b\n2,Bob,,\n",
    "seconds like turns": "game,result,seconds,action\n1,win,1,a\n1,loss,2,b\n1,win,3,a\n",
    "turns": "game,player,result,ply,action\n1,Ann,win,10,a\n1,Bob,loss,30,b\n2,Cy,,4,a\n",
    "levels": "game,player,result,minutes,action,value,rating,date\n"
    "1,Ann,win,1.5,Gold,7,1500.5,2024-01-31\n1,Ann,win,2,a,,,\n1,Bob,loss,,,,900,\n",
    "teams and picks": "game,player,side,result,time,action,rating\n"
    "1,Ann,blue,win,,Pick,10\n1,Bob,blue,win,70,Kill,21\n1,Cy,red,loss,,Ban,\n1,Di,red,loss,,,\n"
    "2,Cy,red,draw,,Pick,\n2,Ann,red,draw,9,Kill,\n2,Bob,blue,draw,5,Kill,\n2,Di,blue,draw,,,\n",
}


@pytest.mark.parametrize("text", LOGS.values(), ids=LOGS)
def test_a_table_of_games_reads_back(text):
    games = parse_upload(text.encode())
    assert not games.left_out
    table, csv_file = games.to_arrow(), io.BytesIO()
    csv.write_csv(table, csv_file)
    assert mining.read(table).version == parse_upload(csv_file.getvalue()).version == games.version


@pytest.mark.parametrize("spec", [{}, {"max_gap": 2}, {"encoding": {"timed": False, "until": 200}}])
def test_columns_sum_to_the_counts(spec, monkeypatch):
    monkeypatch.setattr(features, "BLOCK_CELLS", 1000)
    games = parse_upload(generate_log(60))
    patterns = mining.mine(games, top=200, **spec)[5:]
    matrix = patterns.transform(games)
    assert matrix.shape == (60, 195)
    assert (matrix[np.flatnonzero(games.decided)].sum(0) == patterns.games).all()


def test_features_do_not_depend_on_the_winner():
    text = generate_log(40, seed=1)
    swapped_text = text.replace(b"win", b"#").replace(b"loss", b"win").replace(b"#", b"loss")
    patterns = mining.mine(parse_upload(generate_log(60)))
    for view in (None, {"side": "white"}):
        first, second = (
            patterns.transform(parse_upload(t), view=view) for t in (text, swapped_text)
        )
        assert first.nnz and not (first != second).nnz


def test_other_games_get_the_mined_encoding():
    def parse_rows(*rows):
        return parse_upload("\n".join(["game,player,result,time,action,value", *rows]).encode())

    training_games = parse_rows("1,Ann,win,0,Gold,10", "1,Bob,loss,0,Gold,30", "1,Ann,win,700,a,")
    encoding = {"kinds": ["action", "level"], "bins": 2}
    patterns = mining.mine(training_games, encoding=encoding, view={"player": "Ann"})
    test_games = parse_rows(
        *("1,Ann,loss,0,Gold,25", "1,Bob,win,0,Gold,90", "1,Ann,loss,710,a,"),
        *("2,Ann,,0,Gold,5", "2,Bob,,9000,a,", "3,Cy,win,700,a,", "3,Di,loss,9000,b,"),
    )
    matrix = patterns.transform(test_games)
    assert get_feature_column(patterns, matrix, "Gold=1+") == [0, 1, 0]
    assert get_feature_column(patterns, matrix, "a@24+") == [1, 0, 0]
    assert get_feature_column(patterns, patterns.transform(test_games, view=None), "a@24+") == [
        1,
        0,
        1,
    ]


def test_lists_are_transformed_and_incompatible_data_is_rejected():
    patterns = mining.mine([["a", "b"], ["c"]])
    assert get_feature_column(
        patterns, patterns.transform([["b", "a"], [], list("axb")]), "a", "b"
    ) == [
        0,
        0,
        1,
    ]
    assert patterns.transform([["x"]]).nnz == 0
    assert patterns.transform([]).shape == (0, 4)
    with pytest.raises(mining.StratmineError, match="sides"):
        patterns.transform(parse_upload(generate_log(2)))
    with pytest.raises(mining.StratmineError, match="turns"):
        mining.mine(parse_upload(generate_log(9))).transform(parse_upload(LOGS["turns"].encode()))


def test_progress_bar_needs_a_terminal_and_a_long_call(monkeypatch, capsys):
    def is_bar_shown(**options):
        mining.mine([["a"]], **options)
        return "Mining" in capsys.readouterr().err

    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    assert not is_bar_shown()
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert is_bar_shown() and is_bar_shown(budget=mining.Budget(threads=1))
    assert not is_bar_shown(budget=mining.Budget(on_progress=lambda fraction: None))
    mining.show_progress(False)
    assert not is_bar_shown()
    mining.show_progress(True)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 60)
    assert not is_bar_shown()


def test_a_table_is_mined_as_it_is_and_its_ranking_is_a_table():
    patterns = mining.mine(csv.read_csv(io.BytesIO(generate_log(300))), rank="edge", top=3)
    assert patterns.to_arrow()["estimate"].to_pylist() == [
        pattern["estimate"] for pattern in patterns
    ]
    assert len(patterns) == 3
