"""Runs ptop in a guest."""

import contextlib
import json

SYSCTL = "/proc/sys/kernel"


def as_user(command):
    return f"su user -c '{command}'"


def report_command(arguments):
    return f"ptop report --format json {arguments}"


def report(guest, arguments):
    return json.loads(guest.run(report_command(arguments)))


def self_samples(profile, name):
    return sum(row["self"] for row in profile["functions"] if row["name"] == name)


@contextlib.contextmanager
def setting(guest, path, value):
    """Changes a file in /proc/sys or /sys for the length of a block."""
    before = guest.run(rf"sed 's/.*\[\(.*\)\].*/\1/' {path}").strip()
    guest.run(f"echo {value} >{path}")
    try:
        yield
    finally:
        guest.run(f"echo {before} >{path}")
