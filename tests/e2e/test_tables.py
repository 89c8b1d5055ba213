"""Tables: --sort, that every format has the same cells, and that reports are written row by row."""

import csv
import io
import itertools
import json
import os
import random
import re
import resource
import subprocess

import pytest

import harness
import perfdata
from harness import ptop, report

KEYS = "symbol", "dso", "comm", "pid", "tid", "cpu"
LIBRARY = 0x700000


def rows_of_csv(*arguments):
    return list(csv.DictReader(io.StringIO(ptop(*arguments, "--format", "csv").stdout)))


@pytest.fixture
def recording(tmp_path):
    """One process. Its first thread is renamed after 10 samples, and its second calls a library."""

    def samples(count, time, *stack, **place):
        chain = perfdata.counted(*stack)
        return [perfdata.sample(stack[0], time + step, chain, **place) for step in range(count)]

    def rename(name, time, tid):
        return perfdata.side_band(3, perfdata.task(tid) + perfdata.padded(name), time, tid=tid)

    main, leaf = perfdata.within("main"), perfdata.within("leaf")
    records = [
        perfdata.comm("first"),
        perfdata.mmap(),
        perfdata.mmap("/nowhere/libx.so", LIBRARY),
        rename("pool", 1, 43),
        *samples(10, 100, leaf, main),
        rename("pool", 200, perfdata.PID),
        *samples(30, 300, leaf, main, cpu=1),
        *samples(60, 400, LIBRARY + 8, LIBRARY + 99, main, cpu=1, tid=43),
    ]
    path = tmp_path / "made.data"
    path.write_bytes(perfdata.file(records, [perfdata.attr(perfdata.USUAL | perfdata.CALLCHAIN)]))
    return path


@pytest.mark.parametrize(
    "key, members, expected",
    [
        ("dso", "name self total", [("libx.so", 60, 60), ("program", 40, 100)]),
        ("comm", "name self total", [("pool", 90, 90), ("first", 10, 10)]),
        ("pid", "pid self self_percent", [(42, 100, 100)]),
        ("tid", "name pid tid self", [("pool", 42, 43, 60), ("pool", 42, 42, 40)]),
        ("cpu", "name cpu self_percent", [("CPU 1", 1, 90), ("CPU 0", 0, 10)]),
    ],
)
def test_sort_says_what_a_row_is(recording, key, members, expected):
    rows = report("-i", recording, "--sort", key)["functions"]
    assert [tuple(row[member] for member in members.split()) for row in rows] == expected


def test_sort_in_text_and_within_a_range(recording):
    text = ptop("report", "-i", recording, "--sort", "dso", "--limit", 1).stdout
    assert text.endswith(
        "    Self    Total   Samples  Object\n"
        "  60.0 %   60.0 %        60  libx.so\n"
        "  40.0 % in 1 more object; --limit 0 lists them all.\n"
    )
    text = ptop("report", "-i", recording, "--sort", "tid", "--to", "0.25us").stdout
    assert text.endswith("     PID     TID  Thread\n 100.0 %        40      42      42  pool\n")


def test_sort_refuses_what_it_cannot_do(recording):
    assert "dso, comm" in ptop("report", "-i", recording, "--sort", "comm,dso", status=2).stderr
    for other in ("--view", "threads"), ("--annotate", "leaf"):
        refused = ptop("report", "-i", recording, "--sort", "pid", *other, status=2)
        assert "--view functions" in refused.stderr


@pytest.mark.parametrize("name", ["callgraph-3.8", "switch-namespaces-4.14", "lbr-pebs-4.14"])
@pytest.mark.parametrize("key", ["dso", "comm", "tid"])
def test_sort_counts_as_perf_does(name, key, tmp_path):
    path = harness.RECORDINGS / f"{name}.data"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    # perf's "pid" is a thread under one name.
    command = [harness.need_perf(), "report", "-f", "-i", path, "--stdio", "--no-children", "-q"]
    command += ["-g", "none", "--no-branch-stack", "-F", f"sample,{key.replace('tid', 'pid')}"]
    text = subprocess.check_output(command, text=True, env={"HOME": str(tmp_path)})
    theirs = {}
    for count, row in re.findall(r"^ *(\d+) +(.*?) *$", text, re.M):
        row = int(row.split(":")[0]) if key == "tid" else row
        if key == "dso":
            row = row.replace(".kallsyms", "")
            row = re.sub(r"^\[(?!kernel|vdso|unknown)(.*)\]$", r"\1.ko", row)
        theirs[row] = theirs.get(row, 0) + int(count)
    ours = report("-i", path, "--sort", key)["functions"]
    ours = {row["tid" if key == "tid" else "name"]: row["self"] for row in ours if row["self"]}
    assert ours == theirs


def as_in_csv(row, prefix=""):
    cells = {}
    for key, value in row.items():
        if isinstance(value, dict):
            cells.update(as_in_csv(value, f"{key}_"))
        else:
            cells[prefix + key] = "|".join(value) if isinstance(value, list) else value
    return cells


def assert_same_cells(json_rows, csv_rows):
    assert len(json_rows) == len(csv_rows) > 0
    for ours, theirs in zip(map(as_in_csv, json_rows), csv_rows):
        assert ours.keys() == theirs.keys()
        for key, value in ours.items():
            is_text = value is None or isinstance(value, str)
            assert theirs[key] == (value or "") if is_text else json.loads(theirs[key]) == value


@pytest.mark.parametrize(
    "view, key",
    [("functions", key) for key in KEYS]
    + [(view, "symbol") for view in ("callers", "threads", "timeline", "findings")],
)
def test_json_and_csv_have_the_same_cells(recording, view, key):
    arguments = "-i", recording, "--view", view, "--sort", key
    assert_same_cells(report(*arguments)[view], rows_of_csv("report", *arguments))


def test_so_do_those_of_diff(recording):
    rows = json.loads(ptop("diff", recording, recording, "--format", "json").stdout)["functions"]
    assert_same_cells(rows, rows_of_csv("diff", recording, recording))


@pytest.mark.parametrize(
    "view, released",
    [
        ("functions", "name,object,self,total,self_percent,total_percent,page_bytes,inlined,"),
        ("callers", "name,object,caller,caller_object,samples,percent"),
        ("threads", "pid,tid,name,samples,percent,on_cpu_ns,off_cpu_ns,preempted_ns,blocked_ns,"),
        ("timeline", "from_ns,to_ns,samples,period,lossy,throttled,cpu_percent,faults_per_s,"),
        ("overhead", "name,value,from_ns,to_ns,cpu"),
        ("pages", "side,event,object,kind,pid,page_bytes,samples,percent,hot_p50,hot_p90,hot_p99,"),
    ],
)
def test_new_csv_columns_come_last(recording, view, released):
    text = ptop("report", "-i", recording, "--view", view, "--format", "csv").stdout
    assert text.startswith(released)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Folded stacks with about 20,000 functions and 90,000 calls: over 20 MB of JSON."""
    pick = random.Random(1).randrange
    path = tmp_path_factory.mktemp("wide") / "wide.folded"
    stacks = (";".join(f"function_{pick(20000)}" for _ in range(4)) for _ in range(25000))
    path.write_text("".join(f"main;{stack} 1\n" for stack in stacks))
    return path


def capped(kind, limit):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}


def least_address_space(*arguments):
    """To within 8 MiB."""
    low, high = 0, 2048
    while high - low > 8:
        middle = (low + high) // 2
        cap = capped(resource.RLIMIT_AS, middle << 20)
        failed = ptop(*arguments, status=None, **cap).returncode
        low, high = (middle, high) if failed else (low, middle)
    return high << 20


@pytest.mark.skipif(harness.is_sanitized(), reason="a sanitizer reserves terabytes of addresses")
def test_json_and_csv_fit_under_the_cap_that_text_does(wide):
    cap = capped(resource.RLIMIT_AS, least_address_space("report", "-i", wide) + (12 << 20))
    text = ptop("report", "-i", wide, "--format", "json", **cap).stdout
    assert len(text) > 20 << 20
    calls = ptop("report", "-i", wide, "--view", "callers", "--format", "csv", **cap).stdout
    assert len(json.loads(text)["callers"]) == calls.count("\n") - 1 > 80000


@pytest.mark.skipif(harness.is_sanitized(), reason="a sanitizer reserves terabytes of addresses")
def test_folded_stacks_are_not_held_as_text(tmp_path):
    """With long names, the export is far larger than the profile."""
    names = [letter * 500 for letter in "abcdefghijk"]
    path = tmp_path / "long.folded"
    path.write_text("".join(";".join(row) + " 1\n" for row in itertools.product(names, repeat=4)))
    cap = capped(resource.RLIMIT_AS, least_address_space("report", "-i", path) + (12 << 20))
    assert ptop("export", "-i", path, **cap).stdout == path.read_text()


@pytest.mark.parametrize("command", ["report -i {0}", "diff {0} {0}"])
@pytest.mark.parametrize("kind", ["text", "json", "csv"])
def test_a_write_that_fails_halfway_keeps_the_earlier_file(wide, tmp_path, command, kind):
    (tmp_path / "kept").write_text("earlier")
    arguments = *command.format(wide).split(), "--format", kind, "--limit", 0, "-o"
    cap = capped(resource.RLIMIT_FSIZE, 300000)
    for name in "kept", "new":
        failed = ptop(*arguments, tmp_path / name, status=1, **cap)
        assert "File too large" in failed.stderr
    assert os.listdir(tmp_path) == ["kept"] and (tmp_path / "kept").read_text() == "earlier"


def test_a_file_in_a_read_only_folder_is_replaced_only_by_a_whole_report(wide, user):
    path = user.folder / "locked/kept"
    path.parent.mkdir()
    path.write_text("earlier")
    path.chmod(0o666)
    path.parent.chmod(0o555)
    arguments = "report", "-i", user.copy(wide), "--format", "csv"
    options = {"program": user.ptop, **user.options}
    ptop(*arguments, "-o", path, status=1, **options, **capped(resource.RLIMIT_FSIZE, 300000))
    assert path.read_text() == "earlier"
    ptop(*arguments, "-o", path, **options)
    assert path.read_text() == ptop(*arguments).stdout
    path.parent.chmod(0o755)


def test_a_full_disk_is_an_error_and_a_reader_that_has_had_enough_is_none(wide):
    command = [harness.PTOP, "report", "-i", wide, "--format", "json"]
    with open("/dev/full", "w") as full:
        failed = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert failed.returncode == 1 and failed.stderr.count("No space") == 1
    with harness.started(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"{\n"
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() == 0
