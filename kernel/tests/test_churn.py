"""Threads that come and go, on kernels with each kind of guard, and with cycles on QEMU's PMU."""

import json
import re

import pytest
from ptop import as_user, report, report_command, setting, SYSCTL


def share(profile, name):
    return sum(row["self_percent"] for row in profile["functions"] if row["name"] == name)


def check_shares(guest, command):
    profile = json.loads(guest.run(command + " 2>said"))
    truth = re.search(r"own_work (\S+) last_work \S+ all (\S+)", guest.run("cat said; rm said"))
    own_percent = 100 * float(truth[1]) / float(truth[2])
    # Emulation makes the interrupts themselves slow, and without a guard it reads next to nothing.
    assert share(profile, "own_work") == pytest.approx(own_percent, rel=0.35)
    assert share(profile, "[unsampled]") > 5


@pytest.mark.parametrize("mode", ["threads", "worker"])
def test_a_thread_keeps_its_share_among_brief_ones(guest, mode):
    check_shares(guest, report_command(f"-F 499 -- spawner {mode} 0.8"))


def test_an_ordinary_user_gets_the_same_shares(guest):
    with setting(guest, f"{SYSCTL}/perf_event_paranoid", 2):
        check_shares(guest, as_user(report_command("-F 499 -- spawner threads 0.8")))


@pytest.mark.only("arm64")
def test_cycles_of_a_steady_program_are_all_sampled(guest):
    assert share(report(guest, "-- split 0.5"), "[unsampled]") == 0


def test_births_are_estimated_beside_what_the_kernel_measures(guest):
    overhead = json.loads(guest.run(report_command("-- spawner jobs 0.5 2>/dev/null")))["overhead"]
    births = overhead["target_parts"]["births"]
    assert overhead["source"] == "kernel"
    assert births["count"] > 50 and births["measured_ns"] == 0
    assert births["ns"] == births["estimated_ns"] > 0
