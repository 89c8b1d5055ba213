"""seeds.py FOLDER: writes the inputs that each fuzzer starts from, in a folder of its name."""

import gzip
import lzma
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "e2e"))
import perfdata  # noqa: E402
from perfdata import record, sized, words, zstd  # noqa: E402

FOLDED = [
    b"worker;main;leaf 30\nio;[truncated];leaf 5\n",
    "\ufeff# note\r\n\r\nmain;größe (a.py:1)\t1.5\r\nt;[broken];b 5000000000".encode(),
]
JIT_MAPS = [b"1000 80 first\n0x1040 0x100 LazyCompile:*second a.js:1\n\n1010 8 third\r\n"]
EVENTS = [b"cycles:P", b"{r1a8,cpu/event=0x3c,inv,name='a'/pp}:u,sched:sched_switch"]


def bundled(records):
    """Items that wait for the kernel's records, in a frame with no checksum to stop the fuzzer."""
    run = b"\2\4\x22\1\x28\1"
    switch = b"\x0d\6\x08\x2a\x0a\x2a\x10\1"
    chain = b"\4\x12\x15\x10" + words(2**64 - 512, 0x401000)
    steps = bytes([0, 43, 1, 1, 2, 20])
    return perfdata.stream([perfdata.bundle(steps, run + switch + chain + b"\1\0"), *records])


def recordings():
    records = perfdata.plain(3)
    packed = zstd(b"".join(records))
    build_id = record(67, bytes(4) + bytes(range(24)) + perfdata.padded(perfdata.PROGRAM))
    features = {
        2: build_id,
        3: sized(b"host"),
        6: sized(b"x86_64"),
        11: b"\2\0\0\0" + sized(b"--") + sized(b"program"),
        12: b"\1\0\0\0" + sized(perfdata.attr()) + b"\1\0\0\0" + sized(b"cycles") + words(1),
        129: b"event_type_info\0cpu-clock,1,0\0",
        **perfdata.simpleperf_names(128),
    }
    extras = [
        build_id,
        record(80, words(6) + sized(b"aarch64")),
        record(78, words(2, 1) + b"name\0"),
        record(70, words(1)),
        record(71, words(8)) + bytes(8),
        record(32774, words(1, 0, 9)),
    ]
    own = (TESTS / "unit/core/formats/version-2-sealed.data").read_bytes()
    stream = perfdata.stream([*extras, *records])
    return [
        own,
        own + b"\0",
        (TESTS / "unit/core/formats/version-2.data").read_bytes(),
        (TESTS / "unit/core/formats/folded-saved.data").read_bytes(),
        bundled(records),
        perfdata.scripted(),
        stream,
        perfdata.file(records, features=features),
        perfdata.file([record(81, packed[:50]), record(81, packed[50:])]),
        perfdata.stream([record(83, words(len(packed)) + packed), b"[ perf record: done ]\n"]),
        perfdata.deferred(),
        perfdata.branch_stack(),
        perfdata.group(),
        perfdata.lossy(),
        gzip.compress(own, mtime=0),
        lzma.compress(stream, preset=0),
        zstd(stream),
        *FOLDED,
    ]


def decoder_inputs():
    """A body of zeroes fits any layout; one of small numbers fills its lists."""
    return [
        words(fields, 0x1F, 0, 3, 5) + record(kind, words(*[filler] * 64))
        for kind in (1, 2, 3, 4, 5, 7, 8, 9, 10, 13, 14, 17, 22)
        for fields, filler in ((2**25 - 1, 0), (0x803127, 8))
    ]


SEEDS = {
    "decoder": decoder_inputs(),
    "reader": recordings(),
    "folded": FOLDED,
    "jit_map": JIT_MAPS,
    "event_syntax": EVENTS,
    "report": recordings(),
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1], target)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)
