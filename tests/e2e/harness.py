"""Runs the built ptop and its workloads."""

import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PTOP_BUILD", SOURCE / "build")).resolve()
# Never found through PATH: Free Pascal has a program of the same name.
PTOP = BUILD / "src/cli/ptop"
WORKLOADS = BUILD / "tests/workloads"
RECORDINGS = Path(os.environ.get("PTOP_RECORDINGS", SOURCE.parent / "shared/recordings"))
# Only a failing test waits this long.
PATIENCE = float(os.environ.get("PTOP_PATIENCE", 180))
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def unavailable(reason):
    """Skips a test that this machine cannot run. CI has to be able to run it."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def is_sanitized():
    return any(name in PTOP.read_bytes() for name in (b"__asan_init", b"__tsan_init"))


def need_program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed")


def need_samply():
    """Only conda-forge packages it, so CI has it only where micromamba is."""
    if not shutil.which("samply") and not shutil.which("micromamba"):
        pytest.skip("samply is not installed, and there is no micromamba to install it")
    return need_program("samply")


def need_perf():
    """Ubuntu's perf is a script, which fails without the package for the running kernel."""
    program = need_program("perf")
    if subprocess.run([program, "--version"], capture_output=True).returncode:
        unavailable("perf does not run on this kernel")
    return program


def need_root():
    if os.geteuid() != 0:
        unavailable("needs root")


@functools.cache
def capture_refusal(capture):
    result = ptop("report", "--capture", capture, "--call-graph", "none", "--", "true", status=None)
    return result.stderr if result.returncode else None


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


def ptop(*arguments, status=0, program=PTOP, **options):
    """Runs ptop to its end, and checks its exit status unless that is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    if options.setdefault("text", True):
        options.setdefault("errors", "surrogateescape")
    result = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, timeout=PATIENCE, **options
    )
    assert status in (None, result.returncode), f"exit {result.returncode}: {result.stderr}"
    return result


def report(*arguments, **options):
    return json.loads(ptop("report", "--format", "json", *arguments, **options).stdout)


def function(profile, name):
    rows = [row for row in profile["functions"] if row["name"] == name]
    assert rows, f"no {name} among {[row['name'] for row in profile['functions'][:12]]}"
    return rows[0]


@contextlib.contextmanager
def started(*command, **options):
    """A process that is ended, with its descendants, when the block is left."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def workload(name, *arguments, **options):
    """A running workload, by name or path, that has called say_ready."""
    environment = {**options.pop("env", os.environ), "WORKLOAD_SAYS_READY": "1"}
    command = [WORKLOADS / name, *arguments]
    with started(*command, stdout=subprocess.PIPE, env=environment, **options) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process
