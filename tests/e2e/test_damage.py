"""ptop's own recordings notice damage, and keep it out of their results."""

import gzip
import json
import random
import re

import pytest

import perfdata
import screen
from harness import ptop, report

SAMPLES = 40000
KINDS = {
    "file": ("copy",),
    "compressed file": ("copy", "-z"),
    "stream": ("/dev/fd/{}",),
    "compressed stream": ("/dev/fd/{}", "-z"),
}


@pytest.fixture(scope="module", params=KINDS)
def recording(request, tmp_path_factory):
    """Each sample has the period 1,000, and a quarter of them are in `middle`."""
    folder = tmp_path_factory.mktemp("damage")
    samples = (
        perfdata.sample(perfdata.within("leaf" if index % 4 else "middle"), 1000 + index * 977)
        for index in range(SAMPLES)
    )
    (folder / "input").write_bytes(perfdata.file([perfdata.comm(), perfdata.mmap(), *samples]))
    name, *options = KINDS[request.param]
    with open(folder / "copy", "wb") as copy:
        output = name.format(copy.fileno())
        ptop("-i", "input", "-o", output, *options, cwd=folder, pass_fds=[copy.fileno()])
    return (folder / "copy").read_bytes()


def read(data, tmp_path):
    (tmp_path / "damaged").write_bytes(data)
    return report("-i", tmp_path / "damaged")


def said(profile):
    return " ".join(profile["warnings"])


def test_flipped_bits_change_no_result(recording, tmp_path):
    expected = read(recording, tmp_path)
    assert "damaged" not in said(expected)
    generator = random.Random(3)
    for offset in 0, *generator.sample(range(len(recording)), 3), len(recording) - 1:
        data = bytearray(recording)
        data[offset] ^= 1 << generator.randrange(8)
        piped = report("-i", "-", input=gzip.compress(data, 1), text=False)
        for profile in read(data, tmp_path), piped:
            assert "damaged in 1 small place" in said(profile)
            assert {**profile, "warnings": []} == {**expected, "warnings": []}
    assert (tmp_path / "damaged").read_bytes() == data


HARMS = {
    "zeroed": lambda data, at: data[:at] + bytes(512) + data[at + 512:],
    "noise": lambda data, at: data[:at] + random.Random(1).randbytes(9) + data[at + 9:],
    "removed": lambda data, at: data[:at] + data[at + 21:],
    "inserted": lambda data, at: data[:at] + b"a line of text\n" + data[at:],
}


@pytest.mark.parametrize("harm", HARMS)
def test_wider_damage_is_left_out_and_counted(recording, tmp_path, harm):
    profile = read(HARMS[harm](recording, len(recording) * 3 // 5), tmp_path)
    missing = re.search(r"([\d,]+) of 40,000 samples \(.*?\) are missing", said(profile))
    kept = profile["totals"]["samples"]
    assert kept + int(missing[1].replace(",", "")) == SAMPLES > kept > SAMPLES // 2
    assert profile["events"][0]["period"] == kept * 1000
    shares = {row["name"]: row["self_percent"] for row in profile["functions"]}
    assert shares == pytest.approx({"leaf": 75, "middle": 25}, abs=0.1)


def test_the_header_says_that_a_part_was_left_out(recording, tmp_path):
    (tmp_path / "damaged").write_bytes(HARMS["zeroed"](recording, len(recording) // 2))
    printed = ptop("-i", "damaged", "-o", "copy", cwd=tmp_path).stdout
    assert "damaged parts left out" in printed.splitlines()[1]
    with screen.ptop("-i", tmp_path / "copy", width=80, height=24) as terminal:
        terminal.wait_for("file damaged")


def test_a_block_that_has_gone_or_comes_twice_is_noticed(recording, tmp_path):
    seals = [found.start() - 8 for found in re.finditer(b"ptopseal", recording)]
    start, end = seals[3:5]
    gone = read(recording[:start] + recording[end:], tmp_path)
    assert "a part of it has gone" in said(gone) or "was left out" in said(gone)
    assert gone["totals"]["samples"] < SAMPLES
    twice = read(recording[:end] + recording[start:], tmp_path)
    assert "damaged" in said(twice) and twice["totals"]["samples"] <= SAMPLES


def test_a_lost_header_is_made_anew(recording, tmp_path):
    size = int.from_bytes(recording[8:16], "little")
    profile = read(bytes(size) + recording[size:], tmp_path)
    assert profile["totals"]["samples"] == SAMPLES and "damaged" in said(profile)


def test_lost_events_are_refused(recording, tmp_path):
    start = int.from_bytes(recording[8:16], "little") + 64
    (tmp_path / "damaged").write_bytes(HARMS["noise"](recording, start + 20))
    assert "damaged" in ptop("report", "-i", tmp_path / "damaged", status=1).stderr


def test_a_cut_at_the_end_of_a_block_is_noticed(recording, tmp_path):
    end = recording.index(b"ptopseal", len(recording) // 2) - 8
    assert re.search("cut short|never finalised", said(read(recording[:end], tmp_path)))


def test_bytes_taken_from_near_the_end_do_not_pass_for_a_cut(recording, tmp_path):
    seals = [found.start() for found in re.finditer(b"ptopseal", recording)]
    is_file = recording[8] != 16
    last, before = seals[-3 if is_file else -1], seals[-4 if is_file else -2]
    profile = read(recording[: before + 100] + recording[last - 20:], tmp_path)
    assert "failed its checksums" in said(profile)
    assert profile["events"][0]["period"] == profile["totals"]["samples"] * 1000


def test_a_copy_of_a_repaired_file_is_sound(recording, tmp_path):
    data = bytearray(recording)
    data[len(data) // 2] ^= 16
    (tmp_path / "damaged").write_bytes(data)
    ptop("-i", "damaged", "-o", "sound", cwd=tmp_path)
    diff = json.loads(ptop("diff", "sound", "damaged", "--format", "json", cwd=tmp_path).stdout)
    assert diff["before"]["period"] == diff["after"]["period"] == SAMPLES * 1000
