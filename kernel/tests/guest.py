"""A QEMU guest under software emulation, with no network and no disk, driven over its console."""

import base64
import gzip
import os
import re
import select
import subprocess
import time
from pathlib import Path

# Only there to end a guest that hangs. A loaded host is easily twenty times slower.
TIMEOUT_SECONDS = 900

COMMON_OPTIONS = "-accel tcg -m 1024 -nodefaults -nic none -display none -no-reboot -serial stdio"


def host_khz():
    """The guest's TSC is the host's, and calibrating it under emulation often fails."""
    match = re.search(r"cpu MHz\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())
    return round(float(match[1]) * 1000) if match else 1_000_000


def machine(arch):
    """The QEMU command for `arch`, and what its kernel needs to be told."""
    if arch == "arm64":
        # Counting instructions gives the PMU its `instructions` event and overflow interrupts.
        return (
            "qemu-system-aarch64 -M virt -cpu cortex-a57,pmu=on -smp 2 -icount shift=1",
            "console=ttyAMA0",
        )
    return (
        "qemu-system-x86_64 -smp 2,sockets=2,cores=1",
        f"console=ttyS0 tsc_early_khz={host_khz()} tsc=reliable no_timer_check",
    )


class Guest:
    def __init__(self, arch, image, initramfs):
        command, arguments = machine(arch)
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

    def _await(self, pattern):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (match := self.console.endswith(b"\n") and re.search(pattern, self.console)):
            left = max(deadline - time.monotonic(), 0)
            ready = select.select([self.qemu.stdout], [], [], left)[0]
            data = os.read(self.qemu.stdout.fileno(), 65536) if ready else b""
            if not data:
                self.qemu.kill()
                tail = self.console[-4000:].decode(errors="replace")
                raise RuntimeError(f"The guest {'died' if ready else 'hung'}:\n{tail}")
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
