"""The held-out quality of a model of `predict`."""

from itertools import pairwise

import numpy as np

from mining.model.counts import round_ratio
from mining.runtime.array_types import FloatArray
from mining.schema.records import record
from mining.stats.significance import compute_calibration_error, compute_log_loss

FOLD_COUNT = 4


@record
class Quality:
    """Cross-validated, beside the match-up alone."""

    from_step: int
    to_step: int | None
    games: int
    log_loss: float
    baseline_log_loss: float
    accuracy: float
    baseline_accuracy: float
    calibration_error: float


def list_folds(game_count: int) -> list[slice]:
    """Return FOLD_COUNT contiguous ranges that partition `game_count` shuffled games."""
    boundaries = np.linspace(0, game_count, FOLD_COUNT + 1, dtype=int).tolist()
    return [slice(start, stop) for start, stop in pairwise(boundaries)]


def measure_quality(
    log_odds: FloatArray,
    baseline_log_odds: FloatArray,
    responses: FloatArray,
    from_step: int = 1,
    to_step: int | None = None,
) -> Quality:
    """Score the held-out `log_odds` and `baseline_log_odds` against `responses`."""
    return Quality(
        from_step=from_step,
        to_step=to_step,
        games=len(log_odds),
        log_loss=round_ratio(compute_log_loss(log_odds, responses)),
        baseline_log_loss=round_ratio(compute_log_loss(baseline_log_odds, responses)),
        accuracy=round_ratio(_compute_accuracy(log_odds, responses)),
        baseline_accuracy=round_ratio(_compute_accuracy(baseline_log_odds, responses)),
        calibration_error=round_ratio(compute_calibration_error(log_odds, responses)),
    )


def _compute_accuracy(log_odds: FloatArray, responses: FloatArray) -> float:
    """Return the share of correct predictions. A draw, or log-odds of 0, counts as half."""
    return float(0.5 + np.mean(np.sign(log_odds) * (responses - 0.5)))
