"""Compares what a framework's own dataset gives with what an adapter does."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from sample_data import make_coco, write_coco
from support import CORPUS, spell

PUBLISHED = [
    "coco-instances/tiny_coco_dataset/instances_val2017.json",
    "coco-instances/super-gradients/instances_train2017.json",
    "coco-exports/roboflow/valid/_annotations.coco.json",
    "coco-keypoints/super-gradients/person_keypoints_val2017.json",
]
DATASETS = ["faulty", "keypoints", *(PUBLISHED if CORPUS.is_dir() else [])]
each_dataset = pytest.mark.parametrize("name", DATASETS)


def write_dataset(name, folder, **where):
    """Write one of DATASETS with images, and return the path of its JSON."""
    if name in PUBLISHED:
        return write_coco(json.loads((CORPUS / name).read_text()), folder, **where)
    return write_coco(make_coco(keypoints=name == "keypoints"), folder, **where)


def exactly(value):
    """Spell a sample so that == minds types and bits."""
    kind = type(value)
    if isinstance(value, torch.Tensor):
        return kind, exactly(value.numpy()), exactly(vars(value))
    if isinstance(value, Image.Image):
        return value.mode, value.size, hash(value.tobytes())
    if kind is np.ndarray:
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
