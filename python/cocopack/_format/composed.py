"""Decoders of the kinds that Python builds from simpler values, whichever decoder is in use."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from .file import check
from .pure import Decoder


def arrays(dtypes: Decoder, shapes: Decoder, orders: Decoder, elements: Decoder) -> Decoder:
    parts = dtypes, shapes, orders, elements
    return lambda start, stop: list(map(_array, *(part(start, stop) for part in parts)))


@lru_cache(maxsize=64)
def _dtype(text: str) -> np.dtype[Any]:
    check(text[0] in "<>|=" and text[1] in "biufcSU" and text[2:].isdigit())
    return np.dtype(text)


def _array(text: str, shape: list[int], fortran: bool, data: memoryview) -> Any:
    """Return a copy, because trainers write into what they get."""
    dtype = _dtype(text)
    count = math.prod(shape)
    if dtype.kind == "b":
        check(len(data) == (count + 7) // 8)
        bits = np.frombuffer(data, np.uint8)
        data = np.unpackbits(bits, count=count, bitorder="little").data
    check(len(data) == count * dtype.itemsize)
    return np.ndarray(shape, dtype, bytearray(data), order="F" if fortran else "C")


def big_integers(texts: Decoder) -> Decoder:
    return lambda start, stop: list(map(_parse_integer, texts(start, stop)))


def _parse_integer(text: str) -> int:
    """Parse in halves: int() may refuse as few as 641 digits."""
    if len(text) <= 640:
        return int(text)
    half = len(text) // 2
    high: int = _parse_integer(text[:-half]) * 10**half
    low = _parse_integer(text[-half:])
    return high - low if text[0] == "-" else high + low
