"""The `stratmine` command, on files and against a service."""

import csv
import io
import json
import re
import subprocess

import psutil
import pytest
from click.testing import CliRunner

from mining.analyses import ANALYSES
from mining.io import synthetic
from mining.io.export.results import format_result_csv
from service.cli.main import main
from tests.drafts import generate_draft_log
from tests.live import STRATMINE_COMMAND, Service, wait_until
from tests.teams import add_team_column


@pytest.fixture
def run_mine(tmp_path):
    """A function that runs `stratmine mine` on a file with `content`, and returns the process."""

    def run_mine_process(content, *flags):
        (tmp_path / "input").write_bytes(content)
        return subprocess.run(
            [*STRATMINE_COMMAND, "mine", tmp_path / "input", *flags], capture_output=True, text=True
        )

    return run_mine_process


def test_mine_prints_a_table(run_mine):
    lines = run_mine(
        b'["a+", "b-"]\n["a+"]\n["a-"]', "--min-count=2", "--format=table"
    ).stdout.splitlines()
    assert [line.split() for line in lines[1:]] == [["2", "1", "0.667", "(0.208-0.939)", "a+"]]


def test_mine_takes_the_specs_fields_as_flags(run_mine, sample_log):
    flags = '--where={"matchup":"AvB"}', "--contains=Foundry", "--contains=Watchtower", "--top=1"
    pattern = json.loads(run_mine(sample_log, *flags, "--format=ndjson").stdout)
    assert pattern["steps"] == [["Watchtower@4+"], ["Foundry@6+"]]


def test_mine_explains_an_invalid_flag(run_mine):
    process = run_mine(b"1 -1 -2", "--min-support=2")
    assert (process.returncode, process.stdout) == (1, "")
    assert process.stderr.startswith("Error: min_support")


FLAGS_BY_COMMAND = {
    "mine": ["--top=3", "--max-items=2"],
    "score": ['--patterns=[[["Watchtower+"]]]', "--by=map", "--until=null"],
    "imbalances": ["--any-time", "--max-items=2"],
    "matchups": ["--by=map", "--by=month"],
    "actions": ["--by=version"],
    "interactions": ["--action=Watchtower", "--kind=counter", "--top=5"],
    "openings": ["--until=200"],
    "explore": ["--line=Archery+", "--sides=own"],
    "player": ["kaka", "--matchup=AvB", '--encoding={"window": 60}'],
    "team": ["team k", "--matchup=AvB", "--opponent=Team V"],
    "compare": [
        '--a={"played": [{"action": "Foundry"}]}',
        '--b={"played": [{"action": "Foundry", "count": 0}]}',
    ],
    "predict": ['--events=[{"side": "+", "time": 100, "action": "Watchtower"}]'],
    "recommendations": ['--events=[{"side": "+", "action": "Hero03"}]', "--top=2"],
    "report": ['--where={"matchup": "AvB"}', "--top=3", "--min-version-games=50"],
}
SMALL_LOG = synthetic.generate_event_log(2400)


def run_command(*arguments):
    """Invoke `stratmine` in this process, assert that it succeeds, and return its stdout."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("kind", ["mine", *ANALYSES])
def test_an_analysis_gives_the_same_output_on_a_file_and_through_a_service(
    api, name, tmp_path, kind
):
    log = add_team_column(SMALL_LOG) if kind == "team" else SMALL_LOG
    if kind == "recommendations":
        log = generate_draft_log(1000)
    (path := tmp_path / f"{name}.csv").write_bytes(log)
    api.upload_dataset(name, log)
    outputs = []
    for format in ([], ["--format=json"], ["--format=csv"], ["--format=markdown"]):
        outputs.append(run_command(kind, path, *FLAGS_BY_COMMAND[kind], *format))
        assert (
            run_command(kind, name, *FLAGS_BY_COMMAND[kind], f"--url={api.url}", *format)
            == outputs[-1]
        )
    text, result, rows = outputs[0], json.loads(outputs[1]), csv.DictReader(io.StringIO(outputs[2]))
    assert "{" not in text
    assert outputs[3].startswith(f"## {text.splitlines()[0]}\n")
    if kind == "predict":
        assert float(next(rows)["win_probability"]) == result["win_probability"]
    elif kind == "recommendations":
        expected_actions = [entry["action"] for entry in result["picks"] + result["bans"]]
        assert [row["action"] for row in rows] == expected_actions
    elif expected_rows := result.get("rows") or result.get("next") or result.get("conclusions"):
        assert [row["text"] for row in rows] == [row["text"] for row in expected_rows]
    else:
        first_pattern = (result.get("openings") or result["patterns"])[0]
        assert json.loads(next(rows)["steps"]) == first_pattern["steps"]
        assert first_pattern["steps"][0][0].split("@")[0].rstrip("+-") in text


def test_a_services_error_is_the_commands_error(api):
    result = CliRunner().invoke(main, ["imbalances", "nothing", f"--url={api.url}"])
    assert (result.exit_code, "no dataset called 'nothing'" in result.stderr) == (1, True)


def test_users_text_stays_text_in_a_spreadsheet():
    rows = format_result_csv({"rows": [{"name": "=1+1", "edge": -0.5}]}, {"rows": object})
    assert rows.splitlines()[1] == "'=1+1,-0.5"


def test_the_demo_shows_the_planted_imbalance_and_a_curl_line_that_works():
    with Service("--demo") as service:
        wait_until(lambda: "Still serving" in service.log.read_text())
        lines = service.log.read_text().splitlines()
        assert re.search(
            "Aurin plays (Watchtower|Foundry)", next(line for line in lines if line[:1] == "*")
        )
        [curl] = [line for line in lines if line.startswith("  curl")]
        assert json.loads(subprocess.check_output(f"{curl} -s", shell=True))["cached"]


def test_serve_keeps_its_data_and_leaves_no_process():
    with Service() as service:
        version = service.api.upload_dataset("kept", b"1 -1 -2")["version"]
        second_process = subprocess.run(service.command, capture_output=True, text=True)
        assert "Another Stratmine is using" in second_process.stderr
        processes = psutil.Process(service.process.pid).children(recursive=True)
        service.stop()
        assert service.process.returncode == 0
        assert not psutil.wait_procs(processes, 10)[1]
        assert service.start().api.get("/v1/datasets/kept").json()["version"] == version
