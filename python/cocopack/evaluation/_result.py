"""COCO's twelve statistics, or ten for keypoints, from precision and recall."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np


class Result:
    """What scripts read of a COCOeval. eval is filled by accumulate, and stats by summarize."""

    def __init__(self, params: SimpleNamespace) -> None:
        self.params = params
        self.eval: dict[str, Any] = {}
        self.stats: Any = []

    def summarize(self) -> None:
        print(self._summarize(100))

    def _summarize(self, first_limit: int) -> str:
        """Set stats, and return them as text. pycocotools always limits the first to 100."""
        if not self.eval:
            raise RuntimeError("call accumulate() before summarize()")
        limits, sizes = self.params.maxDets, self.params.areaRngLbl[1:]
        overall = [(None, "all"), (0.5, "all"), (0.75, "all")]
        by_size = [(None, size) for size in sizes]
        rows = [("precision", iou, size, limits[-1]) for iou, size in overall + by_size]
        if self.params.iouType == "keypoints":
            rows += [("recall", *row[1:]) for row in rows]
        else:
            rows[0] = ("precision", None, "all", first_limit)
            rows += [("recall", None, "all", limit) for limit in limits[:3]]
            rows += [("recall", None, size, limits[-1]) for size in sizes]
        self.stats = np.array([self._mean(*row) for row in rows])
        return "\n".join(self._line(*row, value) for row, value in zip(rows, self.stats))

    def _mean(self, measure: str, iou: float | None, size: str, limit: int) -> float:
        params, values = self.params, self.eval[measure]
        if iou is not None:
            values = values[np.asarray(params.iouThrs) == iou]
        values = values[..., params.areaRngLbl.index(size), np.asarray(params.maxDets) == limit]
        known = values[values > -1]
        return float(known.mean()) if known.size else -1.0

    def _line(self, measure: str, iou: float | None, size: str, limit: int, value: float) -> str:
        """People's scripts parse this text."""
        low, high = self.params.iouThrs[0], self.params.iouThrs[-1]
        overlap = f"{low:.2f}:{high:.2f}" if iou is None else f"{iou:.2f}"
        name = f"Average {measure.title():<10} (A{measure[0].upper()})"
        return f" {name} @[ IoU={overlap:<9} | area={size:>6} | maxDets={limit:>3} ] = {value:.3f}"
