"""OccupancyMetric: the IoU of each class's voxels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric

from .._upstream import stock_metric
from .base import BatchwiseMetric, Row, log_table

if TYPE_CHECKING:
    from numpy.typing import NDArray

_IGNORED = 255


class Grid(Row):
    """For each label up to the highest, its voxels in both grids, the truth, and the prediction.

    Label 0, empty space, instead counts the voxels that are not empty.
    """

    __slots__ = ("counts",)

    def __init__(self, sample: dict[str, Any]) -> None:
        predicted = _as_array(sample["pred_occupancy"])
        x, y, z, labels = _as_array(sample["gt_occupancy"]).T
        truth = np.zeros_like(predicted)
        truth[x, y, z] = labels
        is_scored = truth != _IGNORED
        if "gt_occupancy_masks" in sample:
            is_scored[~_as_array(sample["gt_occupancy_masks"])] = False
        truth = truth[is_scored]
        predicted = predicted[is_scored]

        agreed = truth[truth == predicted]
        label_count = 1 + int(max(truth.max(initial=0), predicted.max(initial=0)))
        counts = [_count_each(voxels, label_count) for voxels in (agreed, truth, predicted)]
        self.counts = np.array(counts, np.int32)
        both_filled = (truth != 0) & (predicted != 0)
        self.counts[:, 0] = [np.count_nonzero(v) for v in (both_filled, truth, predicted)]


def _as_array(values: Any) -> NDArray[Any]:
    # Torch's temporaries, between the rows that are kept, leave tens of MiB of holes in the heap.
    return np.asarray(torch.as_tensor(values).cpu().numpy())


def _count_each(voxels: NDArray[Any], label_count: int) -> NDArray[Any]:
    return np.bincount(voxels[voxels >= 0], minlength=label_count)


class _Arguments(BaseMetric):  # type: ignore[misc]
    """The base where EmbodiedScan is not installed."""

    def __init__(
        self, collect_device: str = "cpu", prefix: str | None = None, batchwise_anns: bool = False
    ) -> None:
        super().__init__(collect_device, prefix)
        self.batchwise_anns = batchwise_anns


_Stock = stock_metric("OccupancyMetric", otherwise=_Arguments)


class OccupancyMetric(BatchwiseMetric, _Stock):  # type: ignore[misc,valid-type]
    """The metric of that name, which keeps three counts for each class of a sample."""

    __module__ = "cocopack.adapters.embodiedscan"
    _stock = _Stock

    def _row_of(self, sample: dict[str, Any]) -> Grid:
        return Grid(sample)

    def _score_rows(self, rows: list[Grid]) -> dict[str, float]:
        names = ["empty", *self.dataset_meta["classes"]]
        # Upstream's sums pass through torch's default float, and so are rounded above 2**24.
        totals = torch.zeros(3, len(names))
        for row in rows:
            counts = row.counts[:, : len(names)]  # a higher label is of no class
            totals[:, : counts.shape[1]] += torch.from_numpy(counts)
        both, truth, predicted = totals.double().numpy()
        unions = truth + predicted - both

        ious = [(names[i], both[i] / unions[i]) for i in np.flatnonzero(unions)]
        mean = sum(iou for _, iou in ious) / len(ious) if ious else float("nan")
        lines = [[name, f"{iou:.5f}"] for name, iou in [*ious, ("mean", mean)]]
        log_table([["classes", "IoU"], *lines])
        return dict(ious)
