"""Write synthetic XML files with the tags of VOC2012's, and its 2.4 objects to an image."""

from __future__ import annotations

import random
import sys
from pathlib import Path

IMAGE = """<annotation>
\t<folder>VOC2012</folder>
\t<filename>{stem}.jpg</filename>
\t<source>
\t\t<database>Synthetic</database>
\t\t<annotation>PASCAL VOC2012</annotation>
\t\t<image>none</image>
\t</source>
\t<size>
\t\t<width>500</width>
\t\t<height>375</height>
\t\t<depth>3</depth>
\t</size>
\t<segmented>0</segmented>
{objects}</annotation>
"""
OBJECT = """\t<object>
\t\t<name>{name}</name>
\t\t<pose>Unspecified</pose>
\t\t<truncated>0</truncated>
\t\t<difficult>{difficult:d}</difficult>
\t\t<bndbox>
\t\t\t<xmin>{x[0]}</xmin>
\t\t\t<ymin>{y[0]}</ymin>
\t\t\t<xmax>{x[1]}</xmax>
\t\t\t<ymax>{y[1]}</ymax>
\t\t</bndbox>
\t</object>
"""


def write(folder: Path, count: int = 17_000) -> None:
    rng = random.Random(0)
    (folder / "Annotations").mkdir(parents=True)
    for stem in (f"2012_{i:06d}" for i in range(count)):
        objects = [
            OBJECT.format(
                name=rng.choice(["person", "dog", "chair", "car"]),
                difficult=rng.random() < 0.1,
                x=sorted(rng.sample(range(1, 500), 2)),
                y=sorted(rng.sample(range(1, 375), 2)),
            )
            for _ in range(1 + int(rng.expovariate(1 / 1.85)))
        ]
        text = IMAGE.format(stem=stem, objects="".join(objects))
        (folder / "Annotations" / f"{stem}.xml").write_text(text)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
