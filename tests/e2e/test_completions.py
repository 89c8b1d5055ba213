"""The completions, as each shell runs them."""

import os
import re
import shlex
import subprocess

import pytest

import harness

DATA = harness.BUILD / "data"
# zsh completes only at a terminal. A widget runs its completion and prints what compadd accepts.
ZSH_SESSION = r"""
PS1=; fpath=($DATA $fpath); autoload compinit; compinit -uD
compadd() {
    local -a found
    if [[ ${@[1,(i)(-|--)]} != *-(O|A|D)\ * ]]; then
        builtin compadd -O found "$@"
        print -rl -- $found >>$FOUND
    fi
    builtin compadd "$@"
}
finish() { zle complete-word; exit }
zle -N finish; bindkey '^T' finish
print armed >$FOUND.armed
"""


def run(*command, **options):
    options["env"] = {**os.environ, "PATH": f"{harness.PTOP.parent}:{os.environ['PATH']}"}
    options["env"]["HOME"] = str(options["cwd"])
    return subprocess.check_output(command, text=True, timeout=harness.PATIENCE, **options)


def in_bash(line, folder):
    words = line.split(" ")
    script = (
        f"source {shlex.quote(str(DATA))}/ptop; COMP_WORDS=({shlex.join(words)}); "
        f'COMP_CWORD={len(words) - 1}; _ptop ptop; printf "%s\\n" "${{COMPREPLY[@]}}"'
    )
    return run("bash", "--norc", "-c", script, cwd=folder)


def in_fish(line, folder):
    script = "source $argv[1]; complete -C $argv[2] | cut -f1"
    fish = harness.need_program("fish")
    return run(fish, "--no-config", "-c", script, DATA / "ptop.fish", line, cwd=folder)


def in_zsh(line, folder):
    (folder / "session").write_text(ZSH_SESSION)
    (folder / "found").write_text("")
    (folder / "found.armed").unlink(missing_ok=True)
    script = (
        "export DATA=$1 FOUND=$PWD/found; zmodload zsh/zpty; zpty shell zsh -fi; "
        "zpty -w shell source ./session; "
        "until [[ -s found.armed ]]; do zpty -rt shell; sleep 0.02; done; "
        "zpty -wn shell $2$'\\x14'; while zpty -r shell; do :; done"
    )
    run(harness.need_program("zsh"), "-fc", script, "zsh", DATA, line, cwd=folder)
    return (folder / "found").read_text()


@pytest.fixture(params=[in_bash, in_zsh, in_fish], ids=["bash", "zsh", "fish"])
def complete(request, tmp_path):
    (tmp_path / "saved.data").touch()
    return lambda line: set(request.param(line, tmp_path).split())


def test_commands_and_options_are_those_of_the_help(complete):
    commands = re.findall(r"^  ptop ([a-z]+)", harness.ptop("--help").stdout, re.M)
    assert "record" in commands and complete("ptop ") == set(commands)
    options = re.findall(r"^ {2}.{4}(--[\w-]+)", harness.ptop("record", "--help").stdout, re.M)
    assert "--pid" in options and complete("ptop record --") == set(options)


def test_values(complete):
    assert complete("ptop --call-graph ") == {"dwarf", "fp", "none"}
    assert complete("ptop report --format ") == {"text", "json", "csv"}
    assert complete("ptop export --format p") == {"pages-svg", "pprof"}
    assert complete("ptop report -i sa") == complete("ptop diff sa") == {"saved.data"}
    assert "sleep" in complete("ptop record -- slee")


def test_events(complete, perf_events):
    assert "cpu-clock" in complete("ptop -e cpu-c")
