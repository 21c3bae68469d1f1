"""Every count in a result carries the query that lists exactly its games."""

import csv
import io
import random
from functools import cache

import pandas as pd
import pytest

import mining
from mining.analyses import load_analysis
from mining.analyses.listing import Listing
from mining.analyses.standings import list_player_standings, list_team_standings
from mining.model.filters import selection as filters
from mining.model.filters.game_selection import is_game_selection
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.serialization import deserialize, serialize, to_json_value
from mining.schema.validation import load_record
from tests.card_game import generate_card_games
from tests.teams import generate_league_rows, read_league

# Of the selections at one path of a result, such as `rows`, so many are checked.
SAMPLE_SIZE = 8


def read_rows(rows, names):
    return mining.read(pd.DataFrame(rows, columns=names), columns={name: name for name in names})


def choose_results(rng, first_win_rate):
    if rng.random() < 0.15:
        return "draw", "draw"
    return ("win", "loss") if rng.random() < first_win_rate else ("loss", "win")


def generate_timed_games(rng):
    """It has mirrors, draws, unknown values, ties in time, and a player on both sides."""
    rows = []
    for game in range(400):
        version = rng.choice(["4.1", "4.1.2", "4.2"])
        shared = version, rng.choice(["Delta", "Delta II", ""]), f"2020-0{rng.randint(1, 3)}-11"
        rushes = [rng.random() < (0.7 if version == "4.2" else 0.2) for _ in range(2)]
        results = choose_results(rng, 0.5 + 0.45 * (rushes[0] - rushes[1]))
        for seat, result, rush in zip(("north", "south"), results, rushes, strict=True):
            faction = rng.choices(["Elf", "Orc", "Human", ""], [10, 10, 2, 1])[0]
            player = rng.choice(["Ada"] * 6 + [f"P{index}" for index in range(24)])
            side = f"g{game}", seat, result, player, faction, *shared
            actions = ["Farm", *rng.choices(["Farm", "Mine", "Tower", "Wall"], k=4)]
            events = [(action, 20 * rng.randint(1, 12)) for action in actions]
            events += [("Rush", 20)] * rush + [("End", 900)]
            rows += [(*side, *event) for event in events]
    names = "game side result player faction version map date action time"
    return read_rows(rows, names.split())


def generate_turn_games(rng):
    rows = []
    for game in range(200):
        players, results = rng.sample(["Ada", "Bo", "Cy", "Di"], 2), choose_results(rng, 0.6)
        version = rng.choice(["1", "2"])
        for turn in range(1, rng.randint(12, 24)):
            side = 1 - turn % 2
            move = rng.choices(["e4", "d4", "Nf3+", "e8=Q"], [6, 3, 1, 1])[0]
            seat = ("white", "black")[side]
            rows.append((f"g{game}", seat, results[side], players[side], version, move, turn))
    return read_rows(rows, ["game", "side", "result", "player", "version", "action", "turn"])


@cache
def get_games(name):
    if name == "cards":
        return generate_card_games(0, 1200, draws=0.1, team=2)
    if name == "draft":
        return read_league(generate_league_rows(0, 300))
    return {"timed": generate_timed_games, "turns": generate_turn_games}[name](random.Random(0))


def count_games(games, query, **parameters):
    """Return the `total` of `GET /games`, which also passes its listing through JSON."""
    listing = deserialize(Listing, to_json_value(load_record(Listing, query | parameters)))
    return len(listing.list_games(games).game_indices)


def iter_selections(value, path=""):
    """Yield the path, the owning object and the key of each selection in the result `value`."""
    if isinstance(value, list):
        for element in value:
            yield from iter_selections(element, path)
    elif isinstance(value, dict):
        # A reference is a sample of sides, which no filter selects.
        if "games" in value and not path.endswith(".reference"):
            assert "selection" in value, path
        for key, inner in value.items():
            if is_game_selection(inner):
                yield f"{path}.{key}", value, key
            else:
                yield from iter_selections(inner, f"{path}.{'*' if path.endswith('.by') else key}")


def check_selection(games, owner, key, spec):
    """Compare `owner[key]` with the listing, and both with the counts of `owner`."""
    selection = owner[key]
    query = selection["query"] | {name: spec[name] for name in selection.get("inherits", ())}
    total = count_games(games, query)
    assert total == selection["games"], owner
    if key != "selection":
        assert total == owner["ban_count" if key[:3] == "ban" else key.removesuffix("_selection")]
    elif "support" in owner:
        assert total == owner["support"] + owner["dual_support"] - owner["both"] + owner["draws"]
        assert count_games(games, query, result="win") == owner["support"], owner
    elif "against_same_name" in owner:
        assert total == owner["games"]
        assert count_games(games, query, result="win", decisive=True) == owner["wins"], owner
    elif "wins" in owner and query.keys() & {"view", "pattern", "line", "subset"}:
        assert count_games(games, query, result="win") == owner["wins"], owner
        side_count = 2 * total - count_games(games, query, decisive=True)
        assert side_count == owner["games"], owner
    elif "wins" in owner:
        assert total <= owner["games"] <= 2 * total
    else:
        assert total == owner.get("games", owner.get("sequences"))


def check_result(games, result, spec=None):
    """Check a seeded sample of the selections at each path of `result`, and return the paths."""
    entries_by_path, rng = {}, random.Random(0)
    for path, owner, key in iter_selections(result):
        entries_by_path.setdefault(path, []).append((owner, key))
    for entries in entries_by_path.values():
        for owner, key in rng.sample(entries, min(SAMPLE_SIZE, len(entries))):
            check_selection(games, owner, key, spec)
    return {path.removesuffix(".selection").lstrip(".") for path in entries_by_path}


def run_analysis(games, kind, fields):
    spec = load_record(load_analysis(kind), fields).resolve(games)
    return to_json_value(spec.run(games, Budget(1))), to_json_value(spec)


SCOPES = {
    "timed": [
        {},
        {"where": {"last": 300}, "view": {"player": {"not": ["P1", "P2", "P3", "P4", "P5"]}}},
        {"where": {"faction": "Elf"}, "encoding": {"occurrences": True, "until": 200}},
    ],
    "turns": [{}, {"view": {"side": "black"}, "until": 9}],
    "cards": [{}, {"view": {"faction": "Mage"}}],
    "draft": [{}, {"where": {"last": 280}, "view": {"team": {"not": "Team5"}}}],
}
RUSH_PATTERNS = [[["Rush+"]], [["Farm+"], ["Mine-"]]]
VERSIONS = {"a": {"version": "4.1"}, "b": {"version": "4.2"}}
# A dataset, an analysis, its fields, and paths at which some scope's result must have selections.
CASES = [
    ("timed", "matchups", {}, "rows"),
    ("timed", "matchups", {"by": ["version", "map", "month"]}, "rows"),
    ("timed", "matchups", {"by": "faction"}, "rows"),
    ("timed", "matchups", {"by": "side"}, "rows"),
    ("timed", "actions", {}, "rows"),
    ("timed", "actions", {"by": ["version", "side"], "min_games": 3}, "rows"),
    ("timed", "openings", {}, "openings matrix"),
    ("timed", "explore", {"sides": "both"}, "next"),
    ("timed", "explore", {"line": ["Rush+"]}, "next"),
    ("timed", "player", {"player": "Ada"}, "matchups openings"),
    ("timed", "imbalances", {"max_items": 2}, "patterns matchups"),
    ("timed", "score", {"patterns": RUSH_PATTERNS, "by": "map"}, "patterns.next patterns.by.*"),
    ("timed", "score", {"patterns": RUSH_PATTERNS, "by": "opponent", "max_gap": 2}, "patterns"),
    ("timed", "score", {"patterns": RUSH_PATTERNS, "by": "matchup", "next": 0}, "patterns.by.*"),
    ("timed", "compare", VERSIONS | {"max_items": 1}, "a win_rates.b patterns.a"),
    (
        "timed",
        "compare",
        {"a": {"player": "Ada"}, "b": {"map": "Delta"}, "max_items": 1},
        "overlap",
    ),
    ("turns", "matchups", {"by": "player"}, "rows"),
    ("turns", "actions", {}, "rows"),
    ("turns", "openings", {}, "openings.variants matrix"),
    ("turns", "explore", {}, "next"),
    ("turns", "explore", {"line": ["e4-"]}, "next"),
    ("turns", "player", {"player": "Ada"}, "openings"),
    ("turns", "score", {"patterns": [[["e4+"], ["Nf3++"]]], "by": "side"}, "patterns.next"),
    (
        "turns",
        "compare",
        {"a": {"version": "1"}, "b": {"version": "2"}, "max_items": 1},
        "win_rates.a",
    ),
    ("draft", "matchups", {"by": "player"}, "rows"),
    ("draft", "actions", {"by": "role"}, "rows rows.ban_selection"),
    ("cards", "interactions", {"action": "Card3"}, "rows"),
    ("draft", "player", {"player": "P0d"}, "picks"),
    ("draft", "team", {"team": "Team0"}, "picks roster bans bans_against"),
]


@pytest.mark.parametrize(("dataset", "kind", "fields", "expected_paths"), CASES)
def test_each_selection_lists_the_counted_games(dataset, kind, fields, expected_paths):
    games, paths = get_games(dataset), set()
    for scope in SCOPES[dataset]:
        # `matchups` has no encoding.
        kept = {key: scope[key] for key in scope if kind != "matchups" or key in ("where", "view")}
        paths |= check_result(games, *run_analysis(games, kind, fields | kept))
    assert paths >= set(expected_paths.split())


def test_patterns_ranked_by_edge_have_selections():
    games = get_games("timed")
    patterns = mining.mine(games, rank="edge", top=5, max_items=2, where={"last": 350})
    assert check_result(games, {"patterns": list(patterns)}) == {"patterns"}
    assert b"selection" not in b"".join(patterns.export("csv"))
    assert "selection" not in patterns.to_arrow().column_names


def test_pooled_matchups_have_selections(monkeypatch):
    monkeypatch.setattr(filters, "MAX_SEPARATE_MATCHUPS", 2)
    monkeypatch.setattr(filters, "_MIN_LARGE_MATCHUP_GAMES", 60)
    games = generate_timed_games(random.Random(1))
    result = mining.actions(games)
    assert any("except_matchups" in row["selection"]["query"]["subset"] for row in result["rows"])
    check_result(games, result)


def test_compare_counts_and_states_the_games_in_both_groups():
    games = get_games("turns")
    result = mining.compare(games, a={"player": "Ada"}, b={"player": "Bo"}, max_items=1)
    expected = count_games(games, {"where": {"player": "Ada", "opponent": "Bo"}})
    assert result["overlap"]["selection"]["games"] == expected > 0
    assert f"{expected} games that both groups have" in result["summary"]
    check_result(games, result)


@pytest.mark.parametrize(
    ("dataset", "list_standings"),
    [
        ("timed", list_player_standings),
        ("draft", list_player_standings),
        ("draft", list_team_standings),
    ],
)
def test_standings_have_selections(dataset, list_standings):
    games = get_games(dataset)
    entries = to_json_value(list_standings(games, 0, 5, "")[0])
    assert check_result(games, {"entries": entries}) == {"entries"}
    assert list_standings(games, 0, 5, "nobody") == ([], 0)


def test_a_long_filter_is_inherited_and_not_repeated():
    games = get_games("timed")
    result, spec = run_analysis(games, "actions", {"where": {"game": list(games.ids[:300])}})
    assert {tuple(row["selection"]["inherits"]) for row in result["rows"]} == {("where",)}
    assert b'"g299"' not in serialize(result)
    check_result(games, result, spec)


def test_a_resolved_encoding_is_a_valid_parameter():
    games = get_games("timed")
    result, spec = run_analysis(games, "explore", {"line": ["Rush+"]})
    selection = result["selection"]
    assert count_games(games, selection["query"], encoding=spec["encoding"]) == selection["games"]


def test_csv_omits_selections():
    games = get_games("timed")
    result, _ = run_analysis(games, "score", {"patterns": RUSH_PATTERNS, "by": "map"})
    text = load_analysis("score").format_result_as_csv(result).decode()
    assert len(list(csv.DictReader(io.StringIO(text)))) == len(RUSH_PATTERNS)
    assert "selection" not in text
    assert b"selection" not in load_analysis("actions").format_result_as_csv({"rows": []})


def test_played_counts_one_members_actions():
    rows = generate_league_rows(0, 300)
    entry = {"action": "Hero3", "player": "p0A", "role": "Top"}
    expected = len(rows.query("action == 'Hero3' and player == 'P0a' and role == 'top'"))
    assert count_games(get_games("draft"), {"where": {"played": [entry]}}) == expected > 0


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"group": "a"}, "group"),
        ({"a": {"map": "Delta"}}, "a"),
        ({"any_order": True}, "any_order"),
        ({"acts_first": True}, "acts_first"),
        ({"subset": {"by": {"weather": "red"}}}, "subset"),
        ({"subset": {"factions": []}}, "subset.factions"),
        ({"subset": {"played": [{"action": "Rush", "role": "top"}]}}, "subset.played.0.role"),
        ({"where": {"played": [{"action": "Rush", "player": "Zed"}]}}, "where.played.0.player"),
    ],
)
def test_an_invalid_listing_names_its_field(query, field):
    with pytest.raises(InvalidSpec) as error:
        count_games(get_games("timed"), query)
    assert list(error.value.errors) == [field]


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("carlsen", ["Carlsen,M"]),
        ("M. Carlsen", ["Carlsen,M"]),
        ("carlsen, m", ["Carlsen,M"]),
        ("LEKO", ["Lékó,P"]),
        ("bjorn", ["Bjørn"]),
        ("oneil", ["O'Neil"]),
        ("||", ["|||"]),
        ("carlsen leko", []),
    ],
)
def test_search_ignores_case_accents_and_punctuation(search, expected):
    names = ["Carlsen,M", "Lékó,P", "Bjørn", "O'Neil", "|||", "Ada"]
    rows = [
        (f"g{index // 2}", name, ("win", "loss")[index % 2], "e4", 1)
        for index, name in enumerate(names)
    ]
    games = read_rows(rows, ["game", "player", "result", "action", "time"])
    entries, total = list_player_standings(games, 0, 10, search)
    assert ([entry.summary.player for entry in entries], total) == (expected, len(expected))
