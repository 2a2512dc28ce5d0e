"""MMDetection's own RetinaNet recipe for COCO, shrunk to a few steps on a CPU."""

_base_ = ["mmdet::retinanet/retinanet_r18_fpn_1x_coco.py"]

model = {
    "backbone": {"init_cfg": None, "frozen_stages": -1, "norm_eval": False},
    "neck": {"out_channels": 16},
    "bbox_head": {"in_channels": 16, "feat_channels": 16, "stacked_convs": 1},
    "test_cfg": {"score_thr": 0.0, "nms_pre": 10, "max_per_img": 5},
}
_base_.train_dataloader.dataset.pipeline[2].scale = (96, 64)
_base_.val_dataloader.dataset.pipeline[1].scale = (96, 64)
train_dataloader = val_dataloader = {"num_workers": 1}
train_cfg = {"max_epochs": 1}
default_hooks = {"logger": {"interval": 1}, "checkpoint": None}
env_cfg = {"dist_cfg": {"backend": "gloo"}}
randomness = {"seed": 1}
