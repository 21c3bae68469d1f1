import pytest

from tests.readers.fuzz import TARGETS, fuzz_target

# `make fuzz` runs for longer, with random seeds.
INPUT_COUNT = 150


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_read_or_refused(target):
    assert fuzz_target(target, lambda count: count <= INPUT_COUNT) == INPUT_COUNT
