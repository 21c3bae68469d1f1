"""Families of columns in which each column is an action, and each cell a flag or a count."""

import re
from collections import defaultdict
from itertools import takewhile

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile
from mining.schema.records import Json

MIN_FAMILY_SIZE = 8
# Without a common prefix or suffix, a few booleans are more likely to be unrelated attributes.
_MIN_UNNAMED_FAMILY_SIZE = 16
_MAX_DENSITY = 0.5
_MIN_ONE_SIDED_COUNT = 12
_MIN_BALANCED_RATE = 0.9
_BOOLEANS = hints.parse_word_set("0 1 0.0 1.0 true false t f")
_SIGNS = hints.parse_word_set("0 1 -1 0.0 1.0 -1.0 +1")
_COUNTS = _BOOLEANS | {f"{count}{fraction}" for count in range(61) for fraction in ("", ".0")}
_UNSET = hints.parse_word_set("0 0.0 false f")
_PREFIX = re.compile(r"[^\W_]+[\W_]+|[A-Z]?[a-z]+(?=[A-Z\d])")


def is_flag(column: ColumnProfile) -> bool:
    """Return whether all values of `column` are booleans."""
    return column.domain <= _BOOLEANS and not column.is_arrow_list


def find_signed_flags(profile: TableProfile) -> list[ColumnProfile]:
    """Return the columns that hold 1 for one side's action and -1 for the other's, if any."""
    columns = []
    positive_counts, negative_counts = np.zeros((2, profile.row_count), np.int64)
    for column in profile.columns:
        if not column.domain <= _SIGNS or column.numbers is None:
            continue
        is_positive, is_negative = column.numbers > 0, column.numbers < 0
        is_boolean = not is_negative.any() and is_positive.sum() >= _MIN_ONE_SIDED_COUNT
        is_dense = (is_positive | is_negative).mean() > 1 - _MAX_DENSITY / 2
        if not is_boolean and not is_dense and set(column.words) - hints.RESULT:
            columns.append(column)
            positive_counts, negative_counts = (
                positive_counts + is_positive,
                negative_counts + is_negative,
            )
    if len(columns) < MIN_FAMILY_SIZE:
        return []
    is_balanced = (np.abs(positive_counts - negative_counts) <= 1) & (negative_counts > 0)
    return columns if np.mean(is_balanced) >= _MIN_BALANCED_RATE else []


def find_flag_family(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    """Return those of `columns` that most likely list one side's actions, or an empty list."""
    count_columns = [column for column in columns if column.values and column.domain <= _COUNTS]
    families = defaultdict(list)
    for column in count_columns:
        if prefix := _PREFIX.match(column.title):
            families[prefix[0]].append(column)
    ranked = sorted(
        (
            (not hints.ACTION.isdisjoint(hints.tokenize_title(prefix)), density, prefix)
            for prefix, family in families.items()
            if len(family) >= MIN_FAMILY_SIZE
            and (density := _compute_density(family)) <= _MAX_DENSITY
            and not family[0].has_hint(hints.BAN | hints.OPPONENT)
        ),
        reverse=True,
    )
    if ranked:
        return families[ranked[0][2]]
    sparse_columns = [
        column
        for column in count_columns
        if _compute_density([column]) <= _MAX_DENSITY and set(column.words) - hints.RESULT
    ]
    return sparse_columns if len(sparse_columns) >= _MIN_UNNAMED_FAMILY_SIZE else []


def build_flag_reference(profile: TableProfile, family: list[ColumnProfile]) -> dict[str, Json]:
    """Return the `flags` object that selects `family` by a wildcard, which names the actions."""
    titles = [column.title for column in family]
    prefix = _find_common_words(titles)
    suffix = _find_common_words([title[len(prefix) :][::-1] for title in titles])[::-1]
    members = set(family)
    excluded_titles = [
        column.title
        for column in profile.columns
        if column not in members
        and column.title.startswith(prefix)
        and column.title.endswith(suffix)
    ]
    if "" in excluded_titles:
        return {"flags": titles}
    return {"flags": f"{prefix}*{suffix}"} | (
        {"except": excluded_titles} if excluded_titles else {}
    )


def _find_common_words(titles: list[str]) -> str:
    """Return the longest common prefix of `titles` that ends at a word boundary."""
    characters = zip(min(titles), max(titles), strict=False)
    prefix = "".join(own for own, _ in takewhile(lambda pair: pair[0] == pair[1], characters))
    if prefix[-1:].islower() and all(re.match(r"[A-Z\d]", own[len(prefix) :]) for own in titles):
        return prefix
    words = re.match(r".*[\W_]", prefix, re.DOTALL)
    return words[0] if words else ""


def _compute_density(family: list[ColumnProfile]) -> float:
    """Return the share of the cells of `family` that are set."""
    set_count = sum(np.count_nonzero(column.text.evaluate_predicate(_is_set)) for column in family)
    return float(set_count / (len(family) * len(family[0].table)))


def _is_set(value: str) -> bool:
    return bool(value) and value.lower() not in _UNSET


def is_sparse(family: list[ColumnProfile]) -> bool:
    """Return whether most cells of `family` are unset."""
    return _compute_density(family) <= _MAX_DENSITY
