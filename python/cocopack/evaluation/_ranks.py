"""Moves bytes between the ranks of torch.distributed, if there are any."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

_PIECE_BYTES = 16 << 20  # all that NCCL needs of a GPU's memory


def position() -> tuple[int, int]:
    """Return this rank and the number of ranks."""
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not (distributed.is_available() and distributed.is_initialized()):
        return 0, 1
    return distributed.get_rank(), distributed.get_world_size()


def broadcast(data: bytes, source: int, keep: bool = True) -> bytes:
    """Return the source rank's data. A rank that does not keep it holds only a piece at a time."""
    import torch
    import torch.distributed as distributed

    backend = str(distributed.get_backend())
    device = "cuda" if "nccl" in backend and "gloo" not in backend else "cpu"
    is_source, pieces = distributed.get_rank() == source, []
    size: Any = torch.tensor([len(data)], device=device)
    distributed.broadcast(size, source)
    for start in range(0, size.item(), _PIECE_BYTES):
        count = min(_PIECE_BYTES, size.item() - start)
        if is_source:
            piece = torch.tensor(np.frombuffer(data, np.uint8, count, start), device=device)
        else:
            piece = torch.empty(count, dtype=torch.uint8, device=device)
        distributed.broadcast(piece, source)
        if keep and not is_source:
            pieces.append(piece.cpu().numpy())
    return data if is_source else b"".join(pieces)
