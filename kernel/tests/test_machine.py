"""ptop with the targets and settings that touch a whole machine."""

import json

import pytest
from ptop import as_user, report, report_command, self_samples, setting, SYSCTL

pytestmark = pytest.mark.only("6.12", "6.1")

THP = "/sys/kernel/mm/transparent_hugepage/enabled"
HUGE_BYTES = 2 << 20


def sampled_names(profile):
    return {thread["name"] for thread in profile["threads"] if thread["samples"]}


@pytest.fixture
def workers(guest):
    """Two processes that were running before ptop: `split` on CPU 0, and `other` on CPU 1."""
    pids = guest.run(
        """cp /usr/local/bin/split other
        taskset 1 split >/dev/null 2>&1 & echo $!
        taskset 2 ./other >/dev/null 2>&1 & echo $!
        until [ "$(pidof split other | wc -w)" = 2 ]; do sleep 0.05; done"""
    ).split()
    yield pids
    guest.run(f"kill {' '.join(pids)}; while pidof split other; do sleep 0.05; done")


def test_all_cpus(guest, workers):
    profile = report(guest, "-a --duration 2")
    assert {"split", "other"} <= sampled_names(profile)
    assert self_samples(profile, "sixty") > 0
    assert profile["overhead"]["source"] == "kernel"


def test_all_cpus_for_as_long_as_a_command_runs(guest, workers):
    assert {"split", "other"} <= sampled_names(report(guest, "-a -- sleep 2"))


def test_one_cpu(guest, workers):
    names = sampled_names(report(guest, "-C 1 --duration 2"))
    assert "other" in names and "split" not in names


def test_one_cgroup(guest, workers):
    # With no other controller to enable, cgroup2 takes up perf_event only when v1 gives it back.
    guest.run(
        """mkdir v1; mount -t cgroup -o perf_event none v1; umount v1
        until grep -q '^perf_event.0' /proc/cgroups; do sleep 0.05; done"""
    )
    group = "/sys/fs/cgroup/inside"
    guest.run(f"mkdir {group}; echo {workers[0]} >{group}/cgroup.procs")
    profile = report(guest, "-G inside --duration 2")
    assert sampled_names(profile) == {"split"}
    assert self_samples(profile, "sixty") > 0
    work = f"echo $$ >{group}/cgroup.procs; exec depths 0.5 600 2000 2>/dev/null"
    deep = report(guest, f"-G inside -F 49 -- sh -c '{work}'")
    top = next(row for row in deep["functions"] if row["name"] == "at_the_top")
    assert top["total"] >= self_samples(deep, "at_the_bottom") > 0


def test_a_cpu_that_is_not_there(guest):
    result = guest.attempt("ptop report -C 3 --duration 0.1")
    assert result.returncode in (1, 2) and "CPU" in result.stderr


@pytest.mark.parametrize("level", [-1, 0, 1, 2, 3])
def test_paranoid_level(guest, level):
    with setting(guest, f"{SYSCTL}/perf_event_paranoid", level):
        own = guest.attempt(as_user(report_command("-- split 1")))
        everything = guest.attempt(as_user(report_command("-a --duration 0.1")))

    for result, allowed in ((own, level <= 2), (everything, level <= 0)):
        assert result.returncode == (0 if allowed else 1), result.stderr
        assert allowed or f"perf_event_paranoid is {level}" in result.stderr
    if level <= 2:
        profile = json.loads(own.stdout)
        assert self_samples(profile, "sixty") > 0
        hidden = any("Kernel time is hidden" in warning for warning in profile["warnings"])
        assert hidden == (level == 2)


def test_throttling_is_not_loss(guest):
    # One sample is allowed between two ticks, and the period asks for sixteen.
    with setting(guest, f"{SYSCTL}/perf_event_max_sample_rate", 100):
        profile = report(guest, "-e cpu-clock -c 250000 --call-graph fp -- split 1")
    assert profile["totals"]["throttled_ns"] > 0
    assert profile["totals"]["lost"] == 0


def test_a_rate_above_the_limit_is_lowered(guest):
    with setting(guest, f"{SYSCTL}/perf_event_max_sample_rate", 500):
        profile = report(guest, "-- split 0.1")
    assert any("perf_event_max_sample_rate" in warning for warning in profile["warnings"])


def huge_samples(profile):
    sizes = profile["pages"]["code"]["sizes"]
    return sum(size["samples"] for size in sizes if size["bytes"] == HUGE_BYTES)


def profile_code(guest, kind):
    return report(guest, f"-e cpu-clock:u -- hugecode {kind}")


def test_transparent_huge_pages(guest):
    assert huge_samples(profile_code(guest, "thp")) > 0


def test_transparent_huge_pages_turned_off(guest):
    with setting(guest, THP, "never"):
        profile = profile_code(guest, "thp")
    assert huge_samples(profile) == 0
    reasons = [row["why_small"] or "" for row in profile["pages"]["code"]["objects"]]
    assert any("never" in reason for reason in reasons), reasons


def test_hugetlbfs(guest):
    with setting(guest, THP, "never"), setting(guest, "/proc/sys/vm/nr_hugepages", 2):
        assert huge_samples(profile_code(guest, "hugetlb")) > 0
