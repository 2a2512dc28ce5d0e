"""What show draws, with pycocotools as the judge of masks."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask
from support import CORPUS, TESTDATA, run

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
GREY = 48


@pytest.fixture
def draw(tmp_path):
    def picture(annotation, *flags, image=(("width", 120), ("height", 90))):
        dataset = {
            "images": [{"id": 1, "file_name": "a.png", **dict(image)}],
            "annotations": [{"image_id": 1, "category_id": 1, **annotation}],
            "categories": [{"id": 1, "name": "cat", "skeleton": [[1, 2], [2, 3], [0, 9]]}],
        }
        (tmp_path / "a.json").write_text(json.dumps(dataset))
        run("show", "a.json", 1, "--png", "out.png", *flags, cwd=tmp_path, check=True, timeout=60)
        with Image.open(tmp_path / "out.png") as drawn:
            return np.array(drawn.convert("RGB"))

    return picture


def painted(picture):
    return (picture != GREY).any(axis=2)


def test_a_box_is_xywh_with_its_label_above(draw):
    ink = painted(draw({"bbox": [30, 40, 50, 20]}))
    expected = np.zeros((90, 120), bool)
    expected[39:61, 29:81], expected[41:59, 31:79] = True, False
    assert np.array_equal(ink[40:], expected[40:])
    assert (ink[30:39, 30:45].all(), ink[:20].any()) == (True, False)


def test_masks(draw):
    polygon = [[10, 10, 100, 20, 60, 80, 50, 40]]
    rle = mask.merge(mask.frPyObjects(polygon, 90, 120))
    inside = mask.decode(rle).astype(bool)
    edges = np.flatnonzero(np.diff(inside.ravel("F"), prepend=False, append=True))
    for counts in (rle["counts"].decode(), np.diff(edges, prepend=0).tolist()):
        assert np.array_equal(
            painted(draw({"segmentation": {"size": [90, 120], "counts": counts}})), inside
        )
    ink = painted(draw({"segmentation": polygon}))
    assert (ink & inside).sum() / (ink | inside).sum() > 0.9


def test_keypoints_and_their_skeleton(draw):
    ink = painted(draw({"keypoints": [10, 10, 2, 50, 10, 1, 50, 70, 0]}))
    assert (ink[10, 10:51].all(), ink[12, 10], ink[20:].any()) == (True, True, False)


def test_over_an_image_which_is_never_overwritten(draw, tmp_path):
    Image.new("RGB", (70, 50), (1, 2, 3)).save(tmp_path / "a.png")
    picture = draw({"bbox": [20, 20, 10, 10]}, "--images", ".")
    assert (picture.shape, picture[45, 60].tolist()) == ((50, 70, 3), [1, 2, 3])
    done = run("show", "a.json", 1, "--png", "a.png", "--images", ".", cwd=tmp_path)
    assert b"is the input itself" in done.stderr


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 1e300, -1e300, -1, "x", None])
def test_any_numbers_can_be_drawn(value, draw):
    shapes = [[0, 0, value, 5, 9, value], {"size": [value, 5], "counts": [1, value, 2]}]
    shapes.append({"size": [90, 120], "counts": [value, value]})
    annotation = {"bbox": [value, 1, 2, value], "segmentation": shapes, "keypoints": [value] * 9}
    assert draw(annotation).shape == (90, 120, 3)


def test_an_image_without_a_size_fits_its_boxes(draw):
    assert draw({"bbox": [100, 10, 100, 10]}, image=()).shape == (64, 216, 3)
    assert draw({}, image={"width": "30", "height": "20"}).shape == (20, 30, 3)


@pytest.mark.parametrize(
    "source",
    [TESTDATA / "shapes.json", *sorted(CORPUS.glob("coco-[iekps]*/*/*.json"))[::3]],
    ids=lambda path: "/".join(path.parts[-3:]),
)
def test_files(source, tmp_path):
    dataset = json.loads(source.read_text())
    image, annotations = dataset["images"][0], dataset.get("annotations", [])
    shown = json.loads(
        run("show", source, image["id"], "--png", tmp_path / "a.png", check=True).stdout
    )
    assert shown["annotations"] == [a for a in annotations if a["image_id"] == image["id"]]
    summary = json.loads(
        run("info", source, "--json", "--html", tmp_path / "a.html", check=True).stdout
    )
    assert [c["id"] for c in summary["categories"]] == [
        c["id"] for c in dataset.get("categories", [])
    ]
    assert sum(c["bytes"] for c in summary["columns"]) + summary["index_bytes"] < summary["bytes"]
