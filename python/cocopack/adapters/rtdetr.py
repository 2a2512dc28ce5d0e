"""RT-DETR v1 and v2, whose datasets subclass torchvision's CocoDetection.

import cocopack.adapters.rtdetr
cocopack.adapters.rtdetr.install()
"""

from __future__ import annotations

__all__ = ["install"]


def install() -> None:
    """Make torchvision's CocoDetection, and so RT-DETR's, read a pack or a source's pack."""
    from torchvision import datasets

    from .torchvision import CocoDetection

    datasets.CocoDetection.__init__ = CocoDetection.__init__
