"""Listing, reading, deleting and exporting the games of a stored dataset."""

import csv
import io
import json
import socket
from pathlib import Path
from urllib.parse import quote

import pytest
import requests

from mining.io import synthetic
from mining.io.export import games as export
from mining.io.export.tables import stream_table_file
from mining.model.filters.selection import select_games
from tests.reading import parse_upload
from tests.service.checks import assert_problem
from tests.shared_data import DATA_DIRECTORY, needs_data
from tests.test_notebooks import LOGS
from worker.storage.manifests import get_dataset_directory

SEASON_LOG = synthetic.generate_event_log(300)
SMALL_LOG = (
    b"game,player,result,date,map,faction,time,kind,action,value\n"
    b"old,Ann,win,2024-01-01,X,Zerg,,pick,Hero,\nold,Ann,win,,,,9,building,Pool,\n"
    b"old,Ann,win,,,,12,unit,Ling,\nold,Bob,loss,,,Terran,10,level,Gold,7\n"
    b"open,Ann,,2024-03-01,,,1,building,Pool,\nopen,Cy,,,,,2,building,Gate,\n"
    b"drawn,Bob,draw,2024-02-01,,,1,building,Gate,\ndrawn,Cy,draw,,,,2,building,Pool,\n"
)


def list_games(api, name, **query):
    """Return a page of the games of `name`. Values of `query` other than text are sent as JSON."""
    parameters = {
        key: value if isinstance(value, str) else json.dumps(value) for key, value in query.items()
    }
    response = api.get(f"/v1/datasets/{name}/games", params=parameters)
    assert response.ok, response.text
    return response.json()


def get_game_ids(page):
    return [game["game"] for game in page["games"]]


def test_games_come_latest_first_and_open_with_their_builds(api, name):
    api.upload_dataset(name, SMALL_LOG)
    first = list_games(api, name, limit=2)
    assert get_game_ids(first) + get_game_ids(api.get(first["next"]).json()) == [
        "open",
        "drawn",
        "old",
    ]
    assert [game["result"] for game in first["games"]] == [None, "draw"]
    assert get_game_ids(list_games(api, name, finished=True, where={"last": 1})) == ["drawn"]
    assert get_game_ids(list_games(api, name, view={"player": "Bob"}, result="loss")) == ["old"]
    assert get_game_ids(list_games(api, name, pattern=[["Pool+"]], result="draw")) == ["drawn"]
    empty_filter = {"player": "Cy", "map": "X"}
    assert list_games(api, name, where=empty_filter, pattern=[["Pool+"]])["total"] == 0
    assert get_game_ids(list_games(api, name, offset=9)) == []
    game = api.get(f"/v1/datasets/{name}/games/old").json()
    assert game["attributes"] == {"date": "2024-01-01", "map": "X"}
    winner, loser = game["sides"]
    assert [(step["time"], step["action"]) for step in winner["build"]] == [
        (None, "Hero"),
        (9, "Pool"),
    ]
    assert loser == {
        "result": "loss",
        "players": ["Bob"],
        "attributes": {"faction": "Terran"},
        "build": [],
    }
    assert {"time": 10, "action": "Gold", "kind": "level", "side": 1, "value": 7} in game["events"]
    assert "No replay" in assert_problem(api.get(f"/v1/datasets/{name}/games/old/replay"), 404)
    for query in (
        "where=[",
        "where=3",
        'pattern=[["Pool"]]',
        'pattern=[["No+"]]',
        "result=win",
        "max_gap=1",
    ):
        assert_problem(api.get(f"/v1/datasets/{name}/games?{query}"), 422)


@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"view": {"faction": "Aurin"}, "where": {"matchup": "AvB", "last": 50}},
        {"encoding": {"until": 200, "window": 60}, "max_gap": 1},
        {"encoding": {"timed": False}, "max_gap": 2},
        {"where": {"played": [{"action": "Academy"}]}},
    ],
)
def test_a_score_leads_to_its_games(api, name, spec):
    api.upload_dataset(name, SEASON_LOG)
    mined = api.mine_patterns(dataset=name, top=3, min_items=2, **spec)["result"]["patterns"]
    patterns = [[["Archery+"], ["Academy+"]], *(pattern["steps"] for pattern in mined)]
    scores = api.run_analysis(name, "score", patterns=patterns, **spec)["result"]["patterns"]
    for pattern, score in zip(patterns, scores, strict=True):
        page = list_games(api, name, pattern=pattern, limit=5, **spec)
        assert page["total"] == score["games"]
        assert [(game["game"], game["sides"][0]["played_pattern"]) for game in page["games"]] == [
            (example["game"], example["won"]) for example in score["examples"]
        ]
        for result, count in (("win", "support"), ("loss", "dual_support")):
            assert (
                list_games(api, name, pattern=pattern, result=result, **spec)["total"]
                == score[count]
            )
        decisive_page = list_games(api, name, pattern=pattern, decisive=True, **spec)
        assert decisive_page["total"] == score["decisive"]


def test_any_id_can_be_opened_and_deleted(api, name):
    unusual_ids = ["a/b", "/a", "a/", "/", "a//b", "a/replay", "a?b#c", "100%2F", "ü 1"]
    api.upload_dataset(
        name,
        "".join(f"{game_id},x\n" for game_id in ["a", *unusual_ids])
        .join(["game,action\n", ""])
        .encode(),
    )
    for deleted_count, game_id in enumerate(unusual_ids):
        path = f"/v1/datasets/{name}/games/{quote(game_id, safe='')}"
        assert api.get(path).json()["game"] == game_id
        assert api.delete(path).json()["sequences"] == len(unusual_ids) - deleted_count
        assert_problem(api.get(path), 404)
    assert_problem(api.delete(f"/v1/datasets/{name}/games/a"), 409)


def test_aliases_are_added_to_and_removed(api, name):
    version = api.upload_dataset(name, SMALL_LOG)["version"]

    def patch_aliases(changes):
        return api.patch(f"/v1/datasets/{name}/aliases", json=changes)

    patch_aliases({"player": {"Ann": ["Bob"]}, "map": {"Y": ["X"]}})
    aliases = patch_aliases({"player": {"Ann": ["Cy"]}}).json()["aliases"]
    assert aliases == {"player": {"Ann": ["Bob", "Cy"]}, "map": {"Y": ["X"]}}
    assert list_games(api, name, where={"game": "old"})["games"][0]["attributes"]["map"] == "Y"
    assert_problem(patch_aliases({"player": {"Ann": ["Nobody"]}}), 422)
    assert_problem(patch_aliases({"player": {"Ann": "Bob"}}), 422)
    assert patch_aliases({"player": {"ann": None}, "map": None}).json()["version"] == version


FORMULA_LOG = (
    "game,player,result,time,action,=note,@at\n"
    "=1+1,@Ann,win,1,-a,+1,'=x\n=1+1,'Bob,loss,2,=b,'',\n-2,'=Cy,win,3,+c,-5,\n"
)
UPLOADS = {key: (text.encode(), {}) for key, text in LOGS.items()} | {
    "synthetic": (SEASON_LOG, {}),
    "results": (SMALL_LOG, {}),
    "formulas": (FORMULA_LOG.encode(), {}),
    "names of roles": (
        b"game,ply,timestamp,race,winner,action\n1,1,x,Elf,y,a\n1,2,x,Elf,y,b\n",
        {"columns": '{"time": "ply", "faction": null, "result": null}'},
    ),
    "uneven teams": (
        b"game,player,team,result,action\n1,A,x,win,a\n1,B,x,win,b\n1,C,y,loss,c\n"
        b"2,A,x,draw,a\n2,B,y,draw,b\n2,C,y,draw,c\n",
        {},
    ),
    "sequences": (
        b'{"sequences": [[], ["=a", ["NA", " b ", "\'=a"], "NA"], [], ["1,\\""], []]}',
        {},
    ),
    "only empty ones": (b'{"sequences": [[], []]}', {}),
    "sided": (b'{"sequences": [["a+", "b-"], ["-+"]]}', {}),
    "signs without sides": (b'{"sequences": [["a+", "b-"]]}', {"sides": "none"}),
    "times": (
        b'[{"time": -3, "items": ["a"]}, {"time": 2305843009213693951, "items": [7]}]\n[]',
        {},
    ),
    "dictionary": (b"@ITEM=1=a\n@ITEM=2=unused\n1 -1 1 -1 -2\n", {}),
}


def assert_export_round_trips(api, name):
    """Assert that the CSV and Parquet exports of `name` import with its version and patterns."""
    path, copy = f"/v1/datasets/{name}", f"{name}-copy"
    summary = api.get(path).json()
    for format in ("csv", "parquet"):
        api.delete(f"/v1/datasets/{copy}")
        copy_summary = api.upload_dataset(copy, api.get(f"{path}/export?format={format}").content)
        assert copy_summary["version"] == summary["version"]
    spec = {"top": 10, "max_items": 2}
    if summary["kind"] == "games" or summary["sided"]:
        results = [api.mine_patterns(dataset=dataset, **spec)["result"] for dataset in (name, copy)]
        assert results[0]["patterns"] == results[1]["patterns"]


@pytest.mark.parametrize(("data", "options"), UPLOADS.values(), ids=UPLOADS)
def test_an_export_reads_back_as_the_same(api, name, data, options):
    api.upload_dataset(name, data, **options)
    assert_export_round_trips(api, name)


@needs_data
@pytest.mark.parametrize(
    "file", ["logs/sc2-season.csv", "logs/chess-openings.csv", "faults/teams.csv", "spmf/sign.txt"]
)
def test_real_data_reads_back(api, name, file):
    api.upload_dataset(name, (DATA_DIRECTORY / file).read_bytes())
    assert_export_round_trips(api, name)


@needs_data
def test_replays_come_back_as_sent_and_export_as_games(api, name):
    paths = [
        sorted((DATA_DIRECTORY / "replays" / subdirectory).rglob("*.SC2Replay"))[0]
        for subdirectory in ("tournament", "2012")
    ]
    files = [
        ("file", (f"é;{index}.SC2Replay", path.read_bytes())) for index, path in enumerate(paths)
    ]
    assert (
        api.post(f"/v1/datasets/{name}/replays?wait=60", files=files).json()["result"]["added"] == 2
    )
    for game in list_games(api, name)["games"]:
        response = api.get(f"/v1/datasets/{name}/games/{game['game']}/replay")
        assert response.content == dict(file for _, file in files)[game["file"]]
        assert response.headers["Content-Disposition"].endswith(quote(game["file"]))
    assert_export_round_trips(api, name)


@pytest.mark.parametrize("key", ["formulas", "sequences"])
def test_text_stays_text_in_a_spreadsheet(api, name, key):
    api.upload_dataset(name, UPLOADS[key][0])
    rows = csv.reader(io.StringIO(api.get(f"/v1/datasets/{name}/export").text))
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t\r"))]


def test_other_files_keep_their_apostrophes():
    assert "'=Cy" in parse_upload(FORMULA_LOG.encode()).attributes["player"].values


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_export_is_streamed_in_blocks(monkeypatch, format):
    monkeypatch.setattr(export, "BLOCK_ROWS", 2)
    games = parse_upload(SMALL_LOG)
    blocks = list(
        stream_table_file(export.export_games(games, select_games(games, True, {}).games), format)
    )
    assert len(blocks) > len(games)
    assert parse_upload(b"".join(blocks)).version == games.version


def test_an_export_takes_a_filter(api, name):
    api.upload_dataset(name, SMALL_LOG)
    path = f"/v1/datasets/{name}/export"
    assert parse_upload(api.get(path, params={"where": '{"player": "Ann"}'}).content).ids == [
        "old",
        "open",
    ]
    assert api.get(path, params={"where": '{"player": "Cy", "map": "X"}'}).text.count("\n") == 1
    api.upload_dataset(name, b"1 -1 -2")
    assert_problem(api.get(path, params={"where": "{}"}), 422)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_over_http_1_0_an_export_has_its_length(service, api, name, format):
    api.upload_dataset(name, SEASON_LOG)
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        line = f"GET /v1/datasets/{name}/export?format={format} HTTP/1.0"
        connection.sendall(f"{line}\r\nHost: localhost\r\n\r\n".encode())
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert b" 200 " in head and b"Content-Length: %d\r\n" % len(body) in head + b"\r\n"


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_truncated_export_is_detectable(service, api, name, format):
    api.upload_dataset(
        name, b"game,action\n" + b"".join(b"g%d,a\n" % (index // 1000) for index in range(300_000))
    )
    directory = Path(service.storage, get_dataset_directory(name), "events")
    initial_parts = set(directory.iterdir())
    api.post(f"/v1/datasets/{name}/games", data=b"game,action\nnew,a\n").raise_for_status()
    [appended_part] = set(directory.iterdir()) - initial_parts
    appended_part.unlink()
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        api.get(f"/v1/datasets/{name}/export?format={format}")
    api.delete(f"/v1/datasets/{name}")
