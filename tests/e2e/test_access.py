"""One rule for the files that a target names: ptop shows only what the target's user could read."""

import os
import shutil
import struct

import pytest

import harness
from harness import NOBODY
from naming import BASE, USER_TIME, attach, build, build_id, extent, hottest, mapping, report_on
from naming import remove_maps, tool, warnings

pytestmark = pytest.mark.usefixtures("perf_events")
SECRET = "a line for root alone"
STAFF = 4242


@pytest.fixture
def folder(user):
    """It is open to all, and has one in it that only root can enter."""
    harness.need_root()
    (user.folder / "closed").mkdir(0o700)
    return user.folder


def naming_source(folder, source):
    """A program whose debug info says that it was built from `source`."""
    (folder / "claims.c").write_text(
        f"""#include "workload.h"
#line 1 "{source}"
DISTINCT void busy(void) {{ for (volatile int turn = 0; turn < 1000000; turn++) continue; }}
int main(int count, char **words) {{
    say_ready();
    while (cpu_seconds() < seconds_argument(count, words, 600)) busy();
}}"""
    )
    include = f"-I{harness.SOURCE}/tests/workloads"
    tool("gcc", "-O1", "-g", "-Wl,--build-id", include, "-o", "program", "claims.c", cwd=folder)
    return folder / "program"


def write_secret(path, mode=0o644):
    path.write_text(f"{SECRET}\n" * 40)
    path.chmod(mode)
    return path


def record_attached(folder, process):
    saved = folder / "saved.data"

    def look():
        harness.ptop("record", *USER_TIME, "--duration", 0.15, "-o", saved, "-p", process.pid)
        return harness.report("-i", saved)["totals"]["samples"] >= 20

    harness.wait_until(look, "samples")
    return saved


def without_users(folder, program, offsets, *arguments):
    """The report on a recording that does not say who ran the program, as perf's do not."""
    mappings = [mapping(program, build_id(program))]
    return report_on(folder, mappings, [BASE + offset for offset in offsets], *arguments)


def shows_secret(profile):
    return any(line["text"] == SECRET for line in profile["annotate"]["lines"])


def seen_live_replayed_and_in_perfs(folder, program, **who):
    with harness.workload(program, **who) as process:
        live = attach(process.pid, "--annotate", "busy")
        saved = record_attached(folder, process)
    replayed = harness.report("-i", saved, "--annotate", "busy")
    unknown = without_users(folder, program, extent(program, "busy"), "--annotate", "busy")
    return [shows_secret(profile) for profile in (live, replayed, unknown)]


def place_secret(folder, how):
    if how == "open":
        return write_secret(folder / "source.c")
    if how == "closed file":
        return write_secret(folder / "source.c", 0o600)
    if how == "closed folder":
        return write_secret(folder / "closed/source.c")
    if how == "link in":
        (folder / "source.c").symlink_to(write_secret(folder / "closed/source.c"))
        return folder / "source.c"
    (folder / "closed/source.c").symlink_to(write_secret(folder / "source.c"))
    return folder / "closed/source.c"


@pytest.mark.parametrize("how", ["open", "closed file", "closed folder", "link in", "link out"])
def test_source_is_shown_only_if_the_user_could_read_it(folder, how):
    program = naming_source(folder, place_secret(folder, how))
    assert seen_live_replayed_and_in_perfs(folder, program, **NOBODY) == [how == "open"] * 3


def test_roots_own_process_keeps_its_source(folder):
    source = write_secret(folder / "closed/source.c")
    program = naming_source(folder, source)
    assert seen_live_replayed_and_in_perfs(folder, program) == [True, True, False]
    # Only root can have run this one.
    program = naming_source(folder / "closed", source)
    assert seen_live_replayed_and_in_perfs(folder, program) == [True, True, True]


@pytest.mark.parametrize("mode, shown", [(0o640, True), (0o604, False)])
def test_groups_count(folder, mode, shown):
    source = write_secret(folder / "source.c", mode)
    os.chown(source, 0, STAFF)
    who = {**NOBODY, "extra_groups": [STAFF]}
    seen = seen_live_replayed_and_in_perfs(folder, naming_source(folder, source), **who)
    assert seen[:2] == [shown] * 2


@pytest.mark.parametrize("own, others", [(4, 0), (0, 4)], ids=["grants", "denies"])
def test_access_lists_count(folder, own, others):
    source = write_secret(folder / "source.c")
    entries = [(1, 6, -1), (2, own, NOBODY["user"]), (4, 0, -1), (16, 4, -1), (32, others, -1)]
    value = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(source, "system.posix_acl_access", value)
    except OSError:
        pytest.skip("this file system has no access lists")
    seen = seen_live_replayed_and_in_perfs(folder, naming_source(folder, source), **NOBODY)
    assert seen[:2] == [bool(own)] * 2


def test_a_server_that_drops_its_rights_keeps_its_names_and_no_more(folder):
    program = naming_source(folder / "closed", write_secret(folder / "closed/source.c"))
    (folder / "drop.c").write_text(
        "#include <unistd.h>\n__attribute__((constructor)) static void drop(void)"
        "{ usleep(300000); if (setuid(65534)) _exit(1); }"
    )
    tool("gcc", "-shared", "-fPIC", "-o", folder / "drop.so", folder / "drop.c")
    saved = folder / "saved.data"
    command = ["env", f"LD_PRELOAD={folder}/drop.so", program, 1]
    harness.ptop("record", *USER_TIME, "-o", saved, "--", *command)
    profile = harness.report("-i", saved, "--annotate", "busy")
    assert all(row["text"] for row in profile["annotate"]["instructions"])
    assert not shows_secret(profile)


def test_a_recording_names_no_more_than_its_owner_could_read(folder):
    saved = folder / "saved.data"
    program = naming_source(folder, write_secret(folder / "closed/source.c"))
    harness.ptop("record", *USER_TIME, "-o", saved, "--", program, 0.1)
    assert shows_secret(harness.report("-i", saved, "--annotate", "busy"))
    os.chown(saved, NOBODY["user"], -1)
    assert not shows_secret(harness.report("-i", saved, "--annotate", "busy"))


@pytest.mark.parametrize("place", ["closed", "."])
def test_a_debuglink_that_is_a_symlink(folder, place):
    program = build(folder / "program", "private_name", "-g")
    offsets = extent(program, "private_name")
    tool("objcopy", "--only-keep-debug", program, folder / place / "real.debug")
    (folder / "program.debug").symlink_to(folder / place / "real.debug")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program)
    with harness.workload(program, **NOBODY) as process:
        profiles = [attach(process.pid), harness.report("-i", record_attached(folder, process))]
    for profile in (*profiles, without_users(folder, program, offsets)):
        assert (hottest(profile)["name"] == "private_name") == (place == ".")
        assert ("program.debug is" in warnings(profile)) == (place == "closed")


@pytest.mark.parametrize("place", ["closed", "."])
def test_a_shared_debug_file(folder, place):
    programs = [build(folder / name, name, "-g") for name in ("first", "other")]
    tool("dwz", "-m", folder / place / "shared.debug", *programs)
    profile = without_users(folder, programs[0], extent(programs[0], "first"), "--inline")
    assert any(row["name"] == "burn" for row in profile["functions"]) == (place == ".")


def test_a_binary_that_became_a_symlink(folder):
    program = build(folder / "closed/program", "private_name")
    (folder / "program").symlink_to(program)
    profile = without_users(folder, folder / "program", extent(program, "private_name"))
    assert hottest(profile)["name"] == "[unknown in program]" and "closed" in warnings(profile)


def test_a_jit_map_of_roots_is_refused_on_replay_too(folder):
    jit = shutil.copy(harness.WORKLOADS / "jit", folder)
    with harness.workload(jit, "=private_name", 600, **NOBODY) as process:
        try:
            path = f"/tmp/perf-{process.pid}.map"
            harness.wait_until(lambda: os.path.exists(path) and os.path.getsize(path), "the map")
            os.chown(path, 0, 0)
            os.chmod(path, 0o600)
            saved = record_attached(folder, process)
            for profile in (attach(process.pid), harness.report("-i", saved)):
                assert hottest(profile)["name"] == "[unknown in jit]"
        finally:
            remove_maps(process.pid)
