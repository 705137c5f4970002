#!/usr/bin/python3
"""churn.py SEED: write churn.data, and the reports that it should give, with two libraries and a map that it builds.

Processes exec, and lay those libraries over each other, while samples come from several CPUs and in many chunks.
Guests run one kernel, each at a place of its own.
"""
import random
import subprocess
import sys
from collections import Counter

from elftools.elf.elffile import ELFFile

sys.dont_write_bytecode = True
from recordings import (COMPLETE, DOMAIN, EVENT, FACTS, HOST, KERNEL, SAMPLES, STARTED, chunk, delta, fact,  # noqa: E402
                        number, numbers)

TASK, MAPPING, EXECED, HAS_TASK, HVM = 7, 8, 2, 2, 2
USER_MODE, KERNEL_MODE = 0, 1
PAGE, BASE, STEP_NS = 4096, 0x550000000000, 1000
CHUNKS, CHUNK_SAMPLES, PIDS, GUESTS, KERNEL_FUNCTIONS, KERNEL_FUNCTION_SIZE = 12, 2500, 5, 6, 40, 40

choose = random.Random(int(sys.argv[1]))


class Library:
    """Its code has two pages, of small functions."""

    def __init__(self, name):
        source = "".join(f"int {name}{n}(int x) {{ return x * {n} + {n * n}; }}\n" for n in range(300))
        subprocess.run(["gcc", "-shared", "-nostdlib", "-Wl,--build-id", "-xc", "-o", f"{name}.so", "-"], input=source,
                       text=True, check=True)
        with open(f"{name}.so", "rb") as stream:
            elf = ELFFile(stream)
            self.offset = next(each["p_offset"] for each in elf.iter_segments("PT_LOAD") if each["p_flags"] & 1)
            self.build_id = next(elf.get_section_by_name(".note.gnu.build-id").iter_notes())["n_desc"]
            self.names = {address: symbol.name for symbol in elf.get_section_by_name(".dynsym").iter_symbols()
                          for address in range(symbol["st_value"], symbol["st_value"] + symbol["st_size"])}
        self.file = f"{name}.so"


libraries = [Library("ash"), Library("elm")]
facts = [fact(HOST, (0, 10**6, 8, 1), "xen", "", "", ""), fact(EVENT, (0, 1, 0, 10**6), "timer"), fact(STARTED, (1,))]
names, pages = {}, {}
flat, folded = Counter(), Counter()


def slide(guest):
    return guest % 3 << 21


def execute(time, pid):
    names[pid], pages[pid] = f"job{choose.randrange(4)}", {}
    facts.append(fact(TASK, (time, pid, EXECED), names[pid]))


def lay_library(time, pid):
    library, first, skipped = choose.choice(libraries), choose.randrange(3), choose.randrange(2)
    offset, count = library.offset + skipped * PAGE, 2 - skipped
    place = (BASE + first * PAGE, BASE + (first + count) * PAGE, offset)
    facts.append(fact(MAPPING, (time, pid, *place), f"/{library.file}", library.build_id))
    pages[pid].update({first + n: (library, offset + n * PAGE) for n in range(count)})


def in_program(pid, address):
    """Its image and its function, each of which may be empty."""
    library, offset = pages[pid].get((address - BASE) // PAGE, (None, 0))
    return (library.file, library.names.get(offset + address % PAGE, "")) if library else ("", "")


def take_sample(cpu):
    """Returns its site. A return address is named by the byte before it."""
    depth = choose.randrange(1, 4)
    if choose.random() < 0.3:
        domain, pid, mode = choose.randrange(1, GUESTS + 1), 0, KERNEL_MODE
        offsets = [choose.randrange(1, KERNEL_FUNCTIONS * KERNEL_FUNCTION_SIZE) for _ in range(depth)]
        frames = [KERNEL + slide(domain) + offset for offset in offsets]
        found = [("kernel.map", f"k{(offset - bool(n)) // KERNEL_FUNCTION_SIZE}") for n, offset in enumerate(offsets)]
    else:
        domain, pid, mode = 0, choose.randrange(1, PIDS + 1), USER_MODE
        frames = [BASE + choose.randrange(4) * PAGE + choose.randrange(1, 100) for _ in range(depth)]
        found = [in_program(pid, address - bool(n)) for n, address in enumerate(frames)]
    flat[domain, names.get(pid, ""), *found[0]] += 1
    labels = [symbol or f"[{image or 'user'}]" for image, symbol in reversed(found)]
    folded[";".join([f"domain {domain}", f"cpu {cpu}", *([names[pid]] if pid else []), *labels])] += 1
    return numbers(domain, mode, 0, HAS_TASK if pid else 0, pid, pid, 0, depth, 0, depth * mode), tuple(frames)


def make_chunk(start):
    """As a recorder does, it has one CPU's samples after another's, and each site once."""
    taken = []
    for time in range(start, start + CHUNK_SAMPLES * STEP_NS, STEP_NS):
        if choose.random() < 0.01:
            choose.choice([execute, *[lay_library] * 5])(time - 1, choose.randrange(1, PIDS + 1))
        cpu = choose.randrange(3)
        taken.append((cpu, time, take_sample(cpu)))
    taken.sort()

    known, sites, indexes, pc = {}, b"", b"", 0
    for _, _, site in taken:
        head, frames = site
        indexes += number(known.get(site, 0))
        if site not in known:
            known[site] = len(known) + 1
            sites += b"\1" + head + delta(frames[0], pc)
            sites += b"\0" + b"".join(map(delta, frames[1:], frames)) if frames[1:] else b""
            pc = frames[0]
    times = [time for _, time, _ in taken]
    runs = b"".join(numbers(count, cpu, 0) for cpu, count in Counter(cpu for cpu, _, _ in taken).items())
    columns = (sites, indexes, runs, b"".join(map(delta, times, (0, *times))))
    payload = number(len(known)) + b"".join(number(len(column)) + column for column in columns)
    return chunk(SAMPLES, payload, times, len(taken), domains=2**64 - 1)


with open("kernel.map", "w") as out:
    out.writelines(f"{KERNEL + n * KERNEL_FUNCTION_SIZE:x} T k{n}\n" for n in range(KERNEL_FUNCTIONS))
    out.write(f"{KERNEL + PAGE:x} T entry_SYSCALL_64\n{KERNEL + 2 * PAGE:x} T _etext\n")
facts += [fact(DOMAIN, (guest, 1, HVM, 1, KERNEL + PAGE + slide(guest)), "") for guest in range(1, GUESTS + 1)]
for each in range(1, PIDS + 1):
    execute(1, each)
chunks = [make_chunk((1 + n * CHUNK_SAMPLES) * STEP_NS) for n in range(CHUNKS)]
with open("churn.data", "wb") as out:
    out.write(b"XENOPROF\1" + bytes(7) + chunk(FACTS, b"".join(facts)) + b"".join(chunks))
    out.write(chunk(FACTS, fact(COMPLETE, (CHUNKS * CHUNK_SAMPLES * STEP_NS + 1,))))
with open("flat.expected", "w") as out:
    out.writelines(sorted(f"{','.join(map(str, key))},{count}\n" for key, count in flat.items()))
with open("folded.expected", "w") as out:
    out.writelines(sorted(f"{line} {count}\n" for line, count in folded.items()))
