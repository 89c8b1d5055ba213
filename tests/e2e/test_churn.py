"""Shares and cost where threads and children come and go."""

import gzip
import json
import os
import re
import subprocess

import pytest

from attaching import attached, send_line
from harness import WORKLOADS, function, ptop, report, unavailable, workload

pytestmark = pytest.mark.usefixtures("perf_events")

SPAWNER = WORKLOADS / "spawner"
# A guard is the only event that is opened on no CPU in particular once the run has begun.
GUARD = re.compile(r"perf_event_open type=1 config=0x9 .* pid=[1-9]\d* cpu=-1 .*: opened")


def kernel_version():
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))


def check_shares(profile, said):
    truth = re.search(r"own_work (\S+) last_work (\S+) all (\S+)", said)
    own, last, whole = map(float, truth.groups())
    for name, seconds in ("own_work", own), ("last_work", last):
        # A thread's clock includes the interrupts that it takes, and so does the total.
        share = function(profile, name)["total_percent"]
        assert share == pytest.approx(100 * seconds / whole, abs=5), name
    if profile["capture"] == "cpus":
        assert "[unsampled]" not in [row["name"] for row in profile["functions"]]
        return
    unsampled = function(profile, "[unsampled]")
    assert (unsampled["self"], unsampled["object"]) == (0, "[unsampled]")
    assert "unsampled" in [finding["kind"] for finding in profile["findings"]]
    assert "[unsampled]" not in [row["name"] for row in profile["pages"]["code"]["objects"]]


def run(*arguments, **options):
    result = ptop("report", "--format", "json", *arguments, **options)
    return json.loads(result.stdout), result.stderr


@pytest.mark.statistical
@pytest.mark.parametrize("mode", ["threads", "children", "worker", "beside", "relay", "lasting"])
def test_a_thread_keeps_its_share_among_brief_ones(mode, perf_events):
    if mode == "relay" and perf_events == "threads" and kernel_version() < (6, 12):
        unavailable("threads that are brief themselves need the guard of Linux 6.12")
    check_shares(*run("--", SPAWNER, mode, 1))


@pytest.mark.statistical
@pytest.mark.parametrize("mode", ["threads", "children"])
def test_an_ordinary_user_gets_the_same_shares(user, mode):
    check_shares(*run("--", user.copy(SPAWNER), mode, 1, program=user.ptop, **user.options))


@pytest.mark.statistical
@pytest.mark.capture("cpus")
def test_threads_that_live_300_us_get_their_share():
    profile, said = run("-F", 3001, "--", SPAWNER, "longer", 1)
    whole, jobs = map(float, re.search(r"all (\S+) job_work (\S+)", said).groups())
    share = function(profile, "job_work")["total_percent"]
    assert share == pytest.approx(100 * jobs / whole, abs=3)


@pytest.mark.statistical
def test_the_freeing_of_a_childs_memory_counts():
    profile, said = run("-e", "cpu-clock", "--", SPAWNER, "heavy", 0.5)
    own, whole = map(float, re.search(r"own_work (\S+) .* all (\S+)", said).groups())
    share = function(profile, "own_work")["self_percent"]
    assert share == pytest.approx(100 * own / whole, abs=3)


@pytest.mark.statistical
def test_children_that_nobody_waits_for_count(user):
    command = ["--", user.copy(SPAWNER), "unreaped", 0.5]
    profile, said = run("-e", "cpu-clock", *command, program=user.ptop, **user.options)
    own, parent = map(float, re.search(r"own_work (\S+) .* all (\S+)", said).groups())
    # The jobs are a quarter of own_work, and starting each child takes more.
    assert function(profile, "own_work")["self_percent"] < 100 * own / (parent + own / 4)


@pytest.mark.statistical
def test_a_scripts_brief_programs_keep_their_shares():
    loop = 'for turn in $(seq 8); do "$0" threads 0.06; done'
    profile, said = run("--", "sh", "-c", loop, SPAWNER)
    runs = re.findall(r"own_work (\S+) .* all (\S+)", said)
    own, whole = (sum(map(float, column)) for column in zip(*runs))
    share = function(profile, "own_work")["self_percent"]
    assert share == pytest.approx(100 * own / whole, abs=7)


@pytest.mark.statistical
@pytest.mark.threaded
def test_shares_after_an_attach():
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with workload("spawner", "worker", 1, **pipes) as target, attached("-p", target.pid) as session:
        send_line(target)
        said = target.stderr.readline().decode()
        check_shares(session.result(interrupt=False), said)


@pytest.mark.capture("threads")
def test_only_threads_that_start_brief_ones_are_guarded():
    assert GUARD.search(ptop("report", "-v", "--", SPAWNER, "threads", 0.2).stderr)
    assert not GUARD.search(ptop("report", "-v", "--", SPAWNER, "turns", 0.2).stderr)


@pytest.mark.statistical
def test_a_steady_program_has_no_unsampled_row():
    profile = report("--", WORKLOADS / "split", 1)
    assert "[unsampled]" not in [row["name"] for row in profile["functions"]]


@pytest.mark.statistical
def test_the_kernels_time_is_unsampled_for_an_ordinary_user(user):
    copy = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=150", "status=none"]
    profile = report("--", *copy, program=user.ptop, **user.options)
    if not profile["overhead"]["hidden_kernel_percent"]:
        pytest.skip("this machine lets every user sample the kernel")
    assert function(profile, "[unsampled]")["self_percent"] > 85
    chosen = report("-e", "cpu-clock:u", "--", *copy, program=user.ptop, **user.options)
    assert "[unsampled]" not in [row["name"] for row in chosen["functions"]]


@pytest.mark.capture("threads")
def test_unsampled_time_is_saved_and_exported(tmp_path):
    recording = tmp_path / "jobs.data"
    ptop("record", "-e", "cpu-clock", "-o", recording, "--", SPAWNER, "jobs", 0.5)
    profile = report("-i", recording)
    share = function(profile, "[unsampled]")["self_percent"]
    assert share > 40
    assert sum(row["self"] for row in profile["functions"]) == profile["totals"]["samples"]
    for kind in "svg", "pprof", "order", "pages-svg":
        ptop("export", "-i", recording, "--format", kind, "-o", tmp_path / kind)
    assert b"[unsampled]" in gzip.decompress((tmp_path / "pprof").read_bytes())
    assert "[unsampled]" in (tmp_path / "svg").read_text()
    assert "unsampled" not in (tmp_path / "order").read_text()
    lines = [line.rsplit(" ", 1) for line in ptop("export", "-i", recording).stdout.splitlines()]
    folded = sum(float(count) for stack, count in lines if stack.endswith(";[unsampled]"))
    assert 100 * folded / sum(float(count) for _, count in lines) == pytest.approx(share, abs=1)


def test_each_birth_is_counted_and_priced(perf_events):
    result = ptop("report", "--format", "json", "-v", "--", SPAWNER, "jobs", 0.5)
    profile = json.loads(result.stdout)
    overhead = profile["overhead"]
    births = overhead["target_parts"]["births"]
    assert births["count"] == len(profile["threads"]) - 1 > 500
    assert births["ns"] == births["estimated_ns"] > 0
    parts = sum(part["percent"] or 0 for part in overhead["target_parts"].values())
    assert overhead["target_percent"] == pytest.approx(min(parts, 100), abs=0.1)
    if perf_events == "cpus":
        return
    # The target got these before it started: those of each CPU, and the counters.
    carried = re.findall(r"perf_event_open .* pid=(\d+) .*: opened", result.stderr)
    count = carried.count(str(profile["threads"][0]["pid"])) - len(GUARD.findall(result.stderr))
    assert f"one birth with {count} events" in result.stderr
