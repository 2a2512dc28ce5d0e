"""The ground truth of one image at a time, with ids that the engine takes."""

from __future__ import annotations

import os
from bisect import bisect_left
from typing import Any, Callable

from .._coco import COCO
from .._coco_views import ByImage
from .._pack import Pack

_NEEDED = {"bbox": ("bbox",), "segm": ("segmentation",), "keypoints": ("bbox", "keypoints")}


def _floats(values: Any) -> list[float]:
    if isinstance(values, str):
        raise TypeError
    return [float(value) for value in values]


def _box(values: Any) -> list[float]:
    x, y, width, height, *_ = _floats(values)
    return [x, y, width, height]


def _mask(shape: Any) -> Any:
    if isinstance(shape, dict):
        counts, (height, width) = shape["counts"], map(int, shape["size"])
        runs = counts if isinstance(counts, (str, bytes)) else [int(run) for run in counts]
        return {"counts": runs, "size": [height, width]}
    polygons = [_floats(polygon) for polygon in shape]
    if not any(len(polygon) > 4 for polygon in polygons):
        raise ValueError
    return polygons


_READERS: dict[str, Callable[[Any], Any]] = {
    "width": int,
    "height": int,
    "area": float,
    "bbox": _box,
    "keypoints": _floats,
    "segmentation": _mask,
}


def _read(record: Any, key: str) -> Any:
    """Convert a field as pycocotools does in passing, so that the engine refuses nothing."""
    try:
        return _READERS[key](record[key])
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError(f'its ground truth has no "{key}" that can be used') from None


class GroundTruth:
    """An image's number is its place among the sorted ids, which is how ties in score fall."""

    def __init__(self, source: Any) -> None:
        self.coco = COCO(source) if isinstance(source, (str, os.PathLike, Pack)) else source
        self.image_ids = sorted(self.coco.imgs)

    def number(self, image_id: Any) -> int:
        image_id = image_id.item() if hasattr(image_id, "item") else image_id
        if image_id not in self.coco.imgs:
            raise KeyError(f"image {image_id!r} is not in the ground truth")
        return bisect_left(self.image_ids, image_id)

    def image(self, number: int, iou_type: str) -> dict[str, Any]:
        if iou_type != "segm":
            return {"id": number, "width": 0, "height": 0}
        image = self.coco.imgs[self.image_ids[number]]
        return {"id": number, **{key: _read(image, key) for key in ("width", "height")}}

    def annotations(self, number: int, iou_type: str, categories: dict[Any, int]) -> list[Any]:
        """Return an image's annotations of some categories, by those categories' numbers."""
        needed, by_image = ("area", *_NEEDED[iou_type]), self.coco.imgToAnns
        image_id, result = self.image_ids[number], []
        if type(by_image) is ByImage:
            keys = (*needed, "category_id", "iscrowd", "num_keypoints")
            records = by_image.table.records(by_image.rows(image_id), keys)
        else:
            records = by_image.get(image_id, ())
        for record in records:
            if record["category_id"] in categories:
                annotation = {key: _read(record, key) for key in needed}
                annotation.update(image_id=number, category_id=categories[record["category_id"]])
                annotation["iscrowd"] = int(bool(record.get("iscrowd")))
                if iou_type == "keypoints":
                    visible = sum(flag > 0 for flag in annotation["keypoints"][2::3])
                    annotation["num_keypoints"] = int(record.get("num_keypoints", visible) != 0)
                result.append(annotation)
        return result
