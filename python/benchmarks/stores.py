"""The ways to hold annotations that are compared, each in its best form.

A store is prepared once in a folder, opened by each rank, and asked for the annotations of image i.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import mmap
import pickle
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, Iterable, Iterator

import numpy as np

import cocopack
from cocopack._format import native

FIELDS = ("bbox", "category_id", "iscrowd", "area")


class Store:
    name: str

    def __init__(self, source: Path) -> None:
        raise NotImplementedError

    @classmethod
    def prepare(cls, source: Path) -> None:
        """Write its files beside the source, whose pack is there already."""

    def annotations(self, i: int) -> Any:
        raise NotImplementedError

    def fields(self, i: int) -> Any:
        """Return records that have at least FIELDS."""
        return self.annotations(i)

    def arrays(self, i: int) -> Any:
        found = self.annotations(i)
        return np.array([a["bbox"] for a in found]), np.array([a["category_id"] for a in found])


def _samples(source: Path, fields: Any = None) -> Iterator[list[Any]]:
    return (sample.annotations(fields) for sample in cocopack.open(source.with_suffix(".cpk")))


class Pack(Store):
    name = "cocopack"

    def __init__(self, source: Path) -> None:
        self.pack = cocopack.open(source.with_suffix(".cpk"))

    def annotations(self, i: int) -> Any:
        return self.pack[i].annotations()

    def fields(self, i: int) -> Any:
        return self.pack[i].annotations(FIELDS)

    def arrays(self, i: int) -> Any:
        sample = self.pack[i]
        return sample.boxes, sample.category_ids


class PurePack(Pack):
    """As under COCOPACK_PURE=1, but in a process that can time the native decoder in turn."""

    name = "the same, without the native decoder"

    def __init__(self, source: Path) -> None:
        # A process opens a file once for each name, and its packs share their decoders.
        link = source.with_suffix(".pure.cpk")
        with contextlib.suppress(FileExistsError):
            link.symlink_to(source.with_suffix(".cpk").name)
        self.pack = cocopack.open(link)
        extension = native.extension
        native.extension = None
        self.annotations(0), self.fields(0), self.arrays(0)  # which makes the decoders
        native.extension = extension


class Pycocotools(Store):
    name = "pycocotools"

    def __init__(self, source: Path) -> None:
        from pycocotools.coco import COCO

        with contextlib.redirect_stdout(sys.stderr):
            self.coco = COCO(source)
        self.ids = list(self.coco.imgs)
        gc.freeze()  # or a collection in a worker would copy everything at once

    def annotations(self, i: int) -> Any:
        return self.coco.imgToAnns[self.ids[i]]


def _pickled(samples: Iterable[Any]) -> tuple[bytes, Any]:
    parts = [pickle.dumps(sample, protocol=5) for sample in samples]
    return b"".join(parts), np.cumsum([0, *map(len, parts)])


class SharedPickles(Store):
    """Mapped from a file that was written beforehand, which is as good as shared memory gets."""

    name = "pickles in one buffer, shared"
    suffix = ".pickles"
    kept: Any = None

    @classmethod
    def prepare(cls, source: Path) -> None:
        data, ends = _pickled(_samples(source, cls.kept))
        source.with_suffix(cls.suffix).write_bytes(data)
        np.save(source.with_suffix(cls.suffix + ".npy"), ends)

    def __init__(self, source: Path) -> None:
        with open(source.with_suffix(self.suffix), "rb") as file:
            self.data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        self.ends = np.load(source.with_suffix(self.suffix + ".npy"), mmap_mode="r").data

    def annotations(self, i: int) -> Any:
        return pickle.loads(self.data[self.ends[i] : self.ends[i + 1]])


class FourFieldPickles(SharedPickles):
    name = "the same, of the four fields alone"
    suffix = ".four"
    kept = FIELDS


class RankPickles(SharedPickles):
    """As detectron2 and mmengine do, but with a quicker parser, and returning what it freed."""

    name = "pickles in one buffer, per rank"

    @classmethod
    def prepare(cls, source: Path) -> None:
        pass

    def __init__(self, source: Path) -> None:
        import orjson

        gc.disable()
        dataset = orjson.loads(source.read_bytes())
        groups = defaultdict(list)
        for annotation in dataset["annotations"]:
            groups[annotation["image_id"]].append(annotation)
        data, ends = _pickled(groups[image["id"]] for image in dataset["images"])
        self.data = memoryview(data)
        self.ends = ends.data
        del dataset, groups, annotation
        gc.enable()
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)


class Lmdb(Store):
    name = "LMDB of pickles"

    @classmethod
    def prepare(cls, source: Path) -> None:
        import lmdb

        path = str(source.with_suffix(".lmdb"))
        with lmdb.open(path, map_size=2**33) as database, database.begin(write=True) as writing:
            for i, sample in enumerate(_samples(source)):
                writing.put(i.to_bytes(4, "big"), pickle.dumps(sample, protocol=5), append=True)

    def __init__(self, source: Path) -> None:
        import lmdb

        self.database = lmdb.open(str(source.with_suffix(".lmdb")), readonly=True, lock=False)
        self.reading: Any = self.database.begin(buffers=True)

    def annotations(self, i: int) -> Any:
        return pickle.loads(self.reading.get(i.to_bytes(4, "big")))


class Arrow(Store):
    """A row for each annotation, grouped by image. It keeps values, but not 1 apart from 1.0."""

    name = "a mapped Arrow file"

    @classmethod
    def prepare(cls, source: Path) -> None:
        import pyarrow as pa

        rows = []
        ends = [0]
        for sample in _samples(source):
            rows += sample
            ends.append(len(rows))
        for row in rows:
            shape = row.pop("segmentation")
            row["polygons"], row["runs"] = (None, shape) if type(shape) is dict else (shape, None)
        batch = pa.RecordBatch.from_pylist(rows)
        boxes = batch["bbox"].cast(pa.list_(pa.float64(), 4))
        batch = batch.set_column(batch.schema.get_field_index("bbox"), "bbox", boxes)
        with pa.ipc.new_file(str(source.with_suffix(".arrow")), batch.schema) as file:
            file.write_batch(batch)
        np.save(source.with_suffix(".arrow.npy"), ends)

    def __init__(self, source: Path) -> None:
        import pyarrow as pa

        batch = pa.ipc.open_file(pa.memory_map(str(source.with_suffix(".arrow")))).get_batch(0)
        self.all = batch.to_struct_array()
        self.four = batch.select(FIELDS).to_struct_array()
        self.boxes = np.from_dlpack(batch["bbox"].values).reshape(-1, 4)
        self.labels = np.from_dlpack(batch["category_id"])
        self.ends = np.load(source.with_suffix(".arrow.npy"), mmap_mode="r").data

    def annotations(self, i: int) -> Any:
        return self.all[self.ends[i] : self.ends[i + 1]].to_pylist()

    def fields(self, i: int) -> Any:
        return self.four[self.ends[i] : self.ends[i + 1]].to_pylist()

    def arrays(self, i: int) -> Any:
        start = self.ends[i]
        stop = self.ends[i + 1]
        return self.boxes[start:stop], self.labels[start:stop]


_PEERS = (Pycocotools, RankPickles, SharedPickles, FourFieldPickles, Lmdb, Arrow)
STORES = {store.__name__: store for store in (Pack, PurePack, *_PEERS)}
