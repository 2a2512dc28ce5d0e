conda python=3.8
pip numpy flatbuffers psutil pytest pillow pycocotools faster-coco-eval
