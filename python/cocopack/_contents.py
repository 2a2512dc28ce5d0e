"""What all selections and copies of an open pack share."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from . import _decode
from ._file import MALFORMED, File, check
from ._index import Lookup, stored_id
from ._sample import Sample
from ._schema import ColumnKind as Kind
from ._table import Table


class Contents:
    """The tables of a file, and its index if it has one."""

    def __init__(self, path: str) -> None:
        self.file = file = File(path)
        self.tables = {name: Table(file, name, items) for name, items in file.tables.items()}
        self.is_coco = file.kind == "coco"
        try:
            check(file.document.count == 1)
            if self.is_coco:
                for name in ("annotations", "categories"):
                    self.tables.setdefault(name, Table(file, name, None))
                self.images, self.annotations = self.tables["images"], self.tables["annotations"]
                self._annotation_count = len(self.annotations)
                self._starts = file.positions(file.index.Starts(), len(self.images))
                self._stops = file.positions(file.index.Stops(), len(self.images))
        except MALFORMED:
            raise file.damaged() from None

    def sample(self, row: int) -> Sample:
        start, stop = self._starts[row], self._stops[row]
        if not start <= stop <= self._annotation_count:
            raise self.file.damaged()
        return Sample(self.images, self.annotations, row, start, stop)

    def image_rows(self, image_id: Any) -> list[int]:
        key = stored_id(image_id)
        try:
            return self._image_lookup.rows(key)
        except MALFORMED:
            raise self.file.damaged() from None

    @cached_property
    def _image_lookup(self) -> Lookup:
        return Lookup(self.file, self.file.index.Images(), len(self.images))

    def table(self, name: str) -> Table:
        tables = self.tables if name in self.tables else self.all_tables
        if name not in tables:
            raise KeyError(f"there is no table {name!r}; the pack has {self.table_names()}")
        return tables[name]

    def table_names(self) -> str:
        names = list(self.all_tables)
        return ", ".join(map(repr, names[:10])) + ", ..." * (len(names) > 10) or "no tables"

    @cached_property
    def main_table(self) -> Table | None:
        """The table whose rows a pack's items are, if there is one."""
        if self.is_coco:
            return self.images
        tables = self.all_tables
        if len(tables) == 1:
            return next(iter(tables.values()))
        return tables.get("records", tables.get("data_list"))

    @cached_property
    def all_tables(self) -> dict[str, Table]:
        """Also the lists that a document with very many keys keeps in its own columns."""
        try:
            return {**self._lists_in_document(), **self.tables}
        except MALFORMED:
            raise self.file.damaged() from None

    def _lists_in_document(self) -> dict[str, Table]:
        if self.file.document.kind != Kind.Map:
            return {}
        keys, values = self.file.document.children
        names, tables = _decode.decoder(keys)(0, keys.count), {}
        for lists in values.children if values.kind == Kind.Union else [values]:
            if lists.kind == Kind.List:
                (items,), offsets, width = lists.children, lists.offsets, lists.stored.Width()
                for i, row in enumerate(lists.rows or range(lists.count)):
                    start, stop = offsets[i : i + 2] if offsets else (i * width, (i + 1) * width)
                    check(start <= stop <= items.count)
                    tables[names[row]] = Table(self.file, names[row], items, range(start, stop))
        return tables

    def document(self) -> Any:
        """Return the source with an empty list in place of each of the file's tables."""
        return self._document[0]

    @cached_property
    def _document(self) -> Table:
        return Table(self.file, "", self.file.document)

    def load(self) -> Any:
        document = self.document()
        try:
            if type(document) is list:
                return list(self.tables["records"])
            for name in self.file.tables:
                document[name] = rows = list(self.tables[name])
                if self.is_coco and name == "annotations":
                    order = self.file.positions(self.file.index.SourceOrder(), len(rows))
                    check(len(set(order)) == len(rows))
                    document[name] = [rows[row] for row in order]
        except MALFORMED:
            raise self.file.damaged() from None
        return document
