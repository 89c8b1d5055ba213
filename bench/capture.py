"""What each capture takes from the target, and how much of its stacks it gets."""

import contextlib
import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import targets
from measure import BUILD, PTOP, Command, output, report, running, words

TURNS = 7
AS_NOBODY: Command = "setpriv --reuid=65534 --regid=65534 --clear-groups".split()
LOAD_SECONDS = 4
NEEDS_ROOT = "skipped, as it needs root"


@contextlib.contextmanager
def open_folder() -> Iterator[Path]:
    """A folder for any user, with a copy of ptop."""
    with tempfile.TemporaryDirectory(prefix="ptop-bench-") as name:
        os.chmod(name, 0o777)
        shutil.copy(PTOP, name)
        yield Path(name)


def recorders(folder: Path, perf_options: str) -> dict[str, Command]:
    """The first is no recorder at all."""
    path = folder / "run.data"
    return {
        "alone": [],
        "ptop": [folder / "ptop", "record", "-o", path],
        "perf": ["perf", "record", "-N", "-B", "-F", 999, *perf_options.split(), "-o", path],
    }


def time_churn(mode: str, as_user: Command) -> dict[str, list[float]]:
    """Microseconds of the target's CPU time for each step, in each turn."""
    options = "-g --user-callchains" if as_user or os.geteuid() else "-g"
    with open_folder() as folder:
        churn = shutil.copy(targets.compiled("churn", "-pthread"), folder)
        tools = recorders(folder, options)
        times: dict[str, list[float]] = {}
        for name, tool in TURNS * list(tools.items()):
            (folder / "run.data").unlink(missing_ok=True)
            starter = [*tool, "--"] if tool else []
            said = output(*as_user, *starter, "taskset", "-c", 0, churn, mode)
            times.setdefault(name, []).append(float(said))
    return times


def ratio(ours: list[float], theirs: list[float]) -> float:
    """Runs of the same turn are compared, as a shared machine's speed drifts."""
    return statistics.median(one / other for one, other in zip(ours, theirs))


def added_cpu() -> Iterator[str]:
    """CPU time added to a target that only switches or starts threads, beside perf record -g"""
    root = os.geteuid() == 0
    if not root:
        yield f"as root: {NEEDS_ROOT}"
    users = {"as root": [], "as a user": AS_NOBODY} if root else {"as a user": []}
    for user, as_user in users.items():
        for mode in "turns", "threads":
            alone, ptop, perf = time_churn(mode, as_user).values()
            yield (
                f"{mode}, {user}: {statistics.median(alone):.1f} us alone;"
                f" ptop {ratio(ptop, alone) - 1:+.0%}, perf {ratio(perf, alone) - 1:+.0%};"
                f" {ratio(ptop, perf):.2f}x perf's time"
            )


@contextlib.contextmanager
def postgres(programs: Path, folder: Path) -> Iterator[tuple[int, Command]]:
    """Gives the postmaster's pid, and pgbench's command. It listens only on a socket."""
    data, client = folder / "data", ["-h", folder, "-U", "bench"]
    output(*AS_NOBODY, programs / "initdb", "-N", "-U", "bench", data)
    settings = "-clisten_addresses=", "-cfsync=off", "-cdynamic_shared_memory_type=mmap"
    server = [*AS_NOBODY, programs / "postgres", "-D", data, "-k", folder, *settings]
    with running(server, stderr=subprocess.DEVNULL) as postmaster:
        try:
            while subprocess.call(words([programs / "pg_isready", "-q", *client])):
                time.sleep(0.1)
            output(programs / "pgbench", *client, "-i", "postgres")
            yield postmaster.pid, [programs / "pgbench", *client, "-Snc4", "-j2", "postgres"]
        finally:
            postmaster.send_signal(signal.SIGINT)
            postmaster.wait()


@contextlib.contextmanager
def watching(tool: Command, pid: int) -> Iterator[None]:
    if not tool:
        yield
        return
    with running([*tool, "-p", pid], stderr=subprocess.DEVNULL) as recorder:
        time.sleep(1)
        yield
        recorder.send_signal(signal.SIGINT)
        if recorder.wait() not in (0, -signal.SIGINT):
            raise RuntimeError(f"{tool[0]} failed")


def pgbench() -> Iterator[str]:
    """Throughput that pgbench -S loses, beside perf record --call-graph dwarf"""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if os.geteuid() != 0 or not programs:
        yield f"{NEEDS_ROOT} and PostgreSQL"
        return
    rates: dict[str, list[float]] = {}
    with open_folder() as folder, postgres(programs[-1], folder) as (pid, load):
        tools = recorders(folder, "--call-graph dwarf")
        for name, tool in TURNS * list(tools.items()):
            (folder / "run.data").unlink(missing_ok=True)
            with watching(tool, pid):
                said = output(*load, "-T", LOAD_SECONDS)
            rates.setdefault(name, []).append(float(re.findall(r"tps = (\S+)", said)[0]))
    alone, ptop, perf = rates.values()
    yield (
        f"{statistics.median(alone):,.0f} a second alone; ptop loses {1 - ratio(ptop, alone):.1%},"
        f" perf {1 - ratio(perf, alone):.1%}"
    )


def whole_stacks() -> Iterator[str]:
    """Stacks that reach their thread's first frame, under each capture"""
    programs = {
        "cc1plus": targets.cc1plus(20),
        "600 KiB deep": [BUILD / "tests/workloads/depths", 5, 600, 2000],
    }
    for name, program in programs.items():
        for capture in ["cpus", "threads"] if os.geteuid() == 0 else ["threads"]:
            profile = report("--capture", capture, "--", *program)
            totals, whole = profile["totals"], profile["stacks"]["complete"]
            yield (
                f"{name}, {capture}: {whole / totals['samples']:.2%} of {totals['samples']:,};"
                f" {totals['lost'] + totals['dropped']:,} lost or dropped;"
                f" stated cost {profile['overhead']['target_percent']:.1f} %"
            )
