"""Folded stacks as other tools write them, and the counts that ptop writes."""

import json
import random
import re

import pytest

import perfdata
import screen
from harness import function, need_program, ptop, report


def read(text):
    return report("-i", "-", input=text)


def exported(text, *options):
    result = ptop("export", "-i", "-", *options, input=text, text=isinstance(text, str))
    return result.stdout if isinstance(text, str) else result.stdout.decode()


def totals(profile):
    return {row["name"]: row["total_percent"] for row in profile["functions"]}


@pytest.mark.parametrize(
    "small, large",
    [
        ("0.1", "0.3"),
        (".001", ".003"),
        ("0,25", "0,75"),
        ("1e-12", "3E-12"),
        ("1.5", "4.50"),
        ("0.1", "0.30000000000000004"),
        ("1,000,000", "3,000,000.0"),
    ],
)
def test_fractions_keep_their_shares(small, large):
    assert totals(read(f"t;a {small}\nt;b {large}\n")) == {"a": 25, "b": 75}


def test_fractions_are_exported_as_they_came():
    text = "t;a 0.004\nt;b 12\nt;c 100.25\n"
    assert exported(text) == text
    assert "stands for 0.001 " in read(text)["warnings"][0]


def test_fractions_late_in_a_long_file_keep_their_sum():
    profile = read(f"t;{'x' * 5000} 1\n" * 1000 + "t;late 0.25\n" * 4000)
    assert function(profile, "late")["self_percent"] == 50
    assert "rounded" in profile["warnings"][0]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("t;a 5\nt;b 1,234\n", "line 2 has a count like 1,234"),
        (f"t;a 5\nt;b {2**50 + 1}\n", "line 2 has a count above the limit"),
        (f"t;a {2**50}\n" * 9000, "line 8,192 takes the sum"),
    ],
    ids=["comma", "count", "sum"],
)
def test_a_count_that_cannot_be_kept_is_refused(text, cause):
    assert cause in ptop("report", "-i", "-", input=text, status=1).stderr


@pytest.mark.parametrize(
    "root",
    [
        "Shop.Program.Main()",
        "Shop.Program.Run",
        "run(int, char**)",
        "ntdll!RtlUserThreadStart",
        "com/shop/Server.serve",
        "runtime.mcall",
        "net/http.(*conn).serve",
        "block in work - app.rb:12",
        "Worker#perform",
        "listOnTimeout (timers.js:10)",
        "-[NSApplication run]",
        "entry_SYSCALL_64_after_hwframe",
        "_dl_start",
        "0x7f3a12",
    ],
)
def test_a_root_that_is_code_is_a_function(root):
    text = f"{root};a 3\nworker;a 1\n"
    assert totals(read(text)) == {root: 75, "a": 100}
    assert exported(text) == "".join(sorted(text.splitlines(True)))


@pytest.mark.parametrize(
    "thread",
    [
        "python3.11",
        "a.out",
        "kworker/0:1",
        "(sd-pam)",
        "Thread-1 (worker)",
        "C2 CompilerThre",
        "GC Thread#0",
        "postgres: writer",
        "Shop.exe",
        "[main tid=4121]",
        'process 42:"python app.py:1"',
        "#worker",
    ],
)
def test_a_thread_is_no_function(thread):
    assert totals(read(f"{thread};a 3\n")) == {"a": 100}


def test_the_other_lines_tell_what_a_plain_root_is():
    assert totals(read("serve;parse 1\nparse;lex 1\n"))["parse"] == 100
    assert totals(read("A::a;x 1\nB::b;x 1\nC::c;x 1\nplain;x 1\n"))["plain"] == 25
    assert totals(read("worker;start_thread;worker 1\nworker;start_thread 1\n"))["worker"] == 50


@pytest.mark.parametrize(
    "root", ["amd64_syscall", "doWork", "run", "lists:foldl/3", "(anonymous)", "[unknown]"]
)
def test_a_plain_root_is_a_function_where_no_line_shows_a_thread(root):
    text = f"{root};a;b 3\n"
    assert totals(read(text))[root] == 100
    assert exported(text) == text
    assert root not in totals(read(text + "app;_start;a 1\n"))


def test_a_thread_is_one_on_all_its_lines():
    assert totals(read("pg_dump;[unknown];a 1\npg_dump;a 1\n")) == {"[unknown]": 50, "a": 100}
    assert totals(read("Shop.Web;_start;a 1\nShop.Web;a 1\n")) == {"_start": 50, "a": 100}


@pytest.mark.parametrize(
    "root, main",
    [("RtlUserThreadStart", "main"), ("_scrt_common_main_seh", "main"), ("MAIN.MAIN", "Main.main")],
)
def test_a_root_that_calls_main_is_a_function(root, main):
    assert totals(read(f"{root};{main} 1\n")) == {root: 100, main: 100}


def test_a_rust_array_is_part_of_a_name():
    name = "<[[u8; 4]; N] as Hash>::hash"
    assert totals(read(f"t;{name};a 1\nt; {name} 1\n")) == {name: 100, "a": 50}


def test_a_lone_name_in_brackets_is_no_message():
    names = ["<built-in method time.sleep>", "{method 'get' of 'dict' objects}", "GC (young gen)"]
    text = "t;a 1\n" + "".join(f"{name} 1\n" for name in names)
    assert totals(read(text)) == dict.fromkeys(["a", *names], 25)


def test_what_tools_print_around_their_stacks_counts_for_nothing():
    clean = "app;main;a 3\napp;main;-;b 1\n"
    chatter = [
        "Attaching 2 probes...",
        "Sampling at 49 Hertz of PID 4121",
        "Samples: 500 Errors: 0",
        "warning: ring was full; dropped 12",
        "stack count",
        "total 4",
        "[INFO] pid 4121",
        "elapsed = 2.5",
    ]
    text = "\n".join(["# format: a;b;c 1", "// a;b 2", *chatter[:4], clean, *chatter[4:]])
    profile = read(text)
    assert profile["functions"] == read(clean)["functions"]
    assert totals(profile) == {"main": 100, "a": 75, "b": 25}
    (warning,) = profile["warnings"]
    assert "8 in all, the first at line 3" in warning


def test_a_line_reads_the_same_whatever_line_came_before():
    """Each line is an edit of the last, which may change where an earlier name ends."""
    chance = random.Random(1)
    pieces = ";", ";", "; ", "[", "]", "-", "a", "bc", "[truncated]", 150 * "x"
    tail, lines = [], []
    for _ in range(3000):
        tail = tail[: chance.randint(0, len(tail) + 8)] + chance.choices(pieces, k=2)
        lines.append(f"thread (1);{''.join(tail)} 1\n")
    apart = "".join(line + "other;main 1\n" for line in lines)
    together = "".join(lines) + len(lines) * "other;main 1\n"
    assert exported(together) == exported(apart)
    assert read(together)["stacks"] == read(apart)["stacks"]


def test_names_that_differ_in_any_one_byte_or_in_length_stay_apart():
    names = ["n" * length for length in range(1, 50)]
    names += [(name[:at] + "m").ljust(len(name), "n") for name in names for at in range(len(name))]
    text = "".join(f"t;main;{name} 1\n" for name in sorted(names))
    assert exported(text) == text


def test_a_differential_file_keeps_its_names():
    assert totals(read("t;a 10 30\nt;b 3 10\n")) == {"a": 75, "b": 25}


def test_large_counts_are_exact_in_every_command(tmp_path):
    generator = random.Random(12)
    lines = [(f"t;f{generator.randrange(5)}", generator.getrandbits(47)) for _ in range(40000)]
    (tmp_path / "in").write_text("".join(f"{stack} {count}\n" for stack, count in lines))
    sums = {}
    for stack, count in lines:
        sums[stack] = sums.get(stack, 0) + count
    folded = "".join(f"{stack} {count}\n" for stack, count in sorted(sums.items()))
    ptop("-i", "in", "-o", "copy", cwd=tmp_path)
    for name in "in", "copy":
        assert ptop("export", "-i", name, cwd=tmp_path).stdout == folded
    diff = json.loads(ptop("diff", "in", "copy", "--format", "json", cwd=tmp_path).stdout)
    assert diff["before"]["samples"] == diff["after"]["samples"] == sum(sums.values())


def test_a_copy_of_many_counts_stays_small(tmp_path):
    """Small counts are written out as single samples, but not without end."""
    text = "t;a 4000\n" * 20000
    ptop("-i", "-", "-o", "copy", "-z", input=text, cwd=tmp_path)
    assert (tmp_path / "copy").stat().st_size < len(text)
    assert ptop("export", "-i", "copy", cwd=tmp_path).stdout == "t;a 80000000\n"


def test_the_screens_show_and_save_large_counts(tmp_path):
    (tmp_path / "in").write_text(f"t;main;a {2**44 + 1}\n" * 20000)
    with screen.ptop("-i", tmp_path / "in", width=120) as terminal:
        terminal.wait_for(f"{(2**44 + 1) * 20000:,} samples")
        terminal.press("w")
        terminal.type(f"{tmp_path / 'saved'}\n")
        terminal.wait_for("Saved to")
    assert report("-i", tmp_path / "saved")["totals"]["samples"] == (2**44 + 1) * 20000


def timed(periods):
    """A recording with these periods for each function."""
    taken = [(name, period) for name in periods for period in periods[name]]
    samples = [
        perfdata.sample(perfdata.within(name), 1000 + time)[:-8] + perfdata.words(period)
        for time, (name, period) in enumerate(taken)
    ]
    return perfdata.file([perfdata.comm(), perfdata.mmap(), *samples])


def test_equal_periods_are_exported_as_samples():
    data = timed({"leaf": [500] * 3, "middle": [500]})
    assert exported(data) == "program;leaf 3\nprogram;middle 1\n"


def test_a_late_tick_does_not_turn_counts_into_nanoseconds():
    data = timed({"leaf": [1000, 3000], "middle": [1000]})
    assert exported(data) == "program;leaf 4\nprogram;middle 1\n"


def test_exports_weigh_by_period_as_the_report_does(tmp_path):
    data = timed({"leaf": [10] * 10, "middle": [400, 500]})
    assert totals(report("-i", "-", input=data, text=False)) == {"leaf": 10, "middle": 90}
    folded = exported(data)
    assert folded == "program;leaf 100\nprogram;middle 900\n"
    assert "2 samples, 90.00 %" in exported(data, "--format", "svg")
    assert exported(data, "--format", "order") == "middle\nleaf\n"
    (tmp_path / "data").write_bytes(data)
    diff = ptop("diff", "data", "-", "--format", "json", input=folded, cwd=tmp_path).stdout
    assert [row["self"]["points"] for row in json.loads(diff)["functions"]] == [0, 0]


def test_pprof_weighs_by_period(tmp_path):
    (tmp_path / "data").write_bytes(timed({"leaf": [10] * 10, "middle": [400, 500]}))
    ptop("export", "-i", "data", "-o", "data.pb.gz", cwd=tmp_path)
    top = "tool", "pprof", "-symbolize=none", "-top", "data.pb.gz"
    shown = ptop(*top, program=need_program("go"), cwd=tmp_path).stdout
    assert re.search(r" 90\.00% .* middle$", shown, re.M)
