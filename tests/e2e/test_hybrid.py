"""Recordings of CPUs with several kinds of core, which have an event for each kind."""

import struct

import pytest

import perfdata
from harness import ptop, report

HARDWARE, CACHE, CORE, ATOM, LOW_POWER, OTHER = 0, 3, 4, 10, 11, 12
PMUS = {CORE: "cpu_core", ATOM: "cpu_atom", LOW_POWER: "cpu_lowpower", OTHER: "uncore_imc_0"}
USER_ONLY, PRECISE = 1 << 5, 1 << 15


def event(name, kind, config, period=1000, flags=0):
    fields = struct.pack("<II5Q", kind, 112, config, period, perfdata.USUAL, 0, 1 << 18 | flags)
    return name, fields.ljust(112, b"\0")


def generic(name, pmu, config=0, kind=HARDWARE, **options):
    return event(name, kind, pmu << 32 | config, **options)


def text(name):
    return perfdata.sized(perfdata.padded(name))


def recording(events, streams=False):
    """Event N has 2^N samples."""
    attrs = [attr for _, attr in events]
    names = (attr + struct.pack("<I", 0) + text(name) for name, attr in events)
    pmus = (struct.pack("<I", number) + text(name) for number, name in PMUS.items())
    features = {
        12: struct.pack("<II", len(events), 112) + b"".join(names),
        16: struct.pack("<I", len(PMUS)) + b"".join(pmus),
    }
    start = perfdata.words(perfdata.within("leaf")) + perfdata.task()
    samples = [
        perfdata.record(9, start + perfdata.words(1000, index + 1, 0, 1000), perfdata.IN_USER)
        for index in range(len(events))
        for _ in range(2**index)
    ]
    if not streams:
        return perfdata.file(samples, attrs, features)
    facts = [perfdata.record(80, perfdata.words(bit) + body) for bit, body in features.items()]
    return perfdata.stream(facts + samples, attrs)


def events_of(data, *options):
    profile = report("-i", "-", *options, input=data, text=False)
    return [(row["name"], row["samples"]) for row in profile["events"]]


CYCLES = [generic("cpu_atom/cycles/P", ATOM), generic("cpu_core/cycles/P", CORE, flags=PRECISE)]
MERGED = {
    "generic": (CYCLES, [("cycles:P", 3)]),
    "three kinds": (
        [generic(f"{PMUS[pmu]}/cycles:u/", pmu) for pmu in (ATOM, CORE, LOW_POWER)],
        [("cycles:u", 7)],
    ),
    "nameless": ([generic("", 8, 1), generic("", 9, 1)], [("instructions", 3)]),
    "cache": ([generic("", pmu, 2, CACHE) for pmu in (ATOM, CORE)], [("LLC-loads", 3)]),
    "arm": (
        [event("armv8_cortex_a53/cycles/", 8, 0x11), event("armv8_cortex_a72/cycles/", 9, 0x11)],
        [("cycles", 3)],
    ),
    "named, with two codes": (
        [event("cpu_atom/mem-stores/", ATOM, 0x6D0), event("cpu_core/mem-stores/", CORE, 0x2CD)],
        [("mem-stores", 3)],
    ),
    "named, with two default periods": (
        [
            event("cpu_atom/br_misp_retired.cond/", ATOM, 0x7EC5, period=200003),
            event("cpu_core/br_misp_retired.cond/", CORE, 0x11C5, period=400009),
        ],
        [("br_misp_retired.cond", 3)],
    ),
    "loads, as perf mem names them": (
        [
            event("cpu_atom/mem-loads,ldlat=30/P", ATOM, 0x5D0, flags=PRECISE),
            event("cpu_core/mem-loads,ldlat=30/", CORE, 0x1CD, flags=PRECISE),
        ],
        [("mem-loads,ldlat=30:P", 3)],
    ),
    "raw": ([event("", CORE, 0xC4), event("", ATOM, 0xC4)], [("rc4", 3)]),
    "named without the PMU": (
        [event("inst_retired.any", ATOM, 0xC0), event("inst_retired.any", CORE, 0x100)],
        [("inst_retired.any", 3)],
    ),
    "groups": (
        [generic("", pmu, config) for pmu in (ATOM, CORE) for config in (0, 1)],
        [("cycles", 5), ("instructions", 10)],
    ),
    "asked for twice": (CYCLES * 2, [("cycles:P", 3), ("cycles:P", 12)]),
}
APART = {
    "other event": [generic("", ATOM, 0), generic("", CORE, 1)],
    "other period": [generic("", ATOM), generic("", CORE, period=2000)],
    "other privilege": [generic("", ATOM), generic("", CORE, flags=USER_ONLY)],
    "other precision": [generic("", ATOM), generic("", CORE, flags=PRECISE)],
    "same PMU": [generic("", CORE), generic("", CORE)],
    "same code": [event("cpu_atom/one/", ATOM, 0xC4), event("cpu_core/other/", CORE, 0xC4)],
    "other mask": [event("LOADS:L1_HIT", ATOM, 0x1D1), event("LOADS:L2_HIT", CORE, 0x2D1)],
    "no core": [event("cpu_core/cycles/", CORE, 1), event("uncore_imc_0/cycles/", OTHER, 1)],
    "clusters' caches": [event("arm_dsu_0/cycles/", 8, 1), event("arm_dsu_1/cycles/", 9, 1)],
}


@pytest.mark.parametrize("streams", [False, True], ids=["file", "stream"])
@pytest.mark.parametrize("kind", MERGED)
def test_events_that_differ_in_their_core_are_one(kind, streams):
    events, expected = MERGED[kind]
    assert events_of(recording(events, streams)) == expected


@pytest.mark.parametrize("kind", APART)
def test_other_events_stay_apart(kind):
    assert [samples for _, samples in events_of(recording(APART[kind]))] == [1, 2]


@pytest.mark.parametrize(
    "typed, samples",
    [("cpu_core/cycles/P", 2), ("cpu_core/cycles/", 2), ("cpu_atom", 1), ("cycles", 3)],
)
def test_one_kind_of_core_can_be_selected_even_in_a_copy(tmp_path, typed, samples):
    (tmp_path / "original").write_bytes(recording(CYCLES))
    ptop("-i", "original", "-o", "copy", cwd=tmp_path)
    for name in "original", "copy":
        folded = ptop("export", "-i", name, "--select", typed, cwd=tmp_path).stdout
        assert int(folded.split()[-1]) == samples
