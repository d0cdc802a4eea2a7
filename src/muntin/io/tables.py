"""CSV tables, read as people save them and written so that spreadsheets run nothing."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from muntin.errors import InputError
from muntin.io.atomic import replacing
from muntin.io.documents import read_text

Cell = str | float | bool | None

_SEPARATORS = ",;\t|"
_TITLE_LINES = 30
_EMPTY = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_UNITS = {"m": "m", "m2": "m²", "mm": "mm", "deg": "°"}  # By the last word of a column's name.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def column_key(name: str) -> str:
    """A column's name without case, spaces and punctuation: ``Width (m)`` is ``width_m``."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


@dataclass(frozen=True)
class Row:
    """One line of a table, by ``column_key``."""

    place: str
    cells: Mapping[str, str]
    separator: str

    def text(self, column: str) -> str | None:
        """A cell's text; ``None`` if it is empty or the column is missing."""
        return self.cells.get(column_key(column)) or None

    def value(self, column: str) -> str | None:
        """Like ``text``, but ``n/a``, ``-`` and the like are empty too."""
        text = self.text(column) or ""
        return None if text.casefold() in _EMPTY else text

    def number(self, column: str) -> float | None:
        """A cell's number, with a decimal point or comma; ``None`` if there is none."""
        if (text := self.value(column)) is None:
            return None
        unit = _UNITS.get(column_key(column).rpartition("_")[2], "")
        text = text.replace("−", "-").removesuffix(unit).rstrip()
        if self.separator != ";" and _COULD_BE_THOUSANDS.fullmatch(text):
            raise self.error(column, f"'{text}' could be thousands or decimals; use a point")
        plain = text.replace(",", ".")
        if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            raise self.error(column, f"'{self.text(column)}' is not a plain number")
        return float(plain)

    def error(self, column: str, problem: str) -> InputError:
        """An error that names the file, line and column."""
        return InputError(f"{self.place}, column {column}: {problem}.")


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The rows below the first line that names all ``required`` columns."""
    return list(stream_table(path, required))


def stream_table(path: Path, required: Collection[str], *, trim: bool = True) -> Iterator[Row]:
    """``read_table``, a row at a time. Without ``trim``, cells keep their spaces."""
    lines = io.StringIO(read_text(path, newline=""), newline="")
    try:
        separator, header_line, header = _find_header(lines, {column_key(n) for n in required})
        if not header:
            raise InputError(f"{path} needs a header line with the columns {', '.join(required)}.")
        if repeated := {key for key, count in Counter(header).items() if key and count > 1}:
            raise InputError(f"{path} has the column '{min(repeated)}' twice.")
        lines.seek(0)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=trim)
        for record in reader:
            cells = [_unquoted(c.replace("\xa0", " ").strip() if trim else c) for c in record]
            if reader.line_num <= header_line or not any(cells):
                continue
            place = f"{path}, line {reader.line_num}"
            if any(cells[len(header) :]):
                raise InputError(f"{place} has more cells than the header has columns.")
            if column_key(cells[0]) != header[0] or list(map(column_key, cells)) != header:
                yield Row(place, dict(zip(header, cells, strict=False)), separator)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV table: {error}") from None


def has_columns(path: Path, columns: Collection[str]) -> bool:
    """Whether a file is a table with these columns."""
    try:
        next(stream_table(path, columns), None)
    except InputError:
        return False
    return True


def _unquoted(text: str) -> str:
    """Without the apostrophe that ``write_table`` may have added."""
    return text[1:] if text.startswith("'") and _needs_apostrophe(text) else text


def _find_header(lines: Iterable[str], required: set[str]) -> tuple[str, int, list[str]]:
    for number, line in enumerate(islice(lines, _TITLE_LINES), start=1):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            keys = [column_key(cell) for cell in cells]
            if required <= set(keys):
                return separator, number, keys
    return ",", 0, []


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    """Stream rows to a CSV file. ``None`` is an empty cell."""
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        _write_rows(file, columns, rows)


def table_bytes(columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> bytes:
    """What ``write_table`` writes."""
    content = io.BytesIO()
    with io.TextIOWrapper(content, "utf-8", "replace", newline="", write_through=True) as file:
        _write_rows(file, columns, rows)
        return content.getvalue()


def _write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    writer = csv.writer(file)
    writer.writerow([_spelled(column) for column in columns])
    writer.writerows([_spelled(row.get(column)) for column in columns] for row in rows)


def _needs_apostrophe(text: str) -> bool:
    """A formula does, and so does text that would be read back as a formula that has one."""
    text = text.lstrip("'")
    return text.lstrip(" ").startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text)


def _spelled(cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str):
        return f"'{cell}" if _needs_apostrophe(cell) else cell
    return f"{round(cell, 9):.12g}" if math.isfinite(cell) else ""
