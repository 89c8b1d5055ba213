"""scripts/need-packages, with a make-believe apt: the machine's own packages are left alone."""

import os
import subprocess

import pytest

from harness import PATIENCE, SOURCE

# $APT holds the files `installed`, `lists` and `mirror`, each with a package on a line.
TOOLS = {
    "sudo": 'exec "$@"',
    "dpkg-query": 'grep -qx "$4" "$APT/installed" && echo installed',
    "apt-cache": """
        if [ $# = 1 ]; then [ ! -s "$APT/lists" ] || echo ' 500 file:/mirror amd64 Packages'
        elif grep -q "$2" "$APT/lists"; then echo '  Candidate: 1'; fi""",
    "apt-get": """
        for word; do
            case $word in
            update) cp "$APT/mirror" "$APT/lists"; touch "$APT/updated" ;;
            install | -* | *=*) ;;
            *) grep -x "$word" "$APT/lists" >>"$APT/installed" || exit 100 ;;
            esac
        done""",
}


@pytest.mark.parametrize(
    "installed, lists, mirror, expected, updates",
    [
        ("", "", "gcc perf", "gcc perf", True),
        ("gcc", "", "gcc perf", "gcc perf", True),
        ("", "make", "gcc perf", "gcc perf", True),
        ("", "", "gcc", "gcc", True),
        ("gcc", "gcc", "gcc", "gcc", False),
        ("gcc perf", "", "gcc perf", "gcc perf", False),
    ],
    ids=["no lists", "no lists, optional", "stale lists", "not offered", "settled", "complete"],
)
def test_what_is_missing_gets_installed(tmp_path, installed, lists, mirror, expected, updates):
    for name, script in TOOLS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    for name, packages in {"installed": installed, "lists": lists, "mirror": mirror}.items():
        (tmp_path / name).write_text("".join(f"{package}\n" for package in packages.split()))

    environment = {"PATH": f"{tmp_path}:{os.defpath}", "APT": str(tmp_path)}
    command = [SOURCE / "scripts/need-packages", "gcc", "perf?"]
    subprocess.run(command, env=environment, check=True, timeout=PATIENCE)
    assert (tmp_path / "installed").read_text().split() == expected.split()
    assert (tmp_path / "updated").exists() == updates
