"""The analysis endpoints: agreement with the library, caching and exports."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import mining
from mining.analyses import get_function_name
from mining.io import synthetic
from mining.io.export.results import format_result_csv
from tests.live import Client
from tests.reading import parse_upload
from tests.service.checks import assert_problem

LOG = synthetic.generate_event_log(400)
AVB = {"where": {"matchup": "AvB"}}
PATH = "/v1/datasets/analyzed"


@pytest.fixture(scope="module", autouse=True)
def upload_shared_dataset(service):
    service.api.upload_dataset("analyzed", LOG)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("score", {"patterns": [[["Watchtower+"]]], "by": "version"}),
        ("imbalances", AVB),
        ("matchups", {"by": "month"}),
        ("actions", {"by": ["map"], **AVB}),
        ("compare", {"a": {"version": "1.0"}, "b": {"version": "1.2"}, **AVB}),
        ("predict", {"events": [{"side": "+", "time": 100, "action": "Watchtower"}]}),
    ],
)
def test_an_analysis_waits_agrees_with_the_library_and_is_cached(api, kind, body):
    job = api.post(f"{PATH}/{kind}", json=body).json()
    assert (job["kind"], job["status"], job["cached"]) == (kind, "succeeded", False), job
    assert job["result"] == getattr(mining, get_function_name(kind))(parse_upload(LOG), **body)
    assert api.post(f"{PATH}/{kind}", json=body).json()["cached"]


def test_a_large_spec_is_validated_and_cached_regardless_of_key_order(api):
    event = {"side": "+", "time": 100, "action": "Watchtower"}
    positions = [{"events": [event], "until": until} for until in range(1, 200)]
    job = api.post(f"{PATH}/predict", json={"positions": positions}).json()
    assert job["spec"]["positions"] == positions
    assert job["result"] == mining.predict(parse_upload(LOG), positions=positions)
    reordered = [dict(reversed(position.items())) for position in positions]
    assert api.post(f"{PATH}/predict", json={"positions": reordered}).json()["cached"]
    response = api.post(f"{PATH}/predict", json={"positions": [*positions, 3]})
    assert "positions.199" in assert_problem(response, 422)


def test_imbalances_needs_no_body_and_echoes_the_opening(api):
    job = api.post(f"{PATH}/imbalances").json()
    assert job["spec"]["encoding"]["until"] == job["result"]["until"] == 300


def test_a_players_name_ignores_case_and_follows_aliases(api, name):
    api.upload_dataset(name, LOG)
    api.put(f"/v1/datasets/{name}/aliases", json={"player": {"A/B": ["Kaka", "Kalo"]}})
    query = {"last": 15, "top": 1, "encoding": json.dumps({"until": 120})}
    for player_name in ("a%2Fb", "KALO"):
        result = api.get(
            f"/v1/datasets/{name}/players/{player_name}/patterns", params=query
        ).json()["result"]
        assert (result["player"], result["games"], result["until"]) == ("A/B", 15, 120)
    assert "Kami" in assert_problem(api.get(f"{PATH}/players/Kamy/patterns"), 404)
    assert "once" in assert_problem(api.get(f"{PATH}/players/Kami/patterns?map=A&map=B"), 422)
    assert api.get(f"{PATH}/players/Kami/patterns?until=null").json()["result"]["until"] is None
    assert "JSON" in assert_problem(api.get(f"{PATH}/players/Kami/patterns?where=x"), 422)


def test_analyses_of_games_reject_a_dataset_of_sequences(api, name):
    api.upload_dataset(name, b'["a+", "b-"]')
    path = f"/v1/datasets/{name}"
    assert_problem(api.post(f"{path}/imbalances", json={"until": 60}), 422)
    assert_problem(api.post(f"{path}/compare", json={"a": {}, "b": {}}), 422)
    assert_problem(api.get(f"{path}/players/a/patterns"), 422)
    assert_problem(api.post(f"{path}/predict", json={"events": []}), 422)


def test_many_predictions_share_one_model(service):
    def request_prediction(time):
        body = {"events": [{"side": "+", "time": time, "action": "Mine"}], **AVB}
        return Client(service.url).post(f"{PATH}/predict", json=body).json()["status"]

    training_count = service.log.read_text().count("model trained")
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(request_prediction, range(12))) == {"succeeded"}
    # The list of stages, and the one stage that all these positions are in.
    assert service.log.read_text().count("model trained") == training_count + 2


def test_the_items_of_a_result_are_returned_as_records(api, name):
    api.upload_dataset(name, b"game,result,time,action\n1,win,40,a@1\n1,loss,70,Nf3+")
    unset_fields = {"level": None, "occurrence": None}
    items = api.get(
        f"/v1/jobs/{api.mine_patterns(dataset=name, encoding={'window': 30})['id']}/items"
    ).json()["items"]
    assert items["a@1@2+"] == unset_fields | {"action": "a@1", "window": 2, "side": "+"}
    job = api.run_analysis(name, "score", patterns=[[["Nf3+-"]]])
    assert api.get(f"/v1/jobs/{job['id']}/items").json()["items"] == {
        "Nf3+-": unset_fields | {"action": "Nf3+", "window": None, "side": "-"}
    }


@pytest.mark.parametrize(("min_count", "method"), [(30, "all"), (3, "binned")])
def test_a_plot_accounts_for_every_pattern(api, min_count, method):
    job = api.mine_patterns(dataset="analyzed", min_count=min_count, encoding={"until": 300}, **AVB)
    plot = api.get(f"/v1/jobs/{job['id']}/plot").json()
    patterns = [json.loads(line) for line in api.export_patterns(job).splitlines()]
    assert (plot["method"], sum(point.pop("count") for point in plot["points"])) == (
        method,
        len(patterns),
    )
    assert all(patterns[point.pop("rank") - 1] == point for point in plot["points"])


@pytest.mark.parametrize("kind", ["matchups", "actions"])
def test_a_result_exports_as_csv(api, kind):
    job = api.post(f"{PATH}/{kind}", json={"by": "map"}).json()
    expected = format_result_csv(job["result"], ["rows"])
    assert "by.map" in expected.splitlines()[0]
    response = api.post(f"{PATH}/{kind}?format=csv", json={"by": ["map"]})
    assert response.headers["Content-Type"].startswith("text/csv")
    assert response.text == api.export_patterns(job, "csv").decode() == expected


def test_an_analysis_by_get_exports_as_csv(api):
    response = api.get(f"{PATH}/players/kaka/patterns?format=csv")
    assert response.headers["Content-Type"].startswith("text/csv")


@pytest.mark.parametrize(
    ("kind", "body", "expected_columns"),
    [
        ("imbalances", {}, {"list", "steps", "estimate"}),
        ("compare", {"a": {"map": "x"}, "b": {"map": "y"}}, {"steps", "a.games"}),
    ],
)
def test_a_csv_without_findings_has_its_header(api, name, kind, body, expected_columns):
    rows = (
        f"{game},{'xy'[game % 2]},win,1,Mine\n{game},{'xy'[game % 2]},loss,1,Mine\n"
        for game in range(100)
    )
    api.upload_dataset(name, "game,map,result,time,action\n" + "".join(rows))
    [header] = api.post(f"/v1/datasets/{name}/{kind}?format=csv", json=body).text.splitlines()
    assert expected_columns <= set(header.split(","))
