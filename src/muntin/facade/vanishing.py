"""Vanishing points of line segments.

Coordinates are centred on the picture and divided by its diagonal. A point is a homogeneous unit
vector, so one at infinity is nothing special.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from muntin.arrays import Bools, Floats, Picture
from muntin.facade.straight_edges import straight_edges
from muntin.segment.sizing import resize, working_size

_DETECTION_PIXELS = 250_000
_SHORTEST = 0.012
_MOST_SEGMENTS = 700
_TRIALS = 400
_END_ERROR = 0.0005  # How far a segment's end lies off its true line, typically.


@dataclass(frozen=True)
class Segments:
    """Middles, unit directions and lengths; and how much each counts."""

    middles: Floats
    directions: Floats
    lengths: Floats
    weights: Floats

    @classmethod
    def between(cls, starts: Floats, ends: Floats) -> "Segments":
        """Segments that count as much as they are long."""
        lengths = np.linalg.norm(ends - starts, axis=1)
        return cls((starts + ends) / 2, (ends - starts) / lengths[:, None], lengths, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def weighted(self, factors: Floats | Bools) -> "Segments":
        """With weights times ``factors``, and without the segments that then count nothing."""
        kept = factors > 0
        weights = (self.weights * factors)[kept]
        return Segments(self.middles[kept], self.directions[kept], self.lengths[kept], weights)

    @cached_property
    def lines(self) -> Floats:
        """Homogeneous lines with unit normals."""
        normals = self.directions[:, ::-1] * (-1, 1)
        return np.column_stack([normals, -(normals * self.middles).sum(axis=1)])

    @cached_property
    def tolerances(self) -> Floats:
        """The angle by which each may miss its vanishing point."""
        return np.hypot(2 * _END_ERROR / self.lengths, 0.004)

    def reach(self, points: Floats) -> Floats:
        """The distances to each of ``points``, times its last coordinate."""
        across = points[..., :1] - points[..., 2:] * self.middles[:, 0]
        down = points[..., 1:2] - points[..., 2:] * self.middles[:, 1]
        return np.asarray(np.sqrt(across**2 + down**2) + 1e-12)

    def agreement(self, points: Floats) -> Floats:
        """From 1 for a segment that aims right at a point, to 0."""
        misses = points @ self.lines.T / (self.reach(points) * self.tolerances)
        return np.asarray(1 / (1 + misses**2 / 4) ** 2)


def detect_segments(picture: Picture) -> Segments:
    """The longest straight edges of a picture."""
    height, width = picture.shape[:2]
    size = working_size(width, height, _DETECTION_PIXELS, 1)
    grey = resize(np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8), size)
    # The detector's threshold is absolute, so a night photo is stretched first.
    lifted = cv2.convertScaleAbs(grey, alpha=float(np.clip(110 / (grey.mean() + 1), 1, 3)))
    ends = straight_edges(np.asarray(lifted, np.uint8))
    ends = (ends / size - 0.5) * (width, height) / np.hypot(width, height)
    segments = Segments.between(ends[:, 0], ends[:, 1])
    cutoff = np.sort(segments.lengths)[-_MOST_SEGMENTS:][:1]
    shortest = _SHORTEST * min(2 * min(width, height) / np.hypot(width, height), 1)
    return segments.weighted(segments.lengths >= max([shortest, *cutoff]))


def find_point(segments: Segments, is_plausible: Callable[[Floats], Bools]) -> Floats | None:
    """The plausible point that most of the segments aim at."""
    if len(segments) < 4:
        return None
    rng = np.random.default_rng(0)
    pairs = rng.choice(len(segments), (2, _TRIALS), p=segments.weights / segments.weights.sum())
    lines = segments.lines
    trials = np.cross(lines[pairs[0]], lines[pairs[1]])
    sizes = np.linalg.norm(trials, axis=1)
    trials = trials[sizes > 1e-9] / sizes[sizes > 1e-9, None]
    trials = trials[is_plausible(trials)]
    if not len(trials):
        return None
    best = trials[(segments.agreement(trials) @ segments.weights).argmax()]
    refined = refine_point(segments, best)
    return refined if is_plausible(refined[None])[0] else best


def refine_point(segments: Segments, point: Floats) -> Floats:
    """Iteratively reweighted least squares on the angles."""
    for _ in range(6):
        point = np.linalg.eigh(_information(segments, point))[1][:, 0]
    return point


def uncertainty(segments: Segments, point: Floats) -> float:
    """The point's standard error, in radians for a lens as long as the picture's diagonal."""
    return float(max(np.linalg.eigvalsh(_information(segments, point))[1], 1e-6) ** -0.5)


def _information(segments: Segments, point: Floats) -> Floats:
    trust = segments.agreement(point) * segments.weights / segments.lengths
    scaled = segments.lines / (segments.reach(point) * segments.tolerances)[:, None]
    return (scaled * trust[:, None]).T @ scaled
