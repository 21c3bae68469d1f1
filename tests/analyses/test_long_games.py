"""In a long game with numbered turns, each row is a distinct item."""

import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

import mining
from mining.model.alphabet import Alphabet
from mining.search.alphabet import build_alphabet

ROW_COUNT = 20_000
MAX_BYTES_PER_ROW = 500


def generate_game(row_count):
    rows = np.arange(row_count)
    columns = {
        "game": ["g"] * row_count,
        "result": np.array(["win", "loss"])[rows % 2],
        "player": np.array(["a", "b"])[rows % 2],
        "turn": rows + 1,
        "action": [f"A{row % 199}" for row in rows],
    }
    return mining.read(pa.table(columns))


def test_score_allocates_a_bounded_amount_for_each_row():
    games, patterns = generate_game(ROW_COUNT), [[["A1+"], ["A2+"]]]
    mining.score(generate_game(500), patterns)  # Lazy imports allocate too.
    tracemalloc.start()
    try:
        [scored] = mining.score(games, patterns)["patterns"]
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert scored["support"] == 1 and len(scored["next"]) == 10
    assert peak_bytes / ROW_COUNT < MAX_BYTES_PER_ROW


@pytest.mark.parametrize("sides", [["+", "-"], [""]])
def test_binary_search_selects_the_same_items_as_a_scan(sides):
    actions, sided = frozenset(["a", "a+", "a!", "ab", "a=Q", "a@1", "b"]), len(sides) == 2
    marks = ["", "@2", "@10", "#1", "@2#3", "=4"]
    names = [action + mark + side for action in sorted(actions) for mark in marks for side in sides]
    reference = Alphabet(sorted(set(names)), sided, None, actions)
    alphabet, numbers = build_alphabet(
        names, sided, lambda i: reference.parse_item(names[i]), actions
    )
    assert numbers.tolist() == reference.get_codes(names).tolist()
    for name in [*names, *actions, "a@2", "a#3", "a#3+", "c"]:
        item = reference.parse_item(name, is_whole=False)
        assert alphabet.find_matching_codes(item) == reference.find_matching_codes(item), name
