"""What ptop hands to other tools, and `ptop diff`."""

import json
import re
import struct
import subprocess
from xml.etree import ElementTree

import pytest

import perfdata
from harness import PATIENCE, PTOP, WORKLOADS, function, is_sanitized, need_program, ptop, report

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def recording(perf_events, tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "split.data"
    ptop("record", "-o", path, "--", WORKLOADS / "split", 0.5)
    return path


def peak_kib(*arguments):
    """A child of this process would start out with this process's peak."""
    done = ptop("-f", "%M", PTOP, *arguments, program=need_program("time"))
    return int(done.stderr.split()[-1])


def test_folded_stacks_hold_every_sample_and_read_back(recording):
    profile = report("-i", recording)
    folded = ptop("export", "-i", recording, "--format", "folded").stdout
    counts = dict(line.rsplit(" ", 1) for line in folded.splitlines())
    assert len(counts) == len(folded.splitlines())
    assert sum(map(int, counts.values())) == profile["totals"]["samples"]
    assert any(re.fullmatch(r"split;_start;.*;main;run_round;sixty", stack) for stack in counts)
    again = report("-i", "-", input=folded)
    for name in ("sixty", "main"):
        assert function(again, name)["total"] == function(profile, name)["total"]


def test_folded_lines_are_in_the_order_of_their_bytes():
    """A name that is the start of another sorts by the `;` after it."""
    names = "a", "a.cold", "a b", "a~", "é"
    stacks = [*names, *(f"{first};{second}" for first in names for second in names)]
    text = "".join(f"main;{stack} 1\n" for stack in reversed(stacks))
    folded = ptop("export", "-i", "-", input=text).stdout
    assert folded == "".join(f"main;{stack} 1\n" for stack in sorted(stacks))


def test_stacks_that_read_the_same_make_one_line():
    """The escape is text in the first line and a byte in the second."""
    folded = ptop("export", "-i", "-", input="t;main;a\\x1b;b 2\nt;main;a\x1b;b 3\n").stdout
    assert folded == "t;main;a\\x1b;b 5\n"


@pytest.mark.parametrize("form", ["folded", "svg", "pprof"])
def test_deep_stacks_take_an_export_little_more_memory_than_a_report(form, tmp_path):
    """The profile has 8,000 nodes, and its stacks 16 million frames."""
    if is_sanitized():
        pytest.skip("a sanitizer holds on to freed memory")
    path = tmp_path / "deep.folded"
    trunk = ";".join(f"f{number % 200}" for number in range(4000))
    path.write_text("".join(f"t;main;{trunk};leaf{number} 1\n" for number in range(4000)))
    exported = peak_kib("export", "-i", path, "--format", form, "-o", "/dev/null")
    assert exported < 2 * peak_kib("report", "-i", path)


def test_the_flame_graph_is_drawn_to_scale(recording):
    image = ElementTree.fromstring(ptop("export", "-i", recording, "--format", "svg").stdout)
    widths = {
        group.get("data-name"): float(group.find(SVG + "rect").get("width"))
        for group in image.iterfind("{*}g/{*}g")
    }
    percent = function(report("-i", recording), "thirty")["total_percent"]
    assert 100 * widths["thirty"] / widths["all"] == pytest.approx(percent, abs=0.01)


def test_names_stay_text_in_a_flame_graph():
    name = '</title><script>alert("x")</script>]]>&'
    svg = ptop("export", "-i", "-", "--format", "svg", input=f"t;main;{name}\x1b 5\n").stdout
    image = ElementTree.fromstring(svg)
    assert len(list(image.iter(SVG + "script"))) == 1
    assert name + "\\x1b" in [group.get("data-name") for group in image.iter(SVG + "g")]


def test_go_reads_the_pprof_export(recording, tmp_path):
    exported = tmp_path / "split.pb.gz"
    ptop("export", "-i", recording, "-o", exported)

    def pprof(*options):
        command = [need_program("go"), "tool", "pprof", "-symbolize=none", *options, exported]
        return subprocess.check_output(command, text=True, timeout=PATIENCE)

    profile = report("-i", recording)
    top = pprof("-top", "-sample_index=samples", "-noinlines")
    assert f"of {profile['totals']['samples']} total" in top
    assert re.search(rf"^ *{function(profile, 'sixty')['self']} .* sixty$", top, re.M)
    raw = pprof("-raw")
    assert re.search(r"^Time: 2\d{3}-", raw, re.M)
    assert re.search(r"sixty \S*split\.c:\d+", raw)
    assert re.search(r"^1: 0x\S+ \S*/split [0-9a-f]{40} ", raw.split("Mappings")[1], re.M)


def test_diff_ignores_length_and_marks_noise(tmp_path):
    before, after = tmp_path / "before.txt", tmp_path / "after.txt"
    before.write_text("t;main;parse 500\nt;main;sort 300\nt;main;write 200\n")
    after.write_text("t;main;parse 2000\nt;main;sort 3050\nt;main;write 1950\nt;main;zip 3000\n")
    rows = json.loads(ptop("diff", before, after, "--format", "json").stdout)["functions"]
    changes = {row["name"]: (row["self"]["points"], row["self"]["within_noise"]) for row in rows}
    assert changes["parse"] == (-30, False) and changes["zip"] == (30, False)
    assert changes["sort"] == (0.5, True) and changes["main"] == (0, True)
    table = ptop("diff", before, after).stdout
    assert re.search(r"-30\.0  .* parse", table) and re.search(r"\+0\.5 ~ .* sort", table)


def test_diff_matches_folded_stacks_by_name_alone(recording):
    folded = ptop("export", "-i", recording).stdout
    rows = json.loads(ptop("diff", recording, "-", "--format", "json", input=folded).stdout)
    (start,) = (row["total"] for row in rows["functions"] if row["name"] == "_start")
    assert start["before"] > 0 and start["after"] > 0
    assert [row["object"] for row in rows["functions"] if row["name"] == "sixty"] == ["split"]


def test_diff_warns_of_different_events(tmp_path):
    clock, faults = tmp_path / "clock", tmp_path / "faults"
    clock.write_bytes(perfdata.file(perfdata.plain()))
    faults.write_bytes(perfdata.file(perfdata.plain(), [perfdata.attr(config=2)]))
    assert "different events" in ptop("diff", clock, faults).stderr
    assert "different events" not in ptop("diff", clock, clock).stderr


def test_diff_tells_tracepoints_apart_and_ignores_modifiers(tmp_path):
    def recording_of(event):
        name = perfdata.sized(perfdata.padded(event))
        description = struct.pack("<II", 1, 112) + perfdata.attr() + struct.pack("<I", 0) + name
        (tmp_path / event).write_bytes(perfdata.file(perfdata.plain(), features={12: description}))
        return tmp_path / event

    switches, wakeups = recording_of("sched:sched_switch"), recording_of("sched:sched_wakeup")
    assert "different events" in ptop("diff", switches, wakeups).stderr
    in_kernel = recording_of("sched:sched_switch:k")
    assert "different events" not in ptop("diff", switches, in_kernel).stderr
