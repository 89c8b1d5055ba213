"""Benchmarks on recordings."""

import collections
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import targets
from measure import PTOP, SCRATCH, Cost, cost, output, report

DWARF = "-F 4000 --call-graph dwarf,32768"
SAMPLY_PROFILE = SCRATCH / "samply.json"


def against_samply(path: Path, ptop: Cost) -> str:
    if not shutil.which("samply"):
        return "samply: skipped, as it is not on PATH"
    samply = cost("samply", "import", "--save-only", "-o", SAMPLY_PROFILE, path)
    return f"samply import: {samply}; {samply.cpu_seconds / ptop.cpu_seconds:.1f}x ptop's CPU"


def samply_whole_stacks() -> int:
    """samply's file has no names, so whole stacks are those with the commonest root."""
    roots: collections.Counter[int] = collections.Counter()
    for thread in json.loads(SAMPLY_PROFILE.read_text())["threads"]:
        root_of: list[int] = []
        for parent, frame in zip(thread["stackTable"]["prefix"], thread["stackTable"]["frame"]):
            root_of.append(frame if parent is None else root_of[parent])
        roots.update(root_of[stack] for stack in thread["samples"]["stack"] if stack is not None)
    return roots.most_common(1)[0][1]


def perf_whole_stacks(path: Path) -> int:
    stacks = output("perf", "script", "-i", path, "--no-inline", "--max-stack=4000", "-F", "ip,sym")
    return sum("_start" in stack.split()[-3:] for stack in stacks.split("\n\n"))


def reporting(path: Path) -> tuple[Cost, str]:
    ptop = cost(PTOP, "report", "-i", path)
    samples = report("-i", path, "--view", "overhead")["totals"]["samples"]
    return ptop, f"ptop report: {ptop}, for {samples:,} samples"


def report_cc1plus() -> Iterator[str]:
    """A report on perf's DWARF recording of cc1plus"""
    path = targets.perf_recording("cc1plus", DWARF, targets.cc1plus(6))
    ptop, line = reporting(path)
    yield line
    yield against_samply(path, ptop)
    perf = cost("perf", "report", "-i", path, "--stdio", "--no-inline", runs=1)
    yield f"perf report: {perf}; {perf.cpu_seconds / ptop.cpu_seconds:.0f}x ptop's CPU"
    whole = {"ptop": report("-i", path)["stacks"]["complete"], "perf": perf_whole_stacks(path)}
    if shutil.which("samply"):
        whole["samply"] = samply_whole_stacks()
    yield "whole stacks: " + ", ".join(f"{tool} {count:,}" for tool, count in whole.items())


def report_python() -> Iterator[str]:
    """A report on perf's DWARF recording of python3"""
    path = targets.perf_recording("python", DWARF, targets.python(5))
    ptop, line = reporting(path)
    yield line
    yield against_samply(path, ptop)


def report_million() -> Iterator[str]:
    """A report on a million samples with frame pointers, and on a tenth of them"""
    path = targets.call_tree_recording(1_000_000)
    ptop, line = reporting(path)
    yield line
    yield against_samply(path, ptop)
    tenth, line = reporting(targets.call_tree_recording(100_000))
    yield f"{line}; the million take {ptop.cpu_seconds / tenth.cpu_seconds:.1f}x that"


def file_size() -> Iterator[str]:
    """Bytes a sample at 999 Hz, beside perf record --call-graph dwarf"""
    path = SCRATCH / "size.data"
    programs = {
        "call_tree": [targets.call_tree(), 5],
        "python3": targets.python(5),
        "cc1plus": targets.cc1plus(6),
    }

    def size(*command: object) -> float:
        output(*command)
        samples: int = report("-i", path, "--view", "overhead")["totals"]["samples"]
        return path.stat().st_size / samples

    for name, program in programs.items():
        options = ["-F", 999, "-o", path, "--", *program]
        perf = size("perf", "record", "-N", "--call-graph", "dwarf", *options)
        plain, packed = size(PTOP, "record", *options), size(PTOP, "record", "-z", *options)
        yield (
            f"{name}: perf {perf:,.0f}; ptop {plain:,.0f} ({perf / plain:.0f}x less);"
            f" with -z {packed:,.0f} ({perf / packed:.0f}x less)"
        )
