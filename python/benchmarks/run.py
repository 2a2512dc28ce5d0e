"""Measure cocopack beside its peers, and print the tables of docs/performance.md. Linux only."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

import awkward
import make_voc
import sharing
from evaluation import evaluation
from measure import HERE, MIB, Run, heading, probe, row, run, seconds_of, train2017
from trainers import scenes, trainers


def time_and_size(source: Path, pack: Path) -> None:
    loads, builds = [], []
    for _ in range(3):  # in turn, so that a slow spell of the machine hits both
        loads.append(probe("pycocotools_load", source))
        builds += [run("cocopack", "build", source, "-o", pack) for _ in range(3)]
    load, build = median(r.seconds for r in loads), median(r.seconds for r in builds)
    peak, share = (
        max(r.anonymous for r in builds) / MIB,
        pack.stat().st_size / source.stat().st_size,
    )

    row("`pycocotools.coco.COCO(path)`", f"{load:.1f} s, {loads[0].anonymous / MIB:,.0f} MiB")
    figure = f"{build:.2f} s, {load / build:.1f} times faster"
    row("`cocopack build`, sync included", figure, "6 times", load / build >= 6)
    row("its peak anonymous memory", f"{peak:.0f} MiB", "300 MiB", peak <= 300)
    figure = f"{pack.stat().st_size / 1e6:.0f} MB, {share:.2f} of the JSON"
    row("size of the pack", figure, "0.5", share <= 0.5)
    check = median(run("cocopack", "verify", pack).seconds for _ in range(5))
    figure = f"{check:.2f} s, {load / check:.0f} times faster"
    row("`cocopack verify`", figure, "20 times", load / check >= 20)
    for name, what in (("first_boxes", "boxes and labels"), ("first_records", "full records")):
        first = median(probe(name, pack).seconds for _ in range(15))
        figure = f"{first * 1e3:.1f} ms, {load / first:,.0f} times faster"
        row(f"`open` and the first sample's {what}", figure, "4,000 times", load / first >= 4000)


def shared_memory(pack: Path) -> None:
    for method in ("fork", "spawn"):
        idle, job = sharing.measure(None, method), sharing.measure(str(pack), method)
        allowed = 1.1 * (pack.stat().st_size + idle.pss)
        figure = f"{job.pss / MIB:.0f} MiB ({idle.pss / MIB:.0f} idle)"
        target = f"pack + idle + 10% = {allowed / MIB:.0f} MiB"
        row(f"summed PSS of 2 ranks x 4 workers, {method}", figure, target, job.pss <= allowed)
        growth = job.worker_growth / MIB
        row(
            f"most anonymous growth of a worker, {method}",
            f"{growth:.1f} MiB",
            "5 MiB",
            growth <= 5,
        )


def awkward_shapes(folder: Path) -> None:
    print("\n| Source | JSON | Build | Verify | The same at a quarter of the size |")
    print("|---|---|---|---|---|")
    source, pack = folder / "awkward.json", folder / "awkward.cpk"
    for name, make in awkward.SOURCES.items():
        figures = []
        for share in (4, 1):
            source.write_text(make(share))
            runs = run("cocopack", "build", source, "-o", pack), run("cocopack", "verify", pack)
            costs = [f"{r.seconds:.2f} s, {r.anonymous / MIB:.0f} MiB" for r in runs]
            figures.append([f"{source.stat().st_size / 1e6:.0f} MB", *costs])
        print(f"| {name} | {' | '.join(figures[0])} | {'; '.join(figures[1])} |", flush=True)


def coco(folder: Path) -> None:
    source, pack = train2017(folder)
    heading(f"COCO: {source.stat().st_size / 1e6:.0f} MB of JSON")
    time_and_size(source, pack)
    shared_memory(pack)


def voc(folder: Path) -> None:
    make_voc.write(folder)
    os.sync()
    heading("VOC: 17,000 files")
    command = "cocopack", "build", folder, "-o", folder / "voc.cpk"
    pairs = [(probe("element_tree_loop", folder).seconds, seconds_of(*command)) for _ in range(15)]
    loop, build = map(median, zip(*pairs))
    row("an ElementTree loop", f"{loop:.2f} s")
    figure = f"{build:.2f} s, {loop / build:.1f} times faster"
    row("`cocopack build`, sync included", figure, "3 times", loop / build >= 3)


def pickles(folder: Path) -> None:
    infos, pack = folder / "infos.pkl", folder / "scan.cpk"
    heading("EmbodiedScan: 3,100 scenes")
    for protocol in ("4", "2"):
        run(sys.executable, HERE / "make_embodied.py", folder, "--protocol", protocol)
        os.sync()
        commands = {
            "`cocopack build`": (),
            "the same with `--vg`": ("--vg", folder / "prompts.json"),
        }
        loads = []
        builds: dict[str, list[Run]] = {name: [] for name in commands}
        for _ in range(3):
            loads.append(probe("pickle_load", infos))
            for name, flags in commands.items():
                builds[name].append(run("cocopack", "build", infos, "-o", pack, *flags))
        load, load_peak = median(r.seconds for r in loads), min(r.resident for r in loads)
        name = f"`pickle.load` of {infos.stat().st_size / 1e6:.0f} MB, protocol {protocol}"
        row(name, f"{load:.2f} s, {load_peak / MIB:,.0f} MiB")
        for name, runs in builds.items():
            build, peak = median(r.seconds for r in runs), max(r.resident for r in runs)
            figure, met = (
                f"{build:.2f} s, {peak / MIB:,.0f} MiB",
                build <= load and peak < load_peak,
            )
            row(name, figure, "no more of either", met)


def masks(folder: Path) -> None:
    heading("EmbodiedScan with occupancy")
    for count in ("100", "400"):
        options = "--scenes", count, "--occupancy", "tree"
        run(sys.executable, HERE / "make_embodied.py", folder, *options)
        size = sum(path.stat().st_size for path in folder.rglob("visible_*.pkl"))
        command = "cocopack", "build", folder / "infos.pkl", "-o", folder / "scan.cpk"
        without, build = run(*command), run(*command, "--occupancy", folder)
        figure = f"{build.seconds:.1f} s, {build.resident / MIB:.0f} MiB"
        row(f"{size / 1e9:.1f} GB of masks", f"{figure} ({without.resident / MIB:.0f} without)")


PARTS = {
    part.__name__: part
    for part in (coco, trainers, scenes, evaluation, voc, pickles, masks, awkward_shapes)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the data, which takes up to 3 GB")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; default: all")
    args = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores")
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.parts or PARTS:
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            PARTS[name](Path(folder))


if __name__ == "__main__":
    main()
