"""What a facade network is taught about each pixel."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from muntin.arrays import Bools, Mask, Picture
from muntin.classes import BACKGROUND, BALCONY, ELEMENTS, OPENINGS, PLANT, UNLABELLED, WALL
from muntin.io.labels.dataset import Labels, Outline
from muntin.raster import paint
from muntin.segment.sizing import resize, working_size
from muntin.train.task import UNKNOWN

FLAGS = ("subject", "opening", "edge", "seam")


def allowed_classes(mask: Mask, hides: Mapping[int, tuple[int, ...]]) -> NDArray[np.uint16]:
    """A label also allows the classes that its data set does not tell from it."""
    table = np.zeros(256, np.uint16)
    for class_id in range(16):
        table[class_id] = sum(1 << each for each in (class_id, *hides.get(class_id, ())))
    return table[mask]


def with_open_sky(mask: Mask, picture: Picture) -> Mask:
    """The mask with sky and blank margins as background.

    No set labels the sky, and a facade labelled as a rectangle takes in the sky at its corners.
    Sky is a smooth, pale or blue area that reaches the top and is largely unlabelled; a margin,
    such as rectifying leaves, is of one colour and reaches the frame.
    """
    size = working_size(mask.shape[1], mask.shape[0], 90_000, 1)
    small = resize(picture, size)
    labels = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
    roughness = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, _square(1)).max(axis=2)
    _, areas = cv2.connectedComponents((roughness < 10).view(np.uint8), connectivity=4)
    is_open = np.zeros(areas.shape, bool)
    at_frame = np.concatenate([areas[0], areas[-1], areas[:, 0], areas[:, -1]])
    for number in np.flatnonzero(np.bincount(at_frame)[1:] > 8) + 1:
        area = areas == number
        colours = small[area]
        red, _, blue = colours.mean(axis=0)
        is_sky = blue > max(red - 6, 130) and (labels[area] == UNLABELLED).mean() > 0.2
        is_blank = colours.std(axis=0).max() < 1.5 and len(colours) > 300
        if is_blank or (is_sky and area[: len(area) // 3].sum() > len(colours) / 2):
            is_open |= area
    grown = cv2.resize(_grown(is_open, 1).astype(np.float32), mask.shape[::-1]) > 0.5
    return np.where(grown & ((mask == WALL) | (mask == UNLABELLED)), np.uint8(BACKGROUND), mask)


def flag_planes(
    labels: Labels, hides: Mapping[int, tuple[int, ...]], pixel: float, is_roof: Bools
) -> Mask:
    """The ``FLAGS`` as bands. ``pixel`` is the size of a network's pixel in the mask's.

    subject: part of the building that the photo is of, but not its roof. opening: a window or
    door, seen or behind a balcony. edge: an element's border. seam: a facade's border.
    """
    mask = labels.mask
    is_facade = (mask >= WALL) & (mask != UNLABELLED)
    # Single windows of a neighbour are often labelled too, which does not make it the subject.
    is_subject = _grown(~_grown(~is_facade, 25 * pixel), 25 * pixel).view(np.uint8)
    may_be_facade = np.isin(mask, [PLANT, *(host for host in hides if WALL in hides[host])])
    if labels.subclass_mask is not None:  # What is ignored on purpose, such as a shop front.
        ignored = [s.class_id == UNLABELLED and s.name != "background" for s in labels.subclasses]
        may_be_facade |= np.isin(labels.subclass_mask, np.flatnonzero(ignored))
    subject = np.where(may_be_facade | (is_facade > is_subject), np.uint8(UNKNOWN), is_subject)
    subject[is_roof] = 0
    opening = np.isin(mask, OPENINGS).astype(np.uint8)
    opening[np.isin(mask, (BALCONY, PLANT, UNLABELLED))] = UNKNOWN
    edge, facades = np.full_like(mask, UNKNOWN), is_subject
    if labels.outlines is not None:
        whole = _numbered(mask, [o for o in labels.outlines if o.class_id in OPENINGS]) > 0
        behind = whole & (mask == BALCONY)
        # Some sets outline only what is seen; there, balconies say nothing about what they hide.
        if behind.sum() > 0.1 * (mask == BALCONY).sum():
            opening[mask == BALCONY] = whole[mask == BALCONY]
        # Larger ones last: a blind inside a window is no element of its own.
        elements = sorted(labels.outlines, key=lambda o: (o.class_id, np.ptp(o.points, 0).prod()))
        numbers = _numbered(mask, [o for o in elements if o.class_id in ELEMENTS])
        edge[is_facade] = _borders(numbers, pixel)[is_facade]
        facades = _numbered(mask, [o for o in labels.outlines if o.class_id == WALL])
    seam = _borders(facades * ~is_roof, 4 * pixel).astype(np.uint8)
    seam[_grown(may_be_facade, 6 * pixel)] = UNKNOWN
    return np.dstack([subject, opening, edge, seam])


def _numbered(like: Mask, outlines: Iterable[Outline]) -> Mask:
    numbers = np.zeros_like(like)
    for index, outline in enumerate(outlines):
        paint(numbers, [outline.points], 1 + index % 255)
    return numbers


def _square(reach: float) -> Mask:
    return np.ones((2 * max(round(reach), 1) + 1,) * 2, np.uint8)


def _grown(region: Bools, reach: float) -> Bools:
    return np.asarray(cv2.dilate(region.astype(np.uint8), _square(reach)) > 0)


def _borders(numbers: Mask, reach: float) -> Bools:
    return np.asarray(cv2.morphologyEx(numbers, cv2.MORPH_GRADIENT, _square(reach * 1.3)) > 0)
