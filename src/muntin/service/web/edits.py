"""The corrections that a person makes, each from one result to the next."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import count
from typing import Annotated, Any, Literal

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field
from shapely.geometry.base import BaseGeometry

from muntin.classes import Kind
from muntin.errors import InputError
from muntin.facade.redrawn import redrawn, with_visible_parts
from muntin.facade.scale import Known, with_known
from muntin.homography import inverse
from muntin.records.element import Element
from muntin.records.facade import Facade
from muntin.records.geometry import Box, Point, polygons_of
from muntin.records.photo_shapes import mapped
from muntin.records.result import Result, Setting

MAX_ELEMENTS = 10_000
_LEAST_SIDE = 1.0
_MOST_OVERLAP = 0.5
_PlaneBox = Annotated[Box, Field(description="Left, top, right, bottom, in the facade's plane.")]


class _Edit(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Add(_Edit):
    """Draw a new element."""

    action: Literal["add"]
    facade: str
    kind: Kind
    box: _PlaneBox

    def applied_to(self, result: Result) -> Result:
        facade = _facade_named(result, self.facade)
        if len(facade.elements) >= MAX_ELEMENTS:
            raise InputError(f"A facade holds {MAX_ELEMENTS} elements at most.")
        polygon = shapely.box(*_checked(self.box, facade, result))
        element = redrawn(next(_free_ids(result)), self.kind, polygon, None)
        return _with_elements(result, facade, (*facade.elements, element))


class Place(_Edit):
    """Move or resize an element. An arch stays an arch."""

    action: Literal["place"]
    element: str
    box: _PlaneBox

    def applied_to(self, result: Result) -> Result:
        facade, element = _element_named(result, self.element)
        low, high = np.reshape(element.box, (2, 2))
        new_low, new_high = np.reshape(_checked(self.box, facade, result), (2, 2))
        scale = (new_high - new_low) / (high - low)
        moved = shapely.transform(element.geometry, lambda xy: (xy - low) * scale + new_low)
        return _with_changed(result, facade, _reshaped(element, element.kind, moved))


class Reclassify(_Edit):
    """Make an element a window, door or balcony."""

    action: Literal["reclassify"]
    element: str
    kind: Kind

    def applied_to(self, result: Result) -> Result:
        facade, element = _element_named(result, self.element)
        return _with_changed(result, facade, _reshaped(element, self.kind, element.geometry))


class Delete(_Edit):
    """Remove an element."""

    action: Literal["delete"]
    element: str

    def applied_to(self, result: Result) -> Result:
        facade, element = _element_named(result, self.element)
        return _with_elements(result, facade, tuple(e for e in facade.elements if e is not element))


class Facts(_Edit):
    """Say all that is known of the main facade. What is left out becomes unknown."""

    action: Literal["facts"]
    width_m: float | None = None
    height_m: float | None = None
    distance: Annotated[
        tuple[float, float, float, float, float] | None,
        Field(description="x1, y1, x2, y2 in the photo's pixels, and metres."),
    ] = None
    azimuth_deg: float | None = None
    building_id: Annotated[str | None, Field(max_length=100)] = None

    def applied_to(self, result: Result) -> Result:
        if result.status != "ok":
            raise InputError("Drag the facade's four corners first.")
        known = Known(**self.model_dump(exclude={"action"}))
        blank = replace(result.main, metres_per_unit=None, azimuth_deg=None, building_id=None)
        facts = asdict(known) | {"distance": self.distance and list(self.distance)}
        settings = {name: value for name, value in result.settings.items() if name not in facts}
        settings |= {name: value for name, value in facts.items() if value is not None}
        facades = (with_known(blank, known), *result.facades[1:])
        return replace(result, facades=facades, settings=settings)


class Corners(_Edit):
    """Give the main facade's four corners, in the photo's pixels. Corrected elements stay."""

    action: Literal["corners"]
    corners: tuple[Point, Point, Point, Point]


class Lead(_Edit):
    """Make another facade the main one, which the photo's row in the table is about."""

    action: Literal["lead"]
    facade: str

    def applied_to(self, result: Result) -> Result:
        facade = _facade_named(result, self.facade)
        others = (each for each in result.facades if each is not facade)
        kept = {n: v for n, v in result.settings.items() if n not in (*asdict(Known()), "corners")}
        facts: dict[str, Setting] = {
            name: value
            for name in ("width_m", "azimuth_deg", "building_id")
            if (value := getattr(facade, name)) is not None
        }
        return replace(result, facades=(facade, *others), settings=kept | facts, edited=True)


Edit = Annotated[
    Add | Place | Reclassify | Delete | Facts | Corners | Lead, Field(discriminator="action")
]


def facts_of(result: Result) -> dict[str, Any]:
    """What a person has said about the main facade, as arguments for ``Known``."""
    stored = {name: result.settings.get(name) for name in asdict(Known())}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}


def carried_over(old: Result, new: Result) -> Result:
    """``new``, parsed within new corners, with the other facades and corrections of ``old``.

    Where a person has corrected anything, the model is heard only outside the old outlines.
    """
    if not new.facades:
        raise InputError("No facade was found within these corners.")
    main, area = new.main, _in_photo(new.main)
    others = [
        facade
        for facade in old.facades[1:]
        if (_in_photo(facade) & area).area <= _MOST_OVERLAP * _in_photo(facade).area
    ]
    replaced = [facade for facade in old.facades if facade not in others and old.is_edited]
    reviewed = shapely.union_all([_in_photo(facade) for facade in replaced])
    ids, to_photo = _free_ids(old), inverse(main.homography)
    found = [
        replace(element, id=next(ids)) if others or replaced else element
        for element in main.elements
        if not reviewed.intersects(mapped(element.geometry.centroid, to_photo))
    ]
    kept = [element for facade in replaced for element in _moved_elements(facade, main)]
    edited = replace(main, id=old.main.id, elements=(*kept, *found))
    facades = (with_visible_parts(edited, replace(main, elements=tuple(found))), *others)
    return replace(new, facades=facades, edited=old.is_edited)


def _moved_elements(old: Facade, new: Facade) -> Iterator[Element]:
    homography = np.array(new.homography) @ inverse(old.homography)
    for element in old.elements:
        shape = mapped(element.geometry, homography)
        if shape is not None and new.geometry.contains(shape.centroid):
            moved = _reshaped(element, element.kind, shape)
            yield replace(moved, origin=element.origin, confidence=element.confidence)


def _reshaped(element: Element, kind: Kind, shape: BaseGeometry) -> Element:
    return redrawn(element.id, kind, polygons_of(shape)[0], element)


def _in_photo(facade: Facade) -> BaseGeometry:
    return mapped(facade.geometry, inverse(facade.homography)) or shapely.Polygon()


def _checked(box: Box, facade: Facade, result: Result) -> Box:
    (left, right), (top, bottom) = sorted(box[::2]), sorted(box[1::2])
    if min(right - left, bottom - top) < _LEAST_SIDE:
        raise InputError("An element must be at least a pixel wide and high.")
    seen = mapped(shapely.box(left, top, right, bottom), inverse(facade.homography))
    frame = shapely.box(0, 0, result.width, result.height)
    if seen is None or not (seen.intersects(frame) and seen.area < 4 * frame.area):
        raise InputError("An element must lie in the photo.")
    return left, top, right, bottom


def _free_ids(result: Result) -> Iterator[str]:
    taken = {element.id for facade in result.facades for element in facade.elements}
    return (id_ for number in count(len(taken) + 1) if (id_ := f"e{number}") not in taken)


def _facade_named(result: Result, id_: str) -> Facade:
    for facade in result.facades:
        if facade.id == id_:
            return facade
    raise InputError(f"There is no facade '{id_}'.")


def _element_named(result: Result, id_: str) -> tuple[Facade, Element]:
    for facade in result.facades:
        for element in facade.elements:
            if element.id == id_:
                return facade, element
    raise InputError(f"There is no element '{id_}'.")


def _with_changed(result: Result, facade: Facade, changed: Element) -> Result:
    elements = tuple(changed if each.id == changed.id else each for each in facade.elements)
    return _with_elements(result, facade, elements)


def _with_elements(result: Result, facade: Facade, elements: tuple[Element, ...]) -> Result:
    changed = with_visible_parts(replace(facade, elements=elements), facade)
    facades = tuple(changed if each is facade else each for each in result.facades)
    return replace(result, facades=facades, edited=True)
