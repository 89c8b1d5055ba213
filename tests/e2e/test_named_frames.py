"""Frames that are no address: a script's among native ones, and those of folded stacks."""

import gzip
import json
import re
from pathlib import Path

import pytest

import perfdata
import screen
from harness import function, need_perf, need_program, need_samply, ptop, report

FIXTURES = Path(__file__).parents[1] / "unit/core/formats"
STACK = "program;main;middle;serve;leaf 3\n"


@pytest.fixture
def folder(tmp_path):
    """Holds the recording `in`, and ptop's copy of it."""
    (tmp_path / "in").write_bytes(perfdata.scripted())
    ptop("-i", "in", "-o", "copy", cwd=tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["in", "copy"])
def test_a_script_has_its_place_its_file_and_its_lines(folder, name):
    assert ptop("export", "-i", name, cwd=folder).stdout == STACK
    assert function(report("-i", name, cwd=folder), "serve")["object"] == "app.py"
    annotated = report("-i", name, "--annotate", "serve", cwd=folder)["annotate"]
    assert {line["line"]: line["total"] for line in annotated["lines"]} == {2: 2, 3: 1}
    assert annotated["instructions"] == []


def test_the_screens_show_and_save_a_script(folder):
    with screen.ptop("-i", folder / "in", width=120) as terminal:
        terminal.wait_for("app.py")
        terminal.press("w")
        terminal.type(f"{folder / 'saved'}\n")
        terminal.wait_for("Saved to")
    assert ptop("export", "-i", "saved", cwd=folder).stdout == STACK


def test_pprof_has_the_lines(folder):
    ptop("export", "-i", "in", "-o", "out.pb.gz", cwd=folder)
    top = "tool", "pprof", "-symbolize=none", "-lines", "-top", "out.pb.gz"
    shown = ptop(*top, program=need_program("go"), cwd=folder).stdout
    assert re.search(r" 66\.67% +serve /nowhere/app.py:2$", shown, re.M)
    assert re.search(r" 33\.33% +serve /nowhere/app.py:3$", shown, re.M)


def test_perf_sees_the_native_frames(folder):
    shown = ptop("script", "-i", "copy", "-F", "ip", program=need_perf(), cwd=folder).stdout
    assert len(shown.split()) == 3 * 3


def test_samply_sees_every_sample(folder):
    command = "import", "--save-only", "-o", "out.json.gz", "copy"
    ptop(*command, program=need_samply(), cwd=folder)
    threads = json.loads(gzip.decompress((folder / "out.json.gz").read_bytes()))["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == 3


@pytest.mark.parametrize(
    "name, lines",
    [
        ("folded-copy.data", "io;[truncated];b;c 1\nmain;x 2\nworker;main;x 3\n"),
        ("folded-saved.data", "a;b 2\na;b;c 2\nmain;x 7\n"),
    ],
)
def test_folded_stacks_that_were_saved_with_made_up_addresses_open_whole(tmp_path, name, lines):
    (tmp_path / "text").write_text(lines)
    ptop("-i", FIXTURES / name, "-o", "copy", cwd=tmp_path)
    for recording in FIXTURES / name, "copy":
        assert ptop("export", "-i", recording, cwd=tmp_path).stdout == lines
        rows = report("-i", recording, cwd=tmp_path)["functions"]
        assert rows == report("-i", "text", cwd=tmp_path)["functions"]


def test_the_names_in_folded_stacks_count_against_the_budget():
    text = "".join(f"t;main;{'f' * 200}{number} 1\n" for number in range(60000))
    profile = report("-i", "-", "--max-memory", "16M", input=text)
    assert function(profile, "main")["total"] == profile["totals"]["samples"] == 60000
    assert function(profile, "[pooled in folded stacks]")["self"] > 30000
