"""Inference of numbered slots, flattened arrays, space-separated lists and attribute names."""

import random

import numpy as np
import pyarrow as pa
import pytest

from mining.io.readers.tables.inference.game_keys import find_game_key
from mining.io.readers.tables.inference.game_rows import propose_game_row_mappings
from mining.io.readers.tables.inference.profile import TableProfile
from mining.io.readers.tables.table import Table
from mining.runtime.errors import InvalidData
from tests.readers.generated_games import count_action_sides, read_rows

ROW_COUNT = 120
NAMES = [f"Unit{first}{second}" for first in "abcde" for second in "abcdef"]


def generate_rows(build_side, markers=("blue", "red")):
    """Return rows with the cells of `build_side(rng)` for each of `markers`, and a result."""
    rng = random.Random(1)
    return [
        {f"{marker}_{key}": cell for marker in markers for key, cell in build_side(rng).items()}
        | {f"{markers[0]}_win": rng.random() < 0.5}
        for _ in range(ROW_COUNT)
    ]


def build_profile(rows):
    cells = pa.table({title: [str(row[title]) for row in rows] for title in rows[0]})
    return TableProfile("games", Table(cells, 1 << 30))


def list_inferred_actions(rows):
    """Return the first side's `action` reference of each candidate that has one."""
    candidates = propose_game_row_mappings(build_profile(rows))
    sides = [next(iter(candidate.mapping["sides"].values())) for candidate in candidates]
    return [side["action"] for side in sides if "action" in side]


def build_slots(template, values):
    return {template.format(index): value for index, value in enumerate(values)}


def test_slots_with_an_unknown_noun_are_picks():
    rows = generate_rows(lambda rng: build_slots("member_{}", rng.sample(range(1, 40), 5)))
    expected_count = sum(list(row.values()).count(7) for row in rows)
    assert count_action_sides(read_rows(rows), "7")[0] == expected_count > 0


@pytest.mark.parametrize("value_count", [40, 300, 100_000])
def test_numbered_measurements_are_not_picks(value_count):
    rows = generate_rows(lambda rng: build_slots("gold_{}", rng.choices(range(value_count), k=5)))
    assert list_inferred_actions(rows) == []


def test_colliding_attribute_names_do_not_fail_the_mapping():
    rows = generate_rows(lambda rng: build_slots("pick_{}", rng.sample(NAMES, 3)))
    rows = [row | {"Length (s)": 61, "Length (mm:ss)": "1:01"} for row in rows]
    dataset = read_rows(rows)
    assert len(dataset) == ROW_COUNT
    assert dataset.columns["length"].values[1:] == ["61"]


@pytest.mark.parametrize(
    ("separator", "extra_name", "is_split"),
    [(" ", "Fox", True), (";", "Red Fox", True), (" ", "Red Fox", False)],
)
def test_lists_are_split_only_into_whole_names(separator, extra_name, is_split):
    rows = generate_rows(
        lambda rng: {"heroes": separator.join(rng.sample([*NAMES, extra_name], 5))}
    )
    expected = [{"column": "blue_heroes", "split": separator}] if is_split else []
    assert list_inferred_actions(rows)[:1] == expected


def test_reason_names_the_lists_whose_names_contain_spaces():
    rows = generate_rows(lambda rng: {"heroes": " ".join(rng.sample([*NAMES, "Red Fox"], 5))})
    with pytest.raises(InvalidData, match=r"'blue_heroes', 'red_heroes' are not read.*spaces"):
        read_rows(rows)


def test_flattened_arrays_give_players_and_card_names():
    def build_side(rng):
        cards = rng.sample(NAMES, 4)
        return (
            {"0_name": f"user{rng.randrange(10_000)}"}
            | build_slots("0_cards_{}_icon", [f"https://example.com/{card}" for card in cards[:2]])
            | build_slots("0_cards_{}_name", cards)
        )

    rows = generate_rows(build_side, ("team", "opponent"))
    side = propose_game_row_mappings(build_profile(rows))[0].mapping["sides"]["own"]
    assert side["player"] == "team_0_name"
    assert side["action"] == [f"team_0_cards_{index}_name" for index in range(4)]


def test_urls_are_not_actions():
    urls = [f"https://example.com/{name}" for name in NAMES]
    rows = generate_rows(lambda rng: build_slots("card_{}", rng.sample(urls, 4)))
    assert list_inferred_actions(rows) == []


@pytest.mark.parametrize("title", ["gameMode_id", "room_id"])
def test_an_id_with_two_values_is_not_a_game_key(title):
    profile = build_profile([{title: 70 + index % 2} for index in range(ROW_COUNT)])
    assert find_game_key(profile.columns, [], np.ones(ROW_COUNT), False).columns == []


@pytest.mark.parametrize("duplicate_count", [0, 15])
def test_rows_with_equal_timestamp_and_sides_need_confirmation(duplicate_count):
    rows = generate_rows(lambda rng: {"player": f"user{rng.randrange(10_000)}"})
    rows = [
        row | {"battleTime": f"2024-01-14T09:{index // 60:02}:{index % 60:02}Z"}
        for index, row in enumerate(rows)
    ]
    candidate = propose_game_row_mappings(build_profile(rows + rows[:duplicate_count]))[0]
    assert (candidate.score < 0.5) == bool(duplicate_count)
    assert ("may be duplicates" in candidate.evidence[-1]) == bool(duplicate_count)
