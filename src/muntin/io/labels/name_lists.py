"""The files in which labelling tools say what their masks' values mean."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from muntin.errors import InputError
from muntin.io.documents import read_text
from muntin.io.schemes import Value
from muntin.io.tables import read_table

_NUMBERED = re.compile(r"(\d{1,9})[\s:,;=.]+(\D.*?)(\s+\d+)?")
_COLOURED = re.compile(r"(.+?):\s*(\d{1,3}),\s*(\d{1,3}),\s*(\d{1,3})\s*(:.*)?")
_REMEDY = "Say what the masks' values are with --classes, such as 0=background,1=window."


def name_lists_among(files: Sequence[Path]) -> list[Path]:
    """The files that ``read_name_list`` reads."""
    return [file for file in files if file.name.lower() in _READERS]


def read_name_list(path: Path) -> dict[Value, str]:
    """Labels by value or colour."""
    names: dict[Value, str] = {}
    for value, name in _READERS[path.name.lower()](path):
        if name.isdecimal():  # In --classes, a number would be a mask's value, not this label.
            raise InputError(f"{path} has a number for a label. {_REMEDY}")
        if names.setdefault(value, name) != name:
            raise InputError(f"{path} gives '{names[value]}' and '{name}' the same value.")
    if not names:
        raise InputError(f"{path} names no label. {_REMEDY}")
    return names


def _lines(path: Path) -> list[str]:
    lines = map(str.strip, read_text(path).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _labelme(path: Path) -> Iterator[tuple[Value, str]]:
    """A label a line, counted from 0 unless the lines are numbered."""
    lines = [line for line in _lines(path) if line != "__ignore__"]
    numbered = [match for line in lines if (match := _NUMBERED.fullmatch(line))]
    if len(numbered) == len(lines):
        yield from ((int(match[1]), match[2]) for match in numbered)
    else:
        yield from enumerate(lines)


def _cvat(path: Path) -> Iterator[tuple[Value, str]]:
    for line in _lines(path):
        if not (match := _COLOURED.fullmatch(line)):
            raise InputError(f"{path}: '{line}' is not like CVAT's 'window:0,128,0::'. {_REMEDY}")
        yield (int(match[2]), int(match[3]), int(match[4])), match[1].strip()


def _roboflow(path: Path) -> Iterator[tuple[Value, str]]:
    for row in read_table(path, ("Pixel Value", "Class")):
        value = row.number("Pixel Value")
        if value is None or not value.is_integer():
            raise row.error("Pixel Value", "a whole number is needed")
        yield int(value), row.text("Class") or ""


_READERS = {
    "class_names.txt": _labelme,
    "label_names.txt": _labelme,
    "labelmap.txt": _cvat,
    "_classes.csv": _roboflow,
}
