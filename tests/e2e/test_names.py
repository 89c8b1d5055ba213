"""Names stay right while files, mappings and processes change under a live profile."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import unicodedata

import pytest

import harness
import screen
from naming import SOURCES, USER_TIME, attach, build, counts, hottest, names, remove_maps, run_jit
from naming import in_container, inner_process, tool, wait_for_recording, warnings

pytestmark = pytest.mark.usefixtures("perf_events")
JIT = harness.WORKLOADS / "jit"
NO_BUILD_ID = "-Wl,--build-id=none"


def assert_each_ran(profile, *functions):
    """Each had 0.1 s, or 200 samples. Had one taken another's name, that one would have none."""
    found = counts(profile)
    assert all(found.get(name, 0) >= 20 for name in functions), found


@pytest.mark.parametrize("flags", [[], [NO_BUILD_ID]], ids=["build-id", "inode"])
@pytest.mark.parametrize("change", ["rebuilt", "deleted"])
def test_a_program_that_changes_while_it_runs(user, change, flags):
    program = build(user.folder / "program", "really_ran", *flags)
    with harness.workload(program, **user.options) as process:
        program.unlink()
        if change == "rebuilt":
            build(program, "never_ran", *flags)
        profile = attach(process.pid, program=user.ptop, **user.options)
    assert (hottest(profile)["name"], hottest(profile)["object"]) == ("really_ran", "program")
    assert "main" in names(profile) and "never_ran" not in names(profile)


def test_a_replaced_library_is_right_for_root_and_never_wrong_for_others(user):
    library = build(user.folder / "plugin.so", "really_ran", "-shared")
    turns = user.copy(harness.WORKLOADS / "turns")
    with harness.workload(turns, 600, library, **user.options) as process:
        library.unlink()
        build(library, "never_ran", "-shared")
        profile = attach(process.pid, program=user.ptop, **user.options)
        assert "never_ran" not in names(profile)
        assert "plugin.so" in warnings(profile) and "as root" in warnings(profile)
        if os.geteuid() == 0:
            assert hottest(attach(process.pid))["name"] == "really_ran"


def test_a_saved_profile_outlives_its_program(tmp_path):
    program = build(tmp_path / "program", "really_ran")
    harness.ptop("record", *USER_TIME, "-o", tmp_path / "saved.data", "--", program, 0.1)
    build(program, "never_ran")
    assert hottest(harness.report("-i", tmp_path / "saved.data"))["name"] == "really_ran"


@pytest.mark.parametrize("flags", [[], [NO_BUILD_ID]], ids=["build-id", "inode"])
def test_a_container_has_another_file_at_the_same_path(tmp_path, flags):
    program = build(tmp_path / "app/program", "on_the_host", *flags)
    inside = build(tmp_path / "image/program", "in_the_container", "-g", *flags)
    tool("objcopy", "--only-keep-debug", inside, f"{inside}.debug")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={inside}.debug", inside)
    script = f"mount --bind {inside.parent} {program.parent}; exec {program}"
    with harness.workload(*in_container(script)) as outer:
        profile = attach(inner_process(outer))
    assert hottest(profile)["name"] == "in_the_container"


def test_a_jit_map_inside_a_pid_namespace():
    script = f"exec 3<{JIT}; mount -t tmpfs none /tmp; exec /proc/self/fd/3 =inside 600"
    with harness.workload(*in_container(script)) as outer:
        assert hottest(attach(inner_process(outer)))["name"] == "inside"


def test_libraries_take_turns_at_one_address(tmp_path):
    libraries = [build(tmp_path / f"{name}.so", name, "-shared") for name in ("first", "other")]
    command = ["--", harness.WORKLOADS / "turns", 0.1, *libraries]
    result = harness.ptop("report", "--format", "json", *USER_TIME, *command)
    addresses = re.findall(r"run at (\w+)", result.stderr)
    assert len(addresses) == 2 and addresses[0] == addresses[1]
    profile = json.loads(result.stdout)
    assert_each_ran(profile, "first", "other")
    assert harness.function(profile, "other")["object"] == "other.so"


def test_exec_puts_another_program_at_the_same_address(tmp_path):
    second = build(tmp_path / "second", "after_exec", "-no-pie")
    source = tmp_path / "leave.c"
    source.write_text(
        "#include <unistd.h>\n__attribute__((destructor)) static void leave(void)"
        f'{{ execl("{second}", "second", "0.2", NULL); }}'
    )
    first = build(tmp_path / "first", "before_exec", "-no-pie", source)
    profile = harness.report(*USER_TIME, "--", first, 0.1)
    assert_each_ran(profile, "before_exec", "after_exec")


def test_a_pid_is_used_again(tmp_path):
    programs = [build(tmp_path / name, name, "-no-pie") for name in ("earlier", "later")]
    # Inside the namespace, ns_last_pid is the namespace's own.
    turns = [f"echo 999 >/proc/sys/kernel/ns_last_pid; {program} 0.1" for program in programs]
    command = [harness.PTOP, "report", "--format", "json", *USER_TIME, "--", "sh", "-ec"]
    script = shlex.join(map(str, [*command, "; ".join([*turns, "true"])]))
    profile = json.loads(tool(*in_container(script + "; true"), timeout=harness.PATIENCE))
    assert_each_ran(profile, "earlier", "later")
    threads = [(thread["pid"], thread["name"]) for thread in profile["threads"]]
    assert {(1000, "earlier"), (1000, "later")} <= set(threads)


def test_text_moved_onto_huge_pages_keeps_its_names():
    def check(profile):
        row = hottest(profile)
        assert (row["name"], row["object"]) == ("on_huge_page", "moved-text")
        assert harness.function(profile, "main")["total"] >= row["self"]

    check(harness.report(*USER_TIME, "--", harness.WORKLOADS / "moved-text", 0.1))
    with harness.workload("moved-text") as process:
        check(attach(process.pid))


def test_a_library_moved_onto_huge_pages_keeps_its_names(tmp_path):
    library = tmp_path / "libmoved.so"
    flags = ["-O1", "-fPIC", "-shared", "-Wl,-z,max-page-size=0x200000"]
    tool("gcc", *flags, "-o", library, SOURCES / "moved_text.c")
    tool("gcc", "-o", tmp_path / "program", library)
    with harness.workload(tmp_path / "program") as process:
        row = hottest(attach(process.pid))
    assert (row["name"], row["object"]) == ("on_huge_page", "libmoved.so")


def test_a_name_that_comes_late_improves_earlier_samples():
    profile = run_jit(0.1, "=late")
    assert (hottest(profile)["name"], hottest(profile)["object"]) == ("late", "[jit]")


def test_jit_code_without_a_map_comes_with_advice():
    profile = run_jit(0.1)
    assert hottest(profile)["object"] == "[jit]"
    assert "--perf-basic-prof" in warnings(profile)


@pytest.mark.parametrize("forked", [False, True], ids=["same process", "forked child"])
def test_the_newer_jit_entry_wins_from_then_on(tmp_path, forked):
    """The JIT goes on only when ptop has seen the name, so no result depends on ptop's lag."""
    steps = ["=older", "wait", *(["fork"] if forked else []), "=newer", "wait"]
    saved = tmp_path / "saved.data"
    with harness.workload("jit", *steps, stdin=subprocess.PIPE) as jit:
        command = [harness.PTOP, "record", *USER_TIME, "-o", saved, "-p", jit.pid]
        with harness.started(*command) as recorder:
            for name in ("older", "newer"):
                wait_for_recording(saved, lambda profile: name in counts(profile), name)
                os.write(jit.stdin.fileno(), b".")
            assert recorder.wait(harness.PATIENCE) == 0
    profile = harness.report("-i", saved)
    remove_maps(*(thread["pid"] for thread in profile["threads"]))
    assert {"older", "newer"} <= set(counts(profile))


HOSTILE = ["\x1b]0;title\x07\x9b2J", '=cmd|"a,b"', "bad\udcff\udcc0", "漢字\u202e", "@sum(1)", "a;b"]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A recording with each text as the name of a thread, a function and its file."""
    folder = tmp_path_factory.mktemp("hostile")
    plain = build(folder / "plain", "busy")
    programs = [shutil.copy(plain, folder / text) for text in HOSTILE]
    for text, program in zip(HOSTILE, programs):
        tool("objcopy", f"--redefine-sym=busy={text}", program)
    script = 'for program; do "$program" 0.03; done'
    saved = folder / "saved.data"
    harness.ptop("record", *USER_TIME, "-o", saved, "--", "sh", "-c", script, "sh", *programs)
    return saved


def is_obeyed(character):
    return character not in "\n" and unicodedata.category(character) in ("Cc", "Cf", "Cs")


@pytest.mark.parametrize("view", ["functions", "callers", "threads", "pages"])
@pytest.mark.parametrize("form", ["text", "csv"])
def test_hostile_names_stay_text(hostile, view, form):
    result = harness.ptop("report", "-v", "-i", hostile, "--view", view, "--format", form)
    assert not any(map(is_obeyed, result.stdout + result.stderr))
    assert "\\x1b]0;title\\x07" in result.stdout
    if form == "csv":
        rows = list(csv.reader(io.StringIO(result.stdout)))
        assert len({len(row) for row in rows}) == 1
        assert not [cell for row in rows for cell in row if cell.startswith(("=", "@", "+"))]
        assert any('=cmd|"a,b"' in cell for row in rows for cell in row)


def test_hostile_names_keep_json_valid(hostile):
    output = harness.ptop("report", "-i", hostile, "--format", "json", text=False).stdout
    assert not any(map(is_obeyed, output.decode()))
    profile = json.loads(output)
    for found in (names(profile), {thread["name"] for thread in profile["threads"]}):
        assert {'=cmd|"a,b"', "@sum(1)"} <= found
        assert any(name.startswith("bad") for name in found)


def test_hostile_names_add_no_frame_to_a_folded_stack(hostile):
    folded = harness.ptop("export", "-i", hostile, "--format", "folded").stdout
    assert not any(map(is_obeyed, folded))
    assert "a;b" not in folded
    assert "a:b" in names(harness.report("-i", "-", input=folded))


def test_hostile_names_do_not_reach_the_terminal(hostile):
    with screen.ptop("-i", hostile, width=160) as terminal:
        terminal.wait_for("\\x1b]0;title")
        terminal.press("5")
        terminal.wait_for("[5 Threads]", "\\x1b]0;")
        assert terminal.ask("pane_title") != "title"


def test_wide_characters_keep_columns_aligned(hostile):
    def columns(text):
        return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in text)

    lines = harness.ptop("report", "-i", hostile).stdout.splitlines()
    heading = next(line for line in lines if line.endswith("Object"))
    row = next(line for line in lines if line.count("漢字") == 2)
    assert columns(row[: row.rindex("漢字")]) == heading.index("Object")
