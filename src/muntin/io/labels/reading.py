"""Open a labelled data set, whatever its format."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from muntin.errors import InputError, UsageError
from muntin.io.documents import read_json
from muntin.io.labels.ade20k import ade20k_masks, ade20k_set
from muntin.io.labels.cmp import with_boxes
from muntin.io.labels.coco import coco_set, is_coco
from muntin.io.labels.dataset import DataSet, Problem
from muntin.io.labels.files import MASK_FOLDERS, files_under, left_out, part_named
from muntin.io.labels.labelme import is_labelme, labelme_set, parse_labelme
from muntin.io.labels.mapping import USUAL, ClassMapping
from muntin.io.labels.mask_folders import mask_set
from muntin.io.labels.photo_finder import PhotoFinder


def read_data_set(
    path: Path, mapping: ClassMapping = USUAL, *, needs_photos: bool = True
) -> DataSet:
    """Open a folder in any format that Muntin knows, or one COCO or Labelme file.

    Labels are read when asked for. Files that are already seen to be bad are among ``problems``.
    """
    if not path.exists():
        raise InputError(f"There is no {path}.")
    if path.is_file():
        if path.suffix.lower() != ".json":
            raise InputError(f"{path} is no data set. Give a folder, or a COCO or Labelme file.")
        # COCO's own layout has the photos beside the folder of annotations.
        home = path.parent / ".." if path.parent.name.lower() in MASK_FOLDERS else path.parent
        data_set = _from_json(path.parent, [path], files_under(home), mapping, needs_photos)
    else:
        data_set = _from_folder(path, mapping, needs_photos)
        _refuse_whole_splits(path, data_set)
    if not data_set.entries and not any(problem.is_bad for problem in data_set.problems):
        raise InputError(
            f"Found no labels in {path}. Muntin reads Labelme and COCO files, ADE20K, and photos "
            "with masks of the same name: in images/ and masks/, or as a.jpg beside a.png."
        )
    return data_set


def read_data_sets(paths: Sequence[Path], mapping: ClassMapping = USUAL) -> list[DataSet]:
    """Open several sets, each under a name of its own."""
    sets: dict[str, DataSet] = {}
    for number, path in enumerate(dict.fromkeys(paths), start=1):
        data_set = read_data_set(path, mapping)
        name = f"{data_set.name}-{number}" if data_set.name in sets else data_set.name
        sets[name] = replace(data_set, name=name)
    return list(sets.values())


def _refuse_whole_splits(folder: Path, data_set: DataSet) -> None:
    """A part is a folder at any depth, or a COCO file such as ``instances_val.json``."""
    places: dict[str, Path] = {}
    for source in sorted({entry.source or entry.photo for entry in data_set.entries}):
        below = source.relative_to(folder)
        words = [(each.name, each) for each in reversed(below.parents)]
        if data_set.format == "COCO":
            words += [(word, below) for word in re.split(r"[\W_]", below.stem)]
        for word, place in words:
            if part := part_named(word):
                places.setdefault(part, place)
                break
    if len(places) > 1:
        raise UsageError(
            f"{folder} holds the parts {', '.join(map(str, places.values()))}. Name the one you "
            f"mean, such as {folder / places.get('train', min(places.values()))}, so that test "
            "photos are never trained on."
        )


def _from_folder(folder: Path, mapping: ClassMapping, needs_photos: bool) -> DataSet:
    files = files_under(folder)
    if masks := ade20k_masks(files):
        return ade20k_set(folder, masks, mapping)
    documents = [file for file in files if file.suffix.lower() == ".json"]
    drawn = _from_json(folder, documents, files, mapping, needs_photos)
    if drawn.format:
        return drawn
    data_set = mask_set(folder, files, mapping, needs_photos)
    if not data_set.entries:
        return replace(data_set, problems=drawn.problems or data_set.problems)
    return with_boxes(data_set) if data_set.format == "CMP" else data_set


def _from_json(
    root: Path,
    documents: Sequence[Path],
    files: Sequence[Path],
    mapping: ClassMapping,
    needs_photos: bool,
) -> DataSet:
    """The COCO or else the Labelme files' set; one without a format if there are neither."""
    finder = PhotoFinder(files)
    coco: dict[Path, Any] = {}
    labelme, problems = [], []
    stems = Counter(path.stem for path in documents)
    for path in documents:
        try:
            content = read_json(path)
            if is_coco(content):
                coco[path] = content
            elif is_labelme(content):
                labelme.append(parse_labelme(path, content, finder, stems[path.stem] > 1))
            else:
                # Beside a photo of its name it was meant as labels; elsewhere it is a note.
                is_bad = len(documents) == 1 or finder.knows(path.stem)
                problems.append(Problem(f"{path} is neither a Labelme nor a COCO file.", is_bad))
        except InputError as error:
            problems.append(Problem(str(error)))
    if coco:
        data_set = coco_set(coco, finder, mapping, needs_photos)
        problems += left_out([file.path for file in labelme], "Labelme files beside COCO's")
    elif labelme:
        data_set = labelme_set(root, labelme, mapping, needs_photos)
        if len(documents) > 1:
            unused = set(finder.photos) - {file.photo for file in labelme}
            unlabelled = sorted(photo for photo in unused if photo.stem not in stems)
            problems += left_out(unlabelled, "photos without a Labelme file")
    else:
        data_set = DataSet(root.name, ())
    return replace(data_set, problems=(*problems, *data_set.problems))
