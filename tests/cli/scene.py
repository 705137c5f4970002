#!/usr/bin/python3
"""scene.py FILE: write a recording of the scene on standard input, which is Python that calls the functions below."""
import sys

from elftools.elf.elffile import ELFFile

sys.dont_write_bytecode = True
from recordings import (COMPLETE, COUNTS, DOMAIN, FACTS, HOST, SAMPLES, STARTED, chunk, delta, fact,  # noqa: E402
                        number, numbers)

TASK, MAPPING, NOTE, GUEST_ENTRY, SNAPSHOT, GUEST_ROOT = 7, 8, 10, 11, 13, 14
USER, KERNEL, XEN = range(3)
UNLISTED, PASSIVE, ACTIVE = range(3)
HAS_TASK, CUT = 2, 4
REASONS = ["unexplained", "deep", "not read", "no tables", "unknown code", "unreadable", "bad rule", "32-bit"]
BASE, NOW, PAGE_TABLE = 0x550000000000, 1000, 0x5000

facts: list[bytes] = []
sites: list[tuple[bytes, list[int]]] = []


def host(depth=0, flags=1, xen=""):
    facts.append(fact(HOST, (0, 0, depth, flags), "xen", "", "", xen))
    domain(0, "Domain-0", ACTIVE)


def domain(domid, name="", role=PASSIVE):
    facts.append(fact(DOMAIN, (domid, role), name))


def introspected(domid):
    facts.append(fact(SNAPSHOT, (domid, 0, 2 * NOW)))


def introspection_failed(domid):
    facts.append(fact(NOTE, (0, 1, domid), "It failed.", "introspection-failed"))


def guest_root(option):
    facts.append(fact(GUEST_ROOT, (), option))


def sample(domid, user=(), kernel=(), xen=(), task=None, cut=None, count=1):
    """The frames of each layer come innermost first. task is a pid and a tid."""
    frames = [*xen, *kernel, *user]
    flags = (HAS_TASK if task else 0) | (CUT | REASONS.index(cut) << 8 if cut else 0)
    head = numbers(1, domid, XEN if xen else KERNEL if kernel else USER, 0, flags, *(task or (0, 0)), PAGE_TABLE,
                   len(frames), len(xen), len(kernel))
    sites.extend([(head, frames)] * count)


def run(domid, file, path, *addresses):
    """Process 7 has that file mapped from the path, and has a sample at each link address."""
    with open(file, "rb") as stream:
        elf = ELFFile(stream)
        code = next(segment for segment in elf.iter_segments("PT_LOAD") if segment["p_flags"] & 1)
        build_id = next(elf.get_section_by_name(".note.gnu.build-id").iter_notes())["n_desc"]
    place = (BASE + (code["p_vaddr"] & -4096), BASE + (code["p_vaddr"] + code["p_memsz"] + 4095 & -4096),
             code["p_offset"] & -4096)
    if domid:
        facts.append(fact(GUEST_ENTRY, (domid, 1, 1, PAGE_TABLE, 7), "app"))
        facts.append(fact(GUEST_ENTRY, (domid, 2, 1, PAGE_TABLE, 7, *place), path, build_id))
        introspected(domid)
    else:
        facts.append(fact(TASK, (1, 7), "app") + fact(MAPPING, (1, 7, *place), path, build_id))
    for address in addresses:
        sample(domid, user=[BASE + address], task=None if domid else (7, 7))


def samples():
    column, pc = b"", 0
    for head, frames in sites:
        column += head + delta(frames[0], pc)
        if len(frames) > 1:
            column += b"\0" + b"".join(map(delta, frames[1:], frames))
        pc = frames[0]
    columns = (column, bytes(len(sites)), numbers(len(sites), 0, 0), delta(NOW, 0) + bytes(len(sites) - 1))
    payload = number(len(sites)) + b"".join(number(len(column)) + column for column in columns)
    return chunk(SAMPLES, payload, (NOW,), len(sites), domains=2**64 - 1)


exec(sys.stdin.read())
with open(sys.argv[1], "wb") as out:
    out.write(b"XENOPROF\1" + bytes(7) + chunk(FACTS, b"".join(facts) + fact(STARTED, (1,))) + samples())
    out.write(chunk(FACTS, fact(COUNTS, (0, len(sites), len(sites))) + fact(COMPLETE)))
