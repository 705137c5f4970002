"""The statics and functions of Xen's that xen/livepatch/borrowed.h declares, and the proof of their types."""
from __future__ import annotations

import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from common import OVERLAY, Refusal, run, some_of
from tree import Tree

HEADER = OVERLAY / "livepatch/borrowed.h"
DECLARATION = re.compile(r'XEN_(STATIC|ORIGINAL)\(\s*"(\S+)",\s*(\w+)\)')
# Functions that only a Xen with this option has.
OPTIONAL = {"do_entry_int82": "PV32"}


class Borrowed(NamedTuple):
    file: str
    name: str
    is_detoured: bool

    @property
    def our_name(self) -> str:
        return f"original_{self.name}" if self.is_detoured else f"xen_{self.name}"


def borrowed_from(tree: Tree) -> list[Borrowed]:
    return [Borrowed(file, name, kind == "ORIGINAL")
            for kind, file, name in DECLARATION.findall(HEADER.read_text())
            if name not in OPTIONAL or tree.is_enabled(OPTIONAL[name])]


def agrees_with(tree: Tree, file: str, things: list[Borrowed]) -> bool:
    assertions = [f'_Static_assert(__builtin_types_compatible_p(typeof({thing.name}), typeof({thing.our_name})), "");\n'
                  for thing in things]
    try:
        run(*tree.command, "-w", "-fsyntax-only", "-include", file, "-include", HEADER, "-xc", "-",
            cwd=tree.root, feed="".join(assertions))
    except Refusal:
        return False
    return True


def check_types(tree: Tree) -> None:
    """The patcher joins symbols by name alone."""
    things = borrowed_from(tree)
    by_file = {file: [thing for thing in things if thing.file == file] for file, _, _ in things}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda file: agrees_with(tree, file, by_file[file]), by_file))
    doubtful = [thing.name for file, agrees in zip(by_file, verdicts) if not agrees for thing in by_file[file]]
    if doubtful:
        raise Refusal(f"this Xen lacks, or gives another type to, one of: {some_of(doubtful)}. "
                      "Build the extension into this Xen instead (docs/install.md).")
