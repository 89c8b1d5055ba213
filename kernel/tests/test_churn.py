"""Threads that come and go, on kernels with each kind of guard, and with cycles on QEMU's PMU."""

import json

import pytest
from ptop import as_user, report, report_command, setting, SYSCTL


def share(profile, name):
    return sum(row["total_percent"] for row in profile["functions"] if row["name"] == name)


def check_shares(guest, command):
    profile = json.loads(guest.run(command + " 2>/dev/null"))
    # A guest's clock runs on while the emulator waits for a CPU, so only work compares with work.
    # The truth is 4, and without a guard it reads less than 1.
    assert 2 < share(profile, "time_own_work") / share(profile, "last_work") < 8
    unsampled = share(profile, "[unsampled]")
    assert unsampled > 5 if profile["capture"] == "threads" else unsampled == 0


@pytest.mark.parametrize("mode", ["threads", "worker"])
@pytest.mark.parametrize("capture", ["cpus", "threads"])
def test_a_thread_keeps_its_share_among_brief_ones(guest, mode, capture):
    check_shares(guest, report_command(f"--capture {capture} -F 499 -- spawner {mode} 1"))


def test_an_ordinary_user_gets_the_same_shares(guest):
    with setting(guest, f"{SYSCTL}/perf_event_paranoid", 2):
        check_shares(guest, as_user(report_command("-F 499 -- spawner threads 1")))


@pytest.mark.only("arm64")
def test_cycles_add_up_to_their_counter(guest):
    profile = report(guest, "--capture threads -- spawner threads 0.5 2>/dev/null")
    counted = max(read["value"] for read in profile["reads"] if read["event"] == "cycles")
    assert profile["events"][0]["period"] == pytest.approx(counted, rel=0.03)


def test_a_steady_program_has_no_unsampled_row(guest):
    assert share(report(guest, "-- split 0.5"), "[unsampled]") == 0


def test_births_are_estimated_beside_what_the_kernel_measures(guest):
    overhead = json.loads(guest.run(report_command("-- spawner jobs 0.5 2>/dev/null")))["overhead"]
    births = overhead["target_parts"]["births"]
    assert overhead["source"] == "kernel"
    assert births["count"] > 50 and births["measured_ns"] == 0
    assert births["ns"] == births["estimated_ns"] > 0
