#!/usr/bin/python3
"""scene.py FILE: write a recording of the scene on standard input, which is Python that calls the functions below."""
import sys

from elftools.elf.elffile import ELFFile

sys.dont_write_bytecode = True
import traces  # noqa: E402
from recordings import (COMPLETE, COUNTS, DOMAIN, EVENT, FACTS, HOST, NS, SAMPLES, STARTED, chunk, delta,  # noqa: E402
                        fact, number, numbers)

TASK, MAPPING, NOTE, GUEST_ENTRY, SNAPSHOT, GUEST_ROOT = 7, 8, 10, 11, 13, 14
XEN_SETTINGS, SETTINGS, AFFINITY, VCPU_TIMES, BACKEND, COST = range(24, 30)
USER, KERNEL, XEN = range(3)
UNLISTED, PASSIVE, ACTIVE = range(3)
HAS_TASK, CUT, LATE = 2, 4, 128
MARKS_LATE, WAITS_ONLY = 256, 512
DISK, NETWORK, DEVICE_MODEL = range(3)
TIMER, PMU = 1, 2
REASONS = ["unexplained", "deep", "not read", "no tables", "unknown code", "unreadable", "bad rule", "32-bit"]
BASE, NOW, PAGE_TABLE = 0x550000000000, 1000, 0x5000

facts: list[bytes] = []
sites: list[tuple[bytes, list[int]]] = []
trace: list[bytes] = []
counts = {"lost": 0, "missed": 0, "filtered": 0, "ns": 0}


def host(depth=0, flags=1, xen="", source="xen", cpu=""):
    facts.append(fact(HOST, (0, 10**6, depth, flags), source, cpu, "", xen))
    domain(0, "Domain-0", ACTIVE)


def domain(domid, name="", role=PASSIVE):
    facts.append(fact(DOMAIN, (domid, role), name))


def event(seconds, name="timer", source=TIMER, period=10**6):
    """It was sampled for so long."""
    facts.append(fact(EVENT, (0, source, 0, period), name))
    counts["ns"] = int(seconds * NS)


def xen_settings(version="4.17.5", scheduler="credit2", command_line="quiet", cpus=2):
    facts.append(fact(XEN_SETTINGS, (cpus,), version, scheduler, command_line))


def settings(domid, cap=0, weight=256, cpus="0-1", vcpus=1, stub=0, scheduler="credit2", at=0):
    facts.append(fact(SETTINGS, (1 + int(at * NS), domid, 0, weight, cap, stub), scheduler))
    facts.extend(fact(AFFINITY, (1 + int(at * NS), domid, vcpu, cpus != "0-1"), cpus) for vcpu in range(vcpus))


def spent(domid, running=0, runnable=0, capped=0, paused=0, cpu=0, vcpu=0, second=0, flags=1):
    """The parts of that second of the run."""
    times = (int(part * NS) for part in (running, runnable, capped, paused))
    facts.append(fact(VCPU_TIMES, (domid, vcpu, 1 + (second + 1) * NS, NS, *times, cpu, flags)))


def process(pid, name, program=None, forked_at=None):
    """With no program, it is a kernel thread."""
    if forked_at:
        facts.append(fact(TASK, (forked_at, pid, 1, 1)))
    facts.append(fact(TASK, (forked_at or 1, pid, 2 if forked_at else 0), name))
    if program:
        facts.append(fact(MAPPING, (forked_at or 1, pid, BASE, BASE + 4096), program, "?"))


def backend(pid, domid, kind):
    facts.append(fact(BACKEND, (1, pid, domid, kind)))


def cost(recorder, sampling, tracing):
    facts.append(fact(COST, (7, *(int(part * NS) for part in (recorder, sampling, tracing)))))


def introspected(domid):
    facts.append(fact(SNAPSHOT, (domid, 0, 2 * NOW)))


def introspection_failed(domid):
    facts.append(fact(NOTE, (0, 1, domid), "It failed.", "introspection-failed"))


def guest_root(option):
    facts.append(fact(GUEST_ROOT, (), option))


def sample(domid, user=(), kernel=(), xen=(), task=None, cut=None, count=1, late=False):
    """The frames of each layer come innermost first. task is a pid and a tid."""
    frames = [*xen, *kernel, *user]
    flags = (HAS_TASK if task else 0) | (LATE if late else 0) | (CUT | REASONS.index(cut) << 8 if cut else 0)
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
    out.write(b"XENOPROF\1" + bytes(7) + chunk(FACTS, b"".join(facts) + fact(STARTED, (1,))))
    out.write((samples() if sites else b"") + (chunk(traces.TRACE_CHUNK, b"".join(trace)) if trace else b""))
    end = fact(COUNTS, (0, len(sites) + counts["lost"], len(sites), *counts.values()))
    out.write(chunk(FACTS, end + fact(COMPLETE, (1 + counts["ns"],) if counts["ns"] else ())))
