"""Read one layer of any vector file."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from muntin.errors import InputError
from muntin.io.crs import parse_crs
from muntin.io.documents import suggestion
from muntin.io.vectors import gdal, geojson, geoparquet, shapefile, wkt_table
from muntin.io.vectors.layer import Layer

Kind = Literal["polygon", "line"]
_GML = (".gml", ".xml")
_READ_ONLY = "/vsisubfile/0,"  # The whole file, but GDAL cannot write beside it.
_LARGEST_COORDINATE = 1e12
_A_BLOCK_IN_DEGREES, _A_CITY_IN_DEGREES = 1e-5, 0.1


def read_layer(
    path: Path, layer: str | None = None, *, kind: Kind = "polygon", heights: bool = False
) -> Layer:
    """The named layer, or the file's one layer of ``kind``, or the one called ``buildings``.

    Geometries are not repaired, and keep z only with ``heights``. Closed lines, as in a drawing,
    become polygons if ``kind`` asks for them.
    """
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    gdal.check_path(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # GDAL's remarks on what it repaired.
            if path.suffix.lower() in geoparquet.SUFFIXES:
                found = geoparquet.read(path)
            else:
                found = _read_with_gdal(path, _choose_layer(path, layer, kind))
    except (DataSourceError, DataLayerError, pa.ArrowException, OSError, UnicodeError) as error:
        reason = str(error).partition("; It might help")[0].replace(_READ_ONLY, "")
        raise InputError(f"{path} cannot be read as a vector file: {reason}") from None
    if not heights:
        found = replace(found, geometries=shapely.force_2d(found.geometries))
    points = shapely.get_coordinates(found.geometries)
    if not (np.abs(points) < _LARGEST_COORDINATE).all():
        raise InputError(f"{path} has coordinates that are not numbers, or far too large.")
    if found.crs and found.crs.is_geographic and (np.abs(points) > 360).any():
        if 0 < _usual_area(found) < _A_BLOCK_IN_DEGREES:
            x, y = points[np.abs(points).max(axis=1).argmax()]
            raise InputError(f"{path} is in degrees, but its point ({x:.9g}, {y:.9g}) is not.")
        found = replace(found, crs=None)  # GeoJSON that names no system is reported as degrees.
    if (
        kind == "polygon"
        and len(points)
        and not (shapely.get_dimensions(found.geometries) == 2).any()
    ):
        return _closed_lines_as_polygons(found, path)
    return found


def read_buildings(path: Path, layer: str | None = None) -> Layer:
    """As ``read_layer``. Outlines that would be as large as cities are not in degrees."""
    found = read_layer(path, layer)
    if found.crs and found.crs.is_geographic and _usual_area(found) > _A_CITY_IN_DEGREES:
        return replace(found, crs=None)
    return found


def _usual_area(layer: Layer) -> float:
    areas = shapely.area(layer.geometries)
    return float(np.median(areas[areas > 0])) if (areas > 0).any() else 0.0


def _source(path: Path) -> Path | str:
    """GDAL would leave a ``.gfs`` beside GML, and ``list_layers`` takes no option against that."""
    return f"{_READ_ONLY}{path.absolute()}" if path.suffix.lower() in _GML else path


def _choose_layer(path: Path, wanted: str | None, kind: Kind) -> str | None:
    if wanted is None and path.suffix.lower() == ".geojson":
        return None  # It has one layer, and listing that would parse the whole file.
    kinds = {name: shape.lower() for name, shape in pyogrio.list_layers(_source(path)) if shape}
    if wanted is None:
        fitting = [name for name, shape in kinds.items() if kind in shape] or list(kinds)
        if not fitting and path.suffix.lower() in wkt_table.SUFFIXES:
            raise InputError(f"{path} needs a column named WKT, with its header in the first line.")
        if not fitting:
            raise InputError(f"{path} has no layer with geometries.")
        if len(fitting) == 1:
            return str(fitting[0])
    for name in kinds:
        if name.casefold() == (wanted or "buildings").casefold():
            return str(name)
    names = ", ".join(kinds)
    if wanted is None:
        raise InputError(f"{path} has several layers: {names}. Name the one to read.")
    raise InputError(f"{path} has no layer '{wanted}', only {names}.{suggestion(wanted, kinds)}")


def _read_with_gdal(path: Path, layer: str | None) -> Layer:
    about, table = pyogrio.read_arrow(_source(path), layer=layer, return_fids=True)
    table.validate(full=True)
    # By position: an attribute may have the name of the feature numbers or of the geometries.
    numbers, *fields, shapes = table.columns
    content, fids = shapes.to_numpy(zero_copy_only=False), numbers.to_numpy()
    try:
        geometries = shapely.from_wkb(content, on_invalid="fix")
    except NotImplementedError:  # Cadastres hold arcs, which only this reader turns into lines.
        content = pyogrio.raw.read(_source(path), layer=layer, columns=[])[2]
        geometries = shapely.from_wkb(content, on_invalid="fix")
    names = table.column_names[1:-1]
    columns = {name: field.combine_chunks() for name, field in zip(names, fields, strict=True)}
    if about["fid_column"].casefold() not in ("", "fid", "ogc_fid", *map(str.casefold, columns)):
        columns = {about["fid_column"]: fids} | columns
    crs = parse_crs(about["crs"]) if about["crs"] else None
    if crs is not None and crs.name.lower().startswith("undefined"):  # GeoPackage's "none".
        crs = None
    found = Layer(geometries, crs, columns, fids=fids)
    _check_whole(path, layer, found)
    is_table = path.suffix.lower() in wkt_table.SUFFIXES
    return wkt_table.without_blank_rows(found) if is_table else found


def _check_whole(path: Path, layer: str | None, found: Layer) -> None:
    suffix = path.suffix.lower()
    if suffix in geojson.SUFFIXES:
        geojson.check_whole(path, shapely.get_num_coordinates(found.geometries))
    elif suffix == ".shp" and (part := shapefile.cut_part(path)):
        raise InputError(f"{part} is cut short. Copy it again.")
    elif suffix in _GML:  # The Arrow reader just stops at an error; this one raises.
        pyogrio.raw.read(_source(path), layer=layer, columns=[])
    elif suffix == ".dxf" and b"EOF" not in gdal.tail(path):
        raise InputError(f"{path} is cut short. Copy it again.")
    elif suffix in wkt_table.SUFFIXES:
        wkt_table.check_whole(path, found)


def _closed_lines_as_polygons(layer: Layer, path: Path) -> Layer:
    """A ring inside an odd number of others is a courtyard."""
    lines = layer.geometries
    is_ring = (shapely.get_num_points(lines) > 3) & shapely.is_closed(lines)
    if not is_ring.any():
        raise InputError(f"{path} holds no polygons, only points or open lines.")
    layer = layer.take(is_ring)
    points, owners = shapely.get_coordinates(layer.geometries, return_index=True)
    rings = shapely.linearrings(points, indices=owners)
    polygons = shapely.polygons(rings)
    outer, inner = shapely.STRtree(polygons).query(polygons, predicate="contains_properly")
    depth = np.bincount(inner, minlength=len(rings))
    is_hole = (depth[inner] % 2 == 1) & (depth[inner] == depth[outer] + 1)
    for shell in np.unique(outer[is_hole]):
        polygons[shell] = shapely.Polygon(rings[shell], rings[inner[is_hole & (outer == shell)]])
    return replace(layer, geometries=polygons).take(depth % 2 == 0)
