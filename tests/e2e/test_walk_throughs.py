"""Follows each walk-through of ptop-analysis(7) on `ptop demo`."""

import contextlib
import re

import pytest

import screen
from harness import SOURCE, need_root

pytestmark = pytest.mark.usefixtures("perf_events")


@contextlib.contextmanager
def held_demo(seconds, *options):
    # Which line a hardware event blames depends on the CPU.
    with screen.ptop("demo", "-e", "cpu-clock", *options, width=110, height=36) as terminal:
        terminal.wait_until(lambda text: shown_seconds(text) >= seconds, f"{seconds} seconds")
        terminal.press("Space", "t")
        terminal.wait_for_line(" all ", "paused")
        yield terminal


def shown_seconds(text):
    clock = re.search(r"(\d\d):(\d\d)", text.splitlines()[0])
    return 60 * int(clock[1]) + int(clock[2]) if clock else 0


@pytest.fixture(scope="module")
def one_demo():
    with held_demo(10) as terminal:
        yield terminal


@pytest.fixture
def demo(one_demo):
    yield one_demo
    one_demo.press(*6 * ["BSpace"], "1")
    one_demo.wait_until(lambda text: "[1 Functions]" in text and "undoes" not in text, "the start")
    one_demo.wait_for_line(" all ", "paused")


def first_row_under(text, heading):
    """The first line with a share after the line that matches `heading`."""
    found = re.search(rf"^{heading}.*\n(?:.*\n)*?(.*\d %.*)", text, re.M)
    return found.groups()[-1] if found else ""


def is_tied(text):
    """Whether the pane's first two rows have one share. Views may break a tie differently."""
    shares = re.findall(r"^ +([\d.]+) %", text.partition(" s to ")[2], re.M)
    return len(shares) > 1 and shares[0] == shares[1]


def test_the_manual_has_no_other_walk_through():
    manual = (SOURCE / "man/ptop-analysis.7").read_text()
    titles = re.findall(r"^\.SS (.*)", manual.split(".SH WALK-THROUGHS")[1], re.M)
    assert len(titles) == 5
    for title in titles:
        assert "test_" + title.lower().replace(" ", "_") in globals()


@pytest.mark.statistical
def test_from_the_hottest_function_to_its_line(demo):
    demo.press("1", "Home")
    demo.wait_for_line("▸", "parse_row")
    # The list above the pane may have rows with the same names.
    pane = re.compile(r"Called by(?=.*replay_log).*? ([\d.]+) % +read_table", re.S)
    callers = demo.wait_until(pane.search, "both callers")
    assert 60 < float(pane.search(callers)[1]) < 90
    demo.press("a")
    demo.wait_for_line("▸", "% modulus")
    demo.wait_for_line("inlined", "mix_byte")


def test_why_the_code_is_on_small_pages(demo):
    demo.press("3")
    text = demo.wait_for("[jit]", "Why 4K", "Try", "Hot set")
    pages, if_huge = re.search(r"99 % on (\d+)\.\s+On 2M pages: \d, \d, (\d)", text).groups()
    assert int(pages) >= 20 and int(if_huge) <= 2


def test_what_the_spike_is(demo):
    pane = r"─ ([\d.]+) s to "
    demo.press("4", "Home")
    text = demo.wait_until(lambda text: re.search(r"─ 0\.0+ s to ", text), "the first cell")
    # On a busy machine the band is ragged, so look down one column after another.
    while "flush_journal" not in first_row_under(text, pane) or is_tied(text):
        cell = re.search(pane, text)[1]
        demo.press("Down")
        text = demo.wait_until(
            lambda text: (now := re.search(pane, text)) and now[1] != cell, "the next cell"
        )
    # The list follows its cursor, which an earlier walk-through may have put on a function.
    demo.press("Enter", "Enter", "1", "Home")
    demo.wait_until(lambda text: "flush_journal" in first_row_under(text, " +▾ Self"), "the spike")


def test_what_changed_between_two_moments(demo):
    demo.press("4", "Home", "Right", "Right", "f", "b")
    demo.wait_for("Baseline 2.0–3.0 s")
    demo.press(*5 * ["Right"], "f", "1", "d")
    demo.wait_for("Difference from baseline", "7.0–8.0 s")
    # The header changes at once, and the rows when their query is done.
    grew = re.compile(r"\+[\d.]+ \S* +0\.0 %.* compress_block +ptop-demo")
    gone = re.compile(r"-[\d.]+ .* % +0\.0 %.* build_index +ptop-demo")
    demo.wait_until(lambda text: grew.search(text) and gone.search(text), "both phases")


def test_where_a_thread_waits():
    need_root()
    with held_demo(3, "--off-cpu") as demo:
        demo.press("5", "/")
        demo.type("queries")
        demo.press("Enter")
        demo.wait_for_line("▸", "queries")
        demo.press("f", "e", "2")
        demo.wait_for("Focus thread queries", "off-cpu", "[2 Flame]", "nanosleep")
        line = demo.wait_for_line("wait_for_client", "%")
        assert float(re.findall(r"([\d.]+) %", line)[0]) > 50
