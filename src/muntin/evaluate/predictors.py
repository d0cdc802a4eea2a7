"""Where predictions come from: a model, or a folder of masks."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from muntin.errors import InputError
from muntin.evaluate.picture import Prediction
from muntin.io import masks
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


def folder_predictor(folder: Path, scheme: Scheme | None = None) -> Predictor:
    """Masks named after their pictures: ``a.png``, ``a_pred.png`` or ``a.mask.png`` for ``a``."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    by_name: dict[str, set[Path]] = defaultdict(set)
    for file in files_under(folder):
        if file.suffix.lower() in masks.SUFFIXES:
            for name in (mask_name(folder, file), mask_name(file.parent, file), file.stem):
                by_name[name.casefold()].add(file)

    def predict(entry: Entry) -> Prediction:
        names = (entry.name, entry.photo.name, entry.name.rpartition("/")[2])
        found = next((by_name[n] for n in map(str.casefold, names) if n in by_name), set())
        if len(found) != 1:
            listed = f": {', '.join(sorted(map(str, found)))}" if found else ""
            raise InputError(f"{folder} has {len(found) or 'no'} masks for {entry.name}{listed}.")
        return Prediction(masks.read_mask(next(iter(found)), scheme))

    return predict
