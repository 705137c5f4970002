#!/usr/bin/python3
"""run.py [PART]...: measure xenoprof beside its peers, in build/bench/work. docs/performance.md gives the method."""
import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict, namedtuple
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / "build"
WORK = BUILD / "bench/work"
REPEATS = 5
MOST_KEPT = 64 << 20  # of a command's output
Cost = namedtuple("Cost", "seconds cpu mib output digest")
WORKLOADS = {"few stacks": "calls few", "distinct stacks": "calls distinct", "gcc": f"{TOP}/tests/bench/compile.sh"}


def start(command):
    """Its peak memory is asked of time(1), since a child of Python's starts with Python's."""
    name = WORK / f"{time.monotonic_ns()}"
    with open(f"{name}.out", "w") as out, open(f"{name}.err", "w") as errors:
        child = subprocess.Popen(["/usr/bin/time", "-f", "%M", *command.split()], stdout=out, stderr=errors)
    return child, name, time.monotonic()


def finish(child, name, began):
    _, status, usage = os.wait4(child.pid, 0)
    seconds, (out, errors) = time.monotonic() - began, (Path(f"{name}.{kind}") for kind in ("out", "err"))
    if status:
        sys.exit(f"{' '.join(child.args[3:])} failed: {errors.read_text()}")
    output = out.read_bytes()
    cost = Cost(seconds, usage.ru_utime + usage.ru_stime, int(errors.read_text().split()[-1]) / 1024,
                output[:MOST_KEPT].decode(errors="replace"), hashlib.sha1(output).digest())
    out.unlink()
    errors.unlink()
    return cost


def run(command):
    return finish(*start(command))


def repeat(command, times=REPEATS):
    return [run(command) for _ in range(times)]


def show(what, values, unit):
    """The median, and the least and the most."""
    values = list(values)
    spread = f" ({min(values):.3g} to {max(values):.3g})" if len(values) > 1 else ""
    print(f"  {what:<72}{statistics.median(values):>8.4g} {unit}{spread}", flush=True)


def show_report(what, command, samples, times=REPEATS):
    costs = repeat(command, times)
    show(what, (samples / cost.seconds / 1e6 for cost in costs), "M samples/s")
    show("", [max(cost.mib for cost in costs)], "MiB")


def in_turn(commands, times):
    """One after the other and round again, so that all meet the same changes in the machine's speed."""
    return list(zip(*([run(command) for command in commands] for _ in range(times))))


def compare(ours, theirs, times):
    """The two recordings have nearly the same number of samples."""
    both = in_turn((ours, theirs), times)
    for command, costs in zip((ours, theirs), both):
        show(command, (cost.cpu for cost in costs), "s of CPU")
        show("", [max(cost.mib for cost in costs)], "MiB")
    show("ours is faster by", (other.cpu / own.cpu for own, other in zip(*both)), "times")


def show_cores(command):
    """On one CPU, and on all that the benchmark may use."""
    cpus = os.sched_getaffinity(0)
    one, several = in_turn((f"taskset -c {min(cpus)} {command}", command), 3)
    if len({cost.digest for cost in one + several}) > 1:
        sys.exit(f"the output of {command} depends on the number of CPUs")
    show(command, (cost.seconds for cost in several), f"s on {len(cpus)} CPUs")
    show("", (cost.seconds for cost in one), "s on one")
    show("", (alone.seconds / shared.seconds for alone, shared in zip(one, several)), "times as fast")
    show("", [max(cost.mib for cost in several)], "MiB")


def stored(path):
    return json.loads(run(f"xenoprof report -i {path} --by domain --format json").output)["stored"]


def record_together(workload, stacks):
    """Each tool samples the same run of the workload, on two CPUs."""
    perf = f"perf record -q -N -a -e cpu-clock -F 10000 -m 1024 {stacks}"
    ours = f"xenoprof record --source linux -a -e timer -F 10000 {stacks}"
    commands = {"xenoprof": f"{ours} -o xenoprof.data -- sleep 50",
                "perf": f"{perf} -o perf.data sleep 50", "perf -z": f"{perf} -z -o perf-z.data sleep 50"}
    print(f" {workload}", flush=True)
    work = [start(f"{WORKLOADS[workload]} 52") for _ in range(2)]
    for tool, child in [(tool, start(line)) for tool, line in commands.items()]:
        show(f"recorder's CPU time, {tool}", [finish(*child).cpu], "s")
    for child in work:
        finish(*child)

    samples = {"xenoprof": stored("xenoprof.data")}
    for name in "perf", "perf-z":
        samples[name] = int(re.search(r"SAMPLE events: *(\d+)", run(f"perf report --stats -i {name}.data").output)[1])
    for name, count in samples.items():
        show(f"on disk, {name}, {count} samples", [os.path.getsize(f"{name}.data") / count], "bytes a sample")


def flat():
    for workload in WORKLOADS:
        record_together(workload, "")
        compare("xenoprof report", "perf report --stdio", REPEATS)


def stacks():
    for workload in WORKLOADS:
        record_together(workload, "-g")
        compare("xenoprof report --format folded", "perf report --stdio --no-children", 3)
        show_cores("xenoprof report --format folded")
        rows = json.loads(run("xenoprof report --process calls,cc1 --format json").output)["rows"]
        hottest = next(row["symbol"] for row in rows if re.fullmatch(r"\w+", row["symbol"] or ""))
        for option in "--children", f"--callers {hottest}":
            show(option, (cost.seconds for cost in repeat(f"xenoprof report {option}", 3)), "s")


def million():
    run(f"{TOP}/tests/bench/million.sh million")
    for form in "table", "folded", "pprof", "html":
        show_cores(f"xenoprof report -i million.data --image all=million.map --format {form}")
    for lines in zip(*(cost.output.splitlines() for cost in repeat("views million.data all=million.map", 3))):
        show(f"top -i: {lines[0].split(maxsplit=1)[1]}", (float(line.split()[0]) for line in lines), "s")


def rings():
    costs = repeat("synthetic rings.data 30000000 1000 10000")
    show("256 CPUs, 1,000 domains", (30 / float(cost.output.split()[0]) for cost in costs), "M samples/s")
    show("besides the rings", (cost.mib - int(cost.output.split()[1]) / 1024 for cost in costs), "MiB")
    show("lost", [30000000 - stored("rings.data")], "samples")


def growth():
    for millions, domains, symbols in (1, 10, 10000), (10, 10, 10000), (10, 100, 100000), (100, 10, 10000):
        run(f"synthetic growth.data {millions * 10**6} {domains} {symbols}")
        show_report(f"{millions} M samples, {domains} domains, {symbols} symbols", "xenoprof report -i growth.data",
                    millions * 10**6, 3)
        if domains == 100:
            show_cores("xenoprof report -i growth.data")
    show("the whole of the last", (cost.seconds for cost in repeat("xenoprof report -i growth.data", 3)), "s")
    show("--time of 1%", (cost.seconds for cost in repeat("xenoprof report -i growth.data --time 5000,5100")), "s")
    run("synthetic growth.data 30000000 1000 10000")
    for options in "", "--domain 7":
        show(f"30 M samples of 1,000 domains {options}",
             (cost.seconds for cost in repeat(f"xenoprof report -i growth.data {options}", 3)), "s")


def filters():
    run("synthetic growth.data 3000000 10 10000")
    rows = json.loads(run("xenoprof report -i growth.data --by symbol --format json").output)["rows"]
    names = [row["symbol"] for row in rows[:5000] if row["symbol"]]
    lists = {"no filter": "", "1 name": f"--symbol {names[0]}", f"{len(names)} names": f"--symbol {','.join(names)}",
             "as many patterns that match nothing": f"--symbol {','.join(f'*{name}x*' for name in names)}",
             "10,000 pids": f"--pid {','.join(map(str, range(1, 10001)))}"}
    for what, option in lists.items():
        show(what, (cost.seconds for cost in repeat(f"xenoprof report -i growth.data {option}")), "s")


def hypervisor():
    samples = int(run("valgrind -q --tool=callgrind --callgrind-out-file=callgrind sample-cost").output)
    lines = run("callgrind_annotate --auto=no --threshold=100 callgrind.1").output.splitlines()
    ours = [(int(line.split()[0].replace(",", "")), line) for line in lines if re.search(r"\bxen/(common|arch)/", line)]
    pacing = sum(count for count, line in ours if re.search(r"_(timer|throttle)\.c", line))
    show("capture to ring, with no allocation", [(sum(count for count, _ in ours) - pacing) / samples], "instructions")
    show("pacing the timer", [pacing / samples], "instructions")
    run(f"make -s -C {TOP} build/rig/xen-release/xen")
    code = run(f"objdump -d --disassemble=apic_timer_interrupt {BUILD}/rig/xen-release/xen-syms").output
    show("tests of the session's flag, for xAPIC and x2APIC", [code.count("<xenoprof_timer_on>")], "")


def in_rig(job, options):
    out = WORK / job
    shutil.rmtree(out, ignore_errors=True)
    run(f"{TOP}/tests/rig/run --add {BUILD}/tests/workload {options} --out {out} {TOP}/tests/bench/{job}.sh")
    return out


def overhead():
    figures = defaultdict(list)
    for options in "", f"--xen-args vpmu=on --add {shutil.which('perf')}":
        out = in_rig("overhead", f"--pmu amd --icount {options}")
        for line in (out / "figures").read_text().splitlines():
            place, name, number = line.split()
            figures[place, name].append(int(number))
    for (place, name), numbers in sorted(figures.items()):
        if name.endswith("-samples"):
            show(f"{place}: {name}", numbers, "")
            continue
        free = statistics.median(figures[place, "none-vpmu" if name.startswith(("perf", "none-")) else "none"])
        show(f"{place}: instructions lost, {name}", (100 * (1 - free / ns) for ns in numbers), "%")


def guests():
    out = in_rig("capture", f"--stock --add {BUILD}/bench/dump")
    show("introspecting a dump", (cost.cpu for cost in repeat(f"dump read {out}/memory.dump")), "s of CPU")
    for tool in "xenoprof exits -i", f"{BUILD}/debian/xen-utils/usr/bin/xenalyze --svm-mode --summary":
        show(f"{tool.split('/')[-1]}, {os.path.getsize(out / 'trace.bin') // 10**6} MB",
             (cost.seconds for cost in repeat(f"{tool} {out}/trace.bin")), "s")


PARTS = {part.__name__: part for part in (flat, stacks, million, rings, growth, filters, hypervisor, overhead, guests)}

if set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"the parts are: {' '.join(PARTS)}")
WORK.mkdir(parents=True, exist_ok=True)
os.chdir(WORK)
os.environ["PATH"] = f"{BUILD}/bin:{BUILD}/bench:{os.environ['PATH']}"
for chosen in sys.argv[1:] or PARTS:
    print(chosen, flush=True)
    PARTS[chosen]()
