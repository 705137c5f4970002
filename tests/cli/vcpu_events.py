#!/usr/bin/python3
"""vcpu_events.py FILE: count each domain's exits that an entry follows, as JSON, by docs/recording-format.md alone."""
import io
import json
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

VCPU_EVENTS, HEADER = 5, 56
EXIT, ENTRY, DETAIL, STATE, GAP, MARK = 0, 1, 2, 5, 6, 7
NR_VALUES = {EXIT: 4, ENTRY: 2, DETAIL: 5, STATE: 4, GAP: 2, MARK: 0}


def payloads(data):
    at = 16
    while at < len(data):
        kind, size = struct.unpack_from("<2I", data, at + 4)
        at += HEADER + size
        if kind == VCPU_EVENTS:
            yield subprocess.run(["zstd", "-dc"], input=data[at - size:at], capture_output=True, check=True).stdout


def number(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + 128 * number(stream)


def events(path):
    for payload in payloads(Path(path).read_bytes()):
        stream = io.BytesIO(payload)
        while stream.tell() < len(payload):
            kind, _time, _cpu = (number(stream) for _ in range(3))
            yield kind, [number(stream) for _ in range(NR_VALUES[kind])]


def main(path):
    counts, pending = Counter(), {}
    for kind, values in events(path):
        vcpu = tuple(values[:2])
        if kind == EXIT:
            pending[vcpu] = values[2]
        elif kind == ENTRY and vcpu in pending:
            counts[f"{vcpu[0]} {pending.pop(vcpu):#x}"] += 1
    print(json.dumps(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
