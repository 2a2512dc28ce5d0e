"""Measure cocopack beside pycocotools, and print the tables of docs/performance.md. Linux only."""

from __future__ import annotations

import argparse
import contextlib
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import awkward
import sharing

HERE = Path(__file__).parent
MIB = 2**20


@dataclass
class Run:
    seconds: float
    anonymous: int  # the peak, in bytes
    output: str


def run(*command: str | Path) -> Run:
    """Run a command, and sample its anonymous memory every 5 ms."""
    started, peak = time.perf_counter(), 0
    pipe, ignore = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdout=pipe, stderr=ignore, text=True) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError, StopIteration), open(
                f"/proc/{process.pid}/status"
            ) as lines:
                line = next(line for line in lines if line.startswith("RssAnon:"))
                peak = max(peak, int(line.split()[1]) * 1024)
            time.sleep(0.005)
        seconds, (output, _) = time.perf_counter() - started, process.communicate()
    if process.returncode != 0:
        raise SystemExit(f"{command} failed with exit code {process.returncode}")
    return Run(seconds, peak, output)


def probe(name: str, path: Path) -> Run:
    result = run(sys.executable, HERE / "probes.py", name, path)
    return Run(float(result.output), result.anonymous, "")


def row(measure: str, figure: str, target: str = "", met: bool = True) -> None:
    print(f"| {measure} | {figure} | {target}{'' if met else ' (MISSED)'} |", flush=True)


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
    source.unlink()
    pack.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the data, which takes 1 GB at scale 1")
    parser.add_argument("--scale", default="1", help="of the data; the targets are for 1")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    source = args.folder / f"coco-{args.scale}.json"
    if not source.exists():
        partial = source.with_suffix(".partial")
        run(sys.executable, HERE / "make_coco.py", partial, "--scale", args.scale)
        partial.rename(source)
        os.sync()  # or the first build waits for this file's pages

    print(f"{source.stat().st_size / 1e6:.0f} MB of JSON, {len(os.sched_getaffinity(0))} cores\n")
    print("| Measure | Result | Target |\n|---|---|---|")
    time_and_size(source, source.with_suffix(".cpk"))
    shared_memory(source.with_suffix(".cpk"))
    awkward_shapes(args.folder)


if __name__ == "__main__":
    main()
