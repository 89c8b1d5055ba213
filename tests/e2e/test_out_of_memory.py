"""Where the system refuses memory, ptop says so and fails. It never shows a profile with less."""

import itertools
import os
import resource

import pytest

import harness
import screen
from harness import ptop

MIB = 1 << 20
MESSAGE = "ptop: out of memory."

pytestmark = pytest.mark.skipif(harness.is_sanitized(), reason="a sanitizer cannot run under a cap")


def capped(size):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))


def least_cap_to_start():
    return next(
        size
        for size in range(4 * MIB, 64 * MIB, MIB)
        if ptop("--version", status=None, preexec_fn=capped(size)).returncode == 0
    )


@pytest.mark.parametrize(
    "recording, reading",
    [
        (["-z"], ["report", "--format", "json"]),
        (["--keep-stacks"], ["report", "--unwinder", "libunwind", "--inline"]),
        (["--keep-stacks"], ["report", "--unwinder", "fast", "--annotate", "sixty"]),
        ([], ["export", "--format", "pprof", "-o", "-"]),
    ],
)
def test_any_cap_gives_the_whole_result_or_the_message(perf_events, tmp_path, recording, reading):
    path = tmp_path / "run.data"
    ptop("record", *recording, "-o", path, "--", harness.WORKLOADS / "split", 0.3)
    whole = ptop(*reading, "-i", path).stdout
    start = least_cap_to_start()
    statuses = set()
    for size in range(start, start + 48 * MIB, MIB // 4):
        result = ptop(*reading, "-i", path, status=None, preexec_fn=capped(size))
        statuses.add(result.returncode)
        if result.returncode:
            assert (result.returncode, MESSAGE in result.stderr) == (1, True), (size, result.stderr)
        else:
            assert result.stdout == whole, size
    assert statuses == {0, 1}


@pytest.mark.parametrize("options", [[], ["-v"]])
def test_the_message_is_seen_after_the_screens_close(tmp_path, options):
    stacks = tmp_path / "stacks"
    os.mkfifo(stacks)
    lines = (b"main;%s_%d 1\n" % (b"f" * 200, number) for number in itertools.count())
    flags = os.O_RDWR | os.O_NONBLOCK
    with screen.terminal() as terminal, open(os.open(stacks, flags), "wb", 0) as pipe:

        def feed_until(condition):
            def feed(text):
                while pipe.write(next(lines)):
                    pass
                return condition(text)

            terminal.wait_until(feed, "what more stacks bring about")

        terminal.start(*options, "-i", stacks)
        feed_until(lambda text: "Functions" in text)
        resource.prlimit(terminal.pid(), resource.RLIMIT_DATA, (MIB, MIB))
        feed_until(lambda text: MESSAGE in text)
        assert terminal.wait_for_exit() == 1
        assert terminal.ask("alternate_on") == "0"
        assert MESSAGE in terminal.text()
