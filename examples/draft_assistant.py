"""For a coach: type a draft as it happens, and get the best next picks and bans.

python examples/draft_assistant.py http://127.0.0.1:8000 DATASET [SEAT]

Each input line is a command: `we ACTION`, `they ACTION`, `ban ACTION`, `role ROLE` or `undo`.
"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

EVENT_FIELDS = {"we": {"side": "+"}, "they": {"side": "-"}, "ban": {"side": "+", "kind": "ban"}}
USAGE = "Commands: we ACTION, they ACTION, ban ACTION, role ROLE, undo."

url, dataset, *seat = sys.argv[1:]
endpoint = f"{url}/v1/datasets/{quote(dataset, safe='')}/recommendations?wait=3600"
headers = {"Authorization": f"Bearer {os.environ['KEY']}"} if "KEY" in os.environ else {}


def fetch_recommendations(events, **fields):
    """Return the recommendations for `events`. Raise ValueError if the request fails."""
    body = {"events": events, "top": 3, **fields} | ({"side": seat[0]} if seat else {})
    try:
        job = json.load(urlopen(Request(endpoint, json.dumps(body).encode(), headers)))
    except HTTPError as error:
        raise ValueError(json.load(error)["detail"]) from None
    if not job["result"]:
        raise ValueError(f"The job is {job['status']}: {job['error']}")
    return job["result"]


def print_recommendations(result):
    """Print each pick and ban of `result` with its reasons of at least half a point."""
    print(f"\nWin probability: {result['win_probability']:.1%}")
    for verb, entries in (("Pick", result["picks"]), ("Ban", result["bans"])):
        for entry in entries:
            reasons = [
                f"{reason['kind']} {reason['action'] or ''}".strip()
                + f" {100 * reason['probability']:+.1f}"
                for reason in entry["reasons"]
                if reason["kind"] != "draft" and abs(reason["probability"]) >= 0.005
            ]
            title = f"  {verb} {entry['action']}: {entry['win_probability']:.1%}"
            print(title, *reasons, sep=", ", flush=True)


draft = []
try:
    print_recommendations(fetch_recommendations(draft))
except (ValueError, OSError) as error:
    sys.exit(str(error))
print(USAGE)
for line in sys.stdin:
    command, _, argument = line.strip().partition(" ")
    if command in EVENT_FIELDS:
        next_draft = [*draft, EVENT_FIELDS[command] | {"action": argument}]
    elif command in ("undo", "role"):
        next_draft = draft[:-1] if command == "undo" else draft
    else:
        print(USAGE)
        continue
    try:
        role = {"role": argument} if command == "role" else {}
        print_recommendations(fetch_recommendations(next_draft, **role))
        draft = next_draft
    except ValueError as error:
        print(error)
