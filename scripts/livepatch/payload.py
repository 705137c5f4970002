"""The steps from a tree and a binary to a payload that has passed every check."""
from __future__ import annotations

import shutil
from pathlib import Path

import safety
from borrowed import borrowed_from
from common import OVERLAY, Refusal, run, say
from detours import detour_assembly, detour_header, plan_detour
from hypervisor import Hypervisor
from layout import DUMP_FIELDS, Witnesses
from linked import Linked
from objects import Object
from tree import Tree
from unwind import Deriver, Rule, rows

LINKER_SCRIPT = Path(__file__).resolve().parent / "payload.lds"
SOURCES = ("common/*.c", "arch/x86/oprofile/*.c", "livepatch/*.c")
ONLY_BUILT_IN = ("xenoprof_builtin.c", "frame_pointer.c")
TABLES = "xenoprof_unwind_tables"
# No name may be one that Xen or another patch has. This makes each look like a static of a file that they lack.
PREFIX = "xenoprof#"
NT_GNU_BUILD_ID = 3


def depends_assembly(build_id: str) -> str:
    """Xen takes a payload only if these notes have its own build-id."""
    octets = bytes.fromhex(build_id)
    return "".join(f"""
        .section .livepatch.{name}, "a", @progbits
        .balign 4
        .long 4, {len(octets)}, {NT_GNU_BUILD_ID}
        .asciz "GNU"
        .byte {", ".join(map(str, octets))}
""" for name in ("depends", "xen_depends"))


def tables_assembly(tables: list[tuple[str, range, list[tuple[int, Rule]]]]) -> str:
    """The structs of xen/livepatch/unwind.h, from each text's symbol, addresses and rows."""
    lines = [".section .rodata", ".balign 8", f".globl {TABLES}", f"{TABLES}:"]
    for number, (symbol, text, table) in enumerate(tables):
        lines += [f".quad {symbol}, .Lrules{number}", f".long {len(text)}, {len(table)}"]
    for number, (_, _, table) in enumerate(tables):
        lines.append(f".Lrules{number}:")
        lines += [f".long {start}; .short {rule.distance}; .byte {rule.kind:d}, {rule.saved_fp}"
                  for start, rule in table]
    return "\n".join(lines) + "\n"


class Payload:
    def __init__(self, tree: Tree, xen: Hypervisor, folder: Path) -> None:
        self.tree = tree
        self.xen = xen
        self.folder = folder
        self.sources = [path for pattern in SOURCES for path in sorted(OVERLAY.glob(pattern))
                        if path.name not in ONLY_BUILT_IN]
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "generated").mkdir(parents=True)

    def assemble(self, name: str, text: str) -> Path:
        run("as", "--noexecstack", "-o", self.folder / name, feed=text)
        return self.folder / name

    def link(self, name: str, objects: list[Path]) -> Path:
        run("ld", "-r", "-z", "noexecstack", "--build-id=sha1", "-T", LINKER_SCRIPT, "-o", self.folder / name, *objects)
        run("objcopy", "--strip-symbol=_GLOBAL_OFFSET_TABLE_", self.folder / name)
        return self.folder / name

    def make_detours(self) -> Path:
        detours = [plan_detour(self.xen, file, name) for file, name, is_detoured in borrowed_from(self.tree)
                   if is_detoured]
        (self.folder / "generated/xenoprof_detours.h").write_text(detour_header(detours))
        return self.assemble("detours.o", detour_assembly(detours))

    def compile(self) -> list[Path]:
        outputs = {source: self.folder / f"{source.parent.name}-{source.stem}.o" for source in self.sources}
        self.tree.compile_all(outputs, "-DCONFIG_PROFILER=1", f"-I{OVERLAY / 'include'}", f"-I{self.folder}",
                              f"-ffile-prefix-map={OVERLAY}/=", DUMP_FIELDS)
        return list(outputs.values())

    def check_code(self, objects: list[Path]) -> Linked:
        """The tables come from the code, so it is first linked with empty ones."""
        path = self.link("code.o", [*objects, self.assemble("no-tables.o", tables_assembly([]))])
        code = Object(path)
        safety.check_sections(code)
        safety.check_imports(code, self.xen)
        linked = Linked(path, self.xen, code)
        if self.tree.is_enabled("XEN_IBT"):
            safety.check_indirect_calls(linked, self.xen)
        return linked

    def make_tables(self, linked: Linked) -> Path:
        say("Deriving the rules that unwind Xen's stack")
        code = {**self.xen.code, **linked.code}
        rules = Deriver(code, {**self.xen.labels(), **linked.labels()}).derive()
        texts = {"_stext": self.xen.text, "xenoprof_text": linked.text}
        return self.assemble("tables.o", tables_assembly([(symbol, text, rows(code, rules, text))
                                                          for symbol, text in texts.items()]))

    def rename(self, path: Path, code: Object) -> None:
        """Each import gets the name that the patcher knows, and each of our own names the prefix."""
        names = {name: self.xen.get(name).name for name in code.imports()}
        names |= {symbol.name: PREFIX + symbol.name for symbol in code.symbols
                  if symbol.section and symbol.name and not symbol.name.startswith(".L")}
        run("objcopy", "--set-section-flags=.rodata=alloc,load,readonly,data,contents",
            *(f"--redefine-sym={old}={new}" for old, new in names.items()), path)

    def build(self, witnesses: Witnesses) -> bytes:
        witnesses.check_code(self.xen)
        say(f"Compiling the payload for {self.xen.path.name}")
        detours = self.make_detours()
        compiled = self.compile()
        objects = [*compiled, detours, self.assemble("depends.o", depends_assembly(self.xen.build_id))]
        linked = self.check_code(objects)
        fields = witnesses.check_fields(compiled, linked.object)
        say(f"The binary has all {fields} fields that the payload uses where the headers say")

        path = self.link("payload.o", [*objects, self.make_tables(linked)])
        self.rename(path, linked.object)
        content = path.read_bytes()
        if len(content) > safety.MAX_SIZE:
            raise Refusal(f"the payload has {len(content)} bytes, and Xen takes {safety.MAX_SIZE}")
        return content
