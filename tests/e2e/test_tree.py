"""A process is profiled with its descendants, old and new."""

import json
import os
import resource
import shlex
import subprocess
import sys

import pytest

import harness
import screen
from attaching import EVERY_FAULT, NO_STACKS, TASKS, attached, total
from harness import function, ptop, report, wait_until, workload

pytestmark = pytest.mark.usefixtures("perf_events")

FAULTS = 300
# Each says that it is ready, and takes its faults once its input ends.
WORKER = f"{TASKS} faults {FAULTS}"


def shell(script, **options):
    return workload("/bin/sh", "-c", f"exec 3<&0; {script}", stdin=subprocess.PIPE, **options)


def await_workers(target, count):
    for _ in range(count):
        assert target.stdout.readline() == b"ready\n"


def workers_in(profile):
    """A worker that is missed, or sampled twice, changes this."""
    return function(profile, "take_faults")["self"] // FAULTS


def test_children_of_any_thread_and_their_children_are_included():
    script = f"""
import subprocess, threading
threading.Thread(target=subprocess.run, args=(["sh", "-c", "{WORKER}; :"],)).start()
subprocess.run("{WORKER}".split())"""
    with workload(sys.executable, "-c", script, stdin=subprocess.PIPE) as target:
        await_workers(target, 1)
        with attached("-p", target.pid, *EVERY_FAULT, *NO_STACKS) as session:
            target.stdin.close()
            profile = session.result(interrupt=False)
    assert function(profile, "take_faults")["self"] == 2 * FAULTS
    assert total(profile, "page-faults") >= 2 * FAULTS
    assert [process["name"] for process in profile["processes"]].count("tasks") == 2


@pytest.mark.threaded
def test_children_that_come_and_go_during_the_attach_are_each_sampled_once():
    count = 40
    with shell(f"for _ in $(seq {count}); do {WORKER} <&3 & sleep 0.002; done; wait") as target:
        with attached("-p", target.pid, *EVERY_FAULT, *NO_STACKS) as session:
            await_workers(target, count - 1)
            target.stdin.close()
            assert workers_in(session.result(interrupt=False)) == count


def test_a_child_that_outlives_its_parent_keeps_the_run_going():
    with shell(f"{WORKER} <&3 & wait") as target:
        with attached("-p", target.pid, *EVERY_FAULT, *NO_STACKS) as session:
            target.kill()
            target.wait()
            session.let_collect()
            target.stdin.close()
            assert workers_in(session.result(interrupt=False)) == 1


def test_what_a_child_used_before_the_attach_is_not_the_targets():
    """Its parent is credited with all of it on reaping it. With :u, faults come from /proc."""
    child = f"sh -c '{TASKS} children 1 50000; exec {WORKER}'"
    with shell(f"{child}; {TASKS} children 1 {FAULTS}; echo ready; exec sleep 999") as target:
        with attached("-p", target.pid, "-e", "cpu-clock:u", *NO_STACKS) as session:
            target.stdin.close()
            await_workers(target, 1)
            assert 2 * FAULTS <= total(session.result(), "page-faults") < 5000


def test_ptop_leaves_itself_out_and_does_not_wait_for_what_waits_for_it(tmp_path):
    watch = f"{harness.PTOP} report --format json -p $$ | cat > new; mv new profile"
    attach = "until grep -qs ptop-collect /proc/$(pgrep -s0 -x ptop)/task/*/comm; do :; done"
    script = f"({watch}) & {attach}; {TASKS} busy 1 0.2"
    with harness.started("sh", "-c", script, cwd=tmp_path):
        wait_until((tmp_path / "profile").exists, "ptop to end with the script")
    profile = json.loads((tmp_path / "profile").read_text())
    assert function(profile, "busy_worker")["self"] > 0
    assert "ptop" not in [process["name"] for process in profile["processes"]]


def test_a_name_that_parent_and_children_share_counts_each_once(tmp_path):
    name = tmp_path / f"kin{tmp_path.stat().st_ino}"[:15]
    name.symlink_to("/bin/sh")
    script = f"exec 3<&0; {name} -c '{WORKER}; :' <&3 & {WORKER}; wait"
    with workload(name, "-c", script, stdin=subprocess.PIPE) as target:
        await_workers(target, 1)
        with attached("-p", name.name, *EVERY_FAULT, *NO_STACKS) as session:
            target.stdin.close()
            profile = session.result(interrupt=False)
    assert function(profile, "take_faults")["self"] == 2 * FAULTS
    assert profile["target"] == f"{name.name} {target.pid} and 1 more"


def test_a_descendant_that_may_not_be_profiled_is_named_and_the_rest_go_on(user):
    worker = f"{user.copy(TASKS)} faults {FAULTS}"
    # PR_SET_DUMPABLE, as after a change of user.
    guarded = f"import ctypes, os; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); os.system('{worker}')"
    with shell(f"/usr/bin/python3 -c {shlex.quote(guarded)}; :", **user.options) as target:
        arguments = ("-p", target.pid, *EVERY_FAULT, *NO_STACKS)
        with attached(*arguments, executable=user.ptop, **user.options) as session:
            target.stdin.close()
            profile = session.result(interrupt=False)
    assert workers_in(profile) == 1
    assert "1 child process is left out, namely python3" in str(profile["warnings"])


def test_a_tree_too_large_for_the_descriptors_gets_a_remedy_that_works(user):
    def few():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100 + os.cpu_count() * 3,) * 2)

    script = "for _ in $(seq 200); do sleep 999 & done; echo ready; wait"
    with shell(script, **user.options) as target:
        options = {"program": user.ptop, "preexec_fn": few, **user.options}
        arguments = ("-p", target.pid, "--duration", 0.1)
        assert "--no-inherit" in ptop("report", *arguments, status=1, **options).stderr
        assert len(report(*arguments, "--no-inherit", **options)["processes"]) == 1


def test_the_picker_attaches_to_the_whole_tree():
    with shell(f"{TASKS} busy 1 999; :") as target, screen.ptop() as terminal:
        terminal.type(str(target.pid))
        terminal.wait_for_line("▸", str(target.pid))
        terminal.press("Enter")
        terminal.wait_for("2 processes", "busy_worker")


def test_hugepages_measures_only_the_process_that_it_would_change():
    with shell(f"{TASKS} busy 1 999; :") as target:
        result = ptop("hugepages", "-p", target.pid, "--duration", 0.02, status=1)
    assert "name the child" in result.stderr


def test_no_inherit_leaves_out_old_and_new_children():
    with shell(f"{WORKER}; {TASKS} busy 1 0.3") as target:
        with attached("-p", target.pid, "--no-inherit", *EVERY_FAULT, *NO_STACKS) as session:
            target.stdin.close()
            profile = session.result(interrupt=False)
    assert [process["pid"] for process in profile["processes"]] == [target.pid]
    assert total(profile, "task-clock") < 0.1e9


def test_no_inherit_follows_a_commands_new_threads_but_not_its_children():
    script = f"{TASKS} children 3 {FAULTS}; exec {TASKS} busy 2 0.1"
    profile = report("--no-inherit", "-e", "cpu-clock", "--", "sh", "-c", script)
    assert len(profile["processes"]) == 1 and len(profile["threads"]) == 3
    assert function(profile, "busy_worker")["self_percent"] > 80


def test_no_inherit_is_refused_where_it_cannot_apply():
    assert "-p or a command" in ptop("report", "-a", "--no-inherit", status=2).stderr
