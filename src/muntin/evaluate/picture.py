"""All scores of one picture."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import shapely

from muntin import homography
from muntin.arrays import Ints, Mask
from muntin.classes import ELEMENTS, NAMES, OPENINGS, UNLABELLED, WALL, WINDOW
from muntin.evaluate import pixels
from muntin.evaluate.elements import Matches, boundary_f, match_elements
from muntin.io.labels.dataset import Entry, Labels, Subclass
from muntin.records.facade import Facade


@dataclass(frozen=True)
class Prediction:
    """A mask in the photo's grid, and the main facade if a model gave one."""

    mask: Mask
    facade: Facade | None = None


@dataclass(frozen=True)
class PictureScores:
    """One picture's counts, from which its own scores and the whole set's follow.

    Attributes:
        counts: Its ``pixels.confusion``.
        subclasses: Each subclass's true positive, false positive and false negative pixels.
        whole_ratios: The true and the reported opening ratio, if the truth outlines one facade.
        has_ratio: Whether the set labels both walls and windows.
    """

    name: str
    group: str
    counts: Ints
    subclasses: Mapping[Subclass, tuple[float, float, float]] = field(default_factory=dict)
    matches: Mapping[int, Matches] = field(default_factory=dict)
    boundary_f: float | None = None
    whole_ratios: tuple[float, float | None] | None = None
    needs_review: bool | None = None
    has_ratio: bool = True

    def figures(self) -> dict[str, float | None]:
        """The scores that are averaged over pictures, and the ratios behind them."""
        ratios = pixels.opening_ratios_of(self.counts) if self.has_ratio else None
        true, predicted = ratios or (None, None)
        whole, reported = self.whole_ratios or (None, None)
        return {
            "element_iou": pixels.element_iou_of(self.counts),
            "element_iou_unlabelled_counted": pixels.element_iou_of(
                self.counts, count_unlabelled=True
            ),
            "boundary_f": self.boundary_f,
            "wmiou": pixels.weighted_mean_iou(self.counts),
            "accuracy": pixels.accuracy(self.counts),
            "true_ratio": true,
            "predicted_ratio": predicted,
            "ratio_error": _gap(true, predicted),
            "whole_ratio": whole,
            "reported_ratio": reported,
            "reported_ratio_error": _gap(whole, reported),
        }


def _gap(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else abs(one - other)


def score_picture(
    entry: Entry,
    labels: Labels,
    prediction: Prediction,
    hides: pixels.Hides,
    *,
    only_pixels: bool = False,
) -> PictureScores:
    """Score a prediction of the labels' size. ``only_pixels`` spares elements and borders."""
    truth, facade = labels.mask, prediction.facade
    predicted = pixels.as_labelled(truth, prediction.mask, hides)
    counts = pixels.confusion(truth, predicted)
    subclasses = _subclass_counts(labels, predicted, counts)
    has_ratio = not any({WALL, WINDOW} & set(hidden) for hidden in hides.values())
    if only_pixels:
        return PictureScores(entry.name, entry.group, counts, subclasses, has_ratio=has_ratio)
    return PictureScores(
        entry.name,
        entry.group,
        counts,
        subclasses,
        {class_id: match_elements(truth, predicted, class_id) for class_id in ELEMENTS},
        boundary_f(truth, predicted),
        _whole_ratios(labels, facade) if facade and has_ratio else None,
        facade.needs_review if facade else None,
        has_ratio,
    )


def _subclass_counts(
    labels: Labels, predicted: Mask, counts: Ints
) -> dict[Subclass, tuple[float, float, float]]:
    """A pixel is right if it gets its subclass's class.

    Where a picture has several subclasses of a class, they share its false positives by area.
    """
    if labels.subclass_mask is None:
        return {}
    pairs = pixels.value_pairs(labels.subclass_mask, predicted)
    pairs_labelled = {
        subclass: pairs[index]
        for index, subclass in enumerate(labels.subclasses)
        if subclass.class_id != UNLABELLED
        and pairs[index].any()
        and counts[subclass.class_id].any()
    }
    result = {}
    for subclass, row in pairs_labelled.items():
        class_id, area = subclass.class_id, int(row.sum())
        wrong = counts[: len(NAMES), class_id].sum() - counts[class_id, class_id]
        share = area / counts[class_id].sum()
        result[subclass] = (float(row[class_id]), float(wrong * share), float(area - row[class_id]))
    return result


def _whole_ratios(labels: Labels, facade: Facade) -> tuple[float, float | None] | None:
    """Both ratios count whole openings, and are measured in the result's plane."""
    outlines = labels.outlines or ()
    walls = [outline.points for outline in outlines if outline.class_id == WALL]
    if len(walls) != 1:
        return None
    rings = [*walls, *(outline.points for outline in outlines if outline.class_id in OPENINGS)]
    wall, *openings = shapely.make_valid([shapely.Polygon(ring) for ring in rings])
    parts = [wall, shapely.union_all(openings) & wall]
    to_plane = np.array(facade.homography)
    depths = walls[0] @ to_plane[2, :2] + to_plane[2, 2]
    if (depths > 0).all() or (depths < 0).all():  # Else the wall crosses the plane's horizon.
        parts = shapely.transform(parts, lambda points: homography.project(to_plane, points))
    true = pixels.fraction(parts[1].area, parts[0].area)
    return None if true is None else (true, facade.opening_ratio)
