"""DXF drawings for CAD: y up, a layer for each class, and metres only where there is a scale."""

from collections.abc import Iterable
from dataclasses import dataclass

from ezdxf import units
from ezdxf.document import Drawing
from ezdxf.filemanagement import new

from muntin.export.dxf_entities import APPLICATION, Entities, Style
from muntin.records.element import Element
from muntin.records.facade import Facade
from muntin.records.geometry import Point, Ring, bounds_of
from muntin.records.result import Result
from muntin.records.structure import Structure, structure_of

# AutoCAD's colour index and line type.
_LAYERS = {
    "WALL": (7, "Continuous"),
    "WINDOW": (150, "Continuous"),
    "DOOR": (30, "Continuous"),
    "BALCONY": (6, "Continuous"),
    "HIDDEN": (3, "DASHED"),
    "FLOORS": (8, "DASHED"),
    "AXES": (8, "DASHDOT"),
    "LABELS": (7, "Continuous"),
    "DIMENSIONS": (7, "Continuous"),
}


@dataclass(frozen=True)
class _Sheet:
    """Where one facade is drawn: its lower left corner lies at (``shift``, 0)."""

    entities: Entities
    left: float
    bottom: float
    scale: float
    shift: float
    letters: float

    def at(self, x: float, y: float) -> Point:
        right, up = (x - self.left) * self.scale, (self.bottom - y) * self.scale
        return round(self.shift + right, 6), round(up, 6)

    def ring(self, ring: Ring, style: Style, facts: Iterable[str] = ()) -> None:
        self.entities.ring([self.at(*point) for point in ring], style, facts)

    def label(self, text: str, place: Point, *, centred: bool = True) -> None:
        self.entities.text(text, place, self.letters, Style("LABELS"), centred=centred)


def to_bytes(result: Result) -> bytes:
    """Facades side by side. A drawing in metres leaves out those that have no scale."""
    in_metres = result.main.area_m2 is not None
    drawing = _blank(in_metres)
    entities = Entities(drawing)
    shift = tallest = letters = 0.0
    for facade in result.facades:
        points = facade.outline or tuple(p for e in facade.elements for p in e.polygon)
        if not points or (in_metres and facade.area_m2 is None):
            continue
        left, top, right, bottom = bounds_of(points)
        scale = (facade.metres_per_unit or 1) if in_metres else 1
        width, height = (right - left) * scale, (bottom - top) * scale
        letters = letters or (0.2 if in_metres else max(width, height, 1) / 80)
        sheet = _Sheet(entities, left, bottom, scale, shift, letters)
        _draw_facade(sheet, facade)
        if in_metres:
            _draw_dimensions(drawing, sheet, width, height)
        sheet.label(_caption(result, facade, in_metres), (shift, -8 * letters), centred=False)
        shift, tallest = shift + width + 20 * letters, max(tallest, height)
    if shift:
        drawing.header["$LTSCALE"] = letters
        drawing.set_modelspace_vport(1.3 * max(tallest, shift / 1.5), (shift / 2, tallest / 2))
    return entities.to_bytes()


def _blank(in_metres: bool) -> Drawing:
    drawing = new("R2010", units=units.M if in_metres else 0)
    drawing.linetypes.add("DASHED", [1.5, 1, -0.5])
    drawing.linetypes.add("DASHDOT", [3, 2, -0.5, 0, -0.5])
    for name, (colour, line) in _LAYERS.items():
        drawing.layers.add(name, color=colour, linetype=line)
    sizes = {"dimtxt": 0.2, "dimtsz": 0.1, "dimexe": 0.1, "dimexo": 0.1, "dimgap": 0.05}
    digits = {"dimdec": 2, "dimzin": 0, "dimdsep": ord("."), "dimtad": 1}
    drawing.dimstyles.new(APPLICATION, dxfattribs=sizes | digits)
    return drawing


def _caption(result: Result, facade: Facade, in_metres: bool) -> str:
    unit = "metres" if in_metres else "no scale"
    if facade.plane == "untrusted":
        unit = "not to scale: the plane is not trusted"
    return f"{result.file[-150:]} {facade.id} ({unit})"


def _draw_facade(sheet: _Sheet, facade: Facade) -> None:
    structure = structure_of(facade)
    if facade.outline:
        sheet.ring(facade.outline, Style("WALL"))
        _draw_grid(sheet, structure)
    for element in sorted(facade.elements, key=lambda element: element.order):
        _draw_element(sheet, element)
        if name := structure.type_of.get(element.id):
            left, top, right, bottom = element.box
            sheet.label(name, sheet.at((left + right) / 2, (top + bottom) / 2))
    for ring in facade.hidden:
        sheet.ring(ring, Style("HIDDEN"))


def _draw_element(sheet: _Sheet, element: Element) -> None:
    style = Style(element.kind.upper(), "DASHED" if element.origin == "inferred" else None)
    facts = element.id, element.origin
    left, top, right, bottom = element.box
    radii = (right - left) * sheet.scale / 2, (bottom - top) * sheet.scale / 2
    if element.shape == "ellipse" and min(radii) > 1e-6 * max(*radii, 1):
        centre = sheet.at((left + right) / 2, (top + bottom) / 2)
        sheet.entities.ellipse(centre, radii, style, facts)
    else:
        sheet.ring(element.polygon, style, facts)
    for hole in element.holes:
        sheet.ring(hole, style)


def _draw_grid(sheet: _Sheet, structure: Structure) -> None:
    left, top, right, bottom = bounds_of(structure.facade.outline)
    for y in (floor.bottom for floor in structure.floors[1:]):
        sheet.entities.line(sheet.at(left, y), sheet.at(right, y), Style("FLOORS"))
    for x in structure.axes:
        sheet.entities.line(sheet.at(x, bottom), sheet.at(x, top), Style("AXES"))


def _draw_dimensions(drawing: Drawing, sheet: _Sheet, width: float, height: float) -> None:
    x, away = sheet.shift, 4 * sheet.letters
    for base, end, angle in (((x, -away), (x + width, 0), 0), ((x - away, 0), (x, height), 90)):
        drawing.modelspace().add_linear_dim(
            base, (x, 0), end, angle=angle, dimstyle=APPLICATION, dxfattribs={"layer": "DIMENSIONS"}
        ).render()
