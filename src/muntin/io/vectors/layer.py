"""Features, column by column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from pyproj import CRS

from muntin.io.crs import Geometries, reproject
from muntin.io.tables import column_key

_ID_COLUMNS = ("id", "building_id", "gml_id", "osm_id", "objectid", "uuid")


@dataclass(frozen=True, eq=False)
class Layer:
    """Geometries with their attributes.

    Attributes:
        geometries: A NumPy array of Shapely geometries, ``None`` where a feature has none.
        columns: Arrow arrays, NumPy arrays or lists, by name. ``None`` and NaN are empty cells.
        metadata: Notes on the whole layer, kept by GeoPackage and GeoParquet.
        fids: The numbers that the features had in their file.
    """

    geometries: Geometries
    crs: CRS | None
    columns: Mapping[str, Any] = field(default_factory=dict)
    metadata: Mapping[str, str] = field(default_factory=dict)
    fids: Any = None

    def __len__(self) -> int:
        return len(self.geometries)

    def values(self, name: str) -> list[Any] | None:
        """A column as Python values, found whatever its case; ``None`` if it is missing."""
        for own, column in self.arrow_columns().items():
            if column_key(own) == column_key(name):
                return list(column.to_pylist())
        return None

    def ids(self, column: str | None = None) -> list[str]:
        """The features' names: ``column``, or a usual id column, or their numbers in the file."""
        numbers = range(1, len(self) + 1) if self.fids is None else self.fids.tolist()
        for name in [column] if column else _ID_COLUMNS:
            if (values := self.values(name)) is not None:
                pairs = zip(values, numbers, strict=True)
                return [f"#{number}" if value is None else _as_id(value) for value, number in pairs]
        return [str(number) for number in numbers]

    def arrow_columns(self) -> dict[str, Any]:
        """All columns as Arrow arrays. A column without any value is text."""
        arrays = {name: pa.array(each, from_pandas=True) for name, each in self.columns.items()}
        return {
            n: a.cast(pa.string()) if pa.types.is_null(a.type) else a for n, a in arrays.items()
        }

    def take(self, indices: ArrayLike) -> "Layer":
        """The features at ``indices``, or where a mask is true."""
        rows = np.arange(len(self))[np.asarray(indices)] if np.size(indices) else np.zeros(0, int)
        columns = {name: column.take(rows) for name, column in self.arrow_columns().items()}
        fids = None if self.fids is None else self.fids[rows]
        return Layer(self.geometries[rows], self.crs, columns, self.metadata, fids)

    def with_columns(self, **added: Any) -> "Layer":
        """More columns. A name that is taken gets a number, so that no attribute is lost."""
        columns = dict(self.columns)
        for name, column in added.items():
            columns[free_name(name, columns)] = column
        return replace(self, columns=columns)

    def to_crs(self, crs: CRS | None) -> "Layer":
        """The layer in another system. One without a system is taken to be in it already."""
        return replace(self, geometries=reproject(self.geometries, self.crs, crs), crs=crs)


def _as_id(value: object) -> str:
    """Shapefiles often hold whole numbers as reals."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """``wanted``, or ``wanted_2`` and so on, differing from all ``taken`` in more than case."""
    lowered = {name.casefold() for name in taken}
    names = (wanted if n == 1 else f"{wanted}_{n}" for n in range(1, len(lowered) + 2))
    return next(name for name in names if name.casefold() not in lowered)
