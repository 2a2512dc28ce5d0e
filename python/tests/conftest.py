import itertools
import json
import subprocess

import pytest

pytest.register_assert_rewrite("support")

from support import ROOT, build  # noqa: E402

import cocopack  # noqa: E402


@pytest.fixture(scope="session")
def crosscheck(tmp_path_factory):
    """A program that prints what the Go reader reads."""
    path = tmp_path_factory.mktemp("go") / "crosscheck"
    subprocess.run(["go", "build", "-o", str(path), "./internal/crosscheck"], cwd=ROOT, check=True)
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
