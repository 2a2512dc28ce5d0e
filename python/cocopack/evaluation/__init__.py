"""COCO's metrics in tens of bytes for each detection. It needs the extra `eval`."""

from ._evaluator import CocoEvaluator

__all__ = ["CocoEvaluator"]
