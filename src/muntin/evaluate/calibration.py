"""Fit a facade model's biases, confidences and ratio margins on validation photos."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy import optimize, special

from muntin.arrays import Floats, Mask
from muntin.classes import ELEMENTS, NAMES, PLANT, UNLABELLED
from muntin.evaluate.pixels import Hides, as_labelled, element_iou, ratio_error
from muntin.facade import confidence
from muntin.facade.parse import parse_photo
from muntin.facade.prediction import Canvas, Prediction
from muntin.facade.segmenter import Segmenter
from muntin.homography import inverse, project
from muntin.io.labels.dataset import DataSet
from muntin.raster import paint
from muntin.records.element import Element
from muntin.records.facade import Facade

_COVERAGE = 0.9
_BIASED = (PLANT, *ELEMENTS)
_BIASES = (-1.5, -1, -0.5, 0, 0.5, 1, 1.5)
_LEAST_GAIN = 0.001  # Less is chance.
_FEWEST_PHOTOS, _FEWEST_ELEMENTS = 20, 200


def calibrate(model: Segmenter, sets: Sequence[DataSet]) -> dict[str, float]:
    """Entries for the manifest's ``calibration``; none where the photos are too few."""
    features: list[Floats] = []
    outcomes: list[bool] = []
    wavers, errors, trials = [], [], []
    for data_set in sets:
        for entry in data_set.entries:
            truth, parsed = entry.read_labels().mask, parse_photo(entry.photo, model=model)
            trials.append(_ious_by_bias(parsed.prediction, truth, data_set.hides))
            facade = parsed.result.main
            if not facade.is_measurable:
                continue
            canvas = Canvas.of_photo(parsed.prediction, (parsed.photo.width, parsed.photo.height))
            canvas = canvas.through(np.array(facade.homography), canvas.size)
            if judged := dict(judged_elements(facade, truth, data_set.hides)):
                features += list(confidence.element_features(list(judged), canvas))
                outcomes += judged.values()
            error = ratio_error(truth, as_labelled(truth, parsed.mask, data_set.hides))
            if error is not None:
                wavers.append(confidence.wavering(canvas, facade.geometry))
                errors.append(error)
    fitted: dict[str, float] = {}
    if len(outcomes) >= _FEWEST_ELEMENTS:
        weights = _logistic_weights(np.array(features), np.array(outcomes, np.float64))
        fitted |= {f"confidence_{n}": w for n, w in zip(confidence.FEATURES, weights, strict=True)}
    if len(errors) >= _FEWEST_PHOTOS:
        # One factor: a few dozen photos cannot pin down more.
        spread = confidence.LEAST_WAVERING + np.array(wavers)
        fitted["margin_factor"] = float(np.quantile(np.array(errors) / spread, _COVERAGE))
        gains = np.nansum(trials, axis=0) / np.maximum(np.isfinite(trials).sum(axis=0), 1)
        gains -= gains[:, [_BIASES.index(0)]]
        for class_id, gain in zip(_BIASED, gains, strict=True):
            name = f"{NAMES[class_id]}_bias"
            change = _BIASES[gain.argmax()] if gain.max() > _LEAST_GAIN else 0
            fitted[name] = model.manifest.calibration.get(name, 0) + change
    return {name: round(float(value), 4) for name, value in fitted.items()}


def _ious_by_bias(prediction: Prediction, truth: Mask, hides: Hides) -> Floats:
    """Element IoU on the prediction's grid, with each class's logit moved by each bias.

    A set without doors says nothing about their bias: it would only vote them away.
    """
    labels = np.asarray(
        cv2.resize(truth, prediction.size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8
    )
    ious = np.full((len(_BIASED), len(_BIASES)), np.nan)
    for row, class_id in enumerate(_BIASED):
        if any(class_id in hidden for hidden in hides.values()):
            continue
        others = np.where(np.arange(len(NAMES)) == class_id, -np.inf, prediction.logits)
        lead, second = prediction.logits[..., class_id] - others.max(axis=2), others.argmax(axis=2)
        for column, bias in enumerate(_BIASES):
            classes = np.where(lead + bias > 0, class_id, second).astype(np.uint8)
            ious[row, column] = element_iou(labels, classes, hides=hides)
    return ious


def judged_elements(facade: Facade, truth: Mask, hides: Hides) -> Iterator[tuple[Element, bool]]:
    """Whether a true region of its class overlaps each seen element by an IoU above 0.5.

    Elements that lie mostly on unlabelled pixels are left out.
    """
    regions = {
        c: cv2.connectedComponents((truth == c).view(np.uint8), connectivity=4)[1] for c in ELEMENTS
    }
    areas = {class_id: np.bincount(labels.ravel()) for class_id, labels in regions.items()}
    host_of = {hidden: host for host, classes in hides.items() for hidden in classes}
    to_photo = inverse(facade.homography)
    for element in facade.elements:
        inside = np.zeros_like(truth)
        paint(inside, [project(to_photo, ring) for ring in element.visible], 1)
        pixels = np.flatnonzero(inside.view(np.bool_))
        class_id = host_of.get(element.class_id, element.class_id)
        if class_id in regions and len(pixels) > 2 * (truth.flat[pixels] == UNLABELLED).sum():
            shared = np.bincount(regions[class_id].flat[pixels], minlength=len(areas[class_id]))
            ious = shared / (len(pixels) + areas[class_id] - shared)
            yield element, bool((ious[1:] > 0.5).any())


def _logistic_weights(features: Floats, outcomes: Floats) -> Floats:
    def loss(weights: Floats) -> float:
        odds = features @ weights
        return float(
            -special.log_expit(np.where(outcomes, odds, -odds)).sum() + weights @ weights / 20
        )

    return np.asarray(optimize.minimize(loss, np.zeros(features.shape[1])).x)
