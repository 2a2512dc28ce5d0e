"""The native decoder gives what the reference gives, and refuses what it refuses."""

import contextlib
import json
import os
import pickle
import random

import numpy as np
import pytest
from sample_data import make_coco
from support import TESTDATA, build, reseal, spell
from test_exact import Trees

import cocopack
from cocopack._format import decode, native
from cocopack._format.file import MALFORMED, File

pytestmark = [
    # With --decoder=native, pytest has failed by now.
    pytest.mark.skipif(not cocopack.native, reason="the native decoder is not in use"),
    pytest.mark.usefixtures("buffers_on_the_heap"),
]

SEEDS = int(os.environ.get("COCOPACK_SEEDS", "200"))
REFUSED = "refused"
MOST_ROWS = 500  # to read at once, since a damaged count may be large


@contextlib.contextmanager
def pure_decoders():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(native, "extension", None)
        yield


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except MALFORMED:
        return REFUSED


def in_order(spelled):
    """Make the order of keys count in a comparison."""
    return repr(spelled)


def compare_column(column, rng):
    """Compare the decoders on random ranges and fields, and return how often they refused."""
    keys = None
    if rng.random() < 0.3:
        names = outcome(lambda: list(column.fields))
        keys = [name for name in names if rng.random() < 0.5]
    ours = outcome(decode.decoder, column, keys)
    with pure_decoders():
        reference = outcome(decode.decoder, column, keys)
    assert (ours is REFUSED) == (reference is REFUSED)
    if ours is REFUSED:
        return 1
    assert type(reference) is not native.extension.Decoder

    ranges = [(0, min(column.count, MOST_ROWS))]
    for _ in range(4):
        start = rng.randint(0, column.count)
        ranges.append((start, min(column.count, start + rng.choice([0, 1, 2, 9, 70]))))
    refusals = 0
    for start, stop in ranges:
        expected = outcome(reference, start, stop)
        assert in_order(spell(outcome(ours, start, stop))) == in_order(spell(expected))
        refusals += expected is REFUSED
    return refusals


def compare_pack(path, rng):
    try:
        file = File(str(path))
        columns = [file.document(), *file.tables().values()]
    except MALFORMED:
        return 0
    return sum(compare_column(column, rng) for column in columns)


def pickled_value(trees, depth):
    """Return a random value with the kinds that only a pickle has."""
    rng = trees.rng
    kind = rng.randrange(7) if depth else rng.randrange(3)
    if kind == 0:
        return rng.choice(trees.scalars)()
    if kind == 1:
        return bytes(rng.choices(range(256), k=rng.randrange(4)))
    if kind == 2:
        shape = rng.choices(range(4), k=rng.randint(1, 2))
        return np.full(shape, rng.randrange(3), rng.choice(["?", "<i2", "<f8"]))
    items = [pickled_value(trees, depth - 1) for _ in range(rng.randrange(4))]
    keys = rng.sample("abc" if kind == 3 else [1, 2.5, None, b"k", "a"], len(items))
    return dict(zip(keys, items)) if kind <= 4 else rng.choice([list, tuple])(items)


def random_pack(seed, folder):
    trees = Trees(seed)
    if seed % 3 == 0:
        source = folder / "source.pkl"
        source.write_bytes(pickle.dumps([pickled_value(trees, 3) for _ in range(30)]))
    else:
        source = folder / "source.json"
        value = trees.coco() if seed % 3 == 1 else [trees.value(3) for _ in range(30)]
        source.write_bytes(trees.write(value).encode())
    return build(source, folder / "good.cpk")


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_random_packs(seed, tmp_path):
    path = random_pack(seed, tmp_path)
    rng = random.Random(seed)
    assert File(str(path)).tables()
    assert [compare_pack(path, rng) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("decimals", [0, 1, 2, 9, 17])
@pytest.mark.parametrize("largest", [1, 200, 5000, 70_000, 2**31, 2**53])
def test_numbers_of_every_width(decimals, largest, compiled):
    rng = random.Random(largest + decimals)

    def numbers(share_of_integers, smallest):
        def number():
            value = rng.randint(smallest, largest)
            return value if rng.random() < share_of_integers else value / 10**decimals

        return [number() for _ in range(rng.choice([0, 1, 55, 56, 57, 130]))]

    kinds = [(share, smallest) for share in (0, 0.4, 1) for smallest in (0, -largest // 2)]
    rows = [{str(kind): numbers(*kind) for kind in kinds} for _ in range(12)]
    path = compiled(rows)
    assert spell(cocopack.open(path).load()) == spell(rows)
    assert compare_pack(path, rng) == 0


def damaged(good, extents, rng):
    """Return a pack with a few bytes changed, in its buffers or behind its directory's checksum."""
    data = bytearray(good)
    for _ in range(rng.choice([1, 1, 2, 8])):
        directory = (8, extents[0][0] - 8)
        offset, length = directory if rng.random() < 0.3 else rng.choice(extents)
        at = offset + rng.randrange(length)
        near = (data[at] + rng.choice([-1, 1])) % 256
        data[at] = rng.choice([near, near, 0, 0x80, 0xFF, rng.randrange(256)])
    with contextlib.suppress(*MALFORMED):
        return reseal(bytes(data))
    return data


@pytest.mark.parametrize("source", ["every-kind.v1.cpk", "arrays.pkl.v1.cpk", "coco", *range(9)])
def test_randomly_damaged_packs(source, tmp_path):
    if source == "coco":
        (tmp_path / "coco.json").write_text(json.dumps(make_coco()))
        path = build(tmp_path / "coco.json", tmp_path / "good.cpk")
    else:
        path = TESTDATA / source if type(source) is str else random_pack(source, tmp_path)
    good = path.read_bytes()
    extents = [(offset, length) for offset, length in File(str(path))._extents if length]
    rng = random.Random(source)
    refusals = 0
    for number in range(max(40, SEEDS // 5)):
        bad = tmp_path / f"{number}.cpk"
        bad.write_bytes(damaged(good, extents, rng))
        refusals += compare_pack(bad, rng)
        bad.unlink()
    assert refusals > 0
