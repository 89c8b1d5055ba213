"""What earlier ptops wrote. The expected figures are those that ptop 0.1.0 reports."""

import harness
import perfdata
from harness import function, ptop, report

SAVED = harness.SOURCE / "tests/unit/core/formats/version-2-saved.data"


def test_a_file_that_w_rebuilt_from_its_profile_opens_whole(tmp_path):
    """It has merged switches, and waits whose lengths are apart from their samples."""
    profile = report("-i", SAVED)
    totals = profile["totals"]
    assert (totals["samples"], totals["dropped"], totals["throttled_ns"]) == (308, 28, 259002000)
    assert profile["duration_ns"] == 260003000
    events = [(event["name"], event["samples"], event["period"]) for event in profile["events"]]
    assert events == [("cpu-clock", 234, 234000000), ("off-cpu", 74, 1070629000)]
    assert (len(profile["functions"]), len(profile["threads"])) == (183, 17)
    assert [profile["functions"][0][member] for member in ("name", "self", "total")] == [
        "native_2",
        7,
        11,
    ]
    members = "on_cpu_ns", "blocked_ns", "preempted_ns", "switches"
    sums = [sum(row[member] for row in profile["threads"]) for member in members]
    assert sums == [1612140000, 1051639000, 170992000, 96]
    ptop("-i", SAVED, "-o", tmp_path / "copy")
    assert report("-i", tmp_path / "copy") == profile


def test_its_mark_for_folded_callers_is_still_known(tmp_path):
    leaf = perfdata.within("leaf")
    chain = perfdata.counted(perfdata.USER, leaf, 0x7F01DED000000001)
    records = perfdata.comm(), perfdata.mmap(), perfdata.sample(leaf, 1000, chain)
    attrs = [perfdata.attr(perfdata.USUAL | perfdata.CALLCHAIN)]
    (tmp_path / "saved").write_bytes(perfdata.file(records, attrs))
    assert function(report("-i", tmp_path / "saved"), "[folded]")["total"] == 1


def test_format_1_is_refused_with_a_way_out(tmp_path):
    first = perfdata.record(65, b"\2\0".ljust(8, b"\0"), misc=0x7001)
    (tmp_path / "old").write_bytes(perfdata.file([first, *perfdata.plain()]))
    result = ptop("report", "-i", tmp_path / "old", status=1)
    assert "format 1" in result.stderr and "perf inject" in result.stderr and not result.stdout
