"""Files as people save them give the data of a clean one."""

import gzip
import json
import os

import pytest
from support import TESTDATA, build, run, spell

import cocopack

DATA = json.loads((TESTDATA / "shapes.json").read_text())
DATA["categories"][0]["name"] = "表示"
TEXT = json.dumps(DATA, ensure_ascii=False)
PRETTY = json.dumps(DATA, ensure_ascii=False, indent="\t")


@pytest.mark.parametrize("locale", ["C", "tr_TR.ISO-8859-9", "de_DE.UTF-8"])
@pytest.mark.parametrize(
    ("name", "content", "flags", "pack"),
    [
        ("bom.JSON", TEXT.encode("utf-8-sig"), [], "bom.cpk"),
        ("notepad.txt", PRETTY.replace("\n", "\r\n").encode("utf-16"), [], "notepad.cpk"),
        ("big endian", TEXT.encode("utf-16-be"), [], "big endian.cpk"),
        ("sorted.v2.json", json.dumps(DATA, sort_keys=True).encode(), [], "sorted.v2.cpk"),
        ("données 标注.Json.GZ", gzip.compress(PRETTY.encode()), [], "données 标注.cpk"),
        ("zipped.json", gzip.compress(TEXT.encode()), [], "zipped.cpk"),
        ("padded.gz", gzip.compress(TEXT.encode()) + bytes(512), [], "padded.cpk"),
        ("gbk.json", TEXT.encode("gbk"), ["--encoding", "GBK"], "gbk.cpk"),
        ("sjis.json", TEXT.encode("shift_jis"), ["--encoding", "shift-jis"], "sjis.cpk"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_saved_files(name, content, flags, pack, locale, tmp_path):
    (tmp_path / name).write_bytes(content)
    options = {"cwd": tmp_path, "check": True}
    run("build", name, *flags, env={"LC_ALL": locale}, **options)
    run("build", "-", "-o", "piped.cpk", *flags, input=content, **options)
    assert (tmp_path / pack).read_bytes() == (tmp_path / "piped.cpk").read_bytes()
    assert spell(cocopack.open(tmp_path / pack).load()) == spell(DATA)
    run("verify", name, "--strict", *flags, **options)
    run("verify", pack, "--source", name, **options)
    assert sorted(os.listdir(tmp_path)) == sorted([name, pack, "piped.cpk"])


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "cp1252"])
def test_other_encodings_are_not_guessed(encoding, tmp_path):
    (tmp_path / "a.json").write_bytes('["§ 20°"]'.encode(encoding))
    done = run("build", tmp_path / "a.json")
    assert done.returncode == 1
    assert b"line 1, column 3" in done.stderr
    assert b"--encoding" in done.stderr


@pytest.mark.parametrize(
    "encoding",
    ["gbk", "gb2312", "shift_jis", "cp932", "euc_jp", "cp949", "cp1252", "cp1251", "latin-1"],
)
def test_every_character_decodes_as_in_python(encoding, tmp_path):
    characters = "".join(map(chr, [*range(0xA0, 0xD800), *range(0xF900, 0xFFFD)]))
    encoded = [c.encode(encoding, "ignore") for c in characters]
    content = b'["' + b"".join(e for e in encoded if not e.isascii()) + b'"]'
    (tmp_path / "a.json").write_bytes(content)
    pack = cocopack.open(build(tmp_path / "a.json", tmp_path / "a.cpk", "--encoding", encoding))
    pairs = zip(pack[0], json.loads(content.decode(encoding))[0])
    assert [(ours, pythons) for ours, pythons in pairs if ours != pythons] == []
