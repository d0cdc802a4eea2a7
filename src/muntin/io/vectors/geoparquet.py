"""GeoParquet 1.1 with WKB geometries. The GDAL in pyogrio's wheels has no driver for it."""

import json
from pathlib import Path

import pyarrow as pa
import shapely

from muntin.errors import InputError
from muntin.io.crs import parse_crs
from muntin.io.vectors.layer import Layer, free_name

SUFFIXES = (".parquet", ".geoparquet")


def read(path: Path) -> Layer:
    """The file's primary geometries and its other columns."""
    from pyarrow import parquet

    table = parquet.read_table(path)
    try:
        geo = json.loads(table.schema.metadata[b"geo"])
        primary = geo["primary_column"]
        about = geo["columns"][primary]
        geometries = shapely.from_wkb(table[primary].to_numpy(), on_invalid="fix")
        covering = {steps[0] for steps in about.get("covering", {}).get("bbox", {}).values()}
    except (TypeError, LookupError, ValueError, AttributeError, NotImplementedError):
        raise InputError(f"{path} is not GeoParquet with WKB geometries.") from None
    crs = about.get("crs", "OGC:CRS84")
    names = [name for name in table.column_names if name not in {primary, *covering}]
    columns = {name: table[name].combine_chunks() for name in names}
    return Layer(geometries, parse_crs(crs) if crs else None, columns)


def write(path: Path, _name: str, layer: Layer) -> None:
    """Write one layer, compressed."""
    from pyarrow import parquet

    primary = free_name("geometry", layer.columns)
    crs = layer.crs.to_json_dict() if layer.crs else None
    about: dict[str, object] = {"encoding": "WKB", "geometry_types": [], "crs": crs}
    geo = {"version": "1.1.0", "primary_column": primary, "columns": {primary: about}}
    content = {primary: pa.array(shapely.to_wkb(layer.geometries, flavor="iso"), pa.binary())}
    metadata = {**layer.metadata, "geo": json.dumps(geo)}
    table = pa.table(layer.arrow_columns() | content, metadata=metadata)
    parquet.write_table(table, path, compression="zstd")
