"""check-layout.py: fails where src/ breaks the rules of docs/architecture.md."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
MOST_FILES_IN_A_FOLDER = 30
# What each top folder may include, beside itself.
MAY_INCLUDE: dict[str, set[str]] = {
    "core": set(),
    "demo": set(),
    "pmu": {"core"},
    "output": {"core"},
    "ui": {"core"},
    "cli": {"core", "pmu", "output", "ui"},
}


def core_order() -> list[str]:
    build = (SOURCE / "core/meson.build").read_text()
    return re.findall(r"'(\w+)'", re.findall(r"foreach folder : \[(.*?)\]", build, re.S)[0])


def may_include(path: Path, header: Path, order: list[str]) -> bool:
    if header.parts[0] not in MAY_INCLUDE:
        return True
    if path.parts[0] == header.parts[0] == "core":
        return order.index(header.parts[1]) <= order.index(path.parts[1])
    return header.parts[0] in MAY_INCLUDE[path.parts[0]] | {path.parts[0]}


def find_faults(sources: dict[Path, str]) -> Iterator[str]:
    order = core_order()
    tags = defaultdict(list)
    for path, text in sources.items():
        for header in re.findall(r'^#include "(.*)"', text, re.M):
            if not may_include(path, Path(header), order):
                yield f"src/{path} may not include {header}"
        for tag in re.findall(r"\b(?:struct|enum|union) (\w+) \{", text):
            tags[tag].append(f"src/{path}")
    for tag, paths in tags.items():
        if len(paths) > 1:
            yield f"the tag {tag} is defined in {' and '.join(paths)}"
    for folder, count in Counter(path.parent for path in sources).items():
        if count > MOST_FILES_IN_A_FOLDER:
            yield f"src/{folder} has {count} files: split it"


def main() -> int:
    paths = sorted(SOURCE.rglob("*.[ch]"))
    faults = list(find_faults({path.relative_to(SOURCE): path.read_text() for path in paths}))
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
