"""Hands the GPU back."""

import logging

from detectron2.engine import HookBase

from ... import gpu

_logger = logging.getLogger("detectron2.cocopack")


class ReleaseGpuMemory(HookBase):  # type: ignore[misc]
    """Returns the GPU memory that PyTorch keeps in reserve when training ends. Register it last."""

    def after_train(self) -> None:
        released = gpu.release_memory()
        if released:
            _logger.info("Returned %.0f MiB of GPU memory.", released / 2**20)
