"""Small files, very large ones, and a cold page cache."""

from __future__ import annotations

import json
import os
import random
import shutil
import subprocess
from pathlib import Path
from statistics import median
from typing import Any

from make_coco import ANNOTATIONS
from measure import HERE, MIB, heading, probe, row, run, seconds_of, table, train2017

import cocopack

SCALE = 12
SCALE_DISK_BYTES = 14e9
SAMPLED = 2_000


def small(folder: Path) -> None:
    os.environ["COCOPACK_CACHE"] = str(folder / "cache")
    table("Annotations", "pycocotools", "From a pack", "From a cached source", "From a new source")
    for count in (1_000, 3_000, 10_000, 30_000, 100_000):
        source, pack = train2017(folder, (count + 0.5) / ANNOTATIONS)
        runs: list[list[Any]] = [[], [], [], []]
        for _ in range(7):
            shutil.rmtree(folder / "cache", ignore_errors=True)
            for column, name, path in [
                (0, "stock", source),
                (1, "ours", pack),
                (3, "ours", source),
                (2, "ours", source),
            ]:
                runs[column].append(json.loads(probe(f"{name}_start_and_epoch", path).output))
        cells = [" + ".join(f"{median(t) * 1e3:,.1f}" for t in zip(*column)) for column in runs]
        print(f"| {count:,} | {' | '.join(cells)} |")


def cold(folder: Path) -> None:
    _, pack = train2017(folder)
    table("Page cache", "`madvise`", "First sample", "First shuffled epoch", "Waits for the disk")
    hints = [("warm", "NORMAL"), *(("cold", hint) for hint in ("NORMAL", "RANDOM", "WILLNEED"))]
    runs: dict[tuple[str, str], list[Any]] = {hint: [] for hint in hints}
    for _ in range(5):
        for state, hint in hints:
            runs[state, hint].append(
                json.loads(probe("first_epoch", f"{pack}:{state}:{hint}").output)
            )
    for (state, hint), results in runs.items():
        first, epoch, waits = map(median, zip(*results))
        print(f"| {state} | `{hint}` | {first * 1e3:.0f} ms | {epoch:.1f} s | {waits:,} |")


def sampled_annotations(source: Path) -> list[Any]:
    """Parse the annotations that follow random places in the generator's file."""
    rng = random.Random(0)
    found: list[Any] = []
    with open(source, "rb") as file:
        while len(found) < SAMPLED:
            file.seek(rng.randrange(source.stat().st_size))
            text = file.read(50_000).decode()
            if 0 <= (start := text.find('{"segmentation"')) < len(text) // 2:
                found.append(json.JSONDecoder().raw_decode(text, start)[0])
    return found


def check_readers(source: Path, pack: Path) -> None:
    expected = sampled_annotations(source)
    opened = cocopack.open(pack)
    ids = "\n".join(str(annotation["image_id"]) for annotation in expected)
    command = ["go", "run", "./internal/test/crosscheck", "-by-id", str(pack)]
    lines = subprocess.check_output(command, input=ids, text=True, cwd=HERE.parents[1])
    from_go = {json.dumps(json.loads(line)) for line in lines.splitlines()}
    for annotation in expected:
        from_python = map(json.dumps, opened.by_id(annotation["image_id"]).annotations())
        assert json.dumps(annotation) in from_python
        assert json.dumps(annotation) in from_go


def large(folder: Path) -> None:
    if shutil.disk_usage(folder).free < SCALE_DISK_BYTES:
        raise SystemExit(f"scale {SCALE} needs {SCALE_DISK_BYTES / 1e9:.0f} GB free in {folder}")
    (usual, usual_pack) = train2017(folder)
    (source, pack) = train2017(folder, SCALE)
    sizes = source.stat().st_size / 1e9, pack.stat().st_size / 1e9
    heading("{:.1f} GB of JSON, and a pack of {:.2f} GB".format(*sizes))
    usual_builds = []
    builds = []
    for _ in range(3):
        usual_builds += [run("cocopack", "build", usual).seconds for _ in range(2)]
        builds.append(run("cocopack", "build", source))
    build = median(r.seconds for r in builds)
    peak = max(r.anonymous for r in builds) / MIB
    ratio = build / source.stat().st_size / (median(usual_builds) / usual.stat().st_size)
    row(
        "`cocopack build`",
        f"{build:.1f} s; {ratio:.2f} of scale 1's time for each byte",
        "1.3",
        ratio <= 1.3,
    )
    row("its peak anonymous memory", f"{peak:,.0f} MiB", "300 MiB", peak <= 300)
    row("`cocopack verify`", f"{seconds_of('cocopack', 'verify', pack):.1f} s")
    pairs = [
        [probe("first_records", path).seconds * 1e3 for path in (pack, usual_pack)]
        for _ in range(15)
    ]
    row(
        "`open` and the first sample's records",
        "{:.1f} ms; {:.1f} ms at scale 1".format(*map(median, zip(*pairs))),
    )
    check_readers(source, pack)
    row("the Python and Go readers", f"agree with the source on {SAMPLED:,} sampled annotations")
