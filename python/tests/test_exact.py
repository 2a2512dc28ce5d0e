"""What goes in comes out, with Python's json as the judge."""

import json
import math
import os
import random
import struct
from decimal import Decimal

import pytest
from support import CORPUS, TESTDATA, build, check_go_agrees, check_samples, run, spell

import cocopack

FILES = sorted(TESTDATA.glob("*.json")) + sorted(CORPUS.rglob("*.json"))


def check_exact(source, folder, crosscheck, piece_bytes, expected=None):
    if expected is None:
        expected = json.loads(source.read_bytes())
    path = build(source, folder / "one.cpk", "--threads", 1)
    many = build(source, folder / "many.cpk", "--threads", 7, piece_bytes=piece_bytes)
    assert path.read_bytes() == many.read_bytes()

    pack = cocopack.open(path)
    assert spell(pack.load()) == spell(expected)
    exported = run("export", path, check=True).stdout  # which also checks for damage
    assert spell(json.loads(exported)) == spell(expected)
    is_coco = type(expected) is dict and type(expected.get("images")) is list
    assert pack.kind == ("coco" if is_coco else "records")
    if is_coco:
        check_samples(pack, expected)
    check_go_agrees(crosscheck, path, pack)
    return pack


@pytest.mark.parametrize("source", FILES, ids=lambda path: "/".join(path.parts[-3:]))
def test_files(source, tmp_path, crosscheck):
    check_exact(source, tmp_path, crosscheck, piece_bytes=1500)


@pytest.mark.parametrize(
    "path",
    [path for source in TESTDATA.glob("*.json") for path in TESTDATA.glob(f"{source.stem}.v*.cpk")],
    ids=lambda path: path.name,
)
def test_packs_of_every_version(path):
    expected = json.loads(path.with_suffix("").with_suffix(".json").read_bytes())
    assert spell(cocopack.open(path).load()) == spell(expected)
    check_samples(cocopack.open(path), expected)


class Members(list):
    """The members of an object, whose keys may repeat."""


class Trees:
    """Random JSON, with the habits that make columns irregular and guesses wrong."""

    IDS = (1, 2, 3, 2.0, "2", "a", "", True, None, 2.5, 2**53 + 1, 2**64, 2.0**64, -7, math.nan, [])
    TEXTS = (
        "",
        "a",
        "7",
        "+1" + "0" * 900 + "e-900",
        " 1.5",
        '"},{"id": 1},{"',
        "],[1],[",
        '","',
        "é\0\n\\",
        "😀",
        "\ud800",
    )
    EDGES = (2**23, 2**31, 2**32, 2**53, 2**63, 10**30)

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.scalars = self.rng.sample(
            [self.constant, self.text, self.integer, self.decimal, self.double],
            self.rng.randint(1, 5),
        )
        self.keys = self.rng.choice(
            [["a", "b"], [*"abcdef", "", "é"], [*"ab", "\udc00"], range(400)]
        )
        self.space = self.rng.choice([[""], [" "], ["", " ", "\r\n\t"]])

    def constant(self):
        return self.rng.choice([None, True, False])

    def text(self):
        return self.rng.choice(self.TEXTS) * self.rng.randint(1, 3)

    def integer(self):
        size = self.rng.choice(self.EDGES) if self.rng.random() < 0.03 else self.rng.randrange(300)
        return self.rng.choice([1, 1, 1, -1]) * size + self.rng.randint(-1, 1)

    def decimal(self):
        return round(self.rng.uniform(0, 700), self.rng.choice([0, 1, 2, 2, 2, 6]))

    def double(self):
        (any_bits,) = struct.unpack("d", struct.pack("Q", self.rng.getrandbits(64)))
        return self.rng.choice([any_bits, self.rng.random(), math.inf, -math.inf, math.nan, -0.0])

    def value(self, depth):
        kind = self.rng.random() if depth else 0
        if kind < 0.4:
            return self.rng.choice(self.scalars)()
        if kind < 0.5:
            return [self.value(0) for _ in range(self.rng.choice([4, 4, 100]))]
        if kind < 0.7:
            return [self.value(depth - 1) for _ in range(self.rng.randrange(5))]
        return self.record(depth)

    def record(self, depth):
        keys = self.rng.choices(self.keys, k=self.rng.randrange(7))
        return Members((str(key), self.value(depth - 1)) for key in keys)

    def linked(self, *keys):
        record = self.record(2)
        for key in keys:
            if self.rng.random() < 0.95:
                box = [self.value(0) for _ in range(4)]
                record.append((key, box if key == "bbox" else self.rng.choice(self.IDS)))
        self.rng.shuffle(record)
        return record if self.rng.random() < 0.99 else self.value(1)

    def coco(self):
        fields = "id", "image_id", "category_id", "bbox", "area", "iscrowd"
        members = self.record(3)
        members.append(("images", [self.linked("id") for _ in range(self.rng.randrange(15))]))
        members.append(
            ("annotations", [self.linked(*fields) for _ in range(self.rng.randrange(90))])
        )
        self.rng.shuffle(members)
        return members

    def write(self, value):
        comma = self.rng.choice(self.space) + "," + self.rng.choice(self.space)
        if isinstance(value, Members):
            return "{" + comma.join(f"{self.write(k)}:{self.write(v)}" for k, v in value) + "}"
        if isinstance(value, list):
            return "[" + comma.join(map(self.write, value)) + "]"
        if isinstance(value, float) and math.isfinite(value) and self.rng.random() < 0.2:
            return self.rng.choice(["%.17e", "%.3f", "%.25E"]) % value
        text = json.dumps(value)
        return json.dumps(value, ensure_ascii=False) if "\\ud" not in text else text


@pytest.mark.parametrize("seed", range(int(os.environ.get("COCOPACK_SEEDS", "200"))))
def test_random_trees(seed, tmp_path, crosscheck):
    trees, source, expected = Trees(seed), tmp_path / "source.json", None
    rows = [trees.value(4) for _ in range(trees.rng.randrange(2, 60))]
    if seed % 5 == 0:
        trees.space = [" "]
        lines = [trees.write(row) for row in rows]
        text, expected = "\n\n".join(lines), [json.loads(line) for line in lines]
    else:
        text = trees.write([rows, trees.record(5), trees.coco(), trees.coco()][seed % 5 - 1])
    source.write_bytes(text.encode())

    pack = check_exact(source, tmp_path, crosscheck, trees.rng.choice([1, 7, 40, 300]), expected)
    if seed % 5 <= 1:
        rows, table = expected or json.loads(text), pack.table("records")
        for _ in range(30):
            start, stop = sorted(trees.rng.choices(range(len(rows) + 1), k=2))
            assert spell(table[start:stop]) == spell(rows[start:stop])


def test_records_order_keys_by_first_appearance_and_maps_keep_their_own(packed):
    rows = packed([{"b": 1}, {"c": 1, "a": 2, "b": 3}]).load()
    assert list(rows[1]) == ["b", "c", "a"]
    keys = [str(i) for i in range(300)]
    rows = packed([dict.fromkeys(keys, 0), dict.fromkeys(reversed(keys), 0)]).load()
    assert [list(row) for row in rows] == [keys, keys[::-1]]


def test_keys_are_never_code(packed):
    rows = [{"'); raise SystemExit #": 1, "v0": 2, "{k0}": 3}]
    assert packed(rows).load() == rows


def test_integers_of_any_size(tmp_path):
    digits = 20_001  # int() refuses more than 4,300
    (tmp_path / "a.json").write_text(f"[{'9' * digits}, -1{'0' * digits}]")
    pack = cocopack.open(build(tmp_path / "a.json", tmp_path / "a.cpk"))
    assert spell(pack.load()) == spell([10**digits - 1, -(10**digits)])


@pytest.mark.parametrize(
    ("wrap", "times"),
    [(lambda v: [v, None], 128), (lambda v: {"a": v}, 128), (lambda v: [{}, {"a": v}, 1], 64)],
)
def test_the_deepest_nesting(wrap, times, packed):
    value = 1
    for _ in range(times):
        value = wrap(value)
    assert packed(value).load() == value


@pytest.mark.parametrize("digits", range(10, 20))
def test_long_decimals_round_as_python_does(digits, tmp_path, crosscheck):
    """Some lie just beside the half-way point between two doubles."""
    rng, texts = random.Random(digits), []
    for _ in range(2000):
        value = rng.uniform(-1, 1) * 10 ** rng.randrange(digits - 1)
        half_way = Decimal(value) + Decimal(2) ** (math.frexp(value)[1] - 54)
        places = digits - len(str(int(abs(value))))
        texts += [f"{value:.{places}f}", f"{half_way:.{places}f}", repr(value)]
    (tmp_path / "a.json").write_text(
        f"[[{','.join(texts)}, 4503599627370496.5, 4503599627370497.5]]"
    )
    check_exact(tmp_path / "a.json", tmp_path, crosscheck, piece_bytes=1500)


@pytest.mark.parametrize("share", [0.02, 0.3, 0.9])
def test_integers_among_floats(share, tmp_path, crosscheck):
    rng = random.Random(0)

    def numbers(count, whole):
        return [whole if rng.random() < share else rng.randrange(9999) / 100 for _ in range(count)]

    annotations = [
        {"image_id": i % 9, "bbox": numbers(4, -(2**53)), "segmentation": [numbers(i % 70, 7)]}
        for i in range(200)
    ]
    source = {"images": [{"id": i} for i in range(9)], "annotations": annotations}
    (tmp_path / "a.json").write_text(json.dumps(source))
    check_exact(tmp_path / "a.json", tmp_path, crosscheck, piece_bytes=1500)


def mutables_in(value):
    items = value.values() if type(value) is dict else value if type(value) is list else None
    return [] if items is None else [value, *(m for item in items for m in mutables_in(item))]


def test_records_share_nothing_that_can_change(packed):
    row = {"empty": [], "none": {}, "box": [1, 2.5], "nested": [[], [{}, {"a": []}]], "any": []}
    pack = packed([row, row, {**row, "any": {}}, {}, {}])
    found = mutables_in([pack.load(), pack.load(), pack[0], pack[0]])
    assert len(set(map(id, found))) == len(found)
    for container in found:
        container.clear()
    assert pack[0] == row
