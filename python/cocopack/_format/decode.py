"""Makes decoders, which turn a range of a column's rows into a list.

There are two makes of them, with the same answers: pure.py is the reference, and native.py is
quicker. This module checks each column against the format, so that both refuse the same ones.
"""

from __future__ import annotations

from typing import Container

from . import composed, native, pure
from .file import Column, check
from .pure import Child, Decoder
from .schema import ColumnKind as Kind

__all__ = ["Decoder", "decoder"]

_MAX_DECIMALS = 9
_MAX_WIDTH = 2**60


def decoder(column: Column, keys: Container[str] | None = None) -> Decoder:
    """Return a decoder, whose callers keep 0 <= start <= stop <= column.count.

    If the column is of records, it leaves out the fields that are not among keys.
    """
    _check(column)
    if column.kind == Kind.Array:
        dtypes, shapes, orders, elements = column.children
        parts = decoder(dtypes), decoder(shapes), decoder(orders)
        return composed.arrays(*parts, pure.byte_views(elements))
    if column.kind == Kind.BigInteger:
        return composed.big_integers(pure.strings(column))

    children = []
    for key, child in _children(column):
        if key is None or keys is None or key in keys:
            children.append(Child(decoder(child), child.count, child.rows, key))
    make = pure.decoder if native.extension is None else native.decoder
    return make(column, children)


def _children(column: Column) -> list[tuple[str | None, Column]]:
    """Return a column's children, each with its key if it is a record's field."""
    if column.kind == Kind.Record:
        return list(column.fields.items())
    if column.kind == Kind.Union:  # decoders want the largest branch last
        return [(None, child) for child in sorted(column.children, key=lambda c: c.count)]
    if column.kind in (Kind.List, Kind.Tuple, Kind.Map):
        return [(None, child) for child in column.children]
    return []


def _check(column: Column) -> None:
    """Check that a column has the buffers and the children that its kind needs."""
    kind = column.kind
    if kind == Kind.Bool:
        check(column.values.format == "B")
    elif kind in (Kind.Integer, Kind.Float, Kind.Number):
        check(column.values.format != "Q")
        check(column.decimals <= (0 if column.values.format == "d" else _MAX_DECIMALS))
    elif kind in (Kind.String, Kind.Bytes, Kind.BigInteger):
        check(column.offsets is not None and column.values.format == "B")
    elif kind in (Kind.List, Kind.Tuple):
        (items,) = column.children
        check(items.rows is None)
        if column.offsets is None:
            check(column.width <= _MAX_WIDTH and column.width * column.count == items.count)
    elif kind == Kind.Map:
        keys, values = column.children
        check(column.offsets is not None and keys.count == values.count)
        check(keys.rows is None and values.rows is None)
    elif kind == Kind.Union:
        check(len(column.children) > 0)
        check(all(branch.rows is not None for branch in column.children))
        check(sum(branch.count for branch in column.children) == column.count)
    elif kind == Kind.Record:
        fields = column.fields.values()
        check(all(field.count == column.count or field.rows is not None for field in fields))
    elif kind == Kind.Array:
        _check_array(column)
    else:
        check(kind == Kind.Null)


def _check_array(column: Column) -> None:
    parts = column.children
    check([part.kind for part in parts] == [Kind.String, Kind.List, Kind.Bool, Kind.Bytes])
    check(all(part.count == column.count for part in parts))
    _, shapes, _, elements = parts
    check(shapes.children[0].kind in (Kind.Integer, Kind.Null))
    _check(elements)
