"""One decoder for each kind of column. It turns a range of rows into a list, in bulk."""

from __future__ import annotations

import math
from bisect import bisect_left
from functools import lru_cache
from typing import Any, Callable, Container, List

import numpy as np

from ._file import Column, check
from ._schema import ColumnKind as Kind

Decoder = Callable[[int, int], List[Any]]

# Past this many values, numpy's fixed cost per call beats a Python loop.
_FEW = 64


def decoder(column: Column) -> Decoder:
    """Return a decoder, whose callers keep 0 <= start <= stop <= column.count."""
    return _DECODERS[column.kind](column)


def _nulls(column: Column) -> Decoder:
    return lambda start, stop: [None] * (stop - start)


def _bools(column: Column) -> Decoder:
    values = column.values
    return lambda start, stop: [value != 0 for value in values[start:stop]]


def _integers(column: Column) -> Decoder:
    values = column.values
    if values.format == "d":
        return lambda start, stop: list(map(int, values[start:stop]))
    return lambda start, stop: values[start:stop].tolist()


def _floats(column: Column) -> Decoder:
    values = column.values
    if values.format == "d":
        return lambda start, stop: values[start:stop].tolist()
    array, scale = column.array, 10.0 ** column.stored.Decimals()
    return lambda start, stop: (array[start:stop] / scale).tolist()


def _numbers(column: Column) -> Decoder:
    floats = _floats(column)
    flags = column.file.view(column.stored.Integers(), (column.count + 7) // 8)

    def decode(start: int, stop: int) -> list[Any]:
        values, packed = floats(start, stop), flags[start >> 3 : (stop + 7) >> 3]
        bits = int.from_bytes(packed, "little") >> (start & 7) & ((1 << (stop - start)) - 1)
        if bits and stop - start > _FEW:
            unpacked = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little")
            for i in unpacked[start & 7 :][: stop - start].nonzero()[0].tolist():
                values[i] = int(values[i])
            return values
        while bits:
            i = bits.bit_length() - 1
            values[i] = int(values[i])
            bits ^= 1 << i
        return values

    return decode


def _cutter(column: Column, total: int) -> Callable[[int, int], list[int]]:
    """Return a reader of the offsets around a range of values, checked."""
    offsets = column.offsets
    if offsets is None:
        raise ValueError("malformed pack")

    def cuts(start: int, stop: int) -> list[int]:
        bounds = offsets[start : stop + 1].tolist()
        if bounds[-1] > total or bounds != sorted(bounds):
            raise ValueError("malformed pack")
        return bounds

    return cuts


def _split(items: Any, bounds: list[int]) -> list[Any]:
    base = bounds[0]
    return [items[low - base : high - base] for low, high in zip(bounds, bounds[1:])]


def _strings(column: Column) -> Decoder:
    data = column.values
    cuts = _cutter(column, len(data))

    def decode(start: int, stop: int) -> list[Any]:
        bounds = cuts(start, stop)
        encoded = data[bounds[0] : bounds[-1]]
        text = str(encoded, "utf-8", "surrogatepass")
        if stop - start == 1:
            return [text]
        if len(text) == len(encoded):
            return _split(text, bounds)
        return [str(part, "utf-8", "surrogatepass") for part in _split(encoded, bounds)]

    return decode


def _byte_views(column: Column) -> Decoder:
    data = column.values
    cuts = _cutter(column, len(data))

    def decode(start: int, stop: int) -> list[Any]:
        bounds = cuts(start, stop)
        return _split(data[bounds[0] : bounds[-1]], bounds)

    return decode


def _bytes(column: Column) -> Decoder:
    views = _byte_views(column)
    return lambda start, stop: list(map(bytes, views(start, stop)))


def _arrays(column: Column) -> Decoder:
    check([part.count for part in column.children] == [column.count] * 4)
    parts = [*map(decoder, column.children[:3]), _byte_views(column.children[3])]
    return lambda start, stop: list(map(_array, *(part(start, stop) for part in parts)))


@lru_cache(maxsize=64)
def _dtype(text: str) -> np.dtype[Any]:
    check(text[1] in "biufcSU" and text[2:].isdigit())
    return np.dtype(text)


def _array(text: str, shape: list[int], fortran: bool, data: memoryview) -> Any:
    """Return a copy, because trainers write into what they get."""
    dtype, count = _dtype(text), math.prod(shape)
    if dtype.kind == "b":
        check(len(data) == (count + 7) // 8)
        bits = np.frombuffer(data, np.uint8)
        data = np.unpackbits(bits, count=count, bitorder="little").data
    check(len(data) == count * dtype.itemsize)
    return np.ndarray(shape, dtype, bytearray(data), order="F" if fortran else "C")


def _tuples(column: Column) -> Decoder:
    lists = _lists(column)
    return lambda start, stop: list(map(tuple, lists(start, stop)))


def _big_integers(column: Column) -> Decoder:
    texts = _strings(column)
    return lambda start, stop: list(map(_parse_integer, texts(start, stop)))


def _parse_integer(text: str) -> int:
    """Parse in halves: int() may refuse as few as 641 digits."""
    if len(text) <= 640:
        return int(text)
    half = len(text) // 2
    high: int = _parse_integer(text[:-half]) * 10**half
    low = _parse_integer(text[-half:])
    return high - low if text[0] == "-" else high + low


def _lists(column: Column) -> Decoder:
    (child,) = column.children
    check(child.rows is None)
    if column.offsets is None:
        return _fixed_lists(column, child)
    items, cuts = decoder(child), _cutter(column, child.count)

    def decode(start: int, stop: int) -> list[Any]:
        bounds = cuts(start, stop)
        return _split(items(bounds[0], bounds[-1]), bounds)

    return decode


def _fixed_lists(column: Column, child: Column) -> Decoder:
    width = column.stored.Width()
    check(width * column.count == child.count)
    if width == 0:
        return lambda start, stop: [[] for _ in range(start, stop)]
    if child.kind == Kind.Float and child.values.format == "d":
        grid = child.array.reshape(-1, width)
        return lambda start, stop: grid[start:stop].tolist()
    items = decoder(child)

    def decode(start: int, stop: int) -> list[Any]:
        flat = items(start * width, stop * width)
        return [flat[i : i + width] for i in range(0, len(flat), width)]

    return decode


def _maps(column: Column) -> Decoder:
    key_column, value_column = column.children
    check(key_column.count == value_column.count)
    keys, values = decoder(key_column), decoder(value_column)
    cuts = _cutter(column, key_column.count)

    def decode(start: int, stop: int) -> list[Any]:
        bounds = cuts(start, stop)
        members = list(zip(keys(bounds[0], bounds[-1]), values(bounds[0], bounds[-1])))
        return list(map(dict, _split(members, bounds)))

    return decode


@lru_cache(maxsize=None)
def _record_maker(size: int) -> Callable[..., Decoder]:
    """Compile a dict display, which is quicker than dict(zip()).

    Only numbers go into the source. Keys and decoders are passed as arguments.
    """

    def listed(pattern: str) -> str:
        return "".join(pattern.replace("#", str(i)) + "," for i in range(size))

    rows = f"({listed('v#')}) in zip({listed('d#(a, b)')})" if size else "_ in range(a, b)"
    source = f"lambda {listed('k#, d#')}: lambda a, b: [{{{listed('k#: v#')}}} for {rows}]"
    maker: Callable[..., Decoder] = eval(source, {})
    return maker


def records(column: Column, keys: Container[str] | None = None) -> Decoder:
    """Return a decoder for records that leaves out the fields not among keys."""
    leading: list[Any] = []
    # Fields from the first optional one on are set one by one, to keep their order.
    trailing: list[tuple[str, memoryview | None, Decoder]] = []
    for key, field in column.fields.items():
        if keys is None or key in keys:
            check(field.rows is not None or field.count == column.count)
            if trailing or field.rows is not None:
                trailing.append((key, field.rows, decoder(field)))
            else:
                leading += key, decoder(field)
    make = _record_maker(len(leading) // 2)(*leading)

    def decode(start: int, stop: int) -> list[Any]:
        result = make(start, stop)
        for key, rows, values in trailing:
            if rows is None:
                for record, value in zip(result, values(start, stop)):
                    record[key] = value
            else:
                low, high = _within(rows, start, stop)
                if low < high:
                    for row, value in zip(_ascending(rows[low:high]), values(low, high)):
                        result[row - start][key] = value
        return result

    return decode if trailing else make


def _within(rows: memoryview, start: int, stop: int) -> tuple[int, int]:
    low = bisect_left(rows, start)
    if low == len(rows) or rows[low] >= stop:
        return low, low
    return low, bisect_left(rows, stop, low, min(len(rows), low + stop - start))


def _ascending(rows: memoryview) -> list[int]:
    numbers = rows.tolist()
    check(numbers == sorted(set(numbers)))
    return numbers


def _unions(column: Column) -> Decoder:
    by_size = sorted(column.children, key=lambda branch: branch.count)
    branches = [(b.rows, decoder(b)) for b in by_size if b.rows is not None]
    check(len(branches) == len(by_size) and sum(b.count for b in by_size) == column.count)
    *minor, (major_rows, major) = branches

    def decode(start: int, stop: int) -> list[Any]:
        # Most ranges lie in the largest branch, and where follows from the others.
        skipped = 0
        for rows, _ in minor:
            low = bisect_left(rows, start)
            if low < len(rows) and rows[low] < stop:
                return mixed(start, stop)
            skipped += low
        if start < stop and (start < skipped or major_rows[stop - skipped - 1] != stop - 1):
            raise ValueError("malformed pack")
        return major(start - skipped, stop - skipped) if start < stop else []

    def mixed(start: int, stop: int) -> list[Any]:
        placed: dict[int, Any] = {}
        for rows, values in branches:
            low, high = _within(rows, start, stop)
            if low < high:
                placed.update(zip(rows[low:high].tolist(), values(low, high)))
        return [placed[row] for row in range(start, stop)]

    return decode


_DECODERS: dict[int, Callable[[Column], Decoder]] = {
    Kind.Null: _nulls,
    Kind.Bool: _bools,
    Kind.Integer: _integers,
    Kind.Float: _floats,
    Kind.Number: _numbers,
    Kind.BigInteger: _big_integers,
    Kind.String: _strings,
    Kind.List: _lists,
    Kind.Record: records,
    Kind.Map: _maps,
    Kind.Union: _unions,
    Kind.Bytes: _bytes,
    Kind.Tuple: _tuples,
    Kind.Array: _arrays,
}
