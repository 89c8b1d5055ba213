"""Where names come from. The recordings are made up, so every count is exact."""

import http.server
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

import harness
from naming import BASE, KERNEL_BASE, SOURCES, build, build_id, counts, extent, file_offset
from naming import mapping, names, report_at, report_on, tool, warnings


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return build(tmp_path_factory.mktemp("symbols") / "program", "busy", "-g")


@pytest.fixture(scope="module")
def busy(original):
    return extent(original, "busy")


@pytest.fixture
def stripped(original, tmp_path):
    tool("strip", "-o", tmp_path / "program", original)
    return tmp_path / "program"


def split_off(original, debug_file, *flags):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", *flags, original, debug_file)
    return debug_file


def by_build_id(folder, path, ending):
    identity = build_id(path)
    return folder / ".build-id" / identity[:2] / (identity[2:] + ending)


def assert_has_debug_info(profile):
    assert {"busy", "burn", "spin"} <= names(profile)


def test_stripped_code_has_one_row_a_function_and_advice(original, stripped, busy):
    main = extent(original, "main")
    profile = report_at(stripped, [*busy, *main])
    assert counts(profile) == {f"program+{part.start:#x}": len(part) for part in (busy, main)}
    assert re.search(r"program lacks symbols.*100\.0 %.*debug symbols", warnings(profile))


@pytest.mark.parametrize("compression", ["none", "zlib", "zlib-gnu", "zstd"])
def test_debug_file_by_build_id(original, stripped, busy, tmp_path, compression):
    debug_file = by_build_id(tmp_path / "root/usr/lib/debug", original, ".debug")
    split_off(original, debug_file, f"--compress-debug-sections={compression}")
    assert_has_debug_info(report_at(stripped, busy, "--inline", "--symfs", tmp_path / "root"))


@pytest.mark.parametrize("place", ["program.debug", ".debug/program.debug"])
def test_debug_file_by_debuglink(original, stripped, busy, tmp_path, place):
    debug_file = split_off(original, tmp_path / place)
    tool("objcopy", f"--add-gnu-debuglink={debug_file}", stripped)
    assert_has_debug_info(report_at(stripped, busy, "--inline"))
    split_off(build(tmp_path / "other", "wrong", "-g"), debug_file)
    assert list(counts(report_at(stripped, busy))) == [f"program+{busy.start:#x}"]


def test_debuglink_without_a_build_id_goes_by_checksum(tmp_path):
    program = build(tmp_path / "program", "busy", "-g", "-Wl,--build-id=none")
    address = BASE + extent(program, "busy").start
    debug_file = split_off(program, tmp_path / "program.debug")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)
    mappings = [mapping(program, program.stat())]
    assert counts(report_on(tmp_path, mappings, [address])) == {"busy": 1}
    debug_file.write_bytes(debug_file.read_bytes() + b"changed")
    assert "busy" not in names(report_on(tmp_path, mappings, [address]))


def test_debug_info_shared_through_dwz(original, busy, tmp_path):
    program = Path(shutil.copy(original, tmp_path))
    shared = tmp_path / "shared.debug"
    tool("dwz", "-m", shared, "-r", program, build(tmp_path / "other", "other", "-g"))
    assert b"cpu_seconds" not in program.read_bytes()
    assert "cpu_seconds" in names(report_at(program, busy, "--inline"))
    shared.unlink()
    os.mkfifo(shared)
    found = names(report_at(program, busy, "--inline"))
    assert "busy" in found and "cpu_seconds" not in found


def test_mini_debug_info(original, stripped, busy, tmp_path):
    tool("xz", "-0", split_off(original, tmp_path / "mini", "--strip-debug"))
    tool("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", stripped)
    assert counts(report_at(stripped, busy)) == {"busy": len(busy)}


def test_lines_load_only_when_they_are_needed_and_with_no_child(original, busy):
    report_at(original, busy)
    arguments = ["report", "-v", "-i", original.parent / "made-up.data"]
    assert "loaded debug info" not in harness.ptop(*arguments).stderr
    result = harness.ptop(*arguments, "--inline", env={**os.environ, "PATH": "/nowhere"})
    assert "loaded debug info" in result.stderr and "spin" in result.stdout


@pytest.fixture
def server(original):
    """A debuginfod on loopback that knows one program, and the requests that it got."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path.split("/")[-1])
            body = original.read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02]).start()
        url = f"http://127.0.0.1:{listener.server_port}"
        yield {"DEBUGINFOD_URLS": url, "no_proxy": "*", "NO_PROXY": "*"}, requests
        listener.shutdown()


def test_debuginfod_only_when_asked(stripped, busy, server, tmp_path):
    environment, requests = server
    environment["DEBUGINFOD_CACHE_PATH"] = str(tmp_path / "cache")
    profile = report_at(stripped, busy, env=environment)
    assert "busy" not in names(profile) and not requests
    assert "--debuginfod" in warnings(profile)
    assert_has_debug_info(report_at(stripped, busy, "--debuginfod", "--inline", env=environment))
    assert requests == ["debuginfo"]

    def fetch(identity):
        mappings = [mapping("/gone/program", identity)]
        return report_on(tmp_path, mappings, [BASE + busy.start], "--debuginfod", env=environment)

    assert counts(fetch(build_id(stripped))) == {"busy": 1}
    assert "busy" not in names(fetch("ab" * 20))


def test_a_file_that_does_not_match_is_never_used(original, busy, tmp_path):
    other = build(tmp_path / "program", "wrong")
    for identity in (build_id(original), original.stat()):
        profile = report_on(tmp_path, [mapping(other, identity)], [BASE + busy.start])
        assert counts(profile) == {"[unknown in program]": 1}
        assert "is not the file that ran" in warnings(profile) and "--symfs" in warnings(profile)


def test_a_file_without_a_build_id_that_was_overwritten_since_is_not_used(tmp_path):
    program = build(tmp_path / "program", "busy", "-Wl,--build-id=none")
    other = build(tmp_path / "other", "wrong", "-Wl,--build-id=none")
    mappings = [mapping(program, program.stat())]
    assert counts(report_on(tmp_path, mappings, [BASE + extent(program, "busy")[0]])) == {"busy": 1}
    saved = tmp_path / "made-up.data"

    def overwrite():
        program.write_bytes(other.read_bytes())
        return program.stat().st_mtime_ns > saved.stat().st_mtime_ns

    harness.wait_until(overwrite, "the clock to tick")
    profile = harness.report("-i", saved)
    assert counts(profile) == {"[unknown in program]": 1}
    assert "not the file that ran" in warnings(profile)


def test_names_that_cannot_be_checked_are_flagged(original, busy, tmp_path):
    profile = report_on(tmp_path, [mapping(original)], [BASE + busy.start])
    assert counts(profile) == {"busy": 1}
    assert "could not be checked" in warnings(profile)
    text = harness.ptop("report", "-i", tmp_path / "made-up.data").stdout
    assert "could not be checked" in " ".join(text.split())


@pytest.mark.parametrize("place", ["root/gone/program", "root/program", "cache"])
def test_symfs_and_the_build_id_cache(original, busy, tmp_path, place):
    cached = by_build_id(tmp_path / ".debug", original, "/elf")
    copy = cached if place == "cache" else tmp_path / place
    copy.parent.mkdir(parents=True)
    shutil.copy(original, copy)
    mappings = [mapping("/gone/program", build_id(original))]
    profile = report_on(tmp_path, mappings, [BASE + busy.start], "--symfs", tmp_path / "root")
    assert counts(profile) == {"busy": 1}


@pytest.mark.parametrize(
    "flags", [[], ["-fuse-ld=lld"], ["-no-pie"], ["-Wl,-z,now,-z,ibtplt"]], ids=str
)
def test_plt_stubs(tmp_path, flags):
    program = build(tmp_path / "program", "busy", *flags)
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", tool("objdump", "-d", program), re.M)
    assert len(stubs) >= 4
    shift = file_offset(program, int(stubs[0][0], 16)) - int(stubs[0][0], 16)
    offsets = [int(address, 16) + shift + inside for address, _ in stubs for inside in (0, 4)]
    assert counts(report_at(program, offsets)) == {name: 2 for _, name in stubs}


def test_aliases_are_chosen_as_perf_does_and_labels_name_assembly(tmp_path):
    functions = {
        "strong": [("a_weak_one", "weak"), ("strong", "local")],
        "__exported": [("a_local_one", "local"), ("__exported", "globl")],
        "plain": [("plain", "globl"), ("__with_underscores", "globl")],
        "the_longer": [("short", "globl"), ("the_longer", "globl")],
        "current": [('"current@V1.1"', "local"), ('"current@@V2.10"', "local")],
    }
    source = ".text\n"
    for aliases in functions.values():
        for name, binding in aliases:
            source += f".{binding} {name}\n.type {name}, %function\n.size {name}, 16\n{name}:\n"
        source += ".skip 16\n"
    (tmp_path / "aliases.s").write_text(source + "label:\n.skip 16\n")
    library = tmp_path / "aliases.so"
    tool("gcc", "-shared", "-nostdlib", "-Wl,--build-id", "-o", library, tmp_path / "aliases.s")
    start = extent(library, "strong").start
    profile = report_at(library, range(start, start + 6 * 16))
    assert counts(profile) == {name: 16 for name in [*functions, "label"]}


def test_cpp_names_are_demangled(tmp_path):
    program = build(tmp_path / "program", "_ZN6shapes6Circle4areaEd")
    offset = extent(program, "_ZN6shapes6Circle4areaEd").start
    assert counts(report_at(program, [offset])) == {"shapes::Circle::area": 1}


def test_go_keeps_its_names_when_stripped(tmp_path):
    program = tmp_path / "busy"
    environment = {**os.environ, "GOCACHE": str(tmp_path / "cache"), "CGO_ENABLED": "0"}
    flags = "-ldflags=-B 0x" + "12" * 20
    tool("go", "build", flags, "-o", program, SOURCES / "method.go", env=environment)
    outer = extent(program, "main.outer")
    assert counts(report_at(program, outer)) == {"main.outer": len(outer)}
    tool("strip", program, stderr=subprocess.DEVNULL)
    assert counts(report_at(program, outer)) == {"main.outer": len(outer)}


def kernel_mapping(identity, text):
    return mapping("[kernel.kallsyms]_text", identity, text, text, kernel=True)


def test_the_running_kernel_names_only_its_own_recordings(tmp_path):
    harness.need_root()
    listing = Path("/proc/kallsyms").read_text()
    text, schedule = (
        int(re.search(rf"^(\w+) T {name}$", listing, re.M)[1], 16) for name in ("_text", "schedule")
    )
    notes = Path("/sys/kernel/notes").read_bytes()
    running = re.search(rb"\x14\0\0\0\x03\0\0\0GNU\0(.{20})", notes, re.S)
    if not running or not text:
        pytest.skip("this kernel has no build-id, or hides its addresses")
    for moved in (0, 1 << 24):
        mappings = [kernel_mapping(running[1].hex(), text + moved)]
        assert counts(report_on(tmp_path, mappings, [schedule + moved + 4])) == {"schedule": 1}
    profile = report_on(tmp_path, [kernel_mapping("ab" * 20, text)], [schedule + 4])
    assert counts(profile) == {"[unknown in kernel]": 1}
    assert "not from the running kernel" in warnings(profile)


def kernel_names(folder, **environment):
    """The names of addresses in the running kernel, and where it starts."""
    harness.need_root()
    lines = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    code = [int(line[0], 16) for line in lines if len(line) == 3 and line[1] in "tT"]
    text = next(int(line[0], 16) for line in lines if line[2] == "_text")
    running = re.search(b"\x03\0\0\0GNU\0(.{20})", Path("/sys/kernel/notes").read_bytes(), re.S)
    if not text or not running:
        pytest.skip("this kernel has no build-id, or hides its addresses")
    mappings = [kernel_mapping(running[1].hex(), text)]
    environment = {"XDG_CACHE_HOME": "", **environment}
    return counts(report_on(folder, mappings, code[:20000:97], "--limit", 0, env=environment)), text


def test_cached_kernel_names_are_the_kernels_own_and_hide_its_place(tmp_path):
    cache = tmp_path / ".cache/ptop/kallsyms"
    truth, text = kernel_names(tmp_path)
    whole = cache.read_bytes()
    assert text.to_bytes(8, "little") not in whole and not cache.stat().st_mode & 0o077
    written = cache.stat().st_ino, cache.stat().st_mtime_ns
    assert kernel_names(tmp_path)[0] == truth
    assert (cache.stat().st_ino, cache.stat().st_mtime_ns) == written
    name = max(truth, key=len).encode()
    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes()
    changed = whole.replace(name, name.upper()), whole.replace(boot, boot[::-1])
    for unfit in *changed, whole[:-1], whole[:30], b"":
        cache.write_bytes(unfit)
        assert kernel_names(tmp_path)[0] == truth
        assert cache.read_bytes() == whole


@pytest.mark.parametrize("variable, rest", [("HOME", ""), ("XDG_CACHE_HOME", "/.cache")])
def test_no_cache_is_left_in_another_users_home(variable, rest, tmp_path):
    harness.need_root()
    home = tmp_path / "home"
    home.mkdir()
    os.chown(home, harness.NOBODY["user"], -1)
    assert kernel_names(tmp_path, **{variable: f"{home}{rest}"})[0]
    assert not list(home.iterdir())


def test_another_kernel_is_named_from_the_build_id_cache(tmp_path):
    listing = tmp_path / ".debug/.build-id/ab" / ("ab" * 19) / "kallsyms"
    listing.parent.mkdir(parents=True)
    listing.write_text(
        "ffffffff90000000 T _text\nffffffff90000100 T __alias\nffffffff90000100 T copy\n"
        "ffffffff90000200 T _etext\nffffffffb1000000 t bpf_prog_gone\t[bpf]\n"
    )
    addresses = [KERNEL_BASE + 0x100, KERNEL_BASE + 0x1FF, KERNEL_BASE + 0x21000000]
    profile = report_on(tmp_path, [kernel_mapping("ab" * 20, KERNEL_BASE)], addresses)
    assert counts(profile) == {"copy": 2, "[unknown in kernel]": 1}
