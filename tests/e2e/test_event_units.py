"""Each event has a unit, which its source decides and a recording keeps."""

import pytest

import harness
from harness import ptop, report

SPLIT = harness.WORKLOADS / "split"


def units(profile):
    return {event["name"].split(":")[0]: event["unit"] for event in profile["events"]}


def test_live_events_and_their_recording_have_units(tmp_path):
    harness.need_root()
    events = "cpu-clock,minor-faults,context-switches/name=switches/"
    path = tmp_path / "recording"
    ptop("record", "-o", path, "-e", events, "--off-cpu", "--", SPLIT, 0.05)
    wanted = {"cpu-clock": "ns", "minor-faults": "events", "switches": "events", "off-cpu": "ns"}
    assert units(report("-i", path)) == wanted


@pytest.mark.parametrize("events", ["off-cpu", "cpu-clock,off-cpu,off-cpu"])
def test_off_cpu_is_opened_once_however_it_is_asked_for(events):
    harness.need_root()
    profile = report("-e", events, "--off-cpu", "--", "sleep", 0.1)
    (waits,) = (event for event in profile["events"] if event["name"] == "off-cpu")
    assert waits["unit"] == "ns" and waits["period"] >= 50_000_000


def test_a_name_does_not_make_an_event_a_wait():
    harness.need_root()
    event = "context-switches/name=off-cpu,period=1/"
    profile = report("-e", event, "--", "sleep", 0.05)
    assert units(profile) == {"off-cpu": "events"}
    assert profile["events"][0]["period"] == profile["events"][0]["samples"] > 0


def test_folded_stacks_have_no_unit_and_a_copy_keeps_their_fractions(tmp_path):
    stacks = "app;main;work 1.25\napp;main;rest 0.5\n"
    (tmp_path / "stacks").write_text(stacks)
    ptop("-i", tmp_path / "stacks", "-o", tmp_path / "copy")
    assert units(report("-i", tmp_path / "copy")) == {"samples": None}
    exported = ptop("export", "-i", tmp_path / "copy", "--format", "folded", "-o", "-").stdout
    assert sorted(exported.splitlines()) == sorted(stacks.splitlines())
