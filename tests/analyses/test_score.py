"""`score` and pattern matching, against brute force."""

import random
from dataclasses import replace

import numpy as np
import pytest

import mining
from mining.inference.matching import find_earliest_matches, match_patterns
from mining.model.patterns import Patterns
from mining.runtime.native import Gaps
from tests import brute_force
from tests.engine.random_cases import generate_gaps, generate_sequences, list_pattern_counts
from tests.reading import parse_upload

LOG = b"""game,player,faction,result,time,action,map
1,Ann,Red,win,10,Farm,Isle
1,Bob,Blue,loss,40,Fort,Isle
1,Ann,Red,win,70,Mill,Isle
2,Ann,Red,loss,35,Farm,Peak
2,Bob,Blue,win,95,Fort,Peak
3,Cy,Red,win,5,Mill,Peak
3,Bob,Blue,loss,5,Fort,Peak
"""


@pytest.mark.parametrize("seed", range(150))
def test_counts_times_and_continuations_agree_with_brute_force(seed):
    rng = random.Random(seed)
    sided = rng.random() < 0.6
    while not any(sequences := generate_sequences(rng, sided)[:12]):
        pass
    gaps = generate_gaps(rng)
    data = mining.from_lists(
        [[{"time": t, "items": sorted(s)} for t, s in row] for row in sequences]
    )
    count, names = brute_force.create_support_counter(sequences, sided, gaps), data.names
    patterns = [
        [rng.choices(names, k=rng.choice([1, 1, 2])) for _ in range(rng.randint(1, 3))]
        for _ in range(4)
    ]
    for scored_pattern in mining.score(data, patterns, next=3, **gaps)["patterns"]:
        [(steps, counts)] = list_pattern_counts([scored_pattern])
        assert counts == count(steps)
        totals = sorted((sum(count((*steps, (name,)))[:2]) for name in names), reverse=True)
        assert [sum(c[:2]) for _, c in list_pattern_counts(scored_pattern["next"])] == [
            t for t in totals[:3] if t
        ]
        assert all(c == count(longer) for longer, c in list_pattern_counts(scored_pattern["next"]))
        for example in scored_pattern["examples"]:
            played = steps if example.get("won", True) else brute_force.flip_signs(steps)
            items_by_time = dict(sequences[example["game"] - 1])
            assert brute_force.contains_pattern(
                [(t, items_by_time[t]) for t in example["times"]], played, **gaps
            )


def test_an_item_without_a_window_matches_at_any_time_and_splits_by_an_attribute():
    patterns = [[["Farm+"], ["Fort-"]], [["Farm@1+"]], [["Farm@9+"]]]
    untimed, timed, absent = mining.score(
        parse_upload(LOG), patterns, by="map", encoding={"window": 30}
    )["patterns"]
    assert {name: (c["support"], c["dual_support"]) for name, c in untimed["by"].items()} == {
        "Isle": (1, 0),
        "Peak": (0, 1),
    }
    assert [(e["game"], e["won"], e["player"], e["seconds"]) for e in untimed["examples"]] == [
        ("2", False, "Ann", [35, 95]),
        ("1", True, "Ann", [10, 40]),
    ]
    assert [entry["item"] for entry in untimed["next"]] == ["Mill@3+"]
    assert (timed["support"], timed["dual_support"], timed["typical_end"]) == (1, 0, 30)
    assert [absent[field] for field in ("support", "balance", "edge", "p_value")] == [
        0,
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"patterns": [[["Farm"]]]}, "needs a side"),
        ({"patterns": [[["Farn+"]]]}, "Did you mean 'Farm"),
        ({"patterns": [[["Farm#1+"]]]}, "occurrences"),
        ({"patterns": [[]]}, "Length"),
        ({"patterns": [[["Farm+"]] * 150 + [["Farm+", "Mill+"]] * 50]}, "at most 200"),
        ({"patterns": [[["Farm+"]]] * 50_001}, "50000"),
        ({"patterns": [[["Farm+"]]] * 1000, "examples": 1000}, "500,000"),
        ({"patterns": [[["Farm+"]]], "by": "mop"}, "Did you mean 'map"),
    ],
)
def test_an_invalid_request_names_its_cause(fields, message):
    with pytest.raises(mining.StratmineError, match=message):
        mining.score(parse_upload(LOG), **fields)


@pytest.mark.parametrize("timed", [True, False])
def test_actions_that_look_decorated_are_not_taken_for_others(timed):
    rows = [f"{game},{game % 2},1,X\n{game},{1 - game % 2},1,e8=Q" for game in range(99)]
    rows = [row if game % 4 < 2 else row.replace(",X", ",X+") for game, row in enumerate(rows)]
    games = parse_upload("\n".join(["game,result,time,action", *rows]).encode())
    encoding = {"timed": timed}
    scored = mining.score(games, [[["X+"]], [["X-"]], [["X++"]]], encoding=encoding)["patterns"]
    assert [counts for _, counts in list_pattern_counts(scored)] == [
        (25, 25, 0),
        (25, 25, 0),
        (24, 25, 0),
    ]
    mined = mining.mine(games, min_count=1, encoding=encoding)
    assert list_pattern_counts(
        mining.score(games, mined, encoding=encoding)["patterns"]
    ) == list_pattern_counts(mined)
    report = mining.imbalances(games, encoding=encoding)
    assert not any(
        scored_pattern["significant"] or "level" in scored_pattern["text"]
        for scored_pattern in report["patterns"]
    )


@pytest.mark.parametrize("seed", range(20))
def test_matching_many_patterns_agrees_with_matching_each(seed):
    """Sequences on both sides of 64 steps, dense or spread out, with runs or without."""
    rng, names = np.random.default_rng(seed), [a + side for a in "abcdef" for side in "+-"]
    strides = [[1], [1, 2], [2, 900]][seed % 3]
    rows = [
        [
            {"time": int(time), "items": rng.choice(names, 2, p=rng.dirichlet([0.3] * 12)).tolist()}
            for time in rng.choice(strides, rng.choice([0, 3, 9, 63, 64, 65, 90])).cumsum()
        ]
        for _ in range(40)
    ]
    data = mining.from_lists(rows)
    data = replace(data, views=rng.integers(1, 4, 40, np.uint8) if seed % 2 else None)
    steps = [
        [sorted(map(data.alphabet.get_item, {*rng.integers(12, size=size)})) for size in sizes]
        for sizes in (rng.choice([1, 1, 2], rng.integers(1, 9)) for _ in range(30))
    ]
    match_flags = match_patterns(
        data, Patterns.from_steps(steps, data.alphabet), Gaps(), mining.Budget(1)
    )
    assert match_flags.T.tolist() == [
        find_earliest_matches(data, pattern, Gaps())[0].tolist() for pattern in steps
    ]
