"""ptop report --annotate, and the screen, on a program whose hot line is known."""

import csv
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import screen
from harness import NOBODY, SOURCE, WORKLOADS, need_program, need_root, ptop, report, started

pytestmark = pytest.mark.usefixtures("perf_events")

ORIGINAL = SOURCE / "tests/workloads/programs/lines.c"
TIMER = ["-e", "cpu-clock:u", "-F", 4000]


def line_of(words):
    return next(n for n, line in enumerate(ORIGINAL.read_text().splitlines(), 1) if words in line)


class Program:
    def __init__(self, folder, *flags):
        self.source = folder / "lines.c"
        self.binary = folder / "lines"
        self.recording = folder / "perf.data"
        self.restore()
        compiler = [need_program("gcc"), "-O1", *flags]
        subprocess.run([*compiler, "-o", self.binary, self.source], check=True)
        ptop("record", *TIMER, "-o", self.recording, "--", self.binary, 0.15)

    def restore(self):
        self.source.unlink(missing_ok=True)
        shutil.copyfile(ORIGINAL, self.source)
        self.source.chmod(0o644)
        os.utime(self.source, (1, 1))

    def annotate(self, name="work", *options):
        return report("-i", self.recording, "--annotate", name, *options)["annotate"]

    def text(self, *options, **settings):
        return ptop("report", "-i", self.recording, "--annotate", "work", *options, **settings)


@pytest.fixture(scope="module")
def built():
    with tempfile.TemporaryDirectory(prefix="ptop-") as folder:
        os.chmod(folder, 0o755)
        yield Program(Path(folder), "-g")


@pytest.fixture
def program(built):
    yield built
    built.restore()
    os.chown(built.binary, os.geteuid(), -1)
    built.source.parent.chmod(0o755)


@pytest.mark.parametrize("options", [[], ["--inline"]])
@pytest.mark.statistical
def test_the_hot_line_comes_first_with_the_function_inlined_there(program, options):
    result = program.annotate("work", *options)
    first = result["lines"][0]
    assert (first["file"], first["line"]) == (str(program.source), line_of("the hot line"))
    assert first["inlined"] == "scramble" and "the hot line" in first["text"]
    assert first["self_percent"] > 90
    call = next(line for line in result["lines"] if line["line"] == line_of("the real call"))
    assert call["total"] >= result["total"] - result["self"] > 0
    assert sum(row["self"] for row in result["instructions"]) == result["self"]
    assert any("<helper>" in row["text"] and row["total"] for row in result["instructions"])
    assert result["may_skid"] and not result["source_changed"]


def test_text_leads_with_the_hot_line_and_folds_the_cold_ones(program):
    text = program.text().stdout
    assert "the hot line" in text.split("Hottest lines\n")[1].splitlines()[0]
    assert "may skid" in text and "inlined from lines.c: scramble" in text
    assert "cold 3" not in text and "cold 3" in program.text("--limit", 0).stdout


def test_csv_has_a_row_for_each_instruction(program):
    rows = list(csv.DictReader(program.text("--format", "csv").stdout.splitlines()))
    instructions = program.annotate()["instructions"]
    assert [(row["address"], int(row["self"])) for row in rows] == [
        (row["address"], row["self"]) for row in instructions
    ]


def test_an_inlined_function_is_shown_in_its_host(program):
    result = program.annotate("scramble")
    assert result["name"] == "work" and "scramble is inlined" in result["notices"][0]


def test_an_inlined_leaf_keeps_its_host_when_its_callers_are_folded(tmp_path):
    path = tmp_path / "perf.data"
    options = ["-e", "cpu-clock:u", "-F", 10000, "--call-graph", "dwarf,1024"]
    ptop("record", *options, "-o", path, "--", WORKLOADS / "call-tree", 2)
    whole, folded = (
        report("-i", path, "--inline", "--annotate", "hash_key", "--max-memory", budget)
        for budget in ("1G", "1M")
    )
    assert any("[folded]" in warning for warning in folded["warnings"])
    assert folded["annotate"]["self"] == whole["annotate"]["self"] > 0


def test_an_unknown_name_suggests_the_nearest(program):
    result = ptop("report", "-i", program.recording, "--annotate", "helpre", status=1)
    assert "Did you mean 'helper'?" in result.stderr and not result.stdout
    assert program.annotate("helper@lines")["name"] == "helper"


def test_a_changed_source_is_warned_of(program):
    program.source.write_text("/* \x1b[2J */\n" * 100)
    os.utime(program.source, (2**32 - 1, 2**32 - 1))
    text = program.text().stdout
    assert "has changed since the build" in text and "\x1b" not in text
    program.source.write_text("int short_and_old;\n")
    os.utime(program.source, (1, 1))
    assert program.annotate()["source_changed"]


def make_huge(path):
    with open(path, "wb") as file:
        file.truncate(1 << 30)


@pytest.mark.parametrize(
    "replace, reason",
    [
        (lambda path: None, "was not found"),
        (os.mkfifo, "is not a regular file"),
        (lambda path: path.symlink_to("/dev/zero"), "is not a regular file"),
        (lambda path: path.symlink_to("/proc/self/status"), "is not a regular file"),
        (lambda path: path.symlink_to(path.name), "Too many levels"),
        (make_huge, "is larger than"),
    ],
    ids=["missing", "fifo", "device", "proc", "loop", "huge"],
)
def test_without_a_readable_source_there_are_instructions_and_a_reason(program, replace, reason):
    program.source.unlink()
    replace(program.source)
    result = program.annotate()
    assert any(reason in notice for notice in result["notices"])
    assert (result["lines"][0]["line"], result["lines"][0]["text"]) == (line_of("hot line"), None)
    assert all(row["text"] for row in result["instructions"])


@pytest.mark.parametrize("closed", ["file", "folder"])
def test_root_does_not_show_what_the_owner_of_the_binary_may_not_read(program, closed):
    need_root()
    os.chown(program.binary, NOBODY["user"], -1)
    assert "the hot line" in program.text().stdout
    (program.source if closed == "file" else program.source.parent).chmod(0o700)
    text = program.text().stdout
    assert "the hot line" not in text and "closed to user 65534" in " ".join(text.split())


def test_nor_what_the_owner_of_the_process_may_not_read(program):
    need_root()
    program.source.chmod(0o600)
    with started(program.binary, **NOBODY) as process:
        with screen.ptop(*TIMER, "-p", process.pid, width=160) as terminal:
            terminal.wait_for_line("▸", "work")
            # The first few samples may still reorder the rows.
            terminal.press("Space", "/", "work", "Enter", "a")
            assert "the hot line" not in terminal.wait_for("closed to user 65534")


def test_without_debug_info_or_the_binary_it_shows_what_is_left(tmp_path):
    program = Program(tmp_path)
    result = program.annotate()
    assert not result["lines"] and all(row["text"] for row in result["instructions"])
    assert any("Build with -g" in notice for notice in result["notices"])
    program.binary.unlink()
    bare = program.annotate()
    assert any("Only the sampled addresses" in notice for notice in bare["notices"])
    assert sum(row["self"] for row in bare["instructions"]) == result["self"]


def test_the_screen_opens_on_the_hot_line(program):
    with screen.ptop("-i", program.recording, width=140) as terminal:
        terminal.wait_for_line("▸", "work")
        terminal.press("a")
        terminal.wait_for_line("▸", "the hot line")
