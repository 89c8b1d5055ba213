import os
import shutil
import tempfile
from pathlib import Path

import pytest

import harness


def pytest_collection_modifyitems(items):
    """Chance can fail a test of sampled proportions. Any other failure is a fault."""
    for item in items:
        if item.get_closest_marker("flaky"):
            raise pytest.UsageError(f"{item.nodeid}: only a statistical test may run again")
        if item.get_closest_marker("statistical"):
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(scope="session")
def perf_events():
    """For every test that samples: `pytestmark = pytest.mark.usefixtures("perf_events")`."""
    if refusal := harness.perf_refusal():
        harness.unavailable(f"perf events do not open: {refusal}")


class OrdinaryUser:
    """Pass `**user.options` to what starts a process, and run programs from `user.copy(path)`."""

    def __init__(self, folder):
        self.folder = folder
        self.options = {"cwd": folder, **(harness.NOBODY if os.geteuid() == 0 else {})}
        self.ptop = self.copy(harness.PTOP)

    def copy(self, path):
        return Path(shutil.copy(path, self.folder))


@pytest.fixture
def user():
    with tempfile.TemporaryDirectory(prefix="ptop-") as folder:
        os.chmod(folder, 0o777)
        yield OrdinaryUser(Path(folder))
