"""Trains a tiny Mask R-CNN for a few steps on the built-in coco_2017_train, then evaluates it.

train_detectron2.py OUTPUT RANKS writes what each rank saw to OUTPUT/RANK.json.
"""

import json
import sys
from pathlib import Path

import torch
from detectron2 import model_zoo
from detectron2.engine import DefaultTrainer, default_setup
from detectron2.evaluation import COCOEvaluator
from detectron2.utils import comm

# The documented lines go here.

SETTINGS = {
    "SEED": 1,
    "MODEL.DEVICE": "cpu",
    "MODEL.WEIGHTS": "",
    "MODEL.RESNETS.DEPTH": 18,
    "MODEL.RESNETS.RES2_OUT_CHANNELS": 64,
    "MODEL.RESNETS.NORM": "GN",
    "MODEL.FPN.OUT_CHANNELS": 16,
    "MODEL.RPN.POST_NMS_TOPK_TRAIN": 20,
    "MODEL.RPN.POST_NMS_TOPK_TEST": 5,
    "MODEL.ROI_BOX_HEAD.FC_DIM": 16,
    "MODEL.ROI_MASK_HEAD.CONV_DIM": 8,
    "MODEL.ROI_HEADS.SCORE_THRESH_TEST": 0.0,
    "TEST.DETECTIONS_PER_IMAGE": 5,
    "INPUT.MIN_SIZE_TRAIN": (64,),
    "INPUT.MIN_SIZE_TEST": 64,
    "DATALOADER.NUM_WORKERS": 1,
    "SOLVER.IMS_PER_BATCH": 4,
    "SOLVER.MAX_ITER": 4,
    "SOLVER.STEPS": (),
}


class Trainer(DefaultTrainer):
    @classmethod
    def build_evaluator(cls, cfg, dataset_name):
        return COCOEvaluator(dataset_name)


def main(rank, output, ranks):
    torch.set_num_threads(1)
    if ranks > 1:  # as detectron2's launch does, which in 0.6 insists on CUDA
        torch.distributed.init_process_group(
            "gloo", f"file://{output}/store", rank=rank, world_size=ranks
        )
        comm._LOCAL_PROCESS_GROUP = torch.distributed.new_group(list(range(ranks)))
        torch.nn.parallel.DistributedDataParallel.__init__ = _on_cpu(
            torch.nn.parallel.DistributedDataParallel.__init__
        )
    cfg = model_zoo.get_config("COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_1x.yaml")
    cfg.merge_from_list([part for pair in SETTINGS.items() for part in pair])
    cfg.OUTPUT_DIR = output
    default_setup(cfg, None)
    trainer = Trainer(cfg)
    trainer.train()
    seen = {
        "losses": {k: h.values() for k, h in trainer.storage.histories().items() if "loss" in k},
        "results": getattr(trainer, "_last_eval_results", None),
        "packs": sorted({line.split()[-1] for line in _maps() if line.endswith(".cpk")}),
    }
    Path(output, f"{rank}.json").write_text(json.dumps(seen))
    comm.synchronize()


def _on_cpu(initialize):
    return lambda self, model, device_ids, **options: initialize(self, model, **options)


def _maps():
    return Path("/proc/self/maps").read_text().splitlines()


if __name__ == "__main__":
    # Or here.
    torch.multiprocessing.spawn(main, (sys.argv[1], int(sys.argv[2])), nprocs=int(sys.argv[2]))
