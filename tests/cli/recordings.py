#!/usr/bin/python3
"""recordings.py FILE HOST START SECONDS [KEY=VALUE]...: write a recording, by docs/recording-format.md alone.

It begins at the ISO time START, and has one sample in the middle of each second, whose PC counts its Unix minutes.
The keys: boot, the source's time at START; domain, the name of domain 1; event; stacks, for so many distinct stacks
in its first second; series, as BASE.NUMBER; step, the seconds by which the wall clock is set half-way; and released,
for the facts of release 0.1 alone.
"""
import os
import struct
import subprocess
import sys
import zlib
from datetime import datetime

NS = 10**9
KERNEL = 0xffffffff81000000
FACTS, SYMBOLS, SAMPLES = 1, 2, 3
HOST, EVENT, DOMAIN, COUNTS, STARTED, COMPLETE, CLOCK, SERIES = 1, 2, 3, 4, 5, 6, 17, 18


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def numbers(*values):
    return b"".join(map(number, values))


def delta(value, previous):
    difference = (value - previous + 2**63) % 2**64 - 2**63
    return number(difference * 2 if difference >= 0 else -difference * 2 - 1)


def texts(*values):
    return b"".join(text.encode() + b"\0" for text in values)


def fact(kind, values=(), *words):
    return numbers(kind, len(values), len(words), *values) + texts(*words)


def frame(payload):
    """A small one is a single block that is not compressed, which saves starting zstd."""
    if len(payload) < 1024:
        block = (len(payload) << 3 | 1).to_bytes(3, "little") + payload
        return struct.pack("<IBI", 0xfd2fb528, 0xa0, len(payload)) + block
    return subprocess.run(["zstd", "-c", f"--stream-size={len(payload)}"], input=payload, capture_output=True,
                          check=True).stdout


def chunk(kind, payload, times=(0,), count=0, domains=0):
    packed = frame(payload)
    head = b"XPCK" + struct.pack("<3I3Q3I", kind, len(packed), len(payload), min(times), max(times), domains,
                                 count, 0, zlib.crc32(packed))
    return head + struct.pack("<I", zlib.crc32(head)) + packed


def samples(pairs):
    """Each time and PC has a site of its own, in domain 1's kernel."""
    times, pcs = zip(*pairs)
    sites = b"".join(numbers(1, 1, 1, 0, 0, 0, 0, 0, 1, 0, 1) + delta(pc, before) for pc, before in zip(pcs, (0, *pcs)))
    columns = (sites, bytes(len(pcs)), numbers(len(pcs), 0, 0), b"".join(map(delta, times, (0, *times))))
    payload = number(len(pcs)) + b"".join(number(len(column)) + column for column in columns)
    return chunk(SAMPLES, payload, times, len(pcs), domains=1 << 1)


def symbols(count):
    """A running kernel's table, with a function in every 16 bytes."""
    functions = b"".join(numbers(0 if n else KERNEL, 16) + texts(f"f{n}", "") for n in range(count))
    return chunk(SYMBOLS, numbers(2, 1, 0, 0, 0, 0, 1, 0, 0, 0, count) + texts("vmlinux", "") + functions)


def main(path, host, start, seconds, *rest):
    keys = dict(pair.split("=") for pair in rest)
    unix, seconds = int(datetime.fromisoformat(start).timestamp()), int(seconds)
    boot, stacks, step = int(keys.get("boot", 1000)) * NS, int(keys.get("stacks", 0)), int(keys.get("step", 0))
    taken = [(boot + n * NS + NS // 2, KERNEL + (unix + n) // 60 % 60 * 16) for n in range(seconds)]
    taken += [(boot + n, KERNEL + n * 16) for n in range(stacks)]

    head = fact(HOST, (0, 0, 0, 0, 0, unix), "xen") + fact(EVENT, (0, 0, 0, NS), keys.get("event", "timer"))
    head += fact(DOMAIN, (1, 1), keys.get("domain", "web"))
    if "series" in keys:
        base, _, digits = keys["series"].rpartition(".")
        head += fact(SERIES, (int(digits),), base)
    if "released" not in keys:
        head += fact(CLOCK, (boot, unix * NS), host)
    tail = fact(CLOCK, (boot + seconds // 2 * NS, (unix + seconds // 2 + step) * NS), host) if step else b""
    tail += fact(COUNTS, (0, len(taken), len(taken), 0, 0, 0, seconds * NS))
    tail += fact(COMPLETE, () if "released" in keys else (boot + seconds * NS,))
    with open(path, "wb") as out:
        out.write(b"XENOPROF\1" + bytes(7) + chunk(FACTS, head + fact(STARTED, (boot,))))
        out.write(symbols(max(stacks, 60)) + samples(taken) + chunk(FACTS, tail))
    os.utime(path, (unix + seconds, unix + seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
