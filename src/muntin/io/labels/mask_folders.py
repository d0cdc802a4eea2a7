"""Photos with one mask file each: ECP, Graz50, eTRIMS, IRFs' masks, and anyone's own."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from muntin.io import masks, photos
from muntin.io.labels import files as names
from muntin.io.labels.codings import coding_of
from muntin.io.labels.dataset import DataSet, Entry, Problem, hides_of
from muntin.io.labels.mapping import ClassMapping
from muntin.io.labels.name_lists import name_lists_among

_MASK_ENDING = re.compile(r"(?<=.)[._-](mask|labels?|gt|seg|pred|prediction)$", re.IGNORECASE)
# Masks of single objects, previews, and eTRIMS' edition with four classes.
_NEITHER_MASKS_NOR_PHOTOS = re.compile(
    r"segmentationobject\w*|segmentationclassvisualization|annotations-object|04_etrims-ds"
)


def mask_name(root: Path, mask: Path) -> str:
    """The name of the picture that a mask belongs to: ``masks/a_mask.png`` is ``a``."""
    return names.name_under(root, mask, _MASK_ENDING.sub("", mask.stem))


def mask_set(
    root: Path, files: Sequence[Path], mapping: ClassMapping, needs_photos: bool
) -> DataSet:
    """Pair photos and masks by name. ``root`` may be only the masks' folder of a set."""
    mask_files, photo_files = _masks_and_photos(root, _wanted(root, files))
    lists, photo_root = name_lists_among(files), root
    if mask_folder := _mask_folder_around(root):
        beside = sorted(mask_folder.parent.iterdir())
        lists = lists or name_lists_among(beside)
        part = root.absolute().relative_to(mask_folder)
        folders = [each / part for each in beside if each.name.lower() in names.PHOTO_FOLDERS]
        if needs_photos and folders and not photo_files:
            photo_root = folders[0]
            photo_files = _photos_among(names.files_under(photo_root))
    photo_names = {photo: names.name_under(photo_root, photo) for photo in photo_files}
    pairs, problems = _pairs(root, mask_files, photo_names, needs_photos)
    list_of = _nearest_lists([mask for _, mask, _ in pairs], lists)
    masks_of = defaultdict(list)
    for mask, name_list in list_of.items():
        masks_of[name_list].append(mask)
    codings = {each: coding_of(own, each, mapping) for each, own in masks_of.items()}
    entries = [
        Entry(name, "", photo, partial(codings[list_of[mask]].read, mask), mask)
        for name, mask, photo in pairs
    ]
    title = " and ".join(sorted({coding.title for coding in codings.values()}))
    hides = hides_of({class_id for coding in codings.values() for class_id in coding.classes})
    return DataSet(names.name_of_set(root), names.grouped(entries), hides, title, (*problems,))


def _mask_folder_around(root: Path) -> Path | None:
    """``masks``, if ``root`` is that or ``masks/train``."""
    root = root.absolute()
    folder = root.parent if names.part_named(root.name) else root
    return folder if folder.name.lower() in names.MASK_FOLDERS else None


def _nearest_lists(mask_files: Sequence[Path], lists: Sequence[Path]) -> dict[Path, Path | None]:
    """Each export numbers the labels in its own way. A set's only list serves all of it."""
    list_in = {each.parent: each for each in lists}
    only = lists[0] if len(lists) == 1 else None
    return {
        mask: next((list_in[folder] for folder in mask.parents if folder in list_in), only)
        for mask in mask_files
    }


def _wanted(root: Path, files: Sequence[Path]) -> list[Path]:
    if any(file.parent.name == "labels_used" for file in files):  # Graz50 is labelled twice.
        files = [file for file in files if file.parent.name != "labels_full"]
    return [
        file
        for file in files
        if not any(map(_NEITHER_MASKS_NOR_PHOTOS.fullmatch, _folders_below(root, file)))
    ]


def _folders_below(root: Path, file: Path) -> list[str]:
    return [part.lower() for part in file.relative_to(root).parts[:-1]]


def _photos_among(files: Sequence[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in photos.SUFFIXES]


def _masks_and_photos(root: Path, files: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    def lying_in(candidates: Sequence[Path], folders: frozenset[str]) -> list[Path]:
        return [file for file in candidates if folders.intersection(_folders_below(root, file))]

    lossless = [file for file in files if file.suffix.lower() in masks.SUFFIXES]
    outside = sorted(set(lossless) - set(lying_in(lossless, names.PHOTO_FOLDERS)))
    found = (
        lying_in(lossless, names.MASK_FOLDERS)
        or [file for file in lossless if _MASK_ENDING.search(file.stem)]
        or outside
    )
    rest = sorted(set(_photos_among(files)) - set(found))
    return found, lying_in(rest, names.PHOTO_FOLDERS) or rest


def _pairs(
    root: Path, mask_files: Sequence[Path], photo_names: Mapping[Path, str], needs_photos: bool
) -> tuple[list[tuple[str, Path, Path]], list[Problem]]:
    photos_of, masks_of = defaultdict(list), defaultdict(list)
    for mask in mask_files:
        masks_of[mask_name(root, mask)].append(mask)
    masked = set(map(str.casefold, masks_of))
    for photo, spelled in photo_names.items():
        name = spelled.casefold()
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
    unpaired = sorted(set(photo_names) - {photo for _, _, photo in pairs})
    return pairs, problems + names.left_out(unpaired, "photos without a mask")
