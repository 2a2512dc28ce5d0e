"""A distributed training job that reads its annotations from one shared pack.

    torchrun --nproc-per-node 2 torchrun_job.py instances_train2017.json

The argument is a pack or a source. There is no barrier and no rank that prepares the data:
the first to get there compiles the source, and the others wait for it. To run without images,
the model learns each box's category from its shape.
"""

from __future__ import annotations

import sys
from typing import Any

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler

import cocopack

EPOCHS = 2


class Boxes:
    """The dataset. It holds only the pack, which reaches a spawned worker as its path."""

    def __init__(self, path: str) -> None:
        self.pack = cocopack.open(path, quiet=False)
        self.labels = {category["id"]: i for i, category in enumerate(self.pack.categories)}

    def __len__(self) -> int:
        return len(self.pack)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        sample = self.pack[index]
        # torch.tensor copies. torch.from_numpy would not, and the pack is read-only.
        boxes = torch.tensor(sample.boxes, dtype=torch.float32) / max(sample.width, sample.height)
        labels = [self.labels[category] for category in sample.category_ids.tolist()]
        return boxes, torch.tensor(labels, dtype=torch.int64)


def collate(samples: list[tuple[Any, Any]]) -> list[Any]:
    return [torch.cat(parts) for parts in zip(*samples)]


def say(line: str) -> None:
    sys.stdout.write(line + "\n")  # print would write twice, and ranks share the output


def main(path: str) -> None:
    dist.init_process_group("gloo")
    dataset: Any = Boxes(path)
    sampler: Any = DistributedSampler(dataset)
    loader = DataLoader(dataset, 16, sampler=sampler, num_workers=2, collate_fn=collate)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, len(dataset.labels)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    for epoch in range(EPOCHS):
        sampler.set_epoch(epoch)
        totals = torch.zeros(2, dtype=torch.float64)
        for boxes, labels in loader:
            loss = torch.nn.functional.cross_entropy(model(boxes), labels, reduction="sum")
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            totals += torch.tensor([len(boxes), loss.item()])
        dist.all_reduce(totals)
        if dist.get_rank() == 0:
            say(f"epoch {epoch}: {totals[0]:.0f} boxes, loss {totals[1] / totals[0]:.3f}")
    say(f"rank {dist.get_rank()} read {dataset.pack}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1])
