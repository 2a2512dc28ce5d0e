"""verify --images on what Pillow writes."""

import io
import os
import struct

import numpy as np
import pytest
from PIL import Image, ImageOps, TiffImagePlugin, TiffTags
from verifying import details, findings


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


def save_turned(path, orientation, size=(40, 30)):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", size).save(path, exif=exif)


@pytest.mark.parametrize("extension", ["jpg", "png", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_says_which_loaders_go_wrong(extension, orientation, compiled, tmp_path):
    name = f"a.{extension}"
    save_turned(tmp_path / name, orientation)
    with Image.open(tmp_path / name) as image:
        stored, upright = image.size, ImageOps.exif_transpose(image).size

    for size in (stored, stored[::-1], (30, 41)):
        found = findings(images_pack(compiled, [name], *size), "--images", tmp_path)
        assert ("wrong-image-size" in found) == (size not in (stored, upright))
        assert ("exif-orientation" in found) == (orientation > 1)
        if orientation > 1:
            [detail] = details(found["exif-orientation"])
            assert ("OpenCV" in detail) == (size != upright or stored == upright)
            assert ("Pillow" in detail) == (size != stored or stored == upright)


def test_a_square_does_not_tell_which_loaders_go_wrong(compiled, tmp_path):
    save_turned(tmp_path / "a.jpg", 6, (30, 30))
    found = findings(images_pack(compiled, ["a.jpg"], 30, 30), "--images", tmp_path)
    assert "does not tell" in details(found["exif-orientation"])[0]


def test_pillow_applies_the_orientation_of_a_tiff(compiled, tmp_path):
    save_turned(tmp_path / "a.tif", 6)
    found = findings(images_pack(compiled, ["a.tif"], 30, 40), "--images", tmp_path)
    assert list(found) == ["exif-orientation"]
    assert "even Pillow applies it" in details(found["exif-orientation"])[0]


def noise(size=(120, 90), **options):
    pixels = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, **options)
    return file.getvalue()


def with_thumbnail(jpeg):
    segment = b"JFXX\0\x10" + noise((8, 8), format="JPEG")
    return jpeg[:2] + b"\xff\xe0" + (2 + len(segment)).to_bytes(2, "big") + segment + jpeg[2:]


def with_bit_fields():
    """As OpenCV writes four channels."""
    masks = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    header = struct.pack("<IiiHHI20x4I", 124, 120, 90, 1, 32, 3, *masks).ljust(124, b"\0")
    return b"BM" + struct.pack("<8xI", 14 + len(header)) + header + bytes(120 * 90 * 4)


def with_strips():
    """A grey TIFF whose strips come last. Python 3.8's Pillow reads one, but cannot write it."""
    strip_count = 9
    strip_bytes = 120 * 10
    offsets_at = 128  # past the directory
    lengths_at = offsets_at + 4 * strip_count
    pixels_at = lengths_at + 4 * strip_count
    tags = [  # number, count, value
        (TiffImagePlugin.IMAGEWIDTH, 1, 120),
        (TiffImagePlugin.IMAGELENGTH, 1, 90),
        (TiffImagePlugin.BITSPERSAMPLE, 1, 8),
        (TiffImagePlugin.PHOTOMETRIC_INTERPRETATION, 1, 1),
        (TiffImagePlugin.STRIPOFFSETS, strip_count, offsets_at),
        (TiffImagePlugin.ROWSPERSTRIP, 1, 10),
        (TiffImagePlugin.STRIPBYTECOUNTS, strip_count, lengths_at),
    ]
    head = b"II*\0" + struct.pack("<IH", 8, len(tags))
    for number, count, value in tags:
        head += struct.pack("<HHII", number, TiffTags.LONG, count, value)
    offsets = pixels_at + strip_bytes * np.arange(strip_count)
    lengths = np.full(strip_count, strip_bytes)
    arrays = np.array([offsets, lengths], "<u4").tobytes()
    return head.ljust(offsets_at, b"\0") + arrays + bytes(strip_count * strip_bytes)


def pillow_reads(content):
    try:
        Image.open(io.BytesIO(content)).load()
    except OSError:
        return False
    return True


WHOLE = {
    "jpeg": lambda: noise(format="JPEG"),
    "progressive": lambda: noise(format="JPEG", progressive=True),
    "restart markers": lambda: noise(format="JPEG", restart_marker_blocks=2),
    "thumbnail": lambda: with_thumbnail(noise(format="JPEG")),
    "png": lambda: noise(format="PNG"),
    "webp": lambda: noise(format="WEBP"),
    "bmp": lambda: noise(format="BMP"),
    "bmp of bit fields": with_bit_fields,
    "tiff": lambda: noise(format="TIFF"),
    "tiff of strips": with_strips,
}


@pytest.mark.parametrize("kind", WHOLE)
def test_truncated_are_the_images_that_pillow_fails_on(kind, compiled, tmp_path):
    whole = WHOLE[kind]()
    video = b"MotionPhoto_Data\xff\xd8\xff\xe1\xff\xff" + bytes(range(256)) * 300
    sound = [whole, whole + b"\0", whole + b"\r\n", whole + video, whole + whole[:-100]]
    cut = [whole[: len(whole) * tenths // 10] for tenths in range(3, 10)] + [whole[:-40]]
    for i, content in enumerate(sound + cut):
        assert pillow_reads(content) == (i < len(sound))
        (tmp_path / f"{i}.img").write_bytes(content)

    pack = images_pack(compiled, [f"{i}.img" for i in range(len(sound + cut))], 120, 90)
    found = findings(pack, "--images", tmp_path, "--all")
    assert list(found) == ["truncated-image"]
    ids = [example["id"] for example in found["truncated-image"]["examples"]]
    assert ids == list(range(len(sound), len(sound + cut)))


@pytest.mark.parametrize("kind", ["jpeg", "png"])
def test_a_download_that_left_zeros_is_truncated(kind, compiled, tmp_path):
    whole = WHOLE[kind]()
    (tmp_path / "a").write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    found = findings(images_pack(compiled, ["a"], 120, 90), "--images", tmp_path)
    assert list(found) == ["truncated-image"]
