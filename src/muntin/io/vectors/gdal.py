"""Write one layer through GDAL, and guard against its oversights."""

import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
import shapely
from pyproj import CRS

from muntin.errors import UsageError
from muntin.io.vectors.layer import Layer, free_name

CUT_SHORT = "its end is missing. Is the disk full?"
_KINDS = {0: "Point", 1: "LineString", 3: "Polygon", 4: "MultiPoint", 5: "MultiLineString"}
_KINDS |= {6: "MultiPolygon"}
_BATCH = 20_000


def write(
    path: Path,
    name: str,
    layer: Layer,
    driver: str,
    options: dict[str, str],
    metadata: dict[str, str] | None = None,
) -> None:
    """Create the file, or add the layer to it. ``options`` are the driver's for a layer."""
    columns: dict[str, Any] = {}
    for key, column in layer.arrow_columns().items():
        columns[free_name(key, columns)] = column  # Most formats take no notice of case.
    geometry_name = free_name("geometry", columns)
    fields = [(key, column.type) for key, column in columns.items()]
    schema = pa.schema([*fields, (geometry_name, pa.binary())])
    kinds = set(np.unique(shapely.get_type_id(layer.geometries)).tolist()) - {-1} or {3}
    is_mixed = kinds == {3, 6}
    kind = "MultiPolygon" if is_mixed else _KINDS.get(min(kinds)) if len(kinds) == 1 else None

    def batches() -> Iterator[Any]:
        for start in range(0, len(layer), _BATCH):
            geometries = layer.geometries[start : start + _BATCH].copy()
            if is_mixed:
                is_single = shapely.get_type_id(geometries) == 3
                geometries[is_single] = shapely.multipolygons(geometries[is_single][:, None])
            cells = [column.slice(start, _BATCH) for column in columns.values()]
            yield pa.record_batch([*cells, shapely.to_wkb(geometries)], schema=schema)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # No system; column names cut to a Shapefile's ten.
        pyogrio.write_arrow(
            pa.RecordBatchReader.from_batches(schema, batches()),
            path,
            layer=name,
            driver=driver,
            geometry_name=geometry_name,
            geometry_type=kind or "Unknown",
            crs=_described(layer.crs) if layer.crs else None,
            layer_options=options,
            layer_metadata=metadata,
        )


def check_path(path: Path) -> None:
    """Refuse what pyogrio cannot open. It takes what follows a "!" for the whole path."""
    if str(path).encode(errors="replace").decode() != str(path):
        raise UsageError(f"{str(path)!a} cannot be opened: its name is not UTF-8. Rename it.")
    if "!" in str(path) and not path.drive:
        raise UsageError(f"{path} cannot be opened with a '!' in its path. Rename it.")


def tail(path: Path) -> bytes:
    """A file's last bytes. GDAL notices neither in reading nor in writing that they are missing."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 1024, 0))
        return file.read()


def _described(crs: CRS) -> str:
    """GDAL files a UTM zone without a code under the usual one, in metres, whatever its unit."""
    definition = crs.to_json_dict()
    if "id" not in definition and crs.is_projected and crs.axis_info[0].unit_name != "metre":
        definition["id"] = {"authority": "CUSTOM", "code": zlib.crc32(crs.srs.encode()) >> 4}
    return CRS.from_json_dict(definition).to_wkt()
