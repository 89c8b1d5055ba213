"""A workload that is built to split its time 60/30/10 reads so, however it is linked."""

import csv
import io
from pathlib import Path

import pytest

from harness import WORKLOADS, function, ptop, report, unavailable, workload

pytestmark = pytest.mark.usefixtures("perf_events")

SPLIT = {"sixty": 60, "thirty": 30, "ten": 10}


def check_split(profile, program):
    for name, percent in SPLIT.items():
        row = function(profile, name)
        assert row["object"] == program
        assert row["total_percent"] == pytest.approx(percent, abs=4)
        assert row["self_percent"] == pytest.approx(percent, abs=4)
    # For an ordinary user, the kernel's time is a row outside main.
    hidden = sum(r["self_percent"] for r in profile["functions"] if r["name"] == "[unsampled]")
    assert function(profile, "main")["total_percent"] + hidden >= 99


@pytest.mark.parametrize("program", ["split", "split-fixed", "split-static", "split-lld"])
@pytest.mark.statistical
def test_each_kind_of_executable(program):
    if not (WORKLOADS / program).exists():
        unavailable(f"{program} was not built: it needs lld or the static C library")
    profile = report("--", WORKLOADS / program, 1.5)
    check_split(profile, program)
    assert profile["stacks"]["complete"] >= 0.99 * profile["totals"]["samples"]
    calls = [call for call in profile["callers"] if call["name"] in SPLIT]
    strays = sum(call["samples"] for call in calls if call["caller"] != "run_round")
    # A precise sample just before a return or a system call misses its caller.
    assert calls and strays <= (10 if profile["events"][0]["precise_ip"] else 0)


@pytest.mark.statistical
def test_frame_pointers():
    check_split(report("-g", "fp", "--", WORKLOADS / "split-fp", 1.5), "split-fp")


@pytest.mark.threaded
@pytest.mark.statistical
def test_an_ordinary_user_attaches_and_is_told_what_is_hidden(user):
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if paranoid != 2:
        pytest.skip(f"perf_event_paranoid is {paranoid}; the guest tests cover each level")
    # Only the round in progress at the attach is cut short: 0.1 s of 4.
    with workload(user.copy(WORKLOADS / "split"), 4, **user.options) as target:
        profile = report("-p", target.pid, program=user.ptop, **user.options)
    check_split(profile, "split")
    assert "Kernel time is hidden: perf_event_paranoid is 2." in " ".join(profile["warnings"])


def test_text_json_and_csv_agree(tmp_path):
    recording = tmp_path / "split.data"
    ptop("record", "-o", recording, "--", WORKLOADS / "split", 0.3)
    sixty = function(report("-i", recording), "sixty")
    rows = csv.DictReader(io.StringIO(ptop("report", "-i", recording, "--format", "csv").stdout))
    first = next(rows)
    assert (first["name"], int(first["self"])) == ("sixty", sixty["self"])
    text = ptop("report", "-i", recording).stdout
    line = next(line for line in text.splitlines() if " sixty " in line)
    assert line.split()[4] == f"{sixty['self']:,}"
    narrowed = report("-i", recording, "--view", "callers")
    assert "callers" in narrowed and "functions" not in narrowed


def test_a_command_does_not_write_into_the_report():
    result = ptop("report", "--format", "json", "--", "echo", "chatter")
    assert result.stdout.startswith("{") and "chatter\n" in result.stderr
