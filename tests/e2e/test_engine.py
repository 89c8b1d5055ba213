"""Attaching, following, losing and limits, on the real kernel."""

import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

import harness
from attaching import (
    EVERY_FAULT,
    NO_STACKS,
    TASKS,
    attached,
    cpu_seconds,
    let_run,
    on_one_cpu,
    raised,
    send_line,
    stat_fields,
    total,
)
from harness import WORKLOADS, function, ptop, report, wait_until, workload

pytestmark = pytest.mark.usefixtures("perf_events")

# A hardware event has to find its period in each new thread, so it gives brief ones no fixed count.
TIMER = ("-e", "cpu-clock")
CPUS = os.cpu_count()
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def limit(kind, soft, hard=None):
    return lambda: resource.setrlimit(kind, (soft, hard or resource.getrlimit(kind)[1]))


@pytest.mark.threaded
def test_attaches_every_time_under_churn():
    with workload("tasks", "churn", 200) as target:
        for _ in range(10):
            with attached("-p", target.pid, *TIMER, "-F", 4000, *NO_STACKS) as session:
                let_run(target, 0.03)
                assert function(session.result(), "brief_worker")["self"] > 0
        assert target.poll() is None


def test_2000_threads_under_a_soft_limit_are_each_sampled_once():
    workers, faults = 200, 50
    with workload("tasks", "crowd", 2000, workers, faults, stdin=subprocess.PIPE) as target:
        send_line(target)
        few = limit(resource.RLIMIT_NOFILE, 1024)
        with attached("-p", target.pid, *EVERY_FAULT, *NO_STACKS, preexec_fn=few) as session:
            rings = Path(f"/proc/{session.process.pid}/maps").read_text().count("[perf_event]")
            send_line(target)
            profile = session.result(interrupt=False)
    # The calibration has a ring for a moment.
    assert CPUS <= rings <= CPUS + 1
    assert profile["totals"]["lost"] == 0
    assert 0 <= function(profile, "take_faults")["self"] - workers * faults < faults
    busy = [thread for thread in profile["threads"] if thread["samples"] >= faults]
    assert len([thread for thread in busy if thread["name"] == "worker"]) == workers


def test_a_child_born_after_the_attach_is_followed():
    script = f"read line; {TASKS} faults 500; true"
    with harness.started("sh", "-c", script, stdin=subprocess.PIPE) as target:
        with attached("-p", target.pid, *EVERY_FAULT, *NO_STACKS, "-m", "1M") as session:
            send_line(target)
            profile = session.result(interrupt=False)
    assert function(profile, "take_faults")["self"] >= 500


def test_56_threads_have_each_mapping_recorded_once():
    with workload("tasks", "crowd", 55, 0, 0, stdin=subprocess.PIPE) as target:
        maps = Path(f"/proc/{target.pid}/maps").read_text()
        stream = ptop("record", "-p", target.pid, "--duration", 0.05, "-o", "-", text=False).stdout
    starts, position = [], 16
    while position < len(stream):
        kind, size = struct.unpack_from("<I2xH", stream, position)
        if kind in (1, 10):
            starts += struct.unpack_from("<Q", stream, position + 16)
        position += size
    code = [int(start, 16) for start in re.findall(r"^(\w+)-\w+ r-xp", maps, re.MULTILINE)]
    assert {starts.count(start) for start in code} == {1}


def test_idle_threads_are_not_shown_as_busy():
    with workload("tasks", "churn", 600) as target:
        tasks = sorted(int(task) for task in os.listdir(f"/proc/{target.pid}/task"))
        asleep = [tid for tid in tasks if tid != target.pid]
        with attached("-p", target.pid, *TIMER, *NO_STACKS) as session:
            let_run(target, 0.1)
            alive = {int(task) for task in os.listdir(f"/proc/{target.pid}/task")}
            profile = session.result()
    idle = alive.intersection(asleep)
    rows = [thread for thread in profile["threads"] if thread["tid"] in idle]
    assert len(rows) >= 600
    assert sum(row["samples"] for row in rows) < profile["totals"]["samples"] / 4


def test_every_one_of_200_busy_threads_appears():
    profile = report(*TIMER, "-F", 4000, *NO_STACKS, "--", TASKS, "busy", 200, 0.004)
    assert len(profile["threads"]) == 201
    assert function(profile, "busy_worker")["self"] > 1000


def test_a_thread_or_a_name_picks_the_target(tmp_path):
    program = Path(shutil.copy(TASKS, tmp_path / f"a-name-too-long-{os.getpid()}"))
    with workload(program, "busy", 2, 600) as target:
        folder = f"/proc/{target.pid}/task"
        wait_until(lambda: len(os.listdir(folder)) == 3, "the threads")
        workers = {int(tid) for tid in os.listdir(folder)} - {target.pid}
        for chosen, expected in (
            (("-t", min(workers)), {min(workers)}),
            (("-p", program.name), workers),
            (("-p", f"{target.pid} {target.pid},{min(workers)}"), workers),
        ):
            with attached(*chosen, *NO_STACKS) as session:
                let_run(target, 0.2)
                profile = session.result()
            sampled = {row["tid"] for row in profile["threads"] if row["samples"]}
            assert sampled - {target.pid} <= expected
            assert profile["functions"][0]["name"] == "busy_worker"


@pytest.mark.threaded
def test_kept_lost_and_dropped_add_up_to_the_truth():
    profile = report(*EVERY_FAULT, "-m", 1, "--", TASKS, "faults", 200_000)
    # Starting the program takes a few dozen more.
    assert 200_000 <= raised(profile) <= min(total(profile, "page-faults"), 200_300)
    missing = profile["totals"]["lost"] + profile["totals"]["dropped"]
    assert sum(loss["count"] for loss in profile["losses"]) == missing


def test_loss_at_the_end_of_the_run_is_counted():
    with workload("tasks", "faults", 20_000, stdin=subprocess.PIPE) as target:
        with attached("-p", target.pid, *EVERY_FAULT, "-m", 1) as session:
            with session.stopped():
                send_line(target)
                target.wait(harness.PATIENCE)
            profile = session.result(interrupt=False)
    assert 20_000 <= raised(profile) <= 20_100
    assert profile["totals"]["lost"] > 19_000


def test_a_stall_is_one_loss_whose_interval_matches_its_count():
    rate = 2000
    with workload("split", preexec_fn=on_one_cpu) as target:
        with attached("-p", target.pid, "-e", "cpu-clock", "-F", rate, "-m", "128K") as session:
            session.let_collect()
            began, before = time.monotonic(), cpu_seconds(target.pid)
            with session.stalled():
                let_run(target, 1)
            lasted, used = time.monotonic() - began, cpu_seconds(target.pid) - before
            profile = session.result()
    loss = max(profile["losses"], key=lambda loss: loss["count"])
    seconds = (loss["to_ns"] - loss["from_ns"]) / 1e9
    assert 0.6 * rate < loss["count"] < 1.5 * used * rate
    assert loss["count"] / rate <= 1.02 * seconds and seconds <= lasted + 0.5
    assert loss["cpu"] == min(os.sched_getaffinity(0))


def test_mappings_are_read_again_after_a_loss():
    events = ("-e", "cpu-clock,minor-faults/period=1/", "-m", "64K", *NO_STACKS)
    pinned = {"stdin": subprocess.PIPE, "preexec_fn": on_one_cpu}
    with workload("tasks", "late", "libm.so.6", **pinned) as target:
        with attached("-p", target.pid, *events) as session:
            session.let_collect()
            with session.stalled():
                send_line(target)
                assert target.stdout.readline() == b"ready\n"
            let_run(target, 0.4)
            profile = session.result()
    assert any("Mappings were read again" in warning for warning in profile["warnings"])
    assert sum(row["self"] for row in profile["functions"] if row["object"] == "libm.so.6") > 20


@pytest.mark.threaded
@pytest.mark.parametrize("mode, count", [(("children", 300, 10), 300), (("execs", 100), 100)])
def test_fork_storms_and_exec_loops_keep_names_and_totals(mode, count):
    profile = report(*EVERY_FAULT, *NO_STACKS, "-m", "8M", "--", TASKS, *mode)
    assert profile["totals"]["lost"] == 0
    assert function(profile, "take_faults")["self"] >= count * 10
    assert 0.9 < raised(profile) / total(profile, "page-faults") <= 1


def test_children_too_brief_to_sample_are_pointed_out_and_keep_their_time(perf_events):
    profile = report("-e", "cpu-clock:u", "-F", 20, *NO_STACKS, "--", TASKS, "children", 120, 1)
    # A CPU's timer runs on from one child to the next.
    pointed_out = any("exit within a sampling period" in text for text in profile["warnings"])
    assert pointed_out == (perf_events == "threads")
    exits = [read for read in profile["reads"] if not read["polled"]]
    running = {thread["tid"]: thread["on_cpu_ns"] for thread in profile["threads"]}
    assert len({read["tid"] for read in exits}) == len(exits) == 120
    assert all(read["value"] == running[read["tid"]] for read in exits)


def test_the_kernel_counts_children_on_request():
    profile = report("--stat", "-e", "cpu-clock", *NO_STACKS, "--", TASKS, "children", 20, 1)
    # Linux 6.1 to 6.12 send no READ records.
    exits = [read for read in profile["reads"] if not read["polled"]]
    assert len({read["tid"] for read in exits}) == len(exits) <= 20
    assert sum(read["value"] for read in exits) < 1.5 * total(profile, "task-clock")


def test_an_ordinary_users_counters_are_right(user):
    script = "./tasks children 20 500; ./tasks naps 50"
    user.copy(TASKS)
    profile = report(*NO_STACKS, "--", "sh", "-c", script, program=user.ptop, **user.options)
    assert 10_000 <= total(profile, "page-faults") < 15_000
    assert total(profile, "context-switches") >= 25
    assert total(profile, "task-clock") > 0
    hidden = f"Kernel time is hidden: perf_event_paranoid is {PARANOID}."
    assert (PARANOID >= 2) == any(hidden in warning for warning in profile["warnings"])


def test_the_cost_of_a_sample_is_measured_again_during_the_run():
    options = ["-v", "-e", "cpu-clock:u", "--max-overhead", 50]
    log = ptop("report", *options, "--", WORKLOADS / "split", 1.5).stderr
    assert log.count("ptop: cost: cpu-clock") >= 2


def test_a_budget_that_was_missed_is_admitted():
    budget = ["--max-overhead", 0.001]
    profile = report(*EVERY_FAULT, *NO_STACKS, *budget, "--", TASKS, "faults", 300000)
    said = " ".join(profile["warnings"])
    assert "went over --max-overhead 0.001" in said or "could not be measured" in said


def test_a_budget_lowers_the_rate_of_a_child_and_keeps_the_weights():
    script = f"{TASKS} faults 300000; true"
    profile = report(*EVERY_FAULT, *NO_STACKS, "--max-overhead", 1, "--", "sh", "-c", script)
    said = " ".join(profile["warnings"])
    if "could not be measured" in said:
        assert raised(profile) >= 300_000
        return
    assert "The rate of minor-faults was lowered" in said
    assert raised(profile) < 280_000
    (event,) = profile["events"]
    assert event["samples"] < event["period"] <= 301_000


def test_off_cpu_shows_where_a_thread_was_already_waiting():
    harness.need_root()
    with workload("tasks", "faults", 1, stdin=subprocess.PIPE) as target:
        wait_until(lambda: stat_fields(target.pid)[0] == "S", "the target to sleep")
        profile = report("-p", target.pid, "--off-cpu", "--select", "off-cpu", "--duration", 0.1)
    assert function(profile, "main")["total_percent"] > 99


def test_little_locked_memory_gives_a_smaller_ring(user):
    little = limit(resource.RLIMIT_MEMLOCK, 32 * 1024 * CPUS, 32 * 1024 * CPUS)
    command = ("--", user.copy(WORKLOADS / "split"), 0.1)
    profile = report(*command, program=user.ptop, preexec_fn=little, **user.options)
    warned = any("ulimit -l` to" in warning for warning in profile["warnings"])
    assert warned == (profile["totals"]["lost"] > 0)
    assert profile["overhead"]["target_percent"] > 0
    assert raised(profile) > 20


def test_few_descriptors_give_less_detail_and_then_a_remedy(user):
    with workload(user.copy(TASKS), "churn", 100, **user.options) as target:
        arguments = ("-p", target.pid, "--duration", 0.05, *NO_STACKS)
        options = {"program": user.ptop, **user.options}
        tight = limit(resource.RLIMIT_NOFILE, 64, 105 * CPUS + 80)
        profile = report(*arguments, preexec_fn=tight, **options)
        assert any("Descriptors are short" in warning for warning in profile["warnings"])
        assert {"task-clock", "page-faults"} <= {read["event"] for read in profile["reads"]}
        too_few = limit(resource.RLIMIT_NOFILE, 64, 64)
        refused = ptop("report", *arguments, status=1, preexec_fn=too_few, **options)
        assert "ulimit -n" in refused.stderr
        assert target.poll() is None


def test_a_command_starts_as_it_would_without_ptop(tmp_path):
    script = "ulimit -Sn; ulimit -Hn; grep -E 'Sig(Ign|Blk)' /proc/self/status; ls /proc/self/fd"

    def prepare():
        limit(resource.RLIMIT_NOFILE, 500)()
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    alone = subprocess.check_output(["sh", "-c", script], text=True, preexec_fn=prepare)
    kept = tmp_path / "output"
    ptop("report", "--", "sh", "-c", f"({script}) > {kept}", preexec_fn=prepare)
    assert kept.read_text() == alone


def test_the_end_of_the_duration_ends_the_command_and_its_children():
    # ptop's pipes stay open for as long as either of them lives.
    profile = report("--duration", 0.3, "--", "sh", "-c", "sleep 600; true")
    assert profile["duration_ns"] >= 300_000_000


def test_failures_say_why_and_what_to_do(user):
    assert "no such process: 4194305" in ptop("report", "-p", 4194305, status=1).stderr
    assert "none is named" in ptop("report", "-p", "no-such-program", status=1).stderr
    assert "Check its name and PATH" in ptop("report", "--", "no-such-program", status=1).stderr
    assert "'cycles'" in ptop("report", "-e", "cycels", "--", "true", status=2).stderr
    assert "perf_event_open type=" in ptop("report", "-v", "--", "true").stderr
    as_user = {"status": 1, "program": user.ptop, **user.options}
    if PARANOID >= 2:
        assert "--off-cpu" in ptop("report", "--off-cpu", "--", "true", **as_user).stderr
    if os.geteuid() == 0:
        with harness.started("sleep", 600) as target:
            assert "another user" in ptop("report", "-p", target.pid, **as_user).stderr


def test_list_shows_events_that_can_be_sampled():
    listed = re.findall(r"^  (\S+)", ptop("list", "faults").stdout, re.MULTILINE)
    assert "minor-faults" in listed and "cpu-clock" not in listed
    ptop("report", "-e", ",".join(listed[:3]), *NO_STACKS, "--", "true")
    default = report(*NO_STACKS, "--", "true")["events"][0]["name"]
    assert ("\n  cycles " in ptop("list").stdout) == default.startswith("cycles")
    assert "no event" in ptop("list", "no-such-thing", status=1).stderr


def test_doctor_gives_the_command_that_lifts_a_limit(user):
    said = ptop("doctor", program=user.ptop, **user.options).stdout
    assert re.search(r"^ok +Perf events", said, re.MULTILINE)
    assert ("$ sudo sysctl kernel.perf_event_paranoid=1\n" in said) == (PARANOID >= 2)
    assert max(map(len, said.splitlines())) <= 80
