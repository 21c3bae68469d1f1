import random

import pytest

import mining
from mining.model.filters.selection import match_view, select_finished_games, select_games
from mining.model.games.table import InMemoryGames
from mining.runtime.errors import InvalidSpec
from tests.reading import parse_upload

NAMES, ACTIONS = ["Ann", "Bob", "Cy", "Di", "Ed"], ["a", "b", "c"]


def generate_games(rng):
    """Each is its id and two sides, the winner's first."""
    games = []
    for number in range(40):
        names, size, map = rng.sample(NAMES, 4), rng.choice([1, 2]), rng.choice(["X", "Y", ""])
        sides = [
            {
                "player": names[2 * side :][:size],
                "map": [map],
                "faction": [rng.choice(["Zerg", "Terran", ""])],
                "apm": [rng.choice([10, 20, 30, ""])],
                "events": [
                    (rng.choice(ACTIONS), rng.choice([None, 0, 1, 2, 3, 4]))
                    for _ in range(rng.randrange(6))
                ],
            }
            for side in range(2)
        ]
        games.append((f"g{number}", sides))
    return games


def parse_as_log(games, clock):
    lines = [f"game,player,result,map,faction,apm,{clock},action"]
    for id, sides in games:
        for side, result in zip(sides, ["win", "loss"], strict=True):
            shared = f"{result},{side['map'][0]},{side['faction'][0]},{side['apm'][0]}"
            lines += [f"{id},{name},{shared},," for name in side["player"]]
            lines += [
                f"{id},{side['player'][0]},{shared},{'' if time is None else time},{action}"
                for action, time in side["events"]
            ]
    return parse_upload("\n".join(lines).encode())


def generate_filter(rng, has_opponent=True):
    def apply_random_negation(condition):
        return {"not": condition} if rng.random() < 0.4 else condition

    def generate_entry():
        fields = {
            "after": rng.randrange(2),
            "before": rng.randrange(2, 5),
            "count": apply_random_negation(rng.choice([0, 1, {"min": 2}, {"max": 1}])),
        }
        action = apply_random_negation(rng.choice([*ACTIONS, ACTIONS[:2]]))
        return {"action": action} | {k: v for k, v in fields.items() if rng.random() < 0.5}

    conditions = {
        "player": rng.sample(NAMES, 2),
        "map": "X",
        "apm": {"min": 20},
        "matchup": "TvZ",
        "game": [f"g{number}" for number in rng.sample(range(40), 25)],
        "played": [generate_entry() for _ in range(rng.randint(1, 2))],
    }
    selected_conditions = {
        k: apply_random_negation(v)
        for k, v in conditions.items()
        if rng.random() < 0.2 + (k == "played") / 3
    }
    if has_opponent and rng.random() < 0.4:
        selected_conditions["opponent"] = rng.choice(
            [generate_filter(rng, False), apply_random_negation("Ann")]
        )
    return selected_conditions


def is_condition_met(values, condition):
    if not isinstance(condition, dict):
        return bool(set(values) & set(condition if isinstance(condition, list) else [condition]))
    if "not" in condition:
        return not is_condition_met(values, condition["not"])
    return any(v != "" and condition.get("min", 0) <= v <= condition.get("max", 99) for v in values)


def has_played(events, entries):
    if isinstance(entries, dict):
        return not has_played(events, entries["not"])

    def count_events(entry):
        return sum(
            is_condition_met([action], entry["action"])
            and ("after" not in entry or (time is not None and time >= entry["after"]))
            and (time is None or time < entry.get("before", 99))
            for action, time in events
        )

    return all(
        is_condition_met([count_events(entry)], entry.get("count", {"min": 1})) for entry in entries
    )


def is_filter_met(game, side, conditions):
    id, sides = game
    matchup = "v".join(sorted(side_values["faction"][0][:1] for side_values in sides))
    values = sides[side] | {"game": [id], "matchup": [matchup]}

    def is_entry_met(name, condition):
        if name == "opponent":
            is_name = condition in ("Ann", {"not": "Ann"})
            return is_filter_met(game, 1 - side, {"player": condition} if is_name else condition)
        if name == "played":
            return has_played(values["events"], condition)
        return is_condition_met(values[name], condition)

    return all(is_entry_met(*entry) for entry in conditions.items())


@pytest.mark.parametrize("seed", range(10))
def test_filters_agree_with_a_reference_implementation(seed):
    rng = random.Random(seed)
    reference_games = generate_games(rng)
    games = parse_as_log(reference_games, ["seconds", "turn"][seed % 2])
    assert len(games) == len(reference_games)
    for _ in range(100):
        where, view = generate_filter(rng), generate_filter(rng)
        sides, view_sides = (
            [[is_filter_met(g, s, f) for s in (0, 1)] for g in reference_games]
            for f in (where, view)
        )
        assert match_view(games, where).tolist() == sides
        views = {}
        for game, (where_sides, in_view) in enumerate(zip(sides, view_sides, strict=True)):
            allowed = (
                [any(where_sides)] * 2
                if where.keys() & {"player", "apm", "played"}
                else where_sides
            )
            if bits := sum(1 << side for side in (0, 1) if allowed[side] and in_view[side]):
                views[game] = bits
        selection = select_games(games, True, where, view)
        assert selection.games.tolist() == list(views)
        assert not view or selection.views.tolist() == list(views.values())


LOG = parse_upload(
    b"game,player,result,map,time,action,value\n"
    b"1,Ann,win,X,,Pick,\n1,Ann,win,X,25,Pool,\n1,Bob,loss,X,9,Gold,3\n"
    b"2,Ann,win,,24,Pool,\n2,Cy,loss,,30,Gate,\n"
)


def select_ids(games, where):
    return [games.ids[game] for game in select_finished_games(games, where).games]


def test_bounds_unknown_values_and_numbers_as_ids():
    assert select_ids(LOG, {"played": [{"action": "Pool", "before": 25}]}) == ["2"]
    assert select_ids(LOG, {"played": [{"action": "Pool", "after": 25}]}) == ["1"]
    assert select_ids(LOG, {"played": [{"action": "Pick", "before": 0}]}) == ["1"]
    assert select_ids(LOG, {"map": {"not": "X"}}) == select_ids(LOG, {"game": 2}) == ["2"]
    assert mining.score(LOG, patterns=[[["Pool+"]]], where={"game": {"not": 1}})["sequences"] == 1


def test_an_unsided_game_has_no_second_side_to_meet_a_not():
    games = parse_upload(b"game,player,played,time,action\n1,Ann,yes,1,a\n2,Bob,no,1,b\n")
    assert select_ids(games, {"player": {"not": "Ann"}}) == ["2"]
    assert select_ids(games, {"played": [{"action": "a", "count": 0}]}) == ["2"]
    assert select_ids(games, {"played": "yes"}) == ["1"]


def test_played_reads_only_its_actions_in_the_games_that_are_left(monkeypatch):
    read_events, calls = InMemoryGames.read_events, []
    monkeypatch.setattr(
        InMemoryGames,
        "read_events",
        lambda *arguments: calls.append(arguments) or read_events(*arguments),
    )
    select_finished_games(LOG, {"played": [{"action": "Pool", "before": 99}]}, {"player": "Cy"})
    [(_, games, action_mask, until, with_labels)] = calls
    assert not with_labels
    assert (games.tolist(), action_mask.sum(), until) == ([1], 1, 99)


@pytest.mark.parametrize(
    ("where", "advice"),
    [
        ({"played": [{"action": "Pol"}]}, "Pool"),
        ({"played": [{"action": "Gold"}]}, "is a level"),
        ({"played": {"action": "Pool"}}, "Give a list"),
        ({"played": ["Pool"]}, "Name an action"),
        ({"played": [{"action": "Pool", "until": 3}]}, "Unknown field"),
        ({"played": [{"action": "Pool", "before": "0:25"}]}, "as a number"),
        ({"played": [{"action": "Pool", "after": 3, "before": 3}]}, "below"),
        ({"played": [{"action": "Pool", "count": -1}]}, "whole number"),
        ({"played": [{"action": "Pool", "count": {"min": 2, "max": 1}}]}, "above its max"),
        ({"player": {"not": "Anne"}}, "Ann"),
        ({"player": {"not": "Ann", "min": "A"}}, "A range has"),
        ({"game": ["1", "3"]}, "'3'"),
        ({"game": {"min": 1}}, "list of ids"),
    ],
)
def test_a_mistaken_condition_is_refused(where, advice):
    with pytest.raises(InvalidSpec, match=advice):
        select_finished_games(LOG, where)
