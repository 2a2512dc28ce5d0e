"""Runs the cocopack command, which does all parsing, locking and caching."""

from __future__ import annotations

import contextlib
import os
import shutil
import site
import subprocess
import sysconfig
import tempfile
from typing import IO, Callable, NamedTuple


class Output(NamedTuple):
    path: str  # what it printed, if anything
    messages: str


def run(
    arguments: list[str], failure: type[Exception], feed: Callable[[IO[bytes]], None] | None = None
) -> Output:
    """Run the command, and raise failure with its own message if it fails."""
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as messages:
        stdin = subprocess.PIPE if feed else None
        process = subprocess.Popen(
            [find(), *arguments], stdin=stdin, stdout=printed, stderr=messages
        )
        try:
            if feed and process.stdin:
                with contextlib.suppress(BrokenPipeError):  # the compiler says why it left
                    feed(process.stdin)
                    process.stdin.close()
            process.wait()
        finally:
            process.terminate()  # if an exception left it running; it removes its files
            if process.stdin:
                with contextlib.suppress(BrokenPipeError):
                    process.stdin.close()
            process.wait()
        printed.seek(0)
        messages.seek(0)
        path, said = os.fsdecode(printed.read()[:-1]), messages.read().decode(errors="replace")
    if process.returncode != 0:
        cause = said.replace("cocopack: ", "", 1).replace("See `cocopack --help`.", "").strip()
        raise failure(cause or f"the compiler ended with code {process.returncode}")
    return Output(path, said)


class MissingCommandError(FileNotFoundError):
    """The install is reader-only."""


def find() -> str:
    """Look beside this Python first: a job may run it without activating its environment."""
    user_scripts = os.path.join(site.getuserbase(), "bin")
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", ""), user_scripts]
    found = shutil.which("cocopack", path=os.pathsep.join(filter(None, folders)))
    if found is None:
        raise MissingCommandError(
            "the cocopack command was not found; a reader-only install opens packs "
            "but cannot build them, so install a wheel, or install from source with Go"
        )
    return found
