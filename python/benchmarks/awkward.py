"""Sources of shapes that could make a compiler quadratic. Each takes its size in quarters."""

from __future__ import annotations

import json
from typing import Any, Callable

QUARTER = 250_000  # of a million


def keys_in_one_object(quarters: int) -> str:
    return json.dumps({f"key{i}": [i] for i in range(quarters * QUARTER)})


def a_key_in_each_record(quarters: int) -> str:
    return json.dumps([{f"key{i}": i} for i in range(quarters * QUARTER)])


def nested_keys(quarters: int) -> str:
    def level(prefix: str, depth: int, count: int = 100) -> Any:
        keys = (f"{prefix}.{i}" for i in range(count))
        return {key: level(key, depth - 1) if depth > 1 else 1 for key in keys}

    return json.dumps([level("", 3, 25 * quarters)])


def one_crowded_image(quarters: int) -> str:
    fields = {"image_id": 1, "category_id": 1, "bbox": [1, 2, 3.5, 4], "area": 14, "iscrowd": 0}
    annotations = [{"id": i + 1, **fields} for i in range(quarters * QUARTER)]
    return json.dumps({"images": [{"id": 1, "width": 9, "height": 9}], "annotations": annotations})


def one_long_string(quarters: int) -> str:
    return json.dumps([{"id": 0}] * 200_000 + [{"text": "{}, " * (quarters * 25 * QUARTER)}, {}])


SOURCES: dict[str, Callable[[int], str]] = {
    "a million keys in one object": keys_in_one_object,
    "a million records, each with its own key": a_key_in_each_record,
    "a million distinct keys, nested 100 x 100 x 100": nested_keys,
    "one image with a million annotations": one_crowded_image,
    "one string of 100 MB that looks like records": one_long_string,
}
