"""Reads ranges of one column's values. Tables, samples and COCO are all made of this."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterator, Optional, Tuple

import numpy as np

from .._format import arrays, decode
from .._format.file import MALFORMED, Column, File
from .._format.schema import ColumnKind as Kind
from .._format.weight import weight

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The fields to read of each record, or None for all.
Keys = Optional[Tuple[str, ...]]

# The most that is decoded at a time while iterating, unless one row is larger.
_BULK_ROWS = 1024
_BULK_BYTES = 2**20
_CACHED_DECODERS = 32  # one for each choice of fields
# JSON's keys are text, and a pickle's may be any scalar.
_KEY_TYPES = (str, bytes, int, float, type(None), np.generic)


def check_key(key: object) -> None:
    if not isinstance(key, _KEY_TYPES):
        raise TypeError(f"a key is a str, not a {type(key).__name__}")


class Items:
    """The rows of a column, or none if a table is missing. Callers keep ranges in bounds."""

    def __init__(self, file: File, column: Column | None) -> None:
        self.file = file
        self.column = column
        self.count = column.count if column else 0
        self.decoders: dict[Keys, decode.Decoder] = {}  # those that read has made
        self._views: dict[str, NDArray[Any] | None] = {}

    def field(self, key: str) -> Column | None:
        """Return the column of a key, if the rows are records and any has it."""
        try:
            return self.column.fields.get(key) if self.column else None
        except MALFORMED:
            raise self.file.damaged() from None

    def read(self, start: int, stop: int, keys: Keys = None) -> list[Any]:
        try:
            decoder = self.decoders[keys]
        except (KeyError, TypeError):  # a new choice of keys, or one that cannot be hashed
            decoder = self._add_decoder(keys)
        try:
            return decoder(start, stop)
        except MALFORMED:
            raise self.file.damaged() from None

    def walk(self, start: int, stop: int, keys: Keys = None) -> Iterator[Any]:
        """Yield a range of rows, decoding as many at a time as take little memory."""
        count = _BULK_ROWS
        while start < stop:
            count = min(2 * count, _BULK_ROWS, stop - start)
            while count > 1 and self.weight(start, start + count) > _BULK_BYTES:
                count //= 2
            yield from self.read(start, start + count, keys)
            start += count

    def weight(self, start: int, stop: int) -> int:
        """Return about how many bytes a range of rows decodes to."""
        with self.file.blamed():
            return weight(self.column, start, stop) if self.column else 0

    def values(self, key: str, start: int, stop: int) -> list[Any]:
        """Return what each row has under a key, or None."""
        read = self.read if stop - start <= _BULK_ROWS else self.walk
        return [row.get(key) if type(row) is dict else None for row in read(start, stop, (key,))]

    def grid(self, key: str, start: int, stop: int) -> NDArray[Any] | None:
        """Return a field as an array, if all rows have numbers of one shape there."""
        with self.file.blamed():
            return arrays.regular(self.field(key), start, stop)

    def sample_field(self, key: str, start: int, stop: int) -> NDArray[Any]:
        """Return one of the fields that a sample has as arrays, however irregular it is."""
        view = self.sample_view(key)
        if view is not None:
            return view[start:stop]
        build = arrays.SAMPLE_FIELDS[key].build
        return arrays.read_only(build(self.values(key, start, stop)))

    def sample_view(self, key: str) -> NDArray[Any] | None:
        """Return such a field for all rows in place, if it is regular."""
        if key not in self._views:
            expected = arrays.SAMPLE_FIELDS[key]
            with self.file.blamed():
                view = arrays.view(self.field(key), expected.dtype)
            fits = view is not None and view.shape == (self.count, *expected.shape)
            self._views[key] = view if fits else None
        return self._views[key]

    def _add_decoder(self, keys: Keys) -> decode.Decoder:
        for key in keys or ():
            check_key(key)
        with self.file.blamed():
            decoder = _decoder(self.column, keys)
        if len(self.decoders) >= _CACHED_DECODERS:
            self.decoders.clear()
        self.decoders[keys] = decoder
        return decoder


def _decoder(column: Column | None, keys: Keys) -> decode.Decoder:
    if column is None:
        return lambda start, stop: []
    if column.kind == Kind.Record:
        return decode.decoder(column, keys)
    whole_rows = decode.decoder(column)
    if keys is None:
        return whole_rows
    # Rows that are not all records have no column for each field.
    return lambda start, stop: [_only(keys, row) for row in whole_rows(start, stop)]


def _only(keys: tuple[str, ...], row: Any) -> Any:
    if type(row) is not dict:
        return row
    return {key: value for key, value in row.items() if key in keys}
