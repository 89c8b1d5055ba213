"""Go, Rust, Java and Node programs give names and callers."""

import collections
import os
import re
import subprocess

import pytest

import harness
from naming import SOURCES, USER_TIME, attach, remove_maps, tool, wait_for_recording

pytestmark = pytest.mark.usefixtures("perf_events")


def assert_called_by(saved, inner, outer):
    """Most samples in a function that matches `inner` have a caller that matches `outer`."""
    samples = collections.Counter()
    for line in harness.ptop("export", "--format", "folded", "-i", saved).stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        callers, _, leaf = stack.rpartition(";")
        if re.search(inner, leaf):
            samples[bool(re.search(outer, callers))] += int(count)
    assert samples[True] >= 20 and samples[True] > 4 * samples[False], samples


def record(folder, *command):
    saved = folder / "saved.data"
    result = harness.ptop("record", *USER_TIME, "-o", saved, "--", *command, cwd=folder)
    return saved, result.stdout


def test_go(tmp_path):
    environment = {**os.environ, "GOCACHE": str(tmp_path / "cache"), "CGO_ENABLED": "0"}
    tool("go", "build", "-o", tmp_path / "busy", SOURCES / "method.go", env=environment)
    saved, _ = record(tmp_path, tmp_path / "busy")
    assert_called_by(saved, r"^main\.\(\*worker\)\.inner$", r"main\.main;main\.outer$")


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["legacy", "v0"])
def test_rust(tmp_path, flags):
    tool("rustc", "-O", *flags, "-o", tmp_path / "module", SOURCES / "module.rs")
    saved, _ = record(tmp_path, tmp_path / "module")
    assert_called_by(saved, "^module::work::inner$", "module::main;module::work::outer$")


def test_java(tmp_path):
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    tool("javac", *(f"-J{flag}" for flag in quick), "-d", tmp_path, SOURCES / "Busy.java")
    named = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
    compiled = ["-Xcomp", "-XX:CompileOnly=Busy::inner,Busy::outer", "-XX:-Inline"]
    flags = [*quick, *named, *compiled, "-XX:+PreserveFramePointer"]
    saved, output = record(tmp_path, harness.need_program("java"), *flags, "Busy")
    remove_maps(int(output.split()[-1]))
    assert_called_by(saved, r"Busy\.inner", r"Busy\.outer")


def test_node_compiles_code_after_the_attach(tmp_path):
    flags = ["--perf-basic-prof", "--interpreted-frames-native-stack", "--no-turbo-inlining"]
    node = [harness.need_program("node"), *flags, SOURCES / "late.js"]
    saved = tmp_path / "saved.data"
    with harness.workload(*node, stdin=subprocess.PIPE, cwd=tmp_path) as process:
        command = [harness.PTOP, "record", *USER_TIME, "-o", saved, "-p", process.pid]
        with harness.started(*command) as recorder:
            wait_for_recording(saved, lambda profile: profile["threads"], "the attach")
            os.write(process.stdin.fileno(), b".")
            assert recorder.wait(harness.PATIENCE) == 0
    remove_maps(process.pid)
    assert_called_by(saved, "lateInner", "lateOuter")


def test_node_with_its_text_on_huge_pages():
    script = 'console.log("ready"); for (;;) JSON.parse(JSON.stringify(process.versions));'
    node = [harness.need_program("node"), "--use-largepages=silent", "-e", script]
    with harness.workload(*node) as process:
        profile = attach(process.pid)
    named = [row for row in profile["functions"] if row["name"].startswith("v8::internal::")]
    assert sum(row["self"] for row in named) > profile["totals"]["samples"] / 5
