"""The way back into a function that the payload detours.

The patcher writes a jump over the function's first bytes. original_NAME() has a copy of the instructions that were
there, and then jumps to the rest.
"""
from __future__ import annotations

import re
from dataclasses import dataclass

from common import Refusal
from hypervisor import Hypervisor, Symbol

JUMP_SIZE = 5
ENDBR64 = bytes.fromhex("f30f1efa")
# Never a branch, and never what Xen rewrites at boot.
MOVABLE = re.compile(r"(push|mov|movabs|mov[sz][bwl]+|lea|sub|add|and|or|xor|cmp|test)[bwlq]?")


@dataclass(frozen=True)
class Detour:
    function: str
    symbol: Symbol
    displaced: bytes


def plan_detour(xen: Hypervisor, file: str, function: str) -> Detour:
    static = f"{file}#{function}"
    symbol = xen.get(static if xen.find(static) else function)
    start = symbol.address
    # The patcher leaves an endbr64 in place.
    end = movable = start + len(ENDBR64) * (xen.bytes_at(start, len(ENDBR64)) == ENDBR64)
    while end < movable + JUMP_SIZE:
        instruction = xen.code[end]
        if not MOVABLE.fullmatch(instruction.op) or "%rip" in instruction.operands:
            raise Refusal(f"{function} begins with '{instruction}', which cannot be moved, so it cannot be hooked. "
                          "Build the extension into this Xen instead (docs/install.md).")
        end = instruction.end
    for instruction in xen.code.values():
        if instruction.target and start < instruction.target < end:
            raise Refusal(f"'{instruction}' jumps into the first bytes of {function}, so it cannot be hooked. "
                          "Build the extension into this Xen instead (docs/install.md).")
    return Detour(function, symbol, xen.bytes_at(start, end - start))


def detour_header(detours: list[Detour]) -> str:
    """What DETOUR() needs in C."""
    lines = []
    for detour in detours:
        escaped = "".join(f"\\x{byte:02x}" for byte in detour.displaced)
        lines.append(f'#define DETOUR_NAME_{detour.function} "{detour.symbol.name}"\n')
        lines.append(f'#define DETOUR_BYTES_{detour.function} "{escaped}"\n')
    return "".join(lines)


def detour_assembly(detours: list[Detour]) -> str:
    return "".join(f"""
        .text
        .globl original_{detour.function}
        .type original_{detour.function}, @function
original_{detour.function}:
        .byte {", ".join(map(str, detour.displaced))}
        jmp "{detour.symbol.name}" + {len(detour.displaced)}
        int3
        .size original_{detour.function}, . - original_{detour.function}
""" for detour in detours)
