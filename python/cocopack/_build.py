"""Runs the compiler, which is the cocopack command."""

from __future__ import annotations

import contextlib
import os
import pickle
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from typing import IO, Any, Callable, Iterable, Union

Path = Union[str, "os.PathLike[str]"]


class BuildError(ValueError):
    """A source cannot be compiled. The message is the compiler's own."""

    __module__ = "cocopack"


def build(
    source: Path | Iterable[Path],
    output: Path | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    split: Path | None = None,
    classes: Path | None = None,
    voc_one_based: bool = False,
    vg: Path | None = None,
    occupancy: Path | None = None,
    threads: int | None = None,
    quiet: bool = True,
) -> None:
    """Run `cocopack build`, with its flags as keywords. VOC takes a list of sources.

    With quiet=False, the summary goes to sys.stderr.
    """
    sources = [source] if isinstance(source, (str, bytes, os.PathLike)) else source
    values = {
        "output": output,
        "format": format,
        "encoding": encoding,
        "split": split,
        "classes": classes,
        "vg": vg,
        "occupancy": occupancy,
        "threads": None if threads is None else str(threads),
    }
    flags = [f"--{name}={os.fsdecode(v)}" for name, v in values.items() if v is not None]
    flags += ["--voc-one-based"] * bool(voc_one_based)
    summary = _run([*flags, "--", *map(os.fsdecode, sources)])
    if not quiet:
        sys.stderr.write(summary)


def write(records: Iterable[Any], output: Path) -> None:
    """Write plain values and numpy arrays as a pack whose items they are.

    numpy scalars come back as Python's. Any other type raises BuildError, which names its
    place, and leaves an existing output as it was.
    """
    if isinstance(records, (dict, str, bytes)):
        raise TypeError(f"write takes a list of records, not a {type(records).__name__}")
    rows = records if type(records) is list else list(records)

    def feed(pipe: IO[bytes]) -> None:
        try:
            pickle.dump(rows, pipe, protocol=5)
        except BrokenPipeError:
            raise
        except Exception as error:
            place, value = _unpicklable("records", rows)
            raise BuildError(
                f"{place}: found a {type(value).__name__}, which a pack cannot hold ({error})"
            ) from error

    try:
        _run(["--format=records", f"--output={os.fsdecode(output)}", "-"], feed)
    except BuildError as error:
        error.args = (str(error).replace("standard input: ", "", 1),)
        raise


def _unpicklable(place: str, value: Any) -> tuple[str, Any]:
    """Descend to the innermost value that pickle refuses."""
    for _ in range(128):  # deeper ones are refused for that
        members: Iterable[tuple[str, Any]] = ()
        if type(value) is dict:
            members = [(f".{key}", part) for key in value for part in (key, value[key])]
        elif type(value) in (list, tuple):
            members = ((f"[{i}]", item) for i, item in enumerate(value))
        culprit = next((member for member in members if not _pickles(member[1])), None)
        if culprit is None:
            break
        place, value = place + culprit[0], culprit[1]
    return place, value


def _pickles(value: Any) -> bool:
    try:
        pickle.dumps(value, protocol=5)
    except Exception:
        return False
    return True


def _run(arguments: list[str], feed: Callable[[IO[bytes]], None] | None = None) -> str:
    """Run a build and return what it said."""
    command = [_command(), "build", *arguments]
    with tempfile.TemporaryFile() as messages:
        stdin = subprocess.PIPE if feed else None
        process = subprocess.Popen(command, stdin=stdin, stderr=messages)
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
        messages.seek(0)
        said = messages.read().decode(errors="replace")
    if process.returncode != 0:
        cause = said.replace("cocopack: ", "", 1).replace("See `cocopack --help`.", "").strip()
        raise BuildError(cause or f"the compiler ended with code {process.returncode}")
    return said


def _command() -> str:
    """Look beside this Python first: a job may run it without activating its environment."""
    user_scripts = os.path.join(site.getuserbase(), "bin")
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", ""), user_scripts]
    found = shutil.which("cocopack", path=os.pathsep.join(filter(None, folders)))
    if found is None:
        raise FileNotFoundError(
            "the cocopack command was not found; a reader-only install opens packs "
            "but cannot build them, so install a wheel, or install from source with Go"
        )
    return found
