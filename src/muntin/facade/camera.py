"""From two vanishing points to the facade's plane, in the coordinates of ``vanishing``."""

import numpy as np

from muntin.arrays import Floats
from muntin.homography import inverse, scaling

# Without EXIF: lenses of 15 to 130 mm (35 mm equivalent), most likely near 34 mm.
_FOCALS = np.geomspace(0.35, 3, 60)
_USUAL_FOCAL, _FOCAL_SPREAD = 0.78, 0.4
# Cropping moves the principal point, and no building is quite square.
_CENTRE_ERROR, _SQUARE_ERROR = 0.02, 0.004


def normalising(width: int, height: int) -> Floats:
    """From pixels to coordinates centred on the picture and divided by its diagonal."""
    diagonal = np.hypot(width, height)
    return scaling(1 / diagonal, 1 / diagonal) @ scaling(1, 1, -width / 2, -height / 2)


def direction(points: Floats, focal: float | Floats) -> Floats:
    """The unit directions in space that vanish at ``points``."""
    across, down, away = np.broadcast_arrays(points[..., 0], points[..., 1], points[..., 2] * focal)
    rays = np.stack([across, down, away], axis=-1)
    return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True))


def skew(horizontals: Floats, vertical: Floats) -> Floats:
    """How far from square each of ``horizontals`` is under the lens that suits it best."""
    metrics = np.column_stack([np.ones((len(_FOCALS), 2)), _FOCALS**2]).T
    products = (horizontals * vertical) @ metrics
    cosines = products / np.sqrt((horizontals**2 @ metrics) * (vertical**2 @ metrics))
    return np.asarray(np.abs(cosines).min(axis=1))


def estimate_focal(pairs: list[tuple[Floats, Floats]]) -> float:
    """The focal length at which each pair of directions is square.

    A level or head-on camera says nothing about it; then the usual lens is assumed.
    """
    cost = (np.log(_FOCALS / _USUAL_FOCAL) / _FOCAL_SPREAD) ** 2 / 2
    for pair in pairs:
        one, other = (direction(point, _FOCALS) for point in pair)
        shifted = np.hypot(one[:, 2], other[:, 2]) * _CENTRE_ERROR / _FOCALS
        misses = (one * other).sum(axis=1) / np.hypot(shifted, _SQUARE_ERROR)
        cost += 2.5 * np.log1p(misses**2 / 4)
    chances = np.exp(cost.min() - cost)
    return float(np.exp(np.average(np.log(_FOCALS), weights=chances)))


def rectifying(horizontal: Floats, vertical: Floats, focal: float, middle: Floats) -> Floats:
    """The homography to the plane, x right and y down, that keeps areas around ``middle``."""
    axes = _right_and_down(horizontal, vertical, focal, middle)
    to_picture = scaling(focal, focal) @ np.column_stack([*axes, [*middle / focal, 1]])
    stretch = abs(np.linalg.det(to_picture)) ** 0.5
    return scaling(stretch, stretch) @ inverse(to_picture)


def _right_and_down(
    horizontal: Floats, vertical: Floats, focal: float, middle: Floats
) -> list[Floats]:
    return [
        direction(point if point[axis] > middle[axis] * point[2] else -point, focal)
        for axis, point in enumerate((horizontal, vertical))
    ]


def heading_deg(horizontal: Floats, vertical: Floats, focal: float, middle: Floats) -> float:
    """How far the plane is turned clockwise, seen from above, from facing the camera."""
    right, down = _right_and_down(horizontal, vertical, focal, middle)
    return float(np.degrees(np.arctan2(np.cross([1, 0, 0], right) @ down, right[0])))


def obliqueness_deg(horizontal: Floats, vertical: Floats, focal: float, middle: Floats) -> float:
    """The angle between the plane's normal and the line of sight to ``middle``."""
    normal = np.cross(direction(horizontal, focal), direction(vertical, focal))
    sight = direction(np.append(middle, 1), focal)
    return float(np.degrees(np.arccos(min(float(abs(normal @ sight) / np.linalg.norm(normal)), 1))))


def lean_deg(point: Floats, axis: int, places: Floats) -> float:
    """The most that lines from ``places`` to ``point`` deviate from a picture axis."""
    towards = np.abs(point[:2] - places * point[2])
    return float(np.degrees(np.arctan2(towards[:, 1 - axis], towards[:, axis])).max())
