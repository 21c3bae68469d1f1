"""`predict` and `recommendations` on Dota drafts that the model was not trained on."""

import time

import numpy as np
from scipy.special import expit, logit

import mining
from benchmarks.measure import DATA_DIRECTORY, print_row, print_table_header
from mining.analyses.predict.baseline import compute_seat_contrasts
from mining.analyses.predict.prediction import MAX_POSITIONS, Predict
from mining.stats.significance import compute_calibration_error, compute_log_loss

TRAINING_GAME_COUNT, TEAM_SIZE, RECOMMENDED_COUNT = 180_000, 5, 5


def list_shuffled_picks(games):
    """Return the names of each game's picks in random order, shape (game_count, 2, TEAM_SIZE)."""
    events, names = games.events, np.array([name for _, name in games.actions], object)
    keys = events.side + np.random.default_rng(0).random(len(events.side))
    order = keys.reshape(len(games), 2 * TEAM_SIZE).argsort(1)
    codes = np.take_along_axis(events.action.codes.reshape(order.shape), order, 1)
    return names[codes].reshape(-1, 2, TEAM_SIZE)


def measure_predictions(training, picks, seats):
    """Print the quality of `predict` for the winners, with all picks and with half of them."""
    print_table_header("Drafts", "Picks", "Log-loss", "Calibration error", "10,000 positions")
    for counts in ((5, 5), (3, 2)):
        positions = [
            {
                "side": seat,
                "events": [
                    {"side": "+-"[side], "action": name}
                    for side in (0, 1)
                    for name in draft[side][: counts[(index + side) % 2]]
                ],
            }
            for index, (draft, seat) in enumerate(zip(picks.tolist(), seats, strict=True))
        ]
        start_time, predictions = time.process_time(), []
        for start in range(0, len(positions), MAX_POSITIONS):
            batch = positions[start : start + MAX_POSITIONS]
            predictions += mining.predict(training, positions=batch)["predictions"]
        seconds = (time.process_time() - start_time) * MAX_POSITIONS / len(positions)
        log_odds = logit([prediction["win_probability"] for prediction in predictions])
        loss, error = compute_log_loss(log_odds), compute_calibration_error(log_odds)
        print_row(sum(counts), f"{loss:.4f}", f"{error:.3f}", f"{seconds:.2f} s")


def measure_last_picks(training, picks, seat_codes):
    """Print the win rates of sides whose last pick was among the model's best or worst."""
    spec = Predict(events=[]).resolve(training)
    model = spec.get_or_train_draft_model(training, (), mining.Budget())
    indices = np.vectorize(model.action_indices.__getitem__)(picks).transpose(1, 0, 2)
    is_picked = np.zeros((2, len(picks), len(model.actions)), bool)
    np.put_along_axis(is_picked, indices, True, 2)
    seats, offsets = compute_seat_contrasts(training, seat_codes), np.zeros(len(picks))
    log_odds = model.compute_log_odds(is_picked, np.zeros_like(is_picked[0]), seats, offsets)
    better_counts, worse_counts = np.zeros((2, 2, len(picks)))
    for side in (0, 1):
        last, before = indices[side, :, -1:], is_picked.copy()
        np.put_along_axis(before[side], last, False, 1)
        gains = model.compute_gradients(before.astype(float))[side] + model.action_weights
        differences = (gains - np.take_along_axis(gains, last, 1)) * ~before.any(0)
        better_counts[side], worse_counts[side] = (differences > 0).sum(1), (differences < 0).sum(1)
    print_table_header("Last picks", "Among", "Sides", "Predicted", "Won")
    for label, counts in (("The five best", better_counts), ("The five worst", worse_counts)):
        is_selected = counts < RECOMMENDED_COUNT
        predicted = expit([log_odds, -log_odds])[is_selected]
        win_rate = is_selected[0].sum() / len(predicted)
        print_row(label, len(predicted), f"{predicted.mean():.1%}", f"{win_rate:.1%}")


def run_suite():
    """Train on the first TRAINING_GAME_COUNT drafts, and evaluate on the others."""
    games = mining.read(DATA_DIRECTORY / "corpus/dota_jsonl_2026/matches.jsonl.gz")
    training = games.take(np.arange(TRAINING_GAME_COUNT))
    is_complete = games.decided & (games.event_counts == 2 * TEAM_SIZE)
    held_out = games.take(TRAINING_GAME_COUNT + np.flatnonzero(is_complete[TRAINING_GAME_COUNT:]))
    start_time = time.process_time()
    mining.predict(training, events=[])
    print(f"\nTraining takes {time.process_time() - start_time:.1f} s of CPU time.")
    picks, seats = list_shuffled_picks(held_out), held_out.attributes["side"]
    measure_predictions(training, picks, [seats.values[code] for code in seats.codes[:, 0]])
    measure_last_picks(training, picks, seats.codes[:, 0])
