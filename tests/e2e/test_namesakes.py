"""Two functions never look alike or merge, and one function is itself in every build."""

import csv
import gzip
import io
import json
import re
import xml.etree.ElementTree as ElementTree

import pytest

import harness
import screen
from naming import BASE, SOURCES, USER_TIME, build_id, counts, file_offset, mapping, names
from naming import report_on, tool, warnings

PRELUDE = f"""#include "{SOURCES}/workload.h"
#define BUSY(weight) burn(0.02 * (weight))
"""
LONG = "std::map<std::string, std::vector<{}>>"
PROGRAM = {
    "main.cc": f"""#include <map>
#include <string>
#include <vector>
DISTINCT void work(int) {{ BUSY(3); }}
DISTINCT void work(double) {{ BUSY(1); }}
DISTINCT void alone(int) {{ BUSY(1); }}
struct Row {{
    DISTINCT void at() {{ BUSY(1); }}
    DISTINCT void at() const {{ BUSY(2); }}
}};
template <class T> struct Table {{ DISTINCT static void insert() {{ BUSY(1); }} }};
extern "C" void in_left(), in_right();
int main() {{
    work(1), work(1.0), alone(1), in_left(), in_right();
    Row row;
    row.at(), static_cast<const Row &>(row).at();
    Table<{LONG.format("short")}>::insert(), Table<{LONG.format("float")}>::insert();
}}""",
    "left.c": "DISTINCT static void helper(void) { BUSY(1); }\nvoid in_left(void) { helper(); }",
    "right.c": "DISTINCT static void helper(void) { BUSY(2); }\nvoid in_right(void) { helper(); }",
}
SHOWN = {"work(int)", "work(double)", "alone", "Row::at()", "Row::at() const"}
SHOWN |= {"helper@left.c", "helper@right.c"}


def compile_all(folder, sources, *flags, compiler="gcc", name="app"):
    folder.mkdir(exist_ok=True)
    for file, text in sources.items():
        (folder / file).write_text(PRELUDE + text + "\n")
    command = ["-O1", "-Wl,--build-id", *flags, *sources, "-o", name, "-lstdc++"]
    tool(compiler, *command, cwd=folder)
    return folder / name


def record(program, *options):
    saved = program.with_suffix(".data")
    harness.ptop("record", *USER_TIME, *options, "-o", saved, "--", program)
    return saved


def sample(program, symbols):
    """A made-up recording with as many samples in each symbol as `symbols` says."""
    listed = re.findall(r"^(\w+) . (.+)$", tool("nm", program), re.M)
    addresses = [
        BASE + file_offset(program, int(address, 16))
        for address, symbol in listed
        for pattern, count in symbols.items()
        if re.fullmatch(pattern, symbol)
        for _ in range(count)
    ]
    profile = report_on(program.parent, [mapping(program, build_id(program))], addresses)
    return profile, program.parent / "made-up.data"


@pytest.fixture(scope="module")
def orphan(tmp_path_factory, perf_events):
    """A recording whose program has gone."""
    program = compile_all(tmp_path_factory.mktemp("namesakes"), PROGRAM)
    saved = record(program)
    program.unlink()
    return saved


def assert_all_told_apart(found):
    assert SHOWN <= set(found)
    assert len({name for name in found if name.endswith("::insert")}) == 2


def test_json_and_csv(orphan):
    assert_all_told_apart(names(harness.report("-i", orphan)))
    table = harness.ptop("report", "-i", orphan, "--format", "csv").stdout
    assert_all_told_apart([row["name"] for row in csv.DictReader(io.StringIO(table))])


def test_exports(orphan):
    def export(form, **options):
        return harness.ptop("export", "-i", orphan, "--format", form, **options).stdout

    lines = export("folded").splitlines()
    assert_all_told_apart([name for line in lines for name in line.rpartition(" ")[0].split(";")])
    frames = ElementTree.fromstring(export("svg")).findall("{*}g/{*}g")
    assert_all_told_apart([frame.get("data-name") for frame in frames])
    assert {"_Z4worki", "_Z4workd", "helper"} <= set(export("order").split())
    packed = gzip.decompress(export("pprof", text=False))
    assert all(name.encode() in packed for name in SHOWN)


def test_text_shortens_and_annotate_takes_what_it_shows(orphan):
    text = harness.ptop("report", "-i", orphan, "--view", "functions").stdout
    shown = re.findall(r"  4K  +(.+?)  +app$", text, re.M)
    assert_all_told_apart(shown)
    assert {"Table<…short…>::insert", "Table<…float…>::insert"} <= set(shown)
    annotated = [harness.report("-i", orphan, "--annotate", name)["annotate"] for name in shown]
    assert len({each["name"] for each in annotated}) == len(shown)
    loosely = harness.report("-i", orphan, "--annotate", "Table<...float...>::insert")
    assert "float" in loosely["annotate"]["name"]


@pytest.mark.parametrize(
    "typed, choices",
    [("work", ["work(int)", "work(double)"]), ("helper", ["helper@right.c", "helper@left.c"])],
)
def test_an_ambiguous_name_lists_the_choices(orphan, typed, choices):
    result = harness.ptop("report", "-i", orphan, "--annotate", typed, status=1)
    assert sorted(result.stderr.split()[-2:]) == sorted(choices) and not result.stdout


def test_the_screens_keep_what_tells_long_names_apart(orphan):
    with screen.ptop("-i", orphan, width=80, height=40) as terminal:
        terminal.wait_for("…short…", "…float…", *SHOWN)


def test_a_saved_profile_keeps_the_source_files(orphan, tmp_path):
    with screen.ptop("-i", orphan, width=120) as terminal:
        terminal.wait_for("helper@left.c")
        terminal.press("w", "C-u", str(tmp_path / "saved.data"), "Enter")
        terminal.wait_for("Saved")
    assert_all_told_apart(names(harness.report("-i", tmp_path / "saved.data")))


def assembled(folder, symbols, name="app"):
    """A program with these functions, which are local to `file` where written `file:symbol`."""
    folder.mkdir(exist_ok=True)
    sources = {"main.s": ".globl main\nmain: ret\n"}
    for each in symbols:
        file, _, symbol = each.rpartition(":")
        text = f'.type "{symbol}",@function\n"{symbol}": nop\n.size "{symbol}",1\n'
        key = f"{file or 'main'}.s".replace("/", "-")
        head = f'.file "{file}"\n' if file else f'.globl "{symbol}"\n'
        sources[key] = sources.get(key, "") + head + text
    for file, text in sources.items():
        (folder / file).write_text(text)
    tool("gcc", "-Wl,--build-id=uuid", "-z", "noexecstack", *sources, "-o", name, cwd=folder)
    return folder / name


RUST = "_ZN3app3sum17h{}E"


@pytest.mark.parametrize(
    "shown",
    [
        {"_Z1fi": "f", "_Z1fi.cold": "f.cold", "_Z1fi.constprop.0": "f.constprop.0"},
        {"_Z1fi": "f(int)", "_Z1fi.cold": "f(int).cold", "_Z1fl.isra.0": "f(long)"},
        {"_ZN1AC1Ev": "A::A[complete]", "_ZN1AC2Ev": "A::A[base]"},
        {"_ZN1AD0Ev": "A::~A[deleting]", "_ZN1AD2Ev": "A::~A[base]"},
        {RUST.format("01" * 8): "app::sum#h0101", RUST.format("f" * 16): "app::sum#hffff"},
        {"_RINvCs1_3app3sumhE": "app::sum::<u8>", "_RINvCs1_3app3summE": "app::sum::<u32>"},
        {"a.c:f": "f@a.c", "f": "f"},
        {"x/util.c:f": "f@x/util.c", "y/util.c:f": "f@y/util.c"},
    ],
    ids=["clones", "mixed", "ctors", "dtors", "rust", "rust-v0", "static", "folders"],
)
def test_only_what_tells_them_apart_is_added(tmp_path, shown):
    program = assembled(tmp_path, shown)
    profile, _ = sample(program, {re.escape(symbol.split(":")[-1]): 1 for symbol in shown})
    assert set(counts(profile)) == set(shown.values())


def test_functions_that_nothing_else_tells_apart_get_their_offsets(tmp_path):
    program = assembled(tmp_path, ["_Z1fIiEvT_", "_Z1fIiEiT_"])
    found = counts(sample(program, {"_Z1f.*": 1})[0])
    assert len(found) == 2 and all(re.fullmatch(r"f<int>@0x\w+", name) for name in found)


def test_annotate_takes_a_short_name_whatever_the_limit(tmp_path):
    scope = "3geo1MI120" + "x" * 120 + "E"
    ends = {f"_ZN{scope}ngEv": "operator-()", f"_ZN{scope}miEi": "operator-(int)"}
    ends |= {f"_ZNR{scope}2atEv": "at() &", f"_ZNO{scope}2atEv": "at() &&"}
    saved = sample(assembled(tmp_path, ends), {"_ZN.*": 1})[1]
    for end in ends.values():
        options = ["-i", saved, "--annotate", f"M::{end}"]
        assert harness.report(*options)["annotate"]["name"].endswith(f"x>::{end}")
        assert f"geo::M<…>::{end} (app)" in harness.ptop("report", *options).stdout


def test_a_name_is_told_from_one_that_is_scrolled_away(tmp_path):
    symbol = "_ZN3geo1MI40" + "x" * 40 + "E3addE"
    others = {f"other_{number}": 2 for number in range(40)}
    symbols = {symbol + "Pi": 3, **others, symbol + "Pl": 1}
    saved = sample(assembled(tmp_path, symbols), symbols)[1]
    with screen.ptop("-i", saved, width=80, height=24) as terminal:
        terminal.wait_for("add(int", "other_")
        assert re.search(r"^▸.*add\(int", terminal.text(), re.M)


def test_one_name_in_several_objects(tmp_path):
    paths = ["app/app", "v1/libp.so", "v2/libp.so", "other/libq.so"]
    mappings, addresses = [], []
    for number, path in enumerate(paths):
        folder, name = path.split("/")
        program = assembled(tmp_path / folder, ["f", folder], name)
        address = int(re.search(r"^(\w+) T f$", tool("nm", program), re.M)[1], 16)
        start = BASE + (number << 28)
        mappings.append(mapping(program, build_id(program), start))
        addresses.append(start + file_offset(program, address))
    rows = report_on(tmp_path, mappings, addresses)["functions"]
    assert {(row["name"], row["object"]) for row in rows} == {
        ("f", "app"),
        ("f@v1/libp.so", "libp.so"),
        ("f@v2/libp.so", "libp.so"),
        ("f", "libq.so"),
    }
    saved = tmp_path / "made-up.data"
    folded = harness.ptop("export", "-i", saved).stdout
    shown = set(re.findall(r";(\S+) 1$", folded, re.M))
    assert shown == {"f", "f@v1/libp.so", "f@v2/libp.so", "f@other/libq.so"}
    choices = harness.ptop("report", "-i", saved, "--annotate", "f", status=1).stderr.split()[-2:]
    objects = [harness.report("-i", saved, "--annotate", name)["annotate"] for name in choices]
    assert {each["object"] for each in objects} == {"app", "libq.so"}


def compare(tmp_path, before, after, new_name="app", keep=True):
    """Each side maps a symbol to its samples. Gives each row's samples, before and after."""
    files = []
    for folder, name, side in (("old", "app", before), ("new", new_name, after)):
        side = {**side, "caller": 1}
        program = assembled(tmp_path / folder, side, name)
        counted = {re.escape(symbol.split(":")[-1]): count for symbol, count in side.items()}
        files.append(program.parent / "saved.data")
        harness.ptop("-i", sample(program, counted)[1], "-o", files[-1])
        if not keep:
            program.unlink()
    rows = json.loads(harness.ptop("diff", "--format", "json", *files).stdout)["functions"]
    assert len({row["name"] for row in rows}) == len(rows)
    found = {row["name"]: (row["self"]["before"], row["self"]["after"]) for row in rows}
    assert found.pop("caller") == (1, 1)
    return found


@pytest.mark.parametrize("keep", [True, False], ids=["binaries", "gone"])
@pytest.mark.parametrize(
    "before, after, rows",
    [
        ({"_Z1fi": 1}, {"_Z1fd": 2, "_Z1fi": 3}, {"f(int)": (1, 3), "f(double)": (0, 2)}),
        (
            {"_Z1fi": 1, "_Z1fd": 0},
            {"_Z1fd": 2, "_Z1fi": 0},
            {"f(int)": (1, 0), "f(double)": (0, 2)},
        ),
        ({"f.isra.0": 1, "f.cold": 2}, {"f": 3, "f.cold.1": 4}, {"f": (1, 3), "f.cold.1": (2, 4)}),
        ({RUST.format("a" * 16): 1}, {RUST.format("b" * 16) + ".llvm.7": 2}, {"app::sum": (1, 2)}),
        ({"a.c:f": 1}, {"b.c:f": 2, "a.c:f": 2}, {"f@a.c": (1, 2), "f@b.c": (0, 2)}),
    ],
    ids=["new overload", "other overload", "clones", "rust", "static"],
)
def test_diff_pairs_a_function_across_builds(tmp_path, before, after, rows, keep):
    assert compare(tmp_path, before, after, "renamed", keep) == rows


def test_diff_pairs_a_function_whose_parameters_changed(tmp_path):
    assert compare(tmp_path, {"_Z1fi": 1}, {"_Z1fl": 2}) == {"f": (1, 2)}


def test_diff_pairs_a_recording_with_its_folded_export(orphan, tmp_path):
    harness.ptop("export", "-i", orphan, "-o", tmp_path / "saved.folded")
    result = harness.ptop("diff", "--format", "json", orphan, tmp_path / "saved.folded")
    rows = json.loads(result.stdout)["functions"]
    assert_all_told_apart([row["name"] for row in rows])
    assert all(row["self"]["before"] == row["self"]["after"] for row in rows)


def test_a_folded_function_shows_its_aliases(tmp_path, perf_events):
    source = """DISTINCT void ran(void) { BUSY(3); }
DISTINCT void its_longer_twin(void) { BUSY(3); }
void __ran(void) __attribute__((alias("ran")));
int main(int count, char **words) { count > 5 ? its_longer_twin() : ran(); return 0; }"""
    harness.need_program("ld.gold")
    flags = ["-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all"]
    program = compile_all(tmp_path, {"twins.c": source}, *flags)
    saved = record(program)
    program.unlink()
    assert harness.function(harness.report("-i", saved), "its_longer_twin")["aliases"] == ["ran"]
    assert "app (also ran)" in harness.ptop("report", "-i", saved).stdout
    assert ",false,ran" in harness.ptop("report", "-i", saved, "--format", "csv").stdout
    assert ";its_longer_twin|ran" in harness.ptop("export", "-i", saved).stdout
    assert "(also ran)" in harness.ptop("export", "-i", saved, "--format", "svg").stdout
    for typed in ("ran", "its_longer_twin|ran"):
        assert harness.report("-i", saved, "--annotate", typed)["annotate"]["total"] > 0
    with screen.ptop("-i", saved) as terminal:
        terminal.wait_for("its_longer_twin", "(also ran)")


INLINED = {
    "main.cc": """namespace { template <class T> struct Box { INLINED void get() { BUSY(1); } }; }
extern "C" void in_left(), in_right();
int main() {
    []() __attribute__((always_inline)) { BUSY(1); }();
    []() __attribute__((always_inline)) { BUSY(1); }();
    Box<char>::get(), Box<float>::get(), in_left(), in_right();
}""",
    "left.c": "INLINED void helper(void) { BUSY(1); }\nvoid in_left(void) { helper(); }",
    "right.c": "INLINED void helper(void) { BUSY(1); }\nvoid in_right(void) { helper(); }",
}


def assert_inlined_told_apart(profile):
    found = [row["name"] for row in profile["functions"] if row["inlined"]]
    assert len(set(found)) == len(found) and {"helper@left.c", "helper@right.c"} <= set(found)
    assert sum("operator()" in name for name in found) == 2
    assert sum(name.endswith(">::get") for name in found) == 2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_inlined_namesakes(tmp_path, compiler, perf_events):
    saved = record(compile_all(tmp_path, INLINED, "-g", compiler=compiler))
    profile = harness.report("-i", saved, "--inline")
    assert_inlined_told_apart(profile)
    host = harness.report("-i", saved, "--annotate", "helper@right.c")["annotate"]
    assert host["name"] == "in_right"


def test_instances_of_a_rust_generic(tmp_path, perf_events):
    (tmp_path / "app.rs").write_text(
        """#[inline(never)] fn 計算<T>() {
    for i in 0..40_000_000 { std::hint::black_box(i + std::mem::size_of::<T>()); }
}
fn main() { 計算::<u8>(); 計算::<u64>(); }"""
    )
    for flags in ([], ["-Csymbol-mangling-version=v0"]):
        tool("rustc", "-O", *flags, "app.rs", cwd=tmp_path)
        found = counts(harness.report(*USER_TIME, "--", tmp_path / "app"))
        assert sum(name.startswith("app::計算") for name in found) == 2, found


def test_a_recording_keeps_its_inlined_functions_if_asked(tmp_path, perf_events):
    program = compile_all(tmp_path, INLINED, "-g")
    saved = record(program, "--inline")
    with_binary = harness.report("-i", saved, "--inline")
    program.unlink()
    profile = harness.report("-i", saved, "--inline")
    assert_inlined_told_apart(profile)
    assert profile["functions"] == with_binary["functions"] and "inlined" not in warnings(profile)
    assert not any(row["inlined"] for row in harness.report("-i", saved)["functions"])
    packed = harness.ptop("export", "-i", saved, "--format", "pprof", text=False).stdout
    assert b"helper@left.c" in gzip.decompress(packed)
    with screen.ptop("-i", saved, width=120) as terminal:
        terminal.wait_for("in_left")
        terminal.press("w", "C-u", str(tmp_path / "again.data"), "Enter")
        terminal.wait_for("Saved")
    assert_inlined_told_apart(harness.report("-i", tmp_path / "again.data", "--inline"))


def test_inline_says_so_when_the_binary_has_gone(orphan):
    problem = "No inlined functions in app: the file that ran has gone"
    assert problem not in warnings(harness.report("-i", orphan))
    assert problem in warnings(harness.report("-i", orphan, "--inline"))
    for form in ("folded", "pprof"):
        options = ["-i", orphan, "--inline", "--format", form]
        assert problem.encode() in harness.ptop("export", *options, text=False).stderr
    with screen.ptop("-i", orphan) as terminal:
        terminal.wait_for("work(int)")
        terminal.press("i")
        terminal.wait_for(problem)


def test_inline_says_so_when_there_is_no_debug_info(tmp_path):
    _, saved = sample(assembled(tmp_path, ["f"]), {"f": 1})
    assert "app: it has no debug info" in warnings(harness.report("-i", saved, "--inline"))
