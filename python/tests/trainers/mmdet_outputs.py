"""Feeds an MMDetection metric what a fairly good model would give."""

import torch
from sample_data import make_predictions


def evaluate(metric, dataset, classes, share=slice(None)):
    ids = metric._coco_api.getCatIds(catNms=classes)
    metric.dataset_meta = {"classes": classes}
    for image, prediction in list(zip(dataset["images"], make_predictions(dataset).values()))[
        share
    ]:
        kept = [label in ids for label in prediction["labels"]]
        labels = [ids.index(label) for label in prediction["labels"][kept]]
        instances = {
            "bboxes": torch.tensor(prediction["boxes"][kept]),
            "scores": torch.tensor(prediction["scores"][kept]),
            "mask_scores": torch.tensor(1 - prediction["scores"][kept]),
            "labels": torch.tensor(labels, dtype=torch.int64),
            "masks": torch.tensor(prediction["masks"][kept, 0] > 0.5),
        }
        shape = image["height"], image["width"]
        metric.process(
            {}, [{"img_id": image["id"], "ori_shape": shape, "pred_instances": instances}]
        )
    results = metric.evaluate(len(dataset["images"]))
    assert any(0 < value < 1 for value in results.values())
    return {name: str(value) for name, value in results.items()}
