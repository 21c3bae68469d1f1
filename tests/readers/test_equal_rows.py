"""Equal rows in a table with one row for each game."""

import io
import tracemalloc

import pytest

import mining
from mining.io.readers import ReadOptions, read_batches
from mining.runtime import limits
from mining.runtime.limits import Budget

DECK_COLUMNS = {
    "result": "winner",
    "sides": {side: {"player": side, "action": f"deck_{side}"} for side in "ab"},
}
DECK_CSV = b"a,b,deck_a,deck_b,winner\n" + b"Ann,Bob,x,y,Ann\n" * 9 + b"Ann,Bob,x,y,Bob\n"
CHESS_COLUMNS = {"moves": "moves", "sides": {"white": {"player": "w"}, "black": {"player": "b"}}}


def build_chess_csv(date, move_count, row_count):
    moves = " ".join(f"m{index}" for index in range(move_count))
    return ("w,b,date,result,moves\n" + f"Ann,Bob,{date},1-0,{moves}\n" * row_count).encode()


def test_equal_rows_are_separate_games_with_stable_ids():
    games = mining.read(io.BytesIO(DECK_CSV), columns=DECK_COLUMNS)
    players = games.columns["player"]
    assert sorted(players.values[code] for code in players.codes[:, 0]) == ["Ann"] * 9 + ["Bob"]
    assert games.merged_row_count == 0
    # The ids that earlier releases derived for these two rows.
    assert {id for id in games.ids if "-" not in id} == {"171b5ccd3df79b6c", "d7b64ae7668c10c7"}


@pytest.mark.parametrize("batch_bytes", [2000, 2**26])
@pytest.mark.parametrize(
    ("date", "move_count", "game_count"),
    [("2024-01-02", 20, 1), ("2024-01-02", 19, 25), ("", 20, 25)],
)
def test_only_long_dated_games_are_merged(monkeypatch, batch_bytes, date, move_count, game_count):
    monkeypatch.setattr(limits, "BATCH_BYTES", batch_bytes)
    file = io.BytesIO(build_chess_csv(date, move_count, 25))
    batches = list(read_batches(file, None, ReadOptions(columns=CHESS_COLUMNS), None, Budget()))
    assert len({id for batch in batches for id in batch.ids}) == game_count
    assert sum(map(len, batches)) == game_count
    assert sum(batch.merged_row_count for batch in batches) == 25 - game_count


def test_attribute_memory_does_not_grow_with_move_count():
    header = "w,b,result,moves," + ",".join(f"c{index}" for index in range(400))
    data = f"{header}\nAnn,Bob,1-0,{'a b ' * 50_000}{',x' * 400}\n".encode()
    mining.read(io.BytesIO(DECK_CSV), columns=DECK_COLUMNS)  # Triggers the lazy imports.
    tracemalloc.start()
    try:
        games = mining.read(io.BytesIO(data), columns=CHESS_COLUMNS)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(games.events.time) == 100_000
    assert games.columns["c399"].codes.tolist() == [[1, 1]]
    assert peak_bytes < 40 * 2**20  # One code per attribute and move would take 160 MB.


@pytest.mark.parametrize("batch_bytes", [2000, 2**26])
def test_reports_of_one_game_are_merged_across_batches(monkeypatch, batch_bytes):
    monkeypatch.setattr(limits, "BATCH_BYTES", batch_bytes)
    lines = [f"{1900 + index}-01-02,Ann,Bob,{index % 3},1\n" for index in range(90)]
    lines += [f"{1900 + index}-01-02,Bob,Ann,1,{index % 3}\n" for index in range(30)]
    sides = {"reporter": {"team": "a", "score": "x"}, "opponent": {"team": "b", "score": "y"}}
    file = io.BytesIO("".join(["date,a,b,x,y\n", *lines]).encode())
    batches = list(read_batches(file, None, ReadOptions(columns={"sides": sides}), None, Budget()))
    assert sum(map(len, batches)) == 90
    assert sum(batch.drawn.sum() for batch in batches) == 30
    assert sum(batch.merged_row_count for batch in batches) == 30
