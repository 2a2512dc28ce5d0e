"""What the VOC reader does not take for an annotation is kept, or reported."""

import os

import pytest
from support import run
from verifying import details, findings
from voc_support import BOX, DEVKIT, SIZE, xml

import cocopack

pytest_plugins = ["voc_support"]


def box(xmin):
    return BOX.replace("<xmin>1<", f"<xmin>{xmin}<")


def with_object(content):
    return xml(rest=f"{SIZE}<object>{content}</object>")


@pytest.mark.parametrize("count", [2, 3])
def test_of_several_boxes_the_first_counts_and_all_are_kept(count, tree):
    boxes = "".join(box(xmin) for xmin in range(count))
    tree({"d/a.xml": xml("cat"), "d/b.xml": with_object(f"<name>dog</name>{boxes}")})
    said = run("build", "d", text=True).stderr
    assert "1 object with more than one <bndbox>" in said
    assert "(first in d/b.xml)" in said

    (annotation,) = cocopack.open("d.cpk")[1].annotations()
    assert annotation["bndbox"] == [0, 2, 11, 22]
    assert annotation["bbox"] == [0, 2, 11, 20]
    assert [int(written["xmin"]) for written in annotation["<bndbox>"]] == list(range(count))

    found = findings("d.cpk")
    assert list(found) == ["repeated-tag"]
    assert details(found["repeated-tag"]) == ['"dog" in "b" has more than one <bndbox>']
    assert run("verify", "d.cpk").returncode == 0
    assert run("verify", "d.cpk", "--strict").returncode == 1


REPEATS = {
    "name": with_object(f"<name>cat</name><name>dog</name>{BOX}"),
    "difficult": with_object(f"<name>cat</name>{'<difficult>1</difficult>' * 2}{BOX}"),
    "xmin": with_object(f"<name>cat</name>{box('1</xmin><xmin>2')}"),
    "filename": xml(rest=f"<filename>a.jpg</filename><filename>b.jpg</filename>{SIZE}"),
    "size": xml(rest=SIZE * 2),
    "width": xml(rest=SIZE.replace("<height>", "<width>4</width><height>")),
}


@pytest.mark.parametrize("tag", REPEATS)
def test_other_repeated_tags_are_reported(tag, tree):
    tree({"a.xml": REPEATS[tag]})
    assert b"1 record with a repeated tag" in run("build", "a.xml").stderr
    (detail,) = details(findings("a.cpk")["repeated-tag"])
    assert detail.endswith(f'"a" has more than one <{tag}>')


def test_parts_and_richer_boxes_are_no_repeats(tree):
    part = f"<part><name>hand</name>{BOX}</part>"
    files = {
        "d/parts.xml": with_object(f"<name>person</name>{BOX}{part}{part}"),
        "d/angle.xml": xml("cat").replace("<xmin>", "<angle>2</angle><xmin>"),
        "d/unit.xml": xml("cat").replace("<xmin>", '<xmin unit="px">'),
    }
    tree(files)
    assert b"note" not in run("build", "d", check=True).stderr
    assert findings("d.cpk") == {}


MANY_TAGS = "".join(f"<t{i}/>" for i in range(2000))  # too many to get a column each


@pytest.mark.parametrize(
    ("rest", "note", "detail"),
    [
        ("<list><object/><object/></list>", "2 <object>s inside", '"a" has the tag "list/object"'),
        (f"<all>{MANY_TAGS}<object/></all>", "1 <object> inside", '"a" has the tag "all/object"'),
        ("<Object/>", "1 tag like <Object>", '"a" has the tag "Object"'),
        ('<v:object xmlns:v="urn:v"/>', "1 tag like <Object>", '"a" has the tag "v:object"'),
        (
            f"<object><name>cat</name>{BOX}<part/><part><object/></part></object>",
            "1 <object> inside",
            '"cat" in "a" has the tag "part/object"',
        ),
    ],
    ids=["nested", "among many tags", "capital", "prefix", "in an object"],
)
def test_objects_that_are_no_annotations_are_reported(rest, note, detail, tree):
    tree({"a.xml": xml(rest=SIZE + rest)})
    assert note in run("build", "a.xml", text=True).stderr
    assert details(findings("a.cpk")["unread-object"]) == [detail]
    assert run("verify", "a.cpk").returncode == 0


def test_a_root_of_another_name_is_read_if_it_holds_voc(tree):
    files = {"d/box.xml": xml("cat", rest=""), "d/size.xml": xml()}
    tree({name: text.replace("annotation", "doc") for name, text in files.items()})
    assert b"2 files whose root is not <annotation>" in run("build", "d").stderr
    pack = cocopack.open("d.cpk")
    assert [sample.image()["#root"] for sample in pack] == ["doc", "doc"]
    assert pack[0].boxes.tolist() == [[1, 2, 10, 20]]


@pytest.mark.parametrize("target", ["unmounted", "link"], ids=["dangling", "loop"])
@pytest.mark.parametrize(
    "link", ["kit/VOC2012", "kit/VOC2007/Annotations/more", "kit/VOC2007/Annotations_val"]
)
def test_a_link_that_leads_nowhere_is_named(link, target, tree):
    tree({"kit/VOC2007/Annotations/a.xml": xml()})
    os.symlink(os.path.basename(link) if target == "link" else target, link)
    for command in ("build", "verify", "export", "info"):
        said = run(command, "kit", text=True, check=True).stderr
        assert f"{link} was not read, since it is a link that cannot be followed" in said


def test_a_link_that_leads_nowhere_explains_a_source_without_files(tree):
    compile_sources = tree({"d/JPEGImages/a.jpg": ""})
    os.symlink("unmounted", "d/Annotations")
    with pytest.raises(cocopack.BuildError, match="d/Annotations was not read, since it is a link"):
        compile_sources("d")


@pytest.mark.parametrize(
    ("files", "note"),
    [
        (["Annotations/.b.xml"], "d/Annotations/.b.xml was not read, since it is hidden"),
        (["Annotations/b.xml.txt"], "b.xml.txt was not read, since its name does not end in .xml"),
        (["Annotations_val/b.xml"], "d/Annotations_val was not read, since it lies beside"),
        (["val/ANNOTATIONS/b.xml"], "d/val was not read"),
        (["more/day 1/xml/b.xml"], "d/more was not read"),
        (["b.xml", "c.xml", "e/f.xml"], "name it as a source to add it (and 2 more like it)"),
    ],
)
def test_files_that_are_passed_over_are_named(files, note, tree):
    tree({f"d/{name}": xml() for name in ["Annotations/a.xml", *files]})
    assert note in run("build", "d", text=True, check=True).stderr


def test_what_tools_leave_behind_is_passed_over_quietly(tree):
    tree({**DEVKIT, "kit/VOC2007/Annotations/Thumbs.db": "", "kit/loose/a.xml": xml()})
    os.symlink("unmounted", "kit/loose/a.jpg")
    os.symlink("unmounted", "kit/VOC2007/JPEGImages")
    assert b"not read" not in run("build", "kit", check=True).stderr
