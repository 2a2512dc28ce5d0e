"""VOC for loaders that read XML: the packs of their folders, and each sample as a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Sequence
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from .._pack import Pack
from .._sample import Sample
from ._columns import each_value

if TYPE_CHECKING:
    from numpy.typing import NDArray

# What the compiler adds. A tag of such a name is kept as "<name>".
_IMAGE_KEYS = ("id", "stem", "width", "height")
_OBJECT_KEYS = ("id", "image_id", "category_id", "bbox", "area", "iscrowd")


def rows_of_stems(pack: Pack, stems: Sequence[str], folder: str) -> NDArray[Any]:
    rows = {stem: row for row, stem in enumerate(each_value(pack.table("images"), "stem"))}
    for stem in stems:
        if stem not in rows:
            raise FileNotFoundError(f"{folder} has no XML file for the listed image {stem!r}")
    return np.array([rows[stem] for stem in stems], np.int64)


def element(sample: Sample) -> Element:
    """Return an image's <annotation>. Only the order of different tags may have changed."""
    root, image = Element("annotation"), sample.image()
    name = image.pop("file_name", None)
    _fill(root, image if name is None else {"filename": name, **image}, _IMAGE_KEYS)
    for annotation in sample.annotations():
        if "bndbox" in annotation:
            annotation["bndbox"] = dict(zip(("xmin", "ymin", "xmax", "ymax"), annotation["bndbox"]))
        annotation.update({k[1:-1]: annotation.pop(k) for k in _REPLACED if k in annotation})
        _fill(SubElement(root, "object"), annotation, _OBJECT_KEYS)
    return root


# Kept as written where the compiler could not take all of it.
_REPLACED = ("<bndbox>", "<difficult>")


def _fill(parent: Element, value: Any, skipped: Sequence[str] = ()) -> None:
    if type(value) is not dict:
        parent.text = str(value) or None
        return
    for key, member in value.items():
        if key == "#text":
            parent.text = member
        elif key.startswith("@"):
            parent.set(key[1:], member)
        elif key not in skipped:
            for item in member if type(member) is list else [member]:
                _fill(SubElement(parent, key.strip("<>")), item)
