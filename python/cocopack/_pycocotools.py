"""The real COCO. Only the methods that need pycocotools import this."""

from pycocotools.coco import COCO as Stock

from ._coco_extras import Extras

__all__ = ["LoadedCOCO", "Stock"]


class LoadedCOCO(Stock, Extras):  # type: ignore[misc]
    """pycocotools' COCO, which also has the methods that cocopack.COCO adds."""
