"""The mapped file, its directory and its tree of columns."""

from __future__ import annotations

import contextlib
import mmap
import os
import stat
import struct
import sys
import zlib
from functools import cached_property
from typing import TYPE_CHECKING, Any, Iterator

import numpy as np

from . import schema
from .schema import ColumnKind as Kind

if TYPE_CHECKING:
    from numpy.typing import NDArray

VERSION = 2
_KINDS = ("records", "coco", "voc", "embodiedscan", "yolo")  # by the schema's PackKind
_VALUES_PER_BYTE = 8
_MAX_DEPTH = 2 * 128 + 1  # of columns: each level of nesting, and the last, may be a union
_NO_PARENT = -1
# The struct and numpy code of each Element. Bits are read as bytes.
_CODES = "BbHhIiQqdB"
# What FlatBuffers, struct and numpy raise when offsets or types make no sense.
MALFORMED = (struct.error, LookupError, AttributeError, TypeError, ValueError, ArithmeticError)


class PackError(ValueError):
    """The file is not a pack, is damaged, or needs a newer cocopack."""

    __module__ = "cocopack"


class File:
    """A pack's bytes. They stay mapped while this or any view of them lives.

    It keeps no Column, since each refers to it: a cycle would delay the unmapping.
    """

    def __init__(self, path: str) -> None:
        if sys.byteorder != "little":
            raise PackError("packs can be read on little-endian machines only")
        self.path = path
        self.bytes = _map(path)
        with self.blamed("its directory is cut short or malformed"):
            self._read_directory(self._checked_directory())

    def damaged(self, cause: str = "its data does not hold together") -> PackError:
        return PackError(f"{self.path}: the pack is damaged: {cause}; build or copy it again")

    @contextlib.contextmanager
    def blamed(self, *cause: str) -> Iterator[None]:
        """Turn MALFORMED into PackError. Code that runs for each sample does so itself, sooner."""
        try:
            yield
        except PackError:
            raise
        except MALFORMED:
            raise self.damaged(*cause) from None

    def _checked_directory(self) -> bytes:
        root = schema.Pack.GetRootAs(self.bytes)
        version = root.Version()
        if version > VERSION:
            raise PackError(
                f"{self.path}: the pack is from a newer cocopack (format version {version}; "
                f"this one reads up to {VERSION}); upgrade cocopack"
            )
        size = root.FileLength()
        if len(self.bytes) < size:
            raise self.damaged(f"it is truncated to {len(self.bytes)} of its {size} bytes")
        if len(self.bytes) > size:
            raise self.damaged(f"it has {len(self.bytes)} bytes instead of {size}")
        directory = self.bytes[: root.DirectoryLength()]
        (checksum,) = struct.unpack_from("<I", self.bytes, root.DirectoryLength())
        if version == 0 or zlib.crc32(directory) != checksum:
            raise self.damaged("its directory fails its checksum")
        return directory

    def _read_directory(self, directory: bytes) -> None:
        root = schema.Pack.GetRootAs(directory)
        self._root = root
        self._buffers = [root.Buffers(i) for i in range(root.BuffersLength())]
        self._extents = [(buffer.Offset(), buffer.Length()) for buffer in self._buffers]
        if any(offset + length > len(self.bytes) for offset, length in self._extents):
            raise self.damaged("a buffer lies outside the file")
        self.kind = _KINDS[root.Kind()]
        check(self.kind != "yolo" or root.Version() >= 2)
        self.content_id: bytes = root.ContentIdAsNumpy().tobytes()
        self.index = root.Index()
        self.keys = root.Keys()
        if (self.index is not None) != (self.kind in ("coco", "voc", "yolo")):
            raise self.damaged("its index does not fit its kind")

        self._column_count = root.ColumnsLength()
        self._owners: dict[int, tuple[int, int]] = {}
        tables = [root.Tables(i) for i in range(root.TablesLength())]
        self._table_columns = {table.Name().decode(): table.Column() for table in tables}
        self.source_tables = [table.Name().decode() for table in tables if not table.Side()]

    def document(self) -> Column:
        """Return the column whose one value is the source, less its tables."""
        return self.column(0, owner=(_NO_PARENT, -1), depth=0)

    def tables(self) -> dict[str, Column]:
        """Return the column of each table's items, by the table's name."""
        return {
            name: self.column(position, owner=(_NO_PARENT, i), depth=0)
            for i, (name, position) in enumerate(self._table_columns.items())
        }

    def column(self, position: int, owner: tuple[int, int], depth: int) -> Column:
        """Return a column for its owner, which is a parent's position and a child's number."""
        check(position < self._column_count)
        check(depth <= _MAX_DEPTH)
        # With two owners for a column, a small damaged file could describe a huge tree.
        first_owner = self._owners.setdefault(position, owner)
        check(first_owner == owner)
        return Column(self, position, depth, self._root.Columns(position))

    def view(self, buffer: int, count: int | None = None) -> memoryview:
        """Return a buffer's elements. A memoryview's short slices are quicker than numpy's."""
        check(buffer >= 0)
        offset, length = self._extents[buffer]
        code: Any = _CODES[self._buffers[buffer].Element()]
        view: memoryview = memoryview(self.bytes)[offset : offset + length].cast(code)
        check(count is None or len(view) == count)
        return view

    def positions(self, buffer: int, count: int | None = None) -> memoryview:
        """Return a buffer of offsets or row numbers."""
        view = self.view(buffer, count)
        check(view.format in "IQ")
        return view


class Column:
    """A node of the column tree. Its parts are read when first asked for."""

    def __init__(self, file: File, position: int, depth: int, stored: Any) -> None:
        self.file = file
        self.stored = stored  # the schema's Column
        self._position = position
        self._depth = depth
        self.kind: int = stored.Kind()
        self.count: int = stored.Count()
        check(self.count <= len(file.bytes) * _VALUES_PER_BYTE)

    @cached_property
    def children(self) -> list[Column]:
        stored = self.stored
        positions = stored.ChildrenAsNumpy().tolist() if stored.ChildrenLength() else []
        return [
            self.file.column(at, (self._position, i), self._depth + 1)
            for i, at in enumerate(positions)
        ]

    @cached_property
    def fields(self) -> dict[str, Column]:
        """The children of a record by key. Other kinds have none."""
        if self.kind != Kind.Record:
            return {}
        return {sys.intern(child.stored.Name().decode()): child for child in self.children}

    @cached_property
    def rows(self) -> memoryview | None:
        """The parent's rows that have a value here, or None if all do."""
        buffer = self.stored.Rows()
        return None if buffer < 0 else self.file.positions(buffer, self.count)

    @cached_property
    def offsets(self) -> memoryview | None:
        buffer = self.stored.Offsets()
        return None if buffer < 0 else self.file.positions(buffer, self.count + 1)

    def items_of(self, start: int, stop: int) -> tuple[int, int]:
        """Return the range of items, or of bytes, that a range of values holds."""
        if self.offsets is not None:
            return self.offsets[start], self.offsets[stop]
        return start * self.width, stop * self.width

    @cached_property
    def width(self) -> int:
        """The length of every list, if there are no offsets."""
        return int(self.stored.Width())

    @cached_property
    def decimals(self) -> int:
        """The power of ten that divides the values."""
        return int(self.stored.Decimals())

    @cached_property
    def integers(self) -> memoryview:
        """A bit for each value of a Number column, which is set for an integer."""
        bits = self.file.view(self.stored.Integers(), (self.count + 7) // 8)
        check(bits.format == "B")
        return bits

    @cached_property
    def values(self) -> memoryview:
        is_text = self.kind in (Kind.String, Kind.BigInteger, Kind.Bytes)
        return self.file.view(self.stored.Values(), None if is_text else self.count)

    @cached_property
    def array(self) -> NDArray[Any]:
        """The values as stored, unscaled."""
        return np.frombuffer(self.values, self.values.format)


def check(condition: bool) -> None:
    """Raise one of MALFORMED, which the layer above turns into a PackError."""
    if not condition:
        raise ValueError("malformed pack")


def starts_as_pack(path: str) -> bool:
    if not stat.S_ISREG(os.stat(path).st_mode):  # opening would wait on a pipe
        return False
    with open(path, "rb", buffering=0) as file:
        start = file.read(8)
    # Before the identifier is the top byte of a small offset: a zero, which no text has.
    return start[3:] == b"\0CPK1"


def _map(path: str) -> mmap.mmap:
    if not starts_as_pack(path):
        raise PackError(f"{path}: not a cocopack pack; make one with `cocopack build`")
    with open(path, "rb", buffering=0) as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
