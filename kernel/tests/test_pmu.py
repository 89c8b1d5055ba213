"""A cross-built ptop on QEMU's AArch64 PMU, which has seven counters."""

import pytest
from ptop import report, self_samples

pytestmark = pytest.mark.only("arm64")


@pytest.fixture(scope="module")
def profile(patched_guest):
    return report(patched_guest, "-- split 0.5")


def test_cycles_open_with_no_fallback(guest, profile):
    (event,) = profile["events"]
    assert event["name"].split(":")[0] == "cycles"
    assert event["fallbacks"] == []


def test_the_hot_function_is_found(guest, profile):
    assert max(profile["functions"], key=lambda row: row["self"])["name"] == "sixty"
    assert self_samples(profile, "thirty") > self_samples(profile, "ten") > 0


def test_stacks_are_whole(guest, profile):
    assert profile["stacks"]["complete"] >= 0.98 * profile["totals"]["samples"]
    main = next(row for row in profile["functions"] if row["name"] == "main")
    assert main["total"] >= sum(self_samples(profile, name) for name in ("sixty", "thirty", "ten"))


def test_instructions_per_cycle(guest, profile):
    # With `-icount shift=1` an instruction takes 2 ns, and a cycle takes 1.
    assert profile["counters"]["ipc"]["value"] == pytest.approx(0.5, rel=0.1)
    assert profile["overhead"]["target_parts"]["multiplexing"]["count"] == 0


def test_multiplexing_and_its_cost(guest):
    events = ",".join(["instructions"] * 8)
    profile = report(guest, f"-e {events} -F 99 --call-graph none -- split 0.5")
    multiplexing = profile["overhead"]["target_parts"]["multiplexing"]
    assert multiplexing["count"] > 0 and multiplexing["ns"] > 0
    assert 0 < profile["counters"]["ipc"]["counted_percent"] < 100
