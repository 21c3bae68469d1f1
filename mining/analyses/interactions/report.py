"""The request and the result of `interactions`: a list of synergies and counters."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal, Self, cast

import msgspec
import numpy as np
from marshmallow.validate import Range

from mining.analyses.common.model_cache import ModelCache
from mining.analyses.common.request import TimeLimitedAnalysis, require_sides
from mining.analyses.interactions.table import (
    OUTCOME_FIELDS,
    POSTERIOR_FIELDS,
    PairTable,
    build_pair_table,
    reverse_pairs,
)
from mining.inference.game_query import GameQuery
from mining.inference.matchup_samples import list_sample_loaders
from mining.inference.outcomes import OutcomeCounts
from mining.inference.parts.pair_effects import MAX_PAIRED_ACTION_COUNT, PAIR_KINDS
from mining.model.counts import round_ratio
from mining.model.filters.game_selection import GameSelection
from mining.model.games.table import Dataset, Games
from mining.model.items import Item
from mining.runtime.array_types import AnyArray
from mining.runtime.errors import InvalidSpec
from mining.runtime.limits import Budget
from mining.schema.records import UNSET, Name, declare_field, declare_inline_field, record
from mining.schema.serialization import serialize
from mining.search.spec import DataSelection
from mining.stats.shrinkage import PosteriorSummary
from mining.stats.significance import SIGNIFICANT_Q_VALUE
from mining.text import sentences

MAX_ROWS = 1000
PairKind = Literal["synergy", "counter"]


@record
class InteractionRow:
    """The counts are of the sides with `action`, so a game counts twice if both had the pair."""

    matchup: str | None
    kind: PairKind = declare_field("A synergy is within a side, and a counter across the sides.")
    action: str
    other_action: str = declare_field("Of the same side in a synergy, else of the opponent.")
    outcomes: OutcomeCounts = declare_inline_field()
    edge: float = declare_field("Of the side with `action`, beyond what both are worth alone.")
    posterior: PosteriorSummary = declare_inline_field()
    q_value: float = declare_field("The false discovery rate over all tested pairs.")
    text: str
    selection: GameSelection = UNSET


@record
class InteractionsResult:
    summary: str
    rows: list[InteractionRow]
    games: int
    tested: int = declare_field("The number of pairs tested, whatever `action` and `kind` are.")
    until: float | None
    selection: GameSelection = UNSET


@record
class Interactions(TimeLimitedAnalysis):
    """List synergies and counters: what an action is worth beside or against another"""

    is_partitioned = True
    csv_list_names = ("rows",)
    defaults_to_opening = True

    action: Name | None = declare_field(
        "Only this action's pairs, both helpful and harmful.", default=None
    )
    kind: PairKind | None = declare_field("Only pairs of this kind.", default=None)
    top: Annotated[int, Range(1, MAX_ROWS)] = declare_field("Most rows.", default=20)

    def resolve(self, data: Dataset) -> Self:
        """Require `data` to have sides, and resolve `action` to its canonical name."""
        require_sides(data)
        spec = super().resolve(data)
        if self.action is None:
            return spec
        action = spec.resolve_item_name("action", self.action, data, True, is_whole=False)
        item = _parse_item(action, data)
        if item.side == "-" or (item.window is not None and isinstance(data, Games)):
            raise InvalidSpec.from_field(
                "action", f"Pairs have no window or side. Give {item.action!r}, not {action!r}."
            )
        return replace(spec, action=action)

    def run(self, data: Dataset, budget: Budget) -> InteractionsResult:
        """Select rows from the table of all pairs, which is fitted once for each selection."""
        table = self._get_or_build_table(data, budget)
        pairs = table.pairs
        if self.kind:
            pairs = pairs[pairs["kind"] == PAIR_KINDS.index(self.kind)]
        if self.action:
            pairs = _select_pairs_of_item(table, pairs, _parse_item(self.action, data))
        # With a fixed side, a harmful pair has no reverse that would be listed instead.
        sizes = np.abs(pairs["estimate"]) if self.action or self.view else pairs["estimate"]
        listed = pairs[np.lexsort((pairs["q_value"], -sizes))[: self.top]]
        listed = listed[np.argsort(-listed["estimate"], kind="stable")]
        view_label = sentences.get_view_label(self.view, data)
        query = GameQuery.from_spec(data, self)
        game_count = sum(sample.game_count for sample in table.samples)
        return InteractionsResult(
            summary=" ".join(self._iter_summary_sentences(data, table, pairs)),
            rows=[_build_row(table, pair, view_label or "a side", query) for pair in listed],
            games=game_count,
            tested=len(table.pairs),
            until=self.until,
            selection=query.create_selection(game_count),
        )

    def _get_or_build_table(self, data: Dataset, budget: Budget) -> PairTable:
        """Return the table from this process's cache, from `budget`'s cache, or by fitting."""
        spec = DataSelection(
            where=self.where, view=self.view, adjust_for=self.adjust_for, encoding=self.encoding
        )
        key = b"pair table " + serialize(spec, sort_keys=True)

        def build_and_serialize() -> bytes:
            loaders = list_sample_loaders(data, spec)
            return msgspec.msgpack.encode(build_pair_table(loaders, budget))

        decode_table = msgspec.msgpack.Decoder(PairTable).decode
        return _table_cache.get_or_fit(data, key, budget, build_and_serialize, decode_table)

    def _iter_summary_sentences(
        self, data: Dataset, table: PairTable, pairs: AnyArray
    ) -> Iterator[str]:
        """State how many of the requested `pairs` are significant, and what was not tested."""
        if isinstance(data, Games) and not data.action_names:
            yield "The games have results and no actions, so there is nothing to pair."
            return
        games = sentences.format_count(sum(sample.game_count for sample in table.samples), "game")
        advice = f"Raise until from {self.until:g}, or add games." if self.until else "Add games."
        action_names = {item.action for sample in table.samples for item in sample.items}
        if len(action_names) < 2:
            yield f"There are fewer than two different actions in {games}, so there is no pair."
            if self.until:
                yield advice
            return
        noun = f"{self.kind} pair" if self.kind else "pair"
        scope = f" of {self.action}" if self.action else ""
        is_one_sided = not any(sample.has_opposing_actions for sample in table.samples)
        if len(pairs):
            count = int(np.count_nonzero(pairs["q_value"] <= SIGNIFICANT_Q_VALUE))
            yield (
                f"Of {sentences.format_count(len(pairs), noun)}{scope} tested in {games}, "
                f"{f'{count:,}' if count else 'none'} {'have' if count > 1 else 'has'} a q-value "
                f"of {SIGNIFICANT_Q_VALUE} or less. The order is by the edge to expect in new "
                "games, beyond what both actions are worth alone. An edge is an association, and "
                "need not be a cause."
            )
        elif not (is_one_sided and self.kind == "counter"):
            yield (
                f"No {noun}{scope} can be tested in {games}. A test needs dozens of games with "
                f"both actions, with each alone, and with neither. {advice}"
            )
        if is_one_sided and self.kind != "synergy":
            yield "No game has actions of both sides, so there are no counters."
        if any(sample.is_truncated for sample in table.samples):
            yield f"Only the {MAX_PAIRED_ACTION_COUNT} most frequent actions were paired."


_table_cache = ModelCache(max_size=4)


def _parse_item(name: str, data: Dataset) -> Item:
    """Parse the canonical item `name` of `data`."""
    if isinstance(data, Games):
        return data.name_resolver.resolve_item(name, data.sided, is_whole=False)
    return data.alphabet.parse_item(name, False)


def _select_pairs_of_item(table: PairTable, pairs: AnyArray, item: Item) -> AnyArray:
    """Return the `pairs` with an action that matches `item`, oriented so that it is `action`."""
    blocks = []
    for index, sample in enumerate(table.samples):
        is_match = np.array(list(map(item.is_generalization_of, sample.items)), bool)
        block = pairs[pairs["sample"] == index]
        is_reversed = block["is_reversible"] & is_match[block["other_action"]]
        blocks += [block[is_match[block["action"]]], reverse_pairs(block[is_reversed])]
    return np.concatenate(blocks)


def _build_row(
    table: PairTable, pair: np.void, side_label: str, query: GameQuery
) -> InteractionRow:
    """Convert `pair`, an element of PAIR_DTYPE, to a row whose text names `side_label`."""
    sample, kind = table.samples[pair["sample"]], cast(PairKind, PAIR_KINDS[int(pair["kind"])])
    action, other_action = (sample.items[pair[name]].stem for name in ("action", "other_action"))
    outcomes = OutcomeCounts.from_counts(*(int(pair[name]) for name in OUTCOME_FIELDS))
    # Adding 0.0 normalizes the negative zero of a reversed counter.
    posterior = PosteriorSummary(**{name: float(pair[name]) + 0.0 for name in POSTERIOR_FIELDS})
    start = f"{sample.matchup}: with" if sample.matchup else "With"
    text = (
        f"{start} {action} {'and' if kind == 'synergy' else 'against'} {other_action}, "
        f"{side_label} {sentences.format_win_rate(outcomes)}. Beyond what both are worth alone, "
        f"expect {sentences.format_estimate(posterior)} in new games."
    )
    other_item = sample.items[pair["other_action"]].replace_side("+" if kind == "synergy" else "-")
    query = query.restrict(**sample.subset).add_parameters(any_order=True)
    query = query.restrict_to_pattern([[sample.items[pair["action"]]], [other_item]])
    return InteractionRow(
        matchup=sample.matchup,
        kind=kind,
        action=action,
        other_action=other_action,
        outcomes=outcomes,
        edge=round_ratio(pair["edge"]),
        posterior=posterior,
        q_value=float(pair["q_value"]),
        text=text,
        selection=query.create_selection(outcomes.games - int(pair["both"])),
    )
