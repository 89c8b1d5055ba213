"""Runs each case of abi/ on the patched kernel, and on the stock one as a control."""

import re
from pathlib import Path

import pytest

X86 = pytest.mark.only("6.12", "6.1")
REFUSED = r"failed: opened_fd >= 0 \(errno: Invalid argument\)"
NO_RECORD = r"failed: record != NULL"
PREPARED_LATE = r"failed: sample_ns <= program_ns"


def cases():
    for source in sorted(Path(__file__).with_name("abi").glob("*.c")):
        yield from re.findall(r'\{"(\w+)", test_\w+\}', source.read_text())


def with_marks(case):
    if case == "overhead_multiplexing":
        return pytest.param(case, marks=pytest.mark.only("arm64"))
    return pytest.param(case, marks=X86 if case.startswith("bpf_") else ())


def failure_on_stock(case, target):
    """How the case must fail without the patches, or None if it must pass there too."""
    if case.endswith("_no_opt_in") or case in ("bpf_same_samples", "bpf_shared_data"):
        return None
    if case == "bpf_prepared_once":
        return PREPARED_LATE if target == "6.1" else None
    return NO_RECORD if case.startswith("read_") else REFUSED


def test_no_case_is_left_out(guest):
    assert sorted(guest.run("abi").split()) == sorted(cases())


@pytest.mark.parametrize("case", map(with_marks, cases()))
def test_patched(guest, case):
    guest.run(f"abi {case}")


@X86
@pytest.mark.parametrize("case", map(with_marks, cases()))
def test_stock(stock, target, case):
    result = stock.attempt(f"abi {case}")
    if failure := failure_on_stock(case, target):
        assert result.returncode == 1
        assert re.search(failure, result.stderr)
    else:
        assert result.returncode == 0, result.stderr
