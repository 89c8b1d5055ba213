"""`ptop -i FILE -o NEW`, and `w` on a replay, keep what perf would show of the original."""

import os
import re
import subprocess

import pytest

import harness
import screen
from harness import ptop, report

SPLIT = harness.WORKLOADS / "split"
MEMORY = "addr,weight,data_src,phys_addr,iregs,uregs"
# The copy describes its own events, compression and place in time.
REWRITTEN = re.compile(
    r"# (event :|captured|data |feat offset|compressed|missing|contains AUX)"
)


def perf(*arguments, **options):
    command = [harness.need_perf(), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, timeout=harness.PATIENCE, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode(errors="replace")


def fields(path, names):
    lines = perf("script", "-f", "-G", "-i", path, "-F", f"tid,{names}").splitlines()
    assert lines
    return sorted(lines)


def header(path):
    lines = perf("report", "-f", "--header-only", "-I", "-i", path).splitlines()
    return [line for line in lines if not REWRITTEN.match(line)]


def build_ids(path):
    return sorted(perf("buildid-list", "-f", "-i", path).splitlines())


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    harness.need_root()
    path = tmp_path_factory.mktemp("copies") / "original"
    options = "-d", "-W", "-I", "--user-regs=sp,ip", "--phys-data", "--all-cgroups", "-g"
    if os.uname().machine != "x86_64":
        options = *options[:3], *options[4:], "--user-regs"
    event = "-e", "page-faults", "-c", 1, "--switch-events"
    perf("record", "-N", "--no-bpf-event", "-o", path, *event, *options, "--", SPLIT, 0.01)
    return path


def assert_same(copy, original):
    assert fields(copy, MEMORY) == fields(original, MEMORY)
    assert header(copy) == header(original)
    assert build_ids(copy) == build_ids(original)
    dumps = (perf("report", "-D", "-i", path) for path in (copy, original))
    kinds = [re.findall(r"PERF_RECORD_(?:CGROUP|SWITCH)\b.*", dump) for dump in dumps]
    assert sorted(kinds[0]) == sorted(kinds[1])


@pytest.mark.parametrize("options", [(), ("-z",)])
def test_a_copy_and_its_copy_keep_fields_and_facts(original, tmp_path, options):
    assert "Left out" not in ptop("-i", original, "-o", tmp_path / "copy", *options).stderr
    ptop("-i", tmp_path / "copy", "-o", tmp_path / "again")
    for name in "copy", "again":
        assert_same(tmp_path / name, original)
        assert report("-i", tmp_path / name)["functions"] == report("-i", original)["functions"]


def test_registers_without_stacks_gain_no_empty_stack(tmp_path):
    options = "-o", "perf.data", "-e", "page-faults:u", "-c", 1, "--user-regs=sp", "--sample-cpu"
    perf("record", "-N", "--no-bpf-event", *options, "--", SPLIT, 0.01, cwd=tmp_path)
    ptop("-i", "perf.data", "-o", "copy", cwd=tmp_path)
    assert perf("script", "-i", "copy", cwd=tmp_path) == perf(
        "script", "-i", "perf.data", cwd=tmp_path
    )


def test_a_stream_keeps_them_too(original, tmp_path):
    with open(tmp_path / "stream", "wb") as stream:
        ptop("-i", original, "-o", f"/dev/fd/{stream.fileno()}", pass_fds=[stream.fileno()])
    assert fields(tmp_path / "stream", MEMORY) == fields(original, MEMORY)
    ptop("-i", "stream", "-o", "copy", cwd=tmp_path)
    assert_same(tmp_path / "copy", original)


def save(terminal, path, *expected):
    terminal.wait_for("page-faults")
    terminal.press("w")
    terminal.type(f"{path}\n")
    terminal.wait_for("Saved to", *expected)


def test_saving_a_replay_keeps_them_even_if_its_file_has_gone(original, tmp_path):
    (tmp_path / "input").write_bytes(original.read_bytes())
    with screen.ptop("-i", tmp_path / "input", width=200) as terminal:
        terminal.wait_for("page-faults")
        (tmp_path / "input").unlink()
        save(terminal, tmp_path / "copy")
    assert_same(tmp_path / "copy", original)


def public(name):
    path = harness.RECORDINGS / name
    return path if path.exists() else pytest.skip(f"{path} is absent")


@pytest.mark.parametrize(
    "name, names",
    [
        ("lbr-pebs-4.14.data", "brstack"),
        ("amd-branch-spec-5.19.data", "brstack"),
        ("pebs-load-latency-weight-struct-5.17.data", "addr,weight,ins_lat,data_src"),
        ("group-desc-4.14.data", "event,period"),
    ],
)
def test_what_real_hardware_recorded_is_kept(tmp_path, name, names):
    path = public(name)
    ptop("-i", path, "-o", tmp_path / "copy")
    assert fields(tmp_path / "copy", names) == fields(path, names)
    assert header(tmp_path / "copy") == header(path)
    with screen.ptop("-i", path) as terminal:
        terminal.wait_for("samples")
        terminal.wait_without("reading")
        terminal.press("w", "C-u", str(tmp_path / "saved"), "Enter")
        terminal.wait_for("Saved to")
    assert fields(tmp_path / "saved", names) == fields(path, names)


def test_tracepoints_keep_their_fields(tmp_path):
    ptop("-i", public("tracepoints-6.6.data"), "-o", tmp_path / "copy")
    with open(tmp_path / "stream", "wb") as stream:
        output = f"/dev/fd/{stream.fileno()}"
        ptop("-i", "copy", "-o", output, pass_fds=[stream.fileno()], cwd=tmp_path)
    ptop("-i", "stream", "-o", "again", cwd=tmp_path)
    shown = [fields(tmp_path / name, "event,trace") for name in ("copy", "stream", "again")]
    assert shown[0] == shown[1] == shown[2]
    assert any("next_comm=" in line for line in shown[0])


def test_what_is_left_out_is_named(tmp_path):
    event = "-e", "{cpu-clock,task-clock}:Su", "--call-graph", "dwarf", "--user-callchains"
    perf("record", "-N", "--no-bpf-event", "-o", tmp_path / "perf.data", *event, "--", SPLIT, 0.02)
    said = ptop("-i", "perf.data", "-o", "copy", cwd=tmp_path).stderr
    assert re.search("Left out of the new file: the stack copies.*; the counter readings", said)
    said = ptop("-i", "perf.data", "-o", "copy", "--keep-stacks", cwd=tmp_path).stderr
    assert "stack copies" not in said
