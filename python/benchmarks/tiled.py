"""Published files, tiled to train2017's bytes, to check figures from the generator's data."""

from __future__ import annotations

import json
import os
import random
from pathlib import Path
from statistics import median
from typing import Any, Callable

import reading
from measure import judge, probe, seconds_of, table
from stores import FourFieldPickles, Pack, PurePack, SharedPickles

BYTES = 467_000_000
COCO = "coco-instances/faster_coco_eval/instances_val2014_100.json"
TACO = "coco-instances/taco/annotations.json"
# Each has its file, its indent, and what becomes of a polygon's number.
VARIETIES: dict[str, tuple[str, int | None, Callable[[Any], Any] | None]] = {
    "COCO val2014": (COCO, None, None),
    "the same, pretty-printed": (COCO, 2, None),
    "the same, polygons at full precision": (COCO, None, lambda value: value / 0.7),
    "the same, a third of them integers": (
        COCO,
        None,
        lambda v: int(v) if random.random() < 1 / 3 else v,
    ),
    "TACO, whose polygons are integers": (TACO, None, None),
}


def tile(dataset: Any, indent: int | None, path: Path) -> None:
    """Repeat the images and annotations under new ids, the annotations in shuffled order."""

    def template(record: Any, *keys: str) -> str:
        text = json.dumps({**record, **{key: f"@{key}" for key in keys}}, indent=indent)
        return (
            text.replace("%", "%%").replace('"@id"', "%(id)d").replace('"@image_id"', "%(image)d")
        )

    places = {image["id"]: place for place, image in enumerate(dataset["images"])}
    images = [template(image, "id") for image in dataset["images"]]
    records = [
        (template(a, "id", "image_id"), places[a["image_id"]]) for a in dataset["annotations"]
    ]
    copies = round(BYTES / (sum(map(len, images)) + sum(len(text) for text, _ in records)))
    order = random.sample(range(copies * len(records)), copies * len(records))
    with open(path, "w") as out:
        out.write(f'{{"categories": {json.dumps(dataset["categories"])}, "images": [')
        out.write(",\n".join(text % {"id": i} for i, text in enumerate(images * copies)))
        out.write('], "annotations": [')
        for i, number in enumerate(order):
            copy = number // len(records)
            (text, place) = records[number % len(records)]
            out.write(
                ",\n" * (i > 0) + text % {"id": number + 1, "image": copy * len(images) + place}
            )
        out.write("]}")


def read_ratios(source: Path) -> tuple[reading.Ratios, reading.Ratios]:
    """Return those of the native decoder, and of the pure one."""
    SharedPickles.prepare(source)
    FourFieldPickles.prepare(source)
    stores = [store(source) for store in (Pack, PurePack, SharedPickles, FourFieldPickles)]
    times = reading.microseconds(stores, source)
    return reading.ratios(times, Pack), reading.ratios(times, PurePack)


def tiled(folder: Path) -> None:
    corpus = Path(os.environ["COCOPACK_CORPUS"])
    source = folder / "tiled.json"
    table(
        "File",
        "pycocotools",
        "orjson",
        "Build",
        "Pack / JSON",
        "Box arrays",
        "Four fields (pure)",
        "All records (pure)",
    )
    for name, (file, indent, change) in VARIETIES.items():
        random.seed(0)
        dataset = json.loads((corpus / file).read_text())
        for annotation in dataset["annotations"]:
            if change and type(annotation["segmentation"]) is list:
                annotation["segmentation"] = [
                    list(map(change, p)) for p in annotation["segmentation"]
                ]
        tile(dataset, indent, source)
        os.sync()
        build = median(seconds_of("cocopack", "build", source) for _ in range(3))
        load, parse = (probe(f"{peer}_load", source).seconds for peer in ("pycocotools", "orjson"))
        ours, pure = read_ratios(source)
        share = source.with_suffix(".cpk").stat().st_size / source.stat().st_size
        print(
            f"| {name} | {load:.1f} s | {parse:.1f} s | {build:.2f} s, {load / build:.1f} times "
            f"| {share:.2f} | {ours.arrays:.1f} times | {ours.fields:.2f} ({pure.fields:.2f}) "
            f"| {ours.records:.2f} ({pure.records:.2f}) |"
        )
        for what, ratio, most in (
            ("four fields", ours.fields, reading.MOST_FOR_FIELDS),
            ("all records", ours.records, reading.MOST_FOR_RECORDS),
        ):
            judge(f"{what} of {name}", str(most), ratio <= most)
