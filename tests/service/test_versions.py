"""Any edit to a dataset gives another version, and so fresh answers."""

import io
import itertools
import random

import pytest

import mining
from mining.io import synthetic

pytestmark = pytest.mark.filterwarnings("ignore::mining.LeftOut")
HEADER = ["game", "player", "faction", "result", "time", "action", "map"]


def create_rows(rng):
    """Return the rows of six random games, with the columns of HEADER."""
    rows = []
    for game in range(6):
        players, game_map = rng.sample(["Ann", "Bob", "Cyd", "Dee"], 2), f"Map{game % 3}"
        for player, result in zip(players, ["win", "loss"], strict=True):
            faction = rng.choice(["Red", "Blue"])
            rows += [
                [f"g{game}", player, faction, result, time, rng.choice("abcd"), game_map]
                for time in rng.sample(range(10, 200), 3)
            ]
    return rows


def serialize_rows(rows):
    """Return `rows` as CSV bytes under HEADER."""
    return "\n".join(",".join(map(str, row)) for row in [HEADER, *rows]).encode()


def swap_game_values(rows, rng, column):
    """Swap a column between two games: of the whole games, or of their winners."""
    index = HEADER.index(column)
    groups = [
        [row for row in rows if row[0] == f"g{game}" and (column == "map" or row[3] == "win")]
        for game in rng.sample(range(6), 2)
    ]
    values = [group[0][index] for group in groups]
    for group, value in zip(groups, reversed(values), strict=True):
        for row in group:
            row[index] = value


def apply_edit(rows, rng, edit):
    """Return a copy of `rows` with `edit`, one of EDITS, applied to random rows."""
    rows = [list(row) for row in rows]
    first, second = rng.sample(rows, 2)
    match edit.split():
        case ["swap", "map" | "faction" as column]:
            swap_game_values(rows, rng, column)
        case ["swap", "time" | "action" as column]:
            index = HEADER.index(column)
            first[index], second[index] = second[index], first[index]
        case ["swap", "games"]:
            new_ids = {first[0]: second[0], second[0]: first[0]}
            rows = [[new_ids.get(row[0], row[0]), *row[1:]] for row in rows]
        case ["move", "row"]:
            first[:4], first[6] = second[:4], second[6]
        case ["delete", "row"]:
            rows.remove(first)
        case ["repeat", "row"]:
            rows.append(first)
        case ["change", "time"]:
            first[4] += 1
        case ["change", "case"]:
            rows = [[*row[:6], row[6].upper() if row[6] == first[6] else row[6]] for row in rows]
        case ["result", new_win, new_loss]:
            for row in rows:
                if row[0] == first[0]:
                    row[3] = new_win if row[3] == "win" else new_loss
        case ["add", "rejected"]:
            rows += [["bad", player, "Red", "win", 5, "a", "Map0"] for player in ("Ann", "Bob")]
    return rows


EDITS = [
    *("swap map", "swap faction", "swap time", "swap action", "swap games", "move row"),
    *("delete row", "repeat row", "change time", "change case", "add rejected"),
    *("result loss win", "result draw draw"),
]


def read_rows(rows):
    """Parse `rows` into games."""
    return mining.read(io.BytesIO(serialize_rows(rows)))


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_changes_the_version_exactly_when_it_changes_the_rows(edit):
    changed_count = 0
    for seed in range(20):
        rng = random.Random(seed)
        rows = create_rows(rng)
        edited = apply_edit(rows, rng, edit)
        is_changed = sorted(edited) != sorted(rows)
        assert (read_rows(edited).version != read_rows(rows).version) == is_changed, seed
        changed_count += is_changed
    assert changed_count > 5


def test_a_replacement_gets_fresh_answers_after_any_edit(api, name):
    rng = random.Random(1)
    rows = create_rows(rng)
    for edit in EDITS:
        for content in (rows, apply_edit(rows, rng, edit)):
            games = read_rows(content)
            assert api.upload_dataset(name, serialize_rows(content))["version"] == games.version, (
                edit
            )
            assert api.run_analysis(name, "matchups", by="map")["result"] == mining.matchups(
                games, by="map"
            )


def test_the_order_of_storing_is_part_of_the_version(api, name):
    rows, latest_actions = create_rows(random.Random(2)), []
    halves = [serialize_rows(rows[:18]), serialize_rows(rows[18:])]
    for first, second in itertools.permutations(halves):
        api.upload_dataset(name, first)
        assert api.post(f"/v1/datasets/{name}/games", data=second).ok
        job = api.mine_patterns(dataset=name, where={"last": 1}, min_count=1)
        latest_actions.append((job["version"], api.export_patterns(job)))
    assert all(first != second for first, second in zip(*latest_actions, strict=True))
    assert api.put(f"/v1/datasets/{name}", data=serialize_rows(rows)).status_code == 200


def test_row_order_keeps_the_version_and_still_gets_fresh_answers(api, name):
    header, *lines = synthetic.generate_event_log(100).splitlines()
    jobs = []
    for ordered_lines in (lines, lines[::-1], lines):
        content = b"\n".join([header, *ordered_lines])
        api.upload_dataset(name, content)
        jobs.append(api.run_analysis(name, "imbalances", max_items=1))
        assert jobs[-1]["result"] == mining.imbalances(
            mining.read(io.BytesIO(content)), max_items=1
        )
    assert len({job["version"] for job in jobs}) == 1
    assert jobs[1]["id"] != jobs[0]["id"] == jobs[2]["id"]
