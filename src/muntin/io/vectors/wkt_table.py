"""CSV tables with a column of WKT, in which GDAL drops or shifts cells without a word."""

import csv
from pathlib import Path
from typing import Any

from muntin.errors import InputError
from muntin.io.documents import read_text
from muntin.io.vectors.layer import Layer

SUFFIXES = (".csv", ".tsv", ".psv")


def check_whole(path: Path, found: Layer) -> None:
    """Refuse a table of which a row or a geometry was not read as it was meant."""
    from pyarrow.csv import ParseOptions, ReadOptions, read_csv

    text = read_text(path)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line} has a NUL byte: the file is damaged.")
    separator = _separator(text.partition("\n")[0], found)
    long_rows = []

    def note(row: Any) -> str:
        surplus = row.actual_columns - row.expected_columns
        if surplus > 0 and not row.text.endswith(separator * surplus):
            long_rows.append(row.number)
        return "skip"

    # Python's own reader refuses a cell as long as a large building's outline.
    read_csv(
        path,
        ReadOptions(use_threads=False, block_size=path.stat().st_size + 1),
        ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=note),
    )
    if long_rows:
        raise InputError(
            f"{path}, row {long_rows[0]} has more cells than the header has columns. "
            "Check its quotes and decimal commas."
        )
    for row, shape in enumerate(found.values("WKT") or ()):
        if shape and shape.strip() and found.geometries[row] is None:
            raise InputError(f"{path}, feature {row + 1}: {shape[:40]!r} is not valid WKT.")


def _separator(header: str, found: Layer) -> str:
    """The one that GDAL took, which gives the columns' names. These may hold the others."""

    def names_given(separator: str) -> int:
        return len(found.columns.keys() & next(csv.reader([header], delimiter=separator), []))

    return max(",;\t|", key=names_given)


def without_blank_rows(found: Layer) -> Layer:
    """Spreadsheets save empty rows as separators alone, and GDAL takes those for features."""
    rows = zip(*(column.to_pylist() for column in found.arrow_columns().values()), strict=True)
    return found.take([any(str(cell or "").strip() for cell in row) for row in rows])
