"""Score window detections by the rule of Neuhausen et al., after Ali et al."""

from dataclasses import astuple, dataclass

import numpy as np

from muntin.arrays import Bools, Floats
from muntin.evaluate.pixels import fraction
from muntin.facade.detections import box_areas, box_ious, shared_areas

_LEAST_COVER = 0.75
_LEAST_INSIDE = 0.75  # Our reading of "inside the label, or marginally exceeding it".
_FALSE_COVER = 0.05


@dataclass(frozen=True)
class WindowCounts:
    """Counts that add up over photos. A detection may be neither a find nor false.

    Attributes:
        found: Windows of which a detection that lies mostly inside covers 75%.
        matched: Windows with a detection of IoU above 0.5, the usual and milder rule.
        false: Detections that cover less than 5% of every window.
    """

    windows: int = 0
    found: int = 0
    matched: int = 0
    detections: int = 0
    false: int = 0

    def __add__(self, other: "WindowCounts") -> "WindowCounts":
        return WindowCounts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def detection_rate(self) -> float | None:
        """The share of windows found."""
        return fraction(self.found, self.windows)

    @property
    def false_positive_rate(self) -> float | None:
        """The share of detections that are false."""
        return fraction(self.false, self.detections)


def count_windows(truth: Floats, detections: Floats, ignored: Bools | None = None) -> WindowCounts:
    """Score one photo's boxes, less those that meet no window and centre on ``ignored`` pixels."""
    shared = shared_areas(detections, truth)
    cover = shared / box_areas(truth)
    is_find = (cover >= _LEAST_COVER) & (shared >= _LEAST_INSIDE * box_areas(detections)[:, None])
    is_false = (cover < _FALSE_COVER).all(axis=1)
    is_counted = np.ones(len(detections), bool)
    if ignored is not None:
        centres = (detections[:, :2] + detections[:, 2:]) // 2
        x, y = centres.clip(0, np.array(ignored.shape[::-1]) - 1).astype(int).T
        is_counted = ~(is_false & ignored[y, x])
    return WindowCounts(
        windows=len(truth),
        found=int(is_find.any(axis=0).sum()),
        matched=int((box_ious(detections, truth) > 0.5).any(axis=0).sum()),
        detections=int(is_counted.sum()),
        false=int((is_false & is_counted).sum()),
    )
