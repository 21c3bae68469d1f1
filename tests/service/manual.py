"""Runs the shell blocks of a manual page, and pairs their output with the samples that it shows."""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.live import STRATMINE_COMMAND

ROOT = Path(__file__).parents[2]
BLOCK_SEPARATOR = "\n=== end of block ===\n"


@dataclass(frozen=True)
class ShellExample:
    """An `sh` block, and the `json` or `text` block that follows it, if there is one."""

    commands: str
    sample_language: str = ""
    sample: str = ""

    @property
    def expects_error(self):
        """Whether the sample is a problem document, so that curl exits with an error."""
        return self.sample_language == "json" and "code" in json.loads(self.sample)


def run_command(*command, **options):
    """Run `command`, assert that it succeeds, and return its stdout."""
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout[-1000:] + process.stderr
    return process.stdout


def read_code_blocks(page, language):
    """Return the fenced code blocks in `language` of the Markdown file `page`."""
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def read_shell_examples(page):
    """Return the `ShellExample`s of the Markdown file `page`, in order."""
    pattern = r"```sh\n([^`]*)```(?:\s*```(json|text)\n(.*?)\n```\n)?"
    matches = re.findall(pattern, (ROOT / page).read_text(), re.DOTALL)
    return [ShellExample(*groups) for groups in matches]


def run_shell_examples(examples, service, directory):
    """Run `examples` in one shell against `service`, and return the stdout of each."""
    script = 'curl() { command curl -sS --fail-with-body "$@"; }\n'
    script += f'stratmine() {{ {shlex.join(STRATMINE_COMMAND)} "$@"; }}\n'
    for example in examples:
        script += (
            f"{{ {example.commands}}} || true\n" if example.expects_error else example.commands
        )
        script += f"printf %s {shlex.quote(BLOCK_SEPARATOR)}\n"
    script = script.replace("http://127.0.0.1:8000", service.url)
    return run_command("sh", "-ec", script, cwd=directory).split(BLOCK_SEPARATOR)[:-1]


def parse_json_lines(*outputs):
    """Return the JSON objects that are a whole line of one of `outputs`."""
    return [json.loads(line) for line in re.findall(r'^\{".*\}$', "\n".join(outputs), re.MULTILINE)]


def assert_same_shape(sample, response, path="response"):
    """Assert that each key of `sample` is in `response`, with a value of the same JSON type."""
    if isinstance(sample, dict):
        for key, value in sample.items():
            assert key in response, f"{path} has no {key}"
            assert_same_shape(value, response[key], f"{path}.{key}")
    elif isinstance(sample, list):
        assert len(sample) <= len(response), path
        for index, value in enumerate(sample):
            assert_same_shape(value, response[index], f"{path}[{index}]")
    else:
        types = {type(sample), type(response)}
        assert len(types) == 1 or types == {int, float}, path


def assert_samples_match(examples, outputs):
    """Assert that each example's sample is an excerpt of its output.

    A `json` sample has the shape of the last object printed. In a `text` sample, each part between
    ellipses is in the output, apart from whitespace.
    """
    for example, output in zip(examples, outputs, strict=True):
        if example.sample_language == "json":
            sample, response = json.loads(example.sample), parse_json_lines(output)[-1]
            assert_same_shape(sample, response, example.commands)
        else:
            for excerpt in example.sample.split("…"):
                assert " ".join(excerpt.split()) in " ".join(output.split()), (excerpt, output)
