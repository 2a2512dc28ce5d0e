"""verify on what real libraries write: pycocotools' masks, and published files."""

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from support import CORPUS, build
from verifying import findings

import cocopack

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="needs $COCOPACK_CORPUS")


def test_compressed_run_lengths(compiled):
    rng, images, annotations = np.random.default_rng(0), [], []
    for i in range(1, 201):
        height, width = map(int, rng.integers(1, 900, 2))
        edges = rng.random(height * width) < 10.0 ** -rng.integers(1, 7)
        pixels = (np.cumsum(edges) % 2).astype(np.uint8).reshape(width, height).T
        rle = {"size": [height, width], "counts": coco_mask.encode(pixels)["counts"].decode()}
        images.append({"id": i, "width": width, "height": height})
        annotation = {"id": i, "image_id": i, "segmentation": rle, "area": 0, "iscrowd": 0}
        if pixels.any():  # the tightest box, which the mask's extent must match
            annotation.update(bbox=coco_mask.toBbox(rle).tolist(), area=int(coco_mask.area(rle)))
        annotations.append(annotation)
    source = {"images": images, "annotations": annotations}
    assert findings(compiled(source), "--ignore", "missing-box") == {}

    for image, annotation in zip(images, annotations):
        annotation["segmentation"]["size"][0] = image["height"] = image["height"] + 1
    assert findings(compiled(source))["bad-rle"]["count"] == 200


@needs_corpus
def test_published_files_have_no_errors_but_tacos():
    errors = {
        (path.relative_to(CORPUS).as_posix(), code): finding["count"]
        for path in CORPUS.glob("[cl]*/**/*.json")
        for code, finding in findings(path).items()
        if finding["severity"] == "error"
    }
    assert errors == {
        ("coco-instances/taco/annotations.json", "duplicate-annotation-id"): 2,
        ("coco-instances/taco/annotations_unofficial.json", "bad-box"): 15,
    }


@needs_corpus
def test_taco_keeps_its_repeated_ids_and_verify_names_them(tmp_path):
    pack = build(CORPUS / "coco-instances/taco/annotations.json", tmp_path / "taco.cpk")
    assert sum(len(sample.boxes) for sample in cocopack.open(pack)) == 4784
    examples = findings(pack)["duplicate-annotation-id"]["examples"]
    assert [example["id"] for example in examples] == [309, 4040]
