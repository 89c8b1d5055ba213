"""run.py [NAME...]: measures ptop beside perf and samply. long_run runs only when named."""

import shutil
import sys

import capture
import live
import offline
import stated
from measure import SCRATCH

USUAL = [
    offline.report_cc1plus,
    offline.report_python,
    offline.report_million,
    offline.report_folded,
    offline.export_cc1plus,
    offline.file_size,
    capture.added_cpu,
    capture.pgbench,
    capture.whole_stacks,
    live.live_cpu,
    live.first_screen,
    live.ten_kilohertz,
    stated.stated_cost,
    stated.stated_cost_of_churn,
]
BY_NAME = {benchmark.__name__: benchmark for benchmark in [*USUAL, live.long_run]}


def main() -> int:
    if not set(sys.argv[1:]) <= set(BY_NAME):
        print("The benchmarks are:", *BY_NAME, file=sys.stderr)
        return 2
    if not shutil.which("perf"):
        print("Skipped: perf, which makes the recordings, is not on PATH.")
        return 0
    SCRATCH.mkdir(exist_ok=True)
    for benchmark in [BY_NAME[name] for name in sys.argv[1:]] or USUAL:
        print(f"{benchmark.__name__}: {benchmark.__doc__}", flush=True)
        for line in benchmark():
            print("  " + line, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
