"""An image and its annotations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterable

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._table import Table


class Sample:
    """An image and its annotations, read when asked for.

    The arrays have an entry for each annotation, in source order, and are read-only: copy
    them before changing them or handing them to torch.
    """

    __module__ = "cocopack"
    __slots__ = ("_annotations", "_images", "_row", "_start", "_stop")

    def __init__(self, images: Table, annotations: Table, row: int, start: int, stop: int) -> None:
        self._images = images
        self._annotations = annotations
        self._row = row
        self._start = start
        self._stop = stop

    def __repr__(self) -> str:
        return f"<cocopack.Sample id={self.id!r} with {self._stop - self._start} annotations>"

    def _image_value(self, key: str) -> Any:
        return self._images._values(key, self._row, self._row + 1)[0]

    @property
    def id(self) -> Any:
        """The image's id, or None."""
        return self._image_value("id")

    @property
    def file_name(self) -> Any:
        """The image's file name, or None."""
        return self._image_value("file_name")

    @property
    def width(self) -> Any:
        """The image's width, or None."""
        return self._image_value("width")

    @property
    def height(self) -> Any:
        """The image's height, or None."""
        return self._image_value("height")

    @property
    def boxes(self) -> NDArray[Any]:
        """(n, 4) float64 x, y, width, height. A missing or unusable box is all NaN."""
        return self._annotations._sample_field("bbox", self._start, self._stop)

    @property
    def category_ids(self) -> NDArray[Any]:
        """int64, -1 where missing. Ids that are not int64 make it an object array."""
        return self._annotations._sample_field("category_id", self._start, self._stop)

    @property
    def iscrowd(self) -> NDArray[Any]:
        """int64, 0 where missing."""
        return self._annotations._sample_field("iscrowd", self._start, self._stop)

    @property
    def area(self) -> NDArray[Any]:
        """float64, NaN where missing or unusable."""
        return self._annotations._sample_field("area", self._start, self._stop)

    def image(self) -> Any:
        """Return the image's record."""
        return self._images._read(self._row, self._row + 1)[0]

    def annotations(self, fields: Iterable[str] | None = None) -> list[Any]:
        """Return the annotations' records, with only those of the fields that each has."""
        if fields is not None:
            fields = (fields,) if isinstance(fields, str) else tuple(fields)
        return self._annotations._read(self._start, self._stop, fields)
