#!/usr/bin/python3 -B
"""make_patches.py FLAVOUR: build the live patches of the tests for that Xen, into build/rig/xen-FLAVOUR/patches."""
import sys
from pathlib import Path

from rig_xen import TOP, open_xen
from common import run
from layout import Witnesses
from objects import Object
from payload import Payload, depends_assembly

HERE = Path(__file__).resolve().parent


def make_foreign(payload, name, output):
    """A patch that is not xenoprof's."""
    code = payload.tree.compile(HERE / f"{name}.c", payload.folder / f"{name}.o")
    depends = payload.assemble("depends.o", depends_assembly(payload.xen.build_id))
    path = payload.link(f"{name}.livepatch", [code, depends])
    renames = [f"--redefine-sym={wanted}={payload.xen.get(wanted).name}" for wanted in Object(path).imports()]
    run("objcopy", f"--redefine-sym=xenoprof_text={name}_text", *renames, path, output / path.name)


def main(flavour):
    output = TOP / f"build/rig/xen-{flavour}/patches"
    output.mkdir(exist_ok=True)
    tree, xen = open_xen(flavour, TOP / f"build/payload-{flavour}")
    payload = Payload(tree, xen, tree.work / "patches")
    for name in ("vendor", "clash", "digest", "stuck"):
        make_foreign(payload, name, output)
    ours = (TOP / f"build/rig/xen-{flavour}/livepatch/{xen.build_id}.livepatch").read_bytes()
    build_id = bytes.fromhex(xen.build_id)
    (output / "other-build.livepatch").write_bytes(ours.replace(build_id, build_id[::-1]))
    if tree.is_enabled("FRAME_POINTER"):
        payload.sources = [HERE / "two_walks.c" if path.name == "unwind.c" else path for path in payload.sources]
        (output / "two-walks.livepatch").write_bytes(payload.build(Witnesses(tree)))


main(*sys.argv[1:])
