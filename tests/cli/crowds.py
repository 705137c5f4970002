#!/usr/bin/python3
"""crowds.py KIND COUNT PATH: write a recording, or a series, that has so many of one thing and a sample in each."""
import sys

sys.dont_write_bytecode = True
import scene  # noqa: E402
import traces  # noqa: E402
from recordings import CLOCK, KERNEL, NS, SERIES, SYMBOLS, chunk, fact, numbers, texts  # noqa: E402
from scene import BASE, NOW, PAGE_TABLE, facts  # noqa: E402

TASKS_LOST, ENTRY_GONE, PATCH_SYMBOL, GUEST_PROCESS, GUEST_MAPPING, JIT_SYMBOL, KERNEL_CODE = 9, 12, 16, 19, 20, 21, 22
THREAD = 30
FORKED, EXECED = 1, 2
RUNNING_KERNEL, MODULES, PROGRAM, PARTIAL, HAS_GUEST_TASK, KVM = 2, 3, 5, 16, 64, 1024
PID, PAGE, STEP = 7, 4096, 1000


def time(n):
    """Step n begins here."""
    return NOW + n * STEP


def sample(n, domid=0, **rest):
    """In the middle of step n."""
    scene.sample(domid, at=(n + 0.5) * STEP / NS, **rest)


def own_sample(n, address=BASE, pid=PID, tid=None):
    sample(n, user=[address], task=(pid, tid or pid))


def table(kind, number, domid, path, start, identity="", flags=0, at=0):
    """It has one function, and its file is one page of code."""
    head = numbers(kind, number, at, at, 0, 0, domid, flags, PAGE, 1, 1)
    head += texts(path, identity) + numbers(0, start, PAGE)
    scene.tables.append(chunk(SYMBOLS, head + numbers(start, PAGE) + texts(f"f{number}", "")))


def mappings(count, order=1):
    for n in range(count)[::order]:
        facts.append(fact(scene.MAPPING, (time(n), PID, BASE + n * PAGE, BASE + (n + 1) * PAGE), f"/lib{n % 9}", "?"))
        own_sample(n, BASE + n // 2 * PAGE)


def late_mappings(count):
    mappings(count, order=-1)


def losses(count):
    for n in range(count):
        facts.append(fact(TASKS_LOST, (time(n), time(n) + 1)))
        own_sample(n)


def programs(count):
    """Each process runs another build, whose symbols the recorder has kept."""
    for n in range(count):
        facts.append(fact(scene.TASK, (time(n), 100 + n, FORKED, PID)))
        facts.append(fact(scene.TASK, (time(n), 100 + n, EXECED), f"job{n}"))
        facts.append(fact(scene.MAPPING, (time(n), 100 + n, BASE, BASE + PAGE), "/job", f"{n:040x}"))
        table(PROGRAM, n + 1, 0, "/job", PAGE, f"{n:040x}", PARTIAL)
        own_sample(n, pid=100 + n)


def symbol_pieces(count):
    """The recorder has kept one more function of a program each time, from the last to the first."""
    facts.append(fact(scene.MAPPING, (1, PID, BASE, BASE + count * PAGE), "/app", "ab" * 20))
    for n in reversed(range(count)):
        head = numbers(PROGRAM, 9, 0, 0, 0, 0, 0, PARTIAL, count * PAGE, 1, 1)
        head += texts("/app", "ab" * 20) + numbers(0, 0, count * PAGE)
        scene.tables.append(chunk(SYMBOLS, head + numbers(n * PAGE, PAGE) + texts(f"f{n}", "")))
    for n in range(0, count, 100):
        own_sample(n, BASE + n * PAGE)


def forks(count):
    """Each is the child of the last."""
    for n in range(count):
        facts.append(fact(scene.TASK, (time(n), PID + n + 1, FORKED, PID + n)))
        own_sample(n, pid=PID + n + 1)


def execs(count):
    scene.backend(PID, 1, scene.DISK)
    for n in range(count):
        facts.append(fact(scene.TASK, (time(n), PID, EXECED), f"stage{n}"))
        facts.append(fact(scene.MAPPING, (time(n), PID, BASE, BASE + PAGE), "/stage", "?"))
        own_sample(n)


def threads(count):
    """Each is made by the last."""
    for n in range(count):
        facts.append(fact(THREAD, (0, PID, PID + n + 1, time(n), PID + n)))
        own_sample(n, tid=PID + n + 1)


def jit_symbols(count):
    """All are at one address in turn."""
    facts.append(fact(scene.MAPPING, (1, PID, BASE, BASE + PAGE), "[anon]", "?"))
    for n in range(count):
        facts.append(fact(JIT_SYMBOL, (1, PID, BASE, BASE + 64, n + 1, time(n), time(n) + 1), f"method{n}"))
        own_sample(n)


def bpf_programs(count):
    table(RUNNING_KERNEL, 1, 0, "vmlinux", KERNEL)
    for n in range(count):
        facts.append(fact(KERNEL_CODE, (KERNEL + PAGE, KERNEL + 2 * PAGE, time(n), time(n + 1)), f"prog{n}", "[bpf]"))
        sample(n, kernel=[KERNEL + PAGE])


def module_lists(count):
    table(RUNNING_KERNEL, 1, 0, "vmlinux", KERNEL)
    for n in range(count):
        table(MODULES, n + 2, 0, "modules", KERNEL + PAGE, at=time(n))
        sample(n, kernel=[KERNEL + PAGE])


def patch_symbols(count):
    for n in range(count):
        facts.append(fact(PATCH_SYMBOL, (BASE + n * 16, BASE + n * 16 + 16), f"patched{n}", "patch"))
        sample(n, xen=[BASE + n * 16])


def xen_stacks(count):
    """They lie in two hypercalls by turns."""
    for n, name in enumerate(("do_mmu_update", "do_sched_op")):
        facts.append(fact(PATCH_SYMBOL, (BASE * (n + 1), BASE * (n + 1) + count + 1), name, "patch"))
    for n in range(count):
        sample(n, xen=[BASE * (n % 2 + 1) + n])


def guest_mappings(count):
    facts.append(fact(GUEST_PROCESS, (1, PAGE_TABLE), "app"))
    for n in range(count):
        facts.append(fact(GUEST_MAPPING, (1, PAGE_TABLE, BASE + n * PAGE, BASE + (n + 1) * PAGE), "/lib", "?"))
        scene.sites.append((numbers(1, 1, scene.USER, 0, HAS_GUEST_TASK, 7, 7, PAGE_TABLE, 1, 0, 0), [BASE + n * PAGE]))
        scene.place(1)


def snapshots(count):
    """One page table has each process in turn."""
    for n in range(count):
        facts.append(fact(scene.GUEST_ENTRY, (1, 2 * n + 1, time(n), PAGE_TABLE, n + 1), "app"))
        facts.append(fact(scene.GUEST_ENTRY, (1, 2 * n + 2, time(n), PAGE_TABLE, n + 1, BASE, BASE + PAGE), "/a", "?"))
        facts.extend(fact(ENTRY_GONE, (1, 2 * n + each, time(n + 1))) for each in (1, 2))
        sample(n, 1, user=[BASE])
    facts.append(fact(scene.SNAPSHOT, (1, 0, time(count))))


def domains(count):
    for n in range(1, count + 1):
        scene.domain(n, f"guest{n}")
        scene.settings(n)
        scene.spent(n, running=0.001, runnable=0.5)
        table(RUNNING_KERNEL, 2 * n, n, "vmlinux", KERNEL)
        table(MODULES, 2 * n + 1, n, "modules", KERNEL + PAGE)
        sample(n, n, kernel=[KERNEL])
    scene.trace.extend(traces.window(0, *(record for n in range(1, count + 1) for record in turn(n * 10, n))))


def turn(start, domid, vcpu=0):
    """It waits, has an exit, and blocks."""
    def change(offset, old, new):
        return traces.record(0x21001 | old << 8 | new << 4, start + offset, domid << 16 | vcpu)

    return [change(0, traces.BLOCKED, traces.RUNNABLE), change(1, traces.RUNNABLE, traces.RUNNING),
            traces.leave(start + 2, traces.AMD_CPUID), traces.enter(start + 3),
            change(4, traces.RUNNING, traces.BLOCKED)]


def pinned_vcpus(count):
    for n in range(count):
        facts.append(fact(scene.AFFINITY, (1, 1, n, 1), str(n // 2)))
        scene.spent(1, running=0.5, runnable=0.5, cpu=n // 2, vcpu=n)
        sample(n, 1, kernel=[KERNEL], cpu=n // 2, vcpu=n)
        scene.trace.extend(traces.window(n // 2, *turn(n * 10, 1, n)))


def queued_vcpus(count):
    """All want one CPU at once, and get it in turn."""
    turns = [turn(n * 10, 1 + n % 2, n // 2) for n in range(count)]
    wakings = [traces.record(0x21001 | traces.BLOCKED << 8 | traces.RUNNABLE << 4, 0, 1 + n % 2 << 16 | n // 2)
               for n in range(count)]
    scene.trace.extend(traces.window(0, *wakings, *(record for each in turns for record in each[1:])))


def settings(count):
    for n in range(count):
        scene.settings(1, cap=10 + n % 50, cpus=str(n % 2), at=n)
        scene.spent(1, running=0.1, runnable=0.5, second=n)
    sample(0, 1, kernel=[KERNEL])


def machines(count):
    """One process of a KVM host makes each in turn."""
    scene.host(flags=KVM, source="linux")
    for n in range(count):
        scene.domain(n + 1, f"vm{n}")
        facts.append(fact(scene.BACKEND, (time(n), PID, n + 1, scene.DEVICE_MODEL)))
        own_sample(n)


def begin():
    scene.host()
    scene.event(1)
    scene.domain(1, "web")
    scene.process(PID, "app", "/app")


def write_files(count, path):
    """Each has ten guests of its own."""
    for n in range(count):
        begin()
        facts.append(fact(SERIES, (n + 1,), path) + fact(CLOCK, (1, (10**9 + n) * NS), "host"))
        guests = range(2 + 10 * n, 12 + 10 * n)
        for domid in guests:
            scene.domain(domid, f"guest{domid}")
            scene.settings(domid)
            scene.spent(domid, running=0.01)
        sample(0, guests[0], kernel=[KERNEL])
        scene.trace.extend(traces.window(0, *(record for domid in guests for record in turn(domid * 10, domid))))
        scene.write(f"{path}.{n + 1:06}")


def main(kind, count, path):
    if kind == "files":
        write_files(int(count), path)
        return
    begin()
    globals()[kind](int(count))
    scene.write(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
