"""What the tests of names share: programs built on the spot, and recordings made up for them."""

import contextlib
import json
import os
import re
import struct
import subprocess
from pathlib import Path

import harness

SOURCES = harness.SOURCE / "tests/workloads"
USER_TIME = ["-e", "cpu-clock:u", "-F", "2000"]
BASE = 0x7F0000000000
KERNEL_BASE = 0xFFFFFFFF81000000
MISC_KERNEL, MISC_USER, MISC_BUILD_ID = 1, 2, 1 << 14


def tool(name, *arguments, **options):
    command = [harness.need_program(name), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build(path, name, *flags):
    """Builds named.c, whose one busy function gets this name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-O1", "-fPIC", "-Wl,--build-id", f"-DNAME={name}", *flags]
    tool("gcc", *flags, "-o", path, SOURCES / "named.c")
    return path


def build_id(path):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))[1]


def file_offset(path, address):
    for line in tool("readelf", "-lW", path).splitlines():
        if line.split()[:1] == ["LOAD"]:
            offset, start, _, size = (int(word, 16) for word in line.split()[1:5])
            if start <= address < start + size:
                return address - start + offset
    raise AssertionError(f"{address:#x} is not in {path}")


def extent(path, name):
    """The file offsets of a function."""
    found = re.search(rf"^(\w+) (\w+) . {re.escape(name)}$", tool("nm", "-S", path), re.M)
    start = file_offset(path, int(found[1], 16))
    return range(start, start + int(found[2], 16))


def record(kind, misc, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def mapping(path, identity=None, start=BASE, offset=0, length=1 << 28, kernel=False):
    """An MMAP2 that identifies its file by a build-id in hex, by an os.stat result, or not."""
    misc = MISC_KERNEL if kernel else MISC_USER
    if isinstance(identity, str):
        misc |= MISC_BUILD_ID
        which = struct.pack("<I20s", len(identity) // 2, bytes.fromhex(identity))
    elif identity:
        device = identity.st_dev
        which = struct.pack("<IIQQ", os.major(device), os.minor(device), identity.st_ino, 0)
    else:
        which = bytes(24)
    pid = -1 if kernel else 1
    place = struct.pack("<iiQQQ", pid, pid, start, length, offset)
    return record(10, misc, place + which + struct.pack("<II", 5, 2) + os.fsencode(path) + b"\0")


def report_on(folder, mappings, addresses, *arguments, **options):
    """The report on a perf.data, as perf writes it to a pipe, with a sample at each address."""
    attr = struct.pack("<IIQQQ", 1, 64, 0, 1000, 3).ljust(64, b"\0")  # cpu-clock, with IP and TID.
    samples = [
        record(9, MISC_KERNEL if address >> 63 else MISC_USER, struct.pack("<Qii", address, 1, 1))
        for address in addresses
    ]
    path = folder / "made-up.data"
    path.write_bytes(
        b"".join([b"PERFILE2", struct.pack("<Q", 16), record(64, 0, attr), *mappings, *samples])
    )
    options["env"] = {**os.environ, "HOME": str(folder), **options.get("env", {})}
    return harness.report("-i", path, *arguments, **options)


def report_at(path, offsets, *arguments, **options):
    """The report on samples at these offsets of a file that is identified by its build-id."""
    addresses = [BASE + offset for offset in offsets]
    mappings = [mapping(path, build_id(path))]
    return report_on(path.parent, mappings, addresses, *arguments, **options)


def counts(profile):
    return {row["name"]: row["self"] for row in profile["functions"] if row["self"]}


def names(profile):
    return {row["name"] for row in profile["functions"]}


def hottest(profile):
    return max(profile["functions"], key=lambda row: row["self"])


def warnings(profile):
    return " ".join(profile["warnings"])


def attach(pid, *arguments, **options):
    """The report on a busy process. On a crowded machine it can take more than one look."""

    def look():
        target = ["--duration", "0.15", "-p", pid]
        profile = harness.report(*USER_TIME, *arguments, *target, **options)
        return profile["totals"]["samples"] >= 50 and profile

    return harness.wait_until(look, "samples")


def wait_for_recording(saved, condition, what):
    """Waits until the report on a recording that is still being written meets a condition."""

    def look():
        result = harness.ptop("report", "--format", "json", "-i", saved, status=None)
        return not result.returncode and condition(json.loads(result.stdout))

    harness.wait_until(look, what)


def remove_maps(*pids):
    for pid in pids:
        with contextlib.suppress(FileNotFoundError):
            Path(f"/tmp/perf-{pid}.map").unlink()


def run_jit(*steps):
    profile = harness.report(*USER_TIME, "--", harness.WORKLOADS / "jit", *steps)
    remove_maps(*(thread["pid"] for thread in profile["threads"]))
    return profile


def in_container(script):
    """A command that runs a script with pids, mounts and a /proc of its own."""
    harness.need_root()
    command = [harness.need_program("unshare"), "--mount", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        harness.unavailable("namespaces are not allowed")
    return [*command, "sh", "-ec", script]


def inner_process(outer):
    children = f"/proc/{outer.pid}/task/{outer.pid}/children"
    if os.path.exists(children):
        return int(open(children).read())
    return int(tool("pgrep", "-P", outer.pid))
