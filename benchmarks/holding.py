"""Holdout validation of estimates, coverage of their intervals, and detection power."""

import warnings
from functools import cache, partial

import numpy as np

import mining
from benchmarks.measure import DATA_DIRECTORY, create_process_pool, print_row, print_table_header
from benchmarks.validation import compute_duplicate_ids, load_encoded_games, load_season
from mining.analyses.actions import Actions
from mining.inference.matching import compute_contrasts
from mining.inference.sample import AnalysisSample
from mining.model.games.table import InMemoryGames
from tests import planting

SPLIT_COUNT, RUN_COUNT, TOP_COUNT = 20, 60, 10
DRAFT_SAMPLE_SIZES = 1000, 5000, 20_000
ROLES = ["Top", "Jungle", "Middle", "ADC", "Support"]


@cache
def load_league_games():
    """Read the League of Legends matches, with each side's champions as its actions."""
    sides = {
        side: {
            "result": f"{side[0]}Result",
            "team": f"{side}TeamTag",
            "player": [side + role for role in ROLES],
            "action": [f"{side}{role}Champ" for role in ROLES],
        }
        for side in ("blue", "red")
    }
    return mining.read(
        DATA_DIRECTORY / "tables/lol-matches.csv", columns={"game": "Address", "sides": sides}
    )


@cache
def load_chess_games():
    """Read and concatenate all chess tables."""
    sides = {s.lower(): {"player": s, "rating": f"{s}Elo"} for s in ("White", "Black")}
    columns = {"result": "Result", "moves": "Moves", "sides": sides}
    files = sorted(DATA_DIRECTORY.glob("tables/chess-*.csv"))
    datasets = [mining.read(file, columns=columns, charset="latin-1") for file in files]
    return InMemoryGames.concatenate(datasets, {})


@cache
def load_draft_population():
    """Read the public Dota drafts, and return the `AnalysisSample` of all of them."""
    games = mining.read(DATA_DIRECTORY / "corpus/dota_jsonl_2026/matches.jsonl.gz")
    return AnalysisSample.from_dataset(games, Actions().resolve(games))


DATASET_LOADERS = {
    "Season": load_season,
    "League of Legends": load_league_games,
    "Chess": load_chess_games,
    "TZ-30": partial(load_encoded_games, "TZ-30"),
}


def compute_mean_edge(data, patterns, until):
    """Return the mean `edge` of `patterns` in `data` up to `until`, each in its own match-up."""
    edges = []
    for matchup in {pattern.get("matchup") for pattern in patterns}:
        matchup_patterns = [pattern for pattern in patterns if pattern.get("matchup") == matchup]
        fields = {"until": until, "where": {"matchup": matchup} if matchup else None}
        scored = mining.score(data, matchup_patterns, next=0, examples=0, **fields)["patterns"]
        edges += [score["edge"] or 0 for score in scored]
    return np.mean(edges)


def evaluate_holdout_split(name, seed):
    """Mine a random half of the dataset `name`, and score the top patterns on the other half.

    Return five means over `TOP_COUNT` patterns: the training edge, the estimate, and the holdout
    edge when ranking by estimate, by raw edge and by z-score. Duplicate sequences share a half.
    """
    warnings.simplefilter("ignore")
    data = DATASET_LOADERS[name]()
    duplicate_ids = (
        np.arange(len(data)) if isinstance(data, mining.Games) else compute_duplicate_ids(data)
    )
    is_training = (np.random.default_rng(seed).random(len(data)) < 0.5)[duplicate_ids]
    training, holdout = (data.take(np.flatnonzero(mask)) for mask in (is_training, ~is_training))
    until = mining.summary(training).get("opening")
    patterns = list(mining.mine(training, rank="edge", top=1000))
    sort_keys = [lambda p: -p["edge"], lambda p: -p["edge"] * p["decisive"] ** 0.5]
    rankings = [
        patterns[:TOP_COUNT],
        *(sorted(patterns, key=sort_key)[:TOP_COUNT] for sort_key in sort_keys),
    ]
    training_means = [
        np.mean([pattern[field] for pattern in rankings[0]]) for field in ("edge", "estimate")
    ]
    return [*training_means, *(compute_mean_edge(holdout, ranking, until) for ranking in rankings)]


def compute_holdout_edges(population, patterns, is_holdout):
    """Return the edge of each of `patterns` in the games of `population` with `is_holdout`."""
    parse_item, edges = population.untimed.sequences.alphabet.parse_item, []
    for pattern in patterns:
        steps = [list(map(parse_item, step)) for step in pattern["steps"]]
        contrast = compute_contrasts(population.match_pattern(steps)) * is_holdout
        edges.append(population.null_model.residuals @ contrast / np.count_nonzero(contrast))
    return np.array(edges)


def evaluate_draft_sample(game_count, seed):
    """Mine `game_count` random drafts, and count the top patterns on all other drafts.

    Return four means over `TOP_COUNT` patterns: the training edge, the estimate, the holdout edge,
    and whether the interval covers the holdout edge.
    """
    population = load_draft_population()
    is_holdout = np.ones(len(population), bool)
    is_holdout[np.random.default_rng(seed).choice(len(population), game_count, False)] = False
    training = population.games.take(population.game_indices[~is_holdout])
    patterns = list(mining.mine(training, rank="edge", top=TOP_COUNT))
    edges, estimates, lows, highs = (
        np.array([pattern[field] for pattern in patterns])
        for field in ("edge", "estimate", "estimate_low", "estimate_high")
    )
    holdout_edges = compute_holdout_edges(population, patterns, is_holdout)
    is_covered = (lows <= holdout_edges) & (holdout_edges <= highs)
    return np.mean([edges, estimates, holdout_edges, is_covered], 1)


def print_draft_table(map_function):
    """Print the mean of `evaluate_draft_sample` for each of DRAFT_SAMPLE_SIZES."""
    title = f"The top ten of Dota drafts, in points, over {SPLIT_COUNT} samples"
    print_table_header(title, "Games", "Raw edge", "Estimate", "Holds", "Covered")
    for game_count in DRAFT_SAMPLE_SIZES:
        rows = map_function(partial(evaluate_draft_sample, game_count), range(SPLIT_COUNT))
        *means, coverage = np.mean(list(rows), 0)
        print_row(f"{game_count:,}", *(f"{100 * mean:+.1f}" for mean in means), f"{coverage:.0%}")


def check_interval_coverage(effect_deviation, seed):
    """Return, for each reported pattern, whether its interval covers the reference edge.

    True log-odds are normal with standard deviation `effect_deviation`. Patterns are mined from
    2,000 simulated games, and the reference edge is measured on 150,000.
    """
    rng = np.random.default_rng(seed)
    effects = rng.normal(0, effect_deviation, 24)
    data, reference_games = (
        planting.generate_sequences_with_effects(rng, game_count, effects)
        for game_count in (2000, 150_000)
    )
    patterns = [
        *mining.mine(data, rank="edge", top=TOP_COUNT),
        *mining.imbalances(data)["patterns"],
    ]
    reference_scores = (
        mining.score(reference_games, patterns, next=0, examples=0)["patterns"] if patterns else []
    )
    # The reference edge is itself an estimate, so allow two of its standard errors.
    return [
        pattern["estimate_low"] - reference["decisive"] ** -0.5
        <= reference["edge"]
        <= pattern["estimate_high"] + reference["decisive"] ** -0.5
        for pattern, reference in zip(patterns, reference_scores, strict=True)
    ]


def is_planted_opening_detected(win_rate_difference, seed):
    """Return whether `imbalances` reports an opening planted with `win_rate_difference`."""
    rng = np.random.default_rng(seed)
    games = planting.plant_risk_difference(
        load_season(), rng, win_rate_difference, "PvZ", "Protoss", "TwilightCouncil"
    )
    return any(
        finding["matchup"] == "PvZ" and "TwilightCouncil" in str(finding["steps"])
        for finding in mining.imbalances(games)["patterns"]
    )


def run_suite():
    """Print the tables of detection power, interval coverage and holdout edges."""
    with create_process_pool() as pool:
        print_table_header("A planted opening", "Gap", f"Found, of {RUN_COUNT}")
        for win_rate_difference in (0.1, 0.15, 0.2):
            print_row(
                f"{100 * win_rate_difference:.0f} points",
                sum(
                    pool.map(
                        partial(is_planted_opening_detected, win_rate_difference), range(RUN_COUNT)
                    )
                ),
            )
        print_table_header(
            "Intervals in simulations", "Spread of true log-odds", "Listed", "Covered"
        )
        for effect_deviation in (0, 0.1, 0.3):
            is_covered = np.concatenate(
                list(
                    pool.map(partial(check_interval_coverage, effect_deviation), range(SPLIT_COUNT))
                )
            )
            print_row(effect_deviation, len(is_covered), f"{is_covered.mean():.0%}")
        columns = "Raw edge", "Estimate", "Holds", "By raw edge", "By p-value"
        print_table_header(
            f"The top ten of half of the games, in points, over {SPLIT_COUNT} splits",
            "Games",
            *columns,
        )
        for name in DATASET_LOADERS:
            means = np.mean(
                list(pool.map(partial(evaluate_holdout_split, name), range(SPLIT_COUNT))), 0
            )
            print_row(name, *(f"{100 * mean:+.1f}" for mean in means))
        print_draft_table(pool.map)
