"""Pickles, with pickle.load as the judge, and cocopack.write, which goes through one."""

import collections
import datetime
import gzip
import json
import math
import os
import pickle
import random
import struct
import threading

import numpy as np
import pytest
from make_embodied import respell
from support import CORPUS, TESTDATA, build, run, spell, without_numpy_scalars

import cocopack

PROTOCOLS = range(2, 6)
# pickle.load of numpy 1's spelling
pytestmark = pytest.mark.filterwarnings("ignore:numpy.core.*deprecated:DeprecationWarning")


def check_exact(data, folder, piece_bytes=100):
    (folder / "a.pkl").write_bytes(data)
    expected = without_numpy_scalars(pickle.loads(data))
    path = build(folder / "a.pkl", folder / "one.cpk", "--threads", 1)
    many = build(folder / "a.pkl", folder / "many.cpk", "--threads", 5, piece_bytes=piece_bytes)
    assert path.read_bytes() == many.read_bytes()
    assert spell(cocopack.open(path).load()) == spell(expected)

    def as_list(array):
        if type(array) is not np.ndarray:
            raise TypeError
        return array.tolist()

    exported = run("export", path)  # the Go reader, after a check for damage
    try:
        text = json.dumps(expected, default=as_list)
    except TypeError:
        assert (exported.returncode, b"which JSON cannot" in exported.stderr) == (1, True)
    else:
        assert spell(json.loads(exported.stdout)) == spell(json.loads(text))


@pytest.mark.parametrize("path", sorted(CORPUS.rglob("*.pkl")), ids=lambda path: path.name)
def test_published_pickles(path, tmp_path):
    if b"3DBoxes" not in path.read_bytes():
        return check_exact(path.read_bytes(), tmp_path)
    with pytest.raises(cocopack.BuildError, match=r"boxes_3d: found a .*CameraInstance3DBoxes"):
        cocopack.build(path, tmp_path / "a.cpk")


def test_the_pack_of_version_1():
    expected = without_numpy_scalars(pickle.loads((TESTDATA / "arrays.pkl").read_bytes()))
    assert spell(cocopack.open(TESTDATA / "arrays.pkl.v1.cpk").load()) == spell(expected)


class Values:
    """Random values of every type that a pack holds, some of them shared."""

    DTYPES = "? i1 u1 <i2 >u2 >i4 <u4 <i8 <u8 <f2 >f2 <f4 >f8 <f8 <U3 >U1"
    SCALARS = (
        None,
        True,
        0,
        -1,
        255,
        65536,
        -(2**31),
        2**55,
        -(2**63),
        2**64,
        -(7**900),
        1.5,
        -0.0,
    )

    def __init__(self, seed):
        self.rng, self.made = random.Random(seed), []
        self.scalars = [*self.SCALARS, math.inf, 0.1 + 0.2, "", "é😀", "x\ud800", "a" * 300]
        self.dtypes = self.DTYPES.split()
        if seed % 2:  # what JSON lacks
            self.scalars += [b"", b"\0\xff" * 200]
            self.dtypes += ["S2", "<c8", ">c16"]

    def array(self):
        shape = [self.rng.choice([0, 1, 2, 3, 5, 5]) for _ in range(self.rng.randrange(4))]
        numbers = [self.rng.choice([0, 1, 2, 100, 3.25, -7]) for _ in range(math.prod(shape))]
        dtype = np.dtype(self.rng.choice(self.dtypes))
        array = np.array(numbers, "i8" if dtype.kind == "u" else None).astype(dtype).reshape(shape)
        if array.ndim and self.rng.random() < 0.3:
            array = array.T
        array.flags.writeable = self.rng.random() < 0.8
        return array

    def scalar(self):
        array = self.array()
        if array.size and array.dtype.kind != "c" and self.rng.random() < 0.3:
            return array.flat[0]
        return self.rng.choice(self.scalars)

    def value(self, depth):
        kind, count = self.rng.randrange(7 if depth else 3), self.rng.randrange(6)
        if kind == 0:
            return self.scalar()
        if kind == 1 and self.made:
            return self.rng.choice(self.made)
        if kind <= 2:
            made = self.array()
        elif kind <= 4:
            made = (list, tuple)[kind - 3](self.value(depth - 1) for _ in range(count))
        else:
            keys = (
                self.rng.sample("abcdefg", count)
                if kind == 5
                else [self.scalar() for _ in range(count)]
            )
            made = {without_numpy_scalars(key): self.value(depth - 1) for key in keys}
        self.made.append(made)
        return made


@pytest.mark.parametrize("seed", range(int(os.environ.get("COCOPACK_SEEDS", "200")) // 2))
def test_random_values(seed, tmp_path):
    values = Values(seed)
    rows = [values.value(3) for _ in range(12)]
    top = values.rng.choice(
        [rows, {"x": values.value(2), "rows": rows}, {1: [2], "rows": rows}, rows[0]]
    )
    data = pickle.dumps(top, values.rng.choice(PROTOCOLS))
    if np.__version__ >= "2" and seed % 3 == 0:
        data = respell(data, "core")
    check_exact(data, tmp_path, values.rng.choice([1, 300]))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_arrays_that_are_not_contiguous_and_empty_strings(protocol, tmp_path):
    cube = np.arange(120).reshape(2, 3, 4, 5)
    rows = [cube.transpose(2, 0, 3, 1), cube[:, ::2], (cube % 3 == 0).transpose(1, 3, 0, 2)]
    rows += [
        np.str_(""),
        np.bytes_(b""),
        np.array(["", ""]),
        {np.str_("key"): np.uint64(2**64 - 1)},
    ]
    rows += [np.zeros(2, np.dtype("i4", metadata={"from": "h5py"}))]
    check_exact(pickle.dumps(rows, protocol), tmp_path)


def test_only_lists_with_a_name_are_tables(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({b"x": [1], 7: [2], "rows": [3]}))
    pack = cocopack.open(build(tmp_path / "a.pkl", tmp_path / "a.cpk"))
    assert list(pack) == [3]
    with pytest.raises(KeyError, match=r"the pack has 'rows'"):
        pack.table(b"x")


def test_gzip_and_standard_input(tmp_path):
    data = gzip.compress(pickle.dumps([{"a": (1, b"x")}]))
    run("build", "-", "-o", tmp_path / "a.cpk", input=data, check=True)
    assert cocopack.open(tmp_path / "a.cpk")[0] == {"a": (1, b"x")}


class Trap:
    def __reduce__(self):
        return open, ("executed", "w")


def doubling(container):
    value = container([1])
    for _ in range(100):
        value = container([value, value])
    return value


def cycle():
    inner = []
    outer = ({"a": inner},)
    inner.append(outer)
    return [outer]


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([1, {"a": [Trap()]}], r'records\[1\].a\[0\]: found a "_?io.open"'),
        ({"rows": [{}, {"s": {1}}]}, r"rows\[1\].s: found a .*set"),
        ({"a b": collections.OrderedDict(a=1)}, '"a b": found a "collections.OrderedDict"'),
        ([datetime.date(2020, 1, 1)], "datetime.date"),
        ([bytearray(1)], "bytearray"),
        ([np.array([{}])], "numpy data of the type object"),
        ([np.zeros(1, "i4,f4")], "numpy data of the type structure"),
        ([np.datetime64("2020")], "datetime64"),
        ([np.ma.array([1])], "MaskedArray"),
        ([np.complex64(1)], "a complex number"),
        ([np.dtype("f8")], "a class, function or dtype"),
        ([{(1, 2): 3}], "a key that is no scalar"),
        (cycle(), r"records\[0\].*: this value contains itself"),
        (doubling(list), "shared references expand to more than"),
        (doubling(tuple), "shared references expand to more than"),
        (nested(129), "nest more than 128 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(value, message, protocol, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(value, protocol))
    with pytest.raises(cocopack.BuildError, match=f"^a.pkl: .*{message}"):
        cocopack.build("a.pkl")
    assert os.listdir() == ["a.pkl"]


ARRAY = pickle.dumps([np.arange(3)], 4)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            b"\x80\x04\x8e" + struct.pack("<Q", 2**62) + b".",
            "at byte 2: a value claims 4611686018427387904 bytes",
        ),
        (b"\x80\x04j\xff\xff\xff\xff.", "an object that it has not defined"),
        (ARRAY[:-1], "truncated"),
        (ARRAY + ARRAY, "more data follows"),
        (
            ARRAY.replace(b"K\x03\x85", b"K\x04\x85"),
            "has 24 bytes where its type and shape need 32",
        ),
        (pickle.dumps([1], 0), "protocol 0 or 1"),
        (b"\x80\x02U\x01a.", "from Python 2"),
        (b"\x80\x06N.", "its protocol is 6"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_pickles(data, message, tmp_path):
    (tmp_path / "a.pkl").write_bytes(data)
    with pytest.raises(cocopack.BuildError, match=message):
        cocopack.build(tmp_path / "a.pkl")


def test_write(tmp_path):
    shared = np.asfortranarray(np.eye(3, 4))
    records = [{"images": [i], "pose": shared, "mask": np.arange(11) < i} for i in range(3)]
    cocopack.write(iter(records), tmp_path / "-a.cpk")
    pack = cocopack.open(tmp_path / "-a.cpk")
    assert (pack.kind, spell(list(pack))) == ("records", spell(records))
    pack[0]["pose"][:] = pack[0]["mask"][:] = 7  # they are copies
    assert spell(pack[0]) == spell(records[0])
    cocopack.write([], tmp_path / "-a.cpk")
    assert len(cocopack.open(tmp_path / "-a.cpk")) == 0


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ({1}, "set"),
        (lambda: 0, "function"),
        (threading.Lock(), "lock"),
        (tuple, '"builtins.tuple"'),
    ],
)
def test_write_names_an_unsupported_value_and_keeps_the_old_pack(value, name, tmp_path):
    cocopack.write([1], tmp_path / "a.cpk")
    with pytest.raises(cocopack.BuildError, match=rf"^records\[1\].x\[2\]: found a {name},"):
        cocopack.write([bytes(1_000_000), {"x": (0, 1, value)}], tmp_path / "a.cpk")
    assert (list(cocopack.open(tmp_path / "a.cpk")), os.listdir(tmp_path)) == ([1], ["a.cpk"])


def test_write_names_a_key(tmp_path):
    with pytest.raises(cocopack.BuildError, match=r"^records\[0\].*: found a lock,"):
        cocopack.write([{threading.Lock(): 1}], tmp_path / "a.cpk")


def test_a_pickle_of_coco_says_that_it_is_not_checked(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"images": [], "annotations": []}))
    assert b"only JSON is read as COCO" in run("verify", tmp_path / "a.pkl").stdout


def test_write_reports_a_compiler_that_stops_reading(tmp_path):
    with pytest.raises(cocopack.BuildError, match="there is no directory"):
        cocopack.write([bytes(5_000_000)], tmp_path / "no" / "a.cpk")


def test_build(tmp_path, capsys, monkeypatch):
    cocopack.build(
        TESTDATA / "shapes.json", tmp_path / "a.cpk", format="records", threads=1, quiet=False
    )
    assert cocopack.open(tmp_path / "a.cpk").kind == "records"
    assert "records pack of" in capsys.readouterr().err
    with pytest.raises(cocopack.BuildError, match=r'^wrong usage: unknown format "yaml".*jsonl$'):
        cocopack.build(TESTDATA / "shapes.json", format="yaml")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FileNotFoundError, match="reader-only install"):
        cocopack.build(TESTDATA / "shapes.json")
