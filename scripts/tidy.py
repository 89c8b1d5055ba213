"""tidy.py BUILD [FILE...]: runs clang-tidy on every C file in the repository, or on those given."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def check(build: Path, source: str) -> str:
    result = subprocess.run(
        ["clang-tidy", "--quiet", "-p", build, source], capture_output=True, text=True, check=False
    )
    return (result.stdout or result.stderr) if result.returncode else ""


def bpf_command(source: Path) -> dict[str, object]:
    """meson lists no command for what a custom target builds."""
    machine = subprocess.check_output(["clang", "-print-multiarch"], text=True).strip()
    flags = ["-target", "bpf", "-ffreestanding", "-Isrc", f"-idirafter/usr/include/{machine}"]
    name = str(source)
    return {"directory": os.getcwd(), "file": name, "arguments": ["clang", *flags, name]}


def write_commands(build: Path) -> Path:
    """A file that is built several ways is checked once. clang-tidy guesses for unbuilt ones."""
    commands = json.loads((build / "compile_commands.json").read_text())
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    unique = {command["file"]: command for command in reversed(commands)}
    for source in Path("src").rglob("*.bpf.c"):
        unique[str(source)] = bpf_command(source)
    (folder / "compile_commands.json").write_text(json.dumps(list(unique.values())))
    return folder


def main() -> int:
    folder = write_commands(Path(sys.argv[1]))
    sources = sys.argv[2:] or subprocess.check_output(["git", "ls-files", "*.c"], text=True).split()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = "".join(pool.map(lambda source: check(folder, source), sources))
    print(findings, end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
