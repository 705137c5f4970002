"""Machine code as objdump reads it."""
from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from common import run

LINE = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(?:(?:rep\w*|lock|notrack|bnd|[cd]s|data16|rex[.\w]*) +)*"
                  r"(\S+) *([^#<\n]*)", re.M)
BARE_ADDRESS = re.compile(r"[0-9a-f]+")


@dataclass
class Instruction:
    __slots__ = ("address", "size", "op", "operands", "target")
    address: int
    size: int
    op: str
    operands: str  # in AT&T order, so the destination is last
    target: int | None  # of a direct jump or call

    @property
    def end(self) -> int:
        return self.address + self.size

    def __str__(self) -> str:
        return f"{self.op} {self.operands}".strip()


def disassemble(path: Path) -> dict[int, Instruction]:
    """The instructions of .text, by address."""
    code = {}
    for address, encoding, op, operands in LINE.findall(run("objdump", "-d", "-w", "-j", ".text", path)):
        operands = operands.rstrip()
        is_direct = op.startswith(("j", "call", "loop")) and BARE_ADDRESS.fullmatch(operands)
        instruction = Instruction(int(address, 16), len(encoding.split()), op, operands,
                                  int(operands, 16) if is_direct else None)
        code[instruction.address] = instruction
    return code
