"""Debian's builds of Xen: the binaries, the configuration and the source of each, from the archive.

The host's own apt settings say where the archive is. Nothing is installed, and apt keeps its state in our folder.
"""
from __future__ import annotations

import getpass
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from common import Refusal, run, say
from hypervisor import read_build_id

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
HYPERVISOR_PACKAGE = r"^xen-hypervisor-[0-9.]+-amd64$"


class NoSource(Refusal):
    """A mirror may list a source package that it does not keep."""


@dataclass(frozen=True)
class Build:
    """One version of the package, unpacked."""
    version: str
    config: Path
    binaries: list[Path]  # xen-syms, which stands for xen.gz, and xen.efi


class Archive:
    def __init__(self, folder: Path) -> None:
        if not KEYRING.exists() or not shutil.which("apt-get"):
            raise Refusal("only on Debian can Xen's source be found unaided. Give --xen-src, --config and --xen.")
        self.folder = folder
        self.options = [f"-o={option}" for option in (
            f"Dir::Etc::sourcelist={folder}/sources.list", "Dir::Etc::sourceparts=-",
            f"Dir::State::lists={folder}/lists", f"Dir::Cache={folder}/cache", "Dir::State::status=/dev/null",
            f"APT::Sandbox::User={getpass.getuser()}", "Acquire::Retries=3", "Acquire::Languages=none")]
        for part in ("lists/partial", "cache/archives/partial"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        (folder / "sources.list").write_text(sources_list())
        say("Reading Debian's package lists")
        run("apt-get", *self.options, "update", "--error-on=any")

    def versions(self) -> list[tuple[str, str]]:
        """Each hypervisor package that it has, and its version; the newest of a package first."""
        packages = [line.split()[0] for line in
                    run("apt-cache", *self.options, "search", "--names-only", HYPERVISOR_PACKAGE).splitlines()]
        table = run("apt-cache", *self.options, "madison", *packages) if packages else ""
        return list(dict.fromkeys(re.findall(r"^ *(\S+) \| (\S+) \| .* Packages$", table, re.M)))

    def fetch_build(self, package: str, version: str) -> Build:
        say(f"Downloading {package} {version}")
        root = self.fresh_folder(version)
        run("apt-get", *self.options, "download", f"{package}={version}", f"{package}-dbg={version}", cwd=root)
        for deb in root.glob("*.deb"):
            run("dpkg-deb", "-x", deb, root)
        return Build(version, next(root.glob("boot/xen-*.config")),
                     [*root.glob("usr/lib/debug/boot/xen-syms-*-amd64"), *root.glob("boot/xen-*.efi")])

    def fetch_source(self, build: Build) -> Path:
        say(f"Downloading the source of xen {build.version}")
        root = self.fresh_folder(f"{build.version}-source")
        try:
            run("apt-get", *self.options, "--only-source", "source", f"xen={build.version}", cwd=root)
        except Refusal as failure:
            raise NoSource(f"the source of xen {build.version} cannot be had from apt's archive. Try another mirror, "
                           f"or give it with --xen-src. {failure}") from failure
        return next(path for path in root.iterdir() if path.is_dir())

    def fresh_folder(self, name: str) -> Path:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / name).mkdir()
        return self.folder / name

    def find(self, build_id: str) -> tuple[Build, Path]:
        """By the build-id alone: after an upgrade with no reboot, the installed Xen is not the one that runs."""
        versions = self.versions()
        for package, version in versions:
            build = self.fetch_build(package, version)
            for binary in build.binaries:
                if read_build_id(binary) == build_id:
                    return build, binary
        offered = ", ".join(version for _, version in versions) or "none"
        raise Refusal(f"no Xen in Debian's archive has the build-id {build_id} (it has {offered}). If this Xen is an "
                      "older one, get its source and its -dbg package from snapshot.debian.org. Then, or if it is "
                      "not Debian's, give --xen-src, --config and --xen.")


def sources_list() -> str:
    """The suites that this host gets Debian's packages from, with their sources."""
    targets = run("apt-get", "indextargets", "--format", "$(ORIGIN)|$(REPO_URI) $(RELEASE)",
                  "Identifier: Packages", "Component: main")
    suites = dict.fromkeys(re.findall(r"^Debian\|(.*)$", targets, re.M))
    if not suites:
        raise Refusal("apt knows no archive of Debian's. Run apt-get update, or give --xen-src, --config and --xen.")
    return "".join(f"{kind} [signed-by={KEYRING}] {suite} main\n" for suite in suites for kind in ("deb", "deb-src"))
