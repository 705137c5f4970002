"""The proof that the headers describe the binary.

A build-id shows only which binary a payload claims to suit, and a stock Xen has no DWARF to compare with. So some of
Xen's own files, the witnesses, are compiled from the same headers, and every function in them must come out as the
binary has it. The compiler tells which fields each uses. A field that the payload uses must be used by a witness too:
had it moved, that witness's code would differ.
"""
from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from borrowed import check_types
from common import OVERLAY, Refusal, say, some_of
from hypervisor import Hypervisor
from objects import R_X86_64_64, Object, Relocation, Symbol
from tree import Tree

WITNESSES = """
    common/cpu.c common/domain.c common/livepatch.c common/multicall.c common/notifier.c common/softirq.c
    common/timer.c arch/x86/cpu/vpmu.c arch/x86/domain.c arch/x86/domctl.c arch/x86/hvm/hypercall.c
    arch/x86/hvm/svm/svm.c arch/x86/hvm/vmx/vmx.c arch/x86/mm/p2m.c arch/x86/pv/hypercall.c arch/x86/traps.c
""".split()

# The code once what can never run is gone, and while fields still have their names.
DUMP_FIELDS = "-fdump-tree-ssa"

# An asm's text, which is dumped with its newlines and quotes as they are; or any other string.
STRING = re.compile(r'__asm__[ \w]*\("(?s:.*?)"(?= : |\);$)|"(?:[^"\\\n]|\\.)*"', re.M)
DEFINITION = re.compile(r"\b(?:struct|union) (\w+) \{")
DECLARATION = re.compile(r"\b(?:struct|union) (\w+) (?:\* *)?(?:const |restrict )*([\w.]+)(?:\[\d*\])?[;,)]")
# NAME->a.b, NAME.a[i].b or MEM[(struct TYPE *)...].a
ACCESS = re.compile(r"(?:\b(?!MEM)([A-Za-z_]\w*(?:\.\d+_\d+)?)(?:\(D\))?|\(\w* ?(?:struct|union) (\w+) \*\)[^][]*\])"
                    r"((?:(?:->|\.)[A-Za-z_]\w*(?:\.\d+)?|\[[^][]*\])+)")
MEMBER = re.compile(r"(?:->|\.)(?!D\.\d)([A-Za-z_]\w*)")


def fields_in(dump: str) -> Iterator[str]:
    """From a dump of gcc's, each use of a field as TYPE.a.b; or as NAME.a.b, in a global."""
    for function in STRING.sub("", dump).split("\n;; Function "):
        types = defaultdict(set)
        for kind, name in DECLARATION.findall(function):
            types[name].add(kind)
        for variable, cast, path in ACCESS.findall(function):
            members = MEMBER.findall(re.sub(r"\[[^]]*\]", "", path))
            unversioned = re.sub(r"(\.\d+)?_\d+$", "", variable)
            owners = {cast} if cast else types[variable] or types[unversioned] or {unversioned}
            yield from (".".join([owner, *members]) for owner in owners if members)


def fields_of(objects: Iterable[Path]) -> set[str]:
    dumps = [dump for path in objects for dump in path.parent.glob(f"{path.stem}.c.*.ssa")]
    return {field for dump in dumps for field in fields_in(dump.read_text())}


class Witness:
    """One of Xen's files, compiled anew."""

    def __init__(self, source: str, path: Path) -> None:
        self.source = source
        self.object = Object(path)
        # Xen gives each function and variable a section, which a relocation may name in its place.
        self.owners = {symbol.section: symbol for symbol in self.object.symbols
                       if symbol.kind in ("STT_FUNC", "STT_OBJECT") and symbol.section.endswith("." + symbol.name)}

    def addresses(self, xen: Hypervisor, symbol: Symbol) -> list[int]:
        """Where the binary may have that symbol."""
        if symbol.kind == "STT_SECTION":
            owner = self.owners.get(symbol.section)
            return self.addresses(xen, owner) if owner else []
        return [found.address for found in xen.find(f"{self.source}#{symbol.name}" if symbol.is_local else symbol.name)]

    def agrees(self, xen: Hypervisor, relocation: Relocation, place: int) -> bool:
        """This checks the offset of a field in a global. A string or another thing with no name is passed."""
        stored = int.from_bytes(xen.bytes_at(place, relocation.size), "little", signed=relocation.kind != R_X86_64_64)
        target = stored - relocation.addend + (0 if relocation.kind == R_X86_64_64 else place)
        candidates = self.addresses(xen, relocation.symbol)
        return not candidates or target in candidates

    def is_at(self, xen: Hypervisor, function: Symbol, address: int) -> bool:
        ours = bytearray(self.object.contents[function.section][function.value:function.value + function.size])
        theirs = xen.bytes_at(address, function.size)
        for relocation in self.object.relocations[function.section]:
            start = relocation.offset - function.value
            if not 0 <= start < function.size:
                continue
            if not self.agrees(xen, relocation, address + start):
                return False
            ours[start:start + relocation.size] = theirs[start:start + relocation.size]
        return ours == theirs

    def differences(self, xen: Hypervisor) -> list[str]:
        return [function.name for function in self.object.functions()
                if not any(self.is_at(xen, function, address) for address in self.addresses(xen, function))]


class Witnesses:
    def __init__(self, tree: Tree) -> None:
        say("Compiling some of Xen's own files, to compare them with the binary")
        paths = {source: tree.root.parent / "witnesses" / source.replace("/", "-").replace(".c", ".o")
                 for source in WITNESSES if (tree.root / source).exists()}
        tree.compile_all({Path(source): path for source, path in paths.items() if not path.exists()}, DUMP_FIELDS)
        check_types(tree)
        self.files = [Witness(source, path) for source, path in paths.items()]
        self.fields = fields_of(paths.values())

    def check_code(self, xen: Hypervisor) -> None:
        differing = [name for witness in self.files for name in witness.differences(xen)]
        if differing:
            raise Refusal(f"the source and the configuration are not those of {xen.path}: they give other code for "
                          f"{some_of(differing)}. A payload from them could corrupt Xen's memory. Give the exact "
                          "source, with the vendor's patches, and name the compiler that built Xen in CC.")

    def check_fields(self, objects: Iterable[Path], payload: Object) -> int:
        """Return how many of Xen's fields the payload uses."""
        own = {name for path in OVERLAY.rglob("*.[ch]") for name in DEFINITION.findall(path.read_text())}
        own |= {symbol.name.partition(".")[0] for symbol in payload.symbols if symbol.kind == "STT_OBJECT"}
        used = {field for field in fields_of(objects) if field.partition(".")[0] not in own}
        witnessed = {field.rsplit(".", depth)[0] for field in self.fields for depth in range(field.count("."))}
        unproved = sorted(used - witnessed)
        if unproved or not used:
            raise Refusal(f"nothing proves that the binary has these fields where the headers say: "
                          f"{some_of(unproved)}. Build the extension into this Xen instead (docs/install.md).")
        return len(used)
