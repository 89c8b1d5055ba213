"""What only the capture on whole CPUs can do. kernel/tests shows that it keeps no bystander."""

import os
import re
import resource
import subprocess
import types

import pytest

from attaching import attached, cpu_seconds, let_run, on_one_cpu, raised, send_line
from harness import WORKLOADS, function, ptop, report, unavailable, workload

pytestmark = [pytest.mark.usefixtures("perf_events"), pytest.mark.capture("cpus")]

DEPTHS = WORKLOADS / "depths"
# At this rate a ring holds the whole run, so nothing is lost even if ptop gets no CPU.
SLOW_TIMER = ("-e", "cpu-clock", "-F", 99, "-m", "32M")
PIPED = {"stdin": subprocess.PIPE}


def children_of(pid):
    pids = subprocess.check_output(["pgrep", "-P", str(pid)]).split()
    return [types.SimpleNamespace(pid=int(child)) for child in pids]


def stacks_at_the_bottom(path):
    lines = ptop("export", "-i", path).stdout.splitlines()
    stacks = [line.rpartition(" ")[0].split(";")[1:] for line in lines if "at_the_bottom" in line]
    assert stacks
    return stacks


@pytest.mark.parametrize(
    "kib, frame_bytes, place",
    [
        (600, 2000, "main"),
        (600, 20000, "thread"),
        (300, 2000, "forked"),
        (1000, 1, "main"),
        (1000, 1, "thread"),
    ],
)
def test_a_deep_stack_keeps_every_frame(kib, frame_bytes, place, tmp_path):
    path = tmp_path / "deep.data"
    said = ptop("record", *SLOW_TIMER, "-o", path, "--", DEPTHS, 0.2, kib, frame_bytes, place)
    levels = int(re.search(r"levels (\d+)", said.stderr)[1])
    for stack in stacks_at_the_bottom(path):
        assert stack.count("descend") == levels
        assert "at_the_top" in stack and not stack[0].startswith("[")


@pytest.mark.parametrize("threads, ring", [(1, "4M"), (4, "4M"), (4, "256K")])
def test_no_stack_is_made_of_two(threads, ring, tmp_path):
    """Only what has changed of a stack is sent. With the small ring, some of that is lost."""
    path = tmp_path / "ways.data"
    options = "-e", "cpu-clock", "-F", 5000, "-m", ring, "-o", path
    ptop("record", *options, "--", WORKLOADS / "two-ways", 0.4 / threads, threads)
    lines = re.findall(r".*;after_(?:left|right)", ptop("export", "-i", path).stdout)
    assert {line.count("descend;") for line in lines} == {400}
    ways = {tuple(re.findall(r";(?:after_)?(left|right)\b", line)) for line in lines}
    assert ways == {("left", "left"), ("right", "right")}


def test_a_stack_past_the_limit_is_marked():
    profile = report(*SLOW_TIMER, "--", DEPTHS, 0.2, 1100, 2000)
    assert profile["stacks"]["truncated"] >= function(profile, "at_the_bottom")["total"] > 0


def test_a_stated_size_of_copy_holds():
    profile = report(*SLOW_TIMER, "--call-graph", "dwarf,8192", "--", DEPTHS, 0.2, 20, 200)
    assert profile["stacks"]["truncated"] >= function(profile, "at_the_bottom")["total"] > 0


@pytest.mark.statistical
def test_a_stack_on_the_heap_is_followed_as_it_deepens():
    profile = report(*SLOW_TIMER, "--", DEPTHS, 1.5, 300, 2000, "fiber")
    deep = function(profile, "at_the_bottom")["total"]
    assert function(profile, "at_the_top")["total"] > 0.8 * deep


def test_thread_local_data_is_not_copied():
    with workload("depths-with-data", 600, 1, 100, "thread") as target:
        with attached("-p", target.pid, *SLOW_TIMER) as session:
            for _ in range(4):
                session.let_collect()
            # A second's copies of it would fill the ring three times over.
            with session.stalled():
                let_run(target, 1)
            profile = session.result()
    assert profile["totals"]["lost"] == profile["stacks"]["truncated"] == 0


def test_time_on_a_new_cpu_before_its_sampler_opens_is_a_loss():
    others = sorted(os.sched_getaffinity(0))[1:]
    if not others:
        unavailable("needs two CPUs")
    with workload("split", preexec_fn=on_one_cpu) as target:
        with attached("-p", target.pid, "-e", "cpu-clock") as session:
            session.let_collect()
            with session.stalled():
                os.sched_setaffinity(target.pid, others[:1])
                before = cpu_seconds(target.pid)
                let_run(target, 0.5)
                missed = cpu_seconds(target.pid) - before
            profile = session.result()
    (loss,) = profile["losses"]
    assert loss["cpu"] == others[0] and loss["count"] >= 0.9 * 999 * missed
    (thread,) = profile["threads"]
    assert raised(profile) == pytest.approx(999 * thread["on_cpu_ns"] / 1e9, rel=0.1)


def test_a_flood_of_switches_loses_no_child_and_invents_no_time():
    script = f'"{WORKLOADS}/spawner" turns 600 & echo ready; read go; "{WORKLOADS}/split" 0.1; echo'
    with workload("/bin/sh", "-c", f"unset WORKLOAD_SAYS_READY; {script}", **PIPED) as shell:
        with attached("-p", shell.pid, *SLOW_TIMER) as session:
            session.let_collect()
            with session.stalled():
                (spawner,) = children_of(shell.pid)
                let_run(spawner, 1)
                os.sched_setaffinity(shell.pid, os.sched_getaffinity(spawner.pid))
                send_line(shell)
                shell.stdout.readline()
                let_run(spawner, 1)
            profile = session.result()
    assert any("context switches" in warning for warning in profile["warnings"])
    assert function(profile, "sixty")["self"] > 0
    (child,) = (thread for thread in profile["threads"] if thread["name"] == "split")
    assert child["exited_ns"] < profile["duration_ns"] - 0.9e9
    for thread in profile["threads"]:
        if thread["name"] == "spawner":
            assert thread["on_cpu_ns"] + thread["off_cpu_ns"] < profile["duration_ns"] - 1e9


def test_no_limit_on_descriptors_fails_where_threads_would_do():
    for limit in range(24, 44, 2):
        few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))}
        if not ptop("report", "--capture", "threads", "--", "true", status=None, **few).returncode:
            ptop("report", "--", "true", **few)


def descriptors_for(threads):
    with workload("tasks", "crowd", threads, 1, 1, stdin=subprocess.PIPE) as target:
        with attached("-v", "-p", target.pid) as session:
            session.let_collect()
            count = len(os.listdir(f"/proc/{session.process.pid}/fd"))
            send_line(target)
            assert len(session.result()["threads"]) > min(threads, 100)
    return count


def test_10000_threads_need_no_more_descriptors_than_one():
    # The measuring of the cost and the reading of /proc hold a few for a moment.
    assert descriptors_for(10000) <= descriptors_for(1) + 4


def test_nothing_is_opened_on_the_target():
    result = ptop("report", "-v", "--", "sh", "-c", "echo target $$ >&2")
    pid = re.search(r"^target (\d+)", result.stderr, re.MULTILINE)[1]
    assert " pid=-1 " in result.stderr and f" pid={pid} " not in result.stderr


def test_the_cost_to_other_programs_is_stated_apart():
    profile = report("--", WORKLOADS / "split", 0.3)
    assert (profile["capture"], profile["capture_reason"]) == ("cpus", None)
    assert profile["overhead"]["others_ns"] >= 0
    text = ptop("report", "--view", "overhead", "--", WORKLOADS / "split", 0.3).stdout
    assert "Cost to other programs" in text
