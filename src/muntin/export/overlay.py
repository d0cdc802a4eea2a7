"""A photo with its shapes drawn on it."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import cv2
import numpy as np

from muntin.arrays import Floats, Picture
from muntin.classes import COLOURS
from muntin.homography import inverse, project, scaling
from muntin.records.geometry import Region
from muntin.records.result import Result

_LONG_SIDE = 1600
_SUBPIXEL_BITS = 4
_MAIN, _OTHER, _INFERRED = (255, 215, 0), (255, 255, 255), (120, 230, 255)


def overlay_jpeg(pixels: Picture, result: Result) -> bytes:
    """The upright photo, at any scale, with the result on it. It carries no EXIF."""
    shrink = min(_LONG_SIDE / max(pixels.shape[:2]), 1)
    size = max(round(pixels.shape[1] * shrink), 1), max(round(pixels.shape[0] * shrink), 1)
    photo = cv2.cvtColor(cv2.resize(pixels, size) if shrink < 1 else pixels, cv2.COLOR_RGB2BGR)
    to_overlay = scaling(size[0] / result.width, size[1] / result.height, -0.5, -0.5)
    tinted, lines = photo.copy(), []
    for facade in result.facades:
        elements = sorted(facade.elements, key=lambda each: each.order)
        regions = [(facade.outline,), *((each.polygon, *each.holes) for each in elements)]
        outline, *shapes = _placed(regions, to_overlay @ inverse(facade.homography))
        for element, rings in zip(elements, shapes, strict=True):
            colour = _INFERRED if element.origin == "inferred" else COLOURS[element.class_id]
            cv2.fillPoly(tinted, rings, colour[::-1], shift=_SUBPIXEL_BITS)
            lines.append((rings, colour))
        lines.append((outline, _MAIN if facade is result.main else _OTHER))
    cv2.addWeighted(photo, 0.65, tinted, 0.35, 0, dst=photo)
    thickness = 1 + max(size) // 700
    for rings, colour in lines:
        cv2.polylines(photo, rings, True, colour[::-1], thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def _placed(regions: Sequence[Region], homography: Floats) -> list[list[cv2.typing.MatLike]]:
    """Each region's rings in OpenCV's fixed point, all projected in one call."""
    points = [point for region in regions for ring in region for point in ring]
    seen = project(homography, points).clip(-1e5, 1e5)
    fixed = np.rint(seen * 2**_SUBPIXEL_BITS).astype(np.int32)
    spans = pairwise(accumulate((len(ring) for region in regions for ring in region), initial=0))
    return [[fixed[slice(*next(spans))] for _ in region] for region in regions]
