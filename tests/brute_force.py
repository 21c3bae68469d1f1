"""A brute-force reference miner that implements the definitions directly.

A sequence is a list of (time, set of items). A pattern is a tuple of sorted item tuples.
"""

from fractions import Fraction
from functools import cache
from math import inf


def flip_signs(pattern):
    """Return the dual of `pattern`, in which + and - are swapped."""
    opposite_signs = {"+": "-", "-": "+"}
    return tuple(
        tuple(sorted(item[:-1] + opposite_signs[item[-1]] for item in step)) for step in pattern
    )


def count_items(pattern):
    return sum(map(len, pattern))


def contains_pattern(sequence, pattern, min_gap=1, max_gap=inf, max_span=inf):
    """Return whether `sequence` contains `pattern` under the gap and span constraints."""
    matches = {(time, time) for time, items in sequence if items.issuperset(pattern[0])}
    for step in pattern[1:]:
        matches = {
            (start if max_span < inf else 0, time)
            for time, items in sequence
            if items.issuperset(step)
            for start, end in matches
            if max(min_gap, 1) <= time - end <= max_gap and time - start <= max_span
        }
    return bool(matches)


def contains_subpattern(superpattern, subpattern):
    """Return whether the steps of `subpattern` are, in order, subsets of `superpattern`'s."""
    steps = iter(superpattern)
    return all(
        any(set(required_step) <= set(step) for step in steps) for required_step in subpattern
    )


def create_support_counter(sequences, sided, spec, views=None):
    """Return a cached function from a pattern to its (support, dual support, both) counts.

    `spec` supplies the gap constraints, and `views` the side flags of each sequence.
    """
    gaps = {key: spec[key] for key in ("min_gap", "max_gap", "max_span") if key in spec}
    views = views or [3] * len(sequences)

    def find_matching_rows(pattern, view):
        rows = enumerate(sequences)
        return {i for i, row in rows if views[i] & view and contains_pattern(row, pattern, **gaps)}

    @cache
    def count_support(pattern):
        first_side_rows, second_side_rows = (
            find_matching_rows(pattern, 1),
            find_matching_rows(flip_signs(pattern), 2) if sided else set(),
        )
        return len(first_side_rows), len(second_side_rows), len(first_side_rows & second_side_rows)

    return count_support


def mine(sequences, sided, spec, views=None):
    """Return the ranked (pattern, counts) pairs for `spec`, by level-wise enumeration.

    The counts are support, dual support and both, followed by confidence and lift for a rule.
    """
    count_support = create_support_counter(sequences, sided, spec, views)
    rows = sum(view.bit_count() for view in views) if views else len(sequences)
    items = {item for sequence in sequences for _, step in sequence for item in step}
    items = sorted(items | set(flip_signs([items])[0] if sided else ()))

    def count_rows(pattern):
        return count_support(pattern)[0] + bool(views) * count_support(pattern)[1]

    def compute_rule_metrics(pattern):
        confidence = Fraction(count_rows(pattern), count_rows(pattern[:-1]))
        return confidence, confidence / Fraction(count_rows(pattern[-1:]), rows)

    def is_frequent(pattern):
        return (
            count_items(pattern) <= spec.get("max_items", inf)
            and len(pattern) <= spec.get("max_steps", inf)
            and count_rows(pattern) >= spec.get("min_count", 1)
        )

    def iter_extensions(pattern):
        yield from ((*pattern, (item,)) for item in items)
        if pattern:
            last = pattern[-1]
            yield from ((*pattern[:-1], (*last, item)) for item in items if item > last[-1])

    def has_item(pattern, name):
        return any(name in (item, item.rstrip("+-")) for step in pattern for item in step)

    def is_confident(pattern):
        min_confidence = Fraction(str(spec["min_confidence"]))
        return len(pattern) > 1 and compute_rule_metrics(pattern)[0] >= min_confidence

    def is_accepted(pattern):
        signs = {item[-1] for step in pattern for item in step}
        return (
            count_items(pattern) >= spec.get("min_items", 1)
            and all(has_item(pattern, name) for name in spec.get("contains", ()))
            and not any(has_item(pattern, name) for name in spec.get("excludes", ()))
            and (len(signs) == 2 or not spec.get("both_sides"))
            and ("min_confidence" not in spec or is_confident(pattern))
        )

    patterns, level = [], [()]
    while level := [
        extension
        for prefix in level
        for extension in iter_extensions(prefix)
        if is_frequent(extension)
    ]:
        patterns += filter(is_accepted, level)

    def is_redundant(pattern):
        return any(
            count_items(other) > count_items(pattern)
            and (
                spec["condense"] == "maximal"
                or count_support(other)[:2] == count_support(pattern)[:2]
            )
            and contains_subpattern(other, pattern)
            for other in reversed(patterns)
        )

    if "condense" in spec:
        patterns = [pattern for pattern in patterns if not is_redundant(pattern)]

    def get_support_key(pattern):
        return -count_support(pattern)[0], count_items(pattern), pattern

    def get_balance_key(pattern):
        return -count_support(pattern)[0] / sum(count_support(pattern)[:2]), get_support_key(
            pattern
        )

    if sided and not views and spec.get("duals") != "keep":
        pattern_set = set(patterns)
        patterns = [
            p
            for p in patterns
            if flip_signs(p) not in pattern_set
            or get_support_key(p) <= get_support_key(flip_signs(p))
        ]
    patterns.sort(key=get_balance_key if spec.get("rank") == "balance" else get_support_key)
    patterns = patterns[: spec.get("top")]
    if "min_confidence" in spec:
        return [
            (pattern, (*count_support(pattern), *map(float, compute_rule_metrics(pattern))))
            for pattern in patterns
        ]
    return [(pattern, count_support(pattern)) for pattern in patterns]
