"""One of the rig's builds of Xen, as the live patch's builder sees it."""
import os
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(TOP / "scripts/livepatch"))

from hypervisor import Hypervisor  # noqa: E402
from tree import Tree  # noqa: E402


def open_xen(flavour, work):
    folder = TOP / f"build/rig/xen-{flavour}"
    kind, *release = flavour.partition("_")
    suffix = "".join(release)
    if kind != "bare":
        os.environ["PATH"] = f"{TOP}/build/debian/xen-stock{suffix}/compilers:{os.environ['PATH']}"
    tree = Tree(TOP / f"build/debian/xen{suffix}/src", folder / "xen.config", work)
    return tree, Hypervisor(folder / ("xen" if kind == "efi" else "xen-syms"), tree)
