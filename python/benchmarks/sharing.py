"""The memory of a job: independent ranks whose workers read every sample twice. Linux only."""

from __future__ import annotations

import multiprocessing
import os
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

import psutil
from measure import memory

import cocopack

RANKS, WORKERS, EPOCHS = 2, 4, 2


@dataclass
class JobMemory:
    """In bytes."""

    pss: int
    worker_growth: int  # the largest, of anonymous memory


def measure(path: str | None, start_method: str) -> JobMemory:
    """Run the job and measure it while all is alive. Without a path, it only starts."""
    command = [sys.executable, __file__, start_method, *([path] if path else [])]
    ranks = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        for _ in range(RANKS)
    ]
    growth = max(int(rank.stdout.readline()) for rank in ranks if rank.stdout)
    parents = [psutil.Process(rank.pid) for rank in ranks]
    processes = [p for parent in parents for p in [parent, *parent.children(recursive=True)]]
    pss = sum(memory(process.pid, "Pss") for process in processes)
    for rank in ranks:
        rank.communicate()
    return JobMemory(pss, growth)


def work(pack: cocopack.Pack | None, connection: Any) -> None:
    before = memory(os.getpid(), "Anonymous")
    for _ in range(EPOCHS):
        for sample in pack or ():
            assert sample.image()["id"] == sample.id
            assert len(sample.annotations()) == len(sample.boxes) == len(sample.category_ids)
            sample.boxes.sum()
    connection.send(memory(os.getpid(), "Anonymous") - before)
    connection.recv()


def rank(start_method: str, path: str | None = None) -> None:
    pack = cocopack.open(path) if path else None
    context: Any = multiprocessing.get_context(start_method)
    pipes = [context.Pipe() for _ in range(WORKERS)]
    for _, theirs in pipes:
        context.Process(target=work, args=(pack, theirs)).start()
        theirs.close()
    print(max(ours.recv() for ours, _ in pipes), flush=True)
    sys.stdin.read()
    for ours, _ in pipes:
        ours.send(None)


if __name__ == "__main__":
    rank(*sys.argv[1:])
