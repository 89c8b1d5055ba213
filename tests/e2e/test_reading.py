"""Recordings as other tools write them, and as people pass them on."""

import bz2
import csv
import gzip
import json
import lzma
import os
import random
import re
import resource
import subprocess
import zlib

import pytest

import harness
import perfdata
import screen
from harness import function, ptop, report


def manifest():
    path = harness.RECORDINGS / "manifest.tsv"
    if not path.exists():
        return [pytest.param({}, marks=pytest.mark.skip(reason=f"{path} is absent"), id="absent")]
    rows = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
    return [pytest.param(row, id=row["file"]) for row in rows]


def piped(data):
    return report("-i", "-", input=data, text=False)


def warnings(profile):
    return " ".join(profile["warnings"])


def counts(profile):
    return {row["name"]: (row["self"], row["total"]) for row in profile["functions"]}


@pytest.fixture
def read(tmp_path):
    def from_file(data):
        (tmp_path / "input").write_bytes(data)
        return report("-i", tmp_path / "input")

    return from_file


def zstd(data):
    command = [harness.need_program("zstd"), "-c"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


WRAPS = [gzip.compress, lzma.compress, zstd, lambda data: bz2.compress(data, 1)]


@pytest.mark.parametrize("row", manifest())
def test_public_recording(row):
    path = harness.RECORDINGS / row["file"]
    profile = report("-i", path)
    assert profile["totals"]["samples"] == int(row["samples"])
    assert profile["totals"]["lost"] == int(row["lost"])
    assert not re.search("[Dd]amaged|cut short|closing sections", warnings(profile))
    assert ("Intel PT" in warnings(profile)) == ("intel_pt" in row["events"])
    assert piped(path.read_bytes()) == profile


@pytest.mark.parametrize("wrap", WRAPS)
def test_compression_around_a_file_changes_nothing(read, wrap):
    data = perfdata.file(perfdata.plain())
    expected = read(data)
    assert counts(expected) == {"leaf": (100, 100)}
    assert read(wrap(data)) == expected
    assert piped(wrap(data[:1000]) + wrap(data[1000:])) == expected


@pytest.mark.parametrize("wrap", WRAPS)
def test_cut_compression_keeps_its_start(read, wrap):
    packed = wrap(perfdata.file(perfdata.plain(20000)))
    profile = read(packed[: len(packed) // 2])
    assert 0 < profile["totals"]["samples"] < 20000
    assert "data is cut short" in warnings(profile)


@pytest.mark.parametrize("wrap", WRAPS)
def test_damaged_compression_is_never_silent(tmp_path, wrap):
    generator = random.Random(2)
    text = "".join(f"t;main;f{generator.getrandbits(20)} 1\n" for _ in range(60000))
    packed = bytearray(wrap(text.encode()))
    packed[len(packed) * 3 // 4] ^= 4
    (tmp_path / "input").write_bytes(packed)
    result = ptop("report", "--format", "json", "-i", tmp_path / "input", status=None)
    # A sum is checked only after its block, whose garbled lines may be refused before that.
    assert result.returncode == 1 or "data is damaged" in warnings(json.loads(result.stdout))


@pytest.mark.parametrize("wrap", [gzip.compress, lzma.compress])
def test_padding_between_compressed_parts_hides_nothing(read, wrap):
    assert read(2 * (wrap(b"t;main 5\n") + bytes(8)))["totals"]["samples"] == 10


@pytest.mark.threaded
@pytest.mark.parametrize("wrap", WRAPS)
def test_a_compressed_pipe_that_stalls_does_not_hold_up_the_screens(tmp_path, wrap):
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDWR)
    with screen.terminal() as terminal, open(pipe, "wb") as writer:
        terminal.start("-i", tmp_path / "pipe")
        records = perfdata.plain(20000)
        records[100:100] = perfdata.ROUND, perfdata.ROUND
        writer.write(wrap(perfdata.stream(records)))
        writer.flush()
        terminal.wait_for("program", " quit")
        terminal.press("2")
        terminal.wait_for("[2 Flame]")
        terminal.quit()


@pytest.mark.parametrize("build", [perfdata.file, perfdata.stream])
def test_truncation_keeps_every_whole_record(read, build):
    records = perfdata.plain()
    data = build(records)
    first, size = data.index(records[2]), len(records[2])
    generator = random.Random(5)
    for _ in range(4):
        whole = generator.randrange(100)
        cut = data[: first + whole * size + generator.randrange(1, size)]
        for profile in read(cut), piped(cut):
            assert profile["totals"]["samples"] == whole
            assert "cut short" in warnings(profile)


def test_a_file_that_was_never_finalised(read):
    data = perfdata.file(perfdata.plain(), features={})
    profile = read(data[:48] + perfdata.words(0) + data[56:])
    assert profile["totals"]["samples"] == 100
    assert "never finalised" in warnings(profile)


def test_damage_is_told(read):
    records = perfdata.plain()
    profile = read(perfdata.file([*records[:12], perfdata.record(9, bytes(8)), *records[12:]]))
    assert profile["totals"]["samples"] == 100 and "Damaged records" in warnings(profile)
    profile = read(perfdata.file([*records[:12], bytes(64), *records[12:]]))
    assert profile["totals"]["samples"] == 10 and "damaged at byte" in warnings(profile)


def test_samples_see_the_mappings_of_their_time(read):
    ip = perfdata.within("leaf")
    rings = [perfdata.sample(ip, 10), perfdata.sample(ip, 30), perfdata.ROUND]
    profile = read(perfdata.file([perfdata.mmap(), *rings, perfdata.mmap("/other", time=20)]))
    assert sorted(row["object"] for row in profile["functions"]) == ["other", "program"]


def test_deferred_callchains_are_joined(read):
    profile = read(perfdata.deferred())
    assert profile["totals"]["samples"] == 3
    assert counts(profile)["main"] == counts(profile)["leaf"] == (0, 2)
    assert profile["stacks"]["broken"] == 1


def test_lbr_call_stacks_give_callers(read):
    expected = {"leaf": (1, 1), "middle": (0, 1), "main": (0, 1)}
    assert counts(read(perfdata.branch_stack())) == expected


def test_stack_copies_that_cannot_be_unwound_are_named(read):
    registers_and_stack, abi_32, arm_sp_and_pc = 3 << 12, 1, 1 << 13 | 1 << 15
    attr = perfdata.attr(perfdata.USUAL | registers_and_stack)
    attr = attr[:80] + perfdata.words(arm_sp_and_pc, 8) + attr[96:]
    ip = perfdata.within("leaf")
    sample = perfdata.sample(ip, 1, perfdata.words(abi_32, 0x7000, ip, 8, 0, 8))
    profile = read(perfdata.file([perfdata.mmap(), sample], [attr]))
    assert function(profile, "leaf")["self"] == profile["stacks"]["broken"] == 1
    assert "64-bit x86 and ARM programs only" in warnings(profile)


def test_a_group_read_is_split_among_its_events(read):
    profile = read(perfdata.group())
    assert profile["totals"]["samples"] == 3
    events = [(event["name"], event["samples"], event["period"]) for event in profile["events"]]
    assert events == [("cpu-clock", 3, 3000), ("page-faults", 2, 25)]


def test_overlapping_counts_of_loss_are_added_once(read):
    profile = read(perfdata.lossy())
    assert profile["totals"]["lost"] == 44
    (gap,) = (loss for loss in profile["losses"] if loss["count"] == 30)
    assert (gap["from_ns"], gap["to_ns"], gap["cpu"]) == (1000, 4000, 1)


@pytest.mark.parametrize(
    "line, target",
    [
        ("perf record -F 99 -ga sleep 1", "all CPUs"),
        ("perf record --call-graph dwarf -e cycles -a", "all CPUs"),
        ("perf record -g ls -a", None),
        ("perf record -o a.data -- /bin/ls -a", "ls"),
    ],
)
def test_the_target_is_told_from_the_command_line(read, line, target):
    words = [perfdata.sized(perfdata.padded(word)) for word in line.split()]
    feature = len(words).to_bytes(4, "little") + b"".join(words)
    assert read(perfdata.file(perfdata.plain(), features={11: feature}))["target"] == target


def test_one_file_of_a_folder_says_where_the_samples_are(read):
    data = perfdata.file([perfdata.comm()], features={24: perfdata.words(1)})
    assert "perf record --threads" in warnings(read(data))


@pytest.mark.parametrize("layout", [128, 132])
def test_simpleperf_brings_its_names(read, layout):
    records = [perfdata.mmap(offset=0x2000), perfdata.sample(perfdata.within("middle"), 1)]
    names = perfdata.simpleperf_names(layout, offset=0x2000)
    assert counts(read(perfdata.file(records, features=names))) == {"middle": (1, 1)}


def streamed(arguments, pieces):
    """What ptop printed, and its resident bytes after each piece."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    resident = []
    # Otherwise a sanitizer holds on to what was freed.
    env = {"ASAN_OPTIONS": "quarantine_size_mb=1"}
    with harness.started(harness.PTOP, *arguments, "-i", "-", env=env, **pipes) as run:
        for piece in pieces:
            run.stdin.write(piece)
            with open(f"/proc/{run.pid}/statm") as statm:
                resident.append(int(statm.read().split()[1]) * resource.getpagesize())
        return run.communicate()[0], resident


def test_a_long_stream_is_not_held_in_memory():
    """It has no rounds, which would let the reader forget."""
    ballast = perfdata.side_band(16, bytes(60000), time=1) * 100
    pieces = [perfdata.stream(perfdata.plain()), *[ballast] * 50]
    printed, resident = streamed(["report", "--format", "json"], pieces)
    assert json.loads(printed)["totals"]["samples"] == 100
    assert resident[-1] < len(ballast) * 50 / 2


@pytest.mark.parametrize("command", [["report", "--format", "json"], ["export"]], ids=" ".join)
def test_more_of_the_same_samples_take_no_more_memory(command):
    piece = b"worker;main;parse 1\nworker;main;scan 2\n" * 50_000
    printed, resident = streamed(command, [piece] * 10)
    assert b" 1000000" in printed
    added_samples = 800_000
    assert resident[-1] - resident[1] < 8 * added_samples


def test_folded_stacks_as_people_save_them(read):
    text = (
        "\ufeff# from a laptop\r\n\r\nworker 1;main;operator new(unsigned long) 30\r\n"
        "worker 1;main;größe;名前\t10  \r\n  \r\nio;[truncated];größe 5\r\nio;[broken];wait 5"
    )
    profile = read(text.encode())
    assert counts(profile)["main"] == (0, 40)
    assert counts(profile)["größe"] == (5, 15)
    assert function(profile, "operator new(unsigned long)")["self_percent"] == 60
    assert {row["name"]: row["samples"] for row in profile["threads"]} == {"worker 1": 40, "io": 10}
    assert [profile["stacks"][end] for end in ("complete", "truncated", "broken")] == [40, 5, 5]
    assert profile["totals"]["lost"] is None
    assert profile["warnings"] == []
    assert piped(gzip.compress(text.encode())) == profile


def test_folded_stacks_with_no_thread_keep_their_root(read):
    assert counts(read(b"main;a 6000000000\nmain 1\n"))["main"] == (1, 6000000001)


@pytest.mark.parametrize(
    "root",
    [
        "_bootstrap (threading.py:995)",
        "libc.so.1`_lwp_start",
        "java/util/concurrent/ForkJoinWorkerThread.run",
        "Server.loop_[j]",
        "{main}",
        "std::rt::lang_start",
    ],
)
def test_the_roots_of_other_tools_are_functions(read, root):
    assert counts(read(f"{root};a 6\nthread;a 1\n".encode())) == {root: (0, 6), "a": (7, 7)}


def test_a_name_that_stands_alone_is_a_function_on_every_line(read):
    assert counts(read(b"top;a 5\ntop 3"))["top"] == (3, 8)


def test_folded_stacks_are_exported_as_they_came():
    text = "main 1\nmain;a 3\nmain;main;b 2\nthread;a 4\ntop 3\ntop;a 5\n"
    assert ptop("export", "-i", "-", input=text).stdout == text


def test_folded_counts_as_other_tools_print_them(read):
    profile = read(b"t;a 1.5e+06\nt;b 20.0\n 7\n")
    assert counts(profile) == {"a": (1500000, 1500000), "b": (20, 20), "[unknown]": (7, 7)}
    assert profile["warnings"] == []
    assert "two numbers" in warnings(read(b"t;a 10 20\nt;b 3 0\n"))


def test_folded_stacks_have_no_pages():
    text = ptop("report", "--view", "pages", "-i", "-", input="t;a 5\n").stdout
    assert "hold no addresses" in text and "Hot set" not in text


def test_a_bad_folded_line_is_named(read):
    profile = read(b"t;a 1\nt;b 2\nt;c\nt;d 4\n")
    assert profile["totals"]["samples"] == 7 and "line 3" in warnings(profile)


GOOD = perfdata.file(perfdata.plain())


def xz_with_dictionary(code):
    """Code 36 asks for 1 GiB."""
    header = bytes([2, 0, 0x21, 1, code, 0, 0, 0])
    return lzma.compress(b"")[:12] + header + zlib.crc32(header).to_bytes(4, "little") + bytes(64)


REFUSED = {
    "empty": b"",
    "byte order": b"2ELIFREP" + bytes(200),
    "ELF program": b"\x7fELF" + bytes(200),
    "not a recording": random.Random(1).randbytes(4096),
    "it is text": b"Chapter 1\nIt was a dark and stormy night.\n",
    "UTF-16": "t;main 1\n".encode("utf-16"),
    "header is cut short": GOOD[:60],
    "before the list of events ends": GOOD[:150],
    "the limit is 4096": GOOD[:32] + perfdata.words(2**60) + GOOD[40:],
    "before it describes an event": b"PERFILE2" + perfdata.words(16),
    "gzip data is damaged": b"\x1f\x8b" + bytes(100),
    "compressed data is cut short": lzma.compress(GOOD)[:60],
    "needs over 256 MiB": xz_with_dictionary(36),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_no_recording_is_refused_with_its_cause(tmp_path, cause):
    (tmp_path / "input").write_bytes(REFUSED[cause])
    result = ptop("report", "-i", "input", cwd=tmp_path, status=1)
    assert cause in result.stderr and not result.stdout


def test_a_folder_and_a_missing_file_are_refused(tmp_path):
    assert "is a folder" in ptop("report", "-i", tmp_path, status=1).stderr
    assert "No such file" in ptop("report", cwd=tmp_path, status=1).stderr
