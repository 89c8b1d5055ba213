"""Wrong usage is status 2 with a remedy; a failure is status 1 and loses nothing."""

import re

import pytest

from harness import SOURCE, ptop


@pytest.fixture
def folded(tmp_path):
    path = tmp_path / "stacks.txt"
    path.write_text("worker;main;parse 3\n")
    return path


@pytest.mark.parametrize(
    "arguments, remedy",
    [
        ("reprot", "Did you mean report?"),
        ("4121", "ptop -p 4121"),
        ("report --fromat json", "Did you mean --format?"),
        ("report --format jsno", "Did you mean json?"),
        ("report --view nonsense", "Use functions, callers"),
        ("report -Z", "unknown option -Z"),
        ("report -i", "needs a value"),
        ("report --inline=yes", "takes no value"),
        ("report some.data", "Put -i before"),
        ("report -F 99", "Add -p PID"),
        ("report -i x -e cycles", "--select"),
        ("report --from 2 --to 1", "later than"),
        ("record", "needs a target"),
        ("record -F fast -- true", "such as 999"),
        ("record -F 99 -c 5 -- true", "not both"),
        ("record --duration soon -- true", "500ms"),
        ("record --call-graph dwarf,99999 -- true", "65528"),
        ("record -m 0 -- true", "16M"),
        ("record --view pages -- true", "does not take --view"),
        ("record -e cylces -- true", "cycles"),
        ("export --format png", "Did you mean|Use folded"),
        ("diff one.data", "two recordings"),
        ("doctor now", "does not take"),
    ],
)
def test_wrong_usage(arguments, remedy, tmp_path):
    result = ptop(*arguments.split(), status=2, cwd=tmp_path)
    assert re.search(remedy, result.stderr)
    assert len(result.stderr.splitlines()) <= 2
    assert not result.stdout and not list(tmp_path.iterdir())


def test_the_input_is_never_overwritten(folded):
    assert "is the input" in ptop("report", "-i", folded, "-o", folded, status=2).stderr
    assert folded.read_text() == "worker;main;parse 3\n"


def test_a_report_never_replaces_a_recording(folded, tmp_path):
    recording = tmp_path / "earlier.data"
    recording.write_bytes(b"PERFILE2 and the rest")
    assert "is a recording" in ptop("report", "-i", folded, "-o", recording, status=2).stderr
    assert recording.read_bytes() == b"PERFILE2 and the rest"


def test_a_failed_report_leaves_the_earlier_one(folded, tmp_path):
    result = tmp_path / "report.txt"
    ptop("report", "-i", folded, "-o", result)
    ptop("report", "-i", tmp_path / "missing", "-o", result, status=1)
    assert "parse" in result.read_text()


def test_a_place_that_cannot_be_written_is_found_before_the_run(tmp_path):
    witness = tmp_path / "ran"
    result = ptop("report", "-o", tmp_path / "no/report", "--", "touch", witness, status=1)
    assert "cannot write" in result.stderr and not witness.exists()


def test_a_full_disk_is_reported(folded):
    assert "No space" in ptop("report", "-i", folded, "-o", "/dev/full", status=1).stderr


def test_ranges_need_times(folded):
    assert "no times" in ptop("report", "-i", folded, "--from", 1, status=2).stderr


def test_the_manual_has_the_options_and_commands_of_the_help():
    help_text = ptop("--help").stdout
    manual = (SOURCE / "man/ptop.1").read_text().replace("\\-", "-")
    section = manual.split(".SH OPTIONS")[1].split("\n.SH ")[0]
    option = r"(?<![\w-])(--[a-z-]+|-[A-Za-z]\b)"
    documented = set(re.findall(option, " ".join(re.findall(r"^\.TP\n(.*)", section, re.M))))
    offered = set()
    for letter, name in re.findall(r"^  (?:(-\w),|   ) (--[a-z-]+)", help_text, re.M):
        offered |= {letter, name} - {""}
    assert documented == offered
    for command in re.findall(r"^  ptop ([a-z]+) ", help_text, re.M):
        assert f'"ptop {command}' in manual
