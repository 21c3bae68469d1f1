"""For a team bot: send a directory of replays, then scout a player. Only new games are added.

python examples/team_bot.py http://127.0.0.1:8000 replays/ Serral
"""

import io
import json
import os
import sys
import zipfile
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

url, replay_directory, player = sys.argv[1:]
dataset_url = f"{url}/v1/datasets/team"
headers = {"Authorization": f"Bearer {os.environ['KEY']}"} if "KEY" in os.environ else {}


def request_json(path, body=None, **query):
    """Request `path` of the dataset, as a POST if there is a `body`. Exit on an HTTP error."""
    query = urlencode(query | ({} if path == "/games" else {"wait": 3600}))
    try:
        return json.load(urlopen(Request(f"{dataset_url}{path}?{query}", body, headers)))
    except HTTPError as error:
        sys.exit(json.load(error)["detail"])


def fetch_job_result(path, body=None):
    """Run the job at `path` with `body` and return its result. Exit if it did not succeed."""
    job = request_json(path, body)
    return job["result"] or sys.exit(f"The job is {job['status']}: {job['error']}")


zip_buffer = io.BytesIO()
with zipfile.ZipFile(zip_buffer, "w") as archive:
    for replay in Path(replay_directory).rglob("*.SC2Replay"):
        archive.write(replay, replay.relative_to(replay_directory))
imported = fetch_job_result("/replays", zip_buffer.getvalue())
print(f"Added {imported['added']} games, and skipped {len(imported['skipped'])} files.")

report = fetch_job_result(f"/players/{quote(player, safe='')}/patterns")
print(report["summary"])
matrix = fetch_job_result("/openings", b"{}")["matrix"]
for forecast in report["next_opening"]:
    print(f"\nWhat does {player} open with?", forecast["text"])
    pairing = {"faction": forecast["faction"], "opponent": {"faction": forecast["against"]}}
    most_played = next(
        entry for entry in report["openings"] if entry["matchup"] == forecast["matchup"]
    )
    print("Most played:", most_played["text"])

    print("What beats it, in everybody's games?")
    counters = [
        entry
        for entry in matrix
        if (entry["faction"], entry["against"]) == (most_played["against"], most_played["faction"])
        and entry["opponent_played"] == most_played["played"]
        and entry["games"] >= 5
        and entry["wins"] > entry["losses"]
    ]
    for entry in sorted(counters, key=lambda entry: -entry["estimate"])[:2]:
        print(" *", entry["text"])
    if not counters:
        print(" * Nothing has a winning record against it in five games or more.")

    print("The replays:")
    view = pairing | {"player": report["player"], "played": most_played["played"]}
    for game in request_json("/games", view=json.dumps(view), limit=3)["games"]:
        print(" *", game["file"], f"{dataset_url}/games/{game['game']}/replay")

for section in ("signature", "strengths", "weaknesses"):
    for entry in report[section]:
        print(f"{section.capitalize()}:", entry["text"])
