"""The rows of ``facades.csv``."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from muntin.errors import UsageError
from muntin.io.results import read_results
from muntin.io.tables import Cell, has_columns, stream_table
from muntin.records.result import Result
from muntin.records.structure import structure_of

COLUMNS = (
    *("file", "status", "window_to_wall_ratio", "opening_ratio", "aspect_ratio"),
    *("ratio_low", "ratio_high", "needs_review", "note", "plane", "facades"),
    *("windows", "doors", "balconies", "inferred", "floors", "bays"),
    *("hidden_share", "cut_off_share", "cut_sides", "width_m", "height_m", "area_m2"),
    *("building_id", "azimuth_deg", "latitude", "longitude", "edited", "result"),
)
_OWN_COLUMNS = ("file", "status", "result")
_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


def row_of(result: Result) -> dict[str, Cell]:
    """The main facade's figures. Those that are undefined are left out."""
    facade = result.main
    row: dict[str, Cell] = {
        "file": result.file,
        "status": result.status,
        "needs_review": facade.needs_review,
        "note": "; ".join(facade.doubts),
        "plane": facade.plane if facade.outline else None,
        "facades": len(result.facades),
        "building_id": facade.building_id,
        "azimuth_deg": facade.azimuth_deg,
        "edited": result.is_edited,
    }
    if result.latitude_longitude:
        row["latitude"], row["longitude"] = result.latitude_longitude
    if facade.ratio_bounds is None:
        return row
    kinds, structure = Counter(element.kind for element in facade.elements), structure_of(facade)
    figures = {
        name: getattr(facade, name)
        for name in COLUMNS
        if name.endswith(("_ratio", "_share", "_m", "_m2"))
    }
    figures["ratio_low"], figures["ratio_high"] = facade.ratio_bounds
    return (
        row
        | {name: round(value, 4) for name, value in figures.items() if value is not None}
        | {
            "windows": kinds["window"],
            "doors": kinds["door"],
            "balconies": kinds["balcony"],
            "inferred": sum(element.origin == "inferred" for element in facade.elements),
            "floors": len(structure.floors) or None,
            "bays": len(structure.bays) or None,
            "cut_sides": " ".join(facade.cut_sides),
        }
    )


def result_cell(path: Path, output: Path) -> str:
    r"""A result's path in the table. A byte that is not UTF-8 is spelled as in ``\xfc``."""
    return os.fsencode(path.relative_to(output).as_posix()).decode(errors="backslashreplace")


def result_path(cell: str, output: Path) -> Path:
    """The file that a ``result_cell`` names."""
    if (output / cell).is_file():
        return output / cell
    name = _ESCAPED_BYTE.sub(lambda byte: bytes([int(byte[1], 16)]), cell.encode())
    return output / os.fsdecode(name)


def refuse_foreign(table: Path) -> None:
    """A file of the table's name that no run wrote must not be replaced."""
    if table.exists() and table.stat().st_size and not has_columns(table, _OWN_COLUMNS):
        raise UsageError(
            f"{table} is not the UTF-8 table of an earlier run, and would be replaced. "
            "Move it, or give another --output."
        )


def earlier_rows(
    table: Path, is_renewed: Callable[[Path], bool]
) -> Iterator[tuple[dict[str, Cell], Result | None]]:
    """The table's rows whose results are still there, but for those that are being renewed.

    Most rows are copied. A result is read if it belongs to a building, has changed since, or a
    spreadsheet has saved its numbers in a spelling of its own.
    """
    if not (table.exists() and table.stat().st_size):
        return
    written = table.stat().st_mtime_ns
    for row in stream_table(table, _OWN_COLUMNS, trim=False):
        path = result_path(name := row.text("result") or "", table.parent)
        if not path.is_file() or is_renewed(path.with_suffix("")):
            continue
        is_current = row.separator == "," and path.stat().st_mtime_ns <= written
        if is_current and not row.text("building_id"):
            yield dict(row.cells), None
            continue
        for _, result in read_results([path]):
            if isinstance(result, Result):
                yield row_of(result) | {"result": name}, result
