"""Compares what a framework's own dataset gives with what an adapter does."""

import io
import json
import pickle
import random

import numpy as np
import pytest
import torch
from PIL import Image
from sample_data import make_coco, write_coco, write_images
from support import CORPUS, spell

PUBLISHED = [
    "coco-instances/tiny_coco_dataset/instances_val2017.json",
    "coco-instances/super-gradients/instances_train2017.json",
    "coco-exports/roboflow/valid/_annotations.coco.json",
    "coco-keypoints/super-gradients/person_keypoints_val2017.json",
]
DATASETS = ["faulty", "keypoints", *(PUBLISHED if CORPUS.is_dir() else [])]
each_dataset = pytest.mark.parametrize("name", DATASETS)


def write_dataset(which, folder, **where):
    """Write one of DATASETS with images, and return the path of its JSON."""
    if which in PUBLISHED:
        return write_coco(json.loads((CORPUS / which).read_text()), folder, **where)
    return write_coco(make_coco(keypoints=which == "keypoints"), folder, **where)


def exactly(value):
    """Spell a sample so that == minds types and bits."""
    kind = type(value)
    if isinstance(value, torch.Tensor):
        return kind, exactly(value.numpy()), exactly(vars(value))
    if isinstance(value, Image.Image):
        return value.mode, value.size, hash(value.tobytes())
    if isinstance(value, np.ndarray):
        content = value.tolist() if value.dtype == object else hash(value.tobytes())
        return value.dtype, value.shape, value.flags.writeable, exactly(content)
    if kind in (list, tuple):
        return kind, [exactly(item) for item in value]
    if kind is dict:
        return {key: exactly(member) for key, member in value.items()}
    return spell(value) if kind in (int, float, bool, str, bytes) else (kind, value)


def assert_same_samples(ours, theirs, read=lambda dataset, i: dataset[i]):
    assert len(ours) == len(theirs) > 0
    for i in range(len(theirs)):
        assert exactly(read(ours, i)) == exactly(read(theirs, i)), f"sample {i}"


def python_objects(dataset):
    """Count what pickling a dataset has to visit, which must not grow with its images."""

    class Counter(pickle.Pickler):
        count = 0

        def persistent_id(self, value):
            self.count += 1

    counter = Counter(io.BytesIO())
    counter.dump(dataset)
    return counter.count


def write_voc(root, seed=0, count=30):
    """Write a year of VOC with the splits train and val, and the oddities of real files."""
    rng, stems = random.Random(seed), [f"{seed}_{i:04d}" for i in range(count)]
    images = []
    for stem in stems:
        width, height, objects = rng.choice([24, 64, 96]), rng.choice([40, 64]), ""
        for _ in range(rng.choice([0, 1, 2, 4])):
            x, y = rng.choice([0, 1, 7, 3.7]), rng.choice([1, 5, "02"])
            corners = {"xmax": x + rng.choice([2, 15]), "xmin": x, "ymin": y, "ymax": 30.5}
            box = "".join(f"<{tag}>{value}</{tag}>" for tag, value in corners.items())
            box = f"<bndbox>{box}</bndbox>"
            name = rng.choice(["dog", "person", "car", "car", " cat "])
            extra = rng.choice(
                [
                    "",
                    "<difficult>0</difficult><pose>Left</pose>",
                    "<difficult>1</difficult>",
                    f"<part><name>head</name>{box.replace('30.5', '9')}</part>",
                    f"<object><name>bird</name>{box}</object>",
                ]
            )
            objects += f"<object>{extra}<name>{name}</name>{box}</object>"
        size = f"<size><width>{width}</width><height>{height}</height></size>"
        (root / "Annotations").mkdir(parents=True, exist_ok=True)
        (root / f"Annotations/{stem}.xml").write_text(
            f"<annotation><filename>other.jpg</filename>{size}{objects}</annotation>"
        )
        images.append({"file_name": f"{stem}.jpg", "width": width, "height": height})
    write_images(images, root / "JPEGImages")
    rng.shuffle(stems)
    (root / "ImageSets/Main").mkdir(parents=True)
    for name, listed in (("train", stems[5:] + stems[-1:]), ("val", stems[:5])):
        (root / f"ImageSets/Main/{name}.txt").write_text("\n".join(listed) + "\n")
