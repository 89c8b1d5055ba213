"""run.py BUILD [PYTEST ARGUMENT...]: runs the unit and end-to-end tests, and adds up the results.

With arguments for pytest, only the end-to-end tests run.
"""

import collections
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

SOURCE = Path(__file__).resolve().parents[1]


def run_unit_tests(build, counts):
    command = ["meson", "test", "-C", build, "--no-rebuild", "--suite=unit", "--print-errorlogs"]
    status = subprocess.call(command)
    for line in (build / "meson-logs/testlog.json").read_text().splitlines():
        program = json.loads(line)
        tally = re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", program["stdout"])
        checks, failures, errors = map(int, tally.groups()) if tally else (0, 0, 0)
        counts["passed"] += checks - failures - errors
        counts["failed"] += max(failures + errors, program["result"] not in ("OK", "SKIP"))
        if program["result"] == "SKIP":
            counts["skipped"] += 1
            print("skipped", program["name"], program.get("stderr") or program["stdout"])
    return status


def run_end_to_end_tests(scratch, arguments, counts):
    results = scratch / "results.xml"
    command = [sys.executable, "-m", "pytest", "-n2", "--dist=loadfile"]
    status = subprocess.call([*command, f"--junitxml={results}", *arguments], cwd=SOURCE)
    outcomes = {}
    for case in ElementTree.parse(results).iter("testcase"):
        tags = {child.tag for child in case}
        outcome = "skipped" if "skipped" in tags else "passed"
        name = case.get("classname"), case.get("name")
        outcomes[name] = "failed" if tags & {"failure", "error"} else outcome
    counts.update(outcomes.values())
    return status


def main():
    build, arguments = Path(sys.argv[1]).resolve(), sys.argv[2:]
    counts = collections.Counter()
    with tempfile.TemporaryDirectory(prefix="ptop-tests-") as folder:
        scratch = Path(folder)
        scratch.chmod(0o1777)
        os.environ["PTOP_BUILD"] = str(build)
        os.environ["UBSAN_OPTIONS"] = "halt_on_error=1:print_stacktrace=1"
        status = 0 if arguments else run_unit_tests(build, counts)
        for sanitizer in ("ASAN", "UBSAN", "TSAN"):
            before = os.environ.get(f"{sanitizer}_OPTIONS", "")
            os.environ[f"{sanitizer}_OPTIONS"] = f"{before}:log_path={scratch}/sanitizer"
        status |= run_end_to_end_tests(scratch, arguments, counts)
        # A report counts even if its test passed, or passed when run again.
        for log in scratch.glob("sanitizer.*"):
            text = log.read_text(errors="replace")
            if re.search(r"SUMMARY: \w+Sanitizer|runtime error", text):
                counts["failed"] += 1
                print(text)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if status or counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
