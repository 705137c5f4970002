"""The binary that a payload is for: xen-syms, or xen.efi, which is linked apart and has its own build-id."""
from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from common import Refusal, run
from disassembly import disassemble
from objects import elf_build_ids
from tree import Tree

# In a CodeView record the signature follows "RSDS".
CODEVIEW_SIGNATURE = slice(4, 20)


@dataclass(frozen=True)
class Symbol:
    name: str  # as the patcher knows it: a static's is FILE#NAME
    address: int


def read_build_id(path: Path) -> str:
    """As Xen gives it, once this binary has booted."""
    content = path.read_bytes()
    if content.startswith(b"\x7fELF"):
        for build_id in elf_build_ids(path):
            return build_id
    elif content.startswith(b"MZ"):
        found = re.search(r"CodeView +\w+ \w+ (\w+)", run("objdump", "-p", path))
        if found:
            return content[int(found[1], 16):][CODEVIEW_SIGNATURE].hex()
    else:
        raise Refusal(f"{path} is neither xen-syms nor xen.efi. For a host that boots xen.gz, give its xen-syms.")
    raise Refusal(f"{path} has no build-id, and Xen takes no live patch without one")


class Hypervisor:
    def __init__(self, path: Path, tree: Tree) -> None:
        self.path = path
        self.build_id = read_build_id(path)
        self.by_name: dict[str, list[Symbol]] = defaultdict(list)
        self.read_symbols(tree)
        self.text = range(self.get("_stext").address, self.get("_etext").address)
        self.init = range(self.get("__init_begin").address, self.get("__init_end").address)
        run("objcopy", "-O", "binary", "-j", ".text", "-j", ".init*", path, tree.work / "image")
        self.image = (tree.work / "image").read_bytes()
        self.code = disassemble(path)

    def read_symbols(self, tree: Tree) -> None:
        """With the tool that made Xen's own table, so that the names are the ones which the patcher looks up."""
        listing = run("nm", "-pa", "--format=sysv", self.path)
        if "\nhypercall_create_continuation" not in listing or "\ncommon/" not in listing:
            raise Refusal(f"{self.path} lacks Xen's symbols, or the names of their files. Give a xen-syms or a "
                          "xen.efi that has not been stripped.")
        table = run(tree.root / "tools/symbols", "--all-symbols", "--xensyms", "--sysv", "--sort", feed=listing)
        for address, _, name in map(str.split, table.splitlines()):
            self.by_name[name.rpartition("#")[2]].append(Symbol(name, int(address, 16)))

    def find(self, wanted: str) -> list[Symbol]:
        """The symbols that NAME or FILE#NAME may be. xen.efi keeps only the start of a file's name."""
        file, _, name = wanted.rpartition("#")
        return [symbol for symbol in self.by_name.get(name, [])
                for kept in [symbol.name.rpartition("#")[0]]
                if bool(kept) == bool(file) and file.startswith(kept)]

    def get(self, wanted: str) -> Symbol:
        found = self.find(wanted)
        if len(found) != 1:
            has = "several" if found else "no such symbol"
            raise Refusal(f"the payload needs {wanted}, and {self.path} has {has}. "
                          "Build the extension into this Xen instead (docs/install.md).")
        return found[0]

    def bytes_at(self, address: int, size: int) -> bytes:
        """Of the code, which may be boot code."""
        offset = address - self.text.start
        return self.image[offset:offset + size]

    def labels(self) -> dict[int, str]:
        """A name for each address of the text that has one."""
        return {symbol.address: name for name, symbols in self.by_name.items() for symbol in symbols
                if symbol.address in self.text}
