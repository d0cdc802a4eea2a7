"""Masks in, regular shapes out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from muntin import __version__
from muntin.classes import PLANT, UNLABELLED, WALL
from muntin.cores import usable_cores
from muntin.errors import InputError
from muntin.export.formats import formats_named
from muntin.io.masks import SUFFIXES, read_mask
from muntin.io.schemes import parse_scheme
from muntin.jobs.batch import Summary, run_batch
from muntin.jobs.inputs import Input, Inputs
from muntin.jobs.making import Made, Maker
from muntin.progress import Report, silent
from muntin.records.facade import Facade
from muntin.records.geometry import to_geometry, to_region
from muntin.records.result import Result, Setting
from muntin.shapes.regularization import Regularized, check_method, regularize
from muntin.shapes.tracing import trace_region

MAX_SHAPES = 50_000


class MaskMaker(Maker):
    """Regularizes one mask file at a time."""

    endings: Sequence[str] = (".mask.png", ".svg")

    def __init__(self, method: str = "auto", classes: str | None = None) -> None:
        check_method(method)
        self._method, self._scheme = method, parse_scheme(classes) if classes else None

    def settings(self, source: Input) -> dict[str, Setting]:
        """All that decides the result besides the mask."""
        classes = str(self._scheme) if self._scheme else None
        return {"muntin": __version__, "method": self._method, "classes": classes}

    def make(self, source: Input) -> Made:
        """The mask's result and its regularized form."""
        given = read_mask(source.path, self._scheme)
        shapes = regularize(given, self._method)
        if shapes.shape_count > MAX_SHAPES:
            raise InputError(f"{source.name} holds more than {MAX_SHAPES:,} shapes. Is it noise?")
        # Without a wall there is nothing to measure the windows against.
        facades = _facades(shapes) if WALL in given else _without_outline(shapes)
        height, width = given.shape
        return Made(Result(file="", width=width, height=height, facades=facades), shapes.mask)


def regularize_masks(
    masks: Sequence[Path],
    output: Path,
    report: Report = silent,
    *,
    method: str = "auto",
    classes: str | None = None,
    export: Sequence[str] = (),
    threads: int | None = None,
) -> Summary:
    """Regularize masks and folders of masks into ``output``, skipping what is already there."""
    inputs, maker = Inputs(masks, SUFFIXES, output), MaskMaker(method, classes)
    return run_batch(inputs, maker, formats_named(export), report, threads or usable_cores())


def _without_outline(shapes: Regularized) -> tuple[Facade, ...]:
    doubt = "the mask has no wall, so there is no ratio"
    return (Facade(elements=shapes.elements, doubts=(doubt,)),) if shapes.elements else ()


def _facades(shapes: Regularized) -> tuple[Facade, ...]:
    """One facade with all elements. If the wall is in several parts, it spans them all."""
    mask = shapes.mask
    rings = trace_region((mask >= WALL) & (mask != UNLABELLED), mask.size // 2000)
    if not rings and not shapes.elements:
        return ()
    corners = np.reshape([element.box for element in shapes.elements], (-1, 2))
    largest = max(map(shapely.Polygon, rings), key=shapely.area, default=shapely.Polygon())
    if shapely.intersects_xy(largest, (corners[::2] + corners[1::2]) / 2).all():
        outline = tuple((x, y) for x, y in largest.exterior.coords[:-1])
    else:
        boxes = shapely.get_coordinates(shapely.box(*corners.reshape(-1, 4).T))
        outline = to_region(shapely.multipoints(np.vstack([*rings, boxes])).convex_hull)[0]
    plants = trace_region(mask == PLANT, mask.size // 2000)
    hidden = to_geometry(tuple(map(tuple, ring.tolist())) for ring in plants)
    return (
        Facade(
            outline=outline,
            elements=shapes.elements,
            hidden=to_region(hidden & to_geometry([outline])),
        ),
    )
