"""One kind of overlap, matched batch by batch by hotcoco's StreamingEval."""

from __future__ import annotations

import datetime
import pickle
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Iterable, Iterator, Mapping, NamedTuple

import numpy as np

from . import _ranks
from ._detections import NONE, Detections, as_array, engine
from ._result import Result
from ._truth import GroundTruth

if TYPE_CHECKING:
    from numpy.typing import NDArray

_IMAGES_AT_ONCE = 256
_PARAMETERS = ("iouType", "iouThrs", "recThrs", "maxDets", "areaRng", "areaRngLbl", "useCats")


class Batch(NamedTuple):
    images: list[dict[str, Any]]
    truth: list[dict[str, Any]]
    detections: Any
    unknown_labels: list[Any]


class Matcher:
    """Settings are attributes of pycocotools' Params, such as maxDets."""

    def __init__(
        self, truth: GroundTruth, iou_type: str, category_ids: Iterable[Any], **settings: Any
    ) -> None:
        self._truth, self._iou_type = truth, iou_type
        self._categories = {c: number for number, c in enumerate(sorted(set(category_ids)), 1)}
        params = engine().Params(iou_type)
        for name, value in settings.items():
            setattr(params, name, value)
        params.catIds = list(self._categories.values())
        self._keypoint_count = len(params.kpt_oks_sigmas)
        categories = [{"id": number, "name": str(number)} for number in params.catIds]
        self._stream = engine().StreamingEval(categories, iou_type, params=params)
        self._seen = np.zeros(len(truth.image_ids), bool)
        self.detection_count = 0

        shown = SimpleNamespace(**{name: getattr(params, name) for name in _PARAMETERS})
        shown.iouThrs, shown.recThrs = np.array(shown.iouThrs), np.array(shown.recThrs)
        shown.catIds, shown.imgIds = list(self._categories), []
        self.result = Result(shown)

    def prepare(self, detections: Mapping[int, Detections]) -> Batch:
        """Check the detections of some images, by number. Nothing is counted yet."""
        if self._stream is None:
            raise RuntimeError("this evaluation is over; call cleanup() to start the next")
        images, truth, found, unknown_labels = [], [], [], []
        for number, (labels, scores, shapes) in detections.items():
            if self._seen[number]:
                continue  # the engine would keep the last
            try:
                images.append(self._truth.image(number, self._iou_type))
                truth += self._truth.annotations(number, self._iou_type, self._categories)
                self._check(images[-1], scores, shapes)
            except ValueError as error:
                raise ValueError(f"image {self._truth.image_ids[number]!r}: {error}") from None
            labels = as_array(labels)
            categories = np.array([self._categories.get(c, 0) for c in labels.tolist()], np.int64)
            unknown_labels += labels[categories == 0].tolist()
            found.append(self._rows(number, Detections(categories, as_array(scores), shapes)))
        for i, annotation in enumerate(truth, 1):
            annotation["id"] = i
        if self._iou_type == "bbox":
            return Batch(images, truth, np.concatenate([np.zeros((0, 7)), *found]), unknown_labels)
        return Batch(images, truth, [row for rows in found for row in rows], unknown_labels)

    def _check(self, image: dict[str, Any], scores: Any, shapes: dict[str, Any]) -> None:
        for name, values in {"scores": scores, **shapes}.items():
            if name != "segmentation" and np.isnan(np.asarray(values, float)).any():
                raise ValueError(f"its {name} include NaN")
        size = [image["height"], image["width"]]
        for mask in shapes.get("segmentation", ()):
            if list(mask["size"]) != size:
                raise ValueError(f"a mask has the size {list(mask['size'])}, and the image {size}")
        for points in shapes.get("keypoints", ()):
            if len(points) != 3 * self._keypoint_count:
                raise ValueError(f"its keypoints are not {self._keypoint_count} of (x, y, flag)")

    def _rows(self, number: int, detections: Detections) -> NDArray[Any] | list[Any]:
        categories, scores, shapes = detections
        if self._iou_type == "bbox":
            boxes = np.reshape(shapes.get("bbox", ()), (-1, 4))
            rows = np.column_stack([np.full(len(scores), float(number)), boxes, scores, categories])
            return np.asarray(rows[categories > 0])
        columns = {"category_id": categories, "score": scores, **shapes}
        lists = [v.tolist() if isinstance(v, np.ndarray) else v for v in columns.values()]
        return [dict(zip(columns, row), image_id=number) for row in zip(*lists) if row[0]]

    def add(self, batch: Batch) -> None:
        self._stream.update(batch.images, batch.truth, batch.detections)
        self._seen[[image["id"] for image in batch.images]] = True
        self.detection_count += len(batch.detections)

    def finish(self, across_ranks: bool, all_images: bool = False) -> None:
        """Fill result.eval. With all_images, those that nobody has added count as undetected."""
        if self._stream is None:
            return
        rank, ranks = _ranks.position() if across_ranks else (0, 1)
        if ranks > 1:
            streams = self._gather(rank, ranks)
            self._stream = (
                engine().StreamingEval.merge(streams) if rank == 0 else next(streams, None)
            )
        if rank == 0:
            self._accumulate(all_images)
        self._stream = None
        if ranks > 1:
            outcome = pickle.dumps((self.result.eval, self.detection_count))
            self.result.eval, self.detection_count = pickle.loads(_ranks.broadcast(outcome, 0))
            self.result.params = self.result.eval["params"]

    def _gather(self, rank: int, ranks: int) -> Iterator[Any]:
        """Yield all streams on rank 0, one at a time. Its own is last, since the last one wins."""
        for source in range(ranks - 1, 0, -1):
            counts = state = b""
            if rank == source:
                counts = pickle.dumps((self._seen, self.detection_count))
                state, self._stream = self._stream.to_bytes(), None
            counts = _ranks.broadcast(counts, source)
            state = _ranks.broadcast(state, source, keep=rank == 0)
            if rank == 0:
                seen, count = pickle.loads(counts)
                self._seen, self.detection_count = self._seen | seen, self.detection_count + count
                stream, state = engine().StreamingEval.from_bytes(state), b""
                yield stream
                del stream
        if rank == 0:
            yield self._stream

    def _accumulate(self, all_images: bool) -> None:
        missing = np.flatnonzero(~self._seen).tolist() if all_images else []
        for start in range(0, len(missing), _IMAGES_AT_ONCE):
            self.add(self.prepare(dict.fromkeys(missing[start : start + _IMAGES_AT_ONCE], NONE)))
        evaluation, params = self._stream.finalize(), self.result.params
        evaluation.accumulate()
        arrays = {key: np.array(evaluation.eval[key]) for key in ("precision", "recall", "scores")}
        params.imgIds = [self._truth.image_ids[i] for i in np.flatnonzero(self._seen).tolist()]
        date = datetime.datetime.now().isoformat(" ", "seconds")
        counts = list(arrays["precision"].shape)
        self.result.eval = {"params": params, "counts": counts, "date": date, **arrays}
