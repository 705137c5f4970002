#!/usr/bin/python3
"""scene.py FILE: write a recording of the scene on standard input, which is Python that calls the functions below."""
import sys
from collections import Counter
from itertools import groupby

from elftools.elf.elffile import ELFFile

sys.dont_write_bytecode = True
import traces  # noqa: E402
from recordings import (COMPLETE, COUNTS, DOMAIN, EVENT, FACTS, HOST, NS, SAMPLES, STARTED, chunk, delta,  # noqa: E402
                        fact, number, numbers)

TASK, MAPPING, NOTE, GUEST_ENTRY, SNAPSHOT, GUEST_ROOT = 7, 8, 10, 11, 13, 14
XEN_SETTINGS, SETTINGS, AFFINITY, VCPU_TIMES, BACKEND, COST = range(24, 30)
USER, KERNEL, XEN, IDLE = range(4)
UNLISTED, PASSIVE, ACTIVE = range(3)
HAS_TASK, CUT, LATE = 2, 4, 128
NO_IDLE, MARKS_LATE, WAITS_ONLY = 16, 256, 512
DISK, NETWORK, DEVICE_MODEL = range(3)
TIMER, PMU = 1, 2
REASONS = ["unexplained", "deep", "not read", "no tables", "unknown code", "unreadable", "bad rule", "32-bit"]
BASE, NOW, PAGE_TABLE = 0x550000000000, 1000, 0x5000

facts: list[bytes] = []
tables: list[bytes] = []  # whole chunks
sites: list[tuple[bytes, list[int]]] = []
places: list[tuple[int, int, int]] = []  # for each of those: its time, CPU and vCPU
trace: list[bytes] = []
counts = {"lost": 0, "missed": 0, "filtered": 0, "ns": 0}


def host(depth=0, flags=1, xen="", source="xen", cpu=""):
    facts.append(fact(HOST, (0, 10**6, depth, flags), source, cpu, "", xen))
    domain(0, "Domain-0", ACTIVE)


def domain(domid, name="", role=PASSIVE):
    facts.append(fact(DOMAIN, (domid, role), name))


def event(seconds, name="timer", source=TIMER, period=10**6, number=0):
    """It was sampled for so long."""
    facts.append(fact(EVENT, (number, source, 0, period), name))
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


def place(count, at=0, every=0, cpu=0, vcpu=0):
    """The first is so many seconds into the run."""
    places.extend((NOW + round((at + n * every) * NS), cpu, vcpu) for n in range(count))


def sample(domid, user=(), kernel=(), xen=(), task=None, cut=None, count=1, late=False, of=0, **where):
    """The frames of each layer come innermost first. task is a pid and a tid, and of is an event's number."""
    frames = [*xen, *kernel, *user]
    flags = (HAS_TASK if task else 0) | (LATE if late else 0) | (CUT | REASONS.index(cut) << 8 if cut else 0)
    head = numbers(1, domid, XEN if xen else KERNEL if kernel else USER, of, flags, *(task or (0, 0)), PAGE_TABLE,
                   len(frames), len(xen), len(kernel))
    sites.extend([(head, frames)] * count)
    place(count, **where)


def idle(count, **where):
    sites.extend([(numbers(1, 32767, IDLE, 0, 0, 0, 0, 0, 1, 0, 0), [0])] * count)
    place(count, **where)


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
    times = [time for time, _, _ in places]
    runs = b"".join(numbers(len(list(run)), *cpus) for cpus, run in groupby(places, lambda each: each[1:]))
    columns = (column, bytes(len(sites)), runs, b"".join(map(delta, times, (0, *times))))
    payload = number(len(sites)) + b"".join(number(len(column)) + column for column in columns)
    return chunk(SAMPLES, payload, times, len(sites), domains=2**64 - 1)


def final_counts():
    """What was lost or missed is CPU 0's."""
    stored = Counter(cpu for _, cpu, _ in places)
    first = fact(COUNTS, (0, stored[0] + counts["lost"], stored[0], *counts.values()))
    return first + b"".join(fact(COUNTS, (cpu, n, n, 0, 0, 0, counts["ns"])) for cpu, n in stored.items() if cpu)


def clear():
    for part in facts, tables, sites, places, trace:
        part.clear()


def write(path):
    """And begin the next scene."""
    with open(path, "wb") as out:
        out.write(b"XENOPROF\1" + bytes(7) + chunk(FACTS, b"".join(facts) + fact(STARTED, (1,))) + b"".join(tables))
        out.write((samples() if sites else b"") + (chunk(traces.TRACE_CHUNK, b"".join(trace)) if trace else b""))
        out.write(chunk(FACTS, final_counts() + fact(COMPLETE, (1 + counts["ns"],) if counts["ns"] else ())))
    clear()


if __name__ == "__main__":
    exec(sys.stdin.read())
    write(sys.argv[1])
