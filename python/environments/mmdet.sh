conda python=3.10 mmdet=3.3.0 "mmcv=2.1=cpu*"
pip flatbuffers psutil pytest hotcoco==1.3.0
