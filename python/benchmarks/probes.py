"""What the benchmark times, each in a new process: probes.py NAME PATH prints seconds."""

from __future__ import annotations

import contextlib
import os
import sys
import time


def pycocotools_load(path: str) -> float:
    from pycocotools.coco import COCO

    with contextlib.redirect_stdout(sys.stderr):
        started = time.perf_counter()
        coco = COCO(path)
        seconds = time.perf_counter() - started
    assert coco.anns
    return seconds


def first_boxes(path: str) -> float:
    import cocopack

    started = time.perf_counter()
    sample = cocopack.open(path)[0]
    read = sample.file_name, sample.boxes.tolist(), sample.category_ids.tolist()
    seconds = time.perf_counter() - started
    assert all(read)
    return seconds


def first_records(path: str) -> float:
    import cocopack

    started = time.perf_counter()
    sample = cocopack.open(path)[0]
    read = sample.image(), sample.annotations(), sample.boxes.tolist()
    seconds = time.perf_counter() - started
    assert all(read)
    return seconds


if __name__ == "__main__":
    probes = {probe.__name__: probe for probe in (pycocotools_load, first_boxes, first_records)}
    print(probes[sys.argv[1]](sys.argv[2]), flush=True)
    os._exit(0)  # freeing millions of objects takes seconds
