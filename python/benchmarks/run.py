"""Measure cocopack beside its peers, and write the tables of docs/performance.md. Linux only."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import platform
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

import psutil
from evaluation import evaluation
from lvis_evaluation import lvis_evaluation
from measure import DOCS, output_of
from peers import peers
from preparing import preparing
from references import references
from rfdetr_training import rfdetr
from scene_metrics import scene_metrics
from scoring import scoring
from sizes import cold, large, small
from sources import awkward_shapes, masks, pickles, voc
from startup import startup
from tiled import tiled
from trainers import lvis_and_odvg, scenes, trainers
from yolo_training import ultralytics

import cocopack

_COCO_PARTS = (peers, tiled, small, cold, large, preparing)
_TRAINER_PARTS = (startup, trainers, references, rfdetr, lvis_and_odvg, scenes, ultralytics)
_SCORING_PARTS = (evaluation, lvis_evaluation, scoring, scene_metrics)
_OTHER_PARTS = (voc, pickles, masks, awkward_shapes)
_ALL_PARTS = (*_COCO_PARTS, *_TRAINER_PARTS, *_SCORING_PARTS, *_OTHER_PARTS)
PARTS = {part.__name__: part for part in _ALL_PARTS}
# Parts that need other people's files, and the variable that says where those are.
_NEEDS = {
    "tiled": "COCOPACK_CORPUS",
    "scene_metrics": "COCOPACK_EMBODIEDSCAN",
    "references": "COCOPACK_TORCHVISION",
}


def machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    names = ("numpy", "pycocotools", "orjson", "hotcoco", "lmdb", "pyarrow")
    cores = f"{len(os.sched_getaffinity(0))} cores ({[*processor, platform.machine()][0]})"
    memory = psutil.virtual_memory().total / 2**30
    go = output_of("go", "env", "GOVERSION").strip()
    return (
        f"Last run on {cores} and {memory:.0f} GiB, with {go}, "
        f"Python {platform.python_version()},\n"
        f"{', '.join(f'{name} {version(name)}' for name in names)}."
    )


def publish(name: str, text: str) -> None:
    """Replace the text between a part's two marks in the page."""
    page = DOCS / "performance.md"
    start = f"<!-- {name} -->\n"
    end = f"\n<!-- /{name} -->"
    before, _, rest = page.read_text().partition(start)
    page.write_text(f"{before}{start}{text.strip()}\n{rest[rest.index(end) :]}")
    print(text, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the data, which takes up to 16 GB")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; default: all")
    args = parser.parse_args()
    if not cocopack.native:
        raise SystemExit(
            "the figures are of the native decoder: `make native`, and no COCOPACK_PURE"
        )
    args.folder.mkdir(parents=True, exist_ok=True)
    publish("machine", machine())
    for name in args.parts or PARTS:
        if name in _NEEDS and _NEEDS[name] not in os.environ:
            print(f"{name}: left as it is, since ${_NEEDS[name]} is not set")
            continue
        printed = io.StringIO()
        with tempfile.TemporaryDirectory(dir=args.folder) as folder, contextlib.redirect_stdout(
            printed
        ):
            PARTS[name](Path(folder).absolute())
        publish(name, printed.getvalue())


if __name__ == "__main__":
    main()
