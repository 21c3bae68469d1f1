"""Statistical validation of the analyses: false positive rate, power and prediction quality."""

from collections import Counter
from functools import cache, partial

import numpy as np

import mining
from benchmarks.measure import (
    DATA_DIRECTORY,
    create_process_pool,
    format_duration,
    print_row,
    print_table_header,
    time_call,
)
from mining.analyses.predict.model import count_actions, truncate_sequences
from mining.inference import factions
from mining.inference.deduplication import compute_fingerprints
from mining.stats import logistic
from mining.stats.significance import compute_calibration_error, compute_log_loss
from tests import planting
from tests.card_game import generate_card_games

RUN_COUNT, FOLD_COUNT = 100, 5


@cache
def load_encoded_games(name):
    """Read the BalanceSpan sequences `name`, such as "TZ-30", with their dictionary."""
    directory = DATA_DIRECTORY / "balancespan"
    return mining.read(directory / f"sequences-{name}.txt", directory / f"dico-{name}.txt")


@cache
def load_season():
    """Read the event log of the StarCraft II season."""
    return mining.read(DATA_DIRECTORY / "logs/sc2-season.csv")


def compute_duplicate_ids(sequences):
    """Return an id per sequence, shape (sequence_count,), shared by equal `sequences`."""
    return np.unique(compute_fingerprints(sequences), return_inverse=True)[1]


def resample_winners_by_duplicate(rng):
    """Return ZZ-30 with one random winner for each group of duplicate sequences."""
    data = load_encoded_games("ZZ-30")
    return planting.swap_winners(data, (rng.random(len(data)) < 0.5)[compute_duplicate_ids(data)])


def resample_with_faction_advantage(rng, data, faction_codes):
    """Return `data` with random winners, where the side with the higher faction code wins 60%.

    `faction_codes` has shape (game_count, 2).
    """
    return planting.resample_winners(
        data, rng, np.log(0.6 / 0.4) * np.sign(faction_codes @ [1, -1])
    )


NULL_GENERATORS = {
    "ZZ-30, coin flips": lambda rng: planting.resample_winners(load_encoded_games("ZZ-30"), rng),
    "ZZ-30, copies share a winner": resample_winners_by_duplicate,
    "TZ-30, a faction wins 60%": lambda rng: resample_with_faction_advantage(
        rng, load_encoded_games("TZ-30"), factions.infer_factions(load_encoded_games("TZ-30")).codes
    ),
    "Season, coin flips": lambda rng: planting.resample_winners(load_season(), rng),
    "Season, a faction wins 60%": lambda rng: resample_with_faction_advantage(
        rng, load_season(), load_season().attributes["faction"].codes
    ),
    "Cards, the first seat wins 60%": lambda rng: generate_card_games(rng, first_wins=0.6),
    "Cards, half of the games drawn": lambda rng: generate_card_games(rng, draws=0.5),
    "Cards, teams of three": lambda rng: generate_card_games(rng, team=3),
    "Season, strong players favour a decoy": lambda rng: planting.plant_decoy_action(
        load_season(), rng
    ),
}


def filter_significant(entries):
    """Return the `entries` that are marked `significant`."""
    return [entry for entry in entries if entry["significant"]]


def has_imbalance_false_positive(null_name, seed):
    """Return whether `imbalances` reports an effect absent from `NULL_GENERATORS[null_name]`."""
    report = mining.imbalances(NULL_GENERATORS[null_name](np.random.default_rng(seed)))
    return bool(report["patterns"] or (report["effects"] and "wins 60%" not in null_name))


def has_player_false_positive(null_name, seed):
    """Return whether `player` finds a strength or weakness in `NULL_GENERATORS[null_name]`."""
    players = load_season().attributes["player"]
    name = players.values[np.argsort(-players.count_values())[seed % 10]]
    report = mining.player(NULL_GENERATORS[null_name](np.random.default_rng(seed)), name)
    return bool(filter_significant(report["strengths"] + report["weaknesses"]))


def has_compare_false_positive(split, seed):
    """Return whether `compare` finds a change between random halves, drawn as `split` says."""
    rng, games = np.random.default_rng(seed), load_season()
    players = games.attributes["player"]
    is_in_b = rng.random(len(players.values)) < 0.5
    groups = {"half": "a"}, {"half": "b"}
    if split == "by game":
        games = planting.add_half_attribute(games, rng.random(len(games)) < 0.5)
    elif split == "by one player of each game":
        order = games.attributes["faction"].codes * len(players.values) + players.codes
        games = planting.add_half_attribute(games, is_in_b[order.min(1) % len(players.values)])
    else:
        names = np.array(players.values[1:])
        groups = ({"player": names[is_in_b[1:] == b].tolist()} for b in (False, True))
    return bool(filter_significant(mining.compare(games, *groups)["patterns"]))


def detect_planted_patterns(effect_count, seed):
    """Plant `effect_count` ordered pairs in 10,000 games and run `imbalances`.

    Return (whether the planted patterns rank first, the number of significant findings).
    """
    rng, base = np.random.default_rng(seed), load_encoded_games("ZZ-30")
    game_indices = rng.choice(len(base), 10_000, replace=len(base) < 10_000)
    findings = filter_significant(
        mining.imbalances(planting.plant_ordered_pairs(base.take(game_indices), rng, effect_count))[
            "patterns"
        ]
    )
    expected_steps = [[[f"X{n}+"], [f"Y{n}+"]] for n in range(effect_count)]
    return sorted(entry["steps"] for entry in findings[:effect_count]) == expected_steps, len(
        findings
    )


def predict_fold(name, fold):
    """Predict the games of cross-validation `fold` of the dataset `name` from the other folds.

    Return, by prefix length in steps, the winners' log-odds with shape (3, test_count): from
    `predict`, from the faction baseline, and from a logistic regression on action counts.
    """
    data = load_encoded_games(name)
    folds = (np.random.default_rng(0).permutation(len(data)) % FOLD_COUNT)[
        compute_duplicate_ids(data)
    ]
    is_test, baseline_log_odds = folds == fold, np.zeros(len(data))
    if inferred_factions := factions.infer_factions(data):
        side = inferred_factions.codes @ [-1, 1]
        baseline_log_odds = side * np.log((side[~is_test] > 0).sum() / (side[~is_test] < 0).sum())
    # 1 where the winner is shown as +.
    sign = np.random.default_rng(1).choice([1, -1], len(data))
    training, log_odds_by_length = data.take(np.flatnonzero(~is_test)), {}
    for step_count in (4, 8, 10**6):
        prefixes = planting.swap_winners(
            truncate_sequences(data, np.full(len(data), step_count)), sign < 0
        )
        counts = count_actions(
            prefixes, [item for item in prefixes.alphabet.items if item.side == "+"]
        )
        counts = np.c_[counts[:, 0] - counts[:, 1], np.ones(len(data))] * sign[:, None]
        coefficients = logistic.fit_cross_validated(
            counts[~is_test], np.ones(len(training)), [1], 2
        )[0]
        positions = (
            [items for _, items in prefixes.get_steps(game)] for game in np.flatnonzero(is_test)
        )
        probabilities = np.array(
            [mining.predict(training, steps=p)["win_probability"] for p in positions]
        )
        log_odds = np.log(probabilities / (1 - probabilities)), counts[is_test] @ coefficients
        log_odds_by_length[step_count] = np.array(
            [log_odds[0] * sign[is_test], baseline_log_odds[is_test], log_odds[1]]
        )
    return log_odds_by_length


def measure_false_positives(pool):
    """Print how many of `RUN_COUNT` runs on null data report a finding, using `pool`."""
    print_table_header(f"Runs of {RUN_COUNT} with a false alarm", "Question", "Games", "Runs")
    cases = [
        ("imbalances", has_imbalance_false_positive, null_name) for null_name in NULL_GENERATORS
    ]
    cases += [
        ("player", has_player_false_positive, null_name)
        for null_name in NULL_GENERATORS
        if null_name.startswith("Season")
    ]
    for analysis, has_false_positive, null_name in cases:
        print_row(
            f"`{analysis}`",
            null_name,
            sum(pool.map(partial(has_false_positive, null_name), range(RUN_COUNT))),
        )
    for split in ("by game", "by one player of each game", "by lists of players"):
        false_positive_count = sum(
            pool.map(partial(has_compare_false_positive, split), range(RUN_COUNT))
        )
        print_row("`compare`", f"Season, halved {split}", false_positive_count)


def measure_power(pool):
    """Print in how many of ten runs the planted patterns rank first, using the process `pool`."""
    print_table_header(
        "Orders planted in 400 of 10,000 games",
        "Planted",
        "Runs of 10 where they come first",
        "Findings",
    )
    for effect_count in (1, 3):
        is_ranked_first, finding_counts = zip(
            *pool.map(partial(detect_planted_patterns, effect_count), range(10)), strict=True
        )
        print_row(
            effect_count, sum(is_ranked_first), f"{min(finding_counts)} to {max(finding_counts)}"
        )


def measure_prediction_quality(pool):
    """Print the cross-validated log-loss and calibration error, using the process `pool`."""
    columns = "`predict`", "Baseline", "Action counts", "Calibration error"
    print_table_header("Held-out log-loss", "Games", "Steps", *columns)
    for name in ("TZ-30", "ZZ-30"):
        folds = list(pool.map(partial(predict_fold, name), range(FOLD_COUNT)))
        for step_count in folds[0]:
            log_odds = np.hstack([fold[step_count] for fold in folds])
            losses = (f"{compute_log_loss(model_log_odds):.4f}" for model_log_odds in log_odds)
            print_row(
                name,
                step_count if step_count < 100 else "all",
                *losses,
                f"{compute_calibration_error(log_odds[0]):.3f}",
            )


def summarize_real_findings():
    """Print the time, finding count and redundancy of `imbalances` on TZ-30."""
    seconds, report = time_call(partial(mining.imbalances, load_encoded_games("TZ-30")))
    findings = filter_significant(report["patterns"])
    action_counts_by_name = Counter(
        action
        for finding in findings
        for action in {item[:-1] for step in finding["steps"] for item in step}
    )
    print_table_header(
        "`imbalances` on TZ-30", "Time", "Findings", "Most with one action", "Terran's expected"
    )
    terran_win_rate = report["baseline"]["factions"][0]["expected"]
    print_row(
        format_duration(seconds),
        len(findings),
        max(action_counts_by_name.values()),
        terran_win_rate,
    )


def run_suite():
    """Print the tables of real findings, power, prediction quality and false positives."""
    summarize_real_findings()
    with create_process_pool() as pool:
        measure_power(pool)
        measure_prediction_quality(pool)
        measure_false_positives(pool)
