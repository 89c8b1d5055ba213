"""Ranges, thread states, waits and findings, on the real kernel."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import WORKLOADS, function, need_root, ptop, report, wait_until, workload

pytestmark = pytest.mark.usefixtures("perf_events")


def record_phases(folder, *options, **how):
    """The recording, and what its sleeping thread measured for itself."""
    path = folder / "phases.data"
    program = how.pop("workload", WORKLOADS / "phases")
    command = ["record", "-e", "cpu-clock", "-F", 2000, "-o", path, *options, "--", program, 24]
    return path, json.loads(ptop(*command, **how).stdout)


@pytest.fixture(scope="module")
def phases(perf_events, tmp_path_factory):
    need_root()
    return record_phases(tmp_path_factory.mktemp("phases"), "--off-cpu")


def sleeper_of(profile):
    (row,) = [thread for thread in profile["threads"] if thread["name"] == "sleeper"]
    return row


def names(profile):
    return {row["name"] for row in profile["functions"]}


def kinds(profile):
    """How busy the machine is decides whether threads wait for a CPU."""
    return [finding["kind"] for finding in profile["findings"] if finding["kind"] != "preempted"]


def seconds(ns):
    return f"{ns // 10**9}.{ns % 10**9:09}"


def check_sleep(blocked_ns, truth):
    margin_ns = 0.06 * truth["lived_ns"]
    assert truth["asleep_ns"] - truth["doubtful_ns"] - margin_ns <= blocked_ns
    assert blocked_ns <= truth["asleep_ns"] + margin_ns


def is_asleep(task):
    return (task / "stat").read_text().rpartition(")")[2].split()[0] == "S"


def test_a_range_holds_only_its_own_phase(phases):
    path, _ = phases
    whole = report("-i", path)
    change = seconds(sleeper_of(whole)["started_ns"])
    first = report("-i", path, "--to", change)
    second = report("-i", path, "--from", change)
    assert function(first, "early")["self"] == function(whole, "early")["self"]
    assert function(second, "late")["self"] == function(whole, "late")["self"]
    assert "late" not in names(first) and "early" not in names(second)
    assert [thread["name"] for thread in first["threads"]] == ["phases"]
    assert first["totals"]["samples"] + second["totals"]["samples"] == whole["totals"]["samples"]
    for part in (whole, first, second):
        assert sum(cell["samples"] for cell in part["timeline"]) == part["events"][0]["samples"]


def test_a_sleeping_thread_is_blocked_where_it_sleeps(phases):
    path, truth = phases
    profile = report("-i", path, "--select", "off-cpu")
    sleeper = sleeper_of(profile)
    check_sleep(sleeper["blocked_ns"], truth)
    lived_ns = sleeper["exited_ns"] - sleeper["started_ns"]
    assert sleeper["on_cpu_ns"] + sleeper["off_cpu_ns"] == pytest.approx(lived_ns, rel=0.06)
    assert sleeper["hottest"] == "nap"
    (waits,) = [event for event in profile["events"] if event["name"] == "off-cpu"]
    check_sleep(function(profile, "nap")["total_percent"] / 100 * waits["period"], truth)
    text = ptop("report", "-i", path, "--select", "off-cpu").stdout
    assert "nap" in text.partition("Waits in\n")[2].partition("\n\n")[0].split()


def test_an_ordinary_user_sees_blocked_time(user):
    program = user.copy(WORKLOADS / "phases")
    path, truth = record_phases(user.folder, workload=program, program=user.ptop, **user.options)
    check_sleep(sleeper_of(report("-i", path))["blocked_ns"], truth)


def test_the_formats_agree(phases):
    path, _ = phases
    profile = report("-i", path)

    def table(view):
        text = ptop("report", "-i", path, "--view", view, "--format", "csv").stdout
        return list(csv.DictReader(io.StringIO(text)))

    for view, column in (("threads", "blocked_ns"), ("timeline", "samples")):
        assert [int(row[column]) for row in table(view)] == [row[column] for row in profile[view]]
    ledger = {row["name"]: row["value"] for row in table("overhead")}
    assert {name: int(ledger[name]) for name in profile["totals"]} == profile["totals"]
    titles = [row["title"] for row in profile["findings"]]
    assert [row["title"] for row in table("findings")] == titles
    for view, text in (
        ("overhead", f"{profile['totals']['samples']:,}"),
        ("threads", "sleeper"),
        ("timeline", " late"),
    ):
        assert text in ptop("report", "-i", path, "--view", view).stdout


def test_a_healthy_profile_has_no_findings():
    profile = report("-e", "cpu-clock", "-F", 400, "--", WORKLOADS / "split", 0.5)
    assert profile["totals"]["samples"] >= 100
    # What a sample costs is up to the machine.
    costly = (profile["overhead"]["target_percent"] or 0) > 10
    assert kinds(profile) == (["cost"] if costly else [])


def test_600_sleeping_threads_are_called_asleep():
    with workload("tasks", "crowd", 600, 0, 0, stdin=subprocess.PIPE) as target:
        tasks = list(Path(f"/proc/{target.pid}/task").iterdir())
        wait_until(lambda: all(map(is_asleep, tasks)), "every thread to sleep")
        profile = report("-p", target.pid, "--duration", 0.3)
    assert kinds(profile) == ["asleep"]
    assert "asleep" in " ".join(profile["warnings"])
    assert len(profile["threads"]) == 601
    for thread in profile["threads"]:
        assert (thread["samples"], thread["on_cpu_ns"], thread["preempted_ns"]) == (0, 0, 0)
        assert thread["blocked_ns"] > 0


def test_200_busy_threads_on_one_cpu_wait_for_it():
    cpu = min(os.sched_getaffinity(0))
    command = ["taskset", "-c", cpu, WORKLOADS / "tasks", "busy", 200, 0.003]
    profile = report("--call-graph", "none", "--", *command)
    workers = [thread for thread in profile["threads"] if thread["tid"] != thread["pid"]]
    assert len(workers) == 200
    running_ns = sum(thread["on_cpu_ns"] for thread in workers)
    assert 200 * 2_500_000 < running_ns < profile["duration_ns"]
    assert all(thread["preempted_ns"] > 0 for thread in workers)


def test_hidden_kernel_time_is_measured():
    copy = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=150", "status=none"]
    profile = report("-e", "cpu-clock:u", "--", *copy)
    assert profile["overhead"]["hidden_kernel_percent"] > 70
    assert "hidden-kernel" in kinds(profile)
    assert "was in the kernel" in " ".join(profile["warnings"])
