"""SVG drawings."""

from muntin.records.drawing import draw
from muntin.records.result import Result


def to_bytes(result: Result) -> bytes:
    """All facades side by side."""
    return draw(result.facades, result.file).encode()
