"""The suite's own rule: only a statistical test gets a second run."""

import shutil
import subprocess
import sys

import pytest

from harness import BUILD, PATIENCE, SOURCE

FAILING_AT_FIRST = """
from pathlib import Path
import pytest

{mark}
def test_it():
    with Path("{log}").open("a") as log:
        log.write("x")
        assert log.tell() > {failures}
"""


@pytest.mark.parametrize(
    "mark, failures, runs, passes",
    [
        ("", 1, 1, False),
        ("@pytest.mark.statistical", 1, 2, True),
        ("@pytest.mark.statistical", 2, 2, False),
        ("@pytest.mark.flaky(reruns=3)", 1, 0, False),
    ],
    ids=["unmarked", "statistical", "statistical and wrong", "flaky"],
)
def test_only_a_statistical_test_runs_twice(tmp_path, mark, failures, runs, passes):
    (tmp_path / "tests/e2e").mkdir(parents=True)
    for name in "setup.cfg", "tests/run.py", "tests/e2e/conftest.py", "tests/e2e/harness.py":
        shutil.copy(SOURCE / name, tmp_path / name)
    log = tmp_path / "runs"
    log.touch()
    test = tmp_path / "tests/e2e/test_it.py"
    test.write_text(FAILING_AT_FIRST.format(mark=mark, log=log, failures=failures))

    command = [sys.executable, tmp_path / "tests/run.py", BUILD, "-n0", test]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert (len(log.read_text()), result.returncode == 0) == (runs, passes), result.stdout
    if runs:
        assert f"{int(passes)} passed, {int(not passes)} failed, 0 skipped" in result.stdout
