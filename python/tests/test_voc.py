"""Pascal VOC, with ElementTree as the judge."""

import json
import os
import shutil
from xml.etree import ElementTree

import pytest
from PIL import Image
from support import CORPUS, TESTDATA, build, check_go_agrees, check_samples, run, spell
from verifying import details, findings
from voc_support import BOX, CORNERS, DEVKIT, SIZE, names, stems, xml

import cocopack

pytest_plugins = ["voc_support"]


@pytest.mark.parametrize(
    "folder",
    [TESTDATA / "voc", *sorted(CORPUS.glob("voc/*/"))],
    ids=lambda path: path.name,
)
def test_folders_read_as_in_element_tree(folder, tmp_path, crosscheck):
    path = build(folder, tmp_path / "a.cpk", "--threads", 1)
    copy = shutil.copytree(folder, tmp_path / "elsewhere", copy_function=shutil.copyfile)
    assert path.read_bytes() == build(copy, tmp_path / "b.cpk", piece_bytes=50).read_bytes()
    pack, files = cocopack.open(path), sorted(folder.rglob("*.xml"), key=str)
    assert (pack.kind, [sample.id for sample in pack]) == ("voc", list(range(1, len(files) + 1)))

    for sample, file in zip(pack, files):
        root = ElementTree.parse(file).getroot()
        assert file.as_posix().endswith(f"/{sample.image()['stem']}.xml")
        assert sample.file_name == root.findtext("filename")
        assert sample.width == (root.findtext("size/width") and float(root.findtext("size/width")))
        objects = root.findall("object")
        assert len(sample.annotations()) == len(objects)
        for annotation, box, item in zip(sample.annotations(), sample.boxes.tolist(), objects):
            x, y, right, bottom = corners = [
                float(item.find("bndbox").findtext(c)) for c in CORNERS
            ]
            assert (annotation["bndbox"], box) == (corners, [x, y, right - x, bottom - y])
            assert (annotation["area"], annotation["iscrowd"]) == (box[2] * box[3], 0)
            assert names(pack)[annotation["category_id"] - 1] == item.findtext("name").strip()
            assert annotation["difficult"] == int(item.findtext("difficult") or 0)

    exported = json.loads(run("export", path, check=True).stdout)
    assert spell(exported) == spell(pack.load())
    assert [a["id"] for a in exported["annotations"]] == list(
        range(1, len(exported["annotations"]) + 1)
    )
    check_samples(pack, exported)
    check_go_agrees(crosscheck, path, pack)
    assert [f["code"] for f in findings(folder).values() if f["severity"] == "error"] == []


def test_every_tag_is_kept():
    """This is also the pack of version 1."""
    pack = cocopack.open(TESTDATA / "voc.v1.cpk")
    assert spell(pack[0].image()) == spell(
        {
            **{"id": 1, "file_name": "walker.jpg", "stem": "a walker", "width": 40, "height": 30},
            **{"@verified": "yes", "<id>": "17", "note": ["rain & fog", "<dusk>"]},
            "size": {"height": "30", "width": "40", "depth": ""},
        }
    )
    part = {"name": "head", "bndbox": {"xmin": "3", "ymin": "4", "xmax": "5", "ymax": "6"}}
    assert spell(pack[0].annotations()) == spell(
        [
            {
                **{"id": 1, "image_id": 1, "category_id": 15, "iscrowd": 0, "difficult": 1},
                **{"bbox": [2, 3.5, 18, 25.5], "area": 459.0, "bndbox": [2, 3.5, 20, 29]},
                **{"name": " person ", "part": part, "pose": {"#text": "Left", "@sure": "no"}},
            }
        ]
    )


def test_one_based(tree):
    (annotation,) = tree({"a.xml": xml("cat")})("a.xml", voc_one_based=True)[0].annotations()
    assert (annotation["bbox"], annotation["area"]) == ([0, 1, 11, 21], 231)
    assert annotation["bndbox"] == [1, 2, 11, 22]


@pytest.mark.parametrize(
    ("sources", "split", "expected"),
    [
        (["kit"], None, ["a", "b 1", "deep/1.5", "c"]),
        (["kit"], "trainval", ["deep/1.5", "b 1", "a", "c"]),
        (["kit/VOC2012", "kit/VOC2007/"], "trainval.txt", ["c", "deep/1.5", "b 1", "a"]),
        (["kit/VOC2007/Annotations"], "test", ["a"]),
        (["kit"], "own.txt", ["c", "a"]),
        (["kit/VOC2007/Annotations/deep/1.5.xml"], None, ["1.5"]),
    ],
)
def test_layouts_and_splits(sources, split, expected, tree):
    pack = tree(DEVKIT)(*sources, split=split)
    assert (stems(pack), len(pack.categories)) == (expected, 20)


def test_default_name_links_and_missing_splits(tree):
    compile_sources = tree(DEVKIT)
    os.symlink("..", "kit/VOC2012/Annotations/up")
    run("build", ".", cwd="kit/VOC2012", check=True)
    assert stems(cocopack.open("kit/VOC2012.cpk")) == ["c"]
    with pytest.raises(cocopack.BuildError, match=r'VOC2012 has no split "test"'):
        compile_sources("kit", split="test")
    with pytest.raises(
        cocopack.BuildError, match="--split tset is neither a file nor a list under"
    ):
        compile_sources("kit", split="tset")
    with pytest.raises(cocopack.BuildError, match="without VOC's XML files"):
        compile_sources("kit/VOC2007/ImageSets")


def test_categories_do_not_shift_between_splits(tree):
    files = {"d/a.xml": xml("zebra"), "d/b.xml": xml("cat", "Ape"), "a.txt": "a", "b.txt": "b"}
    compile_sources = tree({**files, "classes.txt": "zebra\n\n ant \nAPE\ncat"})
    for split in ("a.txt", "b.txt"):
        assert names(compile_sources("d", split=split)) == ["Ape", "cat", "zebra"]
    assert b"give both the same --classes" in run("build", "d").stderr
    pack = compile_sources("d", split="a.txt", classes="classes.txt")
    assert (names(pack), pack[0].category_ids.tolist()) == (["zebra", "ant", "APE", "cat"], [1])
    with pytest.raises(
        cocopack.BuildError, match=r'^d/b.xml: the class "Ape" is not in classes.txt'
    ):
        compile_sources("d", classes="classes.txt")


def test_encodings(tree):
    def declared(encoding):
        return f"<?xml version='1.0' encoding='{encoding}'?>\n{xml('安全帽')}"

    files = {f"d/{e}.xml": declared(e).encode(e) for e in ("GBK", "gb2312", "utf-16", "Shift_JIS")}
    files["d/mark.xml"] = declared("GBK").encode("utf-8-sig")
    files["d/escaped.xml"] = xml("安全帽").encode("ascii", "xmlcharrefreplace")
    compile_sources = tree({**files, "bare.xml": xml("安全帽").encode("gbk")})
    assert names(compile_sources("d")) == names(compile_sources("d/utf-16.xml")) == ["安全帽"]
    with pytest.raises(cocopack.BuildError, match=r"bare.xml: line 1.*--encoding gbk"):
        compile_sources("d", "bare.xml")
    assert names(compile_sources("d", "bare.xml", encoding="gbk")) == ["安全帽"]


def test_what_may_be_missing(tree):
    rotated = "<robndbox><cx>5</cx><angle>0.3</angle></robndbox>"
    objects = [
        f"<name>cat</name>{rotated}<part>{BOX}</part>",
        "<name>cat</name><difficult>Unspecified</difficult><bndbox><xmin>1,5</xmin></bndbox>",
        f"<difficult>True</difficult>{BOX}",
    ]
    rest = "<filename/><size><width/><height>0</height></size>"
    pack = tree({"a.xml": xml(rest=rest + "".join(f"<object>{o}</object>" for o in objects))})(
        "a.xml"
    )
    first, second, third = pack[0].annotations()
    assert (pack[0].file_name, pack[0].width, pack[0].height) == ("", None, 0)
    assert ("bbox" in first, first["robndbox"]) == (False, {"cx": "5", "angle": "0.3"})
    assert (second["difficult"], second["<difficult>"], second["<bndbox>"]) == (
        0,
        "Unspecified",
        {"xmin": "1,5"},
    )
    assert (third["difficult"], pack[0].category_ids.tolist()) == (1, [8, 8, -1])
    found = findings("out.cpk")
    assert details(found["missing-box"]) == ['"cat" in "a" has no <bndbox> of four numbers'] * 2
    assert {"unknown-category", "unknown-image-size"} <= set(found)


def test_all_bad_files_are_named(tree):
    entity = '<!DOCTYPE a [<!ENTITY x SYSTEM "../secret.txt">]>'
    bad = {
        "cut": (xml("cat")[:-5], "line 1, column"),
        "empty": ("", "the file is empty"),
        "entity": (entity + xml("&x;"), "invalid character entity &x;"),
        "mismatched": (
            "<annotation>\n<a></b></annotation>",
            'line 2, column 8: the tag "b" closes',
        ),
        "other": ("<annotations/>", 'its root element is "annotations"'),
        "twice": (xml() + xml(), "a second root element"),
        "unclosed": ("<annotation><a>", 'ends inside "a"'),
        "very deep": ("<annotation>" + "<a>" * 1000, "nest more than 62 deep"),
    }
    files = {f"d/{name}.xml": text for name, (text, _) in bad.items()}
    compile_sources = tree(
        {**files, "secret.txt": "secret", "d/good.xml": xml(), "s.txt": "good\ngone"}
    )
    with pytest.raises(cocopack.BuildError) as refusal:
        compile_sources("d", split="s.txt")
    heading, unlisted, *lines = str(refusal.value).splitlines()
    assert (heading, unlisted) == (
        "9 problems:",
        '  s.txt: line 2: "gone" has no XML file, or could mean several',
    )
    for line, (name, (_, message)) in zip(lines, bad.items()):
        assert line.startswith(f"  d/{name}.xml: ")
        assert message in line

    with pytest.raises(cocopack.BuildError, match=r"(?s)^100 problems:.*and 80 more$"):
        tree({f"many/{i}.xml": "<" for i in range(100)})("many")
    assert not os.path.exists("out.cpk")


def test_images_are_found_by_stem(tree):
    written = {
        "plain": "plain.jpg",
        "wrong": "plain.jpg",
        "bare": "bare",
        "renamed": "real.jpg",
        "gone": "",
    }
    files = {
        f"d/Annotations/{s}.xml": xml(rest=f"<filename>{n}</filename>{SIZE}")
        for s, n in written.items()
    }
    tree({**files, "d/JPEGImages/readme": ""})("d")
    for name in ("plain.jpg", "bare.png", "real.jpg"):
        Image.new("RGB", (40, 30)).save(f"d/JPEGImages/{name}")
    Image.new("RGB", (4, 3)).save("d/JPEGImages/wrong.jpg")
    for folder in ("d", "d/JPEGImages"):
        found = findings("out.cpk", "--images", folder)
        assert details(found["missing-image"]) == [f'there is no "gone.jpg" in {folder}']
        assert [example["path"] for example in found["wrong-image-size"]["examples"]] == [
            "images[4]"
        ]


def test_source_reuses_the_recorded_options(tree):
    tree({**DEVKIT, "classes.txt": "cat\ndog"})(
        "kit/VOC2007", "kit/VOC2012", split="trainval", classes="classes.txt"
    )

    def changes(*flags):
        found = findings("out.cpk", "--source", "kit/VOC2007", "--source", "kit/VOC2012", *flags)
        return [line.split()[0] for line in details(found.get("stale", {"examples": []}))]

    assert changes() == changes("--classes", "classes.txt") == []
    tree({"classes.txt": "dog\ncat", "kit/VOC2012/ImageSets/Main/trainval.txt": ""})
    assert changes("--voc-one-based") == [
        "--split",
        "--classes",
        "--voc-one-based",
    ]
    tree({"kit/VOC2007/Annotations/a.xml": xml("dog")})
    assert changes() == ["the", "--split", "--classes"]
    os.rename("classes.txt", "moved.txt")
    assert (
        b"built with --classes, which is not at"
        in run("verify", "out.cpk", "--source", "kit").stderr
    )


def test_moving_a_source_with_its_lists_changes_no_byte(tree, tmp_path):
    for place in ("here", "over/there"):
        tree({f"{place}/d/a.xml": xml("cat"), f"{place}/c.txt": "cat", f"{place}/s.txt": "a"})
        folder = tmp_path / place
        cocopack.build(folder / "d", classes=folder / "c.txt", split=folder / "s.txt")
    assert (tmp_path / "here/d.cpk").read_bytes() == (tmp_path / "over/there/d.cpk").read_bytes()


def test_the_named_encoding_is_not_second_guessed(tree):
    files = {
        "d/a.xml": xml("猫").encode("gbk"),
        "classes.txt": "猫".encode("gbk"),
    }  # also UTF-8's è
    pack = tree(files)("d", encoding="gbk", classes="classes.txt")
    assert (names(pack), pack[0].category_ids.tolist()) == (["猫"], [1])


def test_a_split_never_takes_another_image(tree):
    files = {f"d/Annotations/{stem}.xml": xml() for stem in ("img", "day/img", "xmls/only")}
    compile_sources = tree({**files, "good.txt": "only\nx/day/img.jpg\nimg.JPG"})
    assert stems(compile_sources("d", split="good.txt")) == ["xmls/only", "day/img", "img"]
    with pytest.raises(cocopack.BuildError, match=r"^4 problems"):
        tree({"bad.txt": "night/img\nnight/img.jpg\nimg.rf3\nnight/only"})("d", split="bad.txt")


def test_what_is_not_read_as_annotations_is_noted(tree):
    nested = xml(rest=f"<objects><object><name>cat</name>{BOX}</object></objects>")
    tree({"d/Annotations/a.xml": nested, "d/val/Annotations/b.xml": xml()})
    said = run("build", "d").stderr
    assert b"d/val was not read" in said
    assert b"1 <object> inside other tags" in said


def test_nested_folders_and_separate_splits_verify(tree):
    record = xml("zebra", rest=f"<folder>x</folder><filename>1.jpg</filename>{SIZE}")
    files = {f"kit/train/Annotations/{name}/1.xml": record for name in "ab"}
    tree({**files, "val/1.xml": xml("ant"), "classes.txt": "zebra\nant"})
    for name in "ab":
        os.makedirs(f"kit/train/JPEGImages/{name}")
        Image.new("RGB", (40, 30)).save(f"kit/train/JPEGImages/{name}/1.jpg")
    assert findings("kit", "--images", "kit", "--classes", "classes.txt", "--against", "val") == {}
