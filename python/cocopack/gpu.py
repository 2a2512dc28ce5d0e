"""Hands a GPU's memory back when a job has no more use for it."""

from __future__ import annotations

import gc
import sys

__all__ = ["release_memory"]


def release_memory() -> int:
    """Return to the driver what PyTorch has reserved but no tensor uses, and count its bytes.

    It does nothing in a process that has not used CUDA.
    """
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_initialized():
        return 0
    devices = range(torch.cuda.device_count())
    reserved = sum(map(torch.cuda.memory_reserved, devices))
    gc.collect()  # tensors in reference cycles
    torch.cuda.empty_cache()
    return int(reserved - sum(map(torch.cuda.memory_reserved, devices)))
