#!/usr/bin/python3
"""traces.py NAME [FIRST LAST]: write a file of xentrace's whose answers are known, or only those records of it.

Times are in microseconds, at a clock of 1 GHz.
"""
import struct
import sys
import zlib

RUNNING, RUNNABLE, BLOCKED, OFFLINE = range(4)
AMD_CPUID, AMD_HLT, AMD_IO, AMD_MSR, AMD_VMMCALL, AMD_NPF = 0x72, 0x78, 0x7b, 0x7c, 0x81, 0x400
FACTS_CHUNK, TRACE_CHUNK, NOTE_FACT = 1, 4, 10


def record(event, time, *words):
    header = struct.pack("<I", event | len(words) << 28 | (time is not None) << 31)
    stamp = b"" if time is None else struct.pack("<Q", 10**9 + time * 1000)
    return header + stamp + struct.pack(f"<{len(words)}I", *words)


def window(cpu, *records):
    return [record(0x1f003, None, cpu, len(b"".join(records))), *records]


def change(time, domain, old, new):
    return record(0x21001 | old << 8 | new << 4, time, domain << 16)


def leave(time, reason, event=0x81102, pc=0xffffffff81000110):
    return record(event, time, reason, pc & 0xffffffff, pc >> 32)


def enter(time):
    return record(0x81001, time)


def simple(reason=AMD_CPUID, event=0x81102):
    return window(0, change(0, 1, RUNNABLE, RUNNING), enter(0), leave(100, reason, event), enter(103),
                  leave(500, reason, event), enter(507))


def lossy():
    return window(0, change(0, 1, RUNNABLE, RUNNING), leave(100, AMD_CPUID), record(0x1f001, 300, 40, 1, 0, 0),
                  enter(303), leave(500, AMD_CPUID), enter(507))


def moving():
    """It halts on CPU 0, and wakes on CPU 1, whose window comes first."""
    return (window(1, change(1010, 1, BLOCKED, RUNNABLE), change(1210, 1, RUNNABLE, RUNNING), enter(1215))
            + window(0, leave(100, AMD_HLT), change(110, 1, RUNNING, BLOCKED)))


def detailed():
    steps = [(AMD_MSR, 0x8200d, 0x6e0, 1, 2), (AMD_IO, 0x82016, 0x3f8, 0), (AMD_NPF, 0x82317, 0xfee00000, 1, 0, 0),
             (AMD_VMMCALL, 0x82012, 29), (999, 0x8200e, 0)]
    records = [change(0, 1, RUNNABLE, RUNNING)]
    for number, (reason, event, *words) in enumerate(steps):
        records += [leave(10 * number, reason), record(event, None, *words), enter(10 * number + 2)]
    return window(0, *records) + window(1, change(0, 2, RUNNABLE, RUNNING), record(0x20100d, 5, 13),
                                        record(0x20200e, 6, 1), record(0x20100d, 7, 1 | 1 << 20, 9))


def spread():
    """Handling times of 1 to 200."""
    pairs = [(leave(1000 * n, AMD_CPUID), enter(1000 * n + n * 77 % 200 + 1)) for n in range(200)]
    return window(0, change(0, 1, RUNNABLE, RUNNING), *sum(pairs, ()))


def damaged():
    """The window's size is right, but an entry and an exit in it are overwritten."""
    return (window(0, change(0, 1, RUNNABLE, RUNNING), enter(0), leave(100, AMD_CPUID), bytes(36))
            + window(0, enter(303), record(0x21002, 400, 1 << 16), leave(500, AMD_CPUID), enter(507)))


def bad_stamp():
    """The last entry's time stamp has its top bit set."""
    return window(0, change(0, 1, RUNNABLE, RUNNING), leave(100, AMD_CPUID), enter(107), leave(500, AMD_HLT),
                  enter(2**63 // 1000))


def untimed():
    """Tracing begins inside an exit and a multicall, whose details carry no time."""
    return (window(0, record(0x82012, None, 17), enter(0), change(40, 1, RUNNING, RUNNABLE),
                   change(100, 1, RUNNABLE, RUNNING))
            + window(1, record(0x20200e, None, 1), change(70, 2, RUNNING, BLOCKED)))


def untimed_exit():
    return window(0, leave(None, AMD_CPUID), enter(3), record(0x21002, 9, 1 << 16))


def calls(returns):
    """A PV guest's multicall of two parts, and two more hypercalls; with the extension's records of their ends."""
    def end(time):
        return [record(0x2010f0, time)] if returns else []

    return window(0, change(0, 1, RUNNABLE, RUNNING), record(0x20100d, 1, 17), *end(3), record(0x20100d, 10, 13),
                  record(0x20200e, 11, 1), record(0x20200e, 15, 26), *end(22), record(0x20100d, 100, 17), *end(104),
                  change(200, 1, RUNNING, BLOCKED))


def turns(cpu, *steps):
    """The records of one CPU. Each step is a time in ms, a domain, and its old and new states."""
    return window(cpu, *(change(round(ms * 1000), *rest) for ms, *rest in steps))


def rivals():
    """On CPU 5, domain 1 waits 100 ms behind 2; then 300 ms behind 2 and 3; then 1 ms for the idle CPU to wake.

    Domain 4 has CPU 2 to itself, and is offline for half of the second.
    """
    return (turns(5, (0, 2, RUNNABLE, RUNNING), (100, 1, BLOCKED, RUNNABLE), (200, 2, RUNNING, RUNNABLE),
                  (200, 1, RUNNABLE, RUNNING), (250, 1, RUNNING, RUNNABLE), (250, 2, RUNNABLE, RUNNING),
                  (450, 2, RUNNING, BLOCKED), (450, 3, BLOCKED, RUNNABLE), (450, 3, RUNNABLE, RUNNING),
                  (550, 3, RUNNING, BLOCKED), (550, 1, RUNNABLE, RUNNING), (600, 1, RUNNING, BLOCKED),
                  (900, 1, BLOCKED, RUNNABLE), (901, 1, RUNNABLE, RUNNING), (1000, 1, RUNNING, BLOCKED))
            + turns(2, (0, 4, RUNNABLE, RUNNING), (100, 4, RUNNING, OFFLINE), (150, 4, OFFLINE, RUNNING),
                    (400, 4, RUNNING, OFFLINE), (850, 4, OFFLINE, RUNNING), (1000, 4, RUNNING, BLOCKED)))


def crowd():
    """150,000 waits of domain 1's: by turns for 1 us behind domain 2, and for 3 us behind domain 3."""
    records = []
    for turn in range(150000):
        time, rival = turn * 10, 2 + turn % 2
        end = time + 1 + turn % 2 * 2
        records += [change(time, 1, RUNNING, RUNNABLE), change(time, rival, BLOCKED, RUNNING),
                    change(end, rival, RUNNING, BLOCKED), change(end, 1, RUNNABLE, RUNNING)]
    return window(0, *records)


def chunk(kind, content):
    """A chunk of a recording. Its zstd frame is one block, which is not compressed."""
    block = (len(content) << 3 | 1).to_bytes(3, "little") + content
    frame = struct.pack("<IBI", 0xfd2fb528, 0xa0, len(content)) + block
    header = struct.pack("<4s3I32xI", b"XPCK", kind, len(frame), len(content), zlib.crc32(frame))
    return header + struct.pack("<I", zlib.crc32(header)) + frame


def note(*texts):
    return bytes([NOTE_FACT, 0, len(texts)]) + b"".join(text.encode() + b"\0" for text in texts)


def noted():
    """A recording, and not a file of xentrace's. Its first note has no kind, as release 0.1 wrote it."""
    notes = (note("Another program read Xen's trace buffers meanwhile, so exits may be missing or wrongly timed.")
             + note("In other words.", "trace-shared") + note("Xen keeps its trace buffers.", "trace-buffers-kept"))
    return [b"XENOPROF" + struct.pack("<2I", 1, 0), chunk(FACTS_CHUNK, notes), chunk(TRACE_CHUNK, b"".join(simple()))]


TRACES = {
    "simple": simple, "intel": lambda: simple(10), "recent": lambda: simple(AMD_CPUID, 0x81103), "lossy": lossy,
    "moving": moving, "detailed": detailed, "spread": spread, "damaged": damaged, "untimed": untimed,
    "untimed-exit": untimed_exit, "bad-stamp": bad_stamp, "noted": noted,
    "calls": lambda: calls(False), "returns": lambda: calls(True), "rivals": rivals,
    "idle": lambda: window(0, change(0, 0, RUNNABLE, RUNNING), change(9, 0, RUNNING, BLOCKED)),
}
# Apart, since the others are also a fuzzer's seeds.
LARGE_TRACES = {"crowd": crowd}

if __name__ == "__main__":
    chosen = slice(*map(int, sys.argv[2:4])) if sys.argv[2:] else slice(None)
    sys.stdout.buffer.write(b"".join((TRACES | LARGE_TRACES)[sys.argv[1]]()[chosen]))
