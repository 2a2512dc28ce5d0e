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
_SETTINGS = ("iouThrs", "recThrs", "maxDets", "areaRng", "areaRngLbl", "useCats", "kpt_oks_sigmas")


class Batch(NamedTuple):
    images: list[dict[str, Any]]
    truth: list[dict[str, Any]]
    detections: Any
    unknown_labels: list[Any]


class Matcher:
    """Its settings are result.params, as they are when the first batch comes."""

    def __init__(
        self, truth: GroundTruth, iou_type: str, category_ids: Iterable[Any], **settings: Any
    ) -> None:
        self._truth, self._iou_type = truth, iou_type
        defaults = engine().Params(iou_type)
        params = SimpleNamespace(**{name: getattr(defaults, name) for name in _SETTINGS})
        params.iouThrs, params.recThrs = np.array(params.iouThrs), np.array(params.recThrs)
        vars(params).update(settings, iouType=iou_type, catIds=list(category_ids), imgIds=[])
        self.result = Result(params)
        self._seen = np.zeros(len(truth.image_ids), bool)
        self.detection_count = 0
        self._stream: Any = None
        self._settings: dict[str, Any] | None = None
        self._finished_across: int | None = None  # how many ranks

    def _current_settings(self) -> dict[str, Any]:
        params = self.result.params
        return {name: np.array(getattr(params, name)).tolist() for name in (*_SETTINGS, "catIds")}

    def _start(self) -> None:
        if self._settings is not None:
            return
        ours, params = self.result.params, engine().Params(self._iou_type)
        # Without useCats, pycocotools breaks ties in the order in which the ids are given.
        ours.catIds = sorted(set(ours.catIds)) if ours.useCats else list(dict.fromkeys(ours.catIds))
        ours.maxDets, ours.useCats = sorted(ours.maxDets), bool(ours.useCats)
        self._settings = self._current_settings()
        for name in _SETTINGS:
            setattr(params, name, self._settings[name])
        self._categories = {category: number for number, category in enumerate(ours.catIds, 1)}
        params.catIds = list(self._categories.values())
        self._keypoint_count = len(ours.kpt_oks_sigmas)
        categories = [{"id": number, "name": str(number)} for number in params.catIds]
        self._stream = engine().StreamingEval(categories, self._iou_type, params=params)

    def prepare(self, detections: Mapping[int, Detections]) -> Batch:
        """Check the detections of some images, by number. Nothing is counted yet."""
        if self._finished_across:
            raise RuntimeError("this evaluation is over; call cleanup() to start the next")
        self._start()
        images, truth, found, unknown_labels = [], [], [], []
        for number, (labels, scores, shapes) in detections.items():
            if self._seen[number]:
                continue  # the engine would keep the last
            try:
                images.append(self._truth.image(number, self._iou_type))
                own = self._truth.annotations(number, self._iou_type, self._categories)
                self._check(images[-1], own, scores, shapes)
                truth += own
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

    def _check(
        self, image: dict[str, Any], truth: list[Any], scores: Any, shapes: dict[str, Any]
    ) -> None:
        for name, values in {"scores": scores, **shapes}.items():
            if name != "segmentation" and np.isnan(np.asarray(values, float)).any():
                raise ValueError(f"its {name} include NaN")
        size = [image["height"], image["width"]]
        for mask in shapes.get("segmentation", ()):
            if list(mask["size"]) != size:
                raise ValueError(f"a mask has the size {list(mask['size'])}, and the image {size}")
        labelled = [annotation["keypoints"] for annotation in truth if "keypoints" in annotation]
        for points in (*shapes.get("keypoints", ()), *labelled):
            if len(points) != 3 * self._keypoint_count:
                raise ValueError(
                    f"its keypoints are not {self._keypoint_count} triples, one for each sigma"
                )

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
        rank, ranks = _ranks.position() if across_ranks else (0, 1)
        if self._finished_across:
            if ranks > self._finished_across:
                raise RuntimeError("synchronize_between_processes() must come before accumulate()")
            return
        self._start()
        if self._settings != self._current_settings():
            raise RuntimeError("params were changed after the first update(), which is too late")
        if ranks > 1:
            streams = self._gather(rank, ranks)
            self._stream = (
                engine().StreamingEval.merge(streams) if rank == 0 else next(streams, None)
            )
        if rank == 0:
            self._accumulate(all_images)
        self._stream, self._finished_across = None, ranks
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
