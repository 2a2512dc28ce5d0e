"""Loads the compiled _native.c, if it is there and fits, and makes decoders with it."""

from __future__ import annotations

import importlib
import os
import sys
import zlib
from pathlib import Path
from typing import Any

from .._version import __version__
from .file import Column
from .pure import Child, Decoder
from .schema import ColumnKind as Kind

_SOURCE = Path(__file__).with_name("_native.c")
# An install that could not compile it leaves the reason here, since pip hides what a build prints.
_EXCUSE = Path(__file__).with_name("_native.txt")


def _load() -> Any:
    """Return the compiled module, or None."""
    if os.environ.get("COCOPACK_PURE", "") not in ("", "0"):
        return None
    # Other Pythons lack the stable ABI, and a free-threaded one would crash on it.
    if sys.implementation.name != "cpython" or "t" in getattr(sys, "abiflags", ""):
        return None
    try:
        module = importlib.import_module("._native", __package__)
    except ModuleNotFoundError:
        if _EXCUSE.is_file():
            _tell(f"it was not compiled at install: {_EXCUSE.read_text('utf-8')}")
        return None
    except ImportError as error:
        _tell(f"it cannot be loaded: {error}")
        return None
    if _is_stale(module):
        _tell(f"{module.__file__} was compiled from another version")
        return None
    return module


def _is_stale(module: Any) -> bool:
    if getattr(module, "version", None) != __version__:
        return True
    # In a checkout the source changes while the version does not. Bundlers leave the source out.
    return _SOURCE.is_file() and module.source_crc != str(zlib.crc32(_SOURCE.read_bytes()))


def _tell(reason: str) -> None:
    """Say why there is no native decoder. A warning could be made an error, and stop the import."""
    if sys.stderr is not None:
        sys.stderr.write(
            f"cocopack: records are read without the native decoder, and so more slowly: {reason}. "
            "Install cocopack again, with a C compiler, or set COCOPACK_PURE=1 to hide this.\n"
        )


extension = _load()


def decoder(column: Column, children: list[Child]) -> Decoder:
    """Return the decoder of a column that decode.py has checked."""
    kind = column.kind
    parts: dict[str, Any] = {}
    if kind in (Kind.Bool, Kind.Integer, Kind.Float, Kind.Number, Kind.String, Kind.Bytes):
        parts["values"] = column.values
    if kind in (Kind.String, Kind.Bytes, Kind.List, Kind.Tuple, Kind.Map):
        parts["offsets"] = column.offsets
    if kind in (Kind.List, Kind.Tuple) and column.offsets is None:
        parts["width"] = column.width
    if kind in (Kind.Float, Kind.Number):
        parts["decimals"] = column.decimals
    if kind == Kind.Number:
        parts["integers"] = column.integers
    made: Decoder = extension.Decoder(kind, column.count, children=tuple(children), **parts)
    return made
