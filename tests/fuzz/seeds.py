#!/usr/bin/python3
"""seeds.py DIRECTORY: write a few sound inputs for each parser's target into DIRECTORY/TARGET, and list those."""
import bz2
import gzip
import io
import lzma
import re
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parent.parent / "cli"))
import crowds  # noqa: E402
import elf_files  # noqa: E402
import scene  # noqa: E402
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
    """One task with one mapping, by the layout that guests.c assumes: member N at 8 N."""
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


def crowd(make):
    """Three of one thing, as the pieces of a recording. Chunks so small are not compressed."""
    headers = 56 + 12
    crowds.begin()
    make(3)
    pieces = [b"\0\0" + b"".join(scene.facts), *(b"\1\0" + table[headers:] for table in scene.tables),
              bytes([2, len(scene.sites)]) + scene.samples()[headers:]]
    scene.clear()
    return b"\x85" + chunks(*pieces)


def compiled(*options):
    """A small program, with its code from offset 0x100 on."""
    source = b"""volatile int sink;
        static inline void inner(int n) { while (n--) sink++; }
        void framed(int n) { char room[n] __attribute__((aligned(64))); inner(room[sink]); }
        void _start(void) { framed(sink); framed(9); }"""
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["cc", "-xc", "-", "-O1", "-fno-pie", "-nostdlib", "-static", "-Wl,-N,--no-warn-rwx-segments",
                        "-Wl,--eh-frame-hdr", "-o", file.name, *options], input=source, check=True)
        return Path(file.name).read_bytes()


def packed():
    tar, zipped = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        file, link = tarfile.TarInfo("a/../../b"), tarfile.TarInfo("c")
        file.size, link.type, link.linkname = 4, tarfile.LNKTYPE, "b"
        archive.addfile(file, io.BytesIO(b"data"))
        archive.addfile(link)
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as other:
        other.writestr(zipfile.ZipInfo("/a/b"), "data")
    plain = tar.getvalue()[:2048]
    return [plain, zipped.getvalue(), gzip.compress(plain, mtime=0), lzma.compress(plain), bz2.compress(plain)]


def tracepoint():
    fields = ("prev_pid", "prev_state", "next_pid", "pid")
    common = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    own = "".join(f"\tfield:int {name};\toffset:{8 + 4 * n};\tsize:4;\tsigned:1;\n" for n, name in enumerate(fields))
    return f'name: sched\nID: 24942\nformat:\n{common}\n{own}\nprint fmt: "%d", REC->pid\n'.encode()


CROWDS = (crowds.late_mappings, crowds.losses, crowds.programs, crowds.forks, crowds.execs, crowds.threads,
          crowds.jit_symbols, crowds.bpf_programs, crowds.patch_symbols, crowds.guest_mappings, crowds.snapshots,
          crowds.domains, crowds.machines)
NO_EH_FRAME = ("-g", "-fno-asynchronous-unwind-tables")
PROGRAMS = [compiled(*options) for options in (
    ("-g",), ("-m32",), NO_EH_FRAME, (*NO_EH_FRAME, "-gz"), (*NO_EH_FRAME, "-Wl,--compress-debug-sections=zlib-gnu"),
    (*NO_EH_FRAME, "-Wl,--compress-debug-sections=zstd"))]
AS_ARM = PROGRAMS[0][:18] + b"\xb7" + PROGRAMS[0][19:]
BUILD_ID = struct.pack("<3I4s4B", 4, 4, 3, b"GNU", 1, 2, 3, 4)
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
    + [b"XENOPROF\1" + bytes(7), *map(crowd, CROWDS)],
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
    "settings": [b"CHOSEN_EVENTS_0=CPU_CYCLES:500:0:1:1\nCALLGRAPH=4\nSEPARATE_LIB=1\n", b"r12:u:period=900",
                 b"cycles:kx", b"cpu/event=0xc0,umask=1/"],
    "packed": packed(),
    "perf_map": [b"1000 20 first\n0x2000 0x10 second (a, b) \r\n3000 8 cut"],
    "image": [*PROGRAMS, compiled("-c", "-g"), bytes(56) + b"ARMd" + bytes(4) + kallsyms(True)],
    "payload": [elf_files.elf(elf_files.section(".modinfo", b"name=xenoprof\0"),
                              elf_files.section(".livepatch.xen_depends", BUILD_ID))],
    "cfi": [*PROGRAMS, AS_ARM],
    "expression": [bytes([0x77, 8, 0, 0x80, 0, 0, 0x3f, 0, 0, 0x1a, 0, 0, 0x28, 3, 0, 0x06, 0, 0, 0x2f, 253, 0])],
    "paging": [struct.pack("<4Q", 0x1003, 0x2003, 0x3003, 0x4c3), struct.pack("<8Q", *[0x1003, 0] * 3, 0x783, 1 << 53)],
    "code": [b"\x65\x48\x8b\x04\x25\0\xfb\1\0\xe8\1\0\0\0\xc3\0",
             struct.pack("<4I", 0xd5384100, 0xb0000001, 0x91002021, 0x94000010),
             struct.pack("<4Q", 0x10040, 0x33, KERNEL, 0x10100)],
    "options": [b"2,4.5", b"10:02,10:05:30Z", b"2024-02-29T23:59:59.5+01:00,", b"do_*[a-c]?\0do_page_ab", b"0-3,8",
                b"web,2=vmlinux", b"user,xen", b"{\0image:a*,b\0}\0{\0cpu:1\0}", b"qemu\0-name\0guest=a,,b,x=on\0",
                b"CPU 3/KVM"],
    "tracepoint": [tracepoint()],
    "push": [b"https://user:secret@store.invalid:4040/ingest/\nteam-a\nhost=one\nrack=2", b"\xef\xbb\xbftoken\r\n"],
    "reply": [b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
              b"HTTP/1.1 422 No\r\nTransfer-Encoding: chunked\r\n\r\n13\r\npushing IngestInput\r\n0\r\n\r\n"],
}

for target, seeds in SEEDS.items():
    print(target)
    directory = Path(sys.argv[1]) / target
    directory.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (directory / f"seed-{number}").write_bytes(seed)
