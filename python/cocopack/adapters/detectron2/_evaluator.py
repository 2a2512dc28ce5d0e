"""detectron2's COCOEvaluator, which here keeps no predictions."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

from detectron2.evaluation import coco_evaluation
from detectron2.utils import comm

from ..._coco import COCO
from ...evaluation._detections import Detections, engine
from ...evaluation._matcher import Matcher
from ...evaluation._truth import GroundTruth
from .._install import Adapter, swapped

# As detectron2 passes them on: a box sets the area of keypoints, but not of a mask.
_SHAPES = {"bbox": ("bbox",), "segm": ("segmentation",), "keypoints": ("keypoints", "bbox")}


class StreamingCOCOEvaluator(Adapter, coco_evaluation.COCOEvaluator):  # type: ignore[misc]
    """COCOEvaluator with the same arguments and metrics. It writes no files of predictions."""

    __module__ = "cocopack.adapters.detectron2"
    _stock = coco_evaluation.COCOEvaluator
    _cannot_serve = ("_eval_predictions", "_tasks_from_predictions")

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._refuse_bypassed_methods()
        engine()
        with swapped(coco_evaluation, COCO=COCO):
            super().__init__(*arguments, **keywords)
        if not self._do_evaluation:
            raise ValueError("the dataset has no annotations; COCOEvaluator writes results files")
        self._truth = GroundTruth(self._coco_api)
        self.reset()

    def reset(self) -> None:
        self._matchers: dict[str, Matcher] = {}
        self._has_outputs = False

    def _matcher(self, task: str) -> Matcher:
        if task not in self._matchers:
            settings = {"maxDets": self._max_dets_per_image}
            if task == "keypoints":
                settings = (
                    {"kpt_oks_sigmas": list(self._kpt_oks_sigmas)} if self._kpt_oks_sigmas else {}
                )
            self._matchers[task] = Matcher(
                self._truth, task, self._coco_api.getCatIds(), **settings
            )
        return self._matchers[task]

    def process(self, inputs: list[Any], outputs: list[Any]) -> None:
        labels = self._metadata.get("thing_dataset_id_to_contiguous_id")
        ids = labels and {label: category for category, label in labels.items()}
        for image, output in zip(inputs, outputs):
            if "proposals" in output:
                raise ValueError("proposals are evaluated by COCOEvaluator only")
            if "instances" not in output:
                continue
            self._has_outputs, number = True, self._truth.number(image["image_id"])
            instances = output["instances"].to("cpu")
            results = coco_evaluation.instances_to_coco_json(instances, image["image_id"])
            classes, scores = ([r[key] for r in results] for key in ("category_id", "score"))
            if ids and not ids.keys() >= set(classes):
                raise AssertionError(
                    f"image {image['image_id']!r}: a class is not among the dataset's {len(ids)}"
                )
            categories = [ids[label] for label in classes] if ids else classes
            for task, keys in _SHAPES.items():
                if results and (task in self._tasks if self._tasks else keys[0] in results[0]):
                    shapes = {key: [result[key] for result in results] for key in keys}
                    matcher = self._matcher(task)
                    matcher.add(matcher.prepare({number: Detections(categories, scores, shapes)}))

    def evaluate(self, img_ids: Any = None) -> dict[str, Any]:
        if img_ids is not None:
            raise ValueError("img_ids cannot be chosen once the images are matched")
        own = self._has_outputs, set(self._matchers)
        ranks = comm.all_gather(own) if self._distributed else [own]
        tasks = sorted(self._tasks or {"bbox"}.union(*(found for _, found in ranks)))
        results: dict[str, Any] = OrderedDict()
        for task in tasks if any(has_outputs for has_outputs, _ in ranks) else ():
            matcher = self._matcher(task)
            matcher.finish(across_ranks=self._distributed, all_images=True)
            if comm.is_main_process() or not self._distributed:
                print(matcher.result._summarize(max(self._max_dets_per_image)))
                result = matcher.result if matcher.detection_count else None
                results[task] = self._derive_coco_results(
                    result, task, self._metadata.get("thing_classes")
                )
        return results
