import itertools
import json
import subprocess
import sys

import pytest

pytest.register_assert_rewrite(
    "unchanged",
    "started_ranks",
    "detectron2_outputs",
    "support",
    "evaluation_support",
    "voc_support",
    "mmdet_support",
)

import numpy as np  # noqa: E402
from support import ROOT, build  # noqa: E402

import cocopack  # noqa: E402
from cocopack._format.file import File  # noqa: E402
from cocopack.adapters import _report  # noqa: E402

DECODER = "native" if cocopack.native else "pure"


def pytest_addoption(parser):
    parser.addoption("--decoder", choices=("native", "pure"), help="fail unless it is in use")


def pytest_configure(config):
    wanted = config.getoption("--decoder")
    if wanted not in (None, DECODER):
        raise pytest.UsageError(
            f"the {DECODER} decoder is in use, not the {wanted} one; "
            "`make native` compiles that, and COCOPACK_PURE=1 turns it off"
        )


def pytest_report_header():
    return f"decoder: {DECODER}"


@pytest.fixture
def buffers_on_the_heap(monkeypatch):
    """Each buffer is a copy, since AddressSanitizer sees no overrun within a mapped file."""
    view = File.view

    def copied_view(*arguments):
        mapped = view(*arguments)
        if len(mapped) == 0:  # which cannot be cast
            return mapped
        return np.frombuffer(mapped, np.uint8).copy().data.cast(mapped.format)

    monkeypatch.setattr(File, "view", copied_view)


@pytest.fixture(autouse=True)
def _nothing_is_reported_yet(monkeypatch):
    monkeypatch.setattr(_report, "_said", set())


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Each test's own cache directory."""
    path = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("COCOPACK_CACHE", str(path))
    monkeypatch.delenv("COCOPACK_LOCAL", raising=False)
    return path


@pytest.fixture
def in_a_job(tmp_path_factory, monkeypatch):
    """Adapters behave as they do under `cocopack run`."""
    settings = {"folder": str(tmp_path_factory.mktemp("job"))}
    monkeypatch.setenv("COCOPACK_RUN", json.dumps(settings))


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """A source that takes a while to build in small pieces."""
    path = tmp_path_factory.mktemp("large") / "large.json"
    script = ROOT / "python/benchmarks/make_coco.py"
    subprocess.run([sys.executable, script, path, "--scale", "0.01"], check=True)
    return path


@pytest.fixture(scope="session")
def crosscheck(tmp_path_factory):
    """A program that prints what the Go reader reads."""
    path = tmp_path_factory.mktemp("go") / "crosscheck"
    subprocess.run(
        ["go", "build", "-o", str(path), "./internal/test/crosscheck"], cwd=ROOT, check=True
    )
    return path


@pytest.fixture
def compiled(tmp_path):
    """Compile a Python value, and return the path of its pack."""
    numbers = itertools.count()

    def compile_value(value):
        source = tmp_path / f"{next(numbers)}.json"
        source.write_text(json.dumps(value))
        return build(source, source.with_suffix(".cpk"))

    return compile_value


@pytest.fixture
def packed(compiled):
    """Compile a Python value, and return the open pack."""
    return lambda value: cocopack.open(compiled(value))
