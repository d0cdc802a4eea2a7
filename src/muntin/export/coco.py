"""COCO labels in the photo's pixels. Category ids and names are Muntin's classes."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from muntin.classes import ID_OF, NAMES
from muntin.records.geometry import bounds_of
from muntin.records.openings import slit_open
from muntin.records.photo_shapes import PhotoShape, photo_shapes
from muntin.records.result import Result


def to_bytes(results: Iterable[Result]) -> bytes:
    """Elements are whole, also behind balconies and plants."""
    images: list[dict[str, Any]] = []
    annotations: list[str] = []  # as text, which takes a tenth of the memory
    for number, result in enumerate(results, start=1):
        size = {"width": result.width, "height": result.height}
        images.append({"id": number, "file_name": result.file, **size})
        for shape in photo_shapes(result):
            ids = {"id": len(annotations) + 1, "image_id": number}
            annotations.append(json.dumps(ids | _annotation(shape)))
    head = {
        "info": {"description": "Facades found by Muntin"},
        "licenses": [],
        "categories": [{"id": ID_OF[n], "name": n, "supercategory": "facade"} for n in NAMES[1:]],
        "images": images,
    }
    return f'{json.dumps(head)[:-1]}, "annotations": [{", ".join(annotations)}]}}\n'.encode()


def _annotation(shape: PhotoShape) -> dict[str, Any]:
    rings = [slit_open(part) for part in shape.parts]
    left, top, right, bottom = bounds_of(np.concatenate(rings).tolist())
    annotation = {
        "category_id": ID_OF[shape.label],
        "segmentation": [ring.round(2).ravel().tolist() for ring in rings],
        "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
        "area": round(sum(part.area for part in shape.parts), 2),
        "iscrowd": 0,
        "attributes": {"id": shape.id}
        | ({"origin": shape.element.origin} if shape.element else {}),
    }
    if shape.element and shape.element.confidence is not None:
        annotation["score"] = shape.element.confidence
    return annotation
