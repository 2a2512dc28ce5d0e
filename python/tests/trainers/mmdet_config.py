"""MMDetection's own Mask R-CNN recipe for COCO, shrunk to a few steps on a CPU."""

_base_ = ["mmdet::mask_rcnn/mask-rcnn_r50_fpn_1x_coco.py"]

model = {
    "backbone": {"depth": 18, "init_cfg": None, "frozen_stages": -1, "norm_eval": False},
    "neck": {"in_channels": [64, 128, 256, 512]},
    "roi_head": {"bbox_head": {"fc_out_channels": 16}, "mask_head": {"num_convs": 1}},
    "train_cfg": {"rpn_proposal": {"max_per_img": 10}},
    "test_cfg": {"rpn": {"max_per_img": 5}, "rcnn": {"score_thr": 0.0, "max_per_img": 5}},
}
_base_.train_dataloader.dataset.pipeline[2].scale = (96, 64)
_base_.val_dataloader.dataset.pipeline[1].scale = (96, 64)
train_dataloader = val_dataloader = {"num_workers": 1}
train_cfg = {"max_epochs": 1}
default_hooks = {"logger": {"interval": 1}, "checkpoint": None}
env_cfg = {"dist_cfg": {"backend": "gloo"}}
randomness = {"seed": 1}
