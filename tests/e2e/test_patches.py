"""The kernel patches carry little context, and yet enough."""

import re
import subprocess

import pytest

from harness import PATIENCE, SOURCE

TWICE = "a\nlock\nunlock\nb\nc\nlock\nunlock\nd\n"
HEADER = "diff --git a/file b/file\n--- a/file\n+++ b/file\n"


@pytest.mark.parametrize(
    "hunk, widened",
    [
        ("@@ -4,2 +4,3 @@\n b\n+new\n c\n", None),
        (
            "@@ -6,2 +6,3 @@\n lock\n+new\n unlock\n",
            "@@ -5,4 +5,5 @@\n c\n lock\n+new\n unlock\n d\n",
        ),
    ],
    ids=["fits once", "fits twice"],
)
def test_a_hunk_is_widened_until_it_fits_in_one_place(tmp_path, hunk, widened):
    (tmp_path / "file").write_text(TWICE)
    (tmp_path / "patch").write_text(HEADER + hunk)
    command = [SOURCE / "kernel/scripts/widen-hunks", tmp_path, tmp_path / "patch"]
    printed = subprocess.check_output(command, text=True, timeout=PATIENCE)
    assert printed == HEADER + (widened or hunk)


@pytest.mark.parametrize("version", ["6.1", "6.12"])
def test_a_series_has_little_context(version):
    """git's default is three lines on each side. kernel/save-series writes less."""
    text = "".join(patch.read_text() for patch in (SOURCE / "kernel" / version).glob("*.patch"))
    leads = [lead.count("\n") for lead in re.findall(r"^@@ .*\n((?: .*\n)*)", text, re.MULTILINE)]
    assert leads and sum(leads) < 1.5 * len(leads)
