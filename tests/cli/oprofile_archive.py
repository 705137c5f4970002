#!/usr/bin/python3
"""oprofile_archive.py DIRECTORY: write an archive in OProfile 0.9.9's format, with made-up binaries and samples.

Every byte comes from this file, so the archive is the same on every machine. tests/data/oprofile has what OProfile's
opreport printed for it, and those answers must be made again after any change to the archive.
"""
import os
import struct
import sys
import zlib
from collections import namedtuple
from pathlib import Path

# Each binary has one section of code, in which the functions follow one another.
Binary = namedtuple("Binary", "path text_address is_kernel functions")
Event = namedtuple("Event", "name code count unit_mask")
Section = namedtuple("Section", "name type data flags address link info entry_size", defaults=(0, 0, 0, 0, 0))

XEN = Binary("/boot/xen-syms", 0xffff82d040201000, True,
             ["do_softirq", "do_grant_table_op", "evtchn_send", "do_mmu_update"])
LINUX = Binary("/boot/vmlinux", 0xffffffff81001000, True, ["do_syscall_64", "tcp_sendmsg", "schedule", "memcpy"])
GUEST = Binary("/boot/domain1-kernel", 0xffffffff81001000, True, ["xennet_poll", "clear_page"])
MODULE = Binary("/lib/modules/netback.ko", 0, True, ["netback_tx", "netback_rx"])
WEBD = Binary("/opt/bin/webd", 0x401000, False, ["main", "parse_request", "_ZN3web6Router5matchEPKc", "send_reply"])
DBD = Binary("/opt/bin/dbd", 0x401000, False, ["main", "btree_find", "wal_flush"])
LIBRARY = Binary("/opt/lib/libpack.so", 0x1000, False, ["pack", "unpack"])
STRIPPED = Binary("/opt/bin/stripped", 0x401000, False, [])
BINARIES = [XEN, LINUX, GUEST, MODULE, WEBD, DBD, LIBRARY, STRIPPED]
USUAL = [XEN, LINUX, WEBD, DBD]

CYCLES = Event("CPU_CLK_UNHALTED", 0x76, 100000, 0)
INSTRUCTIONS = Event("RETIRED_INSTRUCTIONS", 0xc0, 50000, 0)
REFILLS = Event("DATA_CACHE_REFILLS_FROM_SYSTEM", 0x43, 5000, 1)
TIMER = Event("TIMER", 0, 0, 0)

TEXT_OFFSET = 0x1000  # in the file
FUNCTION_SIZE = 0x40
LINE_SIZE = 8  # bytes of code to a line of source
SAMPLED_LINES = 3  # at the start of each function
MTIME = 1200000000
MHZ = 2000.0
CPU_TIMER, CPU_HAMMER = 4, 10
NODES = 128  # the capacity of a sample file's hash table

SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB = 1, 2, 3
SHF_ALLOC_EXECINSTR = 6
GLOBAL_FUNCTION = 0x12
ET_REL, ET_EXEC, ET_DYN = 1, 2, 3
EM_X86_64 = 62
PT_LOAD, PF_READ_EXECUTE = 1, 5


def text_size(binary):
    return FUNCTION_SIZE * max(len(binary.functions), 1)


def string_table(names):
    """An ELF string table, and the offset of each name in it."""
    table, offsets = b"\0", []
    for name in names:
        offsets.append(len(table))
        table += name.encode() + b"\0"
    return table, offsets


def symbol_sections(binary):
    """.symtab and .strtab, to be sections 2 and 3."""
    strings, offsets = string_table(binary.functions)
    symbols = bytes(24)
    for index, name in enumerate(offsets):
        address = binary.text_address + index * FUNCTION_SIZE
        symbols += struct.pack("<IBxHQQ", name, GLOBAL_FUNCTION, 1, address, FUNCTION_SIZE)
    return [Section(".symtab", SHT_SYMTAB, symbols, link=3, info=1, entry_size=24),
            Section(".strtab", SHT_STRTAB, strings)]


def with_length(data):
    return struct.pack("<I", len(data)) + data


def dwarf_sections(binary):
    """DWARF 2 for one source file, /src/NAME.c, whose lines are all of one size."""
    source = Path(binary.path).stem.encode() + b".c\0"
    start = binary.text_address
    # One compile unit, with a name, a directory, a range of addresses and a line program.
    abbreviations = bytes([1, 0x11, 0, 0x03, 0x08, 0x1b, 0x08, 0x11, 0x01, 0x12, 0x01, 0x10, 0x06, 0, 0, 0])
    unit = struct.pack("<HIBB", 2, 0, 8, 1) + source + b"/src\0"
    unit += struct.pack("<QQI", start, start + text_size(binary), 0)

    header = bytes([1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0]) + source + bytes(4)
    set_address, end_sequence = b"\0\x09\2" + struct.pack("<Q", start), b"\0\1\1"
    copy, advance_pc, advance_line = 1, 2, 3
    rows = bytes([copy, advance_pc, LINE_SIZE, advance_line, 1]) * (text_size(binary) // LINE_SIZE)
    program = struct.pack("<H", 2) + with_length(header) + set_address + rows + end_sequence
    return [Section(".debug_abbrev", SHT_PROGBITS, abbreviations),
            Section(".debug_info", SHT_PROGBITS, with_length(unit)),
            Section(".debug_line", SHT_PROGBITS, with_length(program))]


def elf_file(binary):
    kind = {".ko": ET_REL, ".so": ET_DYN}.get(Path(binary.path).suffix, ET_EXEC)
    size = text_size(binary)
    sections = [Section(".text", SHT_PROGBITS, b"\x90" * size, SHF_ALLOC_EXECINSTR, binary.text_address)]
    if binary.functions:
        sections += symbol_sections(binary)
    if binary in (XEN, WEBD):
        sections += dwarf_sections(binary)
    names, name_offsets = string_table([section.name for section in sections] + [".shstrtab"])
    sections.append(Section(".shstrtab", SHT_STRTAB, names))

    body, section_headers = b"", bytes(64)
    for section, name in zip(sections, name_offsets):
        section_headers += struct.pack("<IIQQQQIIQQ", name, section.type, section.flags, section.address,
                                       TEXT_OFFSET + len(body), len(section.data), section.link, section.info, 1,
                                       section.entry_size)
        body += section.data + bytes(-len(section.data) % 8)

    segments = 0 if kind == ET_REL else 1
    header = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", kind, EM_X86_64, 1, binary.text_address, 64 * segments,
                         TEXT_OFFSET + len(body), 0, 64, 56, segments, 64, len(sections) + 1, len(sections))
    header += segments * struct.pack("<II6Q", PT_LOAD, PF_READ_EXECUTE, TEXT_OFFSET, binary.text_address,
                                     binary.text_address, size, size, 0x1000)
    return header.ljust(TEXT_OFFSET, b"\0") + body + section_headers


def hash_table(counts):
    """Nodes of a key, a count and the next node of the chain; then the first node of each chain. Node 0 is unused."""
    nodes, buckets = bytes(16), [0] * NODES
    for index, (key, count) in enumerate(counts.items(), 1):
        folded = (key ^ key >> 32) & 0xffffffff
        bucket = (folded ^ folded >> 8) % NODES
        nodes += struct.pack("<QII", key, count, buckets[bucket])
        buckets[bucket] = index
    head = struct.pack("<II24x", NODES, len(counts) + 1)
    return head + nodes.ljust(16 * NODES, b"\0") + struct.pack(f"<{NODES}I", *buckets)


def key_of(binary, function, line):
    """Kernels are counted from the start of their code, and programs from the start of their file."""
    return (0 if binary.is_kernel else TEXT_OFFSET) + function * FUNCTION_SIZE + line * LINE_SIZE


def sampled_keys(binary):
    functions = range(max(len(binary.functions), 1))
    return [key_of(binary, function, line) for function in functions for line in range(SAMPLED_LINES)]


def directory_of(binary):
    """OProfile knows a module only by its name."""
    return "{kern}/" + Path(binary.path).stem if binary is MODULE else "{root}" + binary.path


class Session:
    """One directory of sample files."""

    def __init__(self, archive, name):
        self.name = name
        self.directory = archive / "var/lib/oprofile/samples" / name

    def add_file(self, directory, keys, event=CYCLES, tgid="all", tid="all", cpu="all", is_kernel=False,
                 callee_is_kernel=False, mtime=0, anon_start=0):
        name = f"{directory}/{event.name}.{event.count}.{event.unit_mask}.{tgid}.{tid}.{cpu}"
        # A checksum stands in for chance. Its square spreads the counts, so that thresholds cut somewhere.
        counts = {key: 1 + (zlib.crc32(f"{self.name} {name} {key}".encode()) % 100) ** 2 // 20 for key in keys}
        header = struct.pack("<4s6I4xdQI12xQ16x", b"DAE\n", 0x12, CPU_TIMER if event is TIMER else CPU_HAMMER,
                             event.code, event.unit_mask, event.count, is_kernel, MHZ, mtime, callee_is_kernel,
                             anon_start)
        write(self.directory / name, header + hash_table(counts))

    def add_samples(self, image, app=None, **separation):
        directory = f"{directory_of(app or image)}/{{dep}}/{directory_of(image)}"
        mtime = 0 if image is MODULE else MTIME
        self.add_file(directory, sampled_keys(image), is_kernel=image.is_kernel, mtime=mtime, **separation)

    def add_calls(self, image):
        """Each function calls all those after it."""
        functions = range(len(image.functions))
        keys = [key_of(image, caller, 1) << 32 | key_of(image, callee, 0)
                for caller in functions for callee in functions if caller < callee]
        part = directory_of(image)
        self.add_file(f"{part}/{{dep}}/{part}/{{cg}}/{part}", keys, is_kernel=image.is_kernel,
                      callee_is_kernel=image.is_kernel, mtime=MTIME)

    def add_fileless(self, name):
        """Samples of kernel mode that OProfile files under a name with no binary."""
        self.add_file(f"{{kern}}/{name}/{{dep}}/{{kern}}/{name}", [0x10, 0x20], is_kernel=True)

    def add_anonymous(self, app, name, tgid, start):
        directory = f"{directory_of(app)}/{{dep}}/{{anon:{name}}}/{tgid}.{start:#x}.{start + 0x1000:#x}"
        self.add_file(directory, [0x10, 0x20], anon_start=start)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    os.utime(path, (MTIME, MTIME))


def write_archive(archive):
    for binary in BINARIES:
        write(archive / binary.path[1:], elf_file(binary))

    for image in USUAL:
        Session(archive, "current").add_samples(image)
        Session(archive, "timer").add_samples(image, event=TIMER)
        Session(archive, "callgraph").add_samples(image)
        Session(archive, "callgraph").add_calls(image)
        for event in CYCLES, INSTRUCTIONS:
            Session(archive, "two-events").add_samples(image, event=event)
        for unit_mask in 1, 2:
            Session(archive, "unit-masks").add_samples(image, event=REFILLS._replace(unit_mask=unit_mask))
        for cpu in 0, 1:
            Session(archive, "per-cpu").add_samples(image, cpu=cpu)

    for app in WEBD, DBD:
        for image in app, LIBRARY, LINUX, XEN:
            Session(archive, "by-app").add_samples(image, app)

    for tgid, tid in (700, 700), (700, 701), (800, 800):
        Session(archive, "per-thread").add_samples(WEBD, tgid=tgid, tid=tid)

    passive = Session(archive, "passive")
    for image in XEN, GUEST, MODULE:
        passive.add_samples(image)
    for name in "domain1-modules", "domain1-apps":
        passive.add_fileless(name)

    unnamed = Session(archive, "unnamed")
    unnamed.add_samples(WEBD)
    unnamed.add_samples(STRIPPED)
    unnamed.add_fileless("no-vmlinux")
    unnamed.add_anonymous(WEBD, "anon", 700, 0x7f0000000000)
    unnamed.add_anonymous(WEBD, "[vdso]", 700, 0x7fff00000000)


if __name__ == "__main__":
    write_archive(Path(sys.argv[1]))
