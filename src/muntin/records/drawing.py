"""Facades as SVG: one shape for each element, to edit in any drawing program."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape

from muntin.classes import COLOURS, PLANT, WALL
from muntin.records.element import Element
from muntin.records.facade import Facade
from muntin.records.geometry import Point, Ring, bounds_of

_LONG_SIDE_PX = 800
_MM_PER_M = 10  # 1 : 100
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def plain_text(text: str) -> str:
    """Text without the characters that XML forbids."""
    return _NOT_IN_XML.sub("\ufffd", text)


def draw(facades: Sequence[Facade], title: str = "") -> str:
    """Facades side by side, in the main one's units. In metres, it prints at 1 : 100."""
    groups: list[str] = []
    width = height = 0.0
    origin: Point = 0, 0
    metres = _metres_per_unit(facades[0]) if facades else None
    for facade in facades:
        points = (*facade.outline, *(p for element in facade.elements for p in element.polygon))
        if not points:
            continue
        left, top, right, bottom = bounds_of(points)
        own = _metres_per_unit(facade)
        zoom = own / metres if own and metres else (height / max(bottom - top, 1) if groups else 1)
        if not groups:
            origin = left, top  # The main facade keeps its own coordinates.
        x, y = origin[0] + 1.05 * width - zoom * left, origin[1] - zoom * top
        width, height = 1.05 * width + zoom * (right - left), max(height, zoom * (bottom - top))
        placing = f"translate({_n(x)} {_n(y)}) scale({_n(zoom)})"
        groups.append(_group(facade, placing, max(right - left, bottom - top) / 600))
    width, height = max(width, 1), max(height, 1)
    scale, unit = (metres * _MM_PER_M, "mm") if metres else (_LONG_SIDE_PX / max(width, height), "")
    view = " ".join(map(_n, (*origin, width, height)))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{view}" '
        f'width="{_n(width * scale)}{unit}" height="{_n(height * scale)}{unit}">\n'
        f"<title>{_text(title)}</title>\n{''.join(groups)}</svg>\n"
    )


def _metres_per_unit(facade: Facade) -> float | None:
    return facade.metres_per_unit if facade.is_measurable else None


def _group(facade: Facade, placing: str, line: float) -> str:
    name = _text(facade.id)
    parts = [
        f'<g id="{name}" transform="{placing}" '
        f'fill-rule="evenodd" stroke="#1d2733" stroke-width="{_n(line)}">',
        f'<path class="wall" fill="{_colour(WALL)}" d="{_path([facade.outline])}"/>',
        *(_shape(e, line) for e in sorted(facade.elements, key=lambda element: element.order)),
    ]
    if facade.hidden:
        parts.append(
            f'<path class="hidden" fill="{_colour(PLANT)}" fill-opacity="0.3" stroke="none" '
            f'd="{_path(facade.hidden)}"/>'
        )
    return "\n".join([*parts, "</g>\n"])


def _shape(element: Element, line: float) -> str:
    style = f'id="{_text(element.id)}" class="{element.kind}" fill="{_colour(element.class_id)}"'
    if element.origin == "inferred":
        style += f' fill-opacity="0.5" stroke-dasharray="{_n(4 * line)}"'
    left, top, right, bottom = element.box
    width, height = right - left, bottom - top
    if element.shape == "box":
        place = f'x="{_n(left)}" y="{_n(top)}" width="{_n(width)}" height="{_n(height)}"'
        return f"<rect {style} {place}/>"
    if element.shape == "ellipse":
        centre = f'cx="{_n(left + width / 2)}" cy="{_n(top + height / 2)}"'
        return f'<ellipse {style} {centre} rx="{_n(width / 2)}" ry="{_n(height / 2)}"/>'
    return f'<path {style} d="{_path([element.polygon, *element.holes])}"/>'


def _path(rings: Iterable[Ring]) -> str:
    return "".join(f"M{'L'.join(f'{_n(x)} {_n(y)}' for x, y in ring)}Z" for ring in rings if ring)


def _colour(class_id: int) -> str:
    return f"#{bytes(COLOURS[class_id]).hex()}"


def _text(text: str) -> str:
    return escape(plain_text(text))


@lru_cache(maxsize=4096)  # Rows and columns repeat their coordinates.
def _n(number: float) -> str:
    return f"{round(number, 3) + 0:.10g}"
