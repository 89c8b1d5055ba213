"""The programs that the benchmarks profile, and perf's recordings of them."""

import subprocess
from pathlib import Path

from measure import SCRATCH, Command, output, words

HEADERS = "algorithm functional map regex sstream string unordered_map vector".split()
UNIT = """
struct Key@ { int id; std::string name;
  bool operator<(const Key@ &other) const { return id < other.id; } };
std::string work@(std::vector<Key@> keys) {
  std::map<Key@, std::function<int(int)>> actions;
  std::unordered_map<std::string, std::vector<Key@>> groups;
  std::stable_sort(keys.begin(), keys.end());
  std::ostringstream out;
  for (auto &key : keys) {
    actions[key] = [key](int value) { return key.id * value + @; };
    groups[key.name].push_back(key);
    if (std::regex_match(key.name, std::regex("a+@"))) out << actions[key](@);
  }
  return out.str();
}
"""
PYTHON = """
import json, re, sys, time
rows = [{"id": n, "tags": [str(n * k) for k in range(8)]} for n in range(2000)]
while time.process_time() < float(sys.argv[1]):
    text = json.dumps(rows)
    sorted(json.loads(text), key=lambda row: re.sub("1+", "x", row["tags"][3]))
"""
ECHO_SERVER = """
import json, os, socket, sys, time
client, server = socket.socketpair()
if os.fork() == 0:
    client.close()
    while request := server.recv(999):
        server.send(json.dumps(json.loads(request)).encode())
    sys.exit()
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    client.send(json.dumps(list(range(40))).encode())
    client.recv(999)
"""


def cc1plus(units: int) -> Command:
    """One compiler process; each unit adds roughly half a second."""
    source = SCRATCH / f"units-{units}.ii"
    if not source.exists():
        text = "".join(f"#include <{header}>\n" for header in HEADERS)
        text += "".join(UNIT.replace("@", str(unit)) for unit in range(units))
        subprocess.run(["g++", "-E", "-xc++", "-o", source, "-"], input=text, text=True, check=True)
    program = output("g++", "-print-prog-name=cc1plus").strip()
    return [program, "-quiet", "-O2", "-fpreprocessed", source, "-o", "/dev/null"]


def endless_cc1plus() -> Command:
    return ["sh", "-c", 'while "$@"; do :; done', "sh", *cc1plus(200)]


def python(seconds: float) -> Command:
    return ["/usr/bin/python3", "-c", PYTHON, seconds]


def echo_server(seconds: float) -> Command:
    return ["/usr/bin/python3", "-c", ECHO_SERVER, seconds]


def compiled(name: str, *flags: str) -> Path:
    program = SCRATCH / name
    source = Path(__file__).parent / f"{name}.c"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        output("cc", "-O2", "-g", *flags, "-o", program, source)
    return program


def perf_recording(name: str, options: str, command: Command) -> Path:
    path = SCRATCH / f"{name}.data"
    if not path.exists():
        partial = path.with_suffix(".partial")
        record = ["perf", "record", "-N", "-m", "64M", "-o", partial, *options.split(), "--"]
        subprocess.run(words([*record, *command]), capture_output=True, check=True)
        partial.rename(path)
    return path


def call_tree() -> Path:
    return compiled("call_tree", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls")


def call_tree_recording(samples: int) -> Path:
    return perf_recording(f"fp-{samples}", "-g -F 20000", [call_tree(), samples / 20000])
