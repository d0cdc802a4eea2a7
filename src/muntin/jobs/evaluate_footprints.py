"""Score a model, or a file of buildings, against labelled scenes."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from muntin.arrays import Ints
from muntin.cores import in_order, usable_cores
from muntin.errors import InputError
from muntin.evaluate.buildings import Tally, is_counted, match, tally, tally_by_size
from muntin.export.footprint_report import draw_outcomes, footprint_report
from muntin.footprints.labelled import VECTORS, LabelledScene, find_labelled
from muntin.footprints.scene import Scene, Settings, pixel_m_of
from muntin.footprints.squaring import repaired
from muntin.io.atomic import write_atomically
from muntin.io.crs import Geometries, ground_crs, reproject
from muntin.io.folders import held, require_folder
from muntin.io.imagery import Mosaic
from muntin.io.imagery.mosaic import SUFFIXES
from muntin.io.tables import write_table
from muntin.io.vectors import Layer, read_buildings, read_layer
from muntin.progress import Report, silent
from muntin.segment.model import Model, load_model

_PICTURES = 24
_PICTURE_PIXEL_M = 0.3
_SCORES = ("f1", "precision", "recall", "pixel_iou", "hits", "false_finds", "misses")


@dataclass(frozen=True)
class _Outcome:
    """The counted buildings of one scene, in metres; on its mosaic's grid if it has one."""

    name: str
    truth: Geometries
    found: Geometries
    partners: Ints
    counts: Tally
    same_class: int
    mosaic: Mosaic | None


def evaluate_footprints(
    labels: Path,
    predictions: Path | None,
    model: str,
    output: Path,
    threads: int | None = None,
    report: Report = silent,
    *,
    resolution_m: float | None = None,
    bands: Sequence[str] | None = None,
) -> dict[str, float | int | None]:
    """Write ``scores.json``, ``scenes.csv`` and ``report.html`` into ``output``.

    Args:
        labels: Labelled scenes; or, with ``predictions``, just a vector file.
        predictions: A vector file, or a folder with one for each scene, in place of the model.
    """
    require_folder(output)
    has_picture = any(labels.with_suffix(suffix).exists() for suffix in SUFFIXES if labels.name)
    if predictions and labels.suffix.lower() in VECTORS and not has_picture:
        outcomes = [_of_files(labels, predictions, resolution_m)]
    else:
        scenes = find_labelled(labels, resolution_m=resolution_m, bands=bands)
        runner = None if predictions else load_model(model, "footprints", threads=1)
        outcomes = []
        for done, scene in enumerate(scenes, start=1):
            outcomes.append(_of_scene(scene, runner, predictions, threads or usable_cores()))
            report("Scoring", done / len(scenes))
    total = sum((outcome.counts for outcome in outcomes), Tally())
    by_size: dict[str, Tally] = defaultdict(Tally)
    for outcome in outcomes:
        for size, counts in tally_by_size(outcome.truth, outcome.found).items():
            by_size[size] += counts
    right_class = (
        sum(outcome.same_class for outcome in outcomes) / total.hits if total.hits else None
    )
    scores = {"scenes": len(outcomes), **_row(total), "class_accuracy": right_class}
    sizes = {size: _row(counts) for size, counts in by_size.items()}
    rows = {outcome.name: _row(outcome.counts) for outcome in outcomes}
    document = {"format_version": 1, **scores, "by_size": sizes}
    worst = sorted(outcomes, key=lambda each: -each.counts.misses - each.counts.false_finds)
    pictures = {
        each.name: draw_outcomes(each.mosaic, each.truth, each.found, each.partners)
        for each in worst[:_PICTURES]
    }
    page = footprint_report(str(predictions or model), _row(total), sizes, rows, pictures)
    with held(output, report):
        write_atomically(output / "report.html", page)
        table = ({"scene": name} | row for name, row in rows.items())
        write_table(output / "scenes.csv", ("scene", *_SCORES), table)
        write_atomically(output / "scores.json", json.dumps(document, indent=2))
    return scores


def _row(counts: Tally) -> dict[str, float | int | None]:
    return {name: getattr(counts, name) for name in _SCORES}


def _of_scene(
    labelled: LabelledScene, model: Model | None, predictions: Path | None, threads: int
) -> _Outcome:
    if model:
        mosaic = labelled.open(pixel_m_of(model.manifest), model.manifest.bands)
        scene = Scene(mosaic, model)
        answers = dict(zip(scene.tiles, in_order(scene.answer, scene.tiles, threads), strict=True))
        found = scene.buildings(answers.get, Settings())
    else:
        mosaic = labelled.open(_PICTURE_PIXEL_M)
        found = _predictions_for(labelled, predictions or Path()).to_crs(mosaic.crs)
    extent = mosaic.in_metres(labelled.visible(mosaic))
    mosaic.close()

    def in_metres(layer: Layer) -> Layer:
        shapes = mosaic.in_metres(mosaic.on_grid(layer.geometries))
        return Layer(repaired(shapely.intersection(repaired(shapes), extent)), None, layer.columns)

    truth, found = in_metres(labelled.buildings(mosaic)), in_metres(found)
    return _outcome(labelled.name, truth, found, mosaic.source_pixel_m, mosaic)


def _predictions_for(scene: LabelledScene, path: Path) -> Layer:
    if not path.is_dir():
        return read_layer(path)
    for file in sorted(path.iterdir()):
        if file.stem == scene.raster.stem and file.suffix.lower() in VECTORS:
            return read_layer(file)
    raise InputError(f"{path} has no buildings for {scene.raster.name}, in a file of that name.")


def _of_files(labels: Path, predictions: Path, resolution_m: float | None) -> _Outcome:
    layers = [read_buildings(labels), read_buildings(predictions)]
    crs = layers[0].crs or layers[1].crs
    ground = ground_crs(np.concatenate([each.to_crs(crs).geometries for each in layers]), crs)
    truth, found = (
        Layer(repaired(reproject(each.geometries, each.crs or crs, ground)), None, each.columns)
        for each in layers
    )
    return _outcome(labels.name, truth, found, resolution_m or 0, None)


def _outcome(
    name: str, truth: Layer, found: Layer, source_pixel_m: float, mosaic: Mosaic | None
) -> _Outcome:
    truth, found = (each.take(shapely.area(each.geometries) > 0) for each in (truth, found))
    pixels = tally(truth.geometries, found.geometries)
    truth, found = (
        each.take(is_counted(each.geometries, source_pixel_m)) for each in (truth, found)
    )
    true_classes, classes = (
        np.array(e.values("class") or ["building"] * len(e)) for e in (truth, found)
    )
    partners = match(truth.geometries, found.geometries)
    same_class = sum(true_classes[p] == c for p, c in zip(partners, classes, strict=True) if p >= 0)
    hits = int((partners >= 0).sum())
    counts = replace(pixels, hits=hits, false_finds=len(found) - hits, misses=len(truth) - hits)
    shapes = (truth.geometries, found.geometries)
    return _Outcome(name, *shapes, partners, counts, int(same_class), mosaic)
