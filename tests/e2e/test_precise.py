"""With a PMU that is precise, the default takes two events and gives one profile."""
import os
import platform
import re
import resource
import subprocess
import sys

import pytest

from attaching import total
from harness import WORKLOADS, function, need_perf, ptop, report, workload

pytestmark = [
    pytest.mark.usefixtures("perf_events"),
    pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has precise cycles"),
]


def with_pebs():
    """An environment, which has the test's capture too."""
    return {
        **os.environ,
        "LD_PRELOAD": str(WORKLOADS / "libfake-cycles.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


@pytest.fixture(scope="module")
def recording(tmp_path_factory, perf_events):
    path = tmp_path_factory.mktemp("precise") / "ptop.data"
    said = ptop("record", "-o", path, "--", WORKLOADS / "split", 0.5, env=with_pebs()).stderr
    return path, said


def test_every_total_is_that_of_one_event(recording):
    path, said = recording
    profile = report("-i", path)
    (event,) = profile["events"]
    samples = event["samples"]
    assert (event["name"], event["requested"], event["precise_ip"]) == ("cycles", "cycles:P", 0)
    exact = event["exact_addresses"]
    assert exact["name"] == "cycles:pp" and exact["samples"] > 0
    assert exact["fallbacks"][-1]["error"] == "EOPNOTSUPP"
    assert profile["totals"]["samples"] == samples
    assert profile["stacks"]["unjudged"] == 0
    assert f"{samples:,} samples" in said
    folded = ptop("export", "-i", path, "--format", "folded").stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == samples
    assert "Other events" not in ptop("report", "-i", path).stdout
    assert report("-i", path, "--select", "cycles:P")["events"][0]["selected"]


def test_annotate_and_pages_use_the_precise_event(recording):
    path, _ = recording
    profile = report("-i", path)
    assert profile["pages"]["code"]["event"] == "cycles:pp"
    sixty = report("-i", path, "--annotate", "sixty")["annotate"]
    assert sixty["event"] == "cycles:pp"
    assert sixty["self"] == function(profile, "sixty")["self"]
    assert sixty["self"] == sum(row["self"] for row in sixty["instructions"])


def test_a_copy_is_one_profile_too(recording, tmp_path):
    path, _ = recording
    ptop("-i", path, "-o", tmp_path / "copy.data")
    assert report("-i", tmp_path / "copy.data")["events"] == report("-i", path)["events"]


def test_perf_shows_the_two_apart_with_the_stacks_first(recording):
    path, _ = recording
    text = subprocess.check_output([need_perf(), "report", "--stdio", "-i", path], text=True)
    assert re.findall(r"# Samples: .* of event '(.*)'", text) == ["cycles", "cycles:pp"]


def test_a_budget_slows_both_and_speaks_of_one():
    profile = report("--max-overhead", 0.01, "--", WORKLOADS / "split", 0.2, env=with_pebs())
    assert len(profile["events"]) == 1
    assert profile["events"][0]["exact_addresses"]["samples"] < 100


def test_exact_addresses_go_first_when_descriptors_are_short(user):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (48 + 3 * os.cpu_count(),) * 2)

    environment = {**with_pebs(), "LD_PRELOAD": str(user.copy(with_pebs()["LD_PRELOAD"]))}
    profile = report(
        *("--", user.copy(WORKLOADS / "split"), 0.1),
        program=user.ptop,
        env=environment,
        preexec_fn=limit_descriptors,
        **user.options,
    )
    (event,) = profile["events"]
    assert event["samples"] > 0 and event["exact_addresses"] is None
    assert any("exact addresses are off" in warning for warning in profile["warnings"])


def test_ipc_and_tlb_figures_are_the_targets_own():
    work = "import mmap\nfor _ in range(200): mmap.mmap(-1, 1 << 20).write(bytes(1 << 20))"
    environment = {**with_pebs(), "FAKE_COUNTERS": "1"}
    command = "env", "-u", "LD_PRELOAD", sys.executable, "-c", work
    with workload("split"):
        profile = report("-e", "cpu-clock", "--", *command, env=environment)
    figures = {name: figure["value"] for name, figure in profile["counters"].items()}
    faults_per_1000_ns = 1000 * total(profile, "page-faults") / total(profile, "task-clock")
    assert figures["ipc"] == pytest.approx(1, rel=0.05)
    assert figures["itlb_misses_per_1000"] == pytest.approx(faults_per_1000_ns, rel=0.1)
    assert figures["dtlb_misses_per_1000"] < faults_per_1000_ns / 10
