"""What the adapters for mmengine's datasets share."""

from __future__ import annotations

import copy
import pickle
from typing import Any, ClassVar

import numpy as np
from mmengine.dataset import force_full_init

from ._install import Adapter


class RowDataset(Adapter):
    """A BaseDataset whose data_list is an array of rows, from which _parse makes the samples."""

    _cannot_serve: ClassVar[tuple[str, ...]] = (
        "load_data_list",
        "filter_data",
        "full_init",
        "_serialize_data",
    )
    # Methods of the framework through which a subclass shapes each sample.
    _parsers: tuple[str, ...] = ("parse_data_info",)
    data_list: Any

    def _parse(self, row: int) -> Any:
        raise NotImplementedError

    @property
    def serialize_data(self) -> bool:
        return False

    @serialize_data.setter
    def serialize_data(self, asked_for: bool) -> None:
        """It is on by default, and there is nothing to serialize."""

    def _freeze_parser(self) -> None:
        """Upstream parses all samples now, so later changes to the dataset must not show."""
        self._parser = copy.copy(self)
        self._is_customized = self._overrides(*self._parsers)

    @force_full_init  # type: ignore[untyped-decorator,misc,unused-ignore]
    def get_data_info(self, idx: int) -> dict[str, Any]:
        info: dict[str, Any] = self._parser._parse(self.data_list.item(idx))
        if self._is_customized:  # it may hold objects of the dataset's, which transforms edit
            info = pickle.loads(pickle.dumps(info, protocol=4))
        info["sample_idx"] = idx if idx >= 0 else len(self.data_list) + idx
        return info

    def _get_unserialized_subset(self, indices: Any) -> Any:
        return np.array(super()._get_unserialized_subset(indices), np.int64)  # type: ignore[misc]
