"""The four kinds of DXF entity that a facade has many of, spelled as ezdxf would.

ezdxf takes ten times as long over each. It still makes the document that they go into.
"""

import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ezdxf.document import Drawing

from muntin.records.drawing import plain_text
from muntin.records.geometry import Point

APPLICATION = "MUNTIN"
_SECTION = "  0\nSECTION\n  2\nENTITIES\n"
_LONGEST_TEXT = 250


@dataclass(frozen=True, slots=True)
class Style:
    """A layer, and a line type if not the layer's own."""

    layer: str
    linetype: str | None = None


class Entities:
    """Entities for a drawing's model space. ``facts`` become an entity's extended data."""

    def __init__(self, drawing: Drawing) -> None:
        drawing.appids.add(APPLICATION)
        self._drawing, self._owner = drawing, drawing.modelspace().layout_key
        self._spelled: list[str] = []

    def line(self, start: Point, end: Point, style: Style) -> None:
        """A straight line."""
        self._add("LINE", style, f"100\nAcDbLine\n{_point(0, start)}{_point(1, end)}")

    def ring(self, points: Sequence[Point], style: Style, facts: Iterable[str] = ()) -> None:
        """A closed polyline."""
        corners = "".join(f" 10\n{x}\n 20\n{y}\n" for x, y in points)
        tags = f"100\nAcDbPolyline\n 90\n{len(points)}\n 70\n1\n{corners}"
        self._add("LWPOLYLINE", style, tags + _extended(facts))

    def ellipse(self, centre: Point, radii: Point, style: Style, facts: Iterable[str]) -> None:
        """An upright or lying ellipse."""
        across, up = radii
        major = (across, 0.0) if across >= up else (0.0, up)
        tags = f"100\nAcDbEllipse\n{_point(0, centre)}{_point(1, major)}"
        tags += f" 40\n{min(radii) / max(radii)}\n 41\n0.0\n 42\n{math.tau}\n"
        self._add("ELLIPSE", style, tags + _extended(facts))

    def text(self, text: str, place: Point, height: float, style: Style, *, centred: bool) -> None:
        """One line of text, around ``place`` or starting there."""
        # %%, \U+ and ^ start control codes. "^ " is the code for a caret.
        safe = _one_line(re.sub(r"%(?=%)", "% ", text).replace("\\", "/"))
        safe = safe.replace("^", "^ ")[:_LONGEST_TEXT].removesuffix("^")
        tags = f"100\nAcDbText\n{_point(0, place)} 40\n{height}\n  1\n{safe}\n"
        across, up = (" 72\n1\n", " 73\n2\n") if centred else ("", "")
        self._add("TEXT", style, f"{tags}{across}{_point(1, place)}100\nAcDbText\n{up}")

    def to_bytes(self) -> bytes:
        """The whole file."""
        self._drawing.write(text := io.StringIO())
        before, after = text.getvalue().split(_SECTION)
        return self._drawing.encode("".join([before, _SECTION, *self._spelled, after]))

    def _add(self, kind: str, style: Style, tags: str) -> None:
        handle = self._drawing.entitydb.next_handle()
        linetype = f"  6\n{style.linetype}\n" if style.linetype else ""
        self._spelled.append(
            f"  0\n{kind}\n  5\n{handle}\n330\n{self._owner}\n"
            f"100\nAcDbEntity\n  8\n{style.layer}\n{linetype}{tags}"
        )


def _point(number: int, point: Point) -> str:
    return f" 1{number}\n{point[0]}\n 2{number}\n{point[1]}\n 3{number}\n0.0\n"


def _extended(facts: Iterable[str]) -> str:
    tags = "".join(f"1000\n{_one_line(fact)}\n" for fact in facts)
    return tags and f"1001\n{APPLICATION}\n{tags}"


def _one_line(text: str) -> str:
    return " ".join(plain_text(text).split())[:_LONGEST_TEXT]
