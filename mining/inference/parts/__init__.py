"""The parts model: what single actions, and pairs of them, add to the null model's log-odds."""
