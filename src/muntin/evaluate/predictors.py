"""Where predictions come from: a model, or a folder of masks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from muntin.errors import InputError
from muntin.evaluate.picture import Prediction
from muntin.io import masks
from muntin.io.labels.codings import mask_reader
from muntin.io.labels.dataset import Entry
from muntin.io.labels.files import files_under
from muntin.io.labels.mask_folders import mask_name
from muntin.io.photos import read_photo
from muntin.io.schemes import Scheme

Predictor = Callable[[Entry], Prediction]


def model_predictor(model: str | Path, *, raw: bool = False, threads: int = 1) -> Predictor:
    """The mask that ``muntin facade`` writes; if ``raw``, the one before shapes are fitted."""
    # Scoring masks should not wait for ONNX Runtime and Numba to load.
    from muntin.facade.parse import parse_photo
    from muntin.facade.prediction import Canvas
    from muntin.facade.segmenter import load_segmenter

    segmenter = load_segmenter(model, threads)

    def predict(entry: Entry) -> Prediction:
        if raw:
            photo = read_photo(entry.photo, enough_pixels=2 * segmenter.manifest.working_pixels)
            size = photo.width, photo.height
            return Prediction(Canvas.of_photo(segmenter.predict(photo.pixels), size).classes())
        parsed = parse_photo(entry.photo, model=segmenter)
        return Prediction(parsed.mask, parsed.result.main)

    return predict


def folder_predictor(
    folder: Path, entries: Sequence[Entry], scheme: Scheme | None = None
) -> Predictor:
    """Masks named after their pictures: ``a.png``, ``a_pred.png`` or ``a.mask.png`` for ``a``."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    by_name: dict[str, set[Path]] = defaultdict(set)
    by_stem: dict[str, set[Path]] = defaultdict(set)
    files = [file for file in files_under(folder) if file.suffix.lower() in masks.SUFFIXES]
    for file in files:
        by_name[mask_name(folder, file).casefold()].add(file)
        for stem in (mask_name(file.parent, file), file.stem):
            by_stem[stem.casefold()].add(file)
    read = mask_reader(files, scheme, "--predicted-classes")
    namesakes = Counter(_without_folders(entry) for entry in entries)

    def predict(entry: Entry) -> Prediction:
        found, stem = by_name[entry.name.casefold()], _without_folders(entry)
        if not found and namesakes[stem] == 1:  # Else it could be another picture's mask.
            found = by_stem[entry.photo.name.casefold()] or by_stem[stem]
        if len(found) != 1:
            listed = f": {', '.join(sorted(map(str, found)))}" if found else ""
            raise InputError(f"{folder} has {len(found) or 'no'} masks for {entry.name}{listed}.")
        return Prediction(read(next(iter(found))))

    return predict


def _without_folders(entry: Entry) -> str:
    return entry.name.rpartition("/")[2].casefold()
