"""A library with no path that an ordinary user can open still has names and callers."""

import re

import pytest

import harness
from naming import SOURCES, USER_TIME, attach, build, hottest, in_container, inner_process, tool
from naming import counts, warnings

pytestmark = pytest.mark.usefixtures("perf_events")
NO_FRAME_POINTER = ["-shared", "-fomit-frame-pointer"]


def prepare(user, *flags):
    library = build(user.folder / "plugin.so", "inside", *NO_FRAME_POINTER, *flags)
    tool("gcc", "-O1", "-D_GNU_SOURCE", "-o", user.folder / "unpack", SOURCES / "unpack.c", "-ldl")
    return user.folder / "unpack", library


def assert_named_with_callers(profile, whole_file):
    """Memory has no name for the static function."""
    leaf = hottest(profile)
    assert re.fullmatch("inside" if whole_file else r".*unpacked.*\+0x\w+", leaf["name"])
    assert ("names only the functions that it exports" in warnings(profile)) != whole_file
    calls = {(row["caller"], row["name"]) for row in profile["callers"]}
    assert {("main", "run"), ("run", leaf["name"])} <= calls


@pytest.mark.parametrize("how", ["open", "closed", "deleted", "mapped"])
def test_a_command(user, how):
    unpack, library = prepare(user)
    saved = user.folder / "saved.data"
    options = {"program": user.ptop, **user.options}
    command = ["--", unpack, 0.5, library, how]
    profile = harness.report(*USER_TIME, *command, **options)
    assert_named_with_callers(profile, how in ("open", "mapped"))
    harness.ptop("record", *USER_TIME, "-o", saved, *command, **options)
    assert harness.function(harness.report("-i", saved, **options), "run")["total"] > 100


def test_a_short_lived_command(user):
    unpack, library = prepare(user)

    def look():
        """On a crowded machine the target can be gone before ptop gets a turn."""
        command = ["--", unpack, 0.04, library, "open"]
        profile = harness.report(*USER_TIME, *command, program=user.ptop, **user.options)
        return hottest(profile)["name"] == "inside" and profile

    assert_named_with_callers(harness.wait_until(look, "names"), True)


@pytest.mark.parametrize(
    "how, flags",
    [
        ("open", []),
        ("deleted", []),
        ("closed", ["-Wl,--build-id=none"]),
        ("mapped", ["-Wl,--build-id=none"]),
        ("closed", ["-Wl,--hash-style=sysv"]),
        ("closed", ["-fuse-ld=gold"]),
        ("closed", ["-fuse-ld=lld"]),
    ],
    ids=["open", "deleted", "no build-id", "mapped, no build-id", "old hash", "gold", "lld"],
)
def test_an_attach(user, how, flags):
    if flags and flags[0].startswith("-fuse-ld="):
        harness.need_program(flags[0].replace("-fuse-ld=", "ld."))
    unpack, library = prepare(user, *flags)
    with harness.workload(unpack, 600, library, how, **user.options) as process:
        profile = attach(process.pid, program=user.ptop, **user.options)
    assert_named_with_callers(profile, how in ("open", "mapped"))


def test_of_a_large_library_only_the_tables_are_read(user):
    (user.folder / "large.c").write_text("const char large[20 << 20] = {1};")
    unpack, library = prepare(user, user.folder / "large.c")
    with harness.workload(unpack, 600, library, "closed", **user.options) as process:
        options = {"program": user.ptop, **user.options}
        assert_named_with_callers(attach(process.pid, **options), False)
        annotated = attach(process.pid, "--annotate", "run", **options)["annotate"]
    assert not any(row["text"] for row in annotated["instructions"])


def test_code_from_memory_can_be_annotated(user):
    unpack, library = prepare(user)
    with harness.workload(unpack, 600, library, "closed", **user.options) as process:
        profile = attach(process.pid, "--annotate", "run", program=user.ptop, **user.options)
    texts = [row["text"] for row in profile["annotate"]["instructions"]]
    assert any(text.startswith(("call", "bl")) for text in texts)


@pytest.mark.parametrize("hidden", [False, True], ids=["mounted", "covered"])
def test_a_library_in_another_mount_namespace(user, hidden):
    harness.need_root()
    _, library = prepare(user)
    turns, place = user.copy(harness.WORKLOADS / "turns"), user.folder / "unpacked"
    place.mkdir()
    drop = f"{harness.need_program('setpriv')} --reuid=65534 --regid=65534 --clear-groups"
    script = f"mount -t tmpfs none {place}; cp {library} {place}/unpacked.so; "
    script += f"exec {drop} {turns} 600 {place}/unpacked.so"
    with harness.workload(*in_container(script)) as outer:
        pid = inner_process(outer)
        if hidden:
            tool("nsenter", "--mount", "-t", pid, "mount", "-t", "tmpfs", "none", place)
        profile = attach(pid, program=user.ptop, **user.options)
    assert_named_with_callers(profile, not hidden)


def test_a_later_process_names_those_that_were_gone_too_soon(user):
    """ptop is held still while the first two live."""
    unpack, library = prepare(user)
    saved = user.folder / "saved.data"
    run = f"{unpack} {{}} {library} open"
    script = f"kill -STOP $PPID; {run.format(0.02)}; {run.format(0.02)}; kill -CONT $PPID; "
    command = ["--", "sh", "-c", script + run.format(0.5)]
    options = {"program": user.ptop, **user.options}
    live = harness.report(*USER_TIME, *command, **options)
    harness.ptop("record", *USER_TIME, "-o", saved, *command, **options)
    for profile in (live, harness.report("-i", saved, **options)):
        assert sum(n for name, n in counts(profile).items() if "unknown in memfd" in name) <= 2
        assert harness.function(profile, "main")["total"] > 0.8 * hottest(profile)["self"]
        assert hottest(profile)["name"] == "inside"
