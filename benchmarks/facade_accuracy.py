"""Scores of a facade model: python -m benchmarks.facade_accuracy [MODEL] [test|validation]"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.common import print_table
from benchmarks.facade_sets import labelled_sets, mean_and_share, whole_facade
from muntin import regularize
from muntin.evaluate.calibration import judged_elements
from muntin.evaluate.pixels import element_iou, ratio_error
from muntin.facade.parse import parse_photo
from muntin.facade.segmenter import load_segmenter
from muntin.homography import inverse, project
from muntin.raster import paint


def measure(model, data_set):
    """Lists of scores by name, one score a photo."""
    scores = defaultdict(list)
    for entry in data_set.entries:
        labels, parsed = entry.read_labels(), parse_photo(entry.photo, model=model)
        truth, facade, raw = labels.mask, parsed.result.main, parsed.raw_mask
        masks = {"raw": raw, "final": parsed.mask}
        masks |= {method: regularize(raw, method).mask for method in ("bob", "auto")}
        for name, mask in masks.items():
            scores[name].append(element_iou(truth, mask, hides=data_set.hides))
        scores["all"].append(
            element_iou(truth, parsed.mask, hides=data_set.hides, count_unlabelled=True)
        )
        scores["error"].append(ratio_error(truth, parsed.mask))
        scores["measured"].append(facade.is_measurable)
        scores["flagged"].append(facade.needs_review)
        scores["judged"] += [
            (e.confidence, right) for e, right in judged_elements(facade, truth, data_set.hides)
        ]
        if data_set.format == "CMP" and (whole := whole_facade(labels)):  # The others are oblique.
            reported, is_known = facade.opening_ratio, facade.is_measurable
            scores["reported"].append(abs(reported - whole[1]) if is_known else None)
            scores["bounded"].append(is_known and abs(reported - whole[1]) <= facade.ratio_margin)
        if data_set.format == "ECP":  # The only set that tells roofs from walls.
            for name in ("roof", "wall"):
                scores[name].append(share_in_outlines(labels, name, parsed.result.facades))
    return scores


def share_in_outlines(labels, name, facades):
    inside = np.zeros_like(labels.mask)
    for facade in facades:
        paint(inside, [project(inverse(facade.homography), facade.outline)], 1)
    number = [subclass.name for subclass in labels.subclasses].index(name)
    pixels = inside[labels.subclass_mask == number]
    return pixels.mean() if len(pixels) else None


def mean(values):
    return float(np.mean([value for value in values if value is not None]))


def calibration_error(judged):
    """Mean gap between confidence and the share that is right, over ten bins."""
    confidences, right = np.array(judged, float).T
    gaps = np.bincount((confidences * 9.999).astype(int), confidences - right)
    return float(np.abs(gaps).sum() / len(right))


def report(by_set):
    print_table(
        ["Element IoU", "photos", "raw", "bob", "auto", "muntin facade", "unlabelled counted"],
        [
            [n, len(s["raw"]), *(mean(s[k]) for k in ("raw", "bob", "auto", "final", "all"))]
            for n, s in by_set.items()
        ],
    )
    rows = []
    for name, scores in by_set.items():
        is_large, flagged = (
            np.array([(e or 0) > 0.05 for e in scores["error"]]),
            np.array(scores["flagged"]),
        )
        caught = f"{(is_large & flagged).sum()} of {is_large.sum()}"
        shares = (f"{mean(scores[key]):.0%}" for key in ("measured", "flagged"))
        rows.append(
            [
                name,
                *mean_and_share(scores["error"]),
                *shares,
                caught,
                calibration_error(scores["judged"]),
            ]
        )
    header = [
        "mean",
        "within 0.05",
        "plane trusted",
        "flagged",
        "large errors flagged",
        "calibration error",
    ]
    print_table(["Ratio error", *header], rows)
    print_table(
        ["Reported opening_ratio", "photos", "mean error", "within 0.05", "within its margin"],
        [
            [n, len(s["reported"]), *mean_and_share(s["reported"]), f"{mean(s['bounded']):.0%}"]
            for n, s in by_set.items()
            if s["reported"]
        ],
    )
    print_table(
        ["Share inside our outlines", "of the roof", "of the wall"],
        [[n, mean(s["roof"]), mean(s["wall"])] for n, s in by_set.items() if s["roof"]],
    )


if __name__ == "__main__":
    name, part = [*sys.argv[1:], *("accurate", "test")[len(sys.argv) - 1 :]]
    report({key: measure(load_segmenter(name), each) for key, each in labelled_sets(part).items()})
