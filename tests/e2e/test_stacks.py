"""Whole stacks from the real kernel, on programs without frame pointers."""

import collections
import math
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import SOURCE, WORKLOADS, function, need_program, ptop, report

pytestmark = pytest.mark.usefixtures("perf_events")

PROGRAMS = SOURCE / "tests/workloads/programs"
# The timer counts CPU time on every machine. The kernel's frames would only lengthen the stacks.
TIMER = ["-e", "cpu-clock:u", "-F", 2000]

PYTHON = """
import json, re, time, zlib
while time.process_time() < 0.2:
    text = json.dumps(sorted({str(n): [n] * 3 for n in range(500)}.items()))
    zlib.compress(re.sub("[0-4]+", lambda match: match[0][::-1], text).encode())
"""
PERL = """
while ((times)[0] < 0.2) {
    my %words = map { sprintf("%x", $_ * 7919) => $_ } 1 .. 2000;
    my $text = join ",", sort { $words{$a} <=> $words{$b} } keys %words;
    $text =~ s/(\\d+)/$1 + 1/ge;
}
"""


def folded(*arguments):
    """The samples of each stack, as a tuple of names from the root, without the thread."""
    stacks = collections.Counter()
    for line in ptop("export", "--format", "folded", *arguments).stdout.splitlines():
        names, _, count = line.rpartition(" ")
        stacks[tuple(names.split(";")[1:])] += int(count)
    return stacks


def through(stacks, name):
    """The stacks that hold a function, of which there must be some."""
    chosen = [stack for stack in stacks if name in stack]
    assert chosen, f"no {name} in {list(stacks)[:10]}"
    return chosen


def in_order(stack, *names):
    frames = iter(stack)
    return all(name in frames for name in names)


def assert_whole(profile):
    """Faults on untouched stack pages leave the kernel nothing to copy. They come at start-up, so
    a run this short has more than its share: the margin is what 99 % allows by chance."""
    samples = profile["totals"]["samples"]
    assert samples >= 20
    allowed = samples / 100 + 5 * math.sqrt(samples / 100)
    assert samples - profile["stacks"]["complete"] <= allowed, profile["stacks"]


def assert_nothing_lost(profile):
    """These runs are meant to fit in a ring, so that this holds even if ptop gets no CPU."""
    totals = profile["totals"]
    ring_samples = profile["overhead"]["ring_bytes"] // 65536
    assert ring_samples >= 200 or os.geteuid() != 0
    assert totals["dropped"] == 0
    assert totals["lost"] == 0 or totals["samples"] > ring_samples * 0.9


@pytest.fixture(scope="module", params=["shapes", "shapes-static"])
def recording(request, tmp_path_factory, perf_events):
    path = tmp_path_factory.mktemp("stacks") / "perf.data"
    # The whole run fits in a ring, so no shape can be lost.
    options = [*TIMER, "--call-graph", "dwarf,24576", "-m", "16M", "--keep-stacks"]
    ptop("record", *options, "-o", path, "--", WORKLOADS / request.param, 0.025)
    return path


def test_stacks_are_whole_through_every_shape(recording):
    stacks = folded("-i", recording)
    for path in [
        ("in_signal", "handler", "leaf"),
        ("in_qsort", "compare", "leaf"),
        ("in_alloca", "allocate", "leaf"),
        ("in_jit", "leaf"),
        ("in_recursion", *["recurse"] * 200, "leaf"),
        ("in_vdso",),
    ]:
        chosen = [stack for stack in stacks if path[-1] in stack and path[0] in stack]
        assert chosen, path[0]
        for stack in chosen:
            assert stack[0] == "_start" and in_order(stack, "main", *path), stack
            assert stack.count("recurse") == path.count("recurse")
    assert not any(stack[0].startswith("[") for stack in through(stacks, "leaf"))
    assert through(stacks, "thread_main")


def test_the_vdso_is_a_frame_and_recursion_counts_once(recording):
    profile = report("-i", recording)
    assert any(row["object"] == "[vdso]" and row["self"] for row in profile["functions"])
    assert function(profile, "recurse")["total"] <= function(profile, "in_recursion")["total"]
    assert max(row["total_percent"] for row in profile["functions"]) <= 100


def test_libunwind_gives_the_same_stacks(recording):
    assert folded("-i", recording) == folded("-i", recording, "--unwinder", "libunwind")


def test_and_it_works_from_the_copies_not_from_the_saved_stacks(tmp_path):
    program = Path(shutil.copy(WORKLOADS / "shapes", tmp_path))
    path = tmp_path / "perf.data"
    ptop("record", *TIMER, "--keep-stacks", "-o", path, "--", program, 0.02, "in_qsort")
    program.unlink()
    assert through(folded("-i", path), "in_qsort")
    # Nor may perf's cache of binaries supply it.
    without_cache = {**os.environ, "HOME": str(tmp_path)}
    profile = report("-i", path, "--unwinder", "libunwind", env=without_cache)
    assert profile["stacks"]["broken"] + profile["stacks"]["truncated"] >= 10


@pytest.mark.parametrize(
    "shape, end", [("beyond_copy", "truncated"), ("without_any_trace", "broken")]
)
def test_a_stack_that_is_not_whole_is_counted_and_is_no_root(shape, end, tmp_path):
    if shape == "without_any_trace" and os.uname().machine != "x86_64":
        pytest.skip("written in x86 assembly")
    path = tmp_path / "perf.data"
    ptop("record", *TIMER, "-o", path, "--", WORKLOADS / "shapes", 0.05, shape)
    assert {stack[0] for stack in through(folded("-i", path), "leaf")} == {f"[{end}]"}
    profile = report("-i", path)
    assert profile["stacks"][end] >= function(profile, "leaf")["total"]


def test_coroutines_are_whole_and_are_not_taken_for_the_top_of_their_thread():
    stacks = folded(*TIMER, "--", WORKLOADS / "inner-stack", 0.2)
    coroutines = through(stacks, "on_inner_stack") + through(stacks, "in_context")
    if os.uname().machine == "x86_64":
        assert not {stack[0] for stack in coroutines} & {"[broken]", "[truncated]"}
    assert {stack[0] for stack in through(stacks, "below_it")} == {"_start"}


def test_frame_pointer_stacks_that_reach_the_start_are_whole():
    profile = report(*TIMER, "--call-graph", "fp", "--", WORKLOADS / "split-fp", 0.05)
    assert profile["stacks"]["complete"] >= function(profile, "run_round")["total"] > 0


@pytest.mark.parametrize(
    "command",
    [
        ["sqlite3", ":memory:", f".read '{PROGRAMS}/busy.sql'"],
        ["/usr/bin/python3", "-c", PYTHON],
        ["perl", "-e", PERL],
        ["node", PROGRAMS / "busy.js"],
    ],
    ids=["sqlite3", "python3", "perl", "node"],
)
def test_real_programs_unwind_with_default_options(command):
    need_program(command[0])
    profile = report("--", *command, env={"PATH": os.environ["PATH"]})
    assert_whole(profile)
    assert_nothing_lost(profile)


def test_the_compiler_unwinds_as_libunwind_does(tmp_path):
    path = tmp_path / "perf.data"
    command = [need_program("g++"), "-O2", "-S", "-o", os.devnull, PROGRAMS / "busy.cc"]
    ptop("record", "--keep-stacks", "-o", path, "--", *command, env={"PATH": "/usr/bin:/bin"})
    stacks = folded("-i", path)
    assert stacks == folded("-i", path, "--unwinder", "libunwind")
    assert max(map(len, stacks)) > 20
    profile = report("-i", path)
    assert_whole(profile)
    assert_nothing_lost(profile)


def build(tool, *arguments, folder):
    environment = {**os.environ, "GOCACHE": str(folder / "cache"), "GOFLAGS": "-buildvcs=false"}
    subprocess.run([tool, *arguments], cwd=folder, env=environment, check=True)


def test_goroutines_are_whole_with_and_without_debug_info(tmp_path):
    go = need_program("go")
    for flags in ["-ldflags=", "-ldflags=-s -w"]:
        build(go, "build", flags, "-o", "busy", PROGRAMS / "busy.go", folder=tmp_path)
        stacks = through(folded(*TIMER, "--", tmp_path / "busy"), "main.leaf")
        # A signal's handler runs on a stack of its own.
        stacks = [stack for stack in stacks if stack[-1] == "main.leaf"]
        assert all(stack[0].startswith("runtime.goexit") for stack in stacks), stacks
        assert any(in_order(stack, "main.main", "main.middle", "main.leaf") for stack in stacks)


def test_rust_threads_are_whole(tmp_path):
    if subprocess.run("rustc --version", shell=True, capture_output=True).returncode:
        pytest.skip("rustc is not installed")
    build("rustc", "-O", PROGRAMS / "busy.rs", folder=tmp_path)
    ptop("record", *TIMER, "-o", tmp_path / "perf.data", "--", tmp_path / "busy")
    stacks = through(folded("-i", tmp_path / "perf.data"), "busy::leaf")
    assert not any(stack[0].startswith("[") for stack in stacks)
    assert any("busy::main" in stack for stack in stacks)
