"""A pack is a FlatBuffer to tools that know only the schema."""

import json
import os
import shutil
import struct
import subprocess

import pytest
from support import ROOT, TESTDATA, build

import cocopack

FLATC = os.environ.get("FLATC") or shutil.which("flatc")


@pytest.mark.skipif(not FLATC, reason="needs flatc")
@pytest.mark.parametrize("name", ["shapes.json", "every-kind.json", "arrays.pkl", "voc"])
def test_flatc_reads_a_pack_with_its_column_bytes(name, tmp_path):
    data = build(TESTDATA / name, tmp_path / "ann.cpk").read_bytes()
    command = [FLATC, "--json", "--raw-binary", "--strict-json", ROOT / "schema/cocopack.fbs"]
    subprocess.run([*command, "--", "ann.cpk"], cwd=tmp_path, check=True)
    pack = json.loads((tmp_path / "ann.json").read_text())

    assert (pack["version"], pack["file_length"]) == (1, len(data))
    assert pack["kind"].lower() == cocopack.open(tmp_path / "ann.cpk").kind
    for buffer in pack["buffers"]:
        assert bytes(buffer["data"]) == data[buffer["offset"] :][: buffer.get("length", 0)]
    if name == "shapes.json":
        (area,) = (column for column in pack["columns"] if column.get("name") == "area")
        values = bytes(pack["buffers"][area["values"]]["data"])
        assert struct.unpack("<3d", values) == (600.125, 1527.625, 4)
