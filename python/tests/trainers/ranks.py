"""Runs a function on real gloo ranks."""

import os
import pickle

import torch


def _rank(rank, count, folder, function, arguments):
    store = f"file://{folder}/store"
    torch.distributed.init_process_group("gloo", store, rank=rank, world_size=count)
    (folder / f"{rank}.pkl").write_bytes(pickle.dumps(function(rank, *arguments)))
    torch.distributed.barrier()
    os._exit(0)  # torch 2.1 can deadlock while it destroys a gloo group


def on_ranks(count, folder, function, *arguments):
    """Return what function(rank, *arguments) returns on each."""
    torch.multiprocessing.spawn(_rank, (count, folder, function, arguments), nprocs=count)
    return [pickle.loads((folder / f"{rank}.pkl").read_bytes()) for rank in range(count)]
