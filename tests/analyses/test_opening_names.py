"""Each opening and variant has the count that its name states, by a direct count."""

import re
from collections import Counter

import numpy as np
import pytest

import mining
from tests.analyses.test_openings import HEADER, count_outcomes
from tests.reading import parse_upload

RESULTS = [("win", "loss"), ("loss", "win"), ("draw", "draw")]
SEATS = ("white", "black")


def generate_move_games(seed, has_seats):
    """Return the games, and each game's (moves, results). Moves repeat and transpose.

    Odd seeds force the first move. Seeds 2 and 3 have more replies than there may be openings.
    """
    rng, records = np.random.default_rng(seed), []
    rows = ["game,player,result,ply,action" + ",side" * has_seats]
    for game in range(300):
        moves = [f"m{index}" for index in rng.geometric(0.5, rng.integers(2, 14))]
        if seed % 2:
            moves[0] = "f5"
        if seed in (2, 3) and game % 2:
            moves[1] = f"m{rng.integers(40)}"
        results = RESULTS[rng.integers(3)]
        records.append((moves, results))
        for ply, move in enumerate(moves):
            seat = f",{SEATS[ply % 2]}" * has_seats
            rows.append(f"{game},P{(game + ply % 2) % 3},{results[ply % 2]},{ply + 1},{move}{seat}")
    return parse_upload("\n".join(rows).encode()), records


def parse_line(name):
    """Parse "1. e4 c5 2. Nf3" or "1... c5 2... d6" into {ply: move}."""
    moves_by_ply, ply = {}, 0
    for word in name.split():
        if match := re.fullmatch(r"(\d+)(\.+)", word):
            ply = 2 * (int(match[1]) - 1) + (match[2] == "...")
        else:
            moves_by_ply[ply] = word
            ply += 1
    return moves_by_ply


def get_outcomes(entry):
    return entry["wins"], entry["draws"], entry["losses"]


def tally_results(results):
    counts = Counter(results)
    return counts["win"], counts["draw"], counts["loss"]


@pytest.mark.parametrize("player", [None, "P0"])
@pytest.mark.parametrize("seed", range(6))
def test_a_line_counts_every_game_that_began_with_it(seed, player):
    games, records = generate_move_games(seed, has_seats=True)
    report = mining.player(games, player, until=9) if player else mining.openings(games, until=9)
    openings = report["openings"]
    assert sum(opening["games"] for opening in openings) == (200 if player else 600)
    assert any(line["depth"] > 1 for opening in openings for line in opening["variants"])
    for opening in openings:
        seat = SEATS.index(opening["faction"])
        is_remainder = opening["name"].endswith("or none")
        for entry in [opening, *opening["variants"]][is_remainder:]:
            line = parse_line(entry["name"])
            assert get_outcomes(entry) == tally_results(
                results[seat]
                for game, (moves, results) in enumerate(records)
                if player in (None, f"P{(game + seat) % 3}")
                and all(moves[ply : ply + 1] == [move] for ply, move in line.items())
            )
        ancestors = [opening]
        for line in opening["variants"]:
            ancestors[line["depth"] :] = [line]
            parent = ancestors[line["depth"] - 1]
            assert line["games"] <= parent["games"]
            assert parent is opening or line["name"].startswith(parent["name"] + " ")


@pytest.mark.parametrize(("seed", "has_seats"), [(0, False), (1, True), (2, True), (3, False)])
def test_filters_select_exactly_the_games_of_a_line(seed, has_seats):
    games, _ = generate_move_games(seed, has_seats)
    report = mining.openings(games, until=9)
    assert sum(entry["games"] for entry in report["matrix"]) == 600
    assert max(Counter(entry["faction"] for entry in report["openings"]).values()) <= 24
    for opening in report["openings"]:
        for entry in [opening, *opening["variants"]]:
            opponent = {"played": entry.get("opponent_played", [])}
            view = {"played": entry["played"], "opponent": opponent}
            view |= {"side": opening["faction"]} if has_seats else {}
            assert count_outcomes(games, view) == get_outcomes(entry)


def test_a_forced_first_move_is_split_by_the_second():
    games, _ = generate_move_games(1, has_seats=True)
    names = [opening["name"] for opening in mining.openings(games, until=9)["openings"]]
    assert {"1. f5 2. m1", "1. f5, then another move or none", "1... m1"} <= set(names)


def satisfies_name(name, turns_by_action):
    """Evaluate a name such as "A before turn 2, without B or C" for one side's actions."""

    def is_played(phrase):
        action, _, turn = phrase.partition(" before turn ")
        return turns_by_action.get(action, np.inf) < float(turn or "inf")

    required, _, excluded = re.sub("^Without ", ", without ", name).partition(", without ")
    has_required = all(is_played(phrase) for phrase in required.split(", ") if phrase)
    return has_required and not any(map(is_played, re.split(", | or ", excluded)))


@pytest.mark.parametrize("has_turns", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_name_states_all_conditions_in_drafts_and_simultaneous_turns(seed, has_turns):
    rng, rows, sides = np.random.default_rng(seed), ["game,player,result,turn,action"], []
    weights = 1 / np.arange(2, 14)
    for game in range(200):
        for player, result in enumerate(RESULTS[rng.integers(3)]):
            heroes = [f"H{index}" for index in rng.choice(12, 3, False, weights / weights.sum())]
            sides.append((dict(zip(heroes, (1, 2, 3), strict=True)), result))
            rows += [
                f"{game},P{player},{result},{turn if has_turns else ''},{hero}"
                for turn, hero in enumerate(heroes, 1)
            ]
    openings = mining.openings(parse_upload("\n".join(rows).encode()), until=None)["openings"]
    assert any(", without " in opening["name"] for opening in openings)
    for opening in openings:
        for entry in [opening, *opening["variants"]]:
            assert get_outcomes(entry) == tally_results(
                result for turns, result in sides if satisfies_name(entry["name"], turns)
            )


def test_a_single_game_within_a_rush_is_a_variant_of_it():
    rows = [HEADER]
    for game in range(400):
        build = [(45, "Farm"), (70, "Mill"), (130, "Stable")]
        if game < 30:
            build = [(15, "Mill"), (90, "Farm"), *[(25, "Tower")] * (game == 0)]
        rows += [f"{game},E,Elf,{game % 2},{time},{action}" for time, action in build]
        rows.append(f"{game},O,Orc,{1 - game % 2},900,End")
    games = parse_upload("\n".join(rows).encode())
    standard, rush = mining.openings(games, view={"faction": "Elf"})["openings"]
    assert (standard["games"], standard["variants"], rush["games"]) == (370, [], 30)
    assert (rush["name"], rush["rule"]) == ("Mill first at 0:15", "Mill before 0:30")
    [variant] = rush["variants"]
    assert "Tower" in variant["name"] and f"{variant['name']} (1 game)" in rush["text"]
    view = {"faction": "Elf", "played": variant["played"]}
    assert count_outcomes(games, view) == get_outcomes(variant) == (0, 0, 1)


def test_a_build_is_marked_if_other_openings_also_fit_its_name():
    rows = [HEADER]
    for game in range(100):
        build = [(40, "Farm"), *[(100, "Dock")] * (game < 35)]
        rows += [f"{game},E,Elf,{game % 2},{time},{action}" for time, action in build]
        rows.append(f"{game},O,Orc,{1 - game % 2},900,End")
    openings = mining.openings(parse_upload("\n".join(rows).encode()), view={"faction": "Elf"})
    assert [(opening["name"], opening["games"]) for opening in openings["openings"]] == [
        ("Farm first at 0:40 (other lines)", 65),
        ("Dock at 1:40", 35),
    ]
