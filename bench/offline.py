"""Benchmarks on recordings."""

import collections
import json
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import targets
from measure import BUILD, PTOP, SCRATCH, Command, median_costs, output, report

DWARF = "-F 4000 --call-graph dwarf,32768"
SAMPLY_PROFILE = SCRATCH / "samply.json"
MIB = 1 << 20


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


def race(path: Path, others: dict[str, Command]) -> Iterator[str]:
    """ptop's report beside samply's import, and beside other commands."""
    if shutil.which("samply"):
        samply = ["samply", "import", "--save-only", "-o", SAMPLY_PROFILE, path]
        others = {"samply": samply, **others}
    else:
        yield "samply: skipped, as it is not on PATH"
    costs = median_costs({"ptop": [PTOP, "report", "-i", path], **others})
    ptop = costs.pop("ptop")
    samples = report("-i", path, "--view", "overhead")["totals"]["samples"]
    yield f"ptop: {ptop}, for {samples:,} samples"
    for name, cost in costs.items():
        yield f"{name}: {cost}; {cost.cpu_seconds / ptop.cpu_seconds:.3g}x ptop's CPU"


def report_cc1plus() -> Iterator[str]:
    """A report on perf's DWARF recording of cc1plus"""
    path = targets.perf_recording("cc1plus", DWARF, targets.cc1plus(6))
    yield from race(path, {"perf": ["perf", "report", "-i", path, "--stdio", "--no-inline"]})
    whole = {"ptop": report("-i", path)["stacks"]["complete"], "perf": perf_whole_stacks(path)}
    if shutil.which("samply"):
        whole["samply"] = samply_whole_stacks()
    yield "whole stacks: " + ", ".join(f"{tool} {count:,}" for tool, count in whole.items())


def report_python() -> Iterator[str]:
    """A report on perf's DWARF recording of python3"""
    yield from race(targets.perf_recording("python", DWARF, targets.python(5)), {})


def report_million() -> Iterator[str]:
    """A report on a million samples with frame pointers, and on a tenth of them"""
    tenth = [PTOP, "report", "-i", targets.call_tree_recording(100_000)]
    yield from race(targets.call_tree_recording(1_000_000), {"ptop on a tenth": tenth})


def file_size() -> Iterator[str]:
    """Bytes a sample at 999 Hz, beside perf record --call-graph dwarf"""
    path = SCRATCH / "size.data"
    programs = {
        "call_tree": [targets.call_tree(), 5],
        "python3": targets.python(5),
        "cc1plus": targets.cc1plus(20),
        "echo server": targets.echo_server(5),
        "recursion 200 deep": [BUILD / "tests/workloads/shapes", 5, "in_recursion"],
        "pipe ping-pong": ["perf", "bench", "sched", "pipe", "-l", 100_000],
        "short processes": ["sh", "-c", "for i in $(seq 3000); do /bin/echo; done"],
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


def write_folded(path: Path, spelling: str, depth: int, in_order: bool) -> None:
    """A million stacks of about this depth, from 5,000 functions that each call six."""
    chance = random.Random(1)
    names = [spelling.format(number) for number in range(5000)]
    callees = [chance.sample(range(len(names)), 6) for _ in names]
    stacks: dict[tuple[int, ...], None] = {}
    stack = [0]
    while len(stacks) < 1_000_000:
        # Mostly a few calls return, and now and then nearly all.
        kept = max(len(stack) - int(3 * chance.paretovariate(1.5)), 1)
        del stack[kept:]
        for _ in range(chance.randint(depth * 3 // 4, depth * 5 // 4) - len(stack)):
            stack.append(chance.choice(callees[stack[-1]]))
        stacks[tuple(stack)] = None
    lines = sorted(stacks) if in_order else chance.sample(list(stacks), len(stacks))
    with path.open("w") as file:
        for line in lines:
            frames = ";".join(names[function] for function in line)
            print(f"server;main;{frames}", chance.randint(1, 99), file=file)


def report_folded() -> Iterator[str]:
    """A report on a million lines of folded stacks, beside wc -l"""
    template = "store::Table<std::pair<long, store::Row{0}>, std::allocator<char> >::find{0}(long)"
    path = SCRATCH / "million.folded"
    for name, spelling, depth, in_order in (
        ("short names", "f{}", 20, True),
        ("long names", template, 16, True),
        ("deep stacks", "handle_request_{}", 80, True),
        ("unsorted", "handle_request_{}", 30, False),
    ):
        write_folded(path, spelling, depth, in_order)
        costs = median_costs({"ptop": [PTOP, "report", "-i", path], "wc": ["wc", "-l", path]})
        size = path.stat().st_size / MIB
        yield f"{name}, {size:,.0f} MiB: {costs['ptop']}; wc -l {costs['wc'].cpu_seconds:.2f} s"
        path.unlink()


def export_cc1plus() -> Iterator[str]:
    """Exports of ptop's recording of cc1plus, beside a report on it"""
    path = SCRATCH / "cc1plus-whole.data"
    if not path.exists():
        partial = path.with_suffix(".partial")
        output(PTOP, "record", "-F", 4000, "-o", partial, "--", *targets.cc1plus(36))
        partial.rename(path)
    files = {form: SCRATCH / f"export.{form}" for form in ("folded", "svg", "pprof")}
    exports: dict[str, Command] = {
        form: [PTOP, "export", "-i", path, "--format", form, "-o", file]
        for form, file in files.items()
    }
    costs = median_costs({"report": [PTOP, "report", "-i", path], **exports})
    samples = report("-i", path, "--view", "overhead")["totals"]["samples"]
    yield f"report: {costs['report']}, for {samples:,} samples"
    for form, file in files.items():
        ratio = costs[form].peak_mib / costs["report"].peak_mib
        size = file.stat().st_size / MIB
        yield f"{form}: {costs[form]}; {ratio:.2f}x the report's memory; writes {size:.1f} MiB"
        file.unlink()
