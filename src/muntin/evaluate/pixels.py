"""Scores of a predicted mask's pixels. An undefined score is ``None``, never 0 or 1."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from muntin.arrays import Floats, Ints, Mask
from muntin.classes import BACKGROUND, DOOR, ELEMENTS, NAMES, OPENINGS, UNLABELLED, WALL, WINDOW
from muntin.errors import InputError

Hides = Mapping[int, tuple[int, ...]]
"""By label, the classes that a data set does not tell from it."""

RATIO_TOLERANCE = 0.05
_COUNT = len(NAMES)
_EXACT_IN_FLOAT32 = 2**24


def fraction(part: float, whole: float) -> float | None:
    """``part / whole``, undefined if there is no whole."""
    return float(part / whole) if whole else None


def value_pairs(truth: Mask, predicted: Mask) -> Ints:
    """How many pixels have each of the 256 × 256 pairs of values."""
    if truth.shape != predicted.shape:
        raise InputError(f"The truth has shape {truth.shape}, the prediction {predicted.shape}.")
    pairs = [np.ascontiguousarray(mask, np.uint8).reshape(-1) for mask in (truth, predicted)]
    counts = np.zeros((256, 256), np.int64)
    for start in range(0, truth.size, _EXACT_IN_FLOAT32):
        parts = [each[None, start : start + _EXACT_IN_FLOAT32] for each in pairs]
        counts += cv2.calcHist(parts, [0, 1], None, [256, 256], [0, 256, 0, 256]).astype(np.int64)
    return counts


def confusion(truth: Mask, predicted: Mask) -> Ints:
    """Pixels by true class (rows; a seventh for unlabelled) and predicted class (columns).

    A pixel that the prediction leaves unlabelled counts as background.
    """
    counts = value_pairs(truth, predicted)
    counts[:, BACKGROUND] += counts[:, UNLABELLED]
    known = counts[[*range(_COUNT), UNLABELLED], :_COUNT]
    if known.sum() != truth.size:
        raise InputError(f"A mask holds values other than 0 to {_COUNT - 1} and {UNLABELLED}.")
    return known


def as_labelled(truth: Mask, predicted: Mask, hides: Hides) -> Mask:
    """The prediction in a data set's own classes.

    Without a door class, a door counts as window. Any other class that the set lacks is right
    wherever the set would have hidden it, such as a plant in front of a wall.
    """
    if DOOR in hides.get(WINDOW, ()):
        predicted = np.where(predicted == DOOR, np.uint8(WINDOW), predicted)
    for label, hidden in hides.items():
        for class_id in hidden:
            predicted = np.where((truth == label) & (predicted == class_id), truth, predicted)
    return predicted


def element_iou(
    truth: Mask, predicted: Mask, *, hides: Hides | None = None, count_unlabelled: bool = False
) -> float | None:
    """TP / (TP + FP + FN), summed over one picture's window, door and balcony pixels.

    Unlabelled pixels of the truth are left out, or with ``count_unlabelled`` are background.
    """
    counts = confusion(truth, as_labelled(truth, predicted, hides or {}))
    return element_iou_of(counts, count_unlabelled=count_unlabelled)


def element_iou_of(counts: Ints, *, count_unlabelled: bool = False) -> float | None:
    """``element_iou`` from a ``confusion``."""
    ids = list(ELEMENTS)
    counts = counts if count_unlabelled else counts[:_COUNT]
    hits = counts[ids, ids].sum()
    return fraction(hits, counts[ids].sum() + counts[:, ids].sum() - hits)


def ratio_error(truth: Mask, predicted: Mask) -> float | None:
    """|predicted − true| share of window and door pixels within the truth's facade."""
    ratios = opening_ratios_of(confusion(truth, predicted))
    return None if ratios is None else abs(ratios[1] - ratios[0])


def opening_ratios_of(counts: Ints) -> tuple[float, float] | None:
    """The true and the predicted share of openings in the truth's wall and elements."""
    facade = counts[[WALL, *ELEMENTS]]
    if not (area := int(facade.sum())):
        return None
    return int(counts[list(OPENINGS)].sum()) / area, int(facade[:, list(OPENINGS)].sum()) / area


@dataclass(frozen=True)
class ClassScores:
    """One class against the rest. ``pixels`` is its count in the truth."""

    iou: float | None
    f1: float | None
    precision: float | None
    recall: float | None
    accuracy: float | None
    pixels: int

    @classmethod
    def of(cls, hits: float, wrong: float, missed: float, total: float) -> "ClassScores":
        """From true positives, false positives, false negatives and all pixels."""
        return cls(
            iou=fraction(hits, hits + wrong + missed),
            f1=fraction(2 * hits, 2 * hits + wrong + missed),
            precision=fraction(hits, hits + wrong),
            recall=fraction(hits, hits + missed),
            accuracy=fraction(total - wrong - missed, total) if hits + wrong + missed else None,
            pixels=round(hits + missed),
        )


def class_scores(counts: Ints, class_id: int) -> ClassScores:
    """A class's scores over the labelled pixels of a ``confusion``, or of a sum of them."""
    counts = counts[:_COUNT]
    hits, found, true = counts[class_id, class_id], counts[:, class_id], counts[class_id]
    return ClassScores.of(int(hits), found.sum() - hits, int(true.sum() - hits), counts.sum())


def accuracy(counts: Ints) -> float | None:
    """The share of labelled pixels that are right."""
    return fraction(np.trace(counts[:_COUNT]), counts[:_COUNT].sum())


def weighted_mean_iou(counts: Ints) -> float | None:
    """WMIoU: the classes' IoU, weighted by their true pixels."""
    ious, areas = _ious_of_true_classes(counts)
    return fraction(float(ious @ areas), areas.sum())


def mean_iou(counts: Ints) -> float | None:
    """The mean IoU of the classes that the truth has."""
    ious, _ = _ious_of_true_classes(counts)
    return fraction(ious.sum(), len(ious))


def _ious_of_true_classes(counts: Ints) -> tuple[Floats, Ints]:
    counts = counts[:_COUNT]
    hits, areas = counts.diagonal(), counts.sum(axis=1)
    unions = areas + counts.sum(axis=0) - hits
    return hits[areas > 0] / unions[areas > 0], areas[areas > 0]
