"""Finds the file to map: the pack itself, that of a source, or this node's copy."""

from __future__ import annotations

import contextlib
import inspect
import os
import re
import warnings
from typing import Any, Iterable

from . import _command
from ._build import Path, build, listed
from ._file import File, PackError, starts_as_pack

# These do not change what a pack holds.
_HARMLESS_OPTIONS = ("threads", "quiet")


def is_pack(path: Path) -> bool:
    """Tell a pack, even a damaged one, from a source."""
    path = os.fsdecode(path)
    return starts_as_pack(path) or (path.lower().endswith(".cpk") and not os.path.isdir(path))


def open_file(source: Path | Iterable[Path], options: dict[str, Any]) -> File:
    # Not abspath, which misreads ".." after a symbolic link.
    paths = [
        p if os.path.isabs(p) or not p else os.path.join(os.getcwd(), p) for p in listed(source)
    ]
    packs = [path for path in paths if is_pack(path)]
    given = [name for name, value in options.items() if value and name not in _HARMLESS_OPTIONS]
    if len(paths) != 1 or not packs:
        path = str(build(paths, cache=True, **options))
    elif given:
        inspect.signature(build).bind(paths, **options)  # to name an unknown one
        raise TypeError(f"{given[0]}= is for reading a source, and {packs[0]} is a pack")
    else:
        path = packs[0]
    return _local(_in_use(File(path)))


def reopen_file(path: str, content_id: bytes) -> File:
    try:
        file = _existing_copy(path, content_id) or _local(_in_use(File(path)))
    except FileNotFoundError as error:
        cause = "a pickled pack is only its path, and the pack is not there now"
        raise FileNotFoundError(error.errno, cause, path) from None
    if file.content_id != content_id:
        raise PackError(
            f"{path}: the pack was rebuilt with other content after it was opened, so this "
            "process would read other data than the one that started it; start the job again"
        )
    return file


def _in_use(file: File) -> File:
    """Keep `cocopack cache --prune` from a cached pack that is opened by its own path."""
    if re.fullmatch(r"[0-9a-f]{32}\.cpk", os.path.basename(file.path)):
        with contextlib.suppress(OSError):
            os.utime(os.path.splitext(file.path)[0] + ".used")
    return file


def _local(file: File) -> File:
    if not os.environ.get("COCOPACK_LOCAL"):
        return file
    copy: File | None
    try:
        copy = File(_command.run(["_local-copy", "--", file.path], PackError).path, file.path)
    except _command.MissingCommandError:
        copy = _existing_copy(file.path, file.content_id)
    if copy is None:
        message = f"{file.path} is not copied to COCOPACK_LOCAL: that takes the cocopack command"
        warnings.warn(message, stacklevel=4)
        return file
    file.bytes.close()
    return copy


def _existing_copy(origin: str, content_id: bytes) -> File | None:
    folder = os.environ.get("COCOPACK_LOCAL")
    if folder:
        with contextlib.suppress(OSError, PackError):
            return _in_use(File(os.path.join(folder, content_id.hex() + ".cpk"), origin))
    return None
