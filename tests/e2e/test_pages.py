"""Page sizes on the real kernel. It may have no huge page to give; the reason is checked then."""

import csv
import json
import mmap
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import harness
import screen
from harness import WORKLOADS, ptop, report

pytestmark = pytest.mark.usefixtures("perf_events")

SMALL = mmap.PAGESIZE
HUGE = SMALL * SMALL // 8
QUICKLY = ["-e", "cpu-clock:u", "-F", "4000", "--call-graph", "none"]
NOT_GIVEN = {"not-granted", "thp-never", "no-thp", "process-opted-out"}
SHORT_TRIAL = ["--duration", "100ms"]


def thp_setting():
    path = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    return re.search(r"\[(\w+)]", path.read_text())[1] if path.exists() else None


def sizes(part):
    return {size["bytes"]: size["samples"] for size in part["sizes"]}


def named(side, name):
    (row,) = [row for row in side["objects"] if row["name"] == name]
    return row


def reason(row):
    assert row["why_small"].endswith(row["try"])
    return row["why_small"].removesuffix(row["try"]).strip()


def attach(process):
    """The report on a running workload, which a busy machine may leave without the CPU a while."""

    def sampled():
        profile = report(*QUICKLY, "--duration", "200ms", "-p", process.pid)
        return profile if profile["totals"]["samples"] >= 50 else None

    return harness.wait_until(sampled, "samples")


@pytest.fixture(scope="module")
def split(tmp_path_factory, perf_events):
    recording = tmp_path_factory.mktemp("pages") / "split.data"
    ptop("record", *QUICKLY, "-o", recording, "--", WORKLOADS / "page-code", "split", 0.95)
    return recording


@pytest.mark.statistical
def test_seventy_percent_on_a_huge_page_and_thirty_on_a_small_one(split):
    code = report("-i", split)["pages"]["code"]
    jit = named(code, "[jit]")
    counts = sizes(code)
    if HUGE not in sizes(jit):
        assert jit["cause"] in NOT_GIVEN, jit
        return
    assert 100 * counts[HUGE] / code["samples"] == pytest.approx(70, abs=4)
    assert 100 * counts[SMALL] / code["samples"] == pytest.approx(30, abs=4)
    assert jit["hot_pages"] == jit["hot_pages_if_huge"] == {"p50": 1, "p90": 2, "p99": 2}


def test_every_format_of_the_report_agrees(split):
    profile = report("-i", split, "--view", "pages")
    jit = named(profile["pages"]["code"], "[jit]")
    assert profile["pages"]["data"] is None
    table = ptop("report", "-i", split, "--view", "pages", "--format", "csv").stdout
    rows = [row for row in csv.DictReader(table.splitlines()) if row["object"] == "[jit]"]
    assert {int(row["page_bytes"]): int(row["samples"]) for row in rows} == sizes(jit)
    text = " ".join(ptop("report", "-i", split, "--view", "pages").stdout.split())
    assert reason(jit) in text and jit["try"] in text
    assert re.search(r"0x[0-9a-f]+ #", text), "the heatmap has a hottest cell"


def test_the_picture_is_well_formed_and_has_the_cells(split):
    picture = ElementTree.fromstring(ptop("export", "-i", split, "--format", "pages-svg").stdout)
    tips = [title.text for title in picture.iter("{http://www.w3.org/2000/svg}title")]
    assert any(re.match(rf"0x[0-9a-f]+, {SMALL // 1024}K, \d", tip) for tip in tips)
    assert "Hot set" in "".join(picture.itertext())


@pytest.mark.statistical
def test_equal_time_on_forty_pages():
    profile = report(*QUICKLY, "--", WORKLOADS / "page-code", "forty", 1)
    jit = named(profile["pages"]["code"], "[jit]")
    # Any unevenness can only make a hot set smaller.
    assert 17 <= jit["hot_pages"]["p50"] <= 20
    assert 33 <= jit["hot_pages"]["p90"] <= 36
    assert 39 <= jit["hot_pages"]["p99"] <= 40
    assert jit["hot_pages_if_huge"] == {"p50": 1, "p90": 1, "p99": 1}


def test_first_touches_of_small_and_huge_pages():
    options = ["--data-page-size", "-e", "minor-faults:u", "-c", "1", "--call-graph", "none"]
    options += ["-m", "2M"]
    result = ptop("report", "--format", "json", *options, "--", WORKLOADS / "page-touches")
    profile = json.loads(result.stdout)
    granted = int(re.search(r"^\d+$", result.stderr, re.MULTILINE)[0])
    data = profile["pages"]["data"]
    counts = sizes(named(data, "[anon]"))
    assert profile["totals"]["lost"] == 0
    assert counts.get(HUGE, 0) == granted
    # The loader and libc touch a few anonymous pages of their own.
    assert 4096 + 32 <= counts[SMALL] + granted <= 4096 + 32 + 40
    assert data["first_touches"] and "first touches, not use" in data["note"]
    assert {"anonymous", "file", "stack"} <= {row["kind"] for row in data["objects"]}


def test_memory_that_never_asked_is_told_to_and_a_replay_says_the_same(tmp_path):
    recording = tmp_path / "perf.data"
    with harness.workload("page-code", "unadvised") as process:
        live = named(attach(process)["pages"]["code"], "[jit]")

        def recorded():
            ptop("record", *QUICKLY, "--duration", "200ms", "-o", recording, "-p", process.pid)
            return report("-i", recording)["totals"]["samples"] >= 50

        harness.wait_until(recorded, "samples")
    if thp_setting() == "madvise":
        assert live["cause"] == "not-advised"
        assert "smaps lacks the flag hg" in live["why_small"]
        assert "MADV_HUGEPAGE" in live["try"]
        replayed = named(report("-i", recording)["pages"]["code"], "[jit]")
        assert (replayed["why_small"], replayed["try"]) == (live["why_small"], live["try"])
    else:
        assert HUGE in sizes(live) or live["cause"] in NOT_GIVEN


def test_a_process_that_turned_huge_pages_off_is_told_so():
    with harness.workload("page-code", "disabled") as process:
        jit = named(attach(process)["pages"]["code"], "[jit]")
    assert jit["cause"] == ("process-opted-out" if thp_setting() else "no-thp")


def cold_copy(name, folder):
    """A copy of a workload that nothing else runs, and that is not in the page cache."""
    copy = Path(shutil.copy(WORKLOADS / name, folder))
    with copy.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return copy


def try_huge_pages(process, *arguments, **options):
    def ran():
        command = ["hugepages", "-p", process.pid, *SHORT_TRIAL, *arguments]
        result = ptop(*command, status=None, **options)
        return None if re.search("did not run|no hot code", result.stderr) else result

    result = harness.wait_until(ran, "the workload to run")
    result.stdout = " ".join(result.stdout.split())
    return result


def test_an_aligned_program_moves_to_huge_pages_with_its_names(tmp_path):
    harness.need_root()
    with harness.workload(cold_copy("big-text-aligned", tmp_path)) as process:
        before = named(attach(process)["pages"]["code"], "big-text-aligned")
        if HUGE in sizes(before):
            assert "already on huge pages" in try_huge_pages(process, "--yes").stdout
            return
        if before["cause"] not in ("page-cache", "thp-never", "shared-memory"):
            refusal = try_huge_pages(process, "--yes")
            assert refusal.returncode == 1 and reason(before) in refusal.stderr
            assert before["cause"] in ("no-file-thp", "no-thp", "process-opted-out", "too-small")
            return

        # Under "always", khugepaged may collapse the text at any moment.
        if thp_setting() != "always":
            declined = try_huge_pages(process, input="n\n")
            unanswered = try_huge_pages(process)
            assert declined.returncode == 0 and "Nothing was changed" in declined.stdout
            assert "page cache" in declined.stdout and "Go ahead?" in declined.stderr
            assert unanswered.returncode == 1 and "--yes" in unanswered.stderr
            still = named(attach(process)["pages"]["code"], before["name"])
            assert list(sizes(still)) == [SMALL]

        trial = try_huge_pages(process, "--yes")
        if trial.returncode:
            assert re.search("No huge page was free|no room for a huge|stayed locked", trial.stderr)
            return
        after = attach(process)
    assert re.search(r"Before .* After .* Confirmed .* Verdict", trial.stdout) or (
        "already on huge pages" in trial.stdout
    )
    if "Verdict" in trial.stdout and "instructions per cycle" not in trial.stdout:
        assert "Verdict inconclusive" in trial.stdout
    text = named(after["pages"]["code"], "big-text-aligned")
    assert sizes(text)[HUGE] > 0.9 * text["samples"]
    assert after["functions"][0]["name"] == "hot_loop"
    assert after["functions"][0]["object"] == "big-text-aligned"


def test_an_unaligned_program_is_told_why_not(tmp_path):
    with harness.workload(cold_copy("big-text-unaligned", tmp_path)) as process:
        text = named(attach(process)["pages"]["code"], "big-text-unaligned")
        refusal = try_huge_pages(process, "--yes")
    assert text["cause"] == "misaligned"
    assert re.match(r"The text segment is aligned to \d+ KiB", text["why_small"])
    assert "-Wl,-z,max-page-size=0x200000" in text["try"]
    assert refusal.returncode == 1
    assert reason(text) in refusal.stderr and text["try"] in refusal.stderr


def test_without_privilege_nothing_is_asked_and_the_reason_is_given(user):
    program = cold_copy("big-text-aligned", user.folder)
    with harness.workload(program, **user.options) as process:
        result = try_huge_pages(process, program=user.ptop, **user.options)
    assert "Go ahead?" not in result.stderr
    if "Plan" in result.stdout:
        assert result.returncode == 1 and re.search("CAP_SYS_NICE|Linux 6.1", result.stderr)
    else:
        assert result.stderr or "already on huge pages" in result.stdout


def test_the_key_for_huge_pages_runs_the_trial(tmp_path):
    with harness.workload(cold_copy("big-text-unaligned", tmp_path)) as process:
        with screen.ptop("-e", "cpu-clock:u", "-p", process.pid) as terminal:
            terminal.press("3")
            terminal.wait_for("hot_loop", "-Wl,-z,max-page-size=0x200000")
            terminal.press("H")
            terminal.wait_for("Cannot put the hot code of big-text-unaligned on huge pages")


def test_hugepages_needs_one_process_that_exists():
    assert "-p PID" in ptop("hugepages", status=2).stderr
    assert "one process" in ptop("hugepages", "-p", "1,2", status=2).stderr
    assert "no process" in ptop("hugepages", "-p", 2**31 - 1, status=1).stderr
    assert "no process" in ptop("hugepages", "-p", "no-such-name", status=1).stderr


def test_relinking_with_the_order_file_shrinks_the_hot_set(tmp_path):
    harness.need_program("ld.lld")
    source = harness.SOURCE / "tests/workloads/scattered.c"
    program, order, recording = tmp_path / "scattered", tmp_path / "order", tmp_path / "perf.data"

    def link_and_measure(*flags):
        build = [harness.need_program("cc"), "-O1", "-ffunction-sections", "-fuse-ld=lld", *flags]
        subprocess.run([*build, source, "-o", program], check=True)
        ptop("record", *QUICKLY, "-o", recording, "--", program, 0.4)
        return named(report("-i", recording)["pages"]["code"], "scattered")["hot_pages"]["p90"]

    before = link_and_measure()
    ptop("export", "-i", recording, "--format", "order", "-o", order)
    assert len([name for name in order.read_text().split() if name.startswith("hot_")]) == 32
    after = link_and_measure(f"-Wl,--symbol-ordering-file={order}", "-Wl,--fatal-warnings")
    assert before >= 24 * 4096 // SMALL
    assert after <= 2
