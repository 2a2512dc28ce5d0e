"""An image and its annotations."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Iterable

from .._format.file import MALFORMED
from .samples import Samples

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Sample:
    """An image and its annotations, read when asked for.

    The arrays have an entry for each annotation, in source order, and are read-only: copy
    them before changing them or handing them to torch.
    """

    __module__ = "cocopack"
    # sample_at fills them, which is quicker than a call of __init__.
    __slots__ = ("_row", "_samples", "_start", "_stop")
    _samples: Samples
    _row: int
    _start: int
    _stop: int

    def __repr__(self) -> str:
        return f"<cocopack.Sample id={self.id!r} with {self._stop - self._start} annotations>"

    def _image_value(self, key: str) -> Any:
        return self._samples.images.values(key, self._row, self._row + 1)[0]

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
        return self._samples.boxes[self._start : self._stop]

    @property
    def category_ids(self) -> NDArray[Any]:
        """int64, -1 where missing. Ids that are not int64 make it an object array."""
        return self._samples.category_ids[self._start : self._stop]

    @property
    def iscrowd(self) -> NDArray[Any]:
        """int64, 0 where missing."""
        return self._samples.iscrowd[self._start : self._stop]

    @property
    def area(self) -> NDArray[Any]:
        """float64, NaN where missing or unusable."""
        return self._samples.area[self._start : self._stop]

    def image(self) -> Any:
        """Return the image's record."""
        return self._samples.images.read(self._row, self._row + 1)[0]

    def annotations(self, fields: Iterable[str] | None = None) -> list[Any]:
        """Return the annotations' records, with only those of the fields that each has."""
        if fields is not None and type(fields) is not tuple:
            fields = (fields,) if isinstance(fields, (str, bytes)) else tuple(fields)
        items = self._samples.annotations
        try:  # this saves a call
            return items.decoders[fields](self._start, self._stop)
        except MALFORMED:  # new fields, or a fault, which read will name
            pass
        return items.read(self._start, self._stop, fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.methodcaller("sample", self._row), (self._samples.address,)

    def __copy__(self) -> Sample:
        return self  # nothing in it ever changes

    def __deepcopy__(self, memo: object) -> Sample:
        return self


_new = object.__new__


def sample_at(samples: Samples, row: int) -> Sample:
    """Make a sample. This is most of what reading its arrays costs, so it calls nothing."""
    start = samples.starts[row]
    stop = samples.stops[row]
    if not start <= stop <= samples.annotations.count:
        raise samples.file.damaged()
    sample = _new(Sample)
    sample._samples = samples  # noqa: SLF001
    sample._row = row  # noqa: SLF001
    sample._start = start  # noqa: SLF001
    sample._stop = stop  # noqa: SLF001
    return sample
