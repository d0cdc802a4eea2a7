"""From a photo to its facades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from muntin.arrays import Mask
from muntin.classes import UNLABELLED, WALL
from muntin.errors import UsageError
from muntin.facade import planes
from muntin.facade.assembly import Assembly, assemble, numbered
from muntin.facade.prediction import Canvas, Prediction
from muntin.facade.scale import Known, around_corner, with_known
from muntin.facade.segmenter import Segmenter, load_segmenter
from muntin.homography import inverse, warp
from muntin.io.photos import Photo, PhotoSource, read_photo
from muntin.raster import paint
from muntin.records.facade import Facade
from muntin.records.result import Result
from muntin.shapes.regularization import check_method

_ENOUGH_PIXELS = 700_000
_LEAST_SUBJECT_SHARE = 0.02


@dataclass(frozen=True)
class ParsedPhoto:
    """A photo's result, and how it came about."""

    result: Result
    photo: Photo
    prediction: Prediction
    assemblies: Sequence[Assembly]

    @cached_property
    def mask(self) -> Mask:
        """What is visible, as class ids in the upright photo's grid."""
        return _photo_mask(self._canvas, self.assemblies)

    @property
    def raw_mask(self) -> Mask:
        """The model's own answer, before any shape was fitted."""
        return self._canvas.classes()

    @property
    def _canvas(self) -> Canvas:
        return Canvas.of_photo(self.prediction, (self.photo.width, self.photo.height))


def parse_facade(photo: PhotoSource, **options: Any) -> Facade:
    """The main facade in a photo. The options are those of ``parse_photo``.

    If the photo shows no facade, or its plane cannot be trusted, the measures are ``None`` and
    ``doubts`` says why.
    """
    return parse_photo(photo, **options).result.main


def parse_photo(
    photo: PhotoSource,
    *,
    model: str | Path | Segmenter = "accurate",
    rectify: str = "auto",
    corners: Sequence[Sequence[float]] | None = None,
    method: str = "auto",
    keep_position: bool = False,
    **known: Any,
) -> ParsedPhoto:
    """All facades in a photo, with its mask.

    Args:
        photo: A path, a PIL image, or an RGB, RGBA or grey array.
        model: ``accurate``, ``fast``, a model file, or a loaded model.
        rectify: ``auto`` finds each facade's plane; ``none`` takes the photo as frontal.
        corners: The facade's four (x, y) corners in the upright photo, in place of ``rectify``.
        method: How shapes are fitted, as in ``regularize``.
        keep_position: Store the photo's GPS position and bearing in the result.
        known: ``width_m``, ``height_m``, ``distance=(x1, y1, x2, y2, metres)``,
            ``azimuth_deg`` and ``building_id`` of the main facade.
    """
    check_options(rectify, method)
    facts = Known(**known)
    picture = read_photo(photo, enough_pixels=_ENOUGH_PIXELS)
    segmenter = load_segmenter(model) if isinstance(model, str | Path) else model
    prediction = segmenter.predict(picture.pixels)
    canvas = Canvas.of_photo(prediction, (picture.width, picture.height))
    if corners is not None:
        aspect_ratio = facts.width_m / facts.height_m if facts.width_m and facts.height_m else None
        found = [planes.plane_of_corners(picture, corners, aspect_ratio)]
    elif (prediction.subject > 0.5).mean() < _LEAST_SUBJECT_SHARE:
        found = []
    elif rectify == "none":
        found = [planes.frontal(picture)]
    else:
        found = planes.find_planes(picture, prediction)
    assemblies = [
        assemble(
            canvas,
            plane,
            method=method,
            calibration=segmenter.manifest.calibration,
            may_be_cropped=picture.focal_px is None,
        )
        for plane in found
    ]
    result = Result(
        file=Path(photo).name if isinstance(photo, str | Path) else "",
        width=picture.width,
        height=picture.height,
        facades=numbered(_placed(assemblies, facts)),
        model=segmenter.name,
        model_sha256=segmenter.sha256,
    )
    if keep_position:
        position, bearing = picture.latitude_longitude, picture.bearing_deg
        result = replace(result, latitude_longitude=position, bearing_deg=bearing)
    return ParsedPhoto(result, picture, prediction, assemblies)


def check_options(rectify: str, method: str) -> None:
    """Refuse unknown choices before any work is done."""
    check_method(method)
    if rectify not in ("auto", "none"):
        raise UsageError(f"rectify is 'auto' or 'none', not '{rectify}'.")


def _placed(assemblies: Sequence[Assembly], known: Known) -> list[Facade]:
    """All facades, the main one first, with what is known of it and follows for the others."""
    found = [(facade, each.plane.heading_deg) for each in assemblies for facade in each.facades]
    if not found:
        return []
    main, main_heading = with_known(found[0][0], known), found[0][1]
    return [main, *(around_corner(main, f, heading - main_heading) for f, heading in found[1:])]


def _photo_mask(canvas: Canvas, assemblies: Sequence[Assembly]) -> Mask:
    """Fitted shapes on the facades; the model's own answer wherever no plane is known."""
    if len(assemblies) == 1 and assemblies[0].plane.kind in ("frontal", "untrusted"):
        return assemblies[0].mask
    mask = canvas.classes()
    for assembly in assemblies:
        on_facade = np.zeros_like(assembly.mask)
        for facade in assembly.facades:
            paint(on_facade, [np.array(facade.outline)], 1)
        fitted = np.where(on_facade & (assembly.mask >= WALL), assembly.mask, np.uint8(UNLABELLED))
        to_photo = inverse(assembly.plane.homography)
        seen = warp(fitted, to_photo, canvas.size, smooth=False, fill=UNLABELLED)
        np.copyto(mask, seen, where=seen != UNLABELLED)
    return mask
