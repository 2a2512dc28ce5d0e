"""verify on what real libraries write: pycocotools' masks, Pillow's images, published files."""

import json
import os

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from support import CORPUS, build, run

import cocopack

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="needs $COCOPACK_CORPUS")


def findings(path, *flags):
    done = run("verify", path, "--json", *flags)
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0 if report["ok"] else 1, b"")
    return {finding["code"]: finding for finding in report["findings"]}


def details(finding):
    return [example["detail"] for example in finding["examples"]]


def test_compressed_run_lengths(compiled):
    rng, images, annotations = np.random.default_rng(0), [], []
    for i in range(1, 201):
        height, width = map(int, rng.integers(1, 900, 2))
        edges = rng.random(height * width) < 10.0 ** -rng.integers(1, 7)
        pixels = (np.cumsum(edges) % 2).astype(np.uint8).reshape(width, height).T
        rle = {"size": [height, width], "counts": coco_mask.encode(pixels)["counts"].decode()}
        images.append({"id": i, "width": width, "height": height})
        annotations.append({"id": i, "image_id": i, "segmentation": rle, "area": 1, "iscrowd": 1})
    source = {"images": images, "annotations": annotations}
    assert findings(compiled(source)) == {}

    for image, annotation in zip(images, annotations):
        annotation["segmentation"]["size"][0] = image["height"] = image["height"] + 1
    assert findings(compiled(source))["bad-rle"]["count"] == 200


def images_pack(compiled, names, width=40, height=30):
    records = [
        {"id": i, "file_name": n, "width": width, "height": height} for i, n in enumerate(names)
    ]
    return compiled({"images": records})


def test_sizes_of_images_in_every_format(compiled, tmp_path):
    saved = {
        "plain.jpg": ("RGB", {}),
        "progressive.JPEG": ("L", {"progressive": True}),
        "cmyk.jpg": ("CMYK", {"icc_profile": bytes(200_000)}),
        "broken exif.jpg": ("RGB", {"exif": b"Exif\0\0II*\0\xff\xff\xff\x7f"}),
        "png named.jpg": ("RGBA", {"format": "PNG"}),
        "图片.png": ("I;16", {}),
        "a.gif": ("P", {}),
        "a.bmp": ("RGB", {}),
        "a.tif": ("F", {}),
        "lzw.tif": ("RGB", {"compression": "tiff_lzw"}),
        "lossy.webp": ("RGB", {}),
        "lossless.webp": ("RGBA", {"lossless": True}),
    }
    for name, (mode, options) in saved.items():
        Image.new(mode, (40, 30)).save(tmp_path / name, **options)
    jpeg = (tmp_path / "plain.jpg").read_bytes()
    for name, stray in (("fill.jpg", b"\xff\xff\xff"), ("junk.jpg", b"\0\0\0")):
        saved[name] = (tmp_path / name).write_bytes(
            jpeg.replace(b"\xff\xdb", stray + b"\xff\xdb", 1)
        )
        with Image.open(tmp_path / name) as image:
            assert image.convert("L").size == (40, 30)

    assert findings(images_pack(compiled, saved), "--images", tmp_path) == {}
    wrong = findings(images_pack(compiled, saved, 30, 40), "--images", tmp_path)
    assert (list(wrong), wrong["wrong-image-size"]["count"]) == (["wrong-image-size"], len(saved))
    assert (
        details(wrong["wrong-image-size"])[0]
        == '"plain.jpg" is 40 x 30, but its record says 30 x 40'
    )


@pytest.mark.parametrize("extension", ["jpg", "png", "webp"])
def test_exif_rotation_is_named_where_it_explains(extension, compiled, tmp_path):
    for orientation in range(1, 9):
        exif, name = Image.Exif(), f"{orientation}.{extension}"
        exif[0x0112] = orientation
        Image.new("RGB", (40, 30)).save(tmp_path / name, exif=exif)
        for size, explains in (((30, 40), orientation > 4), ((30, 41), False)):
            found = findings(images_pack(compiled, [name], *size), "--images", tmp_path)
            assert ("EXIF rotation" in details(found["wrong-image-size"])[0]) == explains


def test_missing_and_unreadable_images(compiled, tmp_path):
    Image.new("RGB", (40, 30)).save(tmp_path / "whole.jpg")
    unmeasured = ["a.ppm", "a.tga", "a.pcx", "a.jp2"]
    for name in unmeasured:
        Image.new("RGB", (40, 30)).save(tmp_path / name)
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:40])
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "page.jpg").write_text("<html>")
    os.mkfifo(tmp_path / "pipe.jpg")
    names = ["cut.jpg", "empty.jpg", "page.jpg", "pipe.jpg", "gone.jpg", "a\\b.jpg", None]
    fine = [str(tmp_path / "whole.jpg"), *unmeasured]
    found = findings(images_pack(compiled, names + fine), "--images", tmp_path)
    assert details(found["unreadable-image"]) == [
        '"cut.jpg": its JPEG header is damaged or cut short',
        '"empty.jpg": it is empty',
        '"page.jpg": it is no image; it starts with "<html>"',
        '"pipe.jpg": it is not a file',
    ]
    assert details(found["missing-image"]) == [
        f'there is no "gone.jpg" in {tmp_path}',
        'there is no "a\\\\b.jpg"; backslashes separate folders on Windows only',
        "file_name is null",
    ]


def test_lvis_images_are_found_by_their_url(compiled, tmp_path):
    (tmp_path / "val2017").mkdir()
    Image.new("RGB", (4, 3)).save(tmp_path / "val2017" / "1.jpg")
    image = {"id": 1, "coco_url": "http://example.org/val2017/1.jpg", "width": 4, "height": 3}
    for folder in (tmp_path, tmp_path / "val2017"):
        assert findings(compiled({"images": [image]}), "--images", folder) == {}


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
