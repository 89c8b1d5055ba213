"""`w` on the screens."""

import fcntl
import os
import random
import re
import subprocess

import pytest

import harness
import perfdata
import screen
from harness import report

pytestmark = pytest.mark.threaded


def save(terminal, path):
    terminal.press("w", "C-u", str(path), "Enter")
    return terminal.wait_for("Saved to")


def test_a_saved_run_reports_as_its_recording_does(perf_events, tmp_path):
    recorded, saved = tmp_path / "run.data", tmp_path / "saved.data"
    naps = harness.WORKLOADS / "tasks", "naps", 100
    with screen.ptop("--off-cpu", "-o", recorded, "--", *naps) as terminal:
        terminal.wait_for("target exited")
        save(terminal, saved)
    assert report("-i", saved) == report("-i", recorded)


def test_past_the_cap_both_the_screen_and_the_file_say_what_was_saved(tmp_path):
    """Raw data that cannot be compressed fills the smallest cap, 4 MiB, with few samples."""
    count, noise = 400, random.Random(3)
    samples = [
        perfdata.sample(
            perfdata.within("leaf"), index * 10**7 + 1, perfdata.sized(noise.randbytes(20004))
        )
        for index in range(count)
    ]
    attrs = [perfdata.attr(perfdata.USUAL | perfdata.RAW)]
    records = perfdata.comm(), perfdata.mmap(), *samples
    (tmp_path / "input").write_bytes(perfdata.file(records, attrs))
    before = f"cat {tmp_path}/input |"
    with screen.ptop("-i", "-", "--max-memory", "1M", before=before, width=200) as terminal:
        terminal.wait_for("400 samples")
        said = save(terminal, tmp_path / "saved")
    part = re.search(r"Only (the run from [\d.]+ s to [\d.]+ s): the oldest", said)[1]
    profile = report("-i", tmp_path / "saved")
    kept = profile["totals"]["samples"]
    assert 150 < kept < 220 and f"It has {kept} samples" in said
    assert any(f"holds only {part}" in warning for warning in profile["warnings"])
    assert profile["duration_ns"] == kept * 10**7
    assert [(row["name"], row["self"]) for row in profile["functions"]] == [("leaf", kept)]
    assert [row["name"] for row in profile["threads"]] == ["program"]


def test_a_save_waits_for_the_end_of_a_file_that_is_being_read(tmp_path):
    count = 500_000
    records = perfdata.comm(), perfdata.mmap(), perfdata.sample(perfdata.within("leaf"), 1) * count
    (tmp_path / "input").write_bytes(perfdata.file(records))
    with screen.ptop("-i", tmp_path / "input") as terminal:
        terminal.wait_for("Functions")
        save(terminal, tmp_path / "saved")
    assert report("-i", tmp_path / "saved")["totals"]["samples"] == count


def test_a_save_that_stalls_holds_up_neither_samples_nor_keys(perf_events, tmp_path):
    def samples(text):
        return int(re.search(r"([\d,]+) samples", text)[1].replace(",", ""))

    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, 1)
    with screen.ptop("--", harness.WORKLOADS / "split") as terminal, open(reader, "rb") as stream:
        terminal.wait_until(lambda text: "sixty" in text and samples(text) > 1000, "samples")
        terminal.press("w", "C-u", str(pipe), "Enter", "y")
        before = samples(terminal.wait_for("Saving to"))
        terminal.press("5")
        terminal.wait_for("[5 Threads]", "split")
        terminal.wait_until(lambda text: samples(text) > before, "more samples")
        os.set_blocking(reader, True)
        (tmp_path / "saved").write_bytes(stream.read())
        terminal.wait_for("Saved to")
    assert report("-i", tmp_path / "saved")["totals"]["samples"] > 0


@pytest.mark.statistical
def test_renamed_jit_code_keeps_each_name_long_after_the_start(perf_events, tmp_path):
    names = ["first", "second", "third", "fourth", "fifth"]
    steps = ["=warm", 2.5, *(step for name in names for step in (f"={name}", 0.4))]
    with screen.ptop("--", harness.WORKLOADS / "jit", *steps) as terminal:
        terminal.wait_for("target exited")
        save(terminal, tmp_path / "saved")
    profile = report("-i", tmp_path / "saved")
    for name in names:
        assert harness.function(profile, name)["self_percent"] == pytest.approx(9, abs=5)


def test_a_save_does_not_wait_for_a_reader(perf_events, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with screen.ptop("--", harness.WORKLOADS / "split", width=200) as terminal:
        terminal.wait_for("sixty")
        terminal.press("w", "C-u", str(tmp_path / "pipe"), "Enter", "y")
        terminal.wait_for("nothing reads from it")


def test_inlined_functions_reach_the_live_screens_and_the_file(perf_events, tmp_path):
    """A public function comes with no source file, unlike a static one."""
    (tmp_path / "whirl.c").write_text(
        "volatile long turns;\n"
        "__attribute__((always_inline)) inline void whirl(void) { for (;;) turns++; }\n"
        "int main(void) { whirl(); }\n"
    )
    subprocess.run(["cc", "-O2", "-g", "whirl.c", "-o", "program"], cwd=tmp_path, check=True)
    with screen.ptop("--inline", "--", tmp_path / "program") as terminal:
        terminal.wait_for("whirl")
        save(terminal, tmp_path / "saved")
    (tmp_path / "program").unlink()
    assert harness.function(report("-i", tmp_path / "saved", "--inline"), "whirl")["self"]
