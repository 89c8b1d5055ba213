"""ptop record, and what is left when it is cut off."""

import gzip
import json
import os
import random
import resource
import shutil
import signal
import subprocess

import pytest

import harness
import screen
from attaching import record_with_losses
from harness import function, ptop, report

pytestmark = pytest.mark.usefixtures("perf_events")

SPLIT = harness.WORKLOADS / "split"


def recording(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return harness.started(harness.PTOP, "record", *arguments, **pipes)


def samples_in(path):
    result = ptop("report", "--format", "json", "-i", path, status=None)
    return json.loads(result.stdout)["totals"]["samples"] if result.returncode == 0 else 0


def samples_for_perf(path):
    command = [harness.need_perf(), "script", "-i", path, "-F", "tid"]
    return len(subprocess.run(command, capture_output=True, check=True).stdout.split())


def test_a_recording_is_private_and_needs_no_binary(tmp_path):
    program = shutil.copy(SPLIT, tmp_path)
    secret = {**os.environ, "PASSWORD": "correct-horse"}
    result = ptop("record", "--", program, 0.2, cwd=tmp_path, env=secret)
    path = tmp_path / "perf.data"
    assert path.stat().st_mode & 0o777 == 0o600
    assert b"correct-horse" not in path.read_bytes()
    before = report("-i", path)
    assert f"wrote {before['totals']['samples']:,} samples" in result.stderr
    assert function(before, "main")["total"] >= function(before, "sixty")["self"] > 0
    shutil.copy("/bin/true", program)
    after = report("-i", path)
    assert (after["functions"], after["stacks"]) == (before["functions"], before["stacks"])


def test_the_command_keeps_its_output_and_its_status(tmp_path):
    command = "--", "sh", "-c", "echo hello; exit 7"
    assert ptop("record", *command, cwd=tmp_path, status=7).stdout == "hello\n"
    streamed = ptop("record", "-o", "-", *command, status=7, text=False)
    assert streamed.stdout.startswith(b"PERFILE2") and b"hello\n" in streamed.stderr


def test_no_earlier_file_is_destroyed(tmp_path):
    (tmp_path / "perf.data").write_text("second")
    (tmp_path / "perf.data.old").write_text("first")
    ptop("record", "--", "/no/such/program", cwd=tmp_path, status=1)
    assert (tmp_path / "perf.data").read_text() == "second"
    ptop("record", "--", "true", cwd=tmp_path)
    assert (tmp_path / "perf.data.old").read_text() == "second"
    assert (tmp_path / "perf.data.old.1").read_text() == "first"


@pytest.mark.parametrize("options", [(), ("-z",)])
def test_a_killed_recorder_leaves_what_it_had(tmp_path, options):
    path = tmp_path / "perf.data"
    with harness.workload("split") as target:
        with recording(*options, "-p", target.pid, "-o", path) as recorder:
            seen = harness.wait_until(lambda: samples_in(path), "the first samples")
            recorder.kill()
            recorder.wait()
    profile = report("-i", path)
    assert profile["totals"]["samples"] >= seen
    assert "never finalised" in " ".join(profile["warnings"])
    assert function(profile, "main")["total"] > 0


def test_ctrl_c_ends_a_recording_well(tmp_path):
    path = tmp_path / "perf.data"
    with harness.workload("split") as target:
        with recording("-p", target.pid, "-o", path) as recorder:
            seen = harness.wait_until(lambda: samples_in(path), "the first samples")
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(harness.PATIENCE) == 0
    profile = report("-i", path)
    assert profile["totals"]["samples"] >= seen
    assert "finalised" not in " ".join(profile["warnings"])


@pytest.mark.parametrize("options, limit", [((), 100_000), (("-z",), 30_000)])
def test_a_size_limit_leaves_a_file_that_perf_reads_too(tmp_path, options, limit):
    def set_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    path = tmp_path / "perf.data"
    path.write_text("earlier")
    arguments = *options, "-F", 10000, "-o", path, "--", SPLIT, 1.5
    result = ptop("record", *arguments, status=1, preexec_fn=set_limit)
    assert f"now {path}.old" in result.stderr and (" -z " in result.stderr) == (not options)
    assert "File too large" in result.stderr and "can be read" in result.stderr
    assert samples_in(path) == samples_for_perf(path) > 0


def test_with_no_room_at_all_nothing_is_lost_or_left_half_written(tmp_path):
    def set_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))

    ptop("record", "--duration", 0.2, "--", SPLIT, cwd=tmp_path)
    earlier = (tmp_path / "perf.data").read_bytes()
    limited = {"cwd": tmp_path, "status": 1, "preexec_fn": set_limit}
    assert "File too large" in ptop("export", "-o", "flame.svg", **limited).stderr
    assert not (tmp_path / "flame.svg").exists()
    assert "ulimit" in ptop("record", "--", SPLIT, 0.1, **limited).stderr
    assert os.listdir(tmp_path) == ["perf.data"]
    assert (tmp_path / "perf.data").read_bytes() == earlier

    (tmp_path / "kept.txt").write_text("earlier")
    (tmp_path / "link").symlink_to("kept.txt")
    assert "ulimit" in ptop("report", "-o", "link", **limited).stderr
    assert (tmp_path / "kept.txt").read_text() == "earlier"
    ptop("report", "-o", "link", cwd=tmp_path)
    assert (tmp_path / "link").is_symlink() and "sixty" in (tmp_path / "kept.txt").read_text()


def test_a_full_disk_leaves_a_file_that_perf_reads_too(tmp_path):
    """The disk is a small tmpfs that only this test's processes can see."""
    (tmp_path / "disk").mkdir()
    private = "unshare", "--mount", "sh", "-c"
    mount = "mount -t tmpfs -o size=128k none disk"
    if subprocess.run([*private, mount], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("a private tmpfs cannot be mounted here")
    script = f'{mount}; "$@"; status=$?; cp disk/perf.data .; exit $status'
    command = harness.PTOP, "record", "-F", 10000, "-o", "disk/perf.data", "--", SPLIT, 1
    result = ptop(*private[1:], script, "-", *command, program=private[0], cwd=tmp_path, status=1)
    assert "disk is full" in result.stderr and "can be read" in result.stderr
    assert samples_in(tmp_path / "perf.data") == samples_for_perf(tmp_path / "perf.data") > 0


def test_a_recording_that_fails_still_ends_with_the_duration():
    result = ptop("record", "-o", "/dev/full", "--duration", 0.3, "--", SPLIT, status=1)
    assert "disk is full" in result.stderr and "wrote" not in result.stderr


def test_the_closing_line_gives_the_ledger(tmp_path):
    clean = ptop("record", "-o", tmp_path / "clean", "--", "true").stderr
    assert clean.endswith("0 lost, 0 dropped by ptop, never throttled.\n")

    path = tmp_path / "perf.data"
    closing = record_with_losses(path).splitlines()[-1]
    totals = report("-i", path)["totals"]
    ledger = f"{totals['lost']:,} lost"
    assert totals["lost"] > 19000 and f"wrote {totals['samples']:,} samples" in closing
    assert f"{ledger}, 0 dropped by ptop (" in closing and "of all are missing" in closing

    assert ledger in ptop("-i", path, "-o", tmp_path / "copy").stderr
    for name in "folded", "order":
        assert "Samples were lost" in ptop("export", "-i", path, "--format", name).stderr
    for name in "svg", "pages-svg":
        assert ledger in ptop("export", "-i", path, "--format", name).stdout
    packed = ptop("export", "-i", path, "--format", "pprof", text=False).stdout
    assert ledger.encode() in gzip.decompress(packed)
    with screen.ptop("-i", path, width=200) as terminal:
        terminal.press("w", "Enter")
        terminal.wait_for_line("Saved to", ledger)


def test_loss_that_was_never_counted_is_not_called_none(tmp_path):
    (tmp_path / "stacks").write_text("main;work 5\n")
    closing = ptop("-i", "stacks", "-o", "copy", cwd=tmp_path).stderr
    assert "loss unknown" in closing and "throttling unknown" in closing


def test_the_closing_line_gives_the_name_that_the_file_has_now(tmp_path):
    path = tmp_path / "perf.data"
    for disturb, words in (
        (lambda: ptop("record", "-o", path, "--", "true"), f"to {path}.old ("),
        (path.unlink, "has since been deleted"),
    ):
        path.unlink(missing_ok=True)
        with recording("-o", path, "--", SPLIT) as recorder:
            harness.wait_until(lambda: samples_in(path), "the first samples")
            disturb()
            recorder.terminate()
            assert words in recorder.communicate(timeout=harness.PATIENCE)[1].decode()
    script = f"{harness.PTOP} record -o - -- true > out"
    assert f"to {tmp_path}/out (" in ptop("-c", script, program="sh", cwd=tmp_path).stderr


@pytest.mark.parametrize("options", [(), ("-z",)])
def test_truncation_at_any_offset_recovers(tmp_path, options):
    path = tmp_path / "perf.data"
    ptop("record", *options, "-F", 4000, "-o", path, "--", SPLIT, 0.2)
    data = path.read_bytes()
    start, size = (int.from_bytes(data[at:][:8], "little") for at in (40, 48))
    generator = random.Random(4)
    found = []
    for share in sorted(generator.random() for _ in range(6)):
        path.write_bytes(data[: start + int(share * size)])
        profile = report("-i", path)
        assert "cut short" in " ".join(profile["warnings"])
        found.append(profile["totals"]["samples"])
    path.write_bytes(data[: start + size])
    without_features = report("-i", path)
    path.write_bytes(data)
    assert "closing sections" in without_features["warnings"].pop(0)
    assert without_features == report("-i", path)
    assert found == sorted(found) and found[-1] <= without_features["totals"]["samples"]


def test_a_stream_brings_its_names_while_it_runs(tmp_path):
    program = shutil.copy(SPLIT, tmp_path)
    with harness.workload(program) as target:
        os.unlink(program)
        with recording("-p", target.pid, "-o", "-") as recorder:
            data = b""
            while len(data) < 50_000:
                data += recorder.stdout.read1() or pytest.fail("the stream ended")
    assert function(report("-i", "-", input=data, text=False), "sixty")["total"] > 0


@pytest.mark.parametrize(
    "options", [(), ("-z",), ("--keep-stacks",), ("--data-page-size",), ("--switch-events",)]
)
def test_a_replay_gives_the_report_of_the_live_run(tmp_path, options):
    command = "--", "sh", "-c", f"{SPLIT} 0.1; sleep 0.01"
    live = ptop("--format", "json", *options, "-o", "run.data", *command, cwd=tmp_path).stdout
    assert function(json.loads(live), "sixty")["self"] > 0
    assert report("-i", tmp_path / "run.data") == json.loads(live)
