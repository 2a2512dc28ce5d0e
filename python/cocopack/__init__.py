"""Detection annotations that any number of processes share through one mapped file.

pack = cocopack.open("train.cpk")
boxes, labels = pack[0].boxes, pack[0].category_ids
"""

from importlib import import_module as _import_module

from ._coco import COCO, LVIS
from ._compiler.build import BuildError, build
from ._compiler.locate import open
from ._compiler.write import write
from ._format import native as _native
from ._format.file import PackError
from ._reader.pack import Pack
from ._reader.sample import Sample
from ._reader.table import Table
from ._version import __version__ as __version__

__all__ = [
    "COCO",
    "LVIS",
    "BuildError",
    "Pack",
    "PackError",
    "Sample",
    "Table",
    "build",
    "native",
    "open",
    "write",
]

# Whether records are decoded by the compiled module. It is for reading: COCOPACK_PURE=1 sets it.
native: bool = _native.extension is not None


def __getattr__(name: str) -> object:
    """Import a subpackage when it is first named."""
    if name not in ("adapters", "evaluation", "gpu"):
        raise AttributeError(f"module 'cocopack' has no attribute {name!r}")
    return _import_module(f"cocopack.{name}")
