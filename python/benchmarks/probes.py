"""What the benchmark times, each in a new process: probes.py NAME PATH prints seconds."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from typing import Any


def pycocotools_load(path: str) -> float:
    from pycocotools.coco import COCO

    with contextlib.redirect_stdout(sys.stderr):
        started = time.perf_counter()
        coco = COCO(path)
        seconds = time.perf_counter() - started
    assert coco.anns
    return seconds


def element_tree_loop(path: str) -> float:
    """Read what a trainer reads, and no other tags."""
    from xml.etree import ElementTree

    started, images = time.perf_counter(), []
    for entry in sorted(os.listdir(f"{path}/Annotations")):
        root: Any = ElementTree.parse(f"{path}/Annotations/{entry}").getroot()
        objects = []
        for item in root.findall("object"):
            box = item.find("bndbox")
            corners = [float(box.findtext(name)) for name in ("xmin", "ymin", "xmax", "ymax")]
            objects.append((item.findtext("name"), int(item.findtext("difficult")), corners))
        size = root.find("size")
        extents = int(size.findtext("width")), int(size.findtext("height"))
        images.append((root.findtext("filename"), extents, objects))
    return time.perf_counter() - started


def pickle_load(path: str) -> float:
    import pickle

    import numpy  # noqa: F401

    started = time.perf_counter()
    with open(path, "rb") as file:
        infos = pickle.load(file)
    seconds = time.perf_counter() - started
    assert infos["data_list"]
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
    print(globals()[sys.argv[1]](sys.argv[2]), flush=True)
    os._exit(0)  # freeing millions of objects takes seconds
