"""Each trainer's dataset, built as its users build it: stock from JSON, or adapted from a pack.

A function here imports its framework and returns the step that is measured. That step returns
the number of samples and what a worker calls for one, short of decoding the image.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Tuple

Ready = Tuple[int, Callable[[int], Any]]


def torchvision(path: Path, adapted: bool) -> Callable[[], Ready]:
    import pycocotools.coco  # noqa: F401
    from torchvision import datasets

    from cocopack.adapters.torchvision import CocoDetection

    def build() -> Ready:
        dataset: Any = (CocoDetection if adapted else datasets.CocoDetection)(path.parent, path)

        def read(i: int) -> Any:
            return dataset.coco.loadImgs(dataset.ids[i]), dataset._load_target(dataset.ids[i])

        return len(dataset), read

    return build
