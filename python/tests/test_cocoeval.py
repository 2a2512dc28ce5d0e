"""The stock evaluators on a cocopack.COCO."""

import copy
import json

import faster_coco_eval
import pycocotools.coco
import pycocotools.cocoeval
import pytest
from sample_data import make_coco, make_results
from support import CORPUS, build

import cocopack

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ENGINES = {
    "pycocotools": (pycocotools.coco.COCO, pycocotools.cocoeval.COCOeval),
    "faster": (faster_coco_eval.COCO, faster_coco_eval.COCOeval_faster),
}
PUBLISHED = {
    "bbox": "coco-instances/faster_coco_eval/instances_val2014_100.json",
    "segm": "coco-instances/faster_coco_eval/instances_val2014_100.json",
    "keypoints": "coco-keypoints/tiny_coco_dataset/person_keypoints_val2017.json",
}


def arrays(evaluator, truth, detections, iou_type):
    evaluation = evaluator(truth, detections, iou_type)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert 0 < evaluation.stats[0] < 1
    return [evaluation.eval[key].tobytes() for key in ("precision", "recall", "scores")]


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("iou_type", PUBLISHED)
@pytest.mark.parametrize("engine", ENGINES)
def test_identical_arrays(engine, iou_type, published, tmp_path):
    source = CORPUS / PUBLISHED[iou_type] if published else tmp_path / "ann.json"
    if not published:
        source.write_text(json.dumps(make_coco(faulty=False, keypoints=iou_type == "keypoints")))
    elif not source.exists():
        pytest.skip("needs $COCOPACK_CORPUS")
    results = make_results(json.loads(source.read_text()), iou_type)
    stock, evaluator = ENGINES[engine]
    theirs, ours = stock(str(source)), cocopack.COCO(build(source, tmp_path / "ann.cpk"))

    expected = arrays(evaluator, theirs, theirs.loadRes(copy.deepcopy(results)), iou_type)
    for load in (cocopack.COCO.loadRes, stock.loadRes):
        assert arrays(evaluator, ours, load(ours, copy.deepcopy(results)), iou_type) == expected
