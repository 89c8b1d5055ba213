"""Runs programs and says what they cost."""

import contextlib
import ctypes
import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("PTOP_BUILD", Path(__file__).resolve().parents[1] / "build"))
PTOP = BUILD / "src/cli/ptop"
# Recordings take minutes to make, so they are kept here between runs.
SCRATCH = BUILD / "bench"

Command = Sequence[object]


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def output(*command: object) -> str:
    return subprocess.run(words(command), capture_output=True, text=True, check=True).stdout


def report(*options: object) -> Any:
    return json.loads(output(PTOP, "report", "--format", "json", *options))


@dataclass(frozen=True, order=True)
class Cost:
    cpu_seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.2f} s, {self.peak_mib:.0f} MiB"


def cost(command: Command) -> Cost:
    # A child of this process would start out with this process's peak memory.
    peak = SCRATCH / "peak"
    timed = words(["time", "-f", "%M", "-o", peak, *command])
    process = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise subprocess.CalledProcessError(status, words(command))
    return Cost(usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024)


def median_costs(commands: dict[str, Command]) -> dict[str, Cost]:
    """Each command's median run of five. They take turns, as a shared machine's speed drifts."""
    turns = [[cost(command) for command in commands.values()] for _ in range(5)]
    return {name: sorted(runs)[2] for name, runs in zip(commands, zip(*turns))}


@contextlib.contextmanager
def running(command: Command, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(words(command), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Terminal:
    """A program on a pseudo-terminal of 120 by 40."""

    def __init__(self, process: "subprocess.Popen[bytes]", master: int, started: float) -> None:
        self.process = process
        self.master = master
        self.started = started

    def read(self, seconds: float) -> bytes:
        with contextlib.suppress(OSError):
            if select.select([self.master], [], [], max(seconds, 0))[0]:
                return os.read(self.master, 1 << 16)
        return b""

    def watch(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end and self.process.poll() is None:
            self.read(min(end - time.monotonic(), 1))

    def seconds_until(self, pattern: bytes) -> float:
        shown = b""
        while not re.search(pattern, shown):
            shown += self.read(1)
            if self.process.poll() is not None or time.monotonic() > self.started + 60:
                raise RuntimeError(f"{pattern!r} never came: {shown[-300:]!r}")
        return time.monotonic() - self.started

    def quit(self) -> None:
        os.write(self.master, b"q")
        self.watch(120)

    def cpu_seconds(self) -> float:
        """With that of threads that have exited."""
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock)):
            raise ProcessLookupError(self.process.pid)
        return time.clock_gettime(clock.value)

    def memory_mib(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


@contextlib.contextmanager
def terminal(*command: object) -> Iterator[Terminal]:
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    started = time.monotonic()
    with running(
        command,
        stdin=slave,
        stdout=slave,
        stderr=slave,
        env={**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"},
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as process:
        os.close(slave)
        yield Terminal(process, master, started)
    os.close(master)
