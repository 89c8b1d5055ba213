"""Benchmarks on running programs."""

import os
import statistics
import time
from collections.abc import Iterator

import targets
from measure import PTOP, SCRATCH, Terminal, report, running, terminal

# Any second of cc1plus has samples in one of these.
A_NAME = rb"ggc_|bitmap_|_int_malloc|_int_free|hash_table|walk_tree|tsubst|cp_parser|htab_"
WATCHERS: dict[str, list[object]] = {"ptop": [PTOP], "perf top": ["perf", "top", "-F", 999]}
KEYS = ["j", "j", "s", "2", "j", "r", "r", "3", "4", "5", "6", "1", "f", "2", "1", "\x7f", "[", "t"]


def live_cpu() -> Iterator[str]:
    """Live screens on cc1plus at 999 Hz: ptop with DWARF stacks, perf top with none"""
    shares: dict[str, list[float]] = {name: [] for name in WATCHERS}
    for name, watcher in 3 * list(WATCHERS.items()):
        with running(targets.cc1plus(200)) as target, terminal(*watcher, "-p", target.pid) as tool:
            tool.watch(5)
            before = tool.cpu_seconds()
            tool.watch(10)
            shares[name].append(100 * (tool.cpu_seconds() - before) / 10)
    ptop, perf = (statistics.median(runs) for runs in shares.values())
    yield f"ptop {ptop:.2f} % of a core, perf top {perf:.2f} %: {ptop / perf:.1f}x"


def first_screen() -> Iterator[str]:
    """From the start to the first screen with cc1plus's names"""
    seconds: dict[str, list[float]] = {name: [] for name in WATCHERS}
    with running(targets.cc1plus(200)) as target:
        time.sleep(1)
        for name, watcher in 5 * list(WATCHERS.items()):
            with terminal(*watcher, "-p", target.pid) as tool:
                seconds[name].append(tool.seconds_until(A_NAME))
            # The kernel holds up the next attach until it has let go of the last one's programs.
            time.sleep(0.5)
    ptop, perf = (statistics.median(runs) for runs in seconds.values())
    yield f"ptop {ptop:.2f} s, perf top {perf:.2f} s: {perf / ptop:.0f}x sooner"


def press(tool: Terminal, key: str) -> tuple[float, float]:
    """Milliseconds until the screen changed, and until it changed for the last time."""
    pressed = time.monotonic()
    os.write(tool.master, key.encode())
    changes = []
    while tool.read(3):
        changes.append(1000 * (time.monotonic() - pressed))
    return (changes[0], changes[-1]) if changes else (0, 0)


def ten_kilohertz() -> Iterator[str]:
    """Live on cc1plus at 10 kHz up to a million samples; then keys, with sampling going on"""
    path = SCRATCH / "live.data"
    with terminal(PTOP, "-F", 10000, "-o", path, "--", *targets.endless_cc1plus()) as tool:
        tool.watch(105)
        # The whole run, and paused, so that the screen changes only in answer to a key.
        press(tool, " t")
        delays = [delay for key in KEYS if (delay := press(tool, key))[0]]
        tool.quit()
    totals = report("-i", path, "--view", "overhead")["totals"]
    yield "{samples:,} samples, {lost:,} lost, {dropped:,} dropped".format(**totals)
    for name, times in zip(("redrawn", "with its final figures"), zip(*delays)):
        yield (
            f"{len(times)} keys {name}: median {statistics.median(times):.0f} ms,"
            f" slowest {max(times):.0f} ms, {sum(ms <= 50 for ms in times)} within 50 ms"
        )


def long_run() -> Iterator[str]:
    """Thirty-five minutes on cc1plus at 10 kHz under --max-memory 32M"""
    options = ["-F", "10000", "--max-memory", "32M"]
    with terminal(PTOP, *options, "--", *targets.endless_cc1plus()) as tool:
        for minutes in range(5, 36, 5):
            # It rises and falls with each compaction, so one reading would say little.
            resident = []
            for _ in range(300):
                tool.watch(1)
                resident.append(tool.memory_mib("VmRSS"))
            usual, peak = statistics.median(resident), tool.memory_mib("VmHWM")
            yield f"up to {minutes} minutes: median {usual:.0f} MiB resident, {peak:.0f} at peak"
        path = SCRATCH / "long.data"
        path.unlink(missing_ok=True)
        os.write(tool.master, f"w\x15{path}\r".encode())
        tool.quit()
    saved = report("-i", path, "--view", "overhead")
    yield (
        f"w saved the last {saved['duration_ns'] / 1e9:.0f} s:"
        + " {samples:,} samples, {lost:,} lost, {dropped:,} dropped".format(**saved["totals"])
    )
