"""Photos with one mask file each: ECP, Graz50, eTRIMS, IRFs' masks, and anyone's own."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from muntin.classes import NAMES, UNLABELLED
from muntin.errors import InputError
from muntin.io import masks, photos
from muntin.io.documents import read_text
from muntin.io.labels import files as names
from muntin.io.labels.dataset import DataSet, Entry, Labels, Problem, hides_of
from muntin.io.labels.drawn import labels_of_indices
from muntin.io.labels.legends import LEGENDS, Legend
from muntin.io.labels.mapping import ClassMapping
from muntin.io.masks import read_mask
from muntin.io.schemes import Scheme, Value, parse_scheme

_MASK_ENDING = re.compile(r"(?<=.)[._-](mask|labels?|gt|seg|pred|prediction)$", re.IGNORECASE)
_NAME_LISTS = ("class_names.txt", "label_names.txt")
_SAMPLES = 6
_OUR_IDS: dict[Value, str] = dict([*enumerate(NAMES), (UNLABELLED, "unlabelled")])


def mask_name(root: Path, mask: Path) -> str:
    """The name of the picture that a mask belongs to: ``masks/a_mask.png`` is ``a``."""
    return names.name_under(root, mask, _MASK_ENDING.sub("", mask.stem))


def mask_set(
    root: Path, files: Sequence[Path], mapping: ClassMapping, needs_photos: bool
) -> DataSet:
    """Pair photos and masks by name, and find out how the masks are coded."""
    name_lists = [file for file in files if file.name.lower() in _NAME_LISTS]
    mask_files, photo_files = _masks_and_photos(root, _one_edition(files))
    pairs, problems = _pairs(root, mask_files, photo_files, needs_photos)
    legend = _legend_of([mask for _, mask, _ in pairs], name_lists, mapping)
    read: Callable[[Path], Labels]
    if legend:
        mapping = mapping.among(legend.names.values()).over(legend.meanings)
        known = mapping.subclasses(legend.names.values(), name_lists[0] if name_lists else root)
        subclasses = list(dict.fromkeys(known.values()))
        indices = {value: subclasses.index(known[name]) for value, name in legend.names.items()}
        classes = {subclass.class_id for subclass in subclasses}

        def read(mask: Path) -> Labels:
            return labels_of_indices(read_mask(mask, indices), subclasses)
    else:
        scheme = parse_scheme(mapping.scheme_name) if mapping.scheme_name else mapping.values
        classes = _classes_in([mask for _, mask, _ in pairs], scheme)

        def read(mask: Path) -> Labels:
            return Labels(read_mask(mask, scheme))

    entries = [Entry(name, "", photo, partial(read, mask), mask) for name, mask, photo in pairs]
    title = legend.title if legend else "masks"
    hides = hides_of(classes)
    return DataSet(names.name_of_set(root), names.grouped(entries), hides, title, (*problems,))


def _one_edition(files: Sequence[Path]) -> list[Path]:
    """Some sets come labelled twice. Keep what the literature uses."""
    unwanted = {"04_etrims-ds"}
    if any(file.parent.name == "labels_used" for file in files):
        unwanted.add("labels_full")
    return [file for file in files if file.parent.name not in unwanted]


def _masks_and_photos(root: Path, files: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    def lying_in(candidates: Sequence[Path], folders: frozenset[str]) -> list[Path]:
        below = ((file, file.relative_to(root).parts[:-1]) for file in candidates)
        return [file for file, parts in below if folders & {part.lower() for part in parts}]

    lossless = [file for file in files if file.suffix.lower() in masks.SUFFIXES]
    outside = sorted(set(lossless) - set(lying_in(lossless, names.PHOTO_FOLDERS)))
    found = (
        lying_in(lossless, names.MASK_FOLDERS)
        or [file for file in lossless if _MASK_ENDING.search(file.stem)]
        or outside
    )
    rest = sorted({file for file in files if file.suffix.lower() in photos.SUFFIXES} - set(found))
    return found, lying_in(rest, names.PHOTO_FOLDERS) or rest


def _pairs(
    root: Path, mask_files: Sequence[Path], photo_files: Sequence[Path], needs_photos: bool
) -> tuple[list[tuple[str, Path, Path]], list[Problem]]:
    photos_of, masks_of = defaultdict(list), defaultdict(list)
    for mask in mask_files:
        masks_of[mask_name(root, mask)].append(mask)
    masked = set(map(str.casefold, masks_of))
    for photo in photo_files:
        name = names.name_under(root, photo).casefold()
        # The photo of a/1 is not also that of b/1.
        for key in {name} if name in masked else {name, photo.stem.casefold()}:
            photos_of[key].append(photo)
    pairs, problems = [], []
    for name, own in masks_of.items():
        # Labelme's export saves each mask twice, as a picture and as an array.
        own = [mask for mask in own if mask.suffix != ".npy"] or own
        keys = (name, own[0].stem, name.rpartition("/")[2])
        found = next((photos_of[k.casefold()] for k in keys if k.casefold() in photos_of), [])
        if len(own) > 1 or len(found) > 1:
            listed = ", ".join(map(str, own + found))
            problems.append(Problem(f"It is unclear which of these belong together: {listed}."))
        elif needs_photos and not found:
            problems.append(Problem(f"{own[0]} has no photo of the same name."))
        else:
            pairs.append((name, own[0], found[0] if found else own[0]))
    unpaired = sorted(set(photo_files) - {photo for _, _, photo in pairs})
    return pairs, problems + names.left_out(unpaired, "photos without a mask")


def _legend_of(
    mask_files: Sequence[Path], name_lists: Sequence[Path], mapping: ClassMapping
) -> Legend | None:
    """A published set is known by its names, so that ``--classes`` can serve another beside it."""
    if not mask_files:
        return None
    place = mask_files[0].absolute().as_posix().lower()
    samples = mask_files[:: max(len(mask_files) // _SAMPLES, 1)]
    for legend in LEGENDS.values():
        if re.search(legend.mark, place) and _fits(samples, legend.names):
            # Masks that were converted to our ids often keep their names.
            is_converted = _fits(samples, _OUR_IDS) and not _fits(samples, legend.colours)
            if not is_converted:
                return legend
    if mapping.scheme_name or mapping.values:
        return LEGENDS.get(mapping.scheme_name or "")
    if name_lists:
        lines = [line.strip() for line in read_text(name_lists[0]).splitlines() if line.strip()]
        if not any(line[0].isdigit() for line in lines):
            listed = [line for line in lines if line != "__ignore__"]
            return Legend("masks", dict([(255, "unlabelled"), *enumerate(listed)]))
    fitting = (each for each in LEGENDS.values() if each.has_own_colours)
    return next((each for each in fitting if _fits(samples, each.colours)), None)


def _fits(samples: Sequence[Path], values: Mapping[Value, str]) -> bool:
    """Whether most of the masks hold only these values, and more than one of them."""
    scheme = {value: index for index, value in enumerate(values)}
    votes = 0
    for sample in samples:
        with contextlib.suppress(InputError):
            votes += bool(np.ptp(read_mask(sample, scheme)))
    return 2 * votes >= len(samples)


def _classes_in(mask_files: Sequence[Path], scheme: Scheme | None) -> set[int]:
    classes = {UNLABELLED}
    for mask in mask_files:
        with contextlib.suppress(InputError):  # The check names it.
            classes.update(np.flatnonzero(np.bincount(read_mask(mask, scheme).ravel())).tolist())
        if len(classes) > len(NAMES):
            break
    return classes
