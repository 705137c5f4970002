"""What all parts of the build share: the way to refuse, and to run a tool."""
from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent.parent
OVERLAY = SCRIPTS.parent / "xen"

# Xen's makefiles would take these up, and the code would then differ from the binary's.
FOREIGN_SETTINGS = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "CFLAGS", "CPPFLAGS", "LDFLAGS")


class Refusal(Exception):
    """No payload is made. The text gives the cause and the way out."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path | None = None, feed: str = "") -> str:
    """Return the output of a command that must succeed."""
    environment = {name: value for name, value in os.environ.items() if name not in FOREIGN_SETTINGS}
    try:
        done = subprocess.run(command, cwd=cwd, env={**environment, "LC_ALL": "C"}, input=feed,
                              capture_output=True, text=True, errors="replace")
    except FileNotFoundError as error:
        raise Refusal(f"{command[0]} is not installed; docs/live-patch.md lists what a build needs") from error
    if done.returncode:
        last_lines = "\n".join((done.stderr or done.stdout).splitlines()[-15:])
        raise Refusal(f"{Path(command[0]).name} failed:\n{last_lines}")
    return done.stdout


def some_of(names: list[str], most: int = 5) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
