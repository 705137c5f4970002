#!/usr/bin/python3
"""seeds.py DIRECTORY: write a few sound inputs for each fuzz target into DIRECTORY/TARGET."""
import gzip
import lzma
import re
import struct
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parent.parent / "cli"))
import elf_files  # noqa: E402
import traces  # noqa: E402

DATA = Path(__file__).parent.parent / "data"
LAYOUT = Path(__file__).parents[2] / "tools/libxenoprof/capture/introspection/linux.h"
MEMBERS = re.findall(r'each\((\w+), "', LAYOUT.read_text())
KERNEL = 0xffffffff81000000


def aligned(data):
    return data + bytes(-len(data) % 8)


def kallsyms(offsets_last):
    names = [b"T_text", b"Tfirst", b"tsecond"]
    tokens = [bytes([n]) + b"\0" if n else b"xy\0" for n in range(256)]
    index = b"".join(struct.pack("<H", len(b"".join(tokens[:n]))) for n in range(256))
    places = aligned(struct.pack("<3i", -1, -17, -33)) + struct.pack("<Q", KERNEL)
    body = struct.pack("<Q", len(names)) + aligned(b"".join(bytes([len(n)]) + n for n in names)) + bytes(8)
    body += aligned(b"".join(tokens)) + index
    return body + places if offsets_last else places + body


def guest():
    """One task with one mapping, by the layout that parsers.c assumes: member N at 8 N."""
    def at(offset):
        return 0xffff800000000000 + offset

    def fill(offset, **members):
        for name, value in members.items():
            words[offset // 8 + MEMBERS.index(name)] = value

    task, mm, node, area, file = 256, 512, 1280, 1792, 2560
    words = [0] * 512
    words[0] = at(task)
    fill(task, TASK_MM=at(mm), TASK_PID=7, TASK_NAME=0x6b726f77, TASK_START_TIME=1, TASK_EXEC_ID=1)
    fill(mm, MM_PAGE_TABLE=at(0), MM_AREAS=at(node) | 0xa)
    fill(node, RANGE_PIVOTS=2**64 - 1, RANGE_SLOTS=at(area))
    fill(area, AREA_START=0x1000, AREA_END=0x2000, AREA_MM=at(mm), AREA_FLAGS=4, AREA_FILE=at(file))
    fill(file, FILE_DENTRY=at(file), FILE_INODE=at(file), INODE_SIZE=9, DENTRY_PARENT=at(file),
         DENTRY_NAME=at(task + 8 * MEMBERS.index("TASK_NAME")))
    return struct.pack("<512Q", *words)


def btf():
    strings = b"\0task_struct\0tasks\0"
    types = struct.pack("<4I", 0, 1 << 24, 8, 64) + struct.pack("<6I", 1, 4 << 24 | 1, 8, 13, 1, 0)
    return struct.pack("<HBB5I", 0xeb9f, 1, 0, 24, 0, len(types), len(types), len(strings)) + types + strings


def chunks(*pieces):
    return b"\xfe".join(bytes(piece) for piece in pieces)


FACTS = [0, 0, 3, 3, 1, 1, 1, 1, 97, 0, 11, 8, 2, 1, 1, 0, 5, 7, 1, 99, 0, 47, 97, 0, 0, 13, 3, 0, 1, 0, 99]
# Xen's settings, a domain's, an affinity, two spans, a back end and the cost.
ACCOUNTS = [0, 0, 24, 1, 1, 2, 52, 0, 25, 6, 1, 1, 1, 0, 9, 50, 2, 99, 0, 26, 4, 1, 1, 1, 0, 1, 48, 45, 49, 0,
            27, 10, 0, 1, 0, 99, 90, 9, 40, 9, 9, 1, 1, 27, 10, 0, 2, 0, 99, 90, 80, 9, 0, 0, 1, 1,
            28, 4, 0, 1, 7, 1, 2, 29, 4, 0, 7, 1, 2, 3]
TRACE = [3, 0, *b"".join(traces.rivals())]
# A host of KVM with one machine; and a run state, an exit, its port, an entry, a gap and the end.
KVM = [0, 0, 1, 4, 0, 0, 0, 0, 128, 8, 3, 1, 0, 0, 3, 1, 0, 1, 28, 5, 0, 1, 7, 1, 3, 8]
VCPU_EVENTS = [4, 0, 5, 2, 0, 1, 0, 1, 0, 0, 2, 0, 1, 0, 123, 8, 2, 2, 0, 1, 0, 1, 1, 16, 1, 2, 0, 1, 0, 6, 2, 0, 9, 0,
               7, 2, 1]
SYMBOLS = [1, 0, 2, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 107, 0, 0, 1, 60, 102, 0, 0]
SAMPLES = [2, 1, 1, 14, 1, 1, 1, 0, 0, 0, 0, 5, 2, 0, 1, 8, 0, 8, 1, 0, 3, 1, 0, 0, 1, 8]
SAMPLE_FILE = b"DAE\n" + struct.pack("<I80xII24xQII", 0x12, 2, 2, 0, 0, 0) + struct.pack("<QII8x", 16, 3, 0)
SEEDS = {
    "recording": [bytes([form]) + chunks(FACTS, ACCOUNTS, SYMBOLS, SAMPLES, TRACE) for form in range(7)]
    + [bytes([form]) + chunks(KVM, SAMPLES, VCPU_EVENTS) for form in (0, 5)]
    + [b"XENOPROF\1" + bytes(7)],
    "script": [(DATA / "samples.txt").read_bytes()],
    "trace": [b"".join(make()) for make in traces.TRACES.values()],
    "map": [(DATA / "System.map").read_bytes(), b"10 8 t f\t[module]\n"],
    "kallsyms": [kallsyms(False), kallsyms(True), struct.pack("<3I4sI", 4, 4, 3, b"GNU", 1)],
    "unpack": [gzip.compress(b"a" * 99), lzma.compress(b"a" * 99), b"\x02\x21\x4c\x18\2\0\0\0\x10a",
               b"\x28\xb5\x2f\xfd\x20\1\x09\0\0a", bytes(0x202) + b"HdrS" + bytes(0x50)],
    "elf": [make() for make in elf_files.FILES.values()],
    "program": [make() for make in elf_files.FILES.values()],
    "guest": [guest(), btf()],
    "orc": [struct.pack("<8i", *range(0, 256, 32)) + b"\x08\0\0\0\x05\0" * 5 + bytes(2)
            + struct.pack("<4Q", 0, 16, 70, 80)],
    "legacy": [SAMPLE_FILE, b"{root}/a/{dep}/{anon:[vdso]}/1.0x1.0x2/{cg}/{kern}/m/EVENT.1.0.all.all.0"],
    "settings": [b"CHOSEN_EVENTS_0=CPU_CYCLES:500:0:1:1\nCALLGRAPH=4\nSEPARATE_LIB=1\n", b"r12:u:period=900"],
}

for target, seeds in SEEDS.items():
    directory = Path(sys.argv[1]) / target
    directory.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (directory / f"seed-{number}").write_bytes(seed)
