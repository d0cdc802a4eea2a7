"""The CMP Facade Database: palette PNGs, and XML boxes for some photos."""

import math
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

from muntin.classes import BACKGROUND, UNLABELLED, WALL
from muntin.errors import InputError
from muntin.homography import corners_of
from muntin.io.documents import read_text
from muntin.io.labels.dataset import DataSet, Entry, Labels, Outline
from muntin.io.labels.mapping import DECORATION


def with_boxes(data_set: DataSet) -> DataSet:
    """A set of CMP masks, with the outlines from the XML files beside them."""
    entries = [replace(each, read_labels=partial(_read_labels, each)) for each in data_set.entries]
    return replace(data_set, entries=tuple(entries))


def _read_labels(entry: Entry) -> Labels:
    labels = entry.read_labels()
    path = (entry.source or entry.photo).with_suffix(".xml")
    if not path.exists():
        return labels
    text = read_text(path)
    try:
        return replace(labels, outlines=_outlines(text, labels))
    except (ElementTree.ParseError, ValueError, IndexError) as error:
        raise InputError(f"{path} does not hold CMP's boxes: {error}") from None


def _outlines(text: str, labels: Labels) -> tuple[Outline, ...]:
    height, width = labels.mask.shape
    outlines = []
    for box in ElementTree.fromstring(f"<objects>{text}</objects>"):
        subclass = labels.subclasses[int(box.findtext("label", "1")) - 1]
        is_decoration = subclass.class_id == WALL and subclass.name in DECORATION
        if subclass.class_id not in (BACKGROUND, UNLABELLED) and not is_decoration:
            # CMP's x is the row.
            top, bottom = (float(each.text or 0) * height for each in box.iter("x"))
            left, right = (float(each.text or 0) * width for each in box.iter("y"))
            if not math.isfinite(left + top + right + bottom):
                raise ValueError("a coordinate is no number")
            outlines.append(Outline(subclass.class_id, corners_of(left, top, right, bottom)))
    return tuple(outlines)
