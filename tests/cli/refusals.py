#!/usr/bin/python3 -B
"""refusals.py WORK: build the live patch for Debian's Xen with each fault added, and print what the build says."""
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "patches"))

from rig_xen import open_xen  # noqa: E402
from common import Refusal  # noqa: E402
from detours import plan_detour  # noqa: E402
from layout import DUMP_FIELDS, Witnesses  # noqa: E402
from payload import Payload  # noqa: E402

HEADERS = "".join(f"#include <xen/{name}.h>\n" for name in ("sched", "cpu", "init", "smp"))
FAULTS = {
    "nothing": "static void cf_check marked(void *data) {} void f(void) { on_each_cpu(marked, NULL, 1); }",
    "per-CPU data": "DEFINE_PER_CPU(int, counter); void f(void) { this_cpu(counter)++; }",
    "init call": "void f(struct notifier_block *block) { register_cpu_notifier(block); }",
    "initcall": "static int __init cf_check setup(void) { return 0; } __initcall(setup);",
    "own pointer": "static void unmarked(void *data) {} void f(void) { on_each_cpu(unmarked, NULL, 1); }",
    "pointer in data": "static void unmarked(void) {} void (*table[])(void) = { unmarked };",
    "pointer into Xen": "void (*table[])(struct domain *) = { domain_unpause };",
    "hvm_funcs": "void f(struct vcpu *v) { hvm_funcs.update_guest_efer(v); }",
    "unproved field": "int f(const struct evtchn *channel) { return channel->notify_vcpu_id; }",
    "unknown import": "void absent(void); void f(void) { absent(); }",
    "large bss": "char large[3 << 20];",
}


class FaultyPayload(Payload):
    """The product's files are compiled only once."""
    compiled = None
    fault = ""

    def compile(self):
        self.compiled = self.compiled or super().compile()
        source = self.folder / "fault.c"
        source.write_text(HEADERS + self.fault + "\n")
        return [*self.compiled, self.tree.compile(source, self.folder / "fault.o", "-w", DUMP_FIELDS)]


def attempt(name, step):
    try:
        step()
        print(f"{name}: built")
    except Refusal as refusal:
        print(f"{name}: {refusal}")


def main(work):
    tree, xen = open_xen("stock", work)
    witnesses = Witnesses(tree)
    payload = FaultyPayload(tree, xen, work / "faulty")
    for name, payload.fault in FAULTS.items():
        attempt(name, lambda: payload.build(witnesses))
    attempt("unmovable start", lambda: plan_detour(xen, "common/version.c", "xen_extra_version"))


main(Path(sys.argv[1]).absolute())
