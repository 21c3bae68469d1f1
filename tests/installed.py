"""Runs the main job on an installed copy: `python -m tests.installed PATH/TO/stratmine`."""

import json
import sys

import mining
from mining.io import synthetic
from mining.io.readers import parse_dataset
from tests.live import Service

SPEC = {"min_support": 0.1, "rank": "balance"}

if __name__ == "__main__":
    log = synthetic.generate_event_log(1000)
    expected = list(mining.mine(parse_dataset(log), **SPEC))
    # PYTHONPATH could supply modules that the wheel lacks.
    with Service(command=["env", "-u", "PYTHONPATH", sys.argv[1]]) as service:
        api = service.api
        api.upload_dataset("games", log)
        job = api.mine_patterns(dataset="games", **SPEC)
        assert expected and list(map(json.loads, api.export_patterns(job).splitlines())) == expected
        assert api.get("/").ok
    print(f"The installed copy mined {len(expected):,} patterns.")
