"""Files of released versions, read from the git history."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FORMAT_1_RELEASE = "65587f7"
FORMAT_2_RELEASE = "455d27d"


def run_git(*arguments):
    """Return git's output. If git fails, as in a shallow clone, skip the test, or fail it in CI."""
    process = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True)
    if process.returncode:
        abort = pytest.fail if os.environ.get("CI") else pytest.skip
        abort(f"needs the git history: {process.stderr.decode()}")
    return process.stdout
