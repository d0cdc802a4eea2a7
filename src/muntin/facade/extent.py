"""Where facades begin and end in their plane: straight sides and base, and the top as it is."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from muntin.arrays import Bools, Floats, Mask, Scores
from muntin.classes import PLANT
from muntin.homography import corners_of
from muntin.shapes.tracing import simplify

COLUMN_PRICE = 0.5  # A column belongs to a facade if it has this much of the usual height.
ROW_PRICE = 0.33
SEAM_PULL = 0.15  # A sure seam is worth this much of the facade's length.
DIVIDING_SEAM = 0.2
_TWIGS = 0.15  # Of the facade's height.
_LEAST_PART = 0.3  # Of the largest facade in the plane.
_LEAST_SHARE = 0.02  # Of the canvas.


@dataclass(frozen=True)
class Evidence:
    """What is known of each pixel of a plane.

    Attributes:
        subject: The chance of being the visible part of the photo's building.
        seam: The chance of lying on a facade's border.
    """

    classes: Mask
    subject: Scores
    seam: Scores
    in_photo: Bools


def facade_rings(evidence: Evidence) -> list[Floats]:
    """The ring of each facade that stands side by side in the plane, the largest first."""
    heights = evidence.subject.sum(axis=0)
    if heights.sum() < _LEAST_SHARE * evidence.subject.size:
        return []
    usual = np.percentile(heights[heights > 0.1 * heights.max()], 75)
    seams = np.minimum((evidence.seam * _wall_rows(evidence)[:, None]).sum(axis=0) / usual, 1)
    # A tree that hides a whole column says nothing against the facade behind it.
    planted = np.minimum((evidence.classes == PLANT).sum(axis=0) / usual, 1)
    worth = np.minimum(heights / usual, 1) - COLUMN_PRICE * (1 - 0.9 * planted)
    left, right = _stretch(worth, seams)
    cuts = [left, *_dividers(seams, left, right), right]
    spans = sorted(pairwise(cuts), key=lambda s: -heights[s[0] : s[1]].sum())
    least = _LEAST_PART * heights[slice(*spans[0])].sum()
    rings = [_ring(evidence, *span) for span in spans if heights[slice(*span)].sum() >= least]
    return [ring for ring in rings if ring is not None]


def _wall_rows(evidence: Evidence) -> Floats:
    widths = evidence.subject.sum(axis=1)
    return np.asarray(np.minimum(2 * widths / widths.max(), 1))


def _stretch(worth: Floats, seams: Floats) -> tuple[int, int]:
    """The stretch with the most worth, with a bonus for ending on seams."""
    sums = np.concatenate([[0], np.cumsum(worth)])
    between = np.convolve(seams, [0.5, 0.5])
    bonus = SEAM_PULL * np.maximum(worth, 0).sum() * between
    end = int(((sums + bonus)[1:] - np.minimum.accumulate(sums - bonus)[:-1]).argmax()) + 1
    return int((sums - bonus)[:end].argmin()), end


def _dividers(seams: Floats, left: int, right: int) -> list[int]:
    """The columns where one house ends and the next begins."""
    reach = max((right - left) // 16, 3)
    highest = sliding_window_view(np.pad(seams, reach), 2 * reach + 1).max(axis=1)
    peaks = np.flatnonzero(
        (seams == highest) & (seams > DIVIDING_SEAM) & (seams > np.roll(seams, 1))
    )
    return [int(peak) for peak in peaks if left + reach < peak < right - reach]


def _ring(evidence: Evidence, left: int, right: int) -> Floats | None:
    columns = np.s_[:, left:right]
    subject, in_photo = evidence.subject[columns], evidence.in_photo[columns]
    # Rows are judged by their part in the photo, so that the frame does not raise the base.
    seen = np.maximum(in_photo.sum(axis=1), 0.3 * (right - left))
    widths = subject.sum(axis=1) / seen
    seams = (evidence.seam[columns] * in_photo).sum(axis=1) / seen
    top, bottom = _stretch(widths / max(widths.max(), 1e-6) - ROW_PRICE, seams)
    is_wall = subject[:bottom] > 0.5
    tops, has_wall = is_wall.argmax(axis=0), is_wall.any(axis=0)
    if not has_wall.any():
        return None
    # A top that a plant or the frame makes is not the facade's.
    # Bare twigs fade into the wall, so the plant may begin well above.
    steps = np.arange(2, 3 + round(_TWIGS * (bottom - top)))[:, None]
    above = np.maximum(tops - steps, 0), np.arange(right - left)
    is_free = (evidence.classes[columns][above] != PLANT).all(axis=0) & in_photo[above][0]
    known = np.flatnonzero(has_wall & is_free)
    if len(known) > 0.2 * len(tops):
        guessed = np.interp(np.arange(len(tops)), known, tops[known])
        skyline = _without_spikes(np.where(has_wall, np.minimum(tops, guessed), guessed))
        height = bottom - top
        if np.mean(np.abs(skyline - top) < 0.08 * height) < 0.7:
            xs = np.linspace(left, right, len(skyline))
            roof = np.column_stack([xs, np.minimum(skyline, bottom - 1)])
            return simplify(
                np.vstack([roof, [(right, bottom), (left, bottom)]]), 0.02 * height + 0.5
            )
    return corners_of(left, top, right, bottom)


def _without_spikes(skyline: Floats) -> Floats:
    reach = max(len(skyline) // 16, 1)
    windows = sliding_window_view(np.pad(skyline, reach, "reflect"), 2 * reach + 1)
    return np.asarray(np.median(windows, axis=1))
