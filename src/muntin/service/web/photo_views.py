"""Photos as the API shows them. Every figure comes from the records; the page only draws."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from muntin.classes import Kind
from muntin.homography import corners_of, inverse, project
from muntin.io.tables import Cell
from muntin.jobs.rows import row_of
from muntin.records.element import Element, Origin
from muntin.records.facade import Facade, Homography
from muntin.records.geometry import Box, Region, Ring
from muntin.records.result import Result
from muntin.service.web.edits import facts_of
from muntin.service.web.photos import Photo
from muntin.service.web.wording import for_page

State = Literal["doubtful", "ready", "waiting", "failed", "checked"]
_ORDER: tuple[State, ...] = ("doubtful", "ready", "waiting", "failed", "checked")


@dataclass(frozen=True)
class PhotoSummary:
    """A line of the list of photos."""

    id: str
    name: str
    state: State
    window_to_wall_ratio: Cell
    edited: bool
    error: str | None


@dataclass(frozen=True)
class ElementView:
    """An element in its facade's plane. ``rings`` are its whole outline and its holes."""

    id: str
    kind: Kind
    rings: Region
    box: Box
    origin: Origin
    confidence: float | None
    width_m: float | None
    height_m: float | None
    area_m2: float | None


@dataclass(frozen=True)
class FacadeView:
    """A facade in its plane. ``figures`` has the columns of ``facades.csv``."""

    id: str
    to_plane: Homography
    to_photo: list[list[float]]
    outline: Ring
    hidden: Region
    elements: list[ElementView]
    figures: dict[str, int | Cell]
    doubts: list[str]


@dataclass(frozen=True)
class PhotoView:
    """A photo's result, the main facade first. ``corners`` are that one's, in the photo."""

    summary: PhotoSummary
    width: int
    height: int
    facades: list[FacadeView]
    corners: Ring
    facts: dict[str, Any]
    can_undo: bool
    can_redo: bool


def summary_of(photo: Photo) -> PhotoSummary:
    """Without reading any file."""
    row, state = photo.row or {}, _state_of(photo)
    ratio, edited = row.get("window_to_wall_ratio"), bool(row.get("edited"))
    return PhotoSummary(photo.id, photo.path.name, state, ratio, edited, photo.error)


def in_review_order(photos: Iterable[Photo]) -> list[PhotoSummary]:
    """The doubtful ones first, and last those that a person has checked."""
    return sorted(map(summary_of, photos), key=lambda summary: _ORDER.index(summary.state))


def view_of(photo: Photo) -> PhotoView:
    """All that the editor shows."""
    with photo.lock:
        result, history = photo.result(), photo.history
        return PhotoView(
            summary_of(photo),
            result.width,
            result.height,
            [_facade_view(facade, result) for facade in result.facades],
            _corners(result),
            facts_of(result),
            history.can("undo"),
            history.can("redo"),
        )


def _state_of(photo: Photo) -> State:
    if photo.row is None:
        return "failed" if photo.error else "waiting"
    if photo.is_checked:
        return "checked"
    return "doubtful" if photo.row["needs_review"] else "ready"


def _facade_view(facade: Facade, result: Result) -> FacadeView:
    scale = facade.metres_per_unit
    return FacadeView(
        facade.id,
        facade.homography,
        inverse(facade.homography).tolist(),
        facade.outline,
        facade.hidden,
        [_element_view(each, scale) for each in sorted(facade.elements, key=lambda e: e.order)],
        row_of(replace(result, facades=(facade,))),
        [for_page(doubt) for doubt in facade.doubts],
    )


def _element_view(element: Element, scale: float | None) -> ElementView:
    left, top, right, bottom = element.box
    return ElementView(
        element.id,
        element.kind,
        (element.polygon, *element.holes),
        element.box,
        element.origin,
        element.confidence,
        scale and (right - left) * scale,
        scale and (bottom - top) * scale,
        scale and element.area * scale**2,
    )


def _corners(result: Result) -> Ring:
    """Those that were given, or else a start that a person can reach."""
    size, given = np.array([result.width, result.height]), result.settings.get("corners")
    if isinstance(given, list):
        corners = np.reshape(given, (4, 2))
    elif result.main.box:
        to_photo = inverse(result.main.homography)
        corners = project(to_photo, corners_of(*result.main.box))
    else:
        corners = corners_of(*0.15 * size, *0.85 * size)
    return tuple((x, y) for x, y in corners.clip(-0.9 * size, 1.9 * size).tolist())
