"""Convert stored results to other formats."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from muntin.errors import InputError, OutputError, UsageError
from muntin.export import labelme
from muntin.export.formats import FORMATS, Format
from muntin.io.atomic import write_atomically
from muntin.io.folders import held
from muntin.io.results import read_result
from muntin.jobs.buildings import Buildings
from muntin.jobs.corrections import holds_other_work, labelme_content, store_corrections
from muntin.jobs.places import with_ending
from muntin.jobs.stored import stored_results, unique_name
from muntin.progress import Report, silent
from muntin.records.envelope import envelope_of
from muntin.records.result import Result

_LABELME = FORMATS["labelme"]


@dataclass(frozen=True)
class ExportOptions:
    """What to write.

    Attributes:
        merge: One file for all results, in the formats that can hold many.
        photos: The folder that the results' ``file`` names start from, for Labelme.
        depth_m: Closes buildings of which only the front, or front and back, are known.
    """

    formats: Sequence[Format]
    merge: bool = False
    photos: Path | None = None
    depth_m: float | None = None


@dataclass
class ExportSummary:
    """What was done. ``problems`` are files that could not be read or made."""

    results: int = 0
    files: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add(self, other: "ExportSummary") -> None:
        """Count in what was done for another result."""
        self.results += other.results
        self.files += other.files
        self.notes += other.notes
        self.problems += other.problems


def export_results(
    inputs: Sequence[Path], output: Path, options: ExportOptions, report: Report = silent
) -> ExportSummary:
    """Export result files, folders of them, and corrected Labelme files that are named."""
    if options.photos and not options.photos.is_dir():
        raise UsageError(f"--photos: {options.photos} is not a folder.")
    if options.depth_m is not None and not 0 < options.depth_m < float("inf"):
        raise UsageError("--depth-m must be a length above 0.")
    with held(output, report):
        return _export(inputs, output, options, report)


def _export(
    inputs: Sequence[Path], output: Path, options: ExportOptions, report: Report
) -> ExportSummary:
    summary = ExportSummary()
    edited, others = _store_corrections(inputs, output, summary)
    merged = [each for each in options.formats if options.merge and each.holds == "results"]
    single = [each for each in options.formats if each not in merged]
    buildings = Buildings(options.formats, options.depth_m)
    named = {path.resolve() for path in inputs}
    taken: set[str] = set()
    paths = []
    folders = [given for given in others if given.is_dir()]
    for path, result in stored_results([*edited, *others], summary.problems, report):
        top = output if path in edited else next(filter(path.is_relative_to, folders), path.parent)
        stem = output / unique_name(path.relative_to(top).with_suffix("").as_posix(), taken)
        photo = options.photos and options.photos / result.file
        summary.add(
            write_exports(result, stem, single, photo=photo, depth_m=options.depth_m, inputs=named)
        )
        review = path.with_suffix(_LABELME.suffix)
        if _LABELME not in single and holds_other_work(review, result):
            summary.notes.append(f"To use the corrections in {review}, name that file.")
        buildings.add(path, result)
        paths.append(path)
    if not (paths or summary.problems):
        raise InputError("Found no result. Run muntin facade or muntin regularize first.")
    for each in merged if paths else ():
        target = output / f"{unique_name('all', set(taken))}{each.suffix}"
        write_atomically(target, each.of_results(map(read_result, paths)))
        summary.files += 1
    # One result or a few corrections must not replace what was made of a whole batch.
    is_batch = len(others) > 1 or any(path.is_dir() for path in others)
    summary.notes += buildings.write(output, replace=is_batch)
    summary.files += buildings.files
    return summary


def _store_corrections(
    inputs: Sequence[Path], output: Path, summary: ExportSummary
) -> tuple[dict[Path, None], list[Path]]:
    """The results made from Labelme files, in order, and the other inputs."""
    edited: dict[Path, None] = {}
    others = []
    for path in inputs:
        content = labelme_content(path) if path.is_file() else None
        if content is None:
            others.append(path)
            continue
        try:
            edited[store_corrections(path, content, output, summary.notes)] = None
            summary.files += 1
        except InputError as error:
            summary.problems.append(str(error))
    return edited, others


def write_exports(
    result: Result,
    stem: Path,
    formats: Sequence[Format],
    *,
    photo: Path | None = None,
    depth_m: float | None = None,
    inputs: Collection[Path] = (),
) -> ExportSummary:
    """Write ``<stem><suffix>`` in each format, but never over one of the resolved ``inputs``."""
    summary = ExportSummary(results=1)
    envelope = None
    if models := [each.name for each in formats if each.needs_scale]:
        try:
            envelope = envelope_of([result], depth_m=depth_m)
            if result.main.building_id is None:
                summary.notes.append(f"{result.file}: {'; '.join(envelope.notes)}.")
        except InputError as error:
            # A photo without a facade or a trusted plane is no failure, here as elsewhere.
            messages = summary.problems if result.status == "ok" else summary.notes
            messages.append(f"{result.file} as {', '.join(models)}: {error}.")
    for each in formats:
        target = with_ending(stem, each.suffix)
        try:
            if inputs and target.resolve() in inputs:
                raise InputError(f"{target} is an input, so it was left as it is.")
            if each is _LABELME:
                content = _labelme_bytes(result, target, photo)
            elif not each.needs_scale:
                content = each.to_bytes(result)
            elif envelope:
                content = each.of_building(envelope)
            else:
                continue
            write_atomically(target, content)
            summary.files += 1
        except (InputError, OutputError) as error:
            summary.problems.append(str(error))
    return summary


def _labelme_bytes(result: Result, target: Path, photo: Path | None) -> bytes:
    if holds_other_work(target, result):
        raise InputError(
            f"{target} holds corrections, so it was left as it is. "
            "Give that file to muntin export to take them in, or delete it."
        )
    if photo is None:
        return labelme.to_bytes(result)
    photo, folder = photo.resolve(), target.resolve().parent
    way = Path(os.path.relpath(photo, folder)) if photo.drive == folder.drive else photo
    return labelme.to_bytes(result, way.as_posix())
