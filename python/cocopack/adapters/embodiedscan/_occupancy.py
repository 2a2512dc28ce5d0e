"""A scene's voxels and visibility masks, from the pack if it has them and else from their files."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import mmengine
import numpy as np

from ..._lazy import LazyList, Picker
from ..._pack import Pack
from ..._schema import ColumnKind as Kind
from ..._table import Table
from .. import _columns

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Masks(LazyList):
    """The mask of each view. None is unpacked, and no file read, until one is asked for."""

    def __init__(self, views: Table | str, count: int) -> None:
        self._views: Any = views
        self._count = count

    def __len__(self) -> int:
        return self._count

    def _items(self, positions: range) -> list[Any]:
        if isinstance(self._views, str):
            self._views = mmengine.load(self._views)
        return [self._views[i]["visible_occupancy"] for i in positions]

    def __deepcopy__(self, memo: object) -> Any:
        return list(self) if type(self._views) is list else Masks(self._views, self._count)

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._views, str):
            return Masks, (self._views, self._count)
        return list, (list(self),)


class Occupancy:
    def __init__(self, pack: Pack, folder: str) -> None:
        self._pack, self._folder = pack, folder
        self._is_packed = pack._contents.find_table("visibility") is not None

    def _path(self, scene_id: str, stem: str, extension: str) -> str | None:
        source, *parts = scene_id.split("/")
        if source == "arkitscenes":
            return None
        if source not in ("scannet", "3rscan", "matterport3d"):
            raise NotImplementedError(f"the side files of the scene {scene_id!r} are not known")
        scene = os.path.join("scans", parts[0]) if source == "scannet" else parts[0]
        name = f"{stem}_{parts[1]}" if source == "matterport3d" else stem
        return os.path.join(self._folder, source, scene, "occupancy", name + extension)

    def _row(self, scene_id: str) -> int:
        """Scenes that share an id share their files."""
        scenes = self._pack.table("data_list")
        return Picker(scenes).values("sample_idx", range(len(scenes))).index(scene_id)

    def voxels(self, scene_id: str, row: int | None = None) -> NDArray[Any]:
        path = self._path(scene_id, "occupancy", ".npy")
        if path is None:
            return np.zeros((0, 4), np.int64)
        if self._is_packed:
            return np.asarray(
                self._pack.table("occupancy")[self._row(scene_id) if row is None else row]
            )
        return np.asarray(np.load(path))

    def masks(self, scene_id: str, count: int) -> Any:
        path = self._path(scene_id, "visible_occupancy", ".pkl")
        if path is None:
            return [[] for _ in range(count)]
        return Masks(self._packed_views(self._row(scene_id)) if self._is_packed else path, count)

    def _packed_views(self, row: int) -> Table:
        """Return one scene's list as a table, so that a view can be read alone."""
        table = self._pack.table("visibility")
        parts = _columns.branches(table._items, len(table))
        lists, rows = next(part for part in parts if part[0].kind == Kind.List)
        start, stop = _columns.bounds(lists)[rows.searchsorted(row) :][:2].tolist()
        return Table(table._file, "", lists.children[0])._part("visibility", start, stop)
