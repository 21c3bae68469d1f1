"""The analysis `recommendations`: the best next picks and bans for + in a draft in progress."""

from typing import Literal, Self

import numpy as np
lazy from scipy.special import expit

from mining.analyses.common.request import Top
from mining.analyses.predict.draft_model import DraftModel, is_draft_data
from mining.analyses.predict.position import Position
from mining.analyses.predict.roles import require_role
from mining.analyses.predict.skill import compute_skill_log_odds
from mining.model.counts import round_ratio
from mining.model.games.table import Dataset, Games
from mining.runtime.array_types import FloatArray, Mask
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Name, declare_field, record


@record
class RecommendationReason:
    kind: Literal["draft", "strength", "synergy", "counter", "denial"]
    action: str | None = declare_field("The other pick of a synergy or a counter.", default=None)
    probability: float = declare_field("Its part of `win_probability`.")


@record
class Recommendation:
    action: str
    win_probability: float = declare_field(
        "Of +, after this pick, or after the best pick of - that this ban leaves available."
    )
    reasons: list[RecommendationReason]


@record
class RecommendationsResult:
    win_probability: float = declare_field("Of +, in the draft so far.")
    picks: list[Recommendation]
    bans: list[Recommendation]


@record
class Recommendations(Position):
    """Recommend the next pick or ban of a draft"""

    csv_list_names = ("picks", "bans")

    role: Name = declare_field("Only actions that are played in this role.", default=UNSET)
    top: Top = declare_field("Most picks, and most bans.", default=10)

    def resolve(self, data: Dataset) -> Self:
        """As `Position.resolve`, but raise InvalidSpec unless `data` has drafts and `role`."""
        spec = super().resolve(data)
        if not is_draft_data(data, spec.encoding):
            raise InvalidSpec.from_field(
                "dataset",
                "Needs drafts: picks, or actions without a time. "
                "If the games have other actions too, select the picks with `encoding.kinds`.",
            )
        if self.role is not UNSET:
            assert isinstance(data, Games) and spec.encoding
            action_mask = spec.encoding.compute_action_mask(data)
            require_role(data, spec.select_games(data).games, action_mask, self.role)
        return spec

    def run(self, data: Dataset, budget: Budget) -> RecommendationsResult:
        """Evaluate the draft after each available pick of either side, as `predict` would."""
        batch = self.encode_batch(data)
        model = self.get_or_train_draft_model(data, list(batch.lineups[0]), budget)
        picks, bans = model.mark_picks(batch.sequences), model.mark_bans(batch.banned_names)
        offsets = compute_skill_log_odds(model.skills, batch.lineups)

        def compute_probabilities(all_picks: Mask, all_bans: Mask) -> FloatArray:
            count = max(all_picks.shape[1], len(all_bans))
            return expit(
                model.compute_log_odds(
                    np.broadcast_to(all_picks, (2, count, len(model.actions))),
                    np.broadcast_to(all_bans, (count, len(model.actions))),
                    batch.seat_contrasts.repeat(count),
                    offsets.repeat(count),
                )
            )

        current = round_ratio(float(compute_probabilities(picks, bans)[0]))
        draft_reason = RecommendationReason(kind="draft", probability=current)
        is_open = picks.sum(2) < model.rules.max_pick_count
        is_available = model.mark_available(picks, bans)[:, 0]
        can_pick, can_reply = is_available & is_open & self._mark_candidates(model, picks)
        identity = np.eye(len(model.actions), dtype=bool)

        recommended_picks: list[Recommendation] = []
        if len(candidates := np.flatnonzero(can_pick)):
            added = np.stack([identity[candidates], np.zeros_like(identity[candidates])])
            probabilities = compute_probabilities(picks | added, bans)
            shares = model.compute_pick_shares(picks, bans)[0, 0]
            for row in np.argsort(-probabilities, kind="stable")[: self.top].tolist():
                index, probability = int(candidates[row]), float(probabilities[row])
                midpoint = (current + probability) / 2
                changes = midpoint * (1 - midpoint) * (identity[index] - shares)
                reasons = [draft_reason, *_list_pair_reasons(model, picks, changes)]
                action = model.actions[index].action
                recommended_picks.append(
                    _build_recommendation(action, probability, reasons, "strength")
                )

        recommended_bans: list[Recommendation] = []
        if len(candidates := np.flatnonzero(can_reply)):
            added = np.stack([np.zeros_like(identity[candidates]), identity[candidates]])
            probabilities = compute_probabilities(picks | added, bans)
            order = np.argsort(probabilities, kind="stable")
            replies = [
                RecommendationReason(
                    kind="counter",
                    action=model.actions[candidates[row]].action,
                    probability=round_ratio(round_ratio(float(probabilities[row])) - current),
                )
                for row in order[:2].tolist()
            ]
            ranked = candidates[order]
            for index in ranked[~picks[0, 0, ranked]][: self.top].tolist():
                action = model.actions[index].action
                recommended_bans.append(_build_ban(action, draft_reason, replies))
        return RecommendationsResult(
            win_probability=current, picks=recommended_picks, bans=recommended_bans
        )

    def _mark_candidates(self, model: DraftModel, picks: Mask) -> Mask:
        """Return which actions are no repeats and fit `role`, or else an open role of each side.

        The result broadcasts to shape (2, action_count).
        """
        is_first = np.array([(item.occurrence or 1) == 1 for item in model.actions], bool)
        names = [item.action for item in model.actions]
        if self.role is not UNSET:
            return is_first & model.roles.mark_role_actions(self.role, names)
        masks = [model.roles.mark_open_role_actions(names, row) for row in picks[:, 0]]
        return is_first & np.stack(masks)


def _build_ban(
    action: str, draft_reason: RecommendationReason, replies: list[RecommendationReason]
) -> Recommendation:
    """Return the entry of a ban of `action`. `replies` are the best picks of -, best first."""
    remaining_change = next((reply.probability for reply in replies if reply.action != action), 0)
    probability = draft_reason.probability + remaining_change
    return _build_recommendation(action, probability, [draft_reason, replies[0]], "denial")


def _list_pair_reasons(
    model: DraftModel, picks: Mask, changes: FloatArray
) -> list[RecommendationReason]:
    """Return what a new pick of + gains with and against each of `picks`, largest first.

    `changes` is the new pick's indicator minus an average pick's, times the slope of the win
    probability in the log-odds, shape (action_count,).
    """
    paired_count = model.pair_matrices.shape[1]
    gains = changes[:paired_count] @ model.pair_matrices
    reasons = [
        RecommendationReason(
            kind="counter" if side else "synergy",
            action=model.actions[index].action,
            probability=round_ratio(float(gains[side, index])),
        )
        for side, index in np.argwhere(picks[:, 0, :paired_count]).tolist()
    ]
    return sorted(reasons, key=lambda reason: -abs(reason.probability))


def _build_recommendation(
    action: str,
    probability: float,
    reasons: list[RecommendationReason],
    remainder_kind: Literal["strength", "denial"],
) -> Recommendation:
    """Return the entry of `action`, with a reason for what `reasons` leave of `probability`."""
    probability = round_ratio(probability)
    remainder = round_ratio(probability - sum(reason.probability for reason in reasons))
    own_reason = RecommendationReason(kind=remainder_kind, probability=remainder)
    return Recommendation(
        action=action, win_probability=probability, reasons=[reasons[0], own_reason, *reasons[1:]]
    )
