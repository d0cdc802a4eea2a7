"""Find out what the values in a set of masks mean."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from muntin.arrays import Mask
from muntin.classes import NAMES, PLANT, UNLABELLED
from muntin.errors import InputError
from muntin.io.labels.dataset import Labels
from muntin.io.labels.drawn import labels_of_indices
from muntin.io.labels.legends import LEGENDS, Legend
from muntin.io.labels.mapping import ClassMapping
from muntin.io.labels.name_lists import read_name_list
from muntin.io.masks import BLACK_AND_WHITE, read_mask
from muntin.io.schemes import Scheme, Value, parse_scheme

MaskReader = Callable[[Path], Mask]

_SAMPLES = 6
_OUR_IDS = (*range(len(NAMES)), UNLABELLED)


@dataclass(frozen=True)
class Coding:
    """A format's name, the classes that its masks tell apart, and how to read one."""

    title: str
    classes: Collection[int]
    read: Callable[[Path], Labels]


def coding_of(masks: Sequence[Path], name_list: Path | None, mapping: ClassMapping) -> Coding:
    """The coding of at least one mask."""
    if not (legend := _legend_of(masks, name_list, mapping)):
        scheme = parse_scheme(mapping.scheme_name) if mapping.scheme_name else mapping.values
        read = mask_reader(masks, scheme, "--classes")
        return Coding("masks", _classes_in(_readable(masks, read)), lambda mask: Labels(read(mask)))
    mapping = mapping.among(legend.names.values()).over(legend.meanings)
    known = mapping.subclasses(legend.names.values(), name_list or masks[0])
    subclasses = list(dict.fromkeys(known.values()))
    if len(subclasses) > UNLABELLED:
        raise InputError(f"{name_list} has more than {UNLABELLED} different labels.")
    indices = {value: subclasses.index(known[name]) for value, name in legend.names.items()}
    return Coding(
        legend.title,
        {subclass.class_id for subclass in subclasses},
        lambda mask: labels_of_indices(read_mask(mask, indices), subclasses),
    )


def mask_reader(masks: Sequence[Path], scheme: Scheme | None, option: str) -> MaskReader:
    """``read_mask``, with what only all masks together show. ``option`` gives the ``scheme``.

    Alone, a black mask would be background, and one of 0 and 1 would show plants.
    """
    is_black_and_white = not scheme and _fits(masks, BLACK_AND_WHITE)

    def read(mask: Path) -> Mask:
        if is_black_and_white:
            with contextlib.suppress(InputError):
                return read_mask(mask, BLACK_AND_WHITE)
        try:
            return read_mask(mask, scheme)
        except InputError as error:
            raise InputError(str(error).replace("--classes", option)) from None

    if not scheme and _shows_only_plants(_readable(masks, read)):
        raise InputError(
            f"The masks in {masks[0].parent} hold only 0 and 1, our ids of background and plant. "
            f"Say what they mean, such as {option} 0=wall,1=window."
        )
    return read


def _shows_only_plants(masks: Iterable[Mask]) -> bool:
    has_plants = False
    for mask in masks:
        if ((mask > PLANT) & (mask != UNLABELLED)).any():
            return False
        has_plants |= PLANT in mask
    return has_plants


def _legend_of(
    masks: Sequence[Path], name_list: Path | None, mapping: ClassMapping
) -> Legend | None:
    """A published set is known by its names, so that ``--classes`` can serve another beside it."""
    is_stated = bool(mapping.scheme_name or mapping.values)
    listed = read_name_list(name_list) if name_list and not is_stated else None
    # CMP's own list says less than its legend, and often stays beside converted masks.
    if listed and listed != LEGENDS["cmp"].by_value:
        return Legend("masks", {UNLABELLED: "unlabelled", -1: "unlabelled", **listed})
    place = masks[0].absolute().as_posix().lower()
    for legend in LEGENDS.values():
        if re.search(legend.mark, place) and _fits(masks, legend.names):
            # Masks that were converted to our ids often keep their names.
            is_converted = _fits(masks, _OUR_IDS) and not _fits(masks, legend.colours)
            if not is_converted:
                return legend
    if is_stated:
        return LEGENDS.get(mapping.scheme_name or "")
    # Anyone may paint masks red, green and blue, so the set's wall must be among them.
    fitting = (each for each in LEGENDS.values() if each.wall_colour)
    return next((each for each in fitting if _fits(masks, each.colours, each.wall_colour)), None)


def _fits(masks: Sequence[Path], values: Iterable[Value], needed: Value | None = None) -> bool:
    """Whether most masks hold only these values: more than one of them, and the ``needed`` one."""
    samples = masks[:: max(len(masks) // _SAMPLES, 1)]
    scheme: Scheme = {value: index for index, value in enumerate(values)}
    votes = sum(
        bool(np.ptp(mask)) and (needed is None or scheme[needed] in mask)
        for mask in _readable(samples, partial(read_mask, scheme=scheme))
    )
    return 2 * votes >= max(len(samples), 1)


def _classes_in(masks: Iterable[Mask]) -> set[int]:
    classes = {UNLABELLED}
    for mask in masks:
        classes.update(np.flatnonzero(np.bincount(mask.ravel())).tolist())
        if len(classes) > len(NAMES):
            break
    return classes


def _readable(masks: Sequence[Path], read: MaskReader) -> Iterator[Mask]:
    for mask in masks:
        with contextlib.suppress(InputError):  # The check names it.
            yield read(mask)
