"""What ptop makes of the patches, with the stock kernel as a control."""

import json
import re
import subprocess

import pytest
from ptop import as_user, report, report_command, setting, SYSCTL

X86 = pytest.mark.only("6.12", "6.1")
BOTH = pytest.mark.parametrize("capture", ["cpus", "threads"])
FAULTS = 20000
PAUSE_SECONDS = 1

# ptop is stopped while its target faults, and stays stopped through a pause in which nothing
# happens. Reading `syscall` waits until a stopped task has left its CPU.
STARVE = f"""
await_stop() {{
    while grep -q '^State:.[^T]' /proc/$1/status; do sleep 0.05; done
    cat /proc/$1/syscall >/dev/null || true
}}
{report_command(f"-e page-faults -c 1 -m 16 --call-graph none -- faults {FAULTS}")} >starved &
ptop=$!
until target=$(pidof faults); do kill -0 $ptop; sleep 0.05; done
await_stop $target
kill -STOP $ptop
for thread in $(ls /proc/$ptop/task); do await_stop $thread; done
cut -d ' ' -f 1 /proc/uptime
kill -CONT $target
await_stop $target
cut -d ' ' -f 1 /proc/uptime
sleep {PAUSE_SECONDS}
kill -CONT $ptop
"""
# The LOST record is never written: the run ends with the target still stopped.
END_THE_RUN = "kill -TERM $ptop; wait $ptop; kill -KILL $target 2>/dev/null || true"
LET_IT_EXIT = "kill -CONT $target; wait $ptop"


def starve(guest, ending, capture):
    """The profile, and how long the faults took in seconds."""
    began, ended = map(float, guest.run(f"export PTOP_CAPTURE={capture}{STARVE}{ending}").split())
    profile = json.loads(guest.fetch("starved"))
    totals = profile["totals"]
    assert totals["lost"] > FAULTS / 2
    assert totals["lost"] == sum(loss["count"] for loss in profile["losses"])
    assert FAULTS <= totals["samples"] + totals["lost"] <= FAULTS + 500
    return profile, ended - began


def seconds(loss):
    return (loss["to_ns"] - loss["from_ns"]) / 1e9


def check_measured(profile):
    overhead, totals = profile["overhead"], profile["totals"]
    sampling = overhead["target_parts"]["sampling"]
    assert overhead["source"] == "kernel"
    assert sampling["count"] == totals["samples"] + totals["lost"] + totals["dropped"] > 0
    assert sampling["measured_ns"] > 0
    assert sampling["ns"] == sampling["measured_ns"] + sampling["estimated_ns"]


@BOTH
def test_the_cost_is_the_kernels(guest, capture):
    profile = report(guest, f"--capture {capture} -- sh -c 'split 0.5 & split 0.5; wait'")
    check_measured(profile)
    assert profile["overhead"]["target_percent"] > 0
    assert profile["overhead"]["target_parts"]["side_band"]["count"] > 0
    assert profile["overhead"]["target_parts"]["side_band"]["ns"] > 0


@X86
def test_an_ordinary_user_gets_it_too(guest):
    with setting(guest, f"{SYSCTL}/perf_event_paranoid", 2):
        check_measured(json.loads(guest.run(as_user(report_command("-- split 0.5")))))


@X86
def test_the_whole_cost_is_stated_with_its_two_parts(guest):
    overhead = report(guest, "-- split 0.5")["overhead"]
    measured, estimated = overhead["measured_percent"], overhead["estimated_percent"]
    assert measured > 0 and estimated > 0
    assert overhead["target_percent"] == pytest.approx(measured + estimated, abs=0.01)
    text = " ".join(guest.run("ptop report --view overhead -- split 0.5").split())
    assert re.search(r"partly measured.* The kernel timed [\d.]+ %; [\d.]+ % is estimated", text)


@X86
def test_doctor_tells_the_kernels_apart(guest, stock):
    assert re.search(r"^ok +Patched kernel +Yes", guest.run("ptop doctor"), re.MULTILINE)
    assert re.search(r"^limit +Patched kernel +No", stock.run("ptop doctor"), re.MULTILINE)


@X86
def test_a_stock_kernel_gives_an_estimate(stock):
    assert report(stock, "-- split 0.5")["overhead"]["source"] != "kernel"


@X86
@BOTH
def test_children_that_exit_leave_their_counts(guest, capture):
    children = "sh -c 'for i in 1 2 3 4 5; do split 0.01; done; true'"
    profile = report(guest, f"--capture {capture} --stat -- {children}")
    exits = [read for read in profile["reads"] if not read["polled"]]
    assert len({read["pid"] for read in exits}) == len(exits) == 5
    assert all(read["time_ns"] > 0 and read["value"] > 0 for read in exits)


@X86
@BOTH
def test_a_loss_ends_with_its_last_record(guest, capture):
    profile, faulting_seconds = starve(guest, END_THE_RUN, capture)
    check_measured(profile)
    assert all(loss["exact"] for loss in profile["losses"])
    assert 0 < max(map(seconds, profile["losses"])) < faulting_seconds + PAUSE_SECONDS / 2


@X86
@BOTH
def test_a_loss_that_the_target_outlives_is_exact(guest, capture):
    profile, _ = starve(guest, LET_IT_EXIT, capture)
    check_measured(profile)
    assert all(loss["exact"] for loss in profile["losses"])


@X86
def test_a_stock_kernel_only_bounds_a_loss(stock):
    profile, _ = starve(stock, END_THE_RUN, "threads")
    assert not any(loss["exact"] for loss in profile["losses"])
    assert max(map(seconds, profile["losses"])) >= PAUSE_SECONDS


def test_a_recording_opens_in_stock_perf(guest, tmp_path):
    guest.run("ptop record -o patched.data -- split 0.5")
    profile = report(guest, "-i patched.data")
    check_measured(profile)

    recording = tmp_path / "perf.data"
    recording.write_bytes(guest.fetch("patched.data"))
    command = ["perf", "script", "--force", "--hide-call-graph", "-F", "tid", "-i", recording]
    script = subprocess.run(command, capture_output=True, text=True, check=True)
    assert len(script.stdout.split()) == profile["totals"]["samples"]
