"""A tunnel's axis from a CSV table, a DXF drawing or a GIS file."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from muntin.arrays import Floats
from muntin.errors import InputError
from muntin.io.cells import cell_number
from muntin.io.documents import suggestion
from muntin.io.tables import Row, read_table
from muntin.io.vectors import read_layer

HEIGHT = "z"
"""In place of a column's name: the third coordinate of a line."""

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
DRAWING_SUFFIX = ".dxf"

_DXF_LINES = "LINE ARC LWPOLYLINE POLYLINE SPLINE ELLIPSE"
_DXF_SAG = 0.005
_DXF_FARTHEST = 1e9
_FROM_DAMAGED_TAGS = (ArithmeticError, LookupError, StopIteration, TypeError, ValueError)


@dataclass(frozen=True)
class Alignment:
    """The pieces of a line. Each has a row for each point: x, y, and the columns asked for."""

    pieces: list[Floats]
    crs: CRS | None = None


def read_alignment(
    path: Path,
    columns: Sequence[str] = (),
    *,
    layer: str | None = None,
    select: Mapping[str, str] | None = None,
    coordinates: tuple[str, str] = ("x", "y"),
) -> Alignment:
    """Read the rows or features whose columns have the values in ``select``."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        found = _read_table(path, [*coordinates, *columns], select or {})
    elif path.suffix.lower() == DRAWING_SUFFIX:
        found = _read_drawing(path, [*columns, *(select or ())], layer)
    else:
        found = _read_features(path, columns, layer, select or {})
    pieces = [piece for piece in found.pieces if np.ptp(piece[:, :2], axis=0).any()]
    if not pieces:
        chosen = " with the values in 'select'" if select else ""
        raise InputError(f"{path} holds no line{chosen}. A tunnel needs at least two points.")
    if not all(np.isfinite(piece).all() for piece in pieces):
        raise InputError(f"{path} has coordinates that are not numbers.")
    return Alignment(pieces, found.crs)


def _word(cell: object) -> str:
    return unicodedata.normalize("NFKC", "" if cell is None else str(cell)).strip().casefold()


def _read_table(path: Path, columns: Sequence[str], select: Mapping[str, str]) -> Alignment:
    rows, points = read_table(path, [*columns, *select]), []
    for name, wanted in select.items():
        rows = _selected(rows, name, _word(wanted))
    for row in rows:
        numbers = [row.number(column) for column in columns]
        if None in numbers:
            raise row.error(columns[numbers.index(None)], "a number is missing")
        points.append(numbers)
    return Alignment([np.array(points, float)] if points else [])


def _selected(rows: Sequence[Row], column: str, wanted: str) -> list[Row]:
    """A slip in one cell would drop a point, and the tunnel would cut that corner."""
    words = [_word(row.text(column)) for row in rows]
    counts = Counter(words)
    for row, word in zip(rows, words, strict=True):
        # No other line can consist of one point.
        is_stray = word != wanted and counts[word] == 1
        if is_stray and (not word or wanted in word or suggestion(word, [wanted])):
            raise row.error(column, f"only this row has '{word}'. Write '{wanted}', or remove it")
    return [row for row, word in zip(rows, words, strict=True) if word == wanted]


def _read_drawing(path: Path, columns: Collection[str], layer: str | None) -> Alignment:
    # GDAL would cut arcs into chords tens of metres long.
    from ezdxf.filemanagement import readfile
    from ezdxf.lldxf.const import DXFError
    from ezdxf.path import make_path

    if other := [column for column in columns if column.casefold() != HEIGHT]:
        raise InputError(f"{path} is a drawing, so it has no column '{other[0]}'.")
    try:
        entities = list(readfile(path).modelspace().query(_DXF_LINES))
        layers = sorted({entity.dxf.layer for entity in entities})
        chosen = [name for name in layers if layer is None or _word(name) == _word(layer)]
        if layers and len(chosen) != 1:
            raise InputError(f"{path} has lines on {', '.join(layers)}. Name one as 'layer'.")
        paths = [make_path(entity) for entity in entities if entity.dxf.layer in chosen]
    except InputError:
        raise
    except (OSError, DXFError, *_FROM_DAMAGED_TAGS) as error:
        raise InputError(f"{path} cannot be read as a DXF drawing: {error}") from None
    # Flattening would never end.
    if not all(v.magnitude < _DXF_FARTHEST for each in paths for v in each.control_vertices()):
        raise InputError(f"{path} has coordinates that are too large, or not numbers.")
    lines = [np.array([point.xyz for point in each.flattening(_DXF_SAG)]) for each in paths if each]
    if columns and not any(line[:, 2].any() for line in lines):
        raise InputError(f"{path} is flat: its lines have no z.")
    return Alignment([line[:, [0, 1, *[2] * len(columns)]] for line in lines])


def _read_features(
    path: Path, columns: Sequence[str], layer: str | None, select: Mapping[str, str]
) -> Alignment:
    features = read_layer(path, layer, kind="line", heights=True)

    def column(name: str) -> list[Any]:
        if (cells := features.values(name)) is None:
            hint = suggestion(name, features.columns)
            raise InputError(f"{path} has no column '{name}'.{hint}")
        return cells

    is_chosen = shapely.get_dimensions(features.geometries) == 1
    for name, wanted in select.items():
        is_chosen &= [_word(cell) == _word(wanted) for cell in column(name)]
    has_heights = shapely.has_z(features.geometries[is_chosen]).all()
    cells = {n: column(n) for n in columns if not (has_heights and n.casefold() == HEIGHT)}

    pieces = []
    for row in np.flatnonzero(is_chosen & ~shapely.is_empty(features.geometries)):
        place = f"{path}, feature {row + 1}"
        numbers = {name: cell_number(values[row], place, name) for name, values in cells.items()}
        if missing := [name for name, number in numbers.items() if number is None]:
            raise InputError(f"{place}, column {missing[0]}: a number is missing.")
        for line in shapely.get_parts(features.geometries[row]):
            x, y, z = shapely.get_coordinates(line, include_z=True).T
            values = [np.full(len(x), numbers[name]) if name in numbers else z for name in columns]
            pieces.append(np.column_stack([x, y, *values]))
    return Alignment(pieces, features.crs)
