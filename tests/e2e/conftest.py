import os
import shutil
import tempfile
from pathlib import Path

import pytest

import harness

CAPTURES = ["cpus", "threads"]


def pytest_collection_modifyitems(items):
    """Chance can fail a test of sampled proportions. Any other failure is a fault."""
    for item in items:
        if item.get_closest_marker("flaky"):
            raise pytest.UsageError(f"{item.nodeid}: only a statistical test may run again")
        if item.get_closest_marker("statistical"):
            item.add_marker(pytest.mark.flaky(reruns=1))


def pytest_generate_tests(metafunc):
    """A test that samples runs under both captures, or under the one that PTOP_CAPTURE names."""
    if "perf_events" not in metafunc.fixturenames:
        return
    if marker := metafunc.definition.get_closest_marker("capture"):
        captures = marker.args
    elif "user" in metafunc.fixturenames:
        captures = ["threads"]
    else:
        captures = [os.environ["PTOP_CAPTURE"]] if "PTOP_CAPTURE" in os.environ else CAPTURES
    metafunc.parametrize("perf_events", captures, indirect=True, scope="module")


@pytest.fixture(scope="module")
def perf_events(request):
    """For every test that samples: `pytestmark = pytest.mark.usefixtures("perf_events")`. Its value
    is the capture."""
    if refusal := harness.capture_refusal(request.param):
        harness.unavailable(refusal)
    with pytest.MonkeyPatch.context() as patch:
        # As for users, an event that cannot be filtered still falls back to threads.
        patch.setenv("PTOP_CAPTURE", "auto" if request.param == "cpus" else request.param)
        yield request.param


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
