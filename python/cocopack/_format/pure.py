"""The reference decoders, one for each kind of column. _native.c must agree with them.

Each reads a range of rows from each of its children at once, so its cost is a few calls for each
column, not for each value.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, Callable, List, NamedTuple

import numpy as np

from .file import Column, check
from .schema import ColumnKind as Kind

Decoder = Callable[[int, int], List[Any]]


class Child(NamedTuple):
    """A column as its parent's decoder sees it."""

    decode: Decoder
    total: int  # of its values
    rows: memoryview | None  # the parent's rows that have a value here, or None if all do
    key: str | None  # of a record's field


def decoder(column: Column, children: list[Child]) -> Decoder:
    """Return the decoder of a column that decode.py has checked."""
    if column.kind in _LEAVES:
        return _LEAVES[column.kind](column)
    return _CONTAINERS[column.kind](column, children)


def _nulls(column: Column) -> Decoder:
    return lambda start, stop: [None] * (stop - start)


def _bools(column: Column) -> Decoder:
    values = column.values
    return lambda start, stop: [value != 0 for value in values[start:stop]]


def _integers(column: Column) -> Decoder:
    array = column.array
    if array.dtype == float:
        return lambda start, stop: list(map(int, array[start:stop].tolist()))
    return lambda start, stop: array[start:stop].tolist()


def _floats(column: Column) -> Decoder:
    array = column.array
    if array.dtype == float:
        return lambda start, stop: array[start:stop].tolist()
    scale = np.array(10.0**column.decimals)  # an array, which numpy need not convert on each call
    return lambda start, stop: (array[start:stop] / scale).tolist()


def _numbers(column: Column) -> Decoder:
    """Decode floats, some of which were written as integers."""
    floats = _floats(column)
    bits = column.integers

    def decode(start: int, stop: int) -> list[Any]:
        values = floats(start, stop)
        nearby = bits[start // 8 : (stop + 7) // 8].tobytes()
        if nearby.strip(b"\0"):
            flags = np.unpackbits(np.frombuffer(nearby, np.uint8), bitorder="little").view(bool)
            first = start % 8
            (places,) = flags[first : first + len(values)].nonzero()
            for place in places.tolist():
                values[place] = int(values[place])
        return values

    return decode


def _cut(column: Column, total: int, read: Callable[[int, int], Any]) -> Decoder:
    """Return a decoder that reads the items of a range of rows at once, and cuts them up."""
    offsets = column.offsets
    assert offsets is not None

    def decode(start: int, stop: int) -> list[Any]:
        if start == stop:
            return []
        base = offsets[start]
        check(base <= offsets[stop] <= total)
        items = read(base, offsets[stop])
        if stop - start == 1:
            return [items]
        parts = []
        low = 0
        for end in offsets[start + 1 : stop + 1].tolist():
            high = end - base
            if high < low:
                raise ValueError("malformed pack")
            parts.append(items[low:high])
            low = high
        return parts

    return decode


def byte_views(column: Column) -> Decoder:
    data = column.values
    return _cut(column, len(data), lambda low, high: data[low:high])


def _bytes(column: Column) -> Decoder:
    data = column.values
    return _cut(column, len(data), lambda low, high: data[low:high].tobytes())


def strings(column: Column) -> Decoder:
    texts = _bytes(column)
    return lambda start, stop: [
        text.decode("utf-8", "surrogatepass") for text in texts(start, stop)
    ]


def _lists(column: Column, children: list[Child]) -> Decoder:
    (child,) = children
    items = child.decode
    if column.offsets is not None:
        return _cut(column, child.total, items)
    width = column.width
    if width == 0:
        return lambda start, stop: [[] for _ in range(start, stop)]

    def decode(start: int, stop: int) -> list[Any]:
        flat = items(start * width, stop * width)
        return [flat[i : i + width] for i in range(0, len(flat), width)]

    return decode


def _tuples(column: Column, children: list[Child]) -> Decoder:
    lists = _lists(column, children)
    return lambda start, stop: list(map(tuple, lists(start, stop)))


def _maps(column: Column, children: list[Child]) -> Decoder:
    keys, values = children

    def pairs(low: int, high: int) -> list[Any]:
        return list(zip(keys.decode(low, high), values.decode(low, high)))

    members = _cut(column, keys.total, pairs)
    return lambda start, stop: list(map(dict, members(start, stop)))


def _within(child: Child, start: int, stop: int) -> tuple[int, int]:
    """Return the range of a child's values that lie in a range of its parent's rows."""
    assert child.rows is not None
    low = bisect_left(child.rows, start)
    return low, bisect_left(child.rows, stop, low, min(child.total, low + stop - start))


def _by_row(child: Child, low: int, high: int, rows: range) -> dict[int, Any]:
    """Return a range of a child's values by their parent's rows, which must be among rows."""
    if low == high:
        return {}
    assert child.rows is not None
    listed = child.rows[low:high].tolist()
    values = dict(zip(listed, child.decode(low, high)))
    check(sorted(values) == listed and listed[0] in rows and listed[-1] in rows)
    return values


def _records(column: Column, fields: list[Child]) -> Decoder:
    def decode(start: int, stop: int) -> list[Any]:
        rows = range(start, stop)
        records: list[Any] = [{} for _ in rows]
        for field in fields:
            key = field.key
            if field.rows is None:
                for record, value in zip(records, field.decode(start, stop)):
                    record[key] = value
            else:
                low, high = _within(field, start, stop)
                for row, value in _by_row(field, low, high, rows).items():
                    records[row - start][key] = value
        return records

    return decode


def _unions(column: Column, branches: list[Child]) -> Decoder:
    *others, largest = branches

    def decode(start: int, stop: int) -> list[Any]:
        if start == stop:
            return []
        rows = range(start, stop)
        placed: dict[int, Any] = {}
        # The largest branch has every row that the others lack, so it needs no search.
        rest_low = start
        rest_high = stop
        for branch in others:
            low, high = _within(branch, start, stop)
            placed.update(_by_row(branch, low, high, rows))
            rest_low -= low
            rest_high -= high
        check(0 <= rest_low <= rest_high <= largest.total)
        placed.update(_by_row(largest, rest_low, rest_high, rows))
        check(len(placed) == len(rows))
        return [placed[row] for row in rows]

    return decode


_LEAVES: dict[int, Callable[[Column], Decoder]] = {
    Kind.Null: _nulls,
    Kind.Bool: _bools,
    Kind.Integer: _integers,
    Kind.Float: _floats,
    Kind.Number: _numbers,
    Kind.String: strings,
    Kind.Bytes: _bytes,
}
_CONTAINERS: dict[int, Callable[[Column, list[Child]], Decoder]] = {
    Kind.List: _lists,
    Kind.Tuple: _tuples,
    Kind.Map: _maps,
    Kind.Record: _records,
    Kind.Union: _unions,
}
