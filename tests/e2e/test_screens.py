"""The real binary on a real terminal."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest

import harness
import screen

pytestmark = pytest.mark.usefixtures("perf_events")
SPLIT = harness.WORKLOADS / "split"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("screens") / "split.data"
    harness.ptop("record", "-F", 4000, "-o", path, "--", SPLIT, 0.2)
    return path


def thread_switches(pid):
    """How often each thread has gone to sleep, if they all sleep now."""
    texts = [path.read_text() for path in sorted(Path(f"/proc/{pid}/task").glob("*/status"))]
    texts = [text for text in texts if re.search(r"Name:\tptop(-analyse)?\n", text)]
    if all("State:\tS" in text for text in texts):
        return [re.search(r"\nvoluntary_ctxt_switches:\t(\d+)", text)[1] for text in texts]
    return None


def assert_restored(terminal):
    terminal.wait_until(lambda _: terminal.ask("alternate_on") == "0", "the normal screen")
    assert terminal.ask("cursor_flag") == "1"
    assert terminal.ask("mouse_any_flag") == "0"
    assert terminal.ask("keypad_cursor_flag") == "0"
    terminal.run("stty -a > modes")
    assert terminal.wait_for_exit() == 0
    assert {"icanon", "echo"} <= set((terminal.folder / "modes").read_text().split())


def test_view_and_sort_choose_the_first_screen(recording):
    with screen.ptop("-i", recording, "--view", "threads", "--sort", "dso") as terminal:
        terminal.wait_for("[5 Threads]", "split")
        terminal.press("1")
        terminal.wait_for("[1 Functions]", "Object", "its functions")


@pytest.mark.threaded
def test_a_live_target_through_the_views_then_its_exit(tmp_path):
    recorded, saved = tmp_path / "recorded.data", tmp_path / "saved.data"
    with harness.workload("split") as target:
        with screen.ptop("-p", target.pid, "-o", recorded, width=120) as terminal:
            terminal.wait_for(f"split {target.pid}", "● live", "sixty", "thirty")
            terminal.press("t", "/", "sixty", "Enter", "Enter")
            terminal.wait_for_line("▸", "run_round")
            terminal.press("3")
            terminal.wait_for("[3 Pages]", "Hot set")
            terminal.press("6")
            terminal.wait_for("[6 Overhead]", "kept")
            target.kill()
            terminal.wait_for("target exited")
            terminal.press("2", "w")
            terminal.type(f"{saved}\n")
            terminal.wait_for("[2 Flame]", "run_round", "Saved to")
    samples = harness.report("-i", recorded)["totals"]["samples"]
    assert samples > 0
    assert harness.report("-i", saved)["totals"]["samples"] == samples


def test_a_command_has_a_pane_and_costs_nothing_once_it_has_exited():
    script = "echo to stdout; echo to stderr >&2; read line || echo no keys"
    with screen.ptop("--", "sh", "-c", script) as terminal:
        assert "to stdout" not in terminal.wait_for("target exited", "O output")
        terminal.press("O")
        terminal.wait_for("to stdout", "to stderr", "no keys")
        seen = []

        def stays_asleep():
            seen.append(thread_switches(terminal.pid()))
            # Sixty looks take longer than a refresh would.
            return seen[-1] and seen[-60:] == [seen[-1]] * 60

        harness.wait_until(stays_asleep, "ptop to stop waking")


def test_a_sleeping_target_is_called_asleep():
    with harness.started("sleep", 600) as target:
        state = Path(f"/proc/{target.pid}/stat")
        harness.wait_until(lambda: "(sleep) S" in state.read_text(), "the target to sleep")
        with screen.ptop("-p", target.pid) as terminal:
            terminal.wait_for("live, asleep", "The target is asleep")


def test_the_header_says_when_the_kernel_is_hidden():
    with screen.ptop("-e", "cpu-clock:u", "--", SPLIT, 0.1, width=140) as terminal:
        terminal.wait_for("target exited", "sixty")
        terminal.wait_for_line("samples", "hidden", "kernel")


def test_the_picker_filters_and_attaches(user):
    name = f"pick{os.getpid()}x"
    program = user.copy(SPLIT).rename(user.folder / name)
    with harness.workload(program) as target, screen.terminal() as terminal:
        terminal.start()
        terminal.wait_for("Filter:")
        terminal.type(name)
        terminal.wait_for_line("▸", str(target.pid), name)
        terminal.press("Enter", "2")
        terminal.wait_for(f"{name} {target.pid}", "[2 Flame]", "run_round")
        terminal.press("C-c")
        assert terminal.wait_for_exit() == 0
        assert target.poll() is None


def test_a_piped_recording_takes_keys_clicks_and_resizes(recording):
    with screen.ptop("-i", "-", before=f"cat {shlex.quote(str(recording))} |") as terminal:
        terminal.wait_for("recording", "sixty")
        terminal.press("/", "thirty", "Enter", "f")
        terminal.wait_for("Focus function thirty")
        terminal.press("BSpace", "BSpace")
        terminal.wait_without("Focus function")
        terminal.click(19, 2)
        terminal.wait_for("[2 Flame]")
        terminal.resize(5, 2)
        terminal.wait_without("Flame")
        terminal.resize(90, 20)
        terminal.wait_until(lambda text: "q quit" in text.splitlines()[19], "the footer")
        terminal.press("m")
        terminal.wait_for("[Manual]")
        terminal.press("Escape")
        terminal.wait_for("[2 Flame]")


def test_no_colour_and_ascii(recording):
    with screen.ptop("-i", recording, before="NO_COLOR=1 LC_ALL=C") as terminal:
        assert terminal.wait_for("recording", "sixty", "###").isascii()
        assert not re.search(r"\[[0-9;]*(?<!\d)[349][0-8][;m]", terminal.text(colours=True))


def test_diff_has_screens(recording):
    with screen.ptop("diff", recording, recording) as terminal:
        terminal.wait_for_line("0.0", "sixty")
        terminal.wait_for("[Difference]")


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, signal.SIGHUP, signal.SIGABRT, signal.SIGSEGV], ids=str
)
def test_a_signal_leaves_the_terminal_as_it_was(recording, number):
    with screen.terminal() as terminal:
        # This crash is meant, so a sanitizer is not to report it.
        terminal.start("-i", recording, before="ulimit -c 0; ASAN_OPTIONS=handle_segv=0")
        terminal.wait_for("sixty")
        assert terminal.ask("alternate_on") == terminal.ask("mouse_any_flag") == "1"
        os.kill(terminal.pid(), number)
        assert (terminal.wait_for_exit() == 0) == (number in (signal.SIGTERM, signal.SIGHUP))
        assert_restored(terminal)


def test_suspending_and_quitting_leave_the_terminal_as_it_was(recording):
    with screen.terminal() as terminal:
        terminal.type(shlex.join(map(str, [harness.PTOP, "-i", recording])) + "\n")
        terminal.wait_for("sixty")
        terminal.press("C-z")
        terminal.wait_for("Stopped")
        assert_restored(terminal)
        terminal.press("fg; echo status $?", "Enter")
        terminal.wait_for("sixty")
        terminal.press("Tab")
        terminal.wait_for("[2 Flame]")
        assert terminal.ask("mouse_any_flag") == "1"
        terminal.press("q")
        terminal.wait_for("status 0")
        assert_restored(terminal)


def test_refusals_are_short_and_change_nothing(recording):
    with screen.terminal() as terminal:
        for name, reason in (("no-such", "unknown terminal"), ("dumb", "cannot move")):
            terminal.start("--", "touch", "ran", before=f"TERM={name}")
            assert terminal.wait_for_exit() == 1
            terminal.wait_for_line(f"TERM={name}", reason)
        assert not (terminal.folder / "ran").exists()
        terminal.start("-i", recording, "--select", "nonsense")
        assert terminal.wait_for_exit() == 2
        terminal.wait_for("nonsense")
        assert_restored(terminal)


def test_without_a_terminal_it_reports(tmp_path):
    result = harness.ptop("-o", tmp_path / "run.data", "--", SPLIT, 0.1)
    assert "sixty" in result.stdout
    assert harness.function(harness.report("-i", tmp_path / "run.data"), "sixty")["self"] > 0
    assert "no terminal" in harness.ptop(status=2).stderr
