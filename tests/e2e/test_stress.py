"""What ptop writes to goes away or stalls. The ledger adds up, and the target is unharmed."""

import fcntl
import os
import select
import signal
import subprocess
import termios

import pytest

from attaching import EVERY_FAULT, NO_STACKS, Session, let_run, on_one_cpu, raised, send_line
from harness import PATIENCE, PTOP, function, report, started, wait_until, workload

pytestmark = pytest.mark.usefixtures("perf_events")

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def assert_losses_are_listed(profile):
    missing = profile["totals"]["lost"] + profile["totals"]["dropped"]
    assert sum(loss["count"] for loss in profile["losses"]) == missing


@pytest.mark.parametrize("hangup", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_closed_terminal_ends_the_screens_and_completes_the_recording(tmp_path, hangup):
    def take_terminal():
        signal.signal(signal.SIGHUP, hangup)
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    def shows_a_name():
        while select.select([outer], [], [], 0)[0]:
            shown.extend(os.read(outer, 65536))
        if shown:
            os.write(outer, b"\f")  # A repaint sends each name whole.
        return b"sixty" in shown

    saved, shown = tmp_path / "run.data", bytearray()
    outer, inner = os.openpty()
    options = dict.fromkeys(("stdin", "stdout", "stderr"), inner)
    options.update(env={**os.environ, "TERM": "vt100"}, preexec_fn=take_terminal)
    with workload("split") as target:
        with started(PTOP, "-p", target.pid, "-o", saved, **options) as screens:
            os.close(inner)
            wait_until(shows_a_name, "the first screen")
            os.close(outer)
            assert screens.wait(PATIENCE) == 0
        let_run(target, 0.02)
    profile = report("-i", saved)
    assert function(profile, "sixty")["total"] > 0
    assert "finalised" not in " ".join(profile["warnings"])


@pytest.mark.parametrize("command", [("report",), ("report", "--format", "json"), ("export",)])
def test_a_closed_pipe_ends_a_result_quietly(command):
    with started(PTOP, *command, "-i", "-", stdin=subprocess.PIPE, **PIPES) as process:
        process.stdout.close()
        process.stdin.write(b"thread;main;leaf 5\n")
        process.stdin.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")


@pytest.mark.threaded
def test_a_stalled_disk_holds_up_neither_the_target_nor_the_count():
    """A pipe that nobody reads blocks a write as a disk does."""
    faults = 100_000
    with workload("tasks", "faults", faults, stdin=subprocess.PIPE) as target:
        arguments = "record", "-p", target.pid, *EVERY_FAULT, "-o", "-"
        with started(PTOP, *arguments, **PIPES) as recorder:
            Session(recorder)
            send_line(target)
            assert target.wait(PATIENCE) == 0
            stream, errors = recorder.communicate(timeout=PATIENCE)
            assert recorder.returncode == 0, errors
    profile = report("-i", "-", input=stream, text=False)
    assert faults <= raised(profile) <= faults + 100
    assert_losses_are_listed(profile)


def test_a_lossy_run_of_200_threads_adds_up_and_reopens_the_same(tmp_path):
    saved, workers, faults = tmp_path / "run.data", 200, 50
    pinned = {"stdin": subprocess.PIPE, "preexec_fn": on_one_cpu}
    with workload("tasks", "crowd", 0, workers, faults, **pinned) as target:
        send_line(target)
        threads = workers + 2
        wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == threads, "the workers")
        arguments = "-p", target.pid, *EVERY_FAULT, *NO_STACKS, "-m", "64K", "-o", saved
        with started(PTOP, "--format", "json", *arguments, **PIPES) as process:
            session = Session(process)
            with session.stopped():
                send_line(target)
                assert target.wait(PATIENCE) == 0
            live = session.result(interrupt=False)
    assert len(live["threads"]) == threads
    assert live["totals"]["lost"] > 0 and raised(live) >= workers * faults
    assert_losses_are_listed(live)
    assert report("-i", saved) == live
