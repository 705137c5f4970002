"""ELF files: the sections, symbols and relocations of a relocatable one, and the build-id of any."""
from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from common import Refusal

R_X86_64_64, R_X86_64_PC32, R_X86_64_PLT32 = 1, 2, 4
SHF_ALLOC = 2


@dataclass(frozen=True)
class Symbol:
    name: str
    kind: str  # STT_FUNC, STT_OBJECT and so on
    is_local: bool
    section: str  # "" if it is not defined in one
    value: int
    size: int
    is_import: bool


@dataclass(frozen=True)
class Relocation:
    offset: int
    kind: int
    symbol: Symbol
    addend: int

    @property
    def size(self) -> int:
        return 8 if self.kind == R_X86_64_64 else 4


def elf_build_ids(path: Path) -> list[str]:
    """Of any ELF file; there is one at most."""
    try:
        with path.open("rb") as file:
            return [note["n_desc"] for section in ELFFile(file).iter_sections("SHT_NOTE")
                    for note in section.iter_notes() if note["n_type"] == "NT_GNU_BUILD_ID"]
    except ELFError as error:
        raise Refusal(f"{path} is damaged or cut short: {error}") from error


class Object:
    def __init__(self, path: Path) -> None:
        self.contents: dict[str, bytes] = {}  # of the sections that are loaded, and not empty
        self.relocations: dict[str, list[Relocation]] = defaultdict(list)  # by the section that they change
        with path.open("rb") as file:
            elf = ELFFile(file)
            sections = list(elf.iter_sections())
            names = dict(enumerate(section.name for section in sections))
            self.symbols = [
                Symbol(symbol.name, symbol["st_info"]["type"], symbol["st_info"]["bind"] == "STB_LOCAL",
                       names.get(symbol["st_shndx"], ""), symbol["st_value"], symbol["st_size"],
                       symbol["st_shndx"] == "SHN_UNDEF" and bool(symbol.name))
                for symbol in elf.get_section_by_name(".symtab").iter_symbols()]
            for section in sections:
                if section["sh_flags"] & SHF_ALLOC and section["sh_size"]:
                    self.contents[section.name] = section.data()
                elif section["sh_type"] == "SHT_RELA" and sections[section["sh_info"]]["sh_flags"] & SHF_ALLOC:
                    self.relocations[names[section["sh_info"]]] = [
                        Relocation(entry["r_offset"], entry["r_info_type"], self.symbols[entry["r_info_sym"]],
                                   entry["r_addend"])
                        for entry in section.iter_relocations()]

    def functions(self) -> list[Symbol]:
        return [symbol for symbol in self.symbols if symbol.kind == "STT_FUNC" and symbol.section]

    def imports(self) -> list[str]:
        return [symbol.name for symbol in self.symbols if symbol.is_import]
