"""The two analysers of live screens, and downloads: nothing holds up unwinding and -o."""

import contextlib
import ctypes
import http.server
import json
import os
import re
import shlex
import signal
import subprocess
import threading
from pathlib import Path

import pytest

import harness
import screen
from naming import USER_TIME, build, build_id, hottest, names, remove_maps, tool
from naming import wait_for_recording, warnings

pytestmark = pytest.mark.threaded

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_ALL = 17, 0x4206, 0x4207, 0x40000000


def samples_in(recording):
    result = harness.ptop("report", "--format", "json", "-i", recording, status=None)
    return 0 if result.returncode else json.loads(result.stdout)["totals"]["samples"]


def wait_for_growth(recording):
    wanted = samples_in(recording) + 500
    harness.wait_until(lambda: samples_in(recording) >= wanted, "the recording to grow")


@contextlib.contextmanager
def frozen_thread(pid, name):
    """Stops one thread at a moment when it is in poll, and so holds no lock."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    (task,) = [task for task in tasks if (task / "comm").read_text() == name + "\n"]
    tid = int(task.name)
    poll = {"x86_64": "7", "aarch64": "73"}[os.uname().machine]

    def ptrace(request):
        return ctypes.CDLL(None).ptrace(request, tid, None, None)

    def freeze():
        if ptrace(PTRACE_SEIZE):
            harness.unavailable("ptrace is not allowed")
        ptrace(PTRACE_INTERRUPT)
        os.waitpid(tid, WAIT_ALL)
        return (task / "syscall").read_text().split()[0] == poll or ptrace(PTRACE_DETACH)

    harness.wait_until(freeze, f"{name} to wait")
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH)


def test_the_recording_grows_while_the_thread_of_the_queries_is_stuck(tmp_path):
    saved = tmp_path / "run.data"
    with harness.workload("split", 1000) as target, screen.terminal() as terminal:
        terminal.start(*USER_TIME, "-o", saved, "-p", target.pid)
        terminal.wait_for("sixty")
        with frozen_thread(terminal.pid(), "ptop-analyse"):
            wait_for_growth(saved)
        target.kill()
        shown = terminal.wait_for("exited")
        terminal.quit()
        said = terminal.wait_for("0 dropped by ptop")
    profile = harness.report("-i", saved)
    count = f"{profile['totals']['samples']:,} samples"
    assert count in shown and f"wrote {count}" in said
    assert hottest(profile)["name"] == "sixty"


def test_so_does_the_copy_of_a_stream(tmp_path):
    saved = tmp_path / "copy.data"
    with harness.workload("split", 1000) as target:
        record = [harness.PTOP, "record", *USER_TIME, "-o", "-", "-p", target.pid]
        before = shlex.join(map(str, record)) + " 2> /dev/null |"
        with screen.ptop("-i", "-", "-o", saved, before=before) as terminal:
            terminal.wait_for("sixty")
            with frozen_thread(terminal.pid(), "ptop-analyse"):
                wait_for_growth(saved)
            target.kill()
            terminal.wait_until(lambda text: f"{samples_in(saved):,} samples" in text, "all")
    assert hottest(harness.report("-i", saved))["name"] == "sixty"


@pytest.fixture
def stalled(tmp_path):
    """A stripped program, and a debuginfod on loopback that has its names but does not answer until
    `release` is set."""
    original = build(tmp_path / "original", "busy", "-g")
    tool("strip", "-o", tmp_path / "program", original)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            server.release.wait()
            body = original.read_bytes()
            with contextlib.suppress(ConnectionError):
                self.send_response(200 if build_id(original) in self.path else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.release = [], threading.Event()
        server.program = tmp_path / "program"
        server.variables = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
            "DEBUGINFOD_TIMEOUT": "100000",
            "no_proxy": "*",
        }
        server.shell = " ".join(f"{k}={shlex.quote(v)}" for k, v in server.variables.items())
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.release.set()
        server.shutdown()


def assert_all_named(profile):
    assert "busy" in names(profile)
    assert not [name for name in names(profile) if re.fullmatch(r"program\+0x\w+", name)]


def test_the_screens_go_on_during_a_download_and_then_have_its_names(stalled, tmp_path):
    saved = tmp_path / "run.data"
    with harness.workload(stalled.program, 1000) as target:
        arguments = [*USER_TIME, "--debuginfod", "-o", saved, "-p", target.pid]
        with screen.ptop(*arguments, before=stalled.shell) as terminal:
            terminal.wait_for("program+0x")
            harness.wait_until(lambda: stalled.asked, "a request")
            wait_for_growth(saved)
            stalled.release.set()
            terminal.wait_for("busy")
            terminal.wait_without("program+0x")
            wait_for_recording(saved, lambda profile: "busy" in names(profile), "names")
    assert_all_named(harness.report("-i", saved))
    assert len(stalled.asked) == len(set(stalled.asked))


def test_a_recording_gets_the_names_that_arrive_after_the_last_sample(stalled, tmp_path):
    saved = tmp_path / "run.data"
    with harness.workload(stalled.program, 1000) as target:
        command = [harness.PTOP, "record", *USER_TIME, "--debuginfod", "-o", saved]
        options = {"env": {**os.environ, **stalled.variables}, "stderr": subprocess.PIPE}
        with harness.started(*command, "-p", target.pid, text=True, **options) as recorder:
            wait_for_growth(saved)
            assert stalled.asked
            target.send_signal(signal.SIGSTOP)
            stalled.release.set()
            wait_for_recording(saved, lambda profile: "busy" in names(profile), "names")
            target.kill()
            assert recorder.wait(harness.PATIENCE) == 0
            assert "0 dropped by ptop" in recorder.stderr.read()
    assert_all_named(harness.report("-i", saved))


def test_so_does_that_of_a_target_that_ends_before_the_download(stalled, tmp_path):
    saved = tmp_path / "run.data"
    command = [harness.PTOP, "record", *USER_TIME, "--debuginfod", "-o", saved]
    environment = {**os.environ, **stalled.variables}
    with harness.workload(stalled.program, 1000) as target:
        with harness.started(*command, "-p", target.pid, env=environment) as recorder:
            wait_for_growth(saved)
            target.kill()
            target.wait()
            stalled.release.set()
            assert recorder.wait(harness.PATIENCE) == 0
    assert_all_named(harness.report("-i", saved))


def test_a_live_report_waits_for_a_server_that_answers_and_not_for_ever(stalled):
    arguments = [*USER_TIME, "--debuginfod", "--inline", "--", stalled.program, 0.2]
    environment = {**os.environ, **stalled.variables}
    profile = harness.report(*arguments, env=environment)
    assert "busy" not in names(profile) and "has not finished" in warnings(profile)
    stalled.release.set()
    profile = harness.report(*arguments, env=environment)
    assert_all_named(profile)
    assert "spin" in names(profile)


@pytest.mark.parametrize("live", [True, False])
def test_quitting_does_not_wait_for_a_download(stalled, tmp_path, live):
    with harness.workload(stalled.program, 1000) as target:
        source = ["-p", target.pid]
        if not live:
            harness.ptop("record", "-o", tmp_path / "run.data", "--duration", 0.5, *source)
            source = ["-i", tmp_path / "run.data"]
        with screen.ptop("--debuginfod", *source, before=stalled.shell):
            harness.wait_until(lambda: stalled.asked, "a request")


def test_the_screens_load_symbols_once_and_know_why_names_are_missing(stalled):
    with harness.workload(stalled.program, 1000) as target:
        with screen.terminal(width=200) as terminal:
            terminal.start("-v", *USER_TIME, "-p", target.pid, before="exec 2> log;")
            terminal.wait_for("program+0x")
            terminal.press("7")
            terminal.wait_for("program is stripped")
            terminal.quit()
            log = (terminal.folder / "log").read_text()
    assert len(re.findall(r"/program: \d+ symbols", log)) == 1


def test_a_late_jit_name_reaches_the_earlier_samples_on_the_screens():
    steps = ["wait", "=late_name", 1000]
    with harness.workload("jit", *steps, stdin=subprocess.PIPE) as target:
        try:
            with screen.ptop(*USER_TIME, "-p", target.pid, width=200) as terminal:
                terminal.wait_for("[unknown in jit]")
                terminal.press("7")
                terminal.wait_for(f"perf-{target.pid}.map is missing")
                terminal.press("1")
                target.stdin.write(b"x")
                target.stdin.flush()
                terminal.wait_for("late_name")
                terminal.wait_without("[unknown in jit]")
        finally:
            remove_maps(target.pid)


def test_the_screens_get_names_that_arrive_after_the_target_has_gone(stalled, tmp_path):
    saved = tmp_path / "run.data"
    with harness.workload(stalled.program, 1000) as target:
        arguments = [*USER_TIME, "--debuginfod", "-o", saved, "-p", target.pid]
        with screen.ptop(*arguments, before=stalled.shell) as terminal:
            terminal.wait_for("program+0x")
            target.kill()
            terminal.wait_for("exited")
            stalled.release.set()
            terminal.wait_for("busy")
    assert_all_named(harness.report("-i", saved))


def test_the_header_says_that_sampling_has_ended_while_a_download_goes_on(stalled):
    with harness.workload(stalled.program, 1000) as target:
        arguments = [*USER_TIME, "--debuginfod", "--duration", 0.5, "-p", target.pid]
        with screen.ptop(*arguments, before=stalled.shell) as terminal:
            assert "busy" not in terminal.wait_for("sampling ended")
            stalled.release.set()
            terminal.wait_for("busy")


def test_the_copy_of_a_stream_grows_during_a_download_and_then_has_its_names(stalled, tmp_path):
    saved = tmp_path / "copy.data"
    with harness.workload(stalled.program, 1000) as target:
        record = [harness.PTOP, "record", *USER_TIME, "-o", "-", "-p", target.pid]
        before = f"{shlex.join(map(str, record))} 2> /dev/null | {stalled.shell}"
        with screen.ptop("--debuginfod", "-i", "-", "-o", saved, before=before) as terminal:
            harness.wait_until(lambda: stalled.asked, "a request")
            wait_for_growth(saved)
            target.kill()
            terminal.wait_until(lambda text: f"{samples_in(saved):,} samples" in text, "all")
            stalled.release.set()
            terminal.wait_for("busy")
    assert_all_named(harness.report("-i", saved))
