"""Clients generated from the current and the released openapi.yaml, and results' schemas."""

import io
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from mining.io import synthetic
from tests.service.releases import FORMAT_2_RELEASE, run_git

OPENAPI_PATH = Path(__file__).parents[2] / "openapi.yaml"
OPENAPI = yaml.safe_load(OPENAPI_PATH.read_text())
LOG = synthetic.generate_event_log(900)

ANALYSIS_REQUESTS = {
    "score": {"patterns": [[["Watchtower+"]]]},
    "imbalances": {"max_items": 2},
    "matchups": {},
    "actions": {},
    "openings": {},
    "explore": {},
    "compare": {"a": {"version": "1.0"}, "b": {"version": "1.2"}, "max_items": 1},
    "predict": {"events": [{"side": "+", "time": 100, "action": "Watchtower"}]},
}


@pytest.fixture(scope="module", params=["current", "released"])
def import_generated(request, tmp_path_factory):
    """A function that imports a submodule of the client generated from one openapi.yaml."""
    package = f"{request.param}_client"
    directory = tmp_path_factory.mktemp(package)
    if request.param == "released":
        description = run_git("show", f"{FORMAT_2_RELEASE}:openapi.yaml")
    else:
        description = OPENAPI_PATH.read_bytes()
    (directory / "openapi.yaml").write_bytes(description)
    (directory / "config.yaml").write_text("post_hooks: []")
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--path=openapi.yaml"]
    command += ["--meta=none", f"--output-path={package}", "--config=config.yaml"]
    command += ["--fail-on-warning"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(directory)
        yield lambda submodule: import_module(package + submodule)


@pytest.fixture
def call_operation(import_generated, service):
    """A function that calls `operation`, such as "jobs.get_job", through the generated client."""
    client = import_generated("").Client(service.url, httpx_args={"trust_env": False}, timeout=None)

    def send_request(operation, *path, **options):
        return import_generated(f".api.{operation}").sync(*path, client=client, **options)

    return send_request


def test_a_generated_client_gets_typed_results(import_generated, call_operation, name):
    models = import_generated(".models")
    file = import_generated(".types").File(io.BytesIO(LOG))
    assert call_operation("datasets.put_dataset", name, body=file).sequences == 900
    report = call_operation("questions.player", name, "Kaka", last=20).result
    assert isinstance(report.openings[0], models.Opening)
    assert sum(opening.games for opening in report.openings) == report.games == 20
    job = call_operation("jobs.submit_job", body=models.MiningRequest(dataset=name, top=3), wait=60)
    assert call_operation("jobs.get_job", job.id).result.total == 3
    page = call_operation("jobs.get_patterns", job.id)
    assert page.patterns[0].support == job.result.patterns[0].support
    as_csv = models.ExportPatternsFormat.CSV
    assert call_operation("jobs.export_patterns", job.id, format_=as_csv).startswith(
        "steps,support"
    )
    assert len(call_operation("jobs.export_patterns", job.id).splitlines()) == 3


def remove_new_fields(document, decoded):
    """Return `document` without the fields that a released client dropped from `decoded`."""
    if isinstance(document, list):
        return [remove_new_fields(*pair) for pair in zip(document, decoded, strict=True)]
    if isinstance(document, dict):
        return {key: remove_new_fields(document[key], value) for key, value in decoded.items()}
    return document


def test_a_generated_client_decodes_every_analysis_and_errors(
    import_generated, call_operation, api, name
):
    models = import_generated(".models")
    api.upload_dataset(name, LOG)
    for kind, fields in ANALYSIS_REQUESTS.items():
        body = getattr(models, kind.title()).from_dict(fields)
        job = call_operation(f"questions.{kind}", name, body=body, wait=600)
        assert job.status == "succeeded", job
        expected = api.run_analysis(name, kind, **fields)["result"]
        assert not isinstance(job.result, dict), kind
        if models.__name__.startswith("released"):
            expected = remove_new_fields(expected, job.result.to_dict())
        assert job.result.to_dict() == expected, kind
    game_id = call_operation("stored.list_games", name).games[0].game
    assert call_operation("stored.get_game", name, game_id).game == game_id
    assert call_operation("datasets.get_dataset", f"{name}-missing").status == 404


def test_every_operation_has_a_name_and_no_field_of_a_request_shows_a_default():
    names = [
        operation["operationId"]
        for path in OPENAPI["paths"].values()
        for method, operation in path.items()
        if method != "parameters"
    ]
    assert len(names) == len(set(names))
    assert "default:" not in yaml.dump(OPENAPI["components"]["schemas"])


def forbid_additional_properties(schema):
    """Return a copy of `schema` under which a field that it does not declare is invalid."""
    if isinstance(schema, list):
        return list(map(forbid_additional_properties, schema))
    if not isinstance(schema, dict):
        return schema
    restriction = {"additionalProperties": False} if "properties" in schema else {}
    return {key: forbid_additional_properties(value) for key, value in schema.items()} | restriction


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("score", {"patterns": [[["Watchtower+"]], [["Mine@999+"]]], "by": "map"}),
        ("imbalances", {"max_items": 2}),
        ("player", {"player": "Kaka"}),
        ("compare", {"a": {"version": "1.0"}, "b": {"version": "1.2"}, "max_items": 1}),
        ("predict", {"events": [{"side": "+", "time": 100, "action": "Watchtower"}]}),
        ("mine", {"top": 3}),
    ],
)
def test_a_result_matches_its_schema(api, name, kind, body):
    api.upload_dataset(name, LOG)
    job = (
        api.mine_patterns(dataset=name, **body)
        if kind == "mine"
        else api.run_analysis(name, kind, **body)
    )
    schema = {
        "$ref": "#/components/schemas/Job",
        "components": forbid_additional_properties(OPENAPI["components"]),
    }
    validator = Draft202012Validator(schema)
    validator.validate(job)
    job["result"]["undeclared"] = 1
    assert not validator.is_valid(job)
