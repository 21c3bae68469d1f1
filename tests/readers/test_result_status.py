"""Unfinished games, and flags that are not the result."""

import io

import pytest

import mining
from mining.runtime.errors import InvalidData


def read_summary(lines, **options):
    return mining.summary(mining.read(io.BytesIO("\n".join(lines).encode()), **options))


def build_lines(title, statuses, has_side_rows=False):
    header = "game,team,score,hero" if has_side_rows else "id,home,away,home_score,away_score"
    lines = [f"{header},{title}"]
    for index, status in enumerate(statuses):
        home, away = f"Team{index % 7}", f"Team{(index + 1 + index % 3) % 7}"
        first, second = (3 + index % 4, index % 3)[:: 1 if index % 2 else -1]
        if has_side_rows:
            lines.append(f"g{index},{home},{first},Hero{index % 5},{status}")
            lines.append(f"g{index},{away},{second},Hero{index % 9},{status}")
        else:
            lines.append(f"g{index},{home},{away},{first},{second},{status}")
    return lines


@pytest.mark.parametrize("has_side_rows", [False, True])
@pytest.mark.parametrize(
    ("title", "finished", "unfinished"),
    [
        ("completed", "True", "False"),
        ("status", "Final", "In Progress"),
        ("game_status", "STATUS_FINAL", "STATUS_POSTPONED"),
    ],
)
def test_unfinished_games_are_skipped(title, finished, unfinished, has_side_rows):
    lines = build_lines(title, [finished] * 40 + [unfinished] * 5, has_side_rows)
    assert read_summary(lines)["sequences"] == 40
    columns = read_summary(build_lines(title, [finished] * 40, has_side_rows))["columns"]
    assert read_summary(lines, columns=columns)["sequences"] == 40


def test_region_is_not_a_status():
    assert read_summary(build_lines("state", ["IN", "OH"] * 20))["sequences"] == 40


def test_misspelled_side_is_reported_instead_of_reading_a_flag():
    lines = ["id,team1,team2,winner,no_result"]
    for index in range(70):
        first, second = f"Team{index % 7}", f"Team{(index + 1 + index % 3) % 7}"
        winner = "" if index % 30 == 29 else (first, second)[index % 2]
        second = second.replace("Team3", "Taem3")
        lines.append(f"g{index},{first},{second},{winner},{int(not winner)}")
    with pytest.raises(InvalidData, match=r"Line 3.*'Team3' does not name one side"):
        read_summary(lines)
