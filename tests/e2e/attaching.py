"""Holds a live ptop and its target at known points."""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import harness
from harness import WORKLOADS, wait_until

TASKS = WORKLOADS / "tasks"
NO_STACKS = ("--call-graph", "none")
EVERY_FAULT = ("-e", "minor-faults", "-c", 1)


def on_one_cpu():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def stat_fields(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def cpu_seconds(pid):
    return sum(map(int, stat_fields(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def let_run(target, seconds):
    goal = cpu_seconds(target.pid) + seconds
    wait_until(lambda: cpu_seconds(target.pid) >= goal, "the target to use its CPU time")


def send_line(target):
    target.stdin.write(b"\n")
    target.stdin.flush()


def total(profile, counter):
    return max(read["value"] for read in profile["reads"] if read["event"] == counter)


def raised(profile):
    return sum(profile["totals"][part] for part in ("samples", "lost", "dropped"))


class Session:
    """A live report whose events are open."""

    def __init__(self, process):
        self.process = process
        self.collector = wait_until(self.find_collector, "ptop to attach")

    def find_collector(self):
        assert self.process.poll() is None, self.process.stderr.read()
        for task in Path(f"/proc/{self.process.pid}/task").iterdir():
            with contextlib.suppress(OSError):
                if (task / "comm").read_text() == "ptop-collect\n":
                    return task

    def rounds(self):
        status = (self.collector / "status").read_text()
        return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1])

    def let_collect(self):
        goal = self.rounds() + 3
        wait_until(lambda: self.rounds() >= goal, "the rings to be emptied")

    @contextlib.contextmanager
    def stopped(self):
        self.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: ") T " in (self.collector / "stat").read_text(), "ptop to stop")
        yield
        self.process.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def stalled(self):
        with self.stopped():
            yield
        self.let_collect()

    def result(self, interrupt=True):
        if interrupt:
            self.process.send_signal(signal.SIGINT)
        output, errors = self.process.communicate(timeout=harness.PATIENCE)
        assert self.process.returncode == 0, errors
        return json.loads(output)


@contextlib.contextmanager
def attached(*arguments, **options):
    command = (harness.PTOP, "report", "--format", "json", *arguments)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with harness.started(*command, **pipes, **options) as process:
        yield Session(process)


def record_with_losses(path):
    """The ring overflows while the recorder is stopped. Gives what the recorder said."""
    with harness.workload("tasks", "faults", 20000, stdin=subprocess.PIPE) as target:
        options = "-p", target.pid, *EVERY_FAULT, *NO_STACKS, "-m", 1, "-o", path
        with harness.started(harness.PTOP, "record", *options, stderr=subprocess.PIPE) as recorder:
            with Session(recorder).stopped():
                target.stdin.close()
                target.wait()
            return recorder.communicate(timeout=harness.PATIENCE)[1].decode()
