"""cocopack beside every alternative, at the size of COCO train2017."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from statistics import median
from typing import Any

import job
import plots
import reading
from measure import HERE, MIB, heading, output_of, probe, row, run, seconds_of, table, train2017
from stores import STORES, FourFieldPickles, Pack, PurePack, Pycocotools, RankPickles, SharedPickles

import cocopack


def building(source: Path, pack: Path) -> float:
    """Print the rows about the start, and return the seconds that pycocotools takes."""
    command = "cocopack", "build", source, "-o", pack
    loads = []
    builds: list[float] = []
    single: list[float] = []
    parsers: dict[str, list[float]] = {"orjson": [], "hotcoco": []}
    for _ in range(3):  # in turn, so that a slow spell of the machine hits all
        loads.append(probe("pycocotools_load", source))
        for name, times in parsers.items():
            times.append(probe(f"{name}_load", source).seconds)
        for _ in range(3):
            for times, flags in ((builds, ()), (single, ("--threads=1",))):
                pack.unlink()  # or the build would also free the old one's blocks
                times.append(seconds_of(*command, *flags))
    load = median(r.seconds for r in loads)
    build = median(builds)
    row("`pycocotools.coco.COCO(path)`", f"{load:.1f} s, {loads[0].anonymous / MIB:,.0f} MiB")
    figure = f"{build:.2f} s, {load / build:.1f} times faster"
    row("`cocopack build`, sync included", figure, "10 times", load / build >= 10)
    for name, times in parsers.items():
        ratio = median(times) / build
        least = 1.4 if name == "hotcoco" else 1
        figure = f"{median(times):.2f} s, {ratio:.2f} times the build"
        row(f"{name} merely loading it", figure, f"{least} times the build", ratio >= least)
    gain = median(single) / build
    peak = max(run(*command).anonymous for _ in range(3)) / MIB
    row(
        "the build on 1 thread",
        f"{median(single):.2f} s, {gain:.2f} times as long",
        "1.6",
        gain >= 1.6,
    )
    row("its peak anonymous memory", f"{peak:.0f} MiB", "200 MiB", peak <= 200)
    share = pack.stat().st_size / source.stat().st_size
    figure = f"{pack.stat().st_size / 1e6:.0f} MB, {share:.2f} of the JSON"
    row("size of the pack", figure, "0.5", share <= 0.5)
    check = median(seconds_of("cocopack", "verify", pack) for _ in range(5))
    row(
        "`cocopack verify`",
        f"{check:.2f} s, {load / check:.0f} times faster",
        "20 times",
        load / check >= 20,
    )
    for name, what in (("first_boxes", "boxes and labels"), ("first_records", "full records")):
        first = median(probe(name, pack).seconds for _ in range(15))
        figure = f"{first * 1e3:.1f} ms, {load / first:,.0f} times faster"
        row(f"`open` and the first sample's {what}", figure, "5,000 times", load / first >= 5000)
    return load


def exporting(source: Path, pack: Path) -> None:
    """Time it in turn with builds of its own, since both wait for the disk."""
    exported = source.with_name("exported.json")
    builds = []
    exports = []
    for _ in range(5):
        pack.unlink()
        builds.append(seconds_of("cocopack", "build", source, "-o", pack))
        exports.append(seconds_of("cocopack", "export", pack, "-o", exported))
        exported.unlink()
        os.sync()
    ratio = median(exports) / median(builds)
    figure = f"{median(exports):.2f} s, {ratio:.2f} builds"
    row("`cocopack export` to a file", figure, "1 build", ratio <= 1)


def read_rows(times: dict[tuple[type, str], float]) -> None:
    ours = reading.ratios(times, Pack)
    pure = reading.ratios(times, PurePack)
    row(
        "`boxes` and `category_ids`",
        f"{ours.arrays:.1f} times faster than from a pickle",
        "15 times",
        ours.arrays >= 15,
    )
    row(
        "`annotations(fields=...)`, four",
        f"{ours.fields:.2f} of a pickle of only those; pure, {pure.fields:.2f}",
        str(reading.MOST_FOR_FIELDS),
        ours.fields <= reading.MOST_FOR_FIELDS,
    )
    row(
        "`annotations()`",
        f"{ours.records:.2f} of `pickle.loads`; pure, {pure.records:.2f}",
        str(reading.MOST_FOR_RECORDS),
        ours.records <= reading.MOST_FOR_RECORDS,
    )


def by_ids(path: Path) -> None:
    pack = cocopack.open(path)
    coco = cocopack.COCO(path)
    samples = list(pack[::7])
    ids = [sample.id for sample in samples]

    def direct(sample: Any) -> Any:
        return sample.annotations()

    def indirect(image_id: Any) -> Any:
        return coco.loadAnns(coco.getAnnIds(image_id))

    ratio = median(
        reading.per_call(indirect, ids) / reading.per_call(direct, samples) for _ in range(7)
    )
    row(
        "`coco.loadAnns(coco.getAnnIds(image))`", f"{ratio:.2f} of `annotations()`", "2", ratio <= 2
    )


def peers(folder: Path) -> None:
    source, pack = train2017(folder)
    heading(f"{source.stat().st_size / 1e6:.0f} MB of JSON")
    building(source, pack)
    exporting(source, pack)
    for name in STORES:
        output_of(sys.executable, HERE / "probes.py", "prepare", f"{source}:{name}")
    mapped = [store(source) for store in STORES.values() if store not in (Pycocotools, RankPickles)]
    times = reading.microseconds(mapped, source)
    del mapped
    read_rows(times)
    by_ids(pack)
    times.update(reading.microseconds([Pycocotools(source)], source))
    # Once it has its buffer, it reads with the same code.
    times.update({(RankPickles, m): t for (s, m), t in list(times.items()) if s is SharedPickles})

    jobs = {store: job.measure(name, source) for name, store in STORES.items()}
    whole = {s: result for s, result in jobs.items() if s not in (FourFieldPickles, PurePack)}
    share = jobs[Pack].pss / min(result.pss for store, result in whole.items() if store is not Pack)
    row("summed PSS, 2 ranks x 4 workers", f"{share:.2f} of the best peer's", "0.5", share <= 0.5)
    spawned = job.measure("Pack", source, "spawn")
    row("the same with spawned workers", f"{spawned.pss / MIB:.0f} MiB")
    growth = max(jobs[Pack].growth, spawned.growth) / MIB
    row("most anonymous growth of a worker", f"{growth:.1f} MiB", "5 MiB", growth <= 5)

    table("Store", "Summed PSS", "First sample", "Box arrays", "Four fields", "All records")
    for store, result in jobs.items():
        reads = [f"{times[store, method]:.1f} µs" for method in ("arrays", "fields", "annotations")]
        reads[2] = "" if store is FourFieldPickles else reads[2]
        opening = (
            f"{result.opening:.1f} s" if result.opening > 1 else f"{result.opening * 1e3:.0f} ms"
        )
        print(f"| {store.name} | {result.pss / MIB:,.0f} MiB | {opening} | {' | '.join(reads)} |")
    plots.bars(
        "memory",
        "Memory of 2 ranks with 4 workers each, MiB",
        {s.name: j.pss / MIB for s, j in whole.items()},
    )
    plots.bars(
        "records",
        "Time to read one image's records, µs",
        {s.name: times[s, "annotations"] for s in whole},
    )
