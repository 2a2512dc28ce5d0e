"""Faults that ruin a run without a crash, put into published files."""

import copy
import json

import pytest
from pycocotools import mask as coco_mask
from support import CORPUS
from verifying import details, findings

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="needs $COCOPACK_CORPUS")

SILENT = {
    "all-crowd",
    "bad-area",
    "box-mask-mismatch",
    "no-annotations",
    "normalized-boxes",
    "repeated-annotation",
    "repeated-category-name",
}
POLYGONS = "coco-instances/faster_coco_eval/instances_val2014_100.json"
KEYPOINTS = "coco-keypoints/tiny_coco_dataset/person_keypoints_val2017.json"
RUN_LENGTHS = "coco-panoptic/panopticapi/panoptic_coco_detection_format.json"
BOXES = "coco-exports/cvat-boxes/instances_default.json"


def load(name):
    return json.loads((CORPUS / name).read_text())


@pytest.fixture
def silent(compiled):
    def find(data):
        found = findings(compiled(data), "--all")
        return {code: finding for code, finding in found.items() if code in SILENT}

    return find


def counts(found):
    return {code: finding["count"] for code, finding in found.items()}


def positions(finding):
    return {int(example["path"].split("[")[1][:-1]) for example in finding["examples"]}


def sizes_of(data):
    return {image["id"]: (image["width"], image["height"]) for image in data["images"]}


def test_published_files_have_only_these():
    found = {
        (path.relative_to(CORPUS).as_posix(), code): finding["count"]
        for path in [*CORPUS.glob("[cl]*/**/*.json"), *CORPUS.glob("voc/*/")]
        for code, finding in findings(path).items()
        if code in SILENT
    }
    assert found == {
        ("coco-exports/cvat-polygons/instances_default.json", "box-mask-mismatch"): 14,
        ("coco-exports/datumaro/stuff_train.json", "all-crowd"): 1,
        ("coco-exports/datumaro/stuff_val.json", "all-crowd"): 1,
        ("coco-instances/sahi/terrain_all_coco.json", "bad-area"): 22,
        ("coco-instances/taco/annotations_unofficial.json", "bad-area"): 5,
        ("coco-pose-extras/mmpose/test_ochuman.json", "box-mask-mismatch"): 1,
        ("lvis/lvis-api/lvis_val_100.json", "box-mask-mismatch"): 13,
    }


@pytest.mark.parametrize("name", [POLYGONS, KEYPOINTS, BOXES])
@pytest.mark.parametrize("as_centres", [False, True])
@pytest.mark.parametrize("step", [1, 3], ids=["all", "a third"])
def test_normalized_boxes(name, as_centres, step, silent):
    data = load(name)
    sizes = sizes_of(data)
    changed = data["annotations"][::step]
    for annotation in changed:
        x, y, w, h = annotation["bbox"]
        width, height = sizes[annotation["image_id"]]
        if as_centres:
            x, y = x + w / 2, y + h / 2
        annotation["bbox"] = [x / width, y / height, w / width, h / height]
    assert counts(silent(data)) == {"normalized-boxes": len(changed)}


def test_normalized_keypoints(silent):
    data = load(KEYPOINTS)
    for annotation in data["annotations"]:
        annotation["keypoints"] = [
            value if i % 3 == 2 else value / 640 for i, value in enumerate(annotation["keypoints"])
        ]
    posed = sum(annotation["num_keypoints"] > 1 for annotation in data["annotations"])
    assert counts(silent(data)) == {"normalized-boxes": posed}


@pytest.mark.parametrize(("key", "value"), [("iscrowd", 1), ("iscrowd", True), ("ignore", 1)])
def test_all_crowd(key, value, silent):
    data = load(POLYGONS)
    for annotation in data["annotations"]:
        annotation[key] = value
    assert counts(silent(data)) == {"all-crowd": 1}
    data["annotations"][400].update(iscrowd=0, ignore=0)
    assert silent(data) == {}


def test_no_annotations(silent):
    data = load(POLYGONS)
    data["annotations"] = []
    assert counts(silent(data)) == {"no-annotations": 1}
    del data["annotations"]
    assert silent(data) == {}


AREAS = {
    "zero": lambda area, box: 0,
    "negative": lambda area, box: -area,
    "one": lambda area, box: 1,
    "a constant": lambda area, box: 1000,
    "the image's": lambda area, box: 640 * 640,
    "of a larger image": lambda area, box: 4 * box[2] * box[3],
    "a share": lambda area, box: area / 640 / 640,
}


@pytest.mark.parametrize("name", [POLYGONS, RUN_LENGTHS, BOXES])
@pytest.mark.parametrize("fault", AREAS)
def test_bad_areas(name, fault, silent):
    data = load(name)
    clear = set()
    for i, annotation in enumerate(data["annotations"]):
        area, box = annotation["area"], annotation["bbox"]
        annotation["area"] = AREAS[fault](area, box)
        is_far = all(abs(annotation["area"] / right - 1) > 0.2 for right in (area, box[2] * box[3]))
        if area > 150 and is_far:
            clear.add(i)
    found = silent(data)
    assert list(found) == ["bad-area"]
    assert len(clear) > len(data["annotations"]) / 2
    assert clear <= positions(found["bad-area"])


BOX_FAULTS = {
    "centre is stored": lambda x, y, w, h: [x + w / 2, y + h / 2, w, h],
    "two corners": lambda x, y, w, h: [x, y, x + w, y + h],
    "x and y are swapped": lambda x, y, w, h: [y, x, h, w],
    "width and height are swapped": lambda x, y, w, h: [x, y, h, w],
    "": lambda x, y, w, h: [x / 2, y / 2, w / 2, h / 2],
}


@pytest.mark.parametrize("name", [POLYGONS, RUN_LENGTHS])
@pytest.mark.parametrize("cause", BOX_FAULTS)
def test_boxes_that_miss_their_masks(name, cause, silent):
    data = load(name)
    clear = set()
    for i, annotation in enumerate(data["annotations"]):
        x, y, w, h = annotation["bbox"]
        annotation["bbox"] = BOX_FAULTS[cause](x, y, w, h)
        if min(x, y, w, h) > 6 and max(w / h, h / w) > 1.5 and abs(x - y) > max(w, h) / 4:
            clear.add(i)
    mismatch = silent(data)["box-mask-mismatch"]
    assert len(clear) > len(data["annotations"]) / 5
    assert clear <= positions(mismatch)
    assert sum(cause in detail for detail in details(mismatch)) >= 0.9 * mismatch["count"]


def test_normalized_polygons(silent):
    data = load(POLYGONS)
    changed = [annotation for annotation in data["annotations"] if not annotation["iscrowd"]]
    for annotation in changed:
        annotation["segmentation"] = [
            [value / 640 for value in polygon] for polygon in annotation["segmentation"]
        ]
    found = silent(data)
    assert counts(found) == {"box-mask-mismatch": len(changed)}
    assert all("shares of the image" in detail for detail in details(found["box-mask-mismatch"]))


def as_sa_1b(annotation, size):
    """SA-1B's boxes end on their masks' last pixels, not after them."""
    if not annotation["iscrowd"]:
        rle = coco_mask.merge(coco_mask.frPyObjects(annotation["segmentation"], *size[::-1]))
        x, y, w, h = coco_mask.toBbox(rle).tolist()
        annotation.update(bbox=[x, y, w - 1, h - 1], area=int(coco_mask.area(rle)))
        annotation["segmentation"] = {"size": rle["size"], "counts": rle["counts"].decode()}


def with_hidden_parts(annotation, size):
    x, y, w, h = annotation["bbox"]
    annotation["bbox"] = [x - w / 2, y, 2 * w, 3 * h]


def rounded(annotation, size):
    annotation["bbox"] = [int(value) for value in annotation["bbox"]]


def with_the_area_of_its_box(annotation, size):
    annotation["area"] = (annotation["bbox"][2] + 1) * (annotation["bbox"][3] + 1)


@pytest.mark.parametrize("change", [as_sa_1b, with_hidden_parts, rounded, with_the_area_of_its_box])
def test_other_conventions_are_no_fault(change, silent):
    data = load(POLYGONS)
    sizes = sizes_of(data)
    for annotation in data["annotations"]:
        change(annotation, sizes[annotation["image_id"]])
    assert silent(data) == {}


@pytest.mark.parametrize("name", [POLYGONS, KEYPOINTS, RUN_LENGTHS, BOXES])
def test_repeated_annotations(name, silent):
    data = load(name)
    originals = len(data["annotations"])
    for i, annotation in enumerate(copy.deepcopy(data["annotations"][::2])):
        data["annotations"].append({**annotation, "id": 10**13 + i})
    found = silent(data)
    assert list(found) == ["repeated-annotation"]
    assert positions(found["repeated-annotation"]) == set(
        range(originals, len(data["annotations"]))
    )


def test_roboflows_parent_with_the_name_of_a_class(silent):
    data = load("coco-exports/roboflow/train/_annotations.coco.json")
    data["categories"][0]["name"] = "shark"
    found = silent(data)
    assert list(found) == ["repeated-category-name"]
    assert positions(found["repeated-category-name"]) == {0}
