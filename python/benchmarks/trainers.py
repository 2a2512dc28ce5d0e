"""The adapters beside the stock datasets, each in the environment of its framework."""

from __future__ import annotations

import json
import pickle
import random
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any, Callable, NamedTuple

from measure import HERE, MIB, heading, in_environment, output_of, row, train2017

import cocopack

FLAT_MIB = 5
SCENES = 400


class Trainer(NamedTuple):
    name: str
    environment: str
    sooner: int  # the targets
    added_mib: int


TRAINERS = [
    Trainer("torchvision", "detectron2", 100, 20),
    Trainer("detectron2", "detectron2", 20, 50),
    Trainer("yolox", "detectron2", 20, 50),
    Trainer("super_gradients", "super-gradients", 20, 50),
    Trainer("mmdetection", "mmdet", 20, 50),
]


def rank(environment: str, trainer: str, path: Path) -> Any:
    output = in_environment(environment, HERE / "rank.py", trainer, path)
    return json.loads(output.splitlines()[-1])


def compare(trainer: Trainer, source: Path, pack: Path) -> None:
    stock = rank(trainer.environment, trainer.name, source)
    ours = rank(trainer.environment, trainer.name, pack)
    assert stock["samples"] == ours["samples"]
    sooner = stock["seconds"] / ours["seconds"]
    met = [
        sooner >= trainer.sooner,
        ours["added"] <= trainer.added_mib * MIB,
        ours["growth"] <= FLAT_MIB * MIB,
    ]
    cells = [
        trainer.name.replace("_", "-"),
        f"{stock['seconds']:.1f} s / {ours['seconds']:.3f} s, {sooner:,.0f} times",
        f"{stock['added'] / MIB:,.0f} / {ours['added'] / MIB:.1f} MiB",
        f"{stock['growth'] / MIB:,.0f} / {ours['growth'] / MIB:.1f} MiB",
        f"{trainer.sooner} times, {trainer.added_mib} MiB, {FLAT_MIB} MiB",
    ]
    print(f"| {' | '.join(cells)}{'' if all(met) else ' (MISSED)'} |", flush=True)


def per_call(read: Callable[[Any], Any], items: list[Any]) -> float:
    started = time.perf_counter()
    for item in items:
        read(item)
    return (time.perf_counter() - started) / len(items)


def by_ids(path: Path) -> None:
    pack, coco = cocopack.open(path), cocopack.COCO(path)
    samples = [pack[i] for i in random.Random(0).sample(range(len(pack)), 20_000)]
    ids = [sample.id for sample in samples]
    pairs = [
        (
            per_call(lambda sample: sample.annotations(), samples),
            per_call(lambda image: coco.loadAnns(coco.getAnnIds(image)), ids),
        )
        for _ in range(5)
    ]
    direct, indirect = map(median, zip(*pairs))
    heading("One sample's annotations")
    row("`sample.annotations()`", f"{direct * 1e6:.0f} µs")
    figure = f"{indirect * 1e6:.0f} µs, {indirect / direct:.2f} of that"
    row("`coco.loadAnns(coco.getAnnIds(image))`", figure, "2", indirect <= 2 * direct)


def trainers(folder: Path) -> None:
    source, pack = train2017(folder)
    by_ids(pack)
    print("\n| Stock / from a pack | Ready in | A rank adds | A worker grows | Targets |")
    print("|---|---|---|---|---|")
    for trainer in TRAINERS:
        compare(trainer, source, pack)


def scenes(folder: Path) -> None:
    source, pack = folder / "infos.pkl", folder / "infos.cpk"
    options = f"--scenes={SCENES}", "--occupancy=tree"
    output_of(sys.executable, HERE / "make_embodied.py", folder, *options)
    infos = pickle.loads(source.read_bytes())
    del infos["data_list"][4]  # its labels are out of range, on purpose
    source.write_bytes(pickle.dumps(infos))
    ids, vg = {scene["sample_idx"] for scene in infos["data_list"]}, folder / "prompts.json"
    vg.write_text(json.dumps([p for p in json.loads(vg.read_text()) if p["scan_id"] in ids]))
    cocopack.build(source, pack, vg=vg, occupancy=folder)
    cocopack.build(source, folder / "without-occupancy.cpk", vg=vg)

    heading(f"EmbodiedScan's datasets: {SCENES} scenes; what a rank adds, stock / from a pack")
    for name in ("detection", "detection_with_lazy_masks", "grounding"):
        stock, ours = (rank("mmdet", f"scene_{name}", path)["added"] for path in (source, pack))
        figure = f"{stock / MIB:,.0f} / {ours / MIB:.1f} MiB, {stock / ours:,.0f} times less"
        target = () if "lazy" in name else ("50 times", stock >= 50 * ours)
        row(name.replace("_", " "), figure, *target)
