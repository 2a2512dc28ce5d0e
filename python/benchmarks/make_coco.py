"""Write a synthetic instances file shaped like COCO train2017.

Scale 1 has train2017's 118,287 images and 860,001 annotations. As in the real
file, ids are sparse, annotations are not grouped by image, polygons and boxes
have two decimals, areas are full doubles, and about 1% are crowd run lengths.
Shapes repeat after about 100,000 annotations, which keeps large scales quick.
The output depends only on the scale and the seed. Standard library only.
"""

from __future__ import annotations

import argparse
import json
import math
import random
from typing import Any, Callable, Dict, TextIO

IMAGES = 118_287
ANNOTATIONS = 860_001
UNUSED_CATEGORY_IDS = {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}
CATEGORY_IDS = [i for i in range(1, 91) if i not in UNUSED_CATEGORY_IDS]
SIZES = [(640, 480), (640, 427), (480, 640), (500, 375), (427, 640), (612, 612)]
SHAPES_PER_SIZE = 16_384

Record = Dict[str, Any]
encode = json.JSONEncoder(separators=(",", ": ")).encode


def image(rng: random.Random, image_id: int) -> Record:
    width, height = rng.choice(SIZES)
    name = f"{image_id:012d}.jpg"
    photo = f"{rng.randrange(10**4)}/{rng.randrange(10**10)}_{rng.getrandbits(40):010x}"
    clock = f"{rng.randrange(24):02d}:{rng.randrange(60):02d}:{rng.randrange(60):02d}"
    return {
        "license": rng.randint(1, 8),
        "file_name": name,
        "coco_url": f"http://images.example.org/train2017/{name}",
        "height": height,
        "width": width,
        "date_captured": f"2013-11-{rng.randint(14, 25)} {clock}",
        "flickr_url": f"http://farm{rng.randint(1, 9)}.example.org/{photo}_z.jpg",
        "id": image_id,
    }


def polygon(rng: random.Random, x: float, y: float, w: float, h: float) -> list[float]:
    corners = min(400, 4 + int(rng.expovariate(1 / 19.5)))
    points = []
    for k in range(corners):
        angle = math.tau * k / corners
        reach = 0.3 + 0.2 * rng.random()
        points.append(round(x + w * (0.5 + reach * math.cos(angle)), 2))
        points.append(round(y + h * (0.5 + reach * math.sin(angle)), 2))
    return points


def runs(rng: random.Random, width: int, height: int) -> Record:
    counts = [rng.randrange(height * width // 4)]
    for _ in range(rng.randint(40, min(width, height) * 2 // 3)):
        inside = rng.randint(1, height // 4)
        counts += [inside, height - inside]
    counts[-1] += height * width - sum(counts)
    return {"counts": counts, "size": [height, width]}


def box_of_runs(counts: list[int], height: int) -> list[int]:
    """Return the box of what runs() makes, which starts at one row in every column."""
    left, top = divmod(counts[0], height)
    columns = (sum(counts[:-1]) - 1) // height + 1 - left
    longest = max(counts[1::2])
    if top + longest > height:  # it goes on at the top of the next column
        return [left, 0, columns, height]
    return [left, top, columns, longest]


def shape(rng: random.Random, width: int, height: int) -> tuple[bool, str, str]:
    """Return whether it is a crowd, the JSON before image_id, and the bbox JSON."""
    w = width * (0.01 + 0.8 * rng.random() ** 3)
    h = height * (0.01 + 0.8 * rng.random() ** 3)
    x = rng.uniform(0, width - w)
    y = rng.uniform(0, height - h)
    crowd = rng.random() < 0.0117
    parts = 1 if rng.random() < 0.92 else rng.randint(2, 3)
    if crowd:
        mask = runs(rng, width, height)
        head = {"segmentation": mask, "area": sum(mask["counts"][1::2]), "iscrowd": 1}
        return crowd, encode(head)[:-1], encode(box_of_runs(mask["counts"], height))
    head = {
        "segmentation": [polygon(rng, x, y, w, h) for _ in range(parts)],
        "area": w * h * rng.uniform(0.4, 0.6),
        "iscrowd": 0,
    }
    bbox = [round(v, 2) for v in (x, y, w, h)]
    return crowd, encode(head)[:-1], encode(bbox)


def write(out: TextIO, scale: float, seed: int) -> None:
    rng = random.Random(seed)
    n_images = int(IMAGES * scale)
    n_annotations = int(ANNOTATIONS * scale)

    out.write('{"info": {"description": "Synthetic COCO","year": 2017},"licenses": ')
    out.write(encode([{"url": "", "id": i, "name": f"licence {i}"} for i in range(1, 9)]))
    out.write(',"images": [')
    owners = []
    for n, image_id in enumerate(rng.sample(range(1, n_images * 5), n_images)):
        record = image(rng, image_id)
        owners.append((image_id, (record["width"], record["height"])))
        out.write("," * (n > 0) + encode(record))

    out.write('],"annotations": [')
    weights = [rng.expovariate(1) if rng.random() > 0.009 else 0 for _ in owners]
    shapes: dict[tuple[int, int], list[tuple[bool, str, str]]] = {size: [] for size in SIZES}
    ann_id = 0
    for n, (image_id, size) in enumerate(rng.choices(owners, weights, k=n_annotations)):
        pool = shapes[size]
        if len(pool) < SHAPES_PER_SIZE:
            pool.append(shape(rng, *size))
            crowd, head, bbox = pool[-1]
        else:
            crowd, head, bbox = rng.choice(pool)
        ann_id += rng.randint(1, 4)
        category = 1 if rng.random() < 0.3 else rng.choice(CATEGORY_IDS)
        out.write(
            f'{"," * (n > 0)}{head},"image_id": {image_id},"bbox": {bbox},'
            f'"category_id": {category},"id": {ann_id + crowd * 900_100_000_000}}}'
        )

    categories = [
        {"supercategory": f"group{i // 8}", "id": i, "name": f"class{i}"} for i in CATEGORY_IDS
    ]
    out.write('],"categories": ' + encode(categories) + "}")


def main(write_file: Callable[[TextIO, float, int], None], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("output")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with open(args.output, "w", encoding="utf-8") as file:
        write_file(file, args.scale, args.seed)


if __name__ == "__main__":
    main(write, __doc__)
