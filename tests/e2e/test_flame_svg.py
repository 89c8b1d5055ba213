"""The flame graph's size, and what its script shows."""

import json
import random
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import PATIENCE, need_program, ptop

WIDTH = 1180
# A pixel is 100 samples, so none of the needles is drawn at first.
NEEDLES = "t;main;bulk 117000\nt;main;small 400\n" + "".join(
    f"t;main;small;part{number};Needle;needle_again;leaf 3\n" for number in range(200)
)


def drawing(folded):
    return ptop("export", "-i", "-", "--format", "svg", input=folded).stdout


def browse(svg, *steps):
    node = need_program("node")
    if subprocess.run([node, "-e", "DecompressionStream"], capture_output=True).returncode:
        pytest.skip("node is older than 18")
    image = ElementTree.fromstring(svg)
    pieces = [piece.text for piece in image.findall("{*}metadata")]
    given = json.dumps({"script": image.findtext("{*}script"), "pieces": pieces, "steps": steps})
    command = [node, Path(__file__).with_name("flame_page.js")]
    return json.loads(subprocess.check_output(command, input=given, text=True, timeout=PATIENCE))


def names(page, having=None):
    frames = [frame for frame in page["frames"] if not having or having in frame["classes"]]
    return [frame["title"].split()[0].rstrip(":") for frame in frames]


def test_search_counts_frames_that_are_too_narrow_to_draw_and_each_sample_once():
    steps = [("search", text) for text in ("NEEDLE", "part199", "al", "absent")]
    first, needles, one, wide, absent = browse(drawing(NEEDLES), *steps)
    assert names(first) == ["all", "main", "bulk", "small"]
    assert needles["matched"] == "NEEDLE: 0.51 % of all"
    assert (names(needles, "match"), names(needles, "hides")) == ([], ["small"])
    assert one["matched"] == "part199: 0.0025 % of all"
    assert wide["matched"] == "al: 0.85 % of all"
    assert (names(wide, "match"), names(wide, "hides")) == (["small"], [])
    assert absent["matched"] == "absent: 0.00 % of all"


def test_zoom_brings_out_narrow_frames_and_escape_goes_back():
    steps = ("search", "again"), ("click", "small"), ("mouseover", "Needle"), ("key", "Escape")
    first, _, zoomed, pointed, back = browse(drawing(NEEDLES), *steps)
    assert sorted(names(zoomed, "above")) == ["all", "main"] and "bulk" not in names(zoomed)
    assert names(zoomed, "match") == 200 * ["needle_again"]
    leaves = [frame for frame in zoomed["frames"] if frame["title"].startswith("leaf")]
    width = WIDTH * 3 / 1000
    assert [leaf["width"] for leaf in leaves] == pytest.approx(200 * [width])
    assert [leaf["x"] for leaf in leaves] == pytest.approx([10 + n * width for n in range(200)])
    assert pointed["detail"] == "Needle in [folded stacks]: 3 samples, 0.00 %"
    assert back["frames"] == first["frames"] and not back["matched"]


def test_the_script_draws_what_ptop_drew():
    name = '</metadata><script>alert("x")</script>]]>&\\é\x1b'
    svg = drawing(f"t;main;{name};a;b 5\nt;main;{name} 1200\nt;main;z;a 700\nt;other 90\n")
    (page,) = browse(svg)
    groups = ElementTree.fromstring(svg).findall("{*}g/{*}g")
    assert len(groups) == len(page["frames"]) == 8
    for group, frame in zip(groups, page["frames"]):
        box = group.find("{*}rect").attrib
        assert (group.findtext("{*}title"), box["fill"]) == (frame["title"], frame["fill"])
        for measure in "x", "y", "width", "height":
            assert float(box[measure]) == pytest.approx(frame[measure], abs=0.01)


def test_a_frame_that_zoom_brings_out_has_a_short_name():
    name = "store::Table<std::pair<long, {}>, std::allocator<char> >::insert(long, char const*)"
    folded = "".join(f"t;main;small;{name.format(kind)} 1\n" for kind in ("float", "int"))
    svg = drawing(folded + "t;main;small 2\nt;main;bulk 20000\n")
    _, zoomed = browse(svg, ("click", "small"))
    labels = [frame["label"] for frame in zoomed["frames"][-2:]]
    assert labels == ["store::Table<…float…>::insert(…)", "store::Table<…int…>::insert(…)"]


def test_a_deep_recursion_does_not_crowd_out_narrow_frames_near_the_root():
    svg = drawing("t;main" + 30000 * ";again" + " 990\nt;main;narrow 10\n")
    assert 'data-name="narrow"' in svg and "narrow" in names(browse(svg)[0])


@pytest.mark.parametrize("spelling", ["f{}", "f{}" + 40 * "<Row>"], ids=["short", "long"])
def test_a_huge_tree_makes_a_small_file_that_still_has_every_frame(spelling):
    """400,000 frames, each a tenth of a pixel or wider. Their tree takes two elements."""
    chance = random.Random(1)
    functions = [spelling.format(number) for number in range(1000, 5000)]
    stacks = [chance.choices(functions, k=40) for _ in range(10000)]
    svg = drawing("".join(f"t;main;{';'.join(stack)} 1\n" for stack in stacks))
    assert len(svg.encode()) < 4 << 20 and svg.count("<metadata>") > 1
    first, found = browse(svg, ("search", "f123"))
    assert len(first["frames"]) == 20000
    matching = sum(any(name.startswith("f123") for name in stack) for stack in stacks)
    assert found["matched"] == f"f123: {matching / 100:.2f} % of all"
