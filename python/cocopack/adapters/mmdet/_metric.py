"""MMDetection's CocoMetric."""

from __future__ import annotations

from typing import Any

from mmdet.evaluation.metrics import coco_metric

from ..._coco import COCO
from .._install import Adapter, swapped


class CocoMetric(Adapter, coco_metric.CocoMetric):  # type: ignore[misc]
    """MMDetection's CocoMetric, whose ann_file is a pack or a source."""

    __module__ = "cocopack.adapters.mmdet"
    _stock = coco_metric.CocoMetric

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        with swapped(coco_metric, COCO=COCO):
            super().__init__(*arguments, **keywords)
