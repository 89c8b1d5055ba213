"""Thread times where switch records cost too much, and polls take their place."""

import csv
import itertools
import json
import re
import subprocess

import pytest

import screen
from attaching import Session, send_line, total
from harness import WORKLOADS, ptop, report, started, workload

pytestmark = [pytest.mark.usefixtures("perf_events"), pytest.mark.capture("threads")]

RALLY = WORKLOADS / "rally"
THREADS = "--capture", "threads"
WARNING = "thread times are partly polled"


def as_user(user, *arguments, steps):
    """The profile, and what the workload said of itself."""
    command = "report", "--format", "json", *THREADS, *arguments, "--", user.copy(RALLY), *steps
    result = ptop(*command, program=user.ptop, **user.options)
    return json.loads(result.stdout), result.stderr


def rows_and_truths(profile, said):
    """By name: a thread's row, its CPU time in ns and its switches."""
    rows = {row["tid"]: row for row in profile["threads"]}
    return {
        name: (rows[int(tid)], float(seconds) * 1e9, int(switches))
        for name, tid, seconds, switches in re.findall(r"thread (\w+) (\d+) (\S+) (\d+)", said)
    }


def is_polled(profile):
    """Every label must agree."""
    labels = {
        any(WARNING in warning for warning in profile["warnings"]),
        any(row["polled"] for row in profile["threads"]),
        any(row["polled"] for row in profile["processes"]),
        any(row["polled"] for row in profile["timeline"]),
    }
    assert len(labels) == 1
    return labels.pop()


def check_threads(profile, said):
    assert is_polled(profile)
    threads = rows_and_truths(profile, said)
    whole_ns = sum(cpu_ns for _, cpu_ns, _ in threads.values())
    for name, (row, cpu_ns, switches) in threads.items():
        assert row["on_cpu_ns"] == pytest.approx(cpu_ns, rel=0.15, abs=5e6), name
        assert row["switches"] == pytest.approx(switches, rel=0.1, abs=5), name
        assert row["percent"] == pytest.approx(100 * cpu_ns / whole_ns, abs=5), name
        lived_ns = row["exited_ns"] - (row["started_ns"] or 0)
        assert row["on_cpu_ns"] + row["off_cpu_ns"] == pytest.approx(lived_ns, rel=0.05), name
    sleeper = threads["sleeper"][0]
    assert sleeper["blocked_ns"] > 0.8 * sleeper["off_cpu_ns"]
    assert total(profile, "task-clock") == pytest.approx(whole_ns, rel=0.1)
    switches = sum(switches for _, _, switches in threads.values())
    assert total(profile, "context-switches") == pytest.approx(switches, rel=0.1)


def exit_reads(profile):
    return {read["tid"]: read["value"] for read in profile["reads"] if not read["polled"]}


@pytest.fixture(scope="module")
def recording(tmp_path_factory, perf_events):
    path = tmp_path_factory.mktemp("polled") / "rally.data"
    ptop("record", *THREADS, "-o", path, "--", RALLY, "turns", "turns")
    return path


@pytest.mark.statistical
@pytest.mark.parametrize("options", [(), ("--stat",)])
def test_polls_give_each_threads_own_figures(user, options):
    profile, said = as_user(user, *options, steps=["turns"] * 4)
    check_threads(profile, said)
    row, cpu_ns, _ = rows_and_truths(profile, said)["second"]
    # The kernel's own count leaves out a part of each switch.
    assert exit_reads(profile)[row["tid"]] == pytest.approx(cpu_ns, rel=0.6 if options else 0.15)
    # A switch counts once if it is polled, and twice if it is recorded.
    side_band = profile["overhead"]["target_parts"]["side_band"]
    assert side_band["count"] < 1.5 * total(profile, "context-switches")


@pytest.mark.statistical
def test_a_target_that_exits_between_polls_keeps_its_last_moments(user):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, **user.options}
    with workload(user.copy(RALLY), *["turns"] * 4, **pipes) as target:
        command = user.ptop, "report", "--format", "json", *THREADS, "-p", target.pid
        with started(*command, stdout=subprocess.PIPE, **pipes) as process:
            session = Session(process)
            send_line(target)
            said = target.stderr.read().decode()
            target.wait()
            check_threads(session.result(interrupt=False), said)


@pytest.mark.parametrize(
    "options, step", [((), "slow"), ((), "jobs"), (("-e", "cpu-clock,off-cpu"), "turns")]
)
def test_switches_are_kept_where_they_are_cheap_or_needed(options, step):
    assert not is_polled(report(*THREADS, *options, "--", RALLY, step))


def test_switch_events_keeps_every_switch(tmp_path):
    path = tmp_path / "all.data"
    ptop("record", *THREADS, "--switch-events", "-o", path, "--", RALLY, "turns")
    assert not is_polled(report("-i", path))


@pytest.mark.statistical
def test_switches_are_recorded_again_once_they_are_cheap(user):
    profile, said = as_user(user, steps=["turns", "turns", "rest", "slow", "slow"])
    check_threads(profile, said)
    assert not profile["timeline"][-1]["polled"]


@pytest.mark.statistical
def test_brief_threads_end_a_pause_and_keep_their_share(user):
    profile, said = as_user(user, steps=["turns", "turns", "jobs", "jobs"])
    assert is_polled(profile)
    lasting = {row["tid"]: cpu_ns for row, cpu_ns, _ in rows_and_truths(profile, said).values()}
    jobs = [row for row in profile["threads"] if row["tid"] not in lasting]
    whole_ns = float(re.search(r"process (\S+)", said)[1]) * 1e9
    truth = 100 * (1 - sum(lasting.values()) / whole_ns)
    assert sum(row["percent"] for row in jobs) == pytest.approx(truth, abs=10)
    assert sum(row["polled"] for row in jobs) < len(jobs) / 4
    # No poll saw these, so their waits are not known, and must not read as none.
    assert all(row["off_cpu_ns"] is None or row["off_cpu_ns"] for row in jobs)


def test_the_faults_of_a_child_that_nobody_waits_for_count(user):
    profile, _ = as_user(user, steps=["turns", "child", "turns"])
    assert 2000 < total(profile, "page-faults") < 3000


def test_a_recording_keeps_the_labels(recording, tmp_path):
    profile = report("-i", recording)
    assert is_polled(profile)
    assert "times are partly polled:" in ptop("report", "-i", recording, "--view", "threads").stdout
    assert "CPU is partly polled" in ptop("report", "-i", recording, "--view", "timeline").stdout
    for view, yes in ("threads", "true"), ("timeline", "1"):
        text = ptop("report", "-i", recording, "--view", view, "--format", "csv").stdout
        heading, *rows = csv.reader(text.splitlines())
        assert heading[-1] == "polled" and yes in [row[-1] for row in rows]
    ptop("-i", recording, "-o", tmp_path / "copy.data")
    assert report("-i", tmp_path / "copy.data")["threads"] == profile["threads"]


def test_the_screens_say_what_is_polled(recording):
    with screen.ptop("-i", recording, width=80, height=24) as shown:
        shown.press("5")
        shown.wait_for("Partly polled: too many switches.", "switches · polled")
        shown.press("4", "Down", "Down", "Down")
        # How soon the polls begin depends on the machine's load.
        for column in itertools.count():
            if ", polled" in shown.wait_for_line(f"─ {column / 10 + 0.03:.3f} s to"):
                break
            shown.press("Right")
