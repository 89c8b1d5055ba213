"""--capture cpus, on the patched kernel and on Debian's. Its events see every process, so it runs
here, among bystanders, before it runs on a real machine."""

import json
import re
import subprocess

import pytest
from ptop import as_user, report, report_command, self_samples, setting, SYSCTL

X86 = pytest.mark.only("6.12", "6.1")
CPU = "/sys/devices/system/cpu"
FAMILY = "sh -c 'for i in 1 2 3 4 5 6; do split 0.05 & split 0.05; wait; done'"


@pytest.fixture(params=["guest", pytest.param("stock", marks=X86)])
def machine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def crowded(machine):
    """The machine with a bystander on each CPU."""
    pids = machine.run(
        "for mask in 1 2; do setsid taskset $mask stranger >/dev/null 2>&1 & echo $!; done"
    ).split()
    yield machine
    machine.run(f"kill {' '.join(pids)}; while pidof stranger; do sleep 0.05; done")


def check_only_the_target(machine, names):
    """Checks the file own.data, and returns its profile."""
    assert b"stranger" not in machine.fetch("own.data")
    profile = report(machine, "--limit 0 -i own.data")
    assert profile["capture"] == "cpus"
    assert {thread["name"] for thread in profile["threads"]} <= names
    return profile


@pytest.mark.parametrize(
    "options", ["", "--keep-stacks -F 199", "--off-cpu", "--call-graph fp", "--data-page-size"]
)
def test_nothing_of_a_bystander_is_kept(crowded, options):
    crowded.run(f"ptop record --capture cpus {options} -o own.data -- {FAMILY}")
    profile = check_only_the_target(crowded, {"sh", "split"})
    assert len(profile["processes"]) == 13
    assert self_samples(profile, "sixty") > 0
    assert profile["overhead"]["others_ns"] > 0


def test_the_same_check_finds_a_bystander_on_all_cpus(crowded):
    crowded.run("ptop record --capture cpus -a --duration 1 -o own.data")
    assert b"stranger" in crowded.fetch("own.data")


@X86
def test_every_record_names_the_target(crowded, tmp_path):
    pid = crowded.run(
        """split >/dev/null 2>&1 & echo $!
        ptop record --capture cpus -p $! --duration 1 -o own.data; kill $!"""
    ).strip()
    (thread,) = check_only_the_target(crowded, {"split", "sh"})["threads"]
    assert thread["switches"] > 0
    recording = tmp_path / "perf.data"
    recording.write_bytes(crowded.fetch("own.data"))
    kinds = [f"--show-{kind}-events" for kind in ("task", "mmap")]
    command = ["perf", "script", "--force", "-G", "-F", "pid", *kinds, "-i", recording]
    script = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "PERF_RECORD_MMAP2" in script
    assert {line.split()[0] for line in script.splitlines()} - {"-1"} == {pid}


@X86
def test_a_pid_that_passes_between_target_and_bystander(crowded):
    # About thirty pids go round, many times while ptop is stopped and its rings are not read.
    with setting(crowded, f"{SYSCTL}/pid_max", 330):
        crowded.run(
            """ptop record --capture cpus -F 99 -o own.data -- \
                sh -c 'touch begun; for i in $(seq 150); do split 0; done; touch done' &
            until [ -e begun ]; do sleep 0.05; done; kill -STOP $!
            until [ -e done ]; do sleep 0.05; done; kill -CONT $!
            wait $!; rm begun done"""
        )
    profile = check_only_the_target(crowded, {"sh", "split", "seq", "touch"})
    assert sum(process["name"] == "split" for process in profile["processes"]) == 150


@pytest.mark.parametrize("option", ["--no-inherit -p", "-t"])
def test_children_that_are_left_out_are_bystanders(machine, option):
    machine.run(
        f"""sh -c 'while :; do stranger once; done' &
        ptop record --capture cpus {option} $! --duration 1 -o own.data; kill $!"""
    )
    assert len(check_only_the_target(machine, {"sh"})["threads"]) == 1


@pytest.mark.parametrize("shape", ["600 2000 main", "600 20000 thread"])
def test_deep_stacks_are_whole(machine, shape):
    profile = report(machine, f"-F 49 -- depths 0.5 {shape} 2>/dev/null")
    top = next(row for row in profile["functions"] if row["name"] == "at_the_top")
    assert top["total"] >= self_samples(profile, "at_the_bottom") > 0
    assert profile["stacks"]["truncated"] == 0


@pytest.mark.parametrize("options", ["-m 4M", "-m 256K"])
def test_no_stack_is_made_of_two(machine, options):
    """With the small ring, pieces of stacks are lost."""
    machine.run(f"ptop record -F 199 {options} -o own.data -- two_ways 0.6 3")
    lines = machine.run("ptop export -i own.data | sed 's/descend;//g'").splitlines()
    bottoms = [re.search(r"[^;]*;[^;]*;after_(left|right)", line) for line in lines]
    ways = {bottom[0] for bottom in bottoms if bottom}
    assert ways == {"keep_going;left;after_left", "keep_going;right;after_right"}


@X86
@pytest.mark.parametrize("target", ["-a", "-C 1"])
def test_whole_cpus_get_the_same_copies(machine, target):
    profile = report(machine, f"{target} -F 49 -- taskset 2 depths 0.5 600 2000 2>/dev/null")
    assert profile["capture"] == "cpus"
    top = next(row for row in profile["functions"] if row["name"] == "at_the_top")
    assert top["total"] >= self_samples(profile, "at_the_bottom") > 0


def test_nothing_stays_loaded_after_a_kill(machine):
    count = "grep -c '_on_.*.bpf.$' /proc/kallsyms"
    with setting(machine, "/proc/sys/net/core/bpf_jit_kallsyms", 1):
        machine.run(
            f"""while {count}; do sleep 0.05; done
            sleep 1000 & target=$!
            ptop record --capture cpus -p $target -o own.data 2>/dev/null &
            until [ "$({count})" -ge 4 ]; do sleep 0.05; done
            kill -KILL $!
            while {count}; do sleep 0.05; done
            kill $target"""
        )


@pytest.mark.parametrize(
    "wrap, reason",
    [
        (as_user, "it takes root"),
        ("unshare -pf --mount-proc {}".format, "pid namespace"),
        ("unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf; {}'".format, "no BTF"),
        # An empty file stands for the BTF of a kernel that the program does not fit.
        ("unshare -m sh -c 'mount --bind /dev/null /sys/kernel/btf/vmlinux; {}'".format, "refused"),
    ],
)
def test_it_falls_back_to_threads_and_says_why(guest, wrap, reason):
    with setting(guest, f"{SYSCTL}/perf_event_paranoid", 2):
        profile = json.loads(guest.run(wrap(report_command("-- split 0.1"))))
        overhead = guest.run(wrap("ptop report --view overhead -- true"))
        doctor = guest.run(wrap("ptop doctor"))
        insisting = guest.attempt(wrap("ptop report --capture cpus -- true"))
    assert profile["capture"] == "threads" and self_samples(profile, "sixty") > 0
    for text in (profile["capture_reason"], overhead, doctor, insisting.stderr):
        assert reason in " ".join(text.split())
    assert insisting.returncode == 1


def test_a_user_who_may_sample_cpus_but_not_load_programs(guest):
    with setting(guest, f"{SYSCTL}/perf_event_paranoid", 0):
        profile = json.loads(guest.run(as_user(report_command("-- split 0.1"))))
    assert profile["capture"] == "threads" and "not allowed" in profile["capture_reason"]


def busiest_cpus(machine):
    """The CPUs on which own.data has samples of `sixty`."""
    rows = report(machine, "--sort cpu -i own.data")["functions"]
    return {int(re.sub(r"\D", "", row["name"])) for row in rows if row["self"] > 2}


# The target works on the CPU, waits while it goes offline and comes back, and works there again.
HOTPLUG = """
work='taskset -c {cpu} split 0.5; touch worked
    until [ -e back ]; do sleep 0.05; done; taskset -c {cpu} ./again 1'
cp /usr/local/bin/split again
taskset 1 ptop record {target} -F 49 -o own.data -- sh -c "$work" &
until [ -e worked ]; do sleep 0.05; done
echo 0 >{folder}/cpu{cpu}/online; sleep 0.3; echo 1 >{folder}/cpu{cpu}/online
touch back; wait $!; rm worked back
"""


def check_hotplug(machine, cpu, target=""):
    machine.run(HOTPLUG.format(cpu=cpu, target=target, folder=CPU))
    profile = report(machine, "--limit 0 -i own.data")
    sampled = {row["object"] for row in profile["functions"] if row["name"] == "sixty"}
    assert sampled == {"split", "again"}
    assert any(f"CPU {cpu} came online" in warning for warning in profile["warnings"])


@X86
@pytest.mark.parametrize("target", ["", "-a"])
def test_a_cpu_goes_offline_and_comes_back(guest, target):
    check_hotplug(guest, 1, target)


@X86
def test_a_cpu_that_was_offline_at_the_start(guest):
    guest.run(
        f"""echo 0 >{CPU}/cpu1/online
        ptop record -o own.data -- sh -c 'echo 1 >{CPU}/cpu1/online; taskset 2 split 0.5'"""
    )
    assert self_samples(report(guest, "-i own.data"), "sixty") > 0


@X86
def test_sixty_four_cpus(wide):
    assert wide.run("nproc").strip() == "64"
    wide.run(
        """setsid stranger >/dev/null 2>&1 &
        taskset 1 ptop record -F 49 -o own.data -- \
            sh -c 'for cpu in 5 40 63; do taskset -c $cpu split 0.5; done'
        kill $!"""
    )
    check_only_the_target(wide, {"sh", "split", "taskset"})
    assert busiest_cpus(wide) - {0} == {5, 40, 63}
    check_hotplug(wide, 37)
