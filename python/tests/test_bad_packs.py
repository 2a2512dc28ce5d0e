import contextlib
import pickle
import struct

import numpy as np
import pytest
from support import TESTDATA, build, reseal

import cocopack
from cocopack._format import schema as _schema
from cocopack._format.file import MALFORMED

GOOD = (TESTDATA / "every-kind.v1.cpk").read_bytes()


def with_version(version):
    table = _schema.Pack.GetRootAs(GOOD)._tab
    at = table.Pos + table.Offset(4)
    return reseal(GOOD[:at] + struct.pack("<I", version) + GOOD[at + 4 :])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a cocopack pack; make one with `cocopack build`"),
        (b'{"a"CPK1"}', "not a cocopack pack"),
        (GOOD[:12], "cut short"),
        (GOOD[:-1], f"truncated to {len(GOOD) - 1} of its {len(GOOD)} bytes"),
        (GOOD + b"\0", "bytes instead of"),
        (GOOD[:200] + b"?" + GOOD[201:], "fails its checksum"),
        (with_version(3), "format version 3; this one reads up to 2.; upgrade cocopack"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_plain_errors(data, message, tmp_path):
    (tmp_path / "bad.cpk").write_bytes(data)
    with pytest.raises(cocopack.PackError, match=f"bad.cpk: .*{message}"):
        cocopack.open(tmp_path / "bad.cpk")


def test_what_is_no_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        cocopack.open(tmp_path / "missing.cpk")
    with pytest.raises(cocopack.BuildError, match="a directory without VOC's XML files"):
        cocopack.open(tmp_path)


def read_all(path):
    pack = cocopack.open(path)
    pack.load()
    for sample in pack if pack.kind == "coco" else []:
        sample.annotations(), sample.boxes, sample.area, sample.category_ids, sample.iscrowd
        with contextlib.suppress(KeyError):
            pack.by_id(7), pack.by_id("a")


@pytest.mark.usefixtures("buffers_on_the_heap")
@pytest.mark.parametrize("name", ["every-kind.v1.cpk", "arrays.pkl.v1.cpk"])
def test_damage_behind_the_checksum_raises_pack_error(name, tmp_path):
    """A changed value may read as another, which only verify can tell. Nothing else may happen."""
    good = (TESTDATA / name).read_bytes()
    path, refused = tmp_path / "bad.cpk", 0
    for i in range(len(good)):
        if any(good[max(0, i - 4) : i + 4]):  # not deep in padding
            data = good[:i] + bytes([good[i] ^ (1, 4, 0x80, 0xFF, 2)[i % 5]]) + good[i + 1 :]
            with contextlib.suppress(*MALFORMED):
                data = reseal(data)
            path.unlink(missing_ok=True)
            path.write_bytes(data)
            try:
                read_all(path)
            except cocopack.PackError:
                refused += 1
    assert refused > 2000


@pytest.mark.parametrize(
    ("rows", "good", "bad"),
    [
        ([[7], [8, 9], [1]], (0, 1, 3, 4), (0, 3, 1, 4)),
        ([[7], [8, 9], [1]], (0, 1, 3, 4), (0, 1, 3, 5)),
        (["a", "bc", "d"], (0, 1, 3, 4), (0, 1, 3, 9)),
        ([{}, {"a": 7}, {}, {"a": 8}, {"a": 9}], (1, 3, 4), (3, 1, 4)),
        ([None, 7, None, 8, 9], (1, 3, 4), (1, 2, 4)),
    ],
)
def test_wrong_offsets_and_rows_raise(rows, good, bad, compiled):
    path = compiled(rows)
    head, _, tail = path.read_bytes().rpartition(struct.pack(f"<{len(good)}I", *good))
    path.write_bytes(head + struct.pack(f"<{len(bad)}I", *bad) + tail)
    pack = cocopack.open(path)
    with pytest.raises(cocopack.PackError, match="damaged"):
        pack.load()


@pytest.mark.parametrize("dtype", [b",f8", b"1f8", b"<O8", b"<f,", b"<f3"])
def test_a_wrong_type_of_array_raises(dtype, tmp_path):
    (tmp_path / "source.pkl").write_bytes(pickle.dumps([np.zeros(1, "<f8")]))
    path = build(tmp_path / "source.pkl", tmp_path / "bad.cpk")
    path.write_bytes(path.read_bytes().replace(b"<f8", dtype))
    pack = cocopack.open(path)
    with pytest.raises(cocopack.PackError, match="damaged"):
        pack.load()


def test_more_listed_annotations_than_there_are_raises(compiled):
    path = compiled({"images": [{"id": 1}], "annotations": [{"id": 1, "image_id": 1}]})
    data = bytearray(path.read_bytes())
    index = _schema.Pack.GetRootAs(data).Index()
    data[index._tab.Pos + index._tab.Offset(10)] += 1
    assert index.Listed() == 2
    path.write_bytes(reseal(bytes(data)))
    with pytest.raises(cocopack.PackError, match="damaged"):
        cocopack.COCO(path)
