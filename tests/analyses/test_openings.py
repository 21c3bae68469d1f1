"""`openings` and `explore`, against filters and direct counts."""

from collections import Counter, defaultdict
from functools import cache
from itertools import chain, groupby, permutations, product

import numpy as np
import pytest

import mining
from mining.analyses.common import lines, stratified_model
from mining.analyses.listing import Listing
from mining.model.filters.selection import select_games
from tests.reading import parse_upload

HEADER = "game,player,faction,result,time,action"


@cache
def generate_random_games(seed):
    """Return the games, and each side as (faction, result, own events, the opponent's)."""
    rng, rows, sides = np.random.default_rng(seed), [HEADER], []
    scale = rng.choice([1, 7.5, 40])
    for game in range(rng.integers(3, 120)):
        results = [("win", "loss"), ("loss", "win"), ("draw", "draw")][rng.integers(3)]
        factions = rng.choice(["Elf", "Orc"], 2)
        builds = [
            [
                (-1 if rng.random() < 0.1 else scale * rng.integers(1, 9), rng.choice([*"aabc+"]))
                for _ in range(rng.integers(1, 6))
            ]
            for _ in range(2)
        ]
        for side in (0, 1):
            sides.append((factions[side], results[side], builds[side], builds[1 - side]))
            head = f"{game},P{side}{game % 5},{factions[side]},{results[side]}"
            rows += [f"{head},{'' if time < 0 else time},x{name}" for time, name in builds[side]]
    return parse_upload("\n".join(rows).encode()), sides


def count_outcomes(games, view):
    views = select_games(games, games.finished, None, view)
    drawn = games.drawn[views.games]
    wins, losses = (int((views.views[~drawn] & bit > 0).sum()) for bit in (1, 2))
    return wins, int(np.bitwise_count(views.views[drawn]).sum()), losses


@pytest.mark.parametrize("seed", range(12))
def test_played_selects_exactly_an_openings_games(seed):
    games, sides = generate_random_games(seed)
    report = mining.openings(games, **[{}, {"until": None}][seed % 2])
    assert sum(entry["games"] for entry in report["openings"]) == len(sides)
    assert sum(entry["games"] for entry in report["matrix"]) == len(sides)
    names = [(entry["matchup"], entry["name"]) for entry in report["openings"]]
    assert len(set(names)) == len(names)
    for entry in report["openings"] + report["matrix"]:
        opponent = {"faction": entry["against"], "played": entry.get("opponent_played", [])}
        view = {"faction": entry["faction"], "played": entry["played"], "opponent": opponent}
        assert count_outcomes(games, view) == (entry["wins"], entry["draws"], entry["losses"])


def enumerate_prefixes(own_events, opponent_events, sides):
    """Return every order of a side's first actions that their times allow."""
    events = [(time, f"x{name}+") for time, name in own_events]
    events += [(time, f"x{name}-") for time, name in opponent_events if sides == "both"]
    itemsets = [
        [name for _, name in group] for _, group in groupby(sorted(events), lambda event: event[0])
    ]
    orders = [
        tuple(chain(*order))
        for order in product(*(set(permutations(itemset)) for itemset in itemsets))
    ]
    return {order[:length] for order in orders for length in range(len(events) + 1)}


@pytest.mark.parametrize("seed", range(8))
def test_explore_equals_a_plain_count(seed, monkeypatch):
    monkeypatch.setattr(lines, "READ_DEPTH", 2)
    (games, all_sides), sides = generate_random_games(seed), ["own", "both"][seed % 2]
    counts, view = defaultdict(Counter), {"faction": "Elf"}
    for faction, result, own_events, opponent_events in all_sides:
        for line in (
            enumerate_prefixes(own_events, opponent_events, sides) if faction == "Elf" else ()
        ):
            counts[line][result] += 1
    ordered = sorted(counts)
    for line in ordered[:: len(ordered) // 25 + 1]:
        report = mining.explore(games, line=list(line), sides=sides, view=view)
        entries_by_line = {line: report} | {
            (*line, entry["item"]): entry for entry in report["next"]
        }
        assert set(entries_by_line) == {other for other in counts if line in (other, other[:-1])}
        for key, entry in entries_by_line.items():
            assert [entry[n] for n in ("wins", "draws", "losses")] == [
                counts[key][result] for result in ("win", "draw", "loss")
            ]
        if line:
            listed = Listing(line=list(line), sides=sides, view=view).list_games(games)
            assert np.bitwise_count(listed.side_flags["played_pattern"]).sum() == report["games"]


def test_in_turns_the_empty_position_is_the_first_movers():
    log = "game,side,result,ply,action\n1,white,1,1,e4\n1,black,0,2,c5\n"
    games = parse_upload(
        f"{log}2,white,0,1,d4\n2,black,1,2,f5\n3,white,1,1,e4\n3,black,0,2,e5".encode()
    )
    report = mining.explore(games)
    assert (report["games"], report["wins"]) == (3, 2)
    assert [(entry["item"], entry["games"]) for entry in report["next"]] == [("e4+", 2), ("d4+", 1)]
    assert mining.explore(games, line=["e4-"])["losses"] == 2
    assert mining.explore(games, line=["c5+"])["games"] == 0
    for line, cause in (["e4"], "needs a side"), (["e9+"], "No item"), (["e4@1+"], "plain action"):
        with pytest.raises(mining.StratmineError, match=cause):
            mining.explore(games, line=line)


@pytest.fixture(scope="module")
def counter_games():
    """Elves go for a Stable or a Dock, and once rush. An Orc's Raid beats the Dock."""
    rng, rows = np.random.default_rng(0), [HEADER]
    for game in range(600):
        tech, is_raid = rng.choice(["Stable", "Dock"]), rng.random() < 0.4
        won = int(rng.random() < (0.15 if is_raid and tech == "Dock" else 0.6))
        own_events = (
            [(45, "Farm"), (70, "Mill"), (130, tech)] if game else [(15, "Mill"), (90, "Farm")]
        )
        opponent_events = [(40, "Hut"), (120, "Raid" if is_raid else "Wall"), (900, "End")]
        for side_cells, result, build in (
            (f"E{game % 9},Elf", won, own_events),
            ("O,Orc", 1 - won, opponent_events),
        ):
            rows += [
                f"{game},{side_cells},{result},{t + rng.integers(6)},{name}" for t, name in build
            ]
    return parse_upload("\n".join(rows).encode())


def test_a_rush_played_once_is_its_own_and_the_matrix_finds_the_counter(counter_games):
    report = mining.openings(counter_games)
    elves = {
        opening["name"].split(" at ")[0]: opening
        for opening in report["openings"]
        if opening["faction"] == "Elf"
    }
    assert set(elves) == {"Stable", "Dock", "Mill first"} and elves["Mill first"]["games"] == 1
    best = max(report["matrix"], key=lambda entry: entry["estimate"])
    assert (best["opening"][:4], best["opponent_opening"][:4]) == ("Raid", "Dock")
    assert best["estimate_low"] > 0.1 and best["text"] in report["summary"]


def test_a_players_openings_are_the_match_ups_and_their_steps_match(counter_games):
    player_openings = mining.openings(counter_games, view={"player": "E0"})["openings"]
    assert mining.player(counter_games, "E0")["openings"] == player_openings
    all_openings = [
        (entry["name"], entry["played"]) for entry in mining.openings(counter_games)["openings"]
    ]
    for entry in player_openings:
        assert (entry["name"], entry["played"]) in all_openings
        view = {"player": "E0", "played": entry["played"]}
        [scored] = mining.score(counter_games, [entry["steps"]], view=view)["patterns"]
        assert scored["games"] > entry["games"] / 2


@pytest.mark.parametrize("view", [None, {"player": ["P0", "P1", "P2"]}])
def test_small_matchups_share_null_models_without_changing_the_result(view, monkeypatch):
    rng, rows, fitted_models = np.random.default_rng(0), [HEADER], []
    for game in range(120):
        for player, result in zip(rng.permutation(8), ("win", "loss"), strict=False):
            faction, action = rng.integers(9), rng.integers(2)
            rows.append(f"{game},P{player},Civ{faction},{result},{10 + action},x{action}")
    games, create_model = parse_upload("\n".join(rows).encode()), stratified_model.NullModel

    def record_model(*arguments):
        fitted_models.append(create_model(*arguments))
        return fitted_models[-1]

    monkeypatch.setattr(stratified_model, "NullModel", record_model)
    batched = mining.openings(games, view=view)
    assert len(fitted_models) == 1
    monkeypatch.setattr(stratified_model, "MAX_BATCH_SIDES", 1)
    separate = mining.openings(games, view=view)
    assert len(fitted_models) > 30
    for name, field in product(("openings", "matrix"), ("against", "games", "edge", "estimate")):
        expected = [row[field] for row in separate[name]]
        assert [row[field] for row in batched[name]] == pytest.approx(expected, abs=1.5e-4)
