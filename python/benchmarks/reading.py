"""Times the reading of random samples from several stores, in turn."""

from __future__ import annotations

import random
import time
from pathlib import Path
from statistics import median
from typing import Any, Callable, NamedTuple, Sequence

from stores import FourFieldPickles, SharedPickles, Store

import cocopack

ROUNDS = 9
SAMPLES = 5_000
# The targets of Ratios.
MOST_FOR_FIELDS = 0.8
MOST_FOR_RECORDS = 0.7


class Ratios(NamedTuple):
    """How a store compares with shared pickles."""

    arrays: float  # how many times quicker
    fields: float  # the share of the time for a pickle of only those
    records: float  # the share of the time for a pickle


def per_call(read: Callable[[Any], Any], items: Sequence[Any]) -> float:
    started = time.perf_counter()
    for item in items:
        read(item)
    return (time.perf_counter() - started) / len(items)


def microseconds(stores: Sequence[Store], source: Path) -> dict[tuple[type, str], float]:
    """Return the median time of each store's arrays, fields and annotations."""
    count = len(cocopack.open(source.with_suffix(".cpk")))
    rng = random.Random(0)
    times: dict[tuple[type, str], list[float]] = {}
    for _ in range(ROUNDS):
        for store in stores:
            for method in ("arrays", "fields", "annotations"):
                # New samples each time, which are not in the processor's cache.
                rows = rng.choices(range(count), k=SAMPLES)
                times.setdefault((type(store), method), []).append(
                    per_call(getattr(store, method), rows)
                )
    return {key: median(values) * 1e6 for key, values in times.items()}


def ratios(times: dict[tuple[type, str], float], store: type) -> Ratios:
    return Ratios(
        times[SharedPickles, "arrays"] / times[store, "arrays"],
        times[store, "fields"] / times[FourFieldPickles, "fields"],
        times[store, "annotations"] / times[SharedPickles, "annotations"],
    )
