import json

import pytest

import mining
from tests.shared_data import DATA_DIRECTORY, needs_data

LINES = (
    (DATA_DIRECTORY / "expected.jsonl").read_text().splitlines()
    if DATA_DIRECTORY.is_dir()
    else ["{}"]
)
CASES = list(map(json.loads, LINES))


@needs_data
@pytest.mark.parametrize("algorithm", ["prefixspan", "gospade"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.get('file')}{case.get('spec')}")
def test_reference_result(case, algorithm):
    dictionary = DATA_DIRECTORY / case["dictionary"] if "dictionary" in case else None
    data = mining.read(DATA_DIRECTORY / case["file"], dictionary)
    patterns = mining.mine(data, algorithm=algorithm, **case["spec"])
    assert len(patterns) == case["total"]
    assert {count: getattr(patterns, count).sum() for count in case["sum"]} == case["sum"]
