"""The examples, and the manual's commands, as a reader would run them."""

import gzip
import io
import json
import re
import shutil
import sys

import pytest
import requests

import mining
from mining.io import synthetic
from tests.drafts import generate_draft_log
from tests.service.manual import (
    ROOT,
    assert_samples_match,
    parse_json_lines,
    read_code_blocks,
    read_shell_examples,
    run_command,
    run_shell_examples,
)
from tests.shared_data import DATA_DIRECTORY, needs_data


@pytest.fixture
def tutorial_file(tmp_path):
    """The Oracle's Elixir file, decompressed to `lol.csv` in `tmp_path`."""
    with gzip.open(DATA_DIRECTORY / "corpus/oracles_elixir_2024/oe2024.csv.gz") as source:
        (tmp_path / "lol.csv").write_bytes(source.read())


def list_succeeded_jobs(outputs):
    """Return the jobs printed in `outputs`, and assert that all of them succeeded."""
    jobs = [document for document in parse_json_lines(*outputs) if "progress" in document]
    assert {job["status"] for job in jobs} == {"succeeded"}
    return jobs


def test_the_readme(service, sample_log, tmp_path):
    (tmp_path / "games.csv").write_bytes(sample_log)
    setup, *examples = read_shell_examples("README.md")
    assert run_command("make", "-n", *re.findall(r"make (\w+)", setup.commands), cwd=ROOT)
    assert len(list_succeeded_jobs(run_shell_examples(examples, service, tmp_path))) == 3


def test_the_import_workflow(service, tmp_path):
    outputs = run_shell_examples(read_shell_examples("docs/importing.md"), service, tmp_path)
    dry_run, inferred, mapped, appended = parse_json_lines(*outputs)[-4:]
    assert len(dry_run["sample_games"]) == 2
    for summary in (dry_run, inferred, mapped):
        assert (summary["sequences"], summary["draws"], summary["clock"]) == (2, 1, "turns")
    assert (appended["added"], appended["replaced"], appended["draws"]) == (1, 1, 0)


def test_the_event_log_needs_no_mapping():
    log = read_code_blocks("docs/formats.md", "csv")[0]
    columns = json.loads(read_code_blocks("docs/formats.md", "json")[0])
    summary = mining.summary(mining.read(io.StringIO(log)))
    assert (summary["sequences"], summary["columns"]) == (1, columns)


def test_the_filter():
    log = "game,player,faction,result,time,action,map,date,version,apm\n"
    log += "1,Serral,Zerg,1,9,Pool,A,2020-01-01,4.10.2,400\n"
    log += "1,Maru,Terran,0,9,Bunker,A,2020-01-01,4.10.2,300\n"
    log += "2,Maru,Terran,1,9,Bunker,B,2020-01-01,4.10.2,300\n"
    [where] = map(json.loads, read_code_blocks("docs/concepts.md", "json"))
    assert len(mining.encode(mining.read(io.StringIO(log)), where=where)) == 1


def test_the_patch_comparison_example(tmp_path):
    (tmp_path / "games.csv").write_bytes(synthetic.generate_event_log())
    text = run_command(
        sys.executable, ROOT / "examples/compare_patches.py", tmp_path / "games.csv", "1.1", "1.2"
    )
    assert re.search(r"AvB: When Aurin plays (Watchtower|Foundry)", text)
    assert "From 1.1 (a) to 1.2 (b)" in text


def test_the_draft_assistant_example(api, name):
    api.upload_dataset(name, generate_draft_log(4000))
    commands = "ban Hero00\nwe Hero01\nwe Hero12\nundo\nthey Hero6\nthey hero06\n"
    script = ROOT / "examples/draft_assistant.py"
    text = run_command(sys.executable, script, api.url, name, "blue", input=commands)
    assert "No game has the action 'Hero6'" in text
    last_answer = text.split("Win probability")[-1]
    assert re.match(r".*\n  Pick Hero05: .* counter Hero06 \+", last_answer)
    assert not re.search(r"(Pick|Ban) Hero0[016]", last_answer)


@needs_data
def test_the_team_bot_example(service, tmp_path):
    for index, replay in enumerate(
        sorted((DATA_DIRECTORY / "replays/tournament").rglob("*Serral*/*.SC2Replay"))[:8]
    ):
        shutil.copy(replay, tmp_path / f"{index}.SC2Replay")
    text = run_command(
        sys.executable, ROOT / "examples/team_bot.py", service.url, tmp_path, "serral"
    )
    assert re.search(r"Serral won \d and lost \d, from 20", text) and "Spawning Pool" in text
    assert re.search(r"What beats it.*\n \* .* against ", text)
    assert requests.get(re.search(r"http\S+/replay", text)[0]).content.startswith(b"MPQ")


def test_the_batch_example(service, sample_log, tmp_path):
    (tmp_path / "games.csv").write_bytes(sample_log)
    run_command(ROOT / "examples/batch.sh", service.url, "games.csv", "results", cwd=tmp_path)
    assert [len(path.read_text().splitlines()) for path in tmp_path.glob("results/*.csv")] == [
        51
    ] * 100


@needs_data
def test_the_api_by_example(service, tutorial_file, tmp_path):
    files = {
        "season.csv": "logs/sc2-season.csv",
        "sequences.txt": "balancespan/sequences-TZ-30.txt",
        "dictionary.txt": "balancespan/dico-TZ-30.txt",
        "game.SC2Replay": "replays/edge/russian-client.SC2Replay",
    }
    for name, source in files.items():
        shutil.copy(DATA_DIRECTORY / source, tmp_path / name)
    examples = read_shell_examples("docs/api.md")
    outputs = run_shell_examples(examples, service, tmp_path)
    assert_samples_match(examples, outputs)
    sample_count = sum(example.sample_language == "json" for example in examples)
    assert sample_count == len(read_code_blocks("docs/api.md", "json"))
    jobs = list_succeeded_jobs(outputs)
    assert len(jobs) > 8
    assert 21_114 in [job["result"].get("total") for job in jobs]


@needs_data
def test_the_tutorial(service, tutorial_file, tmp_path):
    setup, *examples = read_shell_examples("docs/tutorial.md")
    assert run_command("make", "-n", *re.findall(r"make (\w+)", setup.commands), cwd=ROOT)
    assert_samples_match(examples, run_shell_examples(examples, service, tmp_path))
    assert "Bans against T1" in (tmp_path / "t1.md").read_text()
    assert "<svg" in (tmp_path / "memo.html").read_text()
