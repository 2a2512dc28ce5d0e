"""Finds the rows of a coco, voc or yolo pack by the ids that pycocotools keys its dicts with."""

from __future__ import annotations

import copy
import weakref
from functools import cached_property
from typing import TYPE_CHECKING, Any, Callable, Iterable, Sequence, TypeVar

import numpy as np

from .._format.file import MALFORMED, check
from .._format.index import Lookup, stored_id
from .._format.schema import ColumnKind as Kind
from .._reader.pack import Pack, contents_of
from .picker import Picker, Values

if TYPE_CHECKING:
    from numpy.typing import NDArray

Found = TypeVar("Found")


def _find(search: Callable[[Any], Found], picker: Picker, identifier: Any) -> Found | None:
    """Search a look-up for an id. What can be no id gives None."""
    try:
        key = stored_id(identifier)
    except TypeError:
        hash(identifier)  # a dict refuses a list, but only misses a tuple
        return None
    try:
        return search(key)
    except MALFORMED:
        raise picker.items.file.damaged() from None


class KeyedTable(Picker):
    """The images or the annotations."""

    def __init__(self, index: CocoIndex, name: str, lookup: Lookup, order: Sequence[int]) -> None:
        super().__init__(index.pack.table(name))
        self.name = name
        self.lookup = lookup
        self.likely_rows = range(0)  # which may be asked for next; a hint that is always checked
        self._order = order
        self._pack = index.pack
        self._index = weakref.ref(index)  # which holds this; a cycle delays the unmapping

    @property
    def index(self) -> CocoIndex:
        return self._index() or CocoIndex(self._pack)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.index, self.name)

    @cached_property
    def source_order(self) -> Sequence[int]:
        order = self._order
        if type(order) is not range and order and np.asarray(order).max() >= len(order):
            raise self.items.file.damaged()
        return order

    @cached_property
    def has_unique_ids(self) -> bool:
        return self.lookup.distinct == len(self.table)

    def find(self, record_id: Any) -> int | None:
        """Return the last row that has an id, if any does."""
        return _find(self.lookup.last_row, self, record_id)

    def last_row(self, record_id: Any) -> int:
        row = self.find(record_id)
        if row is None:
            raise KeyError(record_id)
        return row

    def last_rows(self, ids: Any) -> Sequence[int]:
        """Return the row of each id.

        One image's annotations are consecutive rows, so only the first needs a search, and not
        even that if getAnnIds has just found them.
        """
        if type(ids) is list and ids and self.has_unique_ids:
            guess = self.likely_rows
            if len(guess) == len(ids) and type(ids[0]) is int and self.values("id", guess) == ids:
                return guess
            first = self.last_row(ids[0])
            guess = range(first, first + len(ids))
            if guess.stop <= len(self.table) and self.values("id", guess) == ids:
                return guess
        return [self.last_row(record_id) for record_id in ids]

    def dict_rows(self) -> Sequence[int]:
        """Return the rows of a dict by id: a repeated id has its first place and its last row."""
        order = self.source_order
        if self.has_unique_ids:
            return order
        return list(dict(zip(self.values("id", order), order)).values())


class CocoIndex:
    """What all copies of a COCO share. It pickles as the pack."""

    def __init__(self, pack: Pack) -> None:
        samples = contents_of(pack).samples
        assert samples is not None
        self.pack = copy.copy(pack)  # the caller may close its own
        self.samples = samples
        file = samples.file
        count = samples.annotations.count
        with file.blamed():
            order = samples.source_order()
            image_ids = samples.image_lookup
            annotation_ids = Lookup(file, file.index.Annotations(), count)
            self._by_category = Lookup(file, file.index.Categories(), count)
            self._unlisted = Lookup(file, file.index.Unlisted(), count)
            self.listed_count: int = file.index.Listed()  # the rows after these have no image
            check(self.listed_count <= count)
        self.images = KeyedTable(self, "images", image_ids, range(samples.images.count))
        self.annotations = KeyedTable(self, "annotations", annotation_ids, order)

    def __reduce__(self) -> tuple[Any, ...]:
        return CocoIndex, (self.pack,)

    def __deepcopy__(self, memo: object) -> CocoIndex:
        return self  # nothing in it ever changes

    def all_have(self, table: KeyedTable, key: str) -> bool:
        """Tell whether every row has an id under a key, without reading any."""
        counts = {
            "id": len(table.lookup),
            "image_id": self.listed_count + len(self._unlisted),
            "category_id": len(self._by_category),
        }
        return counts[key] == len(table.table)

    def rows_of_image(self, image_id: Any) -> Sequence[int]:
        """Return the rows of an image's annotations, even if it is not listed."""
        image_row = self.images.find(image_id)
        if image_row is not None:
            rows = self.samples.annotation_rows(image_row)
            self.annotations.likely_rows = rows
            return rows
        return _find(self._unlisted.rows, self.annotations, image_id) or []

    def rows_of_category(self, category_id: Any) -> Sequence[int]:
        return _find(self._by_category.rows, self.annotations, category_id) or []

    def rows_of_categories(self, category_ids: Iterable[Any]) -> Sequence[int]:
        """Return the rows of the annotations of some categories, in source order."""
        groups = [self.rows_of_category(category_id) for category_id in set(category_ids)]
        if len(groups) == 1:
            return groups[0]
        is_wanted = np.zeros(len(self.annotations.table), bool)
        for rows in groups:
            is_wanted[np.asarray(rows, np.int64)] = True
        order = np.asarray(self.annotations.source_order)
        return memoryview(order[is_wanted[order]])

    def image_rows_by_id(self) -> NDArray[Any]:
        """Return the row of each distinct image id, in the order of sorted()."""
        images = self.images
        field = images.items.field("id")
        if field is not None and field.kind == Kind.Integer and images.has_unique_ids:
            with self.samples.file.blamed():
                rows = images.lookup.integer_rows()
                check(len(rows) == 0 or rows.max() < len(images.table))
            if len(rows) == len(images.table):
                return rows
        last = images.dict_rows()
        pairs = sorted(zip(images.values("id", last), last))
        return np.array([row for _, row in pairs], np.int64)

    def image_ids(self, rows: NDArray[Any]) -> Values:
        return Values(self.images, "id", rows)
