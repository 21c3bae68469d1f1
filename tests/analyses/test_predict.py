"""`predict`, on simulated games with known win probabilities."""

import os
import subprocess
import sys

import numpy as np
import pytest

import mining
from mining.analyses.predict import training
from tests.reading import parse_upload


@pytest.fixture(scope="module")
def games():
    """A Forge and then a Ram win 85%. The other order is even."""
    rng, rows = np.random.default_rng(0), ["game,player,result,time,action"]
    for game in range(1500):
        order = rng.permutation(["Forge", "Ram"])
        won = rng.random() < (0.85 if order[0] == "Forge" else 0.5)
        rows += [
            f"{game},A,{int(won)},{time},{a}" for time, a in zip((70, 100), order, strict=True)
        ]
        rows += [f"{game},B,{int(not won)},{time},Farm" for time in (10, 400)]
    return parse_upload("\n".join(rows).encode())


def build_events(first, second, side="+", opposing_side="-"):
    rows = [(opposing_side, 10, "Farm"), (side, 70, first), (side, 100, second)]
    return [dict(zip(("side", "time", "action"), row, strict=True)) for row in rows]


def test_it_learns_an_order_and_is_calibrated_and_symmetric(games):
    good, even = (
        mining.predict(games, events=build_events(*order))
        for order in (("Forge", "Ram"), ("Ram", "Forge"))
    )
    assert good["win_probability"] == pytest.approx(0.85, abs=0.05)
    assert even["win_probability"] == pytest.approx(0.5, abs=0.06)
    assert good["patterns"][0]["steps"] == [["Forge+"], ["Ram+"]]
    assert good["quality"]["log_loss"] < good["quality"]["baseline_log_loss"]
    swapped = mining.predict(games, events=build_events("Forge", "Ram", "-", "+"))
    assert swapped["win_probability"] + good["win_probability"] == pytest.approx(1)


def test_it_uses_only_what_has_happened_and_takes_steps_too(games):
    full = build_events("Forge", "Ram")
    assert mining.predict(games, events=full, until=30) == mining.predict(games, events=full[:1])
    as_steps = mining.predict(games, steps=[["Farm@1-"], ["Forge@3+"], ["Ram@4+"]])
    assert as_steps == mining.predict(games, events=full)
    assert mining.predict(games, events=[])["win_probability"] == 0.5


def test_invalid_requests_name_their_cause(games):
    with pytest.raises(mining.StratmineError, match="Did you mean 'Forge"):
        mining.predict(games, events=build_events("Forg", "Ram"))
    with pytest.raises(mining.StratmineError, match="Too few games"):
        mining.predict(games, events=[], where={"last": 5})


def test_a_level_holds_until_the_time_asked_about_and_later_samples_do_not_leak():
    rng, rows = np.random.default_rng(0), ["game,result,time,action,value"]
    for game in range(800):
        rich = int(rng.random() < 0.85)
        rows += [f"{game},{rich},0,Gold,9", f"{game},{1 - rich},0,Gold,1", f"{game},1,600,Gold,5"]
    games = parse_upload("\n".join(rows).encode())
    samples = [
        {"side": s, "time": 0, "action": "Gold", "value": v} for s, v in (("+", 9), ("-", 1))
    ]
    answer = mining.predict(games, events=samples, until=290)
    assert answer["win_probability"] == pytest.approx(0.85, abs=0.05)
    assert answer["quality"]["accuracy"] == pytest.approx(0.85, abs=0.05)


def test_only_requested_stages_are_trained_and_in_any_order(games, monkeypatch):
    trained_horizons, fit_stage = [], training._fit_stage

    def record_stage(*arguments):
        stage = fit_stage(*arguments)
        trained_horizons.append(stage.horizon)
        return stage

    monkeypatch.setattr(training, "_fit_stage", record_stage)
    events = build_events("Forge", "Ram")
    positions = [{"events": events, "until": until} for until in (390, 101, 200)]
    first_copy, second_copy = (games.take(np.arange(len(games))) for _ in range(2))
    separate = [mining.predict(first_copy, **position) for position in positions * 2]
    assert len(trained_horizons) == len(set(trained_horizons)) == 3
    batch = mining.predict(second_copy, positions=positions)["predictions"]
    assert len(trained_horizons) == 6
    assert batch * 2 == [{"win_probability": row["win_probability"]} for row in separate]


def test_training_limits_the_threads_of_libraries_that_load_late():
    script = """
import io, threadpoolctl, mining
from mining.io import synthetic
from mining.analyses.predict import training

def train_and_print_threads(*arguments, train=training._fit_stage):
    stage = train(*arguments)
    print({library["num_threads"] for library in threadpoolctl.threadpool_info()})
    return stage

training._fit_stage = train_and_print_threads
mining.predict(mining.read(io.BytesIO(synthetic.generate_event_log(200))), events=[])
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"{1}\n"
