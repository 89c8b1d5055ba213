"""A stream of short processes under a small --max-memory, on the real kernel."""

import csv
import io

import pytest

import screen
from harness import ptop, report

pytestmark = pytest.mark.usefixtures("perf_events")

CHILDREN = 600
SCRIPT = f"i=0; while [ $i -lt {CHILDREN} ]; do /bin/true; i=$((i + 1)); done"
TIGHT = ("--max-memory", "1M")


def totals(profile):
    threads = profile["threads"]
    return {
        "threads": sum(row["pooled"] or 1 for row in threads),
        "processes": sum(row["pooled"] or 1 for row in profile["processes"]),
        **{
            member: sum(row[member] for row in threads)
            for member in ("samples", "on_cpu_ns", "blocked_ns", "preempted_ns", "switches")
        },
    }


@pytest.mark.threaded
def test_pooled_processes_keep_their_totals_on_screen_in_reports_and_in_files(tmp_path):
    recorded, saved = tmp_path / "run.data", tmp_path / "saved.data"
    with screen.ptop(*TIGHT, "-o", recorded, "--", "sh", "-c", SCRIPT) as terminal:
        terminal.wait_for("target exited")
        terminal.press("5")
        terminal.wait_for_line("true", "×")
        terminal.press("w")
        terminal.type(f"{saved}\n")
        terminal.wait_for("Saved to")

    whole = report("-i", recorded)
    assert not any(row["pooled"] for row in whole["threads"])
    assert totals(whole)["processes"] == CHILDREN + 1
    assert totals(report("-i", saved)) == totals(whole)
    pooled = report("-i", recorded, *TIGHT)
    assert totals(pooled) == totals(whole)
    assert len(pooled["threads"]) < CHILDREN

    arguments = ("report", "-i", saved, *TIGHT, "--view", "threads")
    rows = csv.DictReader(io.StringIO(ptop(*arguments, "--format", "csv").stdout))
    pool = next(row for row in rows if row["pooled"] and row["name"] == "true")
    assert pool["tid"] == ""
    assert f"×{pool['pooled']}  true" in ptop(*arguments, "--limit", 0).stdout
    by_thread = ptop("report", "-i", recorded, *TIGHT, "--sort", "tid", "--limit", 0).stdout
    assert "pooled  pooled  true" in by_thread
