"""The pinned requirements, the list of fault tests, and scripts/ensure."""

import os
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import FAULT_TESTS

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DECLARED_REQUIREMENTS = {
    "runtime": PYPROJECT["project"]["dependencies"],
    "dev": PYPROJECT["project"]["optional-dependencies"]["dev"],
    "upgrade": PYPROJECT["dependency-groups"]["upgrade"],
}


def read_pins(group):
    """Return the version of each package in requirements/`group`.txt."""
    lines = (ROOT / f"requirements/{group}.txt").read_text().splitlines()
    return {pin.name: str(pin.specifier).removeprefix("==") for pin in map(Requirement, lines)}


@pytest.mark.parametrize("group", DECLARED_REQUIREMENTS)
def test_each_declared_requirement_has_a_pin_that_satisfies_it(group):
    pins = read_pins(group)
    for requirement in map(Requirement, DECLARED_REQUIREMENTS[group]):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement


def test_dev_pins_include_the_runtime_pins_and_no_upgrade_package():
    assert read_pins("runtime").items() <= read_pins("dev").items()
    assert read_pins("dev").keys().isdisjoint(DECLARED_REQUIREMENTS["upgrade"])


def test_each_entry_of_fault_tests_exists():
    for file_name, prefixes in FAULT_TESTS.items():
        source = (ROOT / "tests/service" / file_name).read_text()
        for prefix in prefixes:
            assert f"def {prefix.partition('[')[0]}" in source, (file_name, prefix)


@pytest.mark.parametrize("package_manager", ["apt-get", "dnf", "apk"])
@pytest.mark.parametrize("allow_sudo", ["", "1"])
def test_ensure_runs_sudo_only_with_consent(tmp_path, package_manager, allow_sudo):
    """PATH holds only stubs, which describe a non-root user on a machine without Redis."""
    stubs = {"id": "echo 1000", "sudo": 'echo "$@" >> sudo.log', package_manager: "exit 1"}
    for command, body in stubs.items():
        (tmp_path / command).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / command).chmod(0o755)
    process = subprocess.run(
        [ROOT / "scripts/ensure", "redis"],
        env={"PATH": os.fspath(tmp_path), "ALLOW_SUDO": allow_sudo},
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if allow_sudo:
        assert process.returncode == 0, process.stderr
        assert "redis" in (tmp_path / "sudo.log").read_text()
    else:
        assert (process.returncode, (tmp_path / "sudo.log").exists()) == (1, False)
        assert f"sudo {package_manager} " in process.stderr
