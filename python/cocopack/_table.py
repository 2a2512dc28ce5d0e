"""The rows of a top-level list."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Iterator, NoReturn, SupportsIndex

from . import _arrays, _decode
from ._file import MALFORMED, Column, File
from ._schema import ColumnKind as Kind

if TYPE_CHECKING:
    from numpy.typing import NDArray

_BULK_ROWS = 1024  # decoded at a time while iterating
_CACHED_DECODERS = 32  # one for each choice of fields


def position(index: SupportsIndex, length: int) -> int:
    """Return an index as a list would take it."""
    i = operator.index(index)
    if -length <= i < length:
        return i if i >= 0 else i + length
    raise IndexError(f"index {i} is out of range for length {length}")


class Table:
    """A top-level list. Rows are fresh plain values each time they are read.

    They are in source order, except that a coco or voc pack's annotations are grouped by image.
    """

    __module__ = "cocopack"

    def __init__(self, file: File, name: str, items: Column | None) -> None:
        self._file, self._name, self._items = file, name, items
        self._rows = range(items.count if items else 0)
        self._decoders: dict[tuple[str, ...] | None, _decode.Decoder] = {}
        self._views: dict[str, NDArray[Any] | None] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        if not isinstance(index, slice):
            row = self._rows[position(index, len(self._rows))]
            return self._read(row, row + 1)[0]
        rows = self._rows[index]
        if rows and rows.step == 1:
            return self._read(rows.start, rows.stop)
        return [self._read(row, row + 1)[0] for row in rows]

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _BULK_ROWS):
            yield from self[start : start + _BULK_ROWS]

    def __repr__(self) -> str:
        return f"<cocopack.Table {self._name!r} of {len(self)} rows>"

    def __reduce__(self) -> tuple[Any, ...]:
        from ._pack import reopen_table

        return reopen_table, (self._file.origin, self._file.content_id, self._name)

    def __deepcopy__(self, memo: object) -> Table:
        return self  # nothing in it ever changes

    def column(self, key: str) -> NDArray[Any]:
        """Return what every row has under a key as a read-only int64, float64 or bool array.

        Lists of one length add a dimension. If some rows lack a number, they are NaN. In a
        coco or voc pack's annotations, bbox, area, category_id and iscrowd are as in a sample.
        """
        start, stop = self._rows.start, self._rows.stop
        if (
            self._file.index is not None
            and self._name == "annotations"
            and key in _arrays.SAMPLE_FIELDS
        ):
            return self._sample_field(key, start, stop)
        try:
            array = _arrays.regular(self._field(key), start, stop)
        except MALFORMED:
            self._fail()
        if array is not None:
            return array
        records = [row for row in self._read(start, stop, (key,)) if type(row) is dict]
        if self._rows and not any(records):
            raise KeyError(f"no row of {self._name!r} has the key {key!r}")
        array = _arrays.with_gaps(self._values(key, start, stop))
        if array is None:
            raise TypeError(f"{key!r} in {self._name!r} does not fit an array; read the rows")
        return _arrays.read_only(array)

    def _part(self, name: str, start: int, stop: int) -> Table:
        """Return some of the rows as a table that shares this one's decoders."""
        part = Table(self._file, name, self._items)
        part._rows, part._decoders = range(start, stop), self._decoders
        return part

    def _fail(self) -> NoReturn:
        raise self._file.damaged() from None

    def _field(self, key: str) -> Column | None:
        return self._items.fields.get(key) if self._items else None

    def _read(self, start: int, stop: int, keys: tuple[str, ...] | None = None) -> list[Any]:
        try:
            return (self._decoders.get(keys) or self._new_decoder(keys))(start, stop)
        except MALFORMED:
            self._fail()

    def _new_decoder(self, keys: tuple[str, ...] | None) -> _decode.Decoder:
        items = self._items
        decode: _decode.Decoder = _no_rows
        if items and keys is None:
            decode = _decode.decoder(items)
        elif items and items.kind == Kind.Record:
            decode = _decode.records(items, keys)
        elif items and keys is not None:
            decode = _keeping(keys, _decode.decoder(items))
        if len(self._decoders) >= _CACHED_DECODERS:
            self._decoders.clear()
        self._decoders[keys] = decode
        return decode

    def _values(self, key: str, start: int, stop: int) -> list[Any]:
        """Return what each row has under a key, or None."""
        return [
            row.get(key) if type(row) is dict else None for row in self._read(start, stop, (key,))
        ]

    def _sample_field(self, key: str, start: int, stop: int) -> NDArray[Any]:
        view = self._view(key)
        if view is not None:
            return view[start:stop]
        *_, build = _arrays.SAMPLE_FIELDS[key]
        return _arrays.read_only(build(self._values(key, start, stop)))

    def _view(self, key: str) -> NDArray[Any] | None:
        """Return one of a sample's fields for all rows in place, if it is regular."""
        if key not in self._views:
            self._views[key] = self._find_view(key)
        return self._views[key]

    def _find_view(self, key: str) -> NDArray[Any] | None:
        dtype, shape, _ = _arrays.SAMPLE_FIELDS[key]
        try:
            view = _arrays.view(self._field(key), dtype)
        except MALFORMED:
            self._fail()
        return view if view is not None and view.shape == (len(self), *shape) else None


def _no_rows(start: int, stop: int) -> list[Any]:
    return []


def _keeping(keys: tuple[str, ...], decode: _decode.Decoder) -> _decode.Decoder:
    """Choose fields of rows that are not all records, and so have no column for each."""
    return lambda start, stop: [
        {key: row[key] for key in row if key in keys} if type(row) is dict else row
        for row in decode(start, stop)
    ]
