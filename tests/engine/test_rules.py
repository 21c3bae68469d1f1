"""Output formats and validation of rules. test_properties.py checks them against brute force."""

import pytest

import mining
from mining.model.patterns import pack_chunk, unpack_chunk
from mining.runtime.errors import InvalidSpec
from service.cli import terminal

# a is in 4 of 5, b and c together in 3, and they follow a in 2.
DATA = [["a", ["b", "c"]], ["a", ["b", "c"]], ["a", "b"], ["a"], [["b", "c"]]]


def test_every_format_has_confidence_and_lift():
    rules = mining.mine(DATA, min_count=2, min_confidence=0.5, min_items=3)
    row = {"steps": [["a"], ["b", "c"]], "support": 2, "confidence": 0.5, "lift": 0.8333}
    assert list(rules) == rules.to_arrow().to_pylist() == [row]
    assert b"".join(rules.export("csv")).splitlines() == [
        b"steps,support,confidence,lift",
        b'"[[""a""],[""b"",""c""]]",2,0.5,0.8333',
    ]
    assert b"".join(rules.export("spmf")).endswith(
        b"1 -1 2 3 -1 #SUP: 2 #CONF: 0.5 #LIFT: 0.8333\n"
    )
    assert list(terminal.format_pattern_table(rules, sided=False)) == [
        " support  confidence    lift  rule",
        "       2       0.500    0.83  a => (b c)",
    ]
    assert (unpack_chunk(pack_chunk(rules.arrays)).counts == rules.arrays.counts).all()


def test_no_rules_still_have_their_columns():
    rules = mining.mine(DATA, min_count=2, min_confidence=1)
    assert b"".join(rules.export("csv")) == b"steps,support,confidence,lift\r\n"
    assert rules.to_arrow().column_names == ["steps", "support", "confidence", "lift"]


def test_the_threshold_is_inclusive_in_decimal():
    data = [["a", "b"]] * 7 + [["a"]] * 93
    assert len(mining.mine(data, min_confidence=0.07)) == 1
    assert len(mining.mine(data, min_confidence=0.0701)) == 0


@pytest.mark.parametrize(
    "fields", [{"max_steps": 1}, {"max_items": 1}, {"rank": "edge"}, {"min_confidence": 1.1}]
)
def test_invalid_rule_spec_is_rejected(fields):
    with pytest.raises(InvalidSpec, match="min_confidence"):
        mining.mine([["a+", "b-"]], **{"min_confidence": 0.5} | fields)
