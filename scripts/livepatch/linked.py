"""The payload's code as it will be in Xen. Its own text is taken to begin at 0."""
from __future__ import annotations

from pathlib import Path

from disassembly import Instruction, disassemble
from hypervisor import Hypervisor
from objects import R_X86_64_64, Object, Relocation


class Linked:
    def __init__(self, path: Path, xen: Hypervisor, payload: Object) -> None:
        self.object = payload
        self.xen = xen
        self.code = disassemble(path)
        self.text = range(len(payload.contents[".text"]))
        # The instructions that Xen may rewrite when it loads the payload.
        self.alternatives = {relocation.symbol.value + relocation.addend
                             for relocation in payload.relocations[".altinstructions"]
                             if relocation.symbol.section == ".text"}
        for relocation in payload.relocations[".text"]:
            user = self.user_of(relocation)
            if user.target is not None:
                user.target = self.target_of(relocation, user) or 0

    def user_of(self, relocation: Relocation) -> Instruction:
        """The instruction that a relocation of .text is in."""
        return next(self.code[address] for address in range(relocation.offset, -1, -1) if address in self.code)

    def target_of(self, relocation: Relocation, user: Instruction | None) -> int | None:
        """The address that it refers to; None if that is in the payload's data."""
        symbol = relocation.symbol
        if not symbol.is_import and symbol.section != ".text":
            return None
        address = (self.xen.get(symbol.name).address if symbol.is_import else symbol.value) + relocation.addend
        # In an instruction, a distance counts from its end.
        if user and relocation.kind != R_X86_64_64:
            address += user.end - relocation.offset
        return address

    def labels(self) -> dict[int, str]:
        return {function.value: function.name for function in self.object.functions() if function.section == ".text"}
