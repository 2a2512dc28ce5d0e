"""The compiled module itself: when it is used, what it refuses, and what it keeps."""

import contextlib
import gc
import multiprocessing
import os
import shutil
import subprocess
import sys
import tracemalloc
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, TESTDATA, spell

import build_native
import cocopack
from cocopack._format import decode, native
from cocopack._format.file import MALFORMED, File
from cocopack._format.schema import ColumnKind as Kind

# With --decoder=native, pytest has failed by now.
pytestmark = pytest.mark.skipif(not cocopack.native, reason="the native decoder is not in use")

READ = "import cocopack, sys; print(cocopack.native, cocopack.open(sys.argv[1])[0].id)"


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(ROOT / "python/cocopack", tmp_path / "cocopack")


def read_with(package, path=TESTDATA / "shapes.v1.cpk", **variables):
    command = [sys.executable, "-W", "error", "-c", READ, path]
    environment = {**os.environ, "PYTHONPATH": str(package.parent), **variables}
    done = subprocess.run(command, cwd="/", env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


@pytest.mark.parametrize(("value", "is_native"), [("", True), ("0", True), ("1", False)])
def test_the_switch(value, is_native, package):
    assert read_with(package, COCOPACK_PURE=value) == (f"{is_native} 7\n", "")


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [
        ("_version.py", "__version__ = '0.0.1'", "was compiled from another version"),
        ("_format/_native.c", "/* edited */", "was compiled from another version"),
        ("_format/_native.abi3.so", "no module", "it cannot be loaded: "),
    ],
)
def test_a_module_that_does_not_fit_is_named_and_not_used(file, text, reason, package):
    (package / file).write_text(text)
    printed, said = read_with(package)
    assert printed == "False 7\n"
    assert reason in said
    assert "_native.abi3.so" in said
    assert read_with(package, COCOPACK_PURE="1") == ("False 7\n", "")


def test_a_run_that_is_meant_to_be_native_fails_without_it():
    command = [sys.executable, "-m", "pytest", "--decoder=native", "tests/test_decoders.py"]
    environment = {**os.environ, "COCOPACK_PURE": "1"}
    done = subprocess.run(command, cwd=ROOT / "python", env=environment, capture_output=True)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert b"the pure decoder is in use" in done.stderr


@pytest.mark.parametrize("variable", ["CC", "CFLAGS"])
def test_a_malformed_variable_is_a_reason_to_go_without(variable, monkeypatch):
    monkeypatch.setenv(variable, '"unclosed')
    with pytest.raises(build_native.Unavailable, match=f"{variable} cannot be read: No closing"):
        build_native.local_compiler()


@pytest.mark.parametrize("flag", ["-Ofast", "-ffast-math", "-funsafe-math-optimizations"])
def test_flags_for_fast_arithmetic_change_no_number(flag, package, compiled, monkeypatch):
    """They can link in code that makes the whole process round tiny numbers to zero."""
    monkeypatch.setenv("CFLAGS", flag)
    module = package / "_format" / build_native.MODULE
    build_native.compile_module(build_native.local_compiler(), module)
    path = compiled({"images": [{"id": 5e-324}]})
    assert read_with(package, path) == ("True 5e-324\n", "")


def make(kind, count, **parts):
    return native.extension.Decoder(kind, count, **parts)


def view(code, *elements):
    return memoryview(array(code, elements))


def nulls(count, rows=None, key="key"):
    return make(Kind.Null, count), count, rows, key


def nested(depth):
    decoder = make(Kind.Null, 1)
    for _ in range(depth):
        decoder = make(Kind.List, 1, width=1, children=((decoder, 1, None, None),))
    return decoder


def from_python(result):
    return (lambda start, stop: result), 1, None, None


def texts(*offsets, code="I", data=b"abc"):
    return make(
        Kind.String, len(offsets) - 1, values=view("B", *data), offsets=view(code, *offsets)
    )


def union(count, *rows):
    return make(Kind.Union, count, children=tuple(nulls(len(r), view("I", *r)) for r in rows))


# What decode.py would refuse first, and every way in which a read can fail.
FAULTS = {
    "an unknown kind": lambda: make(99, 0),
    "a negative count": lambda: make(Kind.Null, -1),
    "an absurd count": lambda: make(Kind.Null, 2**63 - 1),
    "too few values": lambda: make(Kind.Integer, 2, values=view("q", 1)),
    "no values": lambda: make(Kind.Float, 0),
    "an unknown format": lambda: make(Kind.Float, 1, values=view("f", 1)),
    "too many decimals": lambda: make(Kind.Float, 1, values=view("B", 1), decimals=10),
    "too few bits": lambda: make(Kind.Number, 9, values=view("B", *[0] * 9), integers=view("B", 0)),
    "too few offsets": lambda: make(Kind.Bytes, 1, values=view("B"), offsets=view("I", 0)),
    "narrow offsets": lambda: texts(0, 1, code="B"),
    "no child": lambda: make(Kind.List, 0),
    "no branch": lambda: make(Kind.Union, 1),
    "a width that wraps around": lambda: make(Kind.List, 4, width=2**62, children=(nulls(0),)),
    "a short field": lambda: make(Kind.Record, 2, children=(nulls(1),)),
    "too few rows": lambda: make(Kind.Record, 2, children=(nulls(2, view("I", 0)),)),
    "deep nesting": lambda: nested(100_000),
    "rows before the first": lambda: make(Kind.Null, 1)(-1, 1),
    "rows after the last": lambda: make(Kind.Null, 1)(0, 2),
    "rows backwards": lambda: make(Kind.Null, 1)(1, 0),
    "an offset past the end": lambda: texts(0, 2, 4)(0, 2),
    "offsets backwards": lambda: texts(0, 2, 1)(0, 2),
    "an absurd offset": lambda: texts(0, 2, 2**64 - 1, code="Q")(0, 2),
    "bad UTF-8": lambda: texts(0, 2, 3, data=b"ab\xff")(0, 2),
    "NaN for an integer": lambda: make(Kind.Integer, 2, values=view("d", 9e9, float("nan")))(0, 2),
    "a row in two branches": lambda: union(3, [1], [0, 1])(0, 3),
    "a row in no branch": lambda: union(3, [1], [0])(0, 3),
    "rows out of order": lambda: make(Kind.Record, 3, children=(nulls(2, view("I", 2, 1)),))(0, 3),
    "too few items": lambda: make(Kind.List, 1, width=1, children=(from_python([]),))(0, 1),
    "a list for a key": lambda: make(
        Kind.Map, 1, offsets=view("I", 0, 1), children=(from_python([[]]), nulls(1))
    )(0, 1),
}


@pytest.mark.parametrize("name", FAULTS)
def test_faults(name):
    with pytest.raises(TypeError if name == "a list for a key" else ValueError):
        FAULTS[name]()


def test_a_buffer_outlives_the_view_that_it_came_in():
    values = view("q", 5000, 6000)
    decoder = make(Kind.Integer, 2, values=values)
    values.release()
    assert decoder(0, 2) == [5000, 6000]


def check_keeps_nothing(work, watched=()):
    """Each round would leak at least one object, or one reference to a shared one."""
    rounds = 100
    shared = [None, True, False, *range(10), native.extension.Decoder, *watched]

    def memory_after_rounds():
        for _ in range(rounds):
            work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        memory_after_rounds()  # which fills caches and free lists
        counts_before = array("q", map(sys.getrefcount, shared))
        memory_before = tracemalloc.get_traced_memory()[0]
        memory = memory_after_rounds()
    finally:
        tracemalloc.stop()
    counts = array("q", map(sys.getrefcount, shared))
    assert memory - memory_before < rounds * 20
    assert max(abs(a - b) for a, b in zip(counts, counts_before)) < rounds / 2


@pytest.mark.parametrize("leak", [dict, lambda: native.extension.Decoder])
def test_the_check_for_leaks_finds_one(leak):
    kept = [None] * 1000
    places = iter(range(1000))
    with pytest.raises(AssertionError):
        check_keeps_nothing(lambda: kept.__setitem__(next(places), leak()))


def scalars_in(value):
    if type(value) is dict:
        value = [*value, *value.values()]
    if type(value) in (list, tuple):
        return [scalar for item in value for scalar in scalars_in(item)]
    return [value]


@pytest.mark.parametrize("name", ["every-kind.v1.cpk", "arrays.pkl.v1.cpk", "shapes.v1.cpk", None])
def test_reading_leaks_nothing(name, compiled):
    numbers = [{"whole": [300.0, 5000.0, 300, 5000], "in bulk": [{"a": 0.5}, {}], "id": 301}]
    file = File(str(TESTDATA / name if name else compiled(numbers)))
    columns = [file.document(), *file.tables().values()]

    def read():
        return [decode.decoder(column)(0, column.count) for column in columns]

    # Keys and small numbers are shared, so a leak of those takes no memory.
    check_keeps_nothing(read, watched=[file.bytes, *scalars_in(read())])


FIRST_READ = """
import sys, cocopack
records = cocopack.open(sys.argv[1]).table("records")
records[0]
before = sys.getallocatedblocks()
records[1]
print(sys.getallocatedblocks() - before)
"""


def test_a_first_read_of_small_numbers_keeps_none_of_them(compiled):
    """They would lie among the caller's objects, and pin the memory of those."""
    integers = list(range(1000, 4000))
    floats = [float(number) for number in integers]
    pack = compiled([{"a": [0], "b": [0.0]}, {"a": integers, "b": floats}])
    environment = {**os.environ, "PYTHONMALLOC": "pymalloc"}  # no other counts its blocks
    command = [sys.executable, "-c", FIRST_READ, pack]
    assert int(subprocess.check_output(command, env=environment)) < 500


def test_faults_leak_nothing():
    def fail_in_every_way():
        for name, fault in FAULTS.items():
            if name != "deep nesting":
                with contextlib.suppress(*MALFORMED):
                    fault()

    check_keeps_nothing(fail_in_every_way, watched=["key"])


LOOK_AT_EVERY_LIST = """
import cocopack, gc, sys

def look(*_):
    for found in gc.get_objects():
        if type(found) is list:
            found.copy()

pack = cocopack.open(sys.argv[1])
gc.freeze()  # which leaves little to look at
gc.callbacks.append(look)
gc.set_threshold(10)
print(pack.load()[-1])
"""


def test_a_memory_profiler_meets_no_unfinished_list(compiled):
    row = {"lists": [[1, 2], [3]], "from Python": 10**30}
    command = [sys.executable, "-c", LOOK_AT_EVERY_LIST, compiled([row] * 200)]
    assert subprocess.check_output(command, text=True) == f"{row}\n"


def test_a_circle_of_decoded_lists_can_be_collected(compiled):
    rows = cocopack.open(compiled([[1, 2], []])).table("records")[:]
    assert [gc.is_tracked(found) for found in (rows, *rows)] == [True] * 3


def spelled(pack):
    return spell(pack.load())


def test_threads_and_forks():
    pack = cocopack.open(TESTDATA / "every-kind.v1.cpk")
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(spelled, [pack] * 40))
    with multiprocessing.get_context("fork").Pool(2) as processes:
        results += processes.map(spelled, [pack] * 4)
    assert results == [spelled(pack)] * 44
