"""A QEMU guest under software emulation, with no network and no disk, driven over its console."""

import base64
import gzip
import os
import re
import select
import subprocess
import time
from pathlib import Path

import pytest

# Only there to end a guest that hangs. A loaded host is easily twenty times slower.
TIMEOUT_SECONDS = int(os.environ.get("GUEST_TIMEOUT", 900))
# With -icount, QEMU 7.2 sometimes sleeps through an idle guest's next timer. Input wakes it.
NUDGE_SECONDS = 0.25

COMMON_OPTIONS = "-m 1024 -nodefaults -nic none -display none -no-reboot -serial stdio"


def host_khz():
    """The guest's TSC is the host's, and calibrating it under emulation often fails."""
    match = re.search(r"cpu MHz\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())
    return round(float(match[1]) * 1000) if match else 1_000_000


# The QEMU command, and what the kernel needs to be told. The PMU needs -icount for its
# `instructions` event. x86 goes without: under -icount, one busy CPU can starve the other for good.
MACHINES = {
    "x86_64": (
        "qemu-system-x86_64 -smp {cpus},sockets={cpus},cores=1",
        f"console=ttyS0 tsc_early_khz={host_khz()} tsc=reliable no_timer_check",
    ),
    "arm64": (
        "qemu-system-aarch64 -M virt -cpu cortex-a57,pmu=on -smp {cpus} -icount shift=1",
        "console=ttyAMA0",
    ),
}


class Guest:
    def __init__(self, arch, image, initramfs, rewrites_its_text=False, cpus=2):
        command, arguments = MACHINES[arch]
        command = command.format(cpus=cpus)
        # With a thread for each CPU, QEMU can run a stale copy of the breakpoint that the kernel
        # sets while it flips a static key. The guest then dies with "Oops: int3".
        command += " -accel tcg,thread=single" if rewrites_its_text else " -accel tcg"
        # No watchdog may mistake a busy host for a hung guest.
        arguments += " loglevel=1 panic=-1 nowatchdog rcupdate.rcu_cpu_stall_suppress=1"
        self.console = b""
        self.qemu = subprocess.Popen(
            [*command.split(), *COMMON_OPTIONS.split()]
            + ["-kernel", image, "-initrd", initramfs, "-append", arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._await(rb"\n@@ready\n")

    def close(self):
        self.qemu.kill()
        self.qemu.communicate()

    def _read(self, deadline):
        """More of the console, or nothing if the guest has died or hung."""
        while time.monotonic() < deadline:
            if select.select([self.qemu.stdout], [], [], NUDGE_SECONDS)[0]:
                return os.read(self.qemu.stdout.fileno(), 65536)
            self.qemu.stdin.write(b"\n")
        return b""

    def _await(self, pattern):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (match := self.console.endswith(b"\n") and re.search(pattern, self.console)):
            data = self._read(deadline)
            if not data:
                self.qemu.kill()
                tail = self.console[-4000:].decode(errors="replace")
                pytest.fail(f"The guest has died or hung. Its console ends:\n{tail}")
            self.console += data
        self.console = self.console[match.end():]
        return match

    def _exchange(self, script):
        self.qemu.stdin.write(base64.b64encode(script.encode()) + b"\n")
        status, *streams = self._await(rb"\n@@done (\d+) (\S+) (\S+)\n").groups()
        output, errors = (gzip.decompress(base64.b64decode(stream)) for stream in streams)
        return int(status), output, errors.decode(errors="replace")

    def attempt(self, script):
        """Runs a shell script as root, in /tmp."""
        status, output, errors = self._exchange(script)
        return subprocess.CompletedProcess(script, status, output.decode(errors="replace"), errors)

    def run(self, script):
        """Returns the output of a script, every command of which must succeed."""
        result = self.attempt(f"set -e\n{script}")
        assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
        return result.stdout

    def fetch(self, path):
        status, output, errors = self._exchange(f"cat {path}")
        assert status == 0, errors
        return output
