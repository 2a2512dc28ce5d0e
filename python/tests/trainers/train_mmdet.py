"""Runs MMDetection's tools/train.py, and then lists the packs that this rank maps."""

import os
import runpy
import sys
from pathlib import Path

import mmdet
import mmengine.runner
import torch

torch.set_num_threads(1)
torch.backends.mkldnn.enabled = False  # in torch 2.1, its backward pass can hang on such small maps
if not torch.cuda.is_available():  # mmengine picks a GPU for each rank even with gloo
    torch.cuda.set_device = lambda device: None
    initialize = torch.nn.parallel.DistributedDataParallel.__init__
    torch.nn.parallel.DistributedDataParallel.__init__ = (
        lambda self, *arguments, device_ids, **options: initialize(self, *arguments, **options)
    )


def train_and_list(runner, train=mmengine.runner.Runner.train):
    train(runner)
    lines = Path("/proc/self/maps").read_text().splitlines()
    packs = sorted({line.split()[-1] for line in lines if line.endswith(".cpk")})
    Path(runner.work_dir, f"packs{os.environ.get('RANK', 0)}").write_text("\n".join(packs))


mmengine.runner.Runner.train = train_and_list
sys.argv[0] = str(Path(mmdet.__file__).parent / ".mim/tools/train.py")
runpy.run_path(sys.argv[0], run_name="__main__")
