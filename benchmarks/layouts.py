"""Facades to measure structure, exports and patterns on: drawn families, and CMP's boxes."""

import numpy as np

from benchmarks.common import DATA
from muntin.classes import KIND_OF, WALL
from muntin.records.element import Element
from muntin.records.facade import Facade
from muntin.records.geometry import bounds_of, box_ring
from muntin.records.result import Result

# Floors, bays, bay width and window size in metres, and what is special.
FAMILIES = {
    "cottage": ((2, 2), (3, 4), 3.0, (1.1, 1.2), None),
    "town house": ((4, 5), (2, 3), 2.2, (1.1, 2.0), None),
    "tenement": ((4, 6), (6, 8), 2.6, (1.1, 1.8), None),
    "shops below": ((4, 6), (6, 8), 2.6, (1.1, 1.8), "shops"),
    "balconies": ((5, 7), (4, 6), 3.4, (1.6, 2.1), "balconies"),
    "stair wells": ((4, 5), (7, 9), 3.0, (1.8, 1.3), "stairs"),
    "office": ((6, 8), (5, 7), 3.6, (3.2, 1.7), None),
    "tower": ((12, 15), (4, 5), 2.6, (1.4, 1.5), None),
}


def facade_of(outline, kinds_and_boxes):
    rings = [(kind, box_ring(*(round(float(v), 2) for v in box))) for kind, box in kinds_and_boxes]
    elements = (Element(f"e{n}", kind, ring, (ring,)) for n, (kind, ring) in enumerate(rings, 1))
    return Facade(outline=box_ring(*outline), elements=tuple(elements))


def drawn(family, random):
    """A facade of a family at 30 pixels a metre, with its number of floors and bays."""
    floors, bays, step, size, special = FAMILIES[family]
    floors, bays = (int(random.integers(low, high + 1)) for low, high in (floors, bays))
    step, storey, width, height = np.array([step, 3, *size]) * random.uniform(0.94, 1.06, 4) * 30
    width, boxes = min(width, 0.93 * step), []
    for floor in range(floors):
        for bay in range(bays):
            x, top = (bay + 0.5) * step, (floors - floor - 0.83) * storey
            if special == "stairs" and bay % 4 == 2 and floor:
                top += storey / 2 if floor > 1 else np.nan
            box = x - width / 2, top, x + width / 2, top + height
            if floor == 0 and special == "shops":
                if bay % 2:
                    boxes.append(("window", (x - 1.4 * step, top, x + 0.4 * step, top + 72)))
            elif floor == 0 and bay == 2 % bays:
                boxes.append(("door", (x - 16, floors * storey - 66, x + 16, floors * storey)))
            elif not np.isnan(top):
                boxes.append(("window", box))
            if floor and special == "balconies":
                boxes.append(("balcony", (x - 42, top + 42, x + 42, top + 74)))
    return facade_of((0, 0, bays * step, floors * storey), boxes), floors, bays


def disturbed(facade, random):
    """As a detector might see it: each edge off by 3% of the size, and 5% of elements missed."""
    boxes = []
    for element in facade.elements:
        left, top, right, bottom = element.box
        if random.random() > 0.05:
            errors = random.normal(0, 0.03, 4) * ([right - left, bottom - top] * 2)
            boxes.append((element.kind, np.add(element.box, errors)))
    return facade_of(facade.box, boxes)


def cmp_facades(split):
    """The photos whose XML outlines one facade."""
    from muntin.io.labels.reading import read_data_set

    for entry in read_data_set(DATA / "facade" / "cmp" / split).entries:
        if not entry.photo.with_suffix(".xml").exists():
            continue
        boxes = [(o.class_id, bounds_of(o.points.tolist())) for o in entry.read_labels().outlines]
        walls = [box for class_id, box in boxes if class_id == WALL]
        if len(walls) == 1:
            elements = [(KIND_OF[class_id], box) for class_id, box in boxes if class_id in KIND_OF]
            yield entry.name, facade_of(walls[0], elements)


def as_result(name, facade):
    _, _, width, height = facade.box
    return Result(file=f"{name}.jpg", width=round(width), height=round(height), facades=(facade,))
