"""A command gets one signal, and all the time that it needs."""

import contextlib
import json
import os
import resource
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

import harness
import screen
from harness import function, ptop, report, wait_until

pytestmark = pytest.mark.usefixtures("perf_events")

SHUTDOWN = harness.WORKLOADS / "shutdown"
WAITING = "Press Ctrl-C to kill"


def diary(folder, name="server"):
    return (folder / name).read_text().split() if (folder / name).exists() else []


def await_diary(folder, last, name="server"):
    wait_until(lambda: diary(folder, name)[-1:] == [last], f"{last} from {name}")


def as_from_a_terminal():
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


class Run:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    def said(self):
        return (self.folder / "errors").read_text()

    def await_words(self, words):
        wait_until(lambda: words in self.said() or self.process.poll() is not None, words)
        assert words in self.said()

    def finish(self, status=0):
        """Lets the command finish, once ptop has said that it waits."""
        self.await_words(WAITING)
        assert self.process.poll() is None
        (self.folder / "go").touch()
        assert self.process.wait(harness.PATIENCE) == status, self.said()


@contextlib.contextmanager
def running(folder, *arguments, ready=("server",), **options):
    options = {"cwd": folder, "preexec_fn": as_from_a_terminal, **options}
    with open(folder / "errors", "w") as errors, open(folder / "result", "w") as result:
        options = {"stdout": result, "stderr": errors, **options}
        with harness.started(harness.PTOP, *arguments, **options) as process:
            for name in ready:
                wait_until(lambda: diary(folder, name), f"{name} to start")
            yield Run(process, folder)


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["ptop", "group"])
def test_a_signal_reaches_the_command_once_and_the_recording_is_safe(tmp_path, send, name):
    with running(tmp_path, "record", "--", SHUTDOWN, "server") as run:
        send(run.process.pid, signal.Signals[f"SIG{name}"])
        run.await_words(WAITING)
        assert "finalised" not in str(report("-i", tmp_path / "perf.data")["warnings"])
        run.process.terminate()
        run.finish()
    assert diary(tmp_path) == ["ready", name if send is os.killpg else "TERM", "saved"]


@pytest.mark.parametrize("command", [("report", "--format", "json"), ("export",)])
def test_after_the_duration_the_result_comes_first(tmp_path, command):
    with running(tmp_path, *command, "--duration", 1, "--", SHUTDOWN, "server") as run:
        run.await_words("waiting for shutdown")
        assert "serve" in (tmp_path / "result").read_text()
        run.finish()
    assert diary(tmp_path) == ["ready", "TERM", "saved"]


@pytest.mark.threaded
def test_a_further_ctrl_c_kills_the_whole_family(tmp_path):
    with running(tmp_path, "record", "--", SHUTDOWN, "server", "relay", ready=["worker"]) as run:
        run.process.send_signal(signal.SIGINT)
        run.await_words(WAITING)
        run.process.send_signal(signal.SIGINT)
        assert run.process.wait(harness.PATIENCE) == 0 and "killing shutdown" in run.said()
        with pytest.raises(ProcessLookupError):
            os.killpg(run.process.pid, 0)
    assert diary(tmp_path, "worker") == ["ready", "TERM"]


def test_ctrl_c_is_no_failure_even_if_the_command_dies_first(tmp_path):
    command = ["sh", "-c", "echo $$ > server; exec sleep 1000"]
    with running(tmp_path, "record", "--", *command) as run:
        run.process.send_signal(signal.SIGSTOP)
        os.killpg(run.process.pid, signal.SIGINT)
        status = Path(f"/proc/{diary(tmp_path)[0]}/status")
        wait_until(lambda: "zombie" in status.read_text(), "the command to die")
        run.process.send_signal(signal.SIGCONT)
        assert run.process.wait(harness.PATIENCE) == 0


def test_timeout_signals_twice_and_kills_nothing(tmp_path):
    with running(tmp_path, "record", "--", SHUTDOWN, "server") as run:
        os.kill(run.process.pid, signal.SIGINT)
        os.killpg(run.process.pid, signal.SIGINT)
        run.finish()
    assert diary(tmp_path) == ["ready", "INT", "saved"]


def test_a_signal_by_ptops_name_does_not_pass_for_one_to_the_group(tmp_path):
    with running(tmp_path, "record", "--", SHUTDOWN, "server") as run:
        session = ["pgrep", "-s", str(run.process.pid), "-f", f"^{harness.PTOP}"]
        wait_until(lambda: len(subprocess.check_output(session).split()) == 1, "one ptop")
        run.process.send_signal(signal.SIGINT)
        run.finish()
    assert diary(tmp_path) == ["ready", "TERM", "saved"]


WORKER = f"{SHUTDOWN} worker"
PARENTS = {
    "shell": ("sh", "-c", f"{WORKER}; :"),
    "nested shells": ("sh", "-c", f"bash -c '{WORKER}; :'; :"),
    "background job": ("sh", "-c", f"{WORKER} & wait"),
    "exit trap": ("bash", "-c", f"trap : EXIT; {WORKER}; :"),
    "deferred trap": ("sh", "-c", f"trap : TERM; {WORKER}; :"),
    "relaying trap": ("sh", "-c", f"trap 'kill $!; wait' TERM; {WORKER} & wait"),
    "make": ("make", "-f", "/dev/null", "--eval", f"all:; {WORKER}; :"),
    "server": (SHUTDOWN, "server", "relay"),
    "server that leaves": (SHUTDOWN, "server", "relay-and-leave"),
}


def as_in_the_background():
    for number in signal.SIGINT, signal.SIGQUIT:
        signal.signal(number, signal.SIG_IGN)


@pytest.mark.parametrize("start", [as_from_a_terminal, as_in_the_background])
@pytest.mark.parametrize("parent", PARENTS)
def test_a_child_gets_one_signal_whether_or_not_its_parent_passes_it_on(tmp_path, parent, start):
    harness.need_program(PARENTS[parent][0])
    command = PARENTS[parent]
    with running(tmp_path, "record", "--", *command, ready=["worker"], preexec_fn=start) as run:
        run.process.terminate()
        await_diary(tmp_path, "TERM", "worker")
        run.finish()
    assert diary(tmp_path, "worker") == ["ready", "TERM", "saved"]


def test_a_child_whose_parent_took_the_signal_and_left_is_told_in_the_end(tmp_path):
    script = f"trap exit TERM; {WORKER} & wait"
    with running(tmp_path, "record", "--", "sh", "-c", script, ready=["worker"]) as run:
        run.process.terminate()
        run.await_words("with SIGTERM after")
        await_diary(tmp_path, "TERM", "worker")
        run.finish()
    assert diary(tmp_path, "worker") == ["ready", "TERM", "saved"]


def test_a_pipeline_ends_from_its_start_so_that_no_output_is_lost(tmp_path):
    script = f"SHUTDOWN_TALKS=1 {WORKER} | (touch reading; exec cat) > log; :"
    with running(tmp_path, "record", "--", "sh", "-c", script, ready=["worker"]) as run:
        wait_until((tmp_path / "reading").exists, "the reader")
        run.process.terminate()
        run.finish()
    assert diary(tmp_path, "worker") == ["ready", "TERM", "saved"]
    assert "row 2999" in (tmp_path / "log").read_text()


def test_a_daemon_that_the_command_started_is_named_and_left(tmp_path):
    script = f"setsid -f sh -c 'echo $$ > pid; exec {WORKER}'; exec {SHUTDOWN} server"
    with running(tmp_path, "record", "--", "sh", "-c", script, ready=["worker", "server"]) as run:
        try:
            run.process.terminate()
            run.finish()
            assert "has left shutdown" in run.said() and diary(tmp_path, "worker") == ["ready"]
        finally:
            os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)


def test_ctrl_c_waits_for_the_child_of_a_shell_and_ends_jobs_that_ignore_it(tmp_path):
    script = f"sleep 999 & {WORKER}; :"
    with running(tmp_path, "record", "--", "sh", "-c", script, ready=["worker"]) as run:
        os.killpg(run.process.pid, signal.SIGINT)
        run.await_words(WAITING)
        (tmp_path / "go").touch()
        assert run.process.wait(harness.PATIENCE) in (0, 128 + signal.SIGINT)
        with pytest.raises(ProcessLookupError):
            os.killpg(run.process.pid, 0)
    assert diary(tmp_path, "worker") == ["ready", "INT", "saved"]


def test_a_command_outside_the_group_is_told_by_ptop(tmp_path):
    with running(tmp_path, "record", "--", "setsid", SHUTDOWN, "server") as run:
        try:
            os.killpg(run.process.pid, signal.SIGINT)
            run.finish()
        finally:
            (tmp_path / "go").touch()
    assert diary(tmp_path) == ["ready", "TERM", "saved"]


def test_what_a_command_leaves_behind_by_itself_is_named_and_left(tmp_path):
    script = f"{WORKER} & until [ -s worker ]; do sleep 0.01; done; exit 3"
    with running(tmp_path, "record", "--", "sh", "-c", script, ready=["worker"]) as run:
        assert run.process.wait(harness.PATIENCE) == 3
        assert "has left shutdown" in run.said() and diary(tmp_path, "worker") == ["ready"]


@pytest.mark.threaded
def test_an_orphan_that_exits_is_reaped_at_once():
    script = "pid=$(sleep 0.05 >&- & echo $!); while kill -0 $pid; do sleep 0.01; done"
    assert "has left" not in ptop("report", "--", "sh", "-c", script).stderr


def small_files():
    as_from_a_terminal()
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


@pytest.mark.parametrize("cause", ["disk is full", "File too large", "Broken pipe"])
def test_a_recording_that_fails_says_so_at_once_and_spares_the_command(tmp_path, cause):
    place = {"disk is full": "/dev/full", "Broken pipe": "-"}.get(cause, "perf.data")
    options = {"stdout": subprocess.PIPE, "preexec_fn": small_files}
    with running(tmp_path, "record", "-o", place, "--", SHUTDOWN, "server", **options) as run:
        run.process.stdout.close()
        run.await_words("which runs on")
        assert run.said().count(cause) == 1 and diary(tmp_path) == ["ready"]
        run.process.terminate()
        run.finish(status=1)
    assert diary(tmp_path) == ["ready", "TERM", "saved"]


def test_a_report_outlasts_its_recording():
    command = ("--", harness.WORKLOADS / "split", 0.3)
    result = ptop("--format", "json", "-o", "/dev/full", *command, status=1)
    assert function(json.loads(result.stdout), "ten")["self"] > 0


@pytest.mark.parametrize("key, name", [("q", "TERM"), ("C-c", "INT")])
def test_the_screens_keep_reading_a_command_that_is_shutting_down(key, name):
    with screen.terminal() as terminal:
        terminal.start("--", SHUTDOWN, "server", before="SHUTDOWN_TALKS=1")
        terminal.wait_for("serve", " quit")
        terminal.press(key)
        terminal.wait_for("saving row 2999", WAITING)
        assert terminal.ask("pane_title") != "title"
        (terminal.folder / "go").touch()
        assert terminal.wait_for_exit() == 0
        assert diary(terminal.folder) == ["ready", name, "saved"]


def test_a_terminal_that_closes_sends_one_signal(tmp_path):
    with screen.terminal() as terminal:
        command = shlex.join(map(str, [harness.PTOP, "-o", "run.data", "--", SHUTDOWN, "server"]))
        terminal.press(f"cd {tmp_path}; exec {command}", "Enter")
        terminal.wait_for("serve", " quit")
        pid = terminal.ask("pane_pid")
    try:
        await_diary(tmp_path, "TERM")
        assert function(report("-i", tmp_path / "run.data"), "serve")["self"] > 0
    finally:
        (tmp_path / "go").touch()
    stat = Path(f"/proc/{pid}/stat")
    with contextlib.suppress(OSError):
        wait_until(lambda: ") Z " in stat.read_text(), "ptop to exit")
    assert diary(tmp_path) == ["ready", "TERM", "saved"]


def test_the_screens_go_on_when_the_disk_is_full():
    with screen.terminal(80, 24) as terminal:
        (terminal.folder / "go").touch()
        terminal.start("-o", "/dev/full", "--", SHUTDOWN, "server")
        terminal.wait_for("disk is full")
        terminal.press("1")
        terminal.wait_for("recording stopped", "live", "serve")
        assert diary(terminal.folder) == ["ready"]
        terminal.press("q")
        assert terminal.wait_for_exit() == 1
