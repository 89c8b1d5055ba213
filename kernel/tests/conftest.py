"""Boots each guest once. kernel/test builds what goes into them and names it in the environment."""

import os
import re

import pytest
from guest import Guest

TARGET = os.environ["GUEST_TARGET"]
ARCH = "arm64" if TARGET == "arm64" else "x86_64"
KERNEL_TROUBLE = re.compile(r"WARNING:|BUG:|Oops|Call [Tt]race:")


def pytest_configure(config):
    config.addinivalue_line("markers", "only(*targets): runs in the guests of these targets")


def pytest_collection_modifyitems(config, items):
    def applies(item):
        return all(TARGET in marker.args for marker in item.iter_markers("only"))

    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    failed = len(stats.get("failed", [])) + len(stats.get("error", []))
    print(f"{len(stats.get('passed', []))} passed, {failed} failed")


@pytest.fixture(scope="session")
def target():
    return TARGET


@pytest.fixture(scope="session")
def patched_guest():
    booted = Guest(ARCH, os.environ["GUEST_PATCHED_KERNEL"], os.environ["GUEST_INITRAMFS"])
    if ARCH == "arm64":
        # The kernel would answer a slow PMU interrupt by lowering the rate for all later tests.
        booted.run("echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent")
    yield booted
    booted.close()


@pytest.fixture
def guest(patched_guest):
    """The patched kernel. A warning in its log fails the test that it follows."""
    yield patched_guest
    log = patched_guest.run("dmesg -c")
    assert not KERNEL_TROUBLE.search(log), log


@pytest.fixture(scope="session")
def stock():
    """Debian's build of the same version, without the patches."""
    image = os.environ["GUEST_STOCK_KERNEL"]
    booted = Guest(ARCH, image, os.environ["GUEST_INITRAMFS"], rewrites_its_text=True)
    yield booted
    booted.close()


@pytest.fixture
def wide():
    """Debian's kernel on 64 CPUs. The patched one has no ACPI, and would find only one."""
    image = os.environ["GUEST_STOCK_KERNEL"]
    booted = Guest(ARCH, image, os.environ["GUEST_INITRAMFS"], rewrites_its_text=True, cpus=64)
    yield booted
    booted.close()
