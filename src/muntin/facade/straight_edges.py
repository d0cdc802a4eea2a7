"""A picture's straight edges, as regions of like gradient (von Gioi et al. 2010, LSD).

OpenCV's LSD takes as long as the small network. This one sorts no pixels and takes no angles.
"""

import math

import cv2
import numpy as np

from muntin.arrays import Floats, Ints, Mask, Scores
from muntin.compiled import compiled

_BLUR_PX = 1.0  # With less, a photo that is compressed anew changes its planes more often.
_ALIGNED = math.cos(math.radians(22.5))
# Grey levels a pixel. Strong edges grow first.
_SEED_STRENGTHS = (30.0, 18.0, 11.0, 7.0, 4.5, 3.2)
_FEWEST_PIXELS = 20


def straight_edges(grey: Mask) -> Floats:
    """Each edge's two ends, (edges, 2, 2), as x and y."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _BLUR_PX)
    falling, rising = smooth[1:, 1:] - smooth[:-1, :-1], smooth[:-1, 1:] - smooth[1:, :-1]
    # With a rim that has no gradient, no region reaches the array's end.
    across, down = (np.pad((falling + sign * rising) / 2, 1) for sign in (1, -1))
    strengths = np.sqrt(across**2 + down**2)
    for part in (across, down):
        part /= np.maximum(strengths, 1e-6)
    return _edges(across.ravel(), down.ravel(), strengths.ravel(), across.shape[1])


@compiled
def _edges(across: Scores, down: Scores, strengths: Scores, width: int) -> Floats:
    is_free = strengths >= _SEED_STRENGTHS[-1]
    region = np.empty(len(strengths), np.int64)
    ends, found = np.empty((len(strengths) // _FEWEST_PIXELS, 2, 2)), 0
    around = (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1)
    for least in _SEED_STRENGTHS:
        for seed in range(len(strengths)):
            if not (is_free[seed] and strengths[seed] >= least):
                continue
            region[0], is_free[seed] = seed, False
            x, y, size, grown = across[seed], down[seed], 1, 0
            while grown < size:
                needed = _ALIGNED * math.sqrt(x * x + y * y)
                mean_x, mean_y = x, y
                for step in around:
                    pixel = region[grown] + step
                    if is_free[pixel] and across[pixel] * mean_x + down[pixel] * mean_y > needed:
                        region[size], is_free[pixel] = pixel, False
                        x, y, size = x + across[pixel], y + down[pixel], size + 1
                grown += 1
            if size >= _FEWEST_PIXELS:
                _fit_axis(region[:size], strengths, width, ends[found])
                found += 1
    return ends[:found]


@compiled
def _fit_axis(region: Ints, strengths: Scores, width: int, ends: Floats) -> None:
    """The region's main axis, with each pixel weighted by its gradient."""
    total = x = y = xx = xy = yy = 0.0
    for pixel in region:
        (row, column), weight = divmod(pixel, width), float(strengths[pixel])
        total, x, y = total + weight, x + weight * column, y + weight * row
        xx, xy, yy = xx + weight * column**2, xy + weight * column * row, yy + weight * row**2
    x, y = x / total, y / total
    angle = math.atan2(2 * (xy / total - x * y), (xx - yy) / total - x * x + y * y) / 2
    cosine, sine, low, high = math.cos(angle), math.sin(angle), 0.0, 0.0
    for pixel in region:
        row, column = divmod(pixel, width)
        along = (column - x) * cosine + (row - y) * sine
        low, high = min(low, along), max(high, along)
    for end, along in enumerate((low, high)):
        ends[end, 0], ends[end, 1] = x + along * cosine, y + along * sine
