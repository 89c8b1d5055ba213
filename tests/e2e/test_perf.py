"""ptop beside perf and samply: each reads what the other wrote, with the same counts."""

import collections
import gzip
import json
import os
import re
import shutil
import subprocess

import pytest

import harness
import screen
from attaching import record_with_losses
from harness import function, ptop, report

pytestmark = pytest.mark.usefixtures("perf_events")

SPLIT = harness.WORKLOADS / "split"
OURS = "sixty", "thirty", "ten"
CLOCK = "-e", "cpu-clock:u"


@pytest.fixture
def perf(tmp_path):
    """Runs perf in the test's folder, which is also its home, away from any cache or setting."""
    program = harness.need_perf()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "DEBUGINFOD_URLS": ""}

    def run(*arguments, input=b""):
        result = subprocess.run(
            [program, *map(str, arguments)],
            capture_output=True,
            cwd=tmp_path,
            env=environment,
            timeout=harness.PATIENCE,
            **({"input": input} if input else {"stdin": subprocess.DEVNULL}),
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def record_with(perf, *options, program=SPLIT, to="perf.data"):
    return perf("record", "--no-bpf-event", "-m", 64, "-o", to, *options, "--", program, 0.1)


def self_counts_of_perf(perf, path):
    """For each event, samples by function of the workload."""
    flat = "--stdio", "--no-children", "-g", "none"
    text = perf("report", "-i", path, *flat, "-F", "sample,dso,sym")
    tables = text.decode().split("# Samples:")[1:]
    rows = (re.findall(r"^ +(\d+) +split +\[\.\] (\w+) *$", table, re.M) for table in tables)
    return [{name: int(count) for count, name in table if name in OURS} for table in rows]


def self_counts(profile):
    rows = (row for row in profile["functions"] if row["name"] in OURS)
    return {row["name"]: row["self"] for row in rows if row["self"]}


def stacks_of_perf(perf, path, *flags, **options):
    text = perf("script", "-i", path, "-F", "ip,sym", "--no-inline", *flags, **options).decode()
    stacks = (re.findall(r"^\s*[0-9a-f]+ (.*)$", stack, re.M) for stack in text.split("\n\n"))
    return [stack for stack in stacks if stack]


PERF_OPTIONS = {
    "flat": CLOCK,
    "frame pointers": (*CLOCK, "-g", "--user-callchains"),
    "dwarf": (*CLOCK, "--call-graph", "dwarf", "--user-callchains"),
    "zstd": (*CLOCK, "-z"),
    "zstd and dwarf": (*CLOCK, "-z", "--call-graph", "dwarf", "--user-callchains"),
    "two events": (*CLOCK, "-e", "task-clock:u"),
    "group read": ("-e", "{cpu-clock,task-clock}:Su"),
    "page sizes": (*CLOCK, "--code-page-size"),
}


@pytest.mark.parametrize("kind", [*PERF_OPTIONS, "pipe"])
def test_counts_equal_those_of_perf_report(perf, tmp_path, kind):
    path = tmp_path / "perf.data"
    if kind == "pipe":
        path.write_bytes(record_with(perf, *CLOCK, "-F", 999, to="-"))
    else:
        record_with(perf, "-F", 999, *PERF_OPTIONS[kind])
    profile = report("-i", path)
    assert not re.search("[Dd]amaged|cut short|finalised", " ".join(profile["warnings"]))
    if kind == "group read":
        lines = perf("script", "-F", "event,period").decode().splitlines()
        for event in profile["events"]:
            periods = [int(line.split()[0]) for line in lines if event["name"] in line]
            assert (event["samples"], event["period"]) == (len(periods), sum(periods))
        return
    names = [event["name"] for event in profile["events"]]
    tables = [self_counts(report("-i", path, "--select", name)) for name in names]
    assert tables == self_counts_of_perf(perf, path)
    assert tables[0]["sixty"] > 0
    if "dwarf" in kind:
        assert function(profile, "main")["total"] >= sum(tables[0].values())
    if kind == "page sizes":
        sizes = perf("script", "-F", "ip,code_page_size").split()
        ours = {size["bytes"]: size["samples"] for size in profile["pages"]["code"]["sizes"]}
        assert ours.get(4096, 0) == sizes.count(b"4K")


def test_binaries_come_from_the_build_id_cache_or_symfs(perf, tmp_path):
    program = shutil.copy(SPLIT, tmp_path)
    record_with(perf, *CLOCK, program=program)
    expected = self_counts_of_perf(perf, "perf.data")[0]
    moved = tmp_path / "root" / tmp_path.relative_to("/") / "split"
    moved.parent.mkdir(parents=True)
    os.rename(program, moved)
    shutil.copy("/bin/true", program)

    def counts(home, *options):
        environment = {**os.environ, "HOME": str(home)}
        return self_counts(report("-i", tmp_path / "perf.data", *options, env=environment))

    assert counts(tmp_path) == expected != {}
    assert counts(moved.parent, "--symfs", tmp_path / "root") == expected
    assert counts(moved.parent) == {}


PTOP_OPTIONS = {"plain": (), "zstd": ("-z",), "stack copies": ("--keep-stacks",)}


@pytest.mark.parametrize("kind", [*PTOP_OPTIONS, "pipe"])
def test_perf_reads_the_same_samples_and_callers(perf, tmp_path, kind):
    path = tmp_path / "perf.data"
    if kind == "pipe":
        data = ptop("record", *CLOCK, "-o", "-", "--", SPLIT, 0.1, text=False).stdout
        path.write_bytes(data)
        stacks = stacks_of_perf(perf, "-", input=data)
    else:
        ptop("record", *CLOCK, *PTOP_OPTIONS[kind], "-o", path, "--", SPLIT, 0.1)
        stacks = stacks_of_perf(perf, path)
    profile = report("-i", path)
    leaves = collections.Counter(stack[0] for stack in stacks if stack[0] in OURS)
    assert leaves == self_counts(profile) != {}
    strays = sum(stack[1:3] != ["run_round", "main"] for stack in stacks if stack[0] in OURS)
    # perf unwinds a stack copy itself, and can fail in an epilogue.
    assert strays <= (2 if kind == "stack copies" else 0)
    assert all(stack.count("main") <= 1 for stack in stacks)
    events = perf("script", "-i", path, "-F", "event")
    assert events.count(b"cpu-clock") == profile["totals"]["samples"]
    assert self_counts_of_perf(perf, path) == [self_counts(profile)]


def test_perf_shows_events_and_page_sizes(perf, tmp_path):
    events = "-e", "cpu-clock:u,minor-faults/period=1/u", "--call-graph", "none"
    ptop("record", *events, "--code-page-size", "--", SPLIT, 0.1, cwd=tmp_path)
    profile = report(cwd=tmp_path)
    lines = perf("script", "-F", "event,ip,code_page_size").decode().splitlines()
    for event in profile["events"]:
        assert event["samples"] == sum(event["name"] in line for line in lines) > 0
    ours = {size["bytes"]: size["samples"] for size in profile["pages"]["code"]["sizes"]}
    assert ours.get(4096, 0) == sum("cpu-clock" in line and "4K" in line for line in lines)


@pytest.fixture
def lost(tmp_path):
    """Records to perf.data while the ring overflows, and gives the number of samples lost."""
    record_with_losses(tmp_path / "perf.data")
    totals = report(cwd=tmp_path)["totals"]
    assert totals["lost"] > 19000 and not totals["dropped"]
    return totals["lost"]


def lost_for_perf(perf, path):
    """By the records of the gaps, and by the total of its report."""
    gaps = re.findall(rb"LOST lost (\d+)", perf("script", "-i", path, "--show-lost-events"))
    total = re.search(rb"Total Lost Samples: (\d+)", perf("report", "-i", path, "--stdio"))
    return sum(map(int, gaps)), int(total[1])


def test_perf_shows_losses(perf, lost, tmp_path):
    assert lost_for_perf(perf, "perf.data") == (lost, lost)
    # These 148 were lost in the ring, and 3 more were dropped by ptop.
    ptop("-i", harness.SOURCE / "tests/unit/core/formats/version-2.data", "-o", tmp_path / "copy")
    assert lost_for_perf(perf, "copy") == (148, 151)


def test_samples_are_twenty_times_smaller_than_with_perf(perf, tmp_path):
    record_with(perf, *PERF_OPTIONS["dwarf"], "-F", 999, to="theirs")
    ptop("record", *CLOCK, "-F", 4000, "-o", "ours", "--", SPLIT, 0.3, cwd=tmp_path)
    theirs, ours = (
        path.stat().st_size / report("-i", path)["totals"]["samples"]
        for path in (tmp_path / "theirs", tmp_path / "ours")
    )
    assert ours * 20 <= theirs


def test_perf_sees_both_ends_of_deep_recursion_and_ptop_all_of_it(perf, tmp_path):
    def depths_for_perf(path, *flags):
        stacks = [stack for stack in stacks_of_perf(perf, path, *flags) if stack[0] == "leaf"]
        assert all({"in_recursion", "main"} <= set(stack) for stack in stacks)
        return {stack.count("recurse") for stack in stacks}

    command = "--", harness.WORKLOADS / "shapes", 0.1, "in_recursion"
    assert "--chain-frames max" in ptop("record", *CLOCK, *command, cwd=tmp_path).stderr
    (depth,) = depths_for_perf("perf.data")
    assert 100 < depth < 127
    folded = ptop("export", cwd=tmp_path).stdout
    assert ";in_recursion" + ";recurse" * 200 + ";leaf " in folded
    for frames, depth in ("max", 200), (1, 2):
        ptop("-i", "perf.data", "-o", "again", "--chain-frames", frames, cwd=tmp_path)
        assert depths_for_perf("again", "--max-stack", 1000) == {depth}
        assert ptop("export", "-i", "again", cwd=tmp_path).stdout == folded


def test_perf_counts_the_waits_that_the_screens_saved(perf, tmp_path):
    path = tmp_path / "saved.data"
    with screen.ptop("--off-cpu", "--", harness.WORKLOADS / "tasks", "naps", 200) as terminal:
        terminal.wait_for("target exited")
        terminal.press("w")
        terminal.type(f"{path}\n")
        terminal.wait_for("Saved to")
    (waits,) = (event for event in report("-i", path)["events"] if event["name"] == "off-cpu")
    lines = perf("script", "-i", path, "-G", "-F", "period,event").decode().splitlines()
    assert [line.split()[0] for line in lines if "off-cpu" in line] == ["1"] * waits["samples"]
    assert waits["period"] > waits["samples"] > 100


def test_the_screens_say_when_perf_will_see_less_of_what_they_saved(tmp_path):
    (tmp_path / "many.folded").write_text("worker;main;parse 5000\n")
    deep = "--", harness.WORKLOADS / "shapes", 0.1, "in_recursion"
    ptop("record", "-o", tmp_path / "deep.data", *deep)
    for name, caveat in ("many.folded", "merged samples"), ("deep.data", "of its recursion"):
        with screen.ptop("-i", tmp_path / name, width=200) as terminal:
            terminal.wait_for("main")
            terminal.press("w")
            terminal.type(f"{tmp_path / name}.saved\n")
            terminal.wait_for("Saved to", caveat)


def test_switches_take_little_room_unless_perf_is_to_see_them(perf, tmp_path):
    naps = 2000
    ptop("record", "-F", 1, "--", harness.WORKLOADS / "tasks", "naps", naps, cwd=tmp_path)
    ptop("-i", "perf.data", "-o", "shown", "--switch-events", cwd=tmp_path)
    assert b"SWITCH" not in perf("script", "--show-switch-events")
    switches = perf("script", "-i", "shown", "--show-switch-events").count(b"SWITCH")
    assert switches >= naps
    saved = (tmp_path / "shown").stat().st_size - (tmp_path / "perf.data").stat().st_size
    assert saved > 24 * switches
    assert report(cwd=tmp_path) == report("-i", "shown", cwd=tmp_path)


def test_losses_count_once_after_perf_inject(perf, lost, tmp_path):
    """perf drops ptop's own records, and keeps both the gaps and their total."""
    perf("inject", "-i", "perf.data", "-o", "injected")
    assert report("-i", tmp_path / "injected")["totals"]["lost"] == lost


def test_samply_imports_the_same_samples_and_callers(tmp_path):
    samply = harness.need_samply()
    ptop("record", *CLOCK, "--", SPLIT, 0.1, cwd=tmp_path)
    profile = report(cwd=tmp_path)
    command = [samply, "import", "--save-only", "-o", "out.json.gz", "perf.data"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=harness.PATIENCE)
    depths = []
    for thread in json.loads(gzip.decompress((tmp_path / "out.json.gz").read_bytes()))["threads"]:
        for stack in thread["samples"]["stack"]:
            depths.append(0)
            while stack is not None:
                depths[-1] += 1
                stack = thread["stackTable"]["prefix"][stack]
    assert len(depths) == profile["totals"]["samples"]
    assert sum(depth >= 4 for depth in depths) >= function(profile, "sixty")["self"]
