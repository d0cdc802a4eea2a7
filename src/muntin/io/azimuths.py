"""Directions as people type them into a table."""

import re

from muntin.io.tables import Row

_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw".split()  # noqa: SIM905


def azimuth_in(row: Row, column: str) -> float | None:
    """Degrees clockwise from north, from a number, ``SW`` or ``south-west``."""
    text = row.value(column) or ""
    letters = re.sub(r"(?<=n)orth|(?<=s)outh|(?<=e)ast|(?<=w)est|[\s-]", "", text.casefold())
    if letters in _POINTS:
        return _POINTS.index(letters) * 22.5
    if letters.isalpha():
        raise row.error(column, f"'{text}' is neither degrees nor a direction such as N or SW")
    return row.number(column)
