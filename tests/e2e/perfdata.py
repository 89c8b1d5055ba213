"""Builds perf.data by hand, for what this machine's hardware and perf cannot record."""

import struct

IP, TID, TIME, READ, CALLCHAIN, ID, CPU, PERIOD, RAW, BRANCHES = (
    1 << bit for bit in (0, 1, 2, 4, 5, 6, 7, 8, 10, 11)
)
USUAL = IP | TID | TIME | ID | CPU | PERIOD
READ_ID, READ_GROUP, READ_LOST = 4, 8, 16
BRANCH_CALL_STACK = 1 << 11
IN_KERNEL, IN_USER = 1, 2
KERNEL, USER, DEFERRED = (2**64 - number for number in (128, 512, 640))
PID = 42
TEXT = 0x400000
PROGRAM = "/nowhere/program"
# Each function is 0x100 bytes long.
FUNCTIONS = {"main": TEXT, "middle": TEXT + 0x100, "leaf": TEXT + 0x200}


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    return text.encode().ljust(len(text) // 8 * 8 + 8, b"\0")


def sized(data):
    return struct.pack("<I", len(data)) + data


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def attr(fields=USUAL, config=0, period=1000, read_format=0, branch_type=0):
    sample_id_all = 1 << 18
    start = struct.pack("<II5Q", 1, 112, config, period, fields, read_format, sample_id_all)
    return (start.ljust(72, b"\0") + words(branch_type)).ljust(112, b"\0")


def task(tid=PID):
    return struct.pack("<ii", PID, tid)


def side_band(kind, body, time=0, misc=0, cpu=0, tid=PID):
    return record(kind, body + task(tid) + words(time, 1, cpu), misc)


def mmap(path=PROGRAM, start=TEXT, offset=0, time=0):
    return side_band(1, task() + words(start, 0x1000, offset) + padded(path), time, IN_USER)


def comm(name="program"):
    return side_band(3, task() + padded(name))


def sample(ip, time, rest=b"", misc=IN_USER, cpu=0, tid=PID):
    """Of the first event. `rest` holds the fields that follow the usual ones."""
    return record(9, words(ip) + task(tid) + words(time, 1, cpu, 1000) + rest, misc)


def counted(*values):
    return words(len(values), *values)


def within(function):
    return FUNCTIONS[function] + 0x10


ROUND = record(68, b"")


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def protobuf(*fields):
    return b"".join(
        varint(tag << 3) + varint(value)
        if isinstance(value, int)
        else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


def simpleperf_names(layout=132, linked_at=0x7000, offset=0):
    """The feature that names FUNCTIONS, in simpleperf's newer or older layout."""
    symbols = [(start - TEXT + linked_at, name.encode()) for name, start in FUNCTIONS.items()]
    if layout == 132:
        table = [(4, protobuf((1, start), (2, 0x100), (3, name))) for start, name in symbols]
        facts = (1, PROGRAM.encode()), (2, 2), (3, linked_at), (6, protobuf((1, offset)))
        return {layout: sized(protobuf(*facts, *table))}
    table = b"".join(struct.pack("<QI", start, 0x100) + name + b"\0" for start, name in symbols)
    facts = PROGRAM.encode() + struct.pack("<xIQI", 2, linked_at, len(symbols))
    return {layout: sized(facts + table + words(offset))}


def file(records, attrs=(attr(),), features=None):
    """Event N has the id N + 1."""
    features = sorted((simpleperf_names() if features is None else features).items())
    ids = words(*range(1, len(attrs) + 1))
    entries = b"".join(each + words(104 + 8 * index, 8) for index, each in enumerate(attrs))
    data = b"".join(records)
    data_offset = 104 + len(ids) + len(entries)
    header = b"PERFILE2" + words(104, 128, 104 + len(ids), len(entries), data_offset, len(data))
    header += words(0, 0) + sum(1 << bit for bit, _ in features).to_bytes(32, "little")
    table, offset = b"", data_offset + len(data) + 16 * len(features)
    for _, content in features:
        table += words(offset, len(content))
        offset += len(content)
    return header + ids + entries + data + table + b"".join(content for _, content in features)


def stream(records, attrs=(attr(),)):
    events = (record(64, each + words(index + 1)) for index, each in enumerate(attrs))
    return b"PERFILE2" + words(16) + b"".join([*events, *records])


def plain(count=100):
    return [comm(), mmap(), *(sample(within("leaf"), 1000 + time) for time in range(count))]


def zstd(data):
    """A frame of one block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\x00\x50" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def bundle(steps, items):
    """One of ptop's own records."""
    packed = zstd(varint(len(steps)) + steps + items)
    return record(65, packed + bytes(-len(packed) % 8), misc=0x7002)


def scripted():
    """Three samples of main, middle, a script's `serve` and leaf: at its lines 2, 3 and 2."""

    def item(kind, fields):
        return varint(kind) + varint(len(fields)) + fields

    def field(tag, data):
        return varint(2 * tag + 1) + varint(len(data)) + data

    def name(function):
        bounds = b"\x10" + varint(FUNCTIONS[function]) + b"\x12" + varint(0x100)
        return item(5, b"\x08" + varint(PID) + bounds + field(10, padded(function)) + b"\x16\1")

    def serve(number, line=None):
        definition = bytes([6, 0, 1, line]) + b"serve\0/nowhere/app.py\0" if line else b""
        frames = bytes([0, 2, 2 * number + bool(line)]) + definition
        return bundle(b"\0", item(4, field(17, frames)))

    chain = counted(USER, within("leaf"), within("middle"), within("main"))
    mmap2 = side_band(10, task() + words(TEXT, 0x1000, 0, 0, 0, 0, 5) + padded(PROGRAM), 0, IN_USER)
    records = [bundle(b"", b""), comm(), mmap2, bundle(bytes(3), b"".join(map(name, FUNCTIONS)))]
    for time, frames in enumerate([serve(0, 2), serve(1, 3), serve(0)], 1000):
        records += [frames, sample(within("leaf"), time, chain, IN_USER | 1 << 8)]
    return stream(records, [attr(USUAL | CALLCHAIN)])


def deferred():
    """Two samples whose user callchain comes later, and one whose callchain never does."""
    kernel = 0xFFFFFFFF81000000
    samples = [
        sample(kernel, time, counted(KERNEL, kernel, DEFERRED, cookie), IN_KERNEL, tid=tid)
        for time, cookie, tid in ((10, 7, PID), (11, 8, PID + 1), (12, 7, PID))
    ]
    chain = side_band(22, words(7) + counted(within("leaf"), within("main")), time=20)
    return file([comm(), mmap(), *samples, ROUND, ROUND, chain], [attr(USUAL | CALLCHAIN)])


def branch_stack():
    """Each call is the first instruction of its function."""
    calls = words(2, FUNCTIONS["middle"], FUNCTIONS["leaf"], 0)
    calls += words(FUNCTIONS["main"], FUNCTIONS["middle"], 0)
    taken = sample(within("leaf"), 10, counted(USER, within("leaf")) + calls)
    event = attr(USUAL | CALLCHAIN | BRANCHES, branch_type=BRANCH_CALL_STACK)
    return file([comm(), mmap(), taken], [event])


def group():
    """Three samples of a leader. Its member grows by 5, 0 and 20."""
    totals = (1000, 5), (2000, 5), (3000, 25)
    samples = [sample(within("leaf"), led, words(2, led, 1, member, 2)) for led, member in totals]
    options = {"fields": USUAL | READ, "read_format": READ_ID | READ_GROUP}
    return file([comm(), mmap(), *samples], [attr(**options), attr(config=2, period=0, **options)])


def lossy():
    """30 are lost in a gap, 12 after the last record, and 2 by the hardware."""
    records = [
        sample(within("leaf"), 1000, cpu=1),
        sample(within("leaf"), 2000, cpu=1),
        sample(within("leaf"), 4000, cpu=0),
        side_band(2, words(1, 30), time=5000, cpu=1),
        sample(within("leaf"), 4990, cpu=1),
        side_band(13, words(2), time=6000),
        side_band(13, words(42)),
    ]
    return file([comm(), mmap(), *records], [attr(read_format=READ_ID | READ_LOST)])
