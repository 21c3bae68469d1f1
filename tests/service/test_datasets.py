"""Creating, listing, appending to and deleting datasets, and their aliases."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.live import Client
from tests.readers.fuzz import zip_of
from tests.service.checks import assert_problem

SPMF = b"1 -1 2 -1 -2\n"
HEADER = "game,player,result,time,action\n"


def make_log(*games, action="a"):
    """Return a CSV log in which Reynor plays `action` and beats GOReynor in each of `games`."""
    return (
        HEADER
        + "".join(f"{game},Reynor,win,1,{action}\n{game},GOReynor,loss,2,b\n" for game in games)
    ).encode()


def test_a_dataset_is_stored_once_and_replaced_on_request(api, name):
    path = f"/v1/datasets/{name}"
    assert [api.put(path, data=SPMF).status_code for _ in range(2)] == [201, 200]
    first = api.get(path).json()
    assert (first["kind"], first["sided"], first["sequences"]) == ("sequences", False, 1)
    assert "replace=true" in assert_problem(api.put(path, data=SPMF * 2), 409)
    assert api.put(f"{path}?replace=true", data=SPMF * 2).json()["version"] != first["version"]
    assert api.delete(path).status_code == 204
    assert_problem(api.get(path), 404)


def test_a_malformed_file_names_its_line_and_stores_nothing(api, name):
    response = api.put(f"/v1/datasets/{name}", data=SPMF + b"1 x -1 -2\n")
    assert "Line 2" in assert_problem(response, 422, "invalid_data")
    assert list(response.json()["errors"]) == ["line 2"]
    assert_problem(api.get(f"/v1/datasets/{name}"), 404)


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("a%20b", {"data": SPMF}),
        ("x?fromat=spmf", {"data": SPMF}),
        ("x", {"files": {"fiel": SPMF}}),
        ("x", {"files": [("file", SPMF), ("file", SPMF)]}),
    ],
)
def test_an_invalid_upload_is_refused(api, path, options):
    assert_problem(api.put(f"/v1/datasets/{path}", **options), 422)


def test_datasets_are_paginated(api, name):
    for suffix in "abc":
        api.upload_dataset(name + suffix, SPMF)
    names, path = [], "/v1/datasets?limit=2"
    while path:
        page = api.get(path).json()
        names, path = names + [entry["name"] for entry in page["datasets"]], page["next"]
    assert len(names) == page["total"]
    assert {name + suffix for suffix in "abc"} <= set(names)


def test_appending_counts_a_game_once_and_is_atomic(api, name):
    path = f"/v1/datasets/{name}/games"
    api.upload_dataset(name, make_log(1))
    appended = api.post(path, data=make_log(1, 2)).json()
    assert (appended["added"], appended["skipped"], appended["sequences"]) == (1, 1, 2)
    assert "'2'" in assert_problem(api.post(path, data=make_log(2, 3, action="other")), 409)
    assert api.get(f"/v1/datasets/{name}").json()["version"] == appended["version"]
    assert api.upload_dataset(f"{name}-whole", make_log(2, 1))["version"] == appended["version"]


def test_concurrent_appends_are_all_stored(service, api, name):
    api.upload_dataset(name, make_log(0))

    def append_game(game):
        return (
            Client(service.url)
            .post(f"/v1/datasets/{name}/games", data=make_log(game))
            .json()["added"]
        )

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(append_game, range(1, 41))) == 40
    assert api.mine_patterns(dataset=name, top=1)["result"]["patterns"][0]["support"] == 41


def test_only_games_can_be_appended_to(api, name):
    api.upload_dataset(name, SPMF)
    assert_problem(api.post(f"/v1/datasets/{name}/games", data=make_log(1)), 422)


def test_likely_aliases_can_be_joined(api, name):
    path = f"/v1/datasets/{name}"
    original = api.upload_dataset(name, make_log(1))
    assert api.get(f"{path}/players").json()["players"][1]["likely_aliases"] == ["GOReynor"]
    assert "GOReynor" in assert_problem(
        api.put(f"{path}/aliases", json={"player": {"Reynor": ["GOReinor"]}}), 422
    )
    assert_problem(api.put(f"{path}/aliases", json={"player": ["Reynor"]}), 422)
    aliased = api.put(f"{path}/aliases", json={"player": {"Reynor": ["GOReynor"]}}).json()
    assert aliased["version"] != original["version"]
    assert [entry["player"] for entry in api.get(f"{path}/players").json()["players"]] == ["Reynor"]


def test_tables_are_stored_and_appended_with_the_same_options(api, name):
    path, header = f"/v1/datasets/{name}", "White,Black,Result,Moves\n"
    games = ["Zoë,Ann,1-0,e4 e5\n", "Ann,Bob,1/2-1/2,d4\n"]
    first = (header + games[0]).encode("cp1252")
    options = {"tag": "event:Open"}
    assert api.put(path, data=first, params=options | {"charset": "cp1252"}).status_code == 201
    archive = zip_of({"more.csv": header + "".join(games)})
    result = api.post(f"{path}/games", data=archive, params=options).json()
    assert (result["added"], result["skipped"], result["clock"]) == (1, 1, "turns")
