"""Inference on tables with a row for each game: the right games, or a refusal."""

import json
import random
from contextlib import suppress

import pytest

from mining.runtime.errors import InvalidData
from tests.readers.generated_games import (
    PICKS,
    assert_matches_games,
    count_action_sides,
    generate_games,
    read_rows,
)


def build_pairs(game, first_template, second_template, **fields):
    """Return both sides' cells. Each of `fields` maps a title's stem to an attribute of Side."""
    return {
        template.format(stem): getattr(side, attribute)
        for stem, attribute in fields.items()
        for template, side in ((first_template, game.first), (second_template, game.second))
    }


def build_slots(template, values):
    return {template.format(number): value for number, value in enumerate(values, 1)}


def build_flags(template, picks):
    return {template.format(pick): int(pick in picks) for pick in PICKS}


def build_teams(game):
    return {"home_team": game.first.name, "away_team": game.second.name}


def build_players(game):
    return {"player1": game.first.name, "player2": game.second.name}


def get_half_time_code(game):
    lead = game.first.half_time_score - game.second.half_time_score
    return "H" if lead > 0 else "A" if lead else "D"


LAYOUTS_WITH_DRAWS = {
    "two scores": lambda g: build_pairs(g, "home_{}", "away_{}", team="name", score="score"),
    "away first": lambda g: build_pairs(
        g.swap_sides(), "{}_away", "{}_home", team="name", runs="score"
    ),
    "abbreviated scores": lambda g: (
        {"HomeTeam": g.first.name, "AwayTeam": g.second.name}
        | build_pairs(g, "{}HG", "{}AG", HT="half_time_score", FT="score")
    ),
    "half-time code first": lambda g: (
        build_teams(g) | {"HTR": get_half_time_code(g), "FTR": g.select("H", "A", "D")}
    ),
    "glued scores": lambda g: (
        {"home": g.first.name, "visitor": g.second.name}
        | build_pairs(g, "h{}", "v{}", goal="score")
    ),
    "glued lower case": lambda g: build_pairs(g, "home{}", "away{}", team="name", score="score"),
    "projected scores": lambda g: build_pairs(
        g, "{}1", "{}2", team="name", proj_score="half_time_score", score="score"
    ),
    "score text": lambda g: {
        "Team 1": g.first.name,
        "HT": f"{g.first.half_time_score}-{g.second.half_time_score}",
        "FT": f"{g.first.score}\u2013{g.second.score}",
        "Team 2": g.second.name,
        "Time": f"{12 + g.index % 9}:30",
    },
    "pool code": lambda g: build_teams(g) | {"result": g.select("1", "2", "X")},
    "opaque code with scores": lambda g: (
        build_pairs(g, "home_{}", "away_{}", team="name", goals="score")
        | {"outcome": g.select(2, 0, 1)}
    ),
    "win flag that hides draws": lambda g: (
        build_pairs(g, "home_{}", "away_{}", team="name", score="score")
        | {"home_win": g.select(1, 0, 0)}
    ),
    "blank winner with scores": lambda g: (
        build_pairs(g, "{}_a", "{}_b", team="name", score="score")
        | {"winner": g.select(g.first.name, g.second.name)}
    ),
    "toss": lambda g: (
        build_pairs(g, "{}1", "{}2", team="name")
        | {"toss_winner": g.toss_winner, "winner": g.select(g.first.name, g.second.name, "tied")}
    ),
    "adjacent scores": lambda g: {
        "Visitor/Neutral": g.second.name,
        "PTS": g.second.score,
        "Home/Neutral": g.first.name,
        "PTS.1": g.first.score,
    },
    "margin as result": lambda g: (
        build_pairs(g, "home_{}", "away_{}", team="name", score="score")
        | {"result": g.first.score - g.second.score}
    ),
    "draw flag": lambda g: {
        "tie": g.select(False, False, True),
        "winnername": g.winner.name,
        "losername": g.loser.name,
    },
    "unlisted seats": lambda g: build_pairs(g, "corp_{}", "runner_{}", name="name", score="score"),
    "other language": lambda g: (
        build_pairs(g, "mandante{}", "visitante{}", **{"": "name"})
        | {"vencedor": g.select(g.first.name, g.second.name, "Empate")}
    ),
    "own and opponent": lambda g: {
        "team": g.first.name,
        "opponent": g.second.name,
        "gf": g.first.score,
        "ga": g.second.score,
    },
    "seat word": lambda g: (
        build_pairs(g, "white_{}", "black_{}", id="name", rating="rating")
        | {
            "victory_status": g.select("mate", "resign", "draw"),
            "winner": g.select("white", "black", "draw"),
        }
    ),
}
LAYOUTS_WITHOUT_DRAWS = {
    "glued winner and loser": lambda g: {
        "Wteam": g.winner.name,
        "Wscore": g.winner.score,
        "Lteam": g.loser.name,
        "Lscore": g.loser.score,
    },
    "seats beside winner and loser": lambda g: (
        build_teams(g) | {"winner": g.winner.name, "loser": g.loser.name}
    ),
    "seat number": lambda g: (
        build_pairs(g, "{}_1", "{}_2", team="name", result="score")
        | {"starting_ct": 1 + g.index % 2, "map_winner": g.select(1, 2)}
    ),
    "bracketed words": lambda g: (
        build_players(g)
        | {
            "player1_match_status": g.select("[winner]", "[loser]"),
            "player2_match_status": g.select("[loser]", "[winner]"),
        }
    ),
    "winner's id": lambda g: (
        build_pairs(g, "p1_{}", "p2_{}", id="name", score="score") | {"winner_id": g.winner.name}
    ),
    "second side's flag": lambda g: build_teams(g) | {"away_won": g.select("f", "t")},
    "no usable titles": lambda g: {"c0": g.first.name, "c1": g.second.name, "c2": g.winner.name},
    "winning pitcher": lambda g: (
        build_pairs(g, "home_{}", "away_{}", team="name", score="score")
        | {"winning_pitcher": g.winner.picks[0], "losing_pitcher": g.loser.picks[0]}
    ),
    "lower score wins": lambda g: {
        "player": g.first.name,
        "opponent": g.second.name,
        "score": 80 - g.first.score,
        "opponent_score": 80 - g.second.score,
        "result": g.select("W", "L"),
    },
    "unlisted noun": lambda g: (
        build_pairs(g, "rikishi1_{}", "rikishi2_{}", shikona="name")
        | {"rikishi1_win": g.select(1, 0), "rikishi2_win": g.select(0, 1)}
    ),
}
LAYOUTS_WITH_PICKS = {
    "slots": lambda g: (
        build_slots("t1_champ{}", g.first.picks)
        | build_slots("t1_ban{}", g.first.bans)
        | build_slots("t1_champ{}_level", [9, 9, 8, 9])
        | build_slots("t2_champ{}", g.second.picks)
        | build_slots("t2_ban{}", g.second.bans)
        | build_slots("t2_champ{}_level", [9, 7, 9, 9])
        | {"firstBlood": 1 + g.index % 2, "winner": g.select(1, 2)}
    ),
    "two slots": lambda g: (
        build_slots("blue_pick{}", g.first.picks)
        | build_slots("red_pick{}", g.second.picks)
        | build_slots("blue_player{}", [g.first.name + " I", g.first.name + " II"])
        | build_slots("red_player{}", [g.second.name + " I", g.second.name + " II"])
        | {"blueWins": g.select(1, 0)}
    ),
    "unhinted slots": lambda g: (
        build_slots("radiant_{}", g.first.picks)
        | build_slots("dire_{}", g.second.picks)
        | {"radiant_win": g.select(True, False)}
    ),
    "lettered slots": lambda g: (
        build_slots("A{}-weapon", g.first.picks)
        | build_slots("B{}-weapon", g.second.picks)
        | {"win": g.select("alpha", "bravo")}
    ),
    "winner's slots": lambda g: (
        build_slots("winner.card{}.id", g.winner.picks)
        | build_slots("loser.card{}.id", g.loser.picks)
    ),
    "delimited": lambda g: {
        "radiant_team": ",".join(g.first.picks),
        "dire_team": ",".join(g.second.picks),
        "radiant_win": g.select(True, False),
    },
    "JSON arrays": lambda g: {
        "my_deck": json.dumps(g.first.picks),
        "enemy_deck": json.dumps(g.second.picks),
        "result": g.select("Victory", "Defeat"),
    },
    "flags by side": lambda g: (
        build_flags("blue_{}", g.first.picks)
        | build_flags("red_{}", g.second.picks)
        | {"winner": g.select("Blue", "Red")}
    ),
    "flags by suffix": lambda g: (
        build_flags("{}_t1", g.first.picks)
        | build_flags("{}_t2", g.second.picks)
        | {"t1_won": g.select(1, 0)}
    ),
    "signed flags": lambda g: (
        {"ranked": g.index % 2, "result": g.select(1, -1)}
        | {pick: (pick in g.first.picks) - (pick in g.second.picks) for pick in PICKS}
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS_WITH_DRAWS)
def test_layout_with_draws_needs_no_mapping(layout):
    games = generate_games(1, has_draws=True)
    assert_matches_games(read_rows(list(map(LAYOUTS_WITH_DRAWS[layout], games))), games)


@pytest.mark.parametrize("layout", LAYOUTS_WITHOUT_DRAWS)
def test_layout_without_draws_needs_no_mapping(layout):
    games = generate_games(2)
    assert_matches_games(read_rows(list(map(LAYOUTS_WITHOUT_DRAWS[layout], games))), games)


@pytest.mark.parametrize("layout", LAYOUTS_WITH_PICKS)
def test_layout_with_picks_needs_no_mapping(layout):
    games = generate_games(3)
    dataset = read_rows(list(map(LAYOUTS_WITH_PICKS[layout], games)))
    assert_matches_games(dataset, games, has_names=False, has_picks=True)


def test_stated_winner_overrules_level_scores():
    games = generate_games(10)
    rows = [
        build_pairs(game, "home_{}", "away_{}", team="name", score="score")
        | {"winner": game.winner.name}
        | ({"home_score": 1, "away_score": 1} if game.index % 6 == 0 else {})
        for game in games
    ]
    rows[1]["winner"] = ""
    dataset = read_rows(rows)
    assert (dataset.decided.sum(), dataset.drawn.sum()) == (len(games) - 1, 0)


def test_only_one_side_is_recorded():
    games = generate_games(4, 121)
    rows = [
        build_flags("drawn_{}", game.first.picks[:1])
        | build_flags("deck_{}", game.first.picks)
        | {"won": game.select(True, False)}
        for game in games
    ]
    results = [game.select(1, 0) for game in games if PICKS[0] in game.first.picks]
    assert count_action_sides(read_rows(rows), PICKS[0]) == (len(results), sum(results))


@pytest.mark.parametrize("key", ["game_id", "venue", None])
def test_games_listed_from_both_sides_are_read_once(key):
    games = generate_games(5)
    rows = [
        {"date": view.date, "team": view.first.name, "opponent": view.second.name}
        | {"result": view.select("W", "L"), "pts": view.first.score, "opp_pts": view.second.score}
        | ({key: {"game_id": f"g{game.index}", "venue": venue}[key]} if key else {})
        for game in games
        for view, venue in ((game, "Home"), (game.swap_sides(), "Away"))
    ]
    assert_matches_games(read_rows(sorted(rows, key=lambda row: row["team"])), games)


@pytest.mark.parametrize("shape", ["abbreviated opponent", "row for each player"])
def test_rows_of_one_game_are_never_several_games(shape):
    games = generate_games(5)
    rows = [
        {"date": view.date, "team": view.first.name, "result": view.select("W", "L")}
        | (
            {"opponent": view.second.name[:4].upper()}
            if shape == "abbreviated opponent"
            else {"opponent": view.second.name, "player": f"{view.first.name} {number}"}
        )
        for game in games
        for view in (game, game.swap_sides())
        for number in range(1 if shape == "abbreviated opponent" else 3)
    ]
    with suppress(InvalidData):
        assert_matches_games(read_rows(rows), games)


def list_offered_mappings(rows):
    with pytest.raises(InvalidData) as refusal:
        read_rows(rows)
    return list(map(json.loads, refusal.value.errors["columns"]))


def test_partly_mirrored_games_without_a_time_are_offered():
    # With one game on each date, no two games have equal rows.
    games = generate_games(6, 240)[::2]
    views = games + [game.swap_sides() for game in games[:40]]
    rows = [build_players(v) | {"date": v.date, "player1_won": v.select(1, 0)} for v in views]
    assert_matches_games(read_rows(rows, columns=list_offered_mappings(rows)[0]), games)


def build_report(view, noun="player"):
    return (
        {"battle_time": f"{view.date}T10:{view.index % 60:02}:07", noun: view.first.name}
        | {"opponent": view.second.name, "result": view.select("WIN", "LOSS", "DRAW")}
        | {"deck": ";".join(view.first.picks), "opponent_deck": ";".join(view.second.picks)}
        | {"device": f"device of {view.first.name}", "mode": f"mode {view.index % 3}"}
    )


@pytest.mark.parametrize("mirrored_count", [1, 40])
def test_partly_mirrored_games_with_a_time_are_read_once(mirrored_count):
    games = generate_games(6, has_draws=True)
    views = games + [game.swap_sides() for game in games[:mirrored_count]]
    dataset = read_rows(list(map(build_report, views)))
    assert_matches_games(dataset, games, has_picks=True)
    assert dataset.merged_row_count == mirrored_count
    assert dataset.reading_decisions["columns"]["attributes"] == ["mode"]


@pytest.mark.parametrize("noun", ["player", "team"])
def test_either_report_of_a_game_gives_the_same_id_and_digest(noun):
    games = generate_games(6, has_draws=True)
    sides = {
        "reporter": {noun: noun, "action": {"column": "deck", "split": ";"}, "result": "result"},
        "opponent": {noun: "opponent", "action": {"column": "opponent_deck", "split": ";"}},
    }
    columns = {"sides": sides, "date": "battle_time", "attributes": ["mode"]}
    first, second = (
        read_rows([build_report(view, noun) for view in views], columns=columns)
        for views in (games, [game.swap_sides() for game in games])
    )
    assert_matches_games(first, games, has_picks=True)
    assert (list(first.ids), list(first.digests)) == (list(second.ids), list(second.digests))


def test_level_scores_of_winner_or_tie_are_draws():
    games = generate_games(11, has_draws=True)
    rows = [
        {"Winner/tie": game.winner.name, "Loser/tie": game.loser.name}
        | {"PtsW": game.winner.score, "PtsL": game.loser.score}
        for game in games
    ]
    # A winner by retirement may have the lower score.
    next(row for row in rows if row["PtsL"] and row["PtsW"] > row["PtsL"])["PtsW"] = 0
    assert_matches_games(read_rows(rows), games)


@pytest.mark.parametrize("seat_title", ["color", "qx"])
def test_result_of_a_seat_is_not_that_of_the_recorded_side(seat_title):
    games = generate_games(12, 61)
    rows = [
        build_slots("hero_{}", view.first.picks) | {seat_title: seat, "blue_win": game.select(1, 0)}
        for game in games
        for view, seat in ((game, "blue"), (game.swap_sides(), "red"))
    ]
    with pytest.raises(InvalidData):
        read_rows(rows)


def test_invalid_move_text_is_reported_with_its_row():
    rows = [
        {"white": game.first.name, "black": game.second.name, "result": game.select("1-0", "0-1")}
        | {"moves": "1. e4 e5 2. Nf3 (2. d4" if game.index == 4 else "1. e4 e5 2. Nf3 Nc6"}
        for game in generate_games(13, 20)
    ]
    with pytest.raises(InvalidData, match="Row 5"):
        read_rows(rows)


@pytest.mark.parametrize("result", ["W", "1", "name"])
def test_numbered_side_that_never_loses_is_the_winner(result):
    games = generate_games(14, has_draws=result != "1")
    rows = [
        {"name1": game.winner.name, "name2": game.loser.name}
        | {"result": game.select(*[game.winner.name if result == "name" else result] * 2, "draw")}
        for game in games
    ]
    dataset = read_rows(rows)
    assert_matches_games(dataset, games)
    assert list(dataset.reading_decisions["columns"]["sides"]) == ["winner", "loser"]


def test_seat_that_never_loses_is_offered_as_the_winner():
    games = generate_games(14, has_draws=True)
    rows = [
        {"home": game.loser.name, "away": game.winner.name, "result": game.select("A", "A", "D")}
        for game in games
    ]
    assert_matches_games(read_rows(rows, columns=list_offered_mappings(rows)[0]), games)


def test_unhinted_counts_are_offered_as_scores():
    games = generate_games(15, has_draws=True)
    fields = {"name": "name", "fans": "rating", "td": "score", "cas": "half_time_score"}
    rows = [build_pairs(game, "home.{}", "away.{}", **fields) for game in games]
    mappings = list_offered_mappings(rows)
    scores = [mapping["sides"]["home"]["score"] for mapping in mappings]
    assert scores == ["home.td", "home.cas", "home.fans"]
    assert_matches_games(read_rows(rows, columns=mappings[0]), games)


def test_score_initials_are_accepted_only_without_other_counts():
    games = generate_games(16, has_draws=True)
    rows = [build_teams(game) | build_pairs(game, "h{}", "a{}", s="score") for game in games]
    assert_matches_games(read_rows(rows), games)
    rows = [
        build_pairs(game, "h{}", "a{}", c="half_time_score") | row
        for game, row in zip(games, rows, strict=True)
    ]
    assert list_offered_mappings(rows)[0]["sides"]["home"]["score"] == "hs"


@pytest.mark.parametrize("titles", [("qx", "zv"), ("qx", "match"), ("side", "zv")])
def test_two_unhinted_winner_columns_are_both_offered(titles):
    rows = [
        {"lag": game.first.name, "mot": game.second.name}
        | dict(zip(titles, (game.toss_winner, game.winner.name), strict=True))
        for game in generate_games(17)
    ]
    assert {mapping["result"] for mapping in list_offered_mappings(rows)} == set(titles)


def test_rounds_are_merged_into_the_games_of_a_series():
    rng, games, rows = random.Random(7), [], []
    for series in generate_games(7, 40):
        for number, game in enumerate(generate_games(series.index + 100, 3), 1):
            first = type(game.first)(**vars(game.first) | {"name": series.first.name})
            second = type(game.first)(**vars(game.second) | {"name": series.second.name})
            games.append(type(game)(0, series.date, first, second, ""))
            rows += [
                build_teams(series)
                | {"match_id": f"m{series.index}", "game_no": number}
                | {"match_winner": series.winner.name, "game_winner": games[-1].winner.name}
                | {"round_winner": rng.choice([first.name, second.name])}
                for _ in range(2)
            ]
    dataset = read_rows(rows)
    assert_matches_games(dataset, games)
    assert len(dataset.columns["series"].values[1:]) == 40


@pytest.mark.parametrize("has_id", [False, True])
def test_running_scores_are_not_games(has_id):
    rows = [
        build_teams(game)
        | ({"game_id": f"g{game.index}"} if has_id else {})
        | {"home_score": min(play, game.first.score), "away_score": min(play, game.second.score)}
        for game in generate_games(8, 30)
        for play in range(6)
    ]
    with pytest.raises(InvalidData):
        read_rows(rows)


AMBIGUOUS_LAYOUTS = {
    "index or flag": lambda g: build_players(g) | {"winner": g.select(0, 1)},
    "only a toss": lambda g: build_players(g) | {"toss_winner": g.toss_winner},
    "only half-time": lambda g: build_pairs(
        g, "home_{}", "away_{}", team="name", ht_score="half_time_score"
    ),
    "two unnamed winners": lambda g: build_players(g) | {"x": g.winner.name, "z": g.toss_winner},
    "score after away and home": lambda g: {
        "away": g.second.name,
        "home": g.first.name,
        "score": f"{g.first.score}-{g.second.score}",
    },
    "scoring team": lambda g: build_teams(g) | {"team": g.toss_winner, "minute": g.index},
    "one player's record": lambda g: {
        "white": "Me" if g.index % 2 else g.first.name,
        "black": g.first.name if g.index % 2 else "Me",
        "result": g.select("win", "loss"),
    },
    "win and draw flags": lambda g: (
        build_teams(g)
        | {"home_win": g.select(1, 0) * (g.index % 4 > 0), "draw": int(g.index % 4 == 0)}
    ),
    "result against points": lambda g: (
        build_pairs(g, "{}1", "{}2", team="name", points="rating") | {"winner": g.select(0, 1)}
    ),
    "result under an opaque title": lambda g: (
        build_slots("p1_card{}", g.first.picks)
        | build_slots("p2_card{}", g.second.picks)
        | {"zq": g.select(1, 2)}
    ),
    "four players": lambda g: (
        build_slots("player{}", g.first.picks) | {"winner": g.first.picks[g.index % 4]}
    ),
}


@pytest.mark.parametrize("layout", AMBIGUOUS_LAYOUTS)
def test_ambiguous_layout_is_refused(layout):
    with pytest.raises(InvalidData):
        read_rows(list(map(AMBIGUOUS_LAYOUTS[layout], generate_games(9))))


def test_refusal_offers_both_orientations():
    games = generate_games(9)
    rows = list(map(AMBIGUOUS_LAYOUTS["index or flag"], games))
    with pytest.raises(InvalidData) as refusal:
        read_rows(rows)
    index_mapping, flag_mapping = map(json.loads, refusal.value.errors["columns"][:2])
    assert_matches_games(read_rows(rows, columns=index_mapping), games)
    assert (
        read_rows(rows, columns=flag_mapping).version
        != read_rows(rows, columns=index_mapping).version
    )


SIDE_MARKERS = [
    ("home", "away"),
    ("blue", "red"),
    ("1", "2"),
    ("a", "b"),
    ("p1", "p2"),
    ("sun", "moon"),
]
TITLE_STYLES = [
    "_".join,
    " ".join,
    lambda words: ".".join(words).upper(),
    lambda words: "".join(map(str.title, words)),
]


def mutate_table(rng, games):
    """Return rows of `games` in a random convention, and whether they have picks."""
    markers, style = rng.choice(SIDE_MARKERS), rng.choice(TITLE_STYLES)
    is_suffix = rng.random() < 0.5 or markers[0] == "1"
    noun, pick_noun = rng.choice(["team", "player", "name"]), rng.choice(["pick", "hero", "card"])
    result_style = rng.choice(["name", "seat", "flag", "pair", "scores"])
    pick_style = rng.choice(["slots", "list", "delimited", None])
    decoys = [decoy for decoy in ("toss", "half", "bans", "index", "noise") if rng.random() < 0.5]

    def build_row(game):
        cells = {}
        for marker, view in zip(markers, (game, game.swap_sides()), strict=True):
            side = view.first
            own = {(noun,): side.name, ("rating",): side.rating}
            if pick_style == "slots":
                own |= {(pick_noun, "no", str(n)): pick for n, pick in enumerate(side.picks, 1)}
            elif pick_style:
                text = str(side.picks) if pick_style == "list" else ";".join(side.picks)
                own[pick_noun + "s" * (pick_noun != "hero"),] = text
            if result_style == "scores":
                own["score",] = side.score
            if result_style == "pair" or (result_style == "flag" and view is game):
                own["won",] = view.select(1, 0)
            if "half" in decoys:
                own["half", "time", "score"] = side.half_time_score
            if "bans" in decoys:
                own["bans",] = str(side.bans)
            for words, value in own.items():
                cells[style((*words, marker) if is_suffix else (marker, *words))] = value
        if result_style in ("name", "seat"):
            cells["winner"] = game.winner.name if result_style == "name" else game.select(*markers)
        if "toss" in decoys:
            cells[style(("toss", "winner"))] = game.toss_winner
        if "index" in decoys:
            cells["id"] = game.index
        if "noise" in decoys:
            cells |= {"ranked": rng.randrange(2), "server": rng.randrange(3), "day": game.date}
        return cells

    rows = list(map(build_row, games))
    titles = rng.sample(list(rows[0]), len(rows[0]))
    if rng.random() < 0.5:
        rng.shuffle(rows)
    # An opaque title removes the hint of one column that is not a side's.
    renamed = {rng.choice(["winner", style(("toss", "winner")), "ranked", ""]): "zq"}
    return [{renamed.get(t, t): row[t] for t in titles} for row in rows], bool(pick_style)


def test_mutated_tables_give_the_right_counts_or_a_refusal():
    trial_count, accepted_count = 60, 0
    for seed in range(trial_count):
        games = generate_games(seed, 60)
        rows, has_picks = mutate_table(random.Random(seed), games)
        try:
            dataset = read_rows(rows)
        except InvalidData:
            continue
        accepted_count += 1
        try:
            assert_matches_games(dataset, games, has_picks=has_picks)
        except (AssertionError, KeyError) as error:
            error.add_note(f"Seed {seed}: {rows[0]}, read as {dataset.reading_decisions}")
            raise
    assert accepted_count >= 0.8 * trial_count
