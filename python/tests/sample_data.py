"""A small COCO dataset with all that loaders disagree about, and results to score against it."""

import json
import random

import numpy as np
from PIL import Image

# Not in the order of their ids, nor of their names.
CATEGORIES = [(7, "train"), (1, "person"), (90, "toothbrush"), (3, "car"), (18, "dog")]
KEYPOINTS = 17


def _number(rng, low, high):
    return rng.choice([int, lambda value: round(value, 2), float])(rng.uniform(low, high))


def _annotation(rng, image, faulty, keypoints):
    width, height = image["width"], image["height"]
    w, h = _number(rng, 3, width * 0.8), _number(rng, 3, height * 0.8)
    x, y = _number(rng, 0, width - w), _number(rng, 0, height - h)
    polygon = [x, y, x + w, y, x + w, y + h, x + w / 3, y + h]
    annotation = {
        "segmentation": [polygon] + [[x, y, x + 2, y, x, y + 2]] * (rng.random() < 0.2),
        "area": _number(rng, w * h / 2, w * h),
        "iscrowd": 0,
        "image_id": image["id"],
        "bbox": [x, y, w, h],
        "category_id": rng.choice(CATEGORIES[:-1])[0],
    }
    if keypoints:
        seen = [rng.choice([0, 1, 2]) * (rng.random() < 0.8) for _ in range(KEYPOINTS)]
        seen = seen if rng.random() < 0.8 else [0] * KEYPOINTS
        points = [(int(x + rng.random() * w), int(y + rng.random() * h), v) for v in seen]
        annotation["keypoints"] = [n if p[2] else 0 for p in points for n in p]
        annotation.update(num_keypoints=sum(map(bool, seen)), category_id=1)
    if rng.random() < 0.15:
        runs = [height, 5 * height, (width - 6) * height]
        annotation.update(iscrowd=1, segmentation={"counts": runs, "size": [height, width]})
    elif faulty and rng.random() < 0.4:
        faults = [
            {"bbox": [-5.5, -3, w, h]},
            {"bbox": [x, y, width * 2, height * 2]},
            {"bbox": [width + 4, y, w, h]},
            {"bbox": [x, y, 0, h]},
            {"bbox": [x, y, 0.5, h]},
            {"bbox": [x, y, -w, h]},
            {"area": 0},
            {"segmentation": []},
            {"segmentation": [[]]},
            {"segmentation": [polygon[:4]]},
            {"segmentation": [polygon[:7]]},
            {"segmentation": [polygon[:4], polygon]},
        ]
        annotation.update(rng.choice(faults))
    return annotation


def make_coco(seed=0, images=60, faulty=True, keypoints=False):
    """Return a dataset with unsorted ids, crowds and empty images, and if faulty, bad shapes."""
    rng = random.Random(seed)
    records = [
        {
            "id": i,
            "file_name": f"{i}.png",
            "width": rng.choice([24, 64, 96, 160]),
            "height": rng.choice([40, 64, 128]),
        }
        for i in rng.sample(range(1, images * 10), images)
    ]
    annotations = [
        _annotation(rng, image, faulty, keypoints)
        for image in records
        for _ in range(rng.choice([0, 1, 1, 1, 2, 4, 7]))
    ]
    rng.shuffle(annotations)
    for annotation, i in zip(annotations, rng.sample(range(1, 10**6), len(annotations))):
        annotation["id"] = i
    categories = [{"id": i, "name": name, "supercategory": name[0]} for i, name in CATEGORIES]
    return {
        "info": {"year": 2000},
        "licenses": [],
        "images": records,
        "annotations": annotations,
        "categories": categories[1:2] if keypoints else categories,
    }


def write_images(images, folder):
    """Write noise of the right size for each image."""
    for i, image in enumerate(images):
        path = folder / image["file_name"]
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.RandomState(i).randint(0, 256, (8, 8, 3), np.uint8)
        Image.fromarray(noise).resize((image["width"], image["height"])).save(path, "PNG")


def write_coco(dataset, folder, name="ann.json", images="images"):
    """Write a dataset and its images, and return the path of its JSON."""
    write_images(dataset["images"], folder / images)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(json.dumps(dataset))
    return folder / name


def make_results(dataset, iou_type, seed=0):
    """Return detections near the ground truth and off it, with tied scores."""
    from pycocotools import mask

    rng, results = random.Random(seed), []
    images = {image["id"]: image for image in dataset["images"]}
    for annotation in dataset["annotations"] * 2:
        image = images[annotation["image_id"] if rng.random() < 0.8 else rng.choice(list(images))]
        x, y, w, h = (value + rng.uniform(0, 3) for value in annotation["bbox"])
        label = annotation if rng.random() < 0.8 else rng.choice(dataset["annotations"])
        result = {"image_id": image["id"], "category_id": label["category_id"]}
        if iou_type == "bbox":
            result["bbox"] = [x, y, w, h]
        elif iou_type == "segm":
            outline = [[x, y, x + w, y, x + w, y + h, x + w / 4, y + h]]
            (rle,) = mask.frPyObjects(outline, image["height"], image["width"])
            result["segmentation"] = {"size": rle["size"], "counts": rle["counts"].decode()}
        else:
            result["keypoints"] = [v + rng.uniform(-1, 1) for v in annotation["keypoints"]]
        if image["id"] % 7:
            results.append({**result, "score": rng.randrange(1, 20) / 20})
    return results


def make_predictions(dataset, seed=0):
    """Return arrays for each image, as torchvision's detection models give tensors."""
    rng, predictions = np.random.RandomState(seed), {}
    labels = [category["id"] for category in dataset["categories"]]
    for image in dataset["images"]:
        near = [a for a in dataset["annotations"] if a["image_id"] == image["id"]] * 2
        near += [dataset["annotations"][i] for i in rng.randint(20, size=rng.randint(4))]
        near = near if image["id"] % 7 else []
        boxes = np.array([a["bbox"] for a in near]).reshape(-1, 4) + rng.uniform(
            0, 3, (len(near), 4)
        )
        boxes[:, 2:] += boxes[:, :2]
        masks = np.zeros((len(near), 1, image["height"], image["width"]), np.float32)
        for mask, (x1, y1, x2, y2) in zip(masks, boxes.astype(int)):
            mask[0, y1:y2, x1:x2] = 0.75
        wanted = [a["category_id"] if rng.rand() < 0.8 else rng.choice(labels) for a in near]
        predictions[image["id"]] = prediction = {
            "boxes": boxes.astype(np.float32),
            "scores": (rng.randint(1, 20, len(near)) / 20).astype(np.float32),
            "labels": np.array(wanted, np.int64),
            "masks": masks,
        }
        if "keypoints" in dataset["annotations"][0]:
            points = np.array([a["keypoints"] for a in near]).reshape(-1, KEYPOINTS, 3)
            prediction["keypoints"] = (points + rng.uniform(-1, 1, points.shape)).astype(np.float32)
    return predictions
