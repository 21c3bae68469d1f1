"""Inference for logs and joined tables: generated games give the right counts or a refusal."""

import csv
import io
import json
import random
import zipfile
from collections import Counter

import pytest

import mining
from mining.runtime.errors import InvalidData
from tests.readers.generated_games import (
    NAMES,
    PICKS,
    assert_matches_games,
    count_wins_by_name,
    generate_games,
    read_rows,
)

pytestmark = pytest.mark.filterwarnings("ignore::mining.LeftOut")
ROLES = ["top", "jungle", "mid", "support"]
SYNONYMS = {
    "game_id": ["match_id", "battle_id", "game", "match_uuid", "id"],
    "team": ["team_name", "club", "squad"],
    "player": ["player_name", "username", "nickname"],
    "result": ["outcome", "game_result"],
    "won": ["win", "is_winner", "victory"],
    "winner": ["winning_team", "game_winner"],
    "score": ["points", "goals", "final_score"],
    "hero": ["champion", "card_name", "unit", "character"],
    "side": ["color", "seat"],
}
CONVENTIONS = [
    lambda title: title,
    str.upper,
    lambda title: title.replace("_", " ").title(),
    lambda title: title[0] + title.title().replace("_", "")[1:],
]


def iter_sides(game):
    return zip(("blue", "red"), (game.first, game.second), strict=True)


def describe_result(style, game, side):
    is_winner = side is game.winner
    return {
        "words": {"result": game.select(*["win" if is_winner else "loss"] * 2, "draw")},
        "flag": {"won": is_winner},
        "name": {"winner": game.select(game.first.name, game.second.name, "draw")},
        "seat": {"winner": game.select("Blue", "Red", "draw")},
        "seat flag": {"blue_win": game.select(1, 0)},
        "score": {"score": side.score},
    }[style]


def describe_id(style, game):
    if style == "id":
        return {"game_id": 7_000_000 + game.index * 13}
    return {"series_id": f"s{game.index // 3}", "game_number": game.index % 3 + 1}


def list_side_rows(shape, side):
    """Reshape the picks of `side` from wide to long."""
    if shape == "sides":
        return [{f"hero_{index}": pick for index, pick in enumerate(side.picks, 1)}]
    if shape == "lists":
        return [{"picks": json.dumps(side.picks), "bans": json.dumps(side.bans)}]
    if shape == "players":
        bans = {f"ban_{index}": ban for index, ban in enumerate(side.bans, 1)}
        return [
            {"player": f"{side.name} {role}", "position": role, "hero": pick} | bans
            for role, pick in zip(ROLES, side.picks, strict=True)
        ]
    if shape == "draft":
        return [{"hero": pick, "is_pick": pick in side.picks} for pick in side.bans + side.picks]
    return [
        {"hero": pick, "seconds": 30 * index + side.rating % 30}
        for index, pick in enumerate(side.picks)
    ]


def build_log(games, shape, result_style="words", id_style="id"):
    return [
        describe_id(id_style, game)
        | {"date": game.date, "side": seat, "team": side.name}
        | describe_result(result_style, game, side)
        | row
        for game in games
        for seat, side in iter_sides(game)
        for row in list_side_rows(shape, side)
    ]


def add_decoys(rows, games, rng):
    """Add columns that resemble a result, an id or a time, to rows from `build_log`."""
    titles = rng.sample(
        ["first_blood", "toss_winner", "half_time_score", "won_toss", "row_id", "server_id"], 3
    )
    for index, row in enumerate(rows):
        game = games[index * len(games) // len(rows)]
        side = game.first if row["team"] == game.first.name else game.second
        decoys = {
            "first_blood": (side is game.first) == (game.first.rating % 2 == 0),
            "toss_winner": game.toss_winner,
            "half_time_score": side.half_time_score,
            "won_toss": int(game.toss_winner == side.name),
            "row_id": index,
            "server_id": game.first.rating % 5,
        }
        row |= {title: decoys[title] for title in titles}


def mutate_log(seed, is_obfuscated):
    rng = random.Random(seed)
    result_style = rng.choice(["words", "flag", "name", "seat", "seat flag", "score"])
    games = generate_games(seed, 60, has_draws="flag" not in result_style and rng.random() < 0.5)
    shape = rng.choice(["sides", "lists", "players", "draft", "events"])
    rows = build_log(games, shape, result_style, rng.choice(["id", "series"]))
    add_decoys(rows, games, rng)
    convention, titles = rng.choice(CONVENTIONS), rng.sample(list(rows[0]), len(rows[0]))
    names = {title: convention(rng.choice([title, *SYNONYMS.get(title, [])])) for title in titles}
    if is_obfuscated:
        structural = ["game_id", "series_id", "game_number", "side", "date", *SYNONYMS["team"]]
        structural += describe_result(result_style, games[0], games[0].first)
        hidden = rng.sample([title for title in titles if title in structural], 2)
        names |= dict(zip(hidden, ["qx", "zv"], strict=True))
    if rng.random() < 0.5:
        rng.shuffle(rows)
    return games, [{names[title]: row[title] for title in titles} for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_mutated_log_is_read_without_a_mapping(seed):
    games, rows = mutate_log(seed, is_obfuscated=False)
    assert_matches_games(read_rows(rows), games, has_picks=True)


def test_log_with_meaningless_titles_is_right_or_refused():
    outcomes = Counter()
    for seed in range(40):
        games, rows = mutate_log(seed, is_obfuscated=True)
        try:
            dataset = read_rows(rows)
        except InvalidData:
            outcomes["refused"] += 1
        else:
            assert_matches_games(dataset, games, has_picks=True)
            outcomes["right"] += 1
    assert outcomes["right"] >= 10


def test_summary_rows_are_skipped():
    games = generate_games(1, 30)
    rows = build_log(games, "players")
    rows += [row | {"player": "", "position": "team", "hero": ""} for row in rows[::4]]
    dataset = read_rows(rows)
    assert_matches_games(dataset, games, has_picks=True)
    assert dataset.reading_decisions["columns"]["skip"] == {"position": ["team"]}
    assert sorted(dataset.events.role.values[1:]) == sorted(ROLES)


def test_result_of_games_is_preferred_to_that_of_series():
    games = generate_games(2, 60)
    rows = build_log(games, "players", "name", "series")
    for row in rows:
        row["match_winner"] = games[int(row["series_id"][1:]) * 3].winner.name
    assert_matches_games(read_rows(rows), games, has_picks=True)


def test_remaining_clock_is_not_the_time():
    rows = [
        {"match_uuid": f"g{game}", "clock": 600 - 7 * ply - game, "ply": ply, "san": PICKS[ply]}
        for game in range(10)
        for ply in range(1, 9)
    ]
    dataset = read_rows(rows)
    assert not dataset.sided
    assert dataset.events.time[:8].tolist() == list(range(1, 9))


def test_home_result_beside_numbered_seats_is_refused_with_both_readings():
    games = generate_games(3, 40)
    rows = build_log(games, "draft", "seat flag")
    for row in rows:
        row |= {"home_win": row.pop("blue_win"), "side": int(row["side"] == "blue")}
    with pytest.raises(InvalidData) as raised:
        read_rows(rows)
    readings = [
        read_rows(rows, columns=json.loads(text)) for text in raised.value.errors["columns"]
    ]
    expected = Counter(game.winner.name for game in games)
    assert expected in [count_wins_by_name(own) for own in readings if own.sided]


def read_archive(tables):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, rows in tables.items():
            text = io.StringIO()
            csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])
            writer.writestr(name, text.getvalue())
    archive.seek(0)
    return mining.read(archive)


@pytest.mark.parametrize("label", ["team", "side", "team_id"])
@pytest.mark.parametrize("shape", ["players", "draft", "events"])
def test_joined_rows_find_their_side(shape, label):
    games = generate_games(4, 40)
    team_ids = {name: index + 1 for index, name in enumerate(NAMES)}
    matches = [
        {"key_id": game.index + 1, **describe_id("id", game), "winner": game.winner.name}
        | {f"{seat}_team": side.name for seat, side in iter_sides(game)}
        | {f"{seat}_team_id": team_ids[side.name] for seat, side in iter_sides(game)}
        for game in games
    ]
    rows = build_log(games[::-1], shape)
    for index, row in enumerate(rows, 1):
        row |= {"key_id": index, "team_id": team_ids[row["team"]]}
        for title in {"result", "date", "team", "side", "team_id"} - {label}:
            del row[title]
    dataset = read_archive({"details.csv": rows, "matches.csv": matches})
    assert_matches_games(dataset, games, has_picks=True)


@pytest.mark.parametrize("result_style", ["words", "name", "seat flag"])
def test_sides_come_from_a_joined_table(result_style):
    games = generate_games(5, 40)
    matches = [describe_id("id", game) | {"date": game.date} for game in games]
    rows = build_log(games, "players", result_style)
    if result_style != "words":
        for match, game in zip(matches, games, strict=True):
            match |= describe_result(result_style, game, game.first)
        rows = [
            {k: v for k, v in row.items() if k == "game_id" or k not in matches[0]} for row in rows
        ]
    dataset = read_archive({"games.csv": matches, "players.csv": rows})
    assert_matches_games(dataset, games, has_picks=True)


@pytest.mark.parametrize("has_nested_players", [False, True])
def test_nested_lists_are_joined(has_nested_players):
    games, documents = generate_games(6, 40), []
    for game in games:
        teams = []
        for _, side in iter_sides(game):
            team = {"name": side.name, "won": side is game.winner}
            if has_nested_players:
                team["players"] = [
                    {"name": f"{side.name} {role}", "hero": pick}
                    for role, pick in zip(ROLES, side.picks, strict=True)
                ]
            else:
                team["picks"] = side.picks
            teams.append(team)
        documents.append({"id": f"g{game.index}", "teams": teams})
    dataset = mining.read(io.BytesIO(json.dumps(documents).encode()))
    assert_matches_games(dataset, games, has_picks=True)


def test_table_of_one_event_is_named_by_its_file():
    games = generate_games(7, 40)
    matches = [
        describe_id("id", game)
        | {f"{seat}_team": side.name for seat, side in iter_sides(game)}
        | {"winner": game.winner.name}
        for game in games
    ]
    goals = [
        describe_id("id", game) | {"side": seat, "minute": 10 * index + side.rating % 10}
        for game in games
        for seat, side in iter_sides(game)
        for index in range(side.score)
    ]
    dataset = read_archive({"matches.csv": matches, "goals.csv": goals})
    assert dataset.action_names == {"goals"}
    assert (dataset.events.side == 0).sum() == sum(game.winner.score for game in games)
