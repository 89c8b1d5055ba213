"""A real server, whose work is all done by the children of the process that is named."""

import contextlib
import signal
import subprocess
from pathlib import Path

import pytest

import harness
import screen
from harness import function, report, started, wait_until

pytestmark = [pytest.mark.usefixtures("perf_events"), pytest.mark.capture("cpus", "threads")]


def program(name):
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return found[-1] if found else harness.need_program(name)


@contextlib.contextmanager
def loaded_server(user, *load_options):
    """Gives the postmaster once pgbench is at work. It listens only on a socket in the folder."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **user.options}
    data = user.folder / "data"
    client = ("-h", user.folder, "-U", "tester")
    subprocess.run([program("initdb"), "-N", "-U", "tester", data], check=True, **quiet)
    settings = ("listen_addresses=", "fsync=off", "dynamic_shared_memory_type=mmap")
    server = (program("postgres"), "-D", data, "-k", user.folder, *(f"-c{s}" for s in settings))

    def succeeds(name, *arguments):
        return not subprocess.run([program(name), *client, *arguments], **quiet).returncode

    with started(*server, **quiet) as postmaster:
        try:
            wait_until(lambda: succeeds("pg_isready"), "the server")
            assert succeeds("pgbench", "-i", "postgres")
            load = (program("pgbench"), *client, "-Snc2", "-T999", "-P1", *load_options, "postgres")
            with started(*load, **{**quiet, "stderr": subprocess.PIPE}) as pgbench:
                assert pgbench.stderr.readline().startswith(b"progress")
                yield postmaster
        finally:
            postmaster.send_signal(signal.SIGINT)
            postmaster.wait(harness.PATIENCE)


@pytest.mark.statistical
@pytest.mark.parametrize("load_options", [(), ("-C",)], ids=["lasting", "one-query"])
def test_the_postmaster_shows_its_backends_to_root_and_to_its_own_user(user, load_options):
    with loaded_server(user, *load_options) as postmaster:
        target = ("-p", postmaster.pid, "-e", "cpu-clock")
        for options in ({}, {"program": user.ptop, **user.options}):
            profile = report(*target, "--duration", 1, **options)
            assert function(profile, "PostgresMain")["total"] > profile["totals"]["samples"] / 3
        with screen.ptop(*target) as terminal:
            terminal.press("2")
            terminal.wait_for("PostgresMain")
