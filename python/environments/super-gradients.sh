# super-gradients needs numpy 1.23. Both it and YOLOX import pkg_resources.
conda python=3.10 "torchvision=0.15.2=cpu*" numpy=1.23 "setuptools<82" wheel cxx-compiler
pip super-gradients==3.7.1 flatbuffers psutil pytest pycocotools loguru tabulate thop
# YOLOX pins an ONNX that no longer installs, and imports torch while it builds.
pip --no-deps --no-build-isolation yolox==0.3.0
