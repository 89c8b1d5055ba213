"""The cost that ptop states, beside what a target measures for itself."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import targets
from measure import PTOP, SCRATCH, output, report, running

TURNS = 7
PROFILED_SECONDS = 3
IDLE_SECONDS = 1.0
# For ptop to start and to stop.
MARGIN_SECONDS = 0.3


def lost_percent(log: Path, start: float, end: float) -> float:
    stretches = (line.split() for line in log.read_text().split("\n")[:-1])
    return statistics.mean(float(lost) for at, lost in stretches if start < float(at) < end)


def profile(pid: int, log: Path, *options: object) -> tuple[float, float]:
    """The stated cost, and what the target lost above the idle seconds on either side. What it
    loses with no profiler drifts by more than a small budget, so only neighbours compare."""
    path = SCRATCH / "cost.data"
    path.unlink(missing_ok=True)
    time.sleep(IDLE_SECONDS)
    start = time.monotonic()
    output(PTOP, "record", "-o", path, "-p", pid, "--duration", PROFILED_SECONDS, *options)
    end = time.monotonic()
    time.sleep(IDLE_SECONDS + 0.1)
    before = lost_percent(log, start - IDLE_SECONDS + 0.1, start)
    after = lost_percent(log, end + 0.1, end + IDLE_SECONDS)
    during = lost_percent(log, start + MARGIN_SECONDS, start + PROFILED_SECONDS)
    stated: float = report("-i", path, "--view", "overhead")["overhead"]["target_percent"]
    return stated, during - (before + after) / 2


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def stated_cost() -> Iterator[str]:
    """The cost that ptop states, beside what a target that reads the clock finds"""
    log = SCRATCH / "clock.log"
    with log.open("w") as file, running([targets.compiled("clock_reader")], stdout=file) as target:
        for hz in (999, 4000):
            runs = [profile(target.pid, log, "-F", hz) for _ in range(TURNS)]
            stated, found = (list(column) for column in zip(*runs))
            yield f"{hz} Hz: stated {spread(stated)} %, found {spread(found)} %"
            yield f"  stated over found: {spread([ours / theirs for ours, theirs in runs])}"
            budget = statistics.median(found) / 4
            options = "-F", hz, "--max-overhead", budget
            found = [profile(target.pid, log, *options)[1] for _ in range(TURNS)]
            yield f"  under a budget of {budget:.2f} %: found {spread(found)} %"


def stated_cost_of_churn() -> Iterator[str]:
    """The same for targets that do nothing but start threads, fork or switch, on one CPU"""
    path = SCRATCH / "churn.data"
    for mode in "threads", "children", "turns":
        command = "taskset", "-c", 0, targets.compiled("churn", "-pthread"), mode
        alone, profiled, stated = [], [], []
        for _ in range(TURNS):
            path.unlink(missing_ok=True)
            alone.append(float(output(*command)))
            profiled.append(float(output(PTOP, "record", "-o", path, "--", *command)))
            stated.append(report("-i", path, "--view", "overhead")["overhead"]["target_percent"])
        found = [100 * (1 - before / after) for before, after in zip(alone, profiled)]
        yield f"{mode}: {spread(alone)} us alone, {spread(profiled)} us under ptop"
        yield f"  stated {spread(stated)} %, found {spread(found)} %"
