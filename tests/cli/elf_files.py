#!/usr/bin/python3
"""elf_files.py: write small stripped programs into this directory, in layouts that the tools here cannot make.

Each go-* has main.first at 0x1010 and main.second from 0x1040 to 0x1100. Each plt-* has a stub for puts at 0x1010.
"""
import struct
from pathlib import Path

TEXT, TABLE, MODULE, GOT = 0x1000, 0x2000, 0x3000, 0x4000
PROGBITS, STRTAB, RELA, DYNSYM = 1, 3, 4, 11
DATA, CODE = 2, 6
JUMP_SLOT, RELATIVE, IRELATIVE = 7, 8, 37
STARTS, END = (0x10, 0x40), 0x100
NAMES = b"main.first\0main.second\0"


def section(name, content, address=0, kind=PROGBITS, flags=DATA, link=0):
    return name, content, address, kind, flags, link


def elf(*sections):
    names = b"\0" + b"".join(item[0].encode() + b"\0" for item in sections) + b".shstrtab\0"
    body, headers = b"", bytes(64)
    for name, content, address, kind, flags, link in (*sections, section(".shstrtab", names, kind=STRTAB, flags=0)):
        headers += struct.pack("<IIQQQQIIQQ", names.index(b"\0" + name.encode() + b"\0") + 1, kind, flags, address,
                               64 + len(body), len(content), link, int(kind == DYNSYM), 8,
                               24 if kind in (RELA, DYNSYM) else 0)
        body += content + bytes(-len(content) % 8)
    head = struct.pack("<4s3B9xHHIQQQI6H", b"\x7fELF", 2, 1, 1, 2, 62, 1, TEXT, 0, 64 + len(body), 0, 64, 56, 0, 64,
                       len(sections) + 2, len(sections) + 1)
    return head + body + headers


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def relocations(*items, link=0):
    return section(".rela.dyn", b"".join(words(*item) for item in items), kind=RELA, link=link)


def functions(field, base, records_at, names_at):
    """The index, and then the records."""
    size = struct.calcsize(field)
    first, second = (base + start for start in STARTS)
    index = struct.pack(f"<5{field}", first, records_at + 5 * size, second, records_at + 6 * size + 4, base + END)
    return index + struct.pack(f"<{field}I{field}I", first, names_at, second, names_at + NAMES.index(b"main.s"))


def pclntab(magic, text=TEXT):
    head = struct.pack("<I2x2B", 0xffffff00 | magic, 1, 8)
    if magic == 0xfb:
        return head + words(2) + functions("Q", TEXT, 16, 80) + NAMES
    if magic == 0xfa:
        return head + words(2, 0, 64, 0, 0, 0, 64 + len(NAMES)) + NAMES + functions("Q", TEXT, 0, 0)
    return head + words(2, 0, text, 72, 0, 0, 0, 72 + len(NAMES)) + NAMES + functions("I", 0, 0, 0)


def go(table, *more, name=".gopclntab"):
    return elf(section(".text", bytes(0x200), TEXT, flags=CODE), section(name, table, TABLE), *more)


def plt(stub):
    """The stub's code ends in the opcode of its jump. The one behind it is an ifunc's."""
    stubs = bytes(16)
    for slot in GOT, GOT + 8:
        stubs += (stub + struct.pack("<i", slot - (TEXT + len(stubs) + len(stub) + 4))).ljust(16, b"\xcc")
    return elf(section(".dynstr", b"\0puts\0", kind=STRTAB),
               section(".dynsym", bytes(24) + struct.pack("<IB19x", 1, 0x12), kind=DYNSYM, link=1),
               section(".plt", stubs, TEXT, flags=CODE),
               relocations((GOT, 1 << 32 | JUMP_SLOT, 0), (GOT + 8, IRELATIVE, TEXT), link=2))


FILES = {
    "go-1.2": lambda: go(pclntab(0xfb)),
    "go-1.16": lambda: go(pclntab(0xfa)),
    "go-1.18": lambda: go(pclntab(0xf0)),
    "go-1.20": lambda: go(pclntab(0xf1)),
    "go-1.26": lambda: go(pclntab(0xf1, 0), section(
        ".go.module", words(TABLE, TABLE + 72, *[0] * 18, TEXT + STARTS[0], TEXT + END, TEXT), MODULE)),
    "go-pie": lambda: go(pclntab(0xf1), name=".data.rel.ro.gopclntab"),
    "go-lld": lambda: go(bytes(32) + pclntab(0xf1, 0), section(".noptrdata", bytes(8), MODULE),
                         relocations((TABLE + 32 + 24, RELATIVE, TEXT)), name=".data.rel.ro"),
    "bad-magic": lambda: go(pclntab(0xf2)),
    "bad-text": lambda: go(pclntab(0xf1, 0)),
    "bad-end": lambda: go(pclntab(0xf1)[:-3]),
    "plt-bnd": lambda: plt(b"\xf3\x0f\x1e\xfa\xf2\xff\x25"),
    "plt-mold-2": lambda: plt(b"\x41\xbb\0\0\0\0\xff\x25"),
}

if __name__ == "__main__":
    for file_name, make in FILES.items():
        Path(file_name).write_bytes(make())
