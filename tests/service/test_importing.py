"""Dry runs, conflict policies, remembered reading decisions, and uploads of several files."""

import gzip
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from service.cli.main import main
from tests.readers import test_skipped_rows
from tests.service.checks import assert_problem
from tests.service.payloads import make_log

# A compressed upload is imported by a job, and a small plain one by the request.
by_import_path = pytest.mark.parametrize("encode", [bytes, gzip.compress], ids=["request", "job"])

RENAMED_COLUMNS = {"game": "c1", "player": "c2", "faction": "c3", "result": "c4", "action": "c6"}
JOINED_FILES = {
    "matches.csv": b"match,map\n1,Dunes\n2,Reef\n",
    "picks.csv": b"match,player,won,hero\n1,Ann,1,Axe\n1,Bob,0,Io\n2,Ann,0,Io\n2,Bob,1,Axe\n",
}
JOIN_COLUMNS = json.dumps(
    {
        "table": "matches.csv",
        "game": "match",
        "join": {
            "picks.csv": {"game": "match", "player": "player", "result": "won", "action": "hero"}
        },
    }
)
INVALID_ROW = b"a,B,Borak,win,6,Move6\n"


def make_renamed_log(*game_ids):
    """Return `make_log(*game_ids)` with the titles of RENAMED_COLUMNS."""
    return b"c1,c2,c3,c4,time,c6\n" + make_log(*game_ids).partition(b"\n")[2]


def make_corrected_log(*game_ids):
    """Return `make_log(*game_ids)` with another first action in game "a"."""
    return make_log(*game_ids).replace(b"a,A,Aurin,win,1,Move1", b"a,A,Aurin,win,1,Fixed")


def get_counts(response):
    assert response.status_code == 200, response.text
    return [response.json()[key] for key in ("added", "skipped", "replaced", "sequences")]


def list_stored_files(service, name):
    return {path for path in Path(service.storage, "datasets", name).rglob("*") if path.is_file()}


def run_command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


@by_import_path
def test_a_dry_run_has_the_summary_of_the_real_upload(service, api, name, encode):
    path, data = f"/v1/datasets/{name}", encode(make_log(*"abcdefg"))
    response = api.put(f"{path}?dry_run=true", data=data)
    assert response.status_code == 200
    assert_problem(api.get(path), 404)
    assert not list_stored_files(service, name)
    preview, summary = response.json(), api.upload_dataset(name, data)
    sample_games = preview.pop("sample_games")
    assert sample_games == [api.get(f"{path}/games/{id}").json() for id in "abcde"]
    del preview["alternatives"]
    assert preview == summary


def test_a_dry_run_warns_of_an_existing_dataset(api, name):
    summary = api.upload_dataset(name, make_log("a"))
    preview = api.put(f"/v1/datasets/{name}?dry_run=true", data=make_log("b", "c")).json()
    assert preview["sequences"] == 2
    assert "replace=true" in preview["warning"]
    assert api.get(f"/v1/datasets/{name}").json() == summary


@by_import_path
@pytest.mark.parametrize(
    ("policy", "expected_counts", "is_fixed"),
    [("replace", [1, 1, 1, 3], True), ("skip", [1, 2, 0, 3], False)],
)
def test_conflict_policy(service, api, name, encode, policy, expected_counts, is_fixed):
    path, data = f"/v1/datasets/{name}/games", encode(make_corrected_log("a", "b", "c"))
    api.upload_dataset(name, make_log("a", "b"))
    stored_files = list_stored_files(service, name)
    assert api.post(path, data=data).json()["remedy"]["values"] == {"option": "on_conflict"}
    preview = api.post(path, data=data, params={"on_conflict": policy, "dry_run": "true"})
    assert list_stored_files(service, name) == stored_files
    response = api.post(path, data=data, params={"on_conflict": policy})
    assert get_counts(preview) == get_counts(response) == expected_counts
    assert preview.json()["version"] == response.json()["version"]
    assert ("Fixed" in api.get(f"{path}/a").text) == is_fixed


@pytest.mark.parametrize("policy", ["replace", "skip"])
def test_an_invalid_game_never_replaces_a_stored_one(api, name, policy):
    summary = api.upload_dataset(name, make_log("a", "b", "c"))
    data = make_log("a", "b", "c") + INVALID_ROW
    response = api.post(f"/v1/datasets/{name}/games?on_conflict={policy}", data=data)
    assert get_counts(response) == [0, 3, 0, 3]
    assert response.json()["version"] == summary["version"]


@by_import_path
def test_an_append_creates_the_dataset(api, name, encode):
    path, data = f"/v1/datasets/{name}", encode(make_log("a"))
    assert get_counts(api.post(f"{path}/games?dry_run=true", data=data)) == [1, 0, 0, 1]
    assert_problem(api.get(path), 404)
    assert get_counts(api.post(f"{path}/games", data=data)) == [1, 0, 0, 1]
    assert api.get(path).json()["sequences"] == 1
    assert_problem(api.post("/v1/datasets/-invalid/games", data=data), 422)


def test_the_mapping_is_remembered_until_it_is_replaced(api, name):
    path = f"/v1/datasets/{name}"
    stored = api.upload_dataset(name, make_renamed_log("a"), columns=json.dumps(RENAMED_COLUMNS))
    assert stored["columns"].items() >= RENAMED_COLUMNS.items()
    appended = api.post(f"{path}/games", data=make_renamed_log("b")).json()
    assert (appended["added"], appended["columns"]) == (1, stored["columns"])

    # Neither of these requests changes a game.
    columns = json.dumps({"game": "game", "action": "action"})
    api.post(f"{path}/games", data=make_log("b"), params={"columns": columns})
    assert api.get(path).json()["columns"]["game"] == "game"
    options = {"columns": json.dumps(RENAMED_COLUMNS)}
    assert api.put(path, data=make_renamed_log("a", "b"), params=options).status_code == 200
    assert api.get(path).json()["columns"] == stored["columns"]


def test_inspect_prints_the_dry_run(api, name, tmp_path):
    (file := tmp_path / "games.csv").write_bytes(make_log("a", "b"))
    preview = api.put(f"/v1/datasets/{name}?dry_run=true", data=file.read_bytes()).json()
    del preview["name"], preview["version"]
    assert json.loads(run_command("inspect", file, "--format=json")) == preview
    assert "Game b\n  win   A / Aurin: Move1, Move2" in run_command("inspect", file)


def test_uploaded_files_are_joined_by_filename(api, name):
    path, parts = f"/v1/datasets/{name}/games", [("file", part) for part in JOINED_FILES.items()]
    response = api.post(path, files=parts, params={"columns": JOIN_COLUMNS})
    assert get_counts(response) == [2, 0, 0, 2]
    assert api.get(f"{path}/2").json()["attributes"]["map"] == "Reef"
    assert get_counts(api.post(path, files=parts)) == [0, 2, 0, 2]


@pytest.mark.parametrize(
    "filenames", [["a.csv", "a.csv"], ["a.txt", "b.txt"], ["a.csv", "schema.json"], ["a/", ".."]]
)
def test_no_uploaded_file_is_dropped_for_its_name(api, name, filenames):
    parts = [("file", (filename, make_log(id))) for id, filename in enumerate(filenames)]
    assert get_counts(api.post(f"/v1/datasets/{name}/games", files=parts)) == [2, 0, 0, 2]


def test_an_append_takes_and_remembers_a_dictionary(api, name):
    path = f"/v1/datasets/{name}/games"
    for game_id, dictionary in {"a": b"Axe\t1\n", "b": b"Io\t2\n", "c": None}.items():
        log = f"game,player,result,action\n{game_id},Ann,win,1\n{game_id},Bob,loss,2\n"
        assert api.post(path, files={"file": log, "dictionary": dictionary}).ok
    assert {event["action"] for event in api.get(f"{path}/c").json()["events"]} == {"Axe", "Io"}


def test_commands_take_a_directory_or_joined_files(tmp_path):
    for filename, content in JOINED_FILES.items():
        (tmp_path / filename).write_bytes(content)
    flags = "--columns", JOIN_COLUMNS, "--format=json"
    for source in [tmp_path], [tmp_path / "matches.csv", "--join", tmp_path / "picks.csv"]:
        assert json.loads(run_command("inspect", *source, *flags))["sequences"] == 2
        mined = json.loads(run_command("mine", *source, *flags, "--min-count=2"))
        assert [["Axe+"]] in [pattern["steps"] for pattern in mined["patterns"]]


def test_an_append_adds_its_skipped_rows_once(api, name):
    path, build_log = f"/v1/datasets/{name}", test_skipped_rows.build_log
    params = {"columns": json.dumps(test_skipped_rows.COLUMNS)}
    assert api.put(path, params=params, data=build_log(range(6))).json()["skipped_rows"] == 4
    for expected_added_count in (2, 0):
        result = api.post(f"{path}/games", data=build_log(range(6, 9))).json()
        assert (result["added"], result["skipped_rows"]) == (expected_added_count, 6)
    assert api.get(path).json()["skipped_rows"] == 6
