"""Score predictors on every picture of a data set."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from muntin.arrays import Mask
from muntin.cores import in_order
from muntin.errors import InputError
from muntin.evaluate import pixels
from muntin.evaluate.picture import PictureScores, score_picture
from muntin.evaluate.predictors import Predictor
from muntin.io.labels.check import remarks_on, require_size
from muntin.io.labels.dataset import DataSet, Entry, Problem
from muntin.progress import Report, silent

WORST_KEPT = 8


@dataclass(frozen=True)
class Miss:
    """A picture with a low element IoU, with its truth and the first predictor's mask."""

    entry: Entry
    element_iou: float
    truth: Mask
    predicted: Mask


@dataclass(frozen=True)
class Scored:
    """For each predictor, its scores on the pictures that all of them could do."""

    scores: list[list[PictureScores]]
    worst: list[Miss]
    problems: list[Problem]


def score_set(
    data_set: DataSet,
    predictors: Sequence[Predictor],
    report: Report = silent,
    *,
    threads: int = 1,
    only_pixels: bool = False,
) -> Scored:
    """One picture at a time on each thread. A picture that fails is named and left out."""

    def score(entry: Entry) -> tuple[list[PictureScores], Miss | None, list[Problem]]:
        try:
            labels = entry.read_labels()
            if labels.is_empty:
                return [], None, remarks_on(entry, labels)
            predictions = [predict(entry) for predict in predictors]
            for prediction in predictions:
                height, width = prediction.mask.shape
                require_size(entry, labels, width, height, "its photo or prediction")
        except InputError as error:
            return [], None, [Problem(str(error))]
        own = [
            score_picture(entry, labels, each, data_set.hides, only_pixels=only_pixels)
            for each in predictions
        ]
        iou = pixels.element_iou_of(own[0].counts)
        miss = None if iou is None else Miss(entry, iou, labels.mask, predictions[0].mask)
        return own, miss, remarks_on(entry, labels)

    rows, problems = [], list(data_set.problems)
    worst: list[Miss] = []
    for done, (own, miss, found) in enumerate(in_order(score, data_set.entries, threads), start=1):
        rows += [own] if own else []
        problems += found
        if miss:
            worst = heapq.nsmallest(WORST_KEPT, [*worst, miss], key=lambda m: m.element_iou)
        report(f"Scoring {data_set.name}", done / len(data_set.entries))
    return Scored([[row[i] for row in rows] for i in range(len(predictors))], worst, problems)
