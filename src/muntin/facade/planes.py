"""The planes of the facades in a photo: found from its lines, or given by four corners."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from muntin.arrays import Bools, Floats
from muntin.classes import WINDOW
from muntin.errors import InputError
from muntin.facade import camera
from muntin.facade.faces import Face, find_faces, find_vertical, position_along
from muntin.facade.prediction import Prediction, Size
from muntin.facade.vanishing import Segments, detect_segments, uncertainty
from muntin.homography import between, corners_of, inverse, project, scaling
from muntin.io.photos import Photo
from muntin.records.facade import Plane as PlaneKind

FRONTAL_DEG = 1.6
MOST_OBLIQUE_DEG = 72
_CANVAS_PIXELS = 900_000
_MOST_STRETCH = 4  # Parts that many times further away than the middle show too little to measure.
_LEAST_FACE_SHARE = 0.08
_NEARLY_AS_PROMINENT = 0.85
_LEAST_AGREEMENT = 0.25
_MOST_UNCERTAINTY = 0.06


@dataclass(frozen=True)
class Plane:
    """A canvas of ``size`` in a facade's plane.

    Attributes:
        homography: From the photo to the canvas.
        span: The canvas's columns between which the plane holds; past them lies a corner.
        heading_deg: Its azimuth, but for an angle that all planes of the photo share.
    """

    kind: PlaneKind
    homography: Floats
    size: Size
    span: tuple[float, float] = (-np.inf, np.inf)
    heading_deg: float = 0.0
    doubts: tuple[str, ...] = ()


def frontal(photo: Photo) -> Plane:
    """The photo as it is."""
    return Plane("frontal", np.eye(3), (photo.width, photo.height))


def untrusted(photo: Photo, reason: str) -> Plane:
    """The photo as it is, with nothing to be measured in it."""
    doubt = f"{reason}; give the facade's --corners, or --rectify none if the photo is frontal"
    return Plane("untrusted", np.eye(3), (photo.width, photo.height), doubts=(doubt,))


def find_planes(photo: Photo, prediction: Prediction) -> list[Plane]:
    """The planes of the photo's building, the main one first."""
    subject = prediction.subject > 0.5
    to_unit = camera.normalising(photo.width, photo.height)
    from_grid = to_unit @ scaling(*np.divide((photo.width, photo.height), prediction.size))
    segments = _building_segments(photo, prediction, subject, inverse(from_grid))
    vertical = find_vertical(segments)
    known_focal = _known_focal(photo)
    faces = [] if vertical is None else find_faces(segments, vertical, known_focal or 0.8)
    if vertical is None or not faces:
        return [untrusted(photo, "too few straight lines to find the facade's plane")]
    focal = known_focal or camera.estimate_focal([(face.horizontal, vertical) for face in faces])

    places = project(from_grid, np.argwhere(subject[::2, ::2])[:, ::-1] * 2 + 0.5)
    positions = position_along(places, vertical)
    parts = [(face, places[(positions >= face.low) & (positions < face.high)]) for face in faces]
    parts = [part for part in parts if len(part[1]) >= max(_LEAST_FACE_SHARE * len(places), 4)]

    def prominence(part: tuple[Face, Floats]) -> float:
        # A photographer faces the facade that is meant.
        return float(len(part[1]) * (1.2 - camera.direction(part[0].horizontal, focal)[2] ** 2))

    parts.sort(key=prominence, reverse=True)
    planes = []
    for face, own in parts:
        reason = _distrust(face, segments, vertical, focal, own)
        if not reason:
            planes.append(_plane_of(photo, face, vertical, focal, own))
        elif not planes:
            return [untrusted(photo, reason)]
    if len(planes) > 1 and prominence(parts[1]) > _NEARLY_AS_PROMINENT * prominence(parts[0]):
        doubt = "the photo shows two faces about equally; --corners picks one"
        planes[0] = replace(planes[0], doubts=(doubt,))
    return planes or [untrusted(photo, "the building has no flat face")]


def _known_focal(photo: Photo) -> float | None:
    return photo.focal_px / np.hypot(photo.width, photo.height) if photo.focal_px else None


def _building_segments(
    photo: Photo, prediction: Prediction, subject: Bools, to_grid: Floats
) -> Segments:
    """Segments inside the building. Those along elements count double: they lie in its plane."""
    segments = detect_segments(photo.pixels)
    cells = project(to_grid, segments.middles).astype(int)
    columns, rows = np.clip(cells, 0, np.subtract(prediction.size, 1)).T
    square = np.ones((5, 5), np.uint8)
    # Keeping off the outline also keeps off the picture's frame and any border that a warp left.
    inside = cv2.erode(subject.view(np.uint8), square, borderValue=0)
    elements = (prediction.classes >= WINDOW).view(np.uint8)
    along = cv2.morphologyEx(elements, cv2.MORPH_GRADIENT, square)
    return segments.weighted(inside[rows, columns] * (1.0 + along[rows, columns]) / 2)


def _distrust(face: Face, all_: Segments, vertical: Floats, focal: float, places: Floats) -> str:
    own, middle = face.segments, places.mean(axis=0)
    if np.average(own.agreement(face.horizontal), weights=own.weights) < _LEAST_AGREEMENT:
        return "the facade's lines do not lie in one plane"
    # Lines that are level and upright already would not be so by chance.
    most = _MOST_UNCERTAINTY * (5 if _is_frontal(face, vertical, places) else 1)
    if max(uncertainty(own, face.horizontal), uncertainty(all_, vertical)) > most:
        return "too few straight lines to find the facade's plane"
    if camera.obliqueness_deg(face.horizontal, vertical, focal, middle) > MOST_OBLIQUE_DEG:
        return f"the facade is seen at more than {MOST_OBLIQUE_DEG}° from the front"
    return ""


def _is_frontal(face: Face, vertical: Floats, places: Floats) -> bool:
    low, high = np.percentile(places, (5, 95), axis=0)
    corners = corners_of(*low, *high)
    leans = camera.lean_deg(face.horizontal, 0, corners), camera.lean_deg(vertical, 1, corners)
    return max(leans) < FRONTAL_DEG


def _plane_of(photo: Photo, face: Face, vertical: Floats, focal: float, places: Floats) -> Plane:
    to_unit = camera.normalising(photo.width, photo.height)
    is_frontal = _is_frontal(face, vertical, places)
    if is_frontal:
        to_canvas, size = inverse(to_unit), (photo.width, photo.height)
    else:
        to_plane = camera.rectifying(face.horizontal, vertical, focal, places.mean(axis=0))
        nearness = places @ to_plane[2, :2] + to_plane[2, 2]
        flat = project(to_plane, places[nearness > 1 / _MOST_STRETCH])
        low, high = np.percentile(flat, (0.1, 99.9), axis=0)
        margin = 0.06 * (high - low) + 0.005
        extent = high - low + 2 * margin
        scale = min(
            1.3 * np.hypot(photo.width, photo.height), (_CANVAS_PIXELS / extent.prod()) ** 0.5
        )
        to_canvas = scaling(scale, scale, *(margin - low) * scale) @ to_plane
        size = max(round(extent[0] * scale), 1), max(round(extent[1] * scale), 1)
    left, right = (
        float(project(to_canvas, (cut, 0))[0]) if np.isfinite(cut) else cut
        for cut in (face.low, face.high)
    )
    heading_deg = camera.heading_deg(face.horizontal, vertical, focal, places.mean(axis=0))
    if is_frontal:
        return Plane("frontal", np.eye(3), size, (left, right), heading_deg)
    return Plane("rectified", to_canvas @ to_unit, size, (left, right), heading_deg)


def plane_of_corners(
    photo: Photo, corners: Sequence[Sequence[float]], aspect_ratio: float | None = None
) -> Plane:
    """The plane of a rectangular facade with these four corners, in any order."""
    points = _clockwise(photo, corners)
    to_unit = camera.normalising(photo.width, photo.height)
    if aspect_ratio is None:
        unit = project(to_unit, points)
        top, right, bottom, left = Segments.between(unit, np.roll(unit, -1, axis=0)).lines
        pair = np.cross(top, bottom), np.cross(left, right)
        focal = _known_focal(photo) or camera.estimate_focal([pair])
        width, height = np.ptp(project(camera.rectifying(*pair, focal, unit.mean(0)), unit), axis=0)
        aspect_ratio = float(width / height)
    pixels = min(shapely.Polygon(points).area, _CANVAS_PIXELS)
    # The shorter side is rounded first, so that the ratio loses least.
    ratio = max(aspect_ratio, 1 / aspect_ratio)
    short = max(round((pixels / ratio) ** 0.5), 1)
    size = (round(short * ratio), short) if aspect_ratio > 1 else (short, round(short * ratio))
    homography = between(points, corners_of(0, 0, *size))
    return Plane("corners", homography / (homography[2] @ [*points[0], 1]), size)


def _clockwise(photo: Photo, corners: Sequence[Sequence[float]]) -> Floats:
    """From the top left."""
    points = np.asarray(corners, np.float64)
    size = np.array([photo.width, photo.height])
    if points.shape != (4, 2) or not (np.abs(points - size / 2) < 1.5 * size).all():
        raise InputError(
            f"The corners must be four (x, y) points in or near the photo, which is "
            f"{photo.width} × {photo.height} pixels when upright."
        )
    offsets = points - points.mean(axis=0)
    points = points[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    sides = np.roll(points, -1, axis=0) - points
    turns = sides[:, 0] * np.roll(sides[:, 1], -1) - sides[:, 1] * np.roll(sides[:, 0], -1)
    if turns.min() < 100:
        raise InputError("The corners must be in pixels, and span a convex four-sided shape.")
    rightwards = sides[:, 0] / np.linalg.norm(sides, axis=1)
    return np.roll(points, -int((rightwards - np.roll(rightwards, 2)).argmax()), axis=0)
