"""A copy of Xen's source with one configuration: its headers, its compiler and its flags."""
from __future__ import annotations

import os
import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import SCRIPTS, Refusal, run, say, some_of

HERE = Path(__file__).resolve().parent
BUILT_FILES = shutil.ignore_patterns("*.o", "*.a", ".*.cmd", ".*.d", ".*.d2", "xen-syms*", "xen.gz", "xen.efi*", ".git")
# The hooks rely on how these behave, which no comparison of code can prove.
OLDEST, NEWEST = (4, 17), (4, 20)
NEEDED = {
    "LIVEPATCH": "cannot be patched live. Use --source poll, or build the extension in (docs/install.md)",
    "X86": "is not for x86, where alone xenoprof runs as a live patch",
    "PV": "runs no PV guests, and xenoprof needs both kinds",
    "HVM": "runs no HVM guests, and xenoprof needs both kinds",
}


def read_config(path: Path) -> dict[str, str]:
    """The options that are set. Like Xen, it takes a file that has been through an editor on Windows."""
    content = path.read_bytes()
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    lines = [line.strip() for line in content.decode(encoding, "replace").splitlines()]
    options = {match[1]: match[2] for line in lines if (match := re.fullmatch(r"CONFIG_(\w+)=(.*)", line))}
    if not options:
        raise Refusal(f"{path} is not a .config of Xen's: it sets no option")
    unset = {match[1]: "n" for line in lines if (match := re.fullmatch(r"# CONFIG_(\w+) is not set", line))}
    return {**unset, **options}


def check_config(options: dict[str, str]) -> None:
    for option, consequence in NEEDED.items():
        if options.get(option) != "y":
            raise Refusal(f"this Xen was built without CONFIG_{option}, so it {consequence}")
    if options.get("PROFILER") == "y":
        raise Refusal("this Xen has the extension built in, and needs no live patch")


def find_top(source: Path) -> Path:
    """Take the top of a Xen tree, or its xen/ directory."""
    for top in (source, source.resolve().parent):
        if (top / "xen/common/domain.c").exists() and (top / "Config.mk").exists():
            return top
    raise Refusal(f"{source} is not a Xen source tree: it needs xen/common/domain.c and Config.mk")


def check_release(top: Path) -> None:
    numbers = re.findall(r"^export XEN_(?:SUB)?VERSION *= *(\d+)", (top / "xen/Makefile").read_text(), re.M)
    if not OLDEST <= tuple(map(int, numbers)) <= NEWEST:
        raise Refusal(f"this is Xen {'.'.join(numbers)}, and the live patch fits {OLDEST[0]}.{OLDEST[1]} to "
                      f"{NEWEST[0]}.{NEWEST[1]}. Use --source poll, or build the extension in (docs/install.md).")


class Tree:
    """The user's tree is only read. work is ours, and what an earlier build left there is used again."""

    def __init__(self, source: Path, config: Path, work: Path) -> None:
        self.options = read_config(config)
        check_config(self.options)
        self.work = work
        self.root = work / "source/xen"
        text = "".join(f"CONFIG_{name}={value}\n" for name, value in self.options.items())
        stamp = work / "configured"
        if not stamp.exists() or stamp.read_text() != f"{source}\n{text}":
            top = find_top(source)
            check_release(top)
            self.copy(top)
            self.configure(text)
            stamp.write_text(f"{source}\n{text}")
        self.command = shlex.split((self.root / "compile-command").read_text())

    def copy(self, top: Path) -> None:
        shutil.rmtree(self.root.parent, ignore_errors=True)
        shutil.copytree(top / "xen", self.root, symlinks=True, ignore=BUILT_FILES)
        shutil.copytree(top / "config", self.root.parent / "config")
        shutil.copy(top / "Config.mk", self.root.parent)

    def configure(self, text: str) -> None:
        say("Making Xen's headers")
        (self.root / ".config").write_text(text)
        run("make", "-s", "olddefconfig", cwd=self.root)
        now = read_config(self.root / ".config")
        changed = [f"CONFIG_{name}" for name, value in self.options.items()
                   if value in ("y", "n") and now.get(name, "n") != value]
        if changed:
            raise Refusal(f"this source and compiler change the configuration, in {some_of(changed)}. "
                          "Give the source that Xen was built from, and name its compiler in CC.")
        run("make", "-s", f"-j{os.cpu_count()}", "-f", "Makefile", "-f", HERE / "headers.mk", "payload-headers",
            cwd=self.root)
        (self.root / "include/xen/xenoprof_tree.h").write_text(run(SCRIPTS / "xen-patch", "--features", self.root))

    def is_enabled(self, option: str) -> bool:
        return self.options.get(option) == "y"

    def compile(self, source: Path, output: Path, *flags: str) -> Path:
        """Compile as Xen's own files were."""
        output.parent.mkdir(parents=True, exist_ok=True)
        run(*self.command, *flags, "-c", source, "-o", output, cwd=self.root)
        return output

    def compile_all(self, outputs: dict[Path, Path], *flags: str) -> None:
        """outputs has the object for each source."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda source: self.compile(source, outputs[source], *flags), outputs))
