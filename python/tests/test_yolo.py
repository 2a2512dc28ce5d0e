"""YOLO as a source, with Python's own parsing and Pillow as the judges."""

import csv
import json
import os
import shutil
import sys

import pytest
from PIL import Image, ImageOps
from support import DATASETS, TESTDATA, build, check_go_agrees, check_samples, run, spell
from verifying import findings

import cocopack

# For each published dataset: its source, the splits that it has, and its first class's name.
PUBLISHED = {
    "cvat-darknet": ("obj.data", [None], "person"),
    "datumaro-pose": ("data.yaml", [None], "skeleton_label"),
    "datumaro-pose-2d": ("data.yaml", [None], "skeleton_label"),
    "label-studio-obb": (".", [None], "Defect"),
    "labelformat-segment": ("dataset.yaml", [None], "kite"),
    "labelimg": (".", [None], "game_over"),
    "roboflow-mixed": ("data.yaml", ["train", "val", "test"], "fish"),
    "roboflow-v8": ("data.yaml", ["train", "val", "test"], "circle point"),
}
published = pytest.mark.skipif(not (DATASETS / "yolo").is_dir(), reason="needs $COCOPACK_DATASETS")


def with_blank_images(name, folder):
    """Copy a published dataset, and return the size of each image that was made for it."""
    shutil.copytree(DATASETS / "yolo" / name, folder, copy_function=shutil.copyfile)
    sizes = {}
    for row in csv.DictReader((folder / "images.tsv").read_text().splitlines(), delimiter="\t"):
        sizes[row["path"]] = (int(row["width"]), int(row["height"]))
        (folder / row["path"]).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", sizes[row["path"]]).save(folder / row["path"])
    return sizes


def numbers_in(label):
    def number(word):
        return int(word) if word.isdigit() else float(word)

    lines = label.read_text().splitlines()
    return [[number(word) for word in line.split()] for line in lines if line.strip()]


def check_pixels(annotation, width, height):
    numbers = annotation["yolo"]
    if "segmentation" in annotation:
        xs = [x * width for x in numbers[0::2]]
        ys = [y * height for y in numbers[1::2]]
        assert annotation["segmentation"] == [[v for point in zip(xs, ys) for v in point]]
        assert annotation["bbox"] == [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    else:
        x, y, w, h = numbers[:4]
        corner = [(x - w / 2) * width, (y - h / 2) * height]
        assert annotation["bbox"] == [*corner, w * width, h * height]


@published
@pytest.mark.parametrize("name", PUBLISHED)
def test_every_published_line_comes_back(name, tmp_path):
    source, splits, first_name = PUBLISHED[name]
    folder = tmp_path / name
    sizes = with_blank_images(name, folder)
    found_sizes, found_lines = {}, {}
    for split in splits:
        pack = cocopack.open(folder / source, split=split)
        assert pack.load() == cocopack.open(folder, split=split).load()
        assert pack.categories[0] == {"id": 0, "name": first_name}
        assert len(pack.table("orphans")) == 0
        for sample, file in zip(pack, pack.table("files")):
            image, annotations = sample.image(), sample.annotations()
            if "width" in image:
                found_sizes[image["file_name"]] = (image["width"], image["height"])
            if file["label"]:
                found_lines[file["label"]] = [[a["category_id"], *a["yolo"]] for a in annotations]
            for annotation in annotations:
                assert ("keypoints" in annotation) == ("pose" in name)
                check_pixels(annotation, image["width"], image["height"])

    labels = [*folder.glob("**/labels/**/*.txt"), *folder.glob("obj_train_data/*.txt")]
    expected = {
        label.relative_to(folder).as_posix(): numbers_in(label)
        for label in labels
        if label.name != "classes.txt"
    }
    assert found_sizes == sizes
    assert spell(found_lines) == spell(expected)


@published
def test_verify_finds_the_lines_that_a_published_dataset_repeats(tmp_path):
    with_blank_images("roboflow-v8", tmp_path / "data")
    labels = [path.read_text().splitlines() for path in tmp_path.glob("data/train/labels/*.txt")]
    repeats = sum(len(lines) - len(set(lines)) for lines in labels)
    found = findings(tmp_path / "data", "--split", "train")
    assert {code: finding["count"] for code, finding in found.items()} == {
        "repeated-annotation": repeats
    }


@published
def test_the_published_dataset_without_images_is_refused():
    with pytest.raises(cocopack.BuildError, match="the images are needed too"):
        cocopack.open(DATASETS / "yolo/roboflow-obb/data.yaml", split="train")


def test_the_pack_of_version_2(crosscheck):
    path = TESTDATA / "yolo.v2.cpk"
    pack = cocopack.open(path)
    assert (pack.kind, list(pack.load())) == ("yolo", ["images", "annotations", "categories"])
    assert list(pack.table("images")) == [
        {"id": 1, "file_name": "images/train/background.png", "width": 10, "height": 10},
        {"id": 2, "file_name": "images/train/broken.jpg"},
        {"id": 3, "file_name": "images/train/street.png", "width": 40, "height": 20},
        {"id": 4, "file_name": "images/train/turned.jpg", "width": 12, "height": 16},
    ]
    assert pack.categories == [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}, {"id": 2}]
    assert pack.by_id(3).boxes.tolist() == [[15, 5, 10, 10], [10, 5, 20, 15], [10, 5, 20, 10]]
    assert pack.by_id(3).annotations()[2]["keypoints"] == [10, 10, 2, 0, 0, 0]
    assert pack.by_id(4).annotations(fields=("yolo", "score")) == [
        {"yolo": [0.5, 0.5, 1, 1, 0.93], "score": 0.93},
        {"yolo": "dog 0.5 0.5 0.2 0.2"},
    ]
    assert list(pack.table("dataset")) == [{"root": ".", "nc": 2, "kpt_shape": [2, 3]}]
    assert pack.table("files").column("flags").tolist() == [64, 1, 0, 16 + 4096 + 8192]
    assert pack.table("lines").column("line").tolist() == [1, 1, 2, 4, 1, 2]
    assert list(pack.table("orphans")) == [{"label": "labels/train/orphan.txt"}]
    check_samples(pack, pack.load())
    check_go_agrees(crosscheck, path, pack)


def test_the_commands_take_it(tmp_path):
    source = TESTDATA / "yolo/data.yaml"
    path = build(source, tmp_path / "a.cpk")
    dataset = cocopack.open(TESTDATA / "yolo.v2.cpk").load()
    assert spell(json.loads(run("export", path, check=True).stdout)) == spell(dataset)

    info = json.loads(run("info", source, "--json", check=True).stdout)
    assert (info["kind"], info["format_version"]) == ("yolo", 2)
    assert [category["annotations"] for category in info["categories"]] == [2, 2, 1]
    run("info", path, "--html", tmp_path / "a.html", check=True)

    shown = json.loads(run("show", path, "images/train/street.png", check=True).stdout)
    assert shown["annotations"] == dataset["annotations"][1:4]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_coco_takes_it_once_every_line_has_a_class(tmp_path):
    root = shutil.copytree(TESTDATA / "yolo", tmp_path / "set")
    with pytest.raises(KeyError, match="its line is not understood; `cocopack verify`"):
        cocopack.COCO(root / "data.yaml")
    (root / "labels/train/turned.txt").unlink()
    coco = cocopack.COCO(root / "data.yaml")
    assert coco.getAnnIds(imgIds=[3], catIds=[1]) == [3, 4]
    assert coco.annToMask(coco.anns[3]).sum() == pytest.approx(coco.anns[3]["area"], rel=0.05)


@pytest.mark.parametrize("format", ["JPEG", "MPO", "PNG", "WEBP", "TIFF"])
def test_sizes_are_upright_whatever_the_extension(format, tmp_path):
    sizes = []
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        picture = Image.new("RGB", (400, 300))
        frames = {"save_all": True, "append_images": [picture]} if format == "MPO" else {}
        picture.save(tmp_path / f"{orientation}.jpg", format, exif=exif, **frames)
        with Image.open(tmp_path / f"{orientation}.jpg") as saved:
            sizes.append(ImageOps.exif_transpose(saved).size)
    images = cocopack.open(tmp_path, format="yolo").table("images")
    assert sizes == [(400, 300)] * 4 + [(300, 400)] * 4
    assert [(image["width"], image["height"]) for image in images] == sizes


@pytest.mark.parametrize("orientation", range(1, 9))
def test_show_draws_over_the_upright_image(orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.frombytes("RGB", (3, 2), bytes(range(18))).save(tmp_path / "a.png", exif=exif)
    (tmp_path / "a.txt").touch()
    run("show", ".", 1, "--images", ".", "--png", "out.png", cwd=tmp_path, check=True)
    with Image.open(tmp_path / "a.png") as saved, Image.open(tmp_path / "out.png") as drawn:
        expected = ImageOps.exif_transpose(saved)
        assert (drawn.size, drawn.convert("RGB").tobytes()) == (expected.size, expected.tobytes())


def test_open_takes_several_folders_and_lists_and_follows_their_changes(tmp_path):
    root = shutil.copytree(TESTDATA / "yolo", tmp_path / "set")
    (root / "more.txt").write_text("./images/train/street.png\n")
    sources = [root / "images", root / "more.txt"]
    options = {"format": "yolo", "split": ".", "classes": root / "data.yaml"}
    pack = cocopack.open(sources, **options)
    assert pack.table("files").column("entry").tolist() == [0, 0, 0, 1, 0]
    assert pack.table("dataset")[0] == {"root": "..", "nc": 2, "kpt_shape": [2, 3]}

    (root / "labels/train/background.txt").write_text("1 .5 .5 1 1")
    assert cocopack.open(sources, **options)[0].boxes.tolist() == [[0, 0, 10, 10]]


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such names")
def test_a_name_that_is_not_unicode_still_opens_its_file(tmp_path):
    name = os.fsdecode(b"\xb9\xf7 \xc3\xa9.png")
    Image.new("L", (3, 2)).save(tmp_path / name)
    assert cocopack.open(tmp_path, format="yolo")[0].image()["file_name"] == name


def test_against_says_what_to_do_with_several_splits(tmp_path):
    for split in ("train", "val"):
        (tmp_path / split).mkdir()
        Image.new("L", (20, 20)).save(tmp_path / split / "a.png")
        (tmp_path / split / "a.txt").write_text("0 .5 .5 .2 .2\n")
    pack = build(tmp_path, tmp_path / "train.cpk", "--split", "train")
    done = run("verify", pack, "--against", tmp_path)
    assert done.returncode != 0
    assert b"build a pack of one" in done.stderr
