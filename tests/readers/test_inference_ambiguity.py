"""Inputs that have a plausible wrong reading: each is read correctly, or refused with evidence."""

import csv
import io
import json
import random
from collections import Counter

import pytest

import mining
from mining.io.readers.tables import resolution
from mining.io.readers.tables.side_tables import assign_tables_to_sides
from mining.runtime.errors import InvalidData
from tests.readers.generated_games import (
    NAMES,
    PICKS,
    assert_matches_games,
    generate_games,
    read_rows,
)

pytestmark = pytest.mark.filterwarnings("ignore::mining.LeftOut")
GAMES = generate_games(11, 40)
MATCHES = [
    {
        "match_id": f"m{game.index}",
        "home_team": game.first.name,
        "away_team": game.second.name,
        "winner": game.winner.name,
    }
    for game in GAMES
]


@pytest.fixture
def read_tables(tmp_path):
    def read_as_files(tables, **options):
        for name, rows in tables.items():
            with (tmp_path / name).open("w", newline="") as file:
                csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        return mining.read([tmp_path / name for name in tables], **options)

    return read_as_files


def list_candidates(raised):
    return [json.loads(text) for text in raised.value.errors["columns"]]


def build_four_player_rows(winner_count):
    rng = random.Random(1)
    return [
        {"game_id": game, "name": name, "won": int(index < winner_count)}
        for game in range(40)
        for index, name in enumerate(rng.sample(NAMES, 4))
    ]


def build_event_rows(time_title="seconds", stride=30):
    return [
        {"match_id": f"m{game.index}", "team": side.name, "action": pick}
        | {time_title: stride * index}
        for game in GAMES
        for side in (game.first, game.second)
        for index, pick in enumerate(side.picks, 1)
    ]


def test_free_for_all_names_are_not_actions():
    with pytest.raises(InvalidData, match="more than two sides") as raised:
        read_rows(build_four_player_rows(1))
    assert list_candidates(raised) == []


def test_team_members_are_offered_as_players_and_as_actions():
    rows = build_four_player_rows(2)
    with pytest.raises(InvalidData, match="players or actions") as raised:
        read_rows(rows)
    as_players, as_actions = (read_rows(rows, columns=own) for own in list_candidates(raised))
    assert (as_players.decided.sum(), as_players.action_names) == (40, set())
    assert as_actions.action_names == {row["name"] for row in rows}


def test_repeated_names_are_actions():
    rows = build_four_player_rows(2) * 2
    assert read_rows(rows).action_names == {row["name"] for row in rows}


@pytest.mark.parametrize("title", ["hero", "name"])
@pytest.mark.parametrize("keys", [("home", "away"), ("team1", "team2"), ("winner", "loser")])
def test_child_tables_of_each_side_are_read(keys, title):
    documents = []
    for game in GAMES:
        sides, document = [game.first, game.second], {"id": f"g{game.index}"}
        if "winner" in keys:
            sides.sort(key=lambda side: side is not game.winner)
        else:
            document["winner"] = game.winner.name
        for key, side in zip(keys, sides, strict=True):
            document[key] = {
                "name": side.name,
                "bans": [{title: ban} for ban in side.bans],
                "picks": [{title: pick} for pick in side.picks],
            }
        documents.append(document)
    dataset = mining.read(io.BytesIO(json.dumps(documents).encode()))
    assert_matches_games(dataset, GAMES, has_picks=True)
    sides = [side for game in GAMES for side in (game.first, game.second)]
    assert len(dataset.events.time) == sum(len(side.picks + side.bans) for side in sides)


def test_table_without_a_counterpart_has_no_side():
    names = ["home_runs", "home.picks", "away.picks"]
    assert assign_tables_to_sides(names, {"home": ["h"], "away": ["a"]}) == {
        "home.picks": "home",
        "away.picks": "away",
    }


@pytest.mark.parametrize("removed_title", ["match_id", "team"])
def test_actions_that_cannot_be_joined_are_reported(read_tables, removed_title):
    rows = build_event_rows()
    for row in rows:
        del row[removed_title]
    with pytest.raises(InvalidData, match=r"'action' of the table 'events\.csv'") as raised:
        read_tables({"matches.csv": MATCHES, "events.csv": rows})
    assert list_candidates(raised)[0]["table"] == "matches.csv"


def test_lookup_table_is_not_reported(read_tables):
    heroes = [{"hero_id": index, "hero": pick} for index, pick in enumerate(PICKS)]
    assert_matches_games(read_tables({"matches.csv": MATCHES, "heroes.csv": heroes}), GAMES)


def build_player_rows():
    rng = random.Random(2)
    return [
        {
            "match_id": f"m{game.index}",
            "team": side.name,
            "player": f"{side.name} {position}",
            "position": position,
            "goals": int(rng.random() < 0.2),
        }
        for game in GAMES
        for side in (game.first, game.second)
        for position in ("back", "wing", "center", "forward")
    ]


def test_position_is_no_part_of_the_game_id(read_tables):
    tables = {"players.csv": build_player_rows(), "matches.csv": MATCHES}
    assert_matches_games(read_tables(tables), GAMES)
    with pytest.raises(InvalidData) as raised:
        read_rows(build_player_rows())
    assert not any("position" in mapping["game"] for mapping in list_candidates(raised))


def test_name_beside_a_player_id_is_the_player(read_tables):
    rows, ids = build_player_rows(), {}
    for row in rows:
        row["name"] = row.pop("player")
        row["player_id"] = ids.setdefault(row["name"], f"p{len(ids)}")
    dataset = read_tables({"players.csv": rows, "matches.csv": MATCHES})
    join = dataset.reading_decisions["columns"]["join"]["players.csv"]
    assert (join["player"], join["account"]) == ("name", "player_id")


def test_player_statistic_with_mostly_draws_is_not_accepted_as_the_score():
    rows = [row for row in build_player_rows() if row["position"] == "back"]
    with pytest.raises(InvalidData, match="% draws"):
        read_rows(rows)


@pytest.mark.parametrize(
    ("title", "stride", "unit"),
    [("time", 1, "turns"), ("time", 30, "seconds"), ("minute", 1, "minutes")],
)
def test_joined_time_has_the_unit_of_a_plain_log(read_tables, title, stride, unit):
    rows = build_event_rows(title, stride)
    winners = {match["match_id"]: match["winner"] for match in MATCHES}
    plain = read_rows([row | {"won": winners[row["match_id"]] == row["team"]} for row in rows])
    joined = read_tables({"matches.csv": MATCHES, "events.csv": rows})
    assert joined.time_unit == plain.time_unit == unit
    assert Counter(joined.events.time.tolist()) == Counter(plain.events.time.tolist())


def test_joined_ticks_are_offered_as_the_time(read_tables):
    with pytest.raises(InvalidData) as raised:
        read_tables({"matches.csv": MATCHES, "events.csv": build_event_rows("tick")})
    assert list_candidates(raised)[0]["join"]["events.csv"]["time"] == "tick"


def test_joined_tables_with_different_time_units_are_refused(read_tables):
    tables = {"a.csv": build_event_rows("minute"), "b.csv": build_event_rows("seconds")}
    with pytest.raises(InvalidData, match="one time unit"):
        read_tables({"matches.csv": MATCHES} | tables)


def test_trials_read_a_bounded_sample_of_game_rows(monkeypatch):
    row_counts, read_games = [], resolution.read_games

    def record_row_count(table, *arguments):
        row_counts.append(len(table))
        return read_games(table, *arguments)

    monkeypatch.setattr(resolution, "read_games", record_row_count)
    monkeypatch.setattr(resolution, "_MAX_TRIAL_ROW_COUNT", 25)
    assert_matches_games(read_rows(MATCHES), GAMES)
    assert set(row_counts) == {25}
