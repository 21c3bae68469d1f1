"""A result of every kind of job, on generated games in which every name starts with MARKER."""

import csv
import io
from functools import cache

import pytest

import mining
from mining.io import synthetic
from mining.library import create_analysis_function
from tests.drafts import generate_draft_log
from tests.teams import generate_league_rows, read_league

MARKER = "QZQ"
_NAME_COLUMNS = {"player", "faction", "action", "map", "team", "role"}
_PICK = {"side": "+", "action": f"{MARKER}Hero03"}
# The dataset and the fields of each kind's request.
REQUESTS = {
    "mine": ("log", {"top": 30, "max_items": 2}),
    "score": ("log", {"patterns": [[[f"{MARKER}Watchtower+"]]], "by": "map"}),
    "imbalances": ("drafts", {"max_items": 1}),
    "matchups": ("log", {"by": "map"}),
    "actions": ("league", {"by": "role"}),
    "interactions": ("drafts", {}),
    "openings": ("log", {"view": {"faction": f"{MARKER}Aurin"}}),
    "explore": ("log", {"view": {"faction": f"{MARKER}Aurin"}}),
    "player": ("log", {"player": f"{MARKER}Kaka"}),
    "team": ("league", {"team": f"{MARKER}Team0"}),
    "compare": (
        "log",
        {"a": {"map": f"{MARKER}High Pass"}, "b": {"map": f"{MARKER}Twin Rivers"}, "max_items": 1},
    ),
    "predict": ("drafts", {"events": [_PICK]}),
    "recommendations": ("drafts", {"events": [_PICK]}),
    "report": ("league", {}),
}


def _read_with_markers(log):
    """Read the CSV `log` with MARKER before each value of _NAME_COLUMNS."""
    rows = list(csv.DictReader(io.StringIO(log.decode())))
    output = io.StringIO()
    writer = csv.DictWriter(output, list(rows[0]))
    writer.writeheader()
    for row in rows:
        writer.writerow(row | {key: MARKER + row[key] for key in _NAME_COLUMNS & row.keys()})
    return mining.read(io.StringIO(output.getvalue()))


@cache
def _load_dataset(name):
    if name == "log":
        return _read_with_markers(synthetic.generate_event_log(500, players=20))
    if name == "drafts":
        return _read_with_markers(generate_draft_log(1500))
    rows = generate_league_rows(0, 200)
    for column in _NAME_COLUMNS & set(rows.columns):
        rows[column] = rows[column].map(lambda value: value and MARKER + value)
    return read_league(rows)


@pytest.fixture(scope="package")
def get_result():
    """A function that returns the library's result for a key of REQUESTS, computed once."""

    @cache
    def compute_result(kind):
        dataset_name, fields = REQUESTS[kind]
        run = mining.mine if kind == "mine" else create_analysis_function(kind)
        return run(_load_dataset(dataset_name), **fields)

    return compute_result
