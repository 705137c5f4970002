#!/usr/bin/python3 -B
"""Make xenoprof's live patch for one build of Xen. "xenoprof livepatch build" runs this, and has the manual.

With --all-of-debian, make one for each Xen in Debian's archive instead, for the package.
"""
from __future__ import annotations

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

from archive import Archive, NoSource
from common import Refusal, say
from hypervisor import Hypervisor, read_build_id
from layout import Witnesses
from payload import Payload
from tree import Tree

STORE = Path("/var/lib/xenoprof/livepatch")


def absolute(text: str) -> Path:
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--xen", type=absolute)
    target.add_argument("--build-id", help="of a Xen in Debian's archive")
    target.add_argument("--all-of-debian", action="store_true")
    for option in ("--xen-src", "--config"):
        parser.add_argument(option, type=absolute)
    parser.add_argument("--output", type=lambda text: absolute("/dev/stdout" if text == "-" else text))
    parser.add_argument("--store", type=Path, default=STORE, help="where a payload goes, by its Xen's build-id")
    parser.add_argument("--work", type=Path, help="keep what is made on the way here, and use it again")
    return parser.parse_args()


def is_written_through(output: Path) -> bool:
    """A device, a pipe or an open descriptor cannot be replaced by another file."""
    if output.parent.resolve().is_relative_to("/proc") or (output.exists() and not output.is_file()):
        return True
    return output.is_symlink() and is_written_through(output.parent / output.readlink())


def check_writable(output: Path, *inputs: Path | None) -> None:
    """Before minutes are spent."""
    if output.is_dir():
        raise Refusal(f"cannot write {output}: it is a directory")
    if output.exists() and any(path and path.exists() and path.samefile(output) for path in inputs):
        raise Refusal(f"writing {output} would destroy an input of this command. Name another file.")
    if not is_written_through(output) and not os.access(output.resolve().parent, os.W_OK):
        raise Refusal(f"cannot write in {output.resolve().parent}. Choose another place with -o, or run as root.")


def save(content: bytes, output: Path) -> None:
    """A failure leaves any earlier payload as it was."""
    if is_written_through(output):
        with output.open("ab") as stream:
            stream.write(content)
        return
    output = output.resolve()
    partial = output.with_name(output.name + ".partial")
    try:
        partial.write_bytes(content)
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)
    say(f"The live patch is in {output}")


def place_in(store: Path, build_id: str) -> Path:
    try:
        store.mkdir(parents=True, exist_ok=True)
    except PermissionError as error:
        raise Refusal(f"cannot make {store}. Choose another place with -o, or run as root.") from error
    return store / f"{build_id}.livepatch"


def build_one(arguments: argparse.Namespace, work: Path) -> None:
    source, config, binary = arguments.xen_src, arguments.config, arguments.xen
    build_id = read_build_id(binary) if binary else arguments.build_id
    output = arguments.output or place_in(arguments.store, build_id)
    check_writable(output, config, binary)
    if not (source and config and binary):
        archive = Archive(work / "debian")
        build, found = archive.find(build_id)
        source, config, binary = source or archive.fetch_source(build), config or build.config, binary or found

    tree = Tree(source, config, work)
    xen = Hypervisor(binary, tree)
    save(Payload(tree, xen, work / "payload").build(Witnesses(tree)), output)


def build_all_of_debian(store: Path, work: Path) -> None:
    """A Xen whose source the archive does not keep gets none."""
    archive = Archive(work / "debian")
    store.mkdir(parents=True, exist_ok=True)
    for package, version in archive.versions():
        build = archive.fetch_build(package, version)
        try:
            tree = Tree(archive.fetch_source(build), build.config, work)
        except NoSource as cause:
            say(f"There will be no live patch for {package} {version}: {cause}")
            continue
        witnesses = Witnesses(tree)
        for binary in build.binaries:
            xen = Hypervisor(binary, tree)
            save(Payload(tree, xen, work / "payload").build(witnesses), place_in(store, xen.build_id))


def main() -> None:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="xenoprof-") as temporary:
            work = (arguments.work or Path(temporary)).absolute()
            if arguments.all_of_debian:
                build_all_of_debian(arguments.store, work)
            else:
                build_one(arguments, work)
    except Refusal as refusal:
        sys.exit(f"xenoprof: {refusal}")
    except OSError as error:
        sys.exit(f"xenoprof: {error.filename or 'the build failed'}: {error.strerror or error}")
    except KeyboardInterrupt:
        sys.exit("xenoprof: interrupted; no live patch was made")


if __name__ == "__main__":
    main()
