"""What Xen's patcher would load without a word, and then crash on or refuse with no reason given."""
from __future__ import annotations

import re

from common import Refusal
from detours import ENDBR64
from hypervisor import Hypervisor
from linked import Linked
from objects import R_X86_64_64, R_X86_64_PC32, R_X86_64_PLT32, Object

# Xen's limit on the file, and on its .bss.
MAX_SIZE = 2 << 20
KNOWN_SECTION = re.compile(r"\.(text|rodata|data|bss|ex_table|altinstructions|altinstr_replacement|bug_frames\.\d|"
                           r"livepatch\..*|modinfo|note\.gnu\.build-id)")
# Xen only jumps to the addresses in these, or compares with them.
NOT_CALLED_FROM = re.compile(r"\.(livepatch\.funcs|ex_table|altinstr|bug_frames)")
NOT_CALLED = {"svm_stgi_label"}


def check_sections(payload: Object) -> None:
    for name, content in payload.contents.items():
        users = ", ".join(symbol.name for symbol in payload.symbols if symbol.section == name and symbol.name)
        if "percpu" in name:
            raise Refusal(f"the payload has per-CPU data ({users}). Xen makes no room for it, so it would overwrite "
                          "other memory. Use an array.")
        if name.startswith(".init"):
            raise Refusal(f"the payload has code or data for boot time ({users}), which the patcher never runs")
        if not KNOWN_SECTION.fullmatch(name):
            raise Refusal(f"the payload has a section {name}, which the patcher does not know")
        if len(content) > MAX_SIZE:
            raise Refusal(f"the payload's {name} has {len(content)} bytes, and Xen takes {MAX_SIZE}")
        for relocation in payload.relocations[name]:
            if relocation.kind not in (R_X86_64_64, R_X86_64_PC32, R_X86_64_PLT32):
                raise Refusal(f"the payload refers to {relocation.symbol.name} by a relocation of type "
                              f"{relocation.kind}, which the patcher does not know")


def check_imports(payload: Object, xen: Hypervisor) -> None:
    for name in payload.imports():
        if xen.get(name).address in xen.init:
            raise Refusal(f"the payload uses {name}, which Xen freed after boot")


def check_indirect_calls(linked: Linked, xen: Hypervisor) -> None:
    """With indirect branch tracking, a call through a pointer to anything but an endbr64 is a panic."""
    functions = {function.value: function.name for function in linked.object.functions()}
    for section, relocations in linked.object.relocations.items():
        for relocation in relocations if not NOT_CALLED_FROM.match(section) else []:
            user = linked.user_of(relocation) if section == ".text" else None
            # Xen makes these calls direct at boot, and then takes the endbr64 from their targets.
            if relocation.symbol.name == "hvm_funcs" and not (user and user.address in linked.alternatives):
                raise Refusal("the payload calls through hvm_funcs, whose functions lack endbr64 once Xen has booted. "
                              "Use alternative_call().")
            address = linked.target_of(relocation, user)
            if address is None or (user and user.target is not None) or relocation.symbol.name in NOT_CALLED:
                continue
            if address in functions:
                name, start = functions[address], linked.object.contents[".text"][address:address + len(ENDBR64)]
            elif address in xen.text:
                name, start = relocation.symbol.name, xen.bytes_at(address, len(ENDBR64))
            else:
                continue
            if start != ENDBR64:
                raise Refusal(f"the payload calls {name} through a pointer, and it lacks endbr64: on a CPU with CET, "
                              "Xen would panic. Mark it cf_check.")
