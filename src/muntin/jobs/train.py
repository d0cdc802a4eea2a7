"""Labelled pictures in; a model file, its learning curve and a report out."""

from __future__ import annotations

import importlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from muntin.cores import usable_cores
from muntin.errors import ModelError, UsageError
from muntin.export.html import data_address, render
from muntin.io.atomic import write_atomically
from muntin.io.folders import held, require_folder
from muntin.io.labels.check import CheckedSet, check
from muntin.io.labels.dataset import Problem
from muntin.io.labels.files import files_under
from muntin.io.labels.mapping import parse_mapping
from muntin.io.labels.reading import read_data_sets
from muntin.io.labels.splits import PARTS, Split, select, write_split
from muntin.io.labels.statistics import Statistics, statistics_of
from muntin.io.tables import write_table
from muntin.jobs.labelled_sets import digest_of, left_out, problems_of, refuse_bad_files, split_of
from muntin.progress import Report, silent
from muntin.segment.model_file import SUFFIX, ModelFile, locate, read_model, write_model
from muntin.train.roofs import read_roofs

# Checking a data set needs no torch, so what does is imported where it is used.
if TYPE_CHECKING:
    from muntin.train.checkpoint import Check
    from muntin.train.fit import Schedule
    from muntin.train.task import Task

OWN_TRAINERS = {
    "cascade": ("muntin.train.soft_cascade", "train_soft_cascade", ()),
    "cascade-unet": ("muntin.train.cascade_unet", "train_cascade_unet", ("edge_weights", "width")),
}
"""Methods that are more than one ``fit``: their module, their function and its own options."""

_RUN_FILES = ("checkpoint.pt", "curve.csv", "report.html")
_OWN_OPTIONS = {"footprints": ("resolution_m", "bands")} | {
    network: options for network, (_, _, options) in OWN_TRAINERS.items()
}


@dataclass(frozen=True, kw_only=True)
class Training:
    """The options of ``muntin train``.

    Attributes:
        source: The model to adapt.
        teacher: A model whose answers the network learns besides the labels.
        roofs: A JSON file of roofs that the labels call wall.
        schedule: Fields of ``Schedule`` that differ from its defaults.
        own: Options that only one task or network takes.
    """

    task: str = "facade"
    network: str | None = None
    source: str | None = None
    teacher: str | None = None
    classes: str | None = None
    roofs: Path | None = None
    split: str | None = None
    fold: str | None = None
    skip_bad: bool = False
    pretrained: bool = True
    tune_backbone: bool = False
    size_px: int | None = None
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    schedule: Mapping[str, Any] = field(default_factory=dict)
    own: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """What a run or a check found and wrote. ``best`` is the check whose weights were kept."""

    report_file: Path
    statistics: Sequence[Statistics] = ()
    problems: Sequence[Problem] = ()
    split: Split = field(default_factory=dict)
    model: Path | None = None
    curve: Sequence[Check] = ()
    best: Check | None = None


def check_labels(
    paths: Sequence[Path], output: Path, options: Training, report: Report = silent
) -> Outcome:
    """Check, describe and split facade data sets, without training."""
    if options.task != "facade":
        raise UsageError("--check is for facade labels.")
    folder, model = _places(output)
    sets = _checked_sets(paths, options, report)
    outcome = _described(sets, folder / "check.html", options)
    # A trained model's split says what it may be tested on, and must stay.
    _write_report(outcome, options, keeps_split=model.exists())
    return outcome


def train(
    paths: Sequence[Path], output: Path, options: Training, report: Report = silent
) -> Outcome:
    """Train into the folder ``output``, or go on with the run that is there."""
    folder, model_path = _places(output)
    source, teacher = (
        _given(name, options, model_path) for name in (options.source, options.teacher)
    )
    run = _Run(options, _network(options, source), source, teacher, folder, report)
    run.schedule(0)  # A wrong device should not wait for the labels to be read.
    with held(folder, report):
        model, outcome = _TASKS[options.task](paths, run)
        write_model(model_path, model)
        _write_report(outcome, options, network=run.network)
    return replace(outcome, model=model_path)


@dataclass(frozen=True)
class _Run:
    options: Training
    network: str
    source: ModelFile | None
    teacher: ModelFile | None
    folder: Path
    report: Report

    def schedule(self, pictures: int, **defaults: Any) -> Schedule:
        from muntin.train.fit import Schedule
        from muntin.train.run import adapting_schedule, choose_device

        options = self.options
        if "steps" in options.schedule:
            defaults["core_minutes"] = None
        return replace(
            adapting_schedule(pictures) if self.source else Schedule(),
            tune_backbone=options.tune_backbone,
            seed=options.seed,
            device=choose_device(options.device),
            threads=options.threads or usable_cores(),
            **defaults | dict(options.schedule),
        )

    def fit(
        self, task: Task, inputs: str, outcome: Outcome, **defaults: Any
    ) -> tuple[ModelFile, Outcome]:
        from muntin.train.checkpoint import best_of
        from muntin.train.run import train_model

        model, curve = train_model(
            task,
            self.schedule(len(task.training), **defaults),
            self.folder,
            self.report,
            source=self.source,
            pretrained=self.options.pretrained,
            inputs=inputs,
        )
        return model, replace(outcome, curve=curve, best=best_of(curve))


def _train_facades(paths: Sequence[Path], run: _Run) -> tuple[ModelFile, Outcome]:
    from muntin.train.distil import DistilledTask
    from muntin.train.fit import WORK_FOLDER
    from muntin.train.run import calibrated, facade_manifest, facade_task

    manifest = run.source.manifest if run.source else None
    if not manifest and run.network not in OWN_TRAINERS:
        manifest = facade_manifest(run.network, run.options.size_px)
    roofs = read_roofs(run.options.roofs) if run.options.roofs else {}
    checked = _checked_sets(paths, run.options, run.report)
    if roofs and not any(name in roofs for each in checked for name in each.facts):
        raise UsageError(f"{run.options.roofs} names none of the labelled photos.")
    if not run.options.skip_bad:
        refuse_bad_files(checked, "Mend them, or leave them out with --skip-bad.")
    outcome = _described(checked, run.folder / "report.html", run.options)
    sets = [select(each.data_set, outcome.split, "train", "validation") for each in checked]
    if not manifest:
        module, name, _ = OWN_TRAINERS[run.network]
        trainer = getattr(importlib.import_module(module), name)
        return trainer(sets, run.schedule(0), run.folder, run.report, **run.options.own), outcome
    task = facade_task(sets, manifest, outcome.split, is_adapting=bool(run.source), roofs=roofs)
    inputs = digest_of(checked, roofs)
    if run.teacher:
        taught = DistilledTask(task, run.teacher, run.folder / WORK_FOLDER / inputs[:16])
        model, outcome = run.fit(taught, inputs + run.teacher.sha256, outcome)
    else:
        model, outcome = run.fit(task, inputs, outcome)
    if not run.source or run.options.tune_backbone:
        run.report("Calibrating confidences", 0)
        validation = [select(each, outcome.split, "validation") for each in sets]
        model = calibrated(model, validation, run.schedule(0).threads)
        run.report("Calibrating confidences", 1)
    return model, outcome


def _train_footprints(paths: Sequence[Path], run: _Run) -> tuple[ModelFile, Outcome]:
    from muntin.jobs.train_footprints import calibrated, footprint_task

    manifest = run.source.manifest if run.source else None
    task = footprint_task(paths, run.network, manifest, run.report, **run.options.own)
    outcome = Outcome(run.folder / "report.html")
    model, outcome = run.fit(task, _stamps(paths), outcome, views=1)
    return calibrated(model, task, run.report), outcome


_TASKS = {"facade": _train_facades, "footprints": _train_footprints}


def _places(output: Path) -> tuple[Path, Path]:
    """The run's folder, and the model file."""
    is_model = output.suffix.lower() == SUFFIX
    folder = output.with_suffix(".run") if is_model else output
    require_folder(folder)
    return folder, output if is_model else folder / f"model{SUFFIX}"


def _given(name: str | None, options: Training, model_path: Path) -> ModelFile | None:
    if name is None:
        return None
    path = locate(name, options.task)
    if path.resolve() == model_path.resolve():
        raise UsageError(f"The new model would replace {path}. Give another --output.")
    model = read_model(path)
    if model.manifest.task != options.task:
        raise ModelError(f"{path.name} is a model for --task {model.manifest.task}.")
    if model.manifest.network in OWN_TRAINERS:
        raise ModelError(f"{path.name} is no single network: it can neither teach nor be adapted.")
    return model


def _network(options: Training, source: ModelFile | None) -> str:
    """The network's name, once the options are seen to agree."""
    network = source.manifest.network if source else (options.network or "muntin").lower()
    if source and (options.size_px or (options.network or network).lower() != network):
        raise UsageError(f"--from keeps the model's network, {network}, and its size.")
    if (options.teacher or options.roofs) and (network in OWN_TRAINERS or options.task != "facade"):
        raise UsageError("--teacher and --roofs are only for facade models of a single network.")
    if options.tune_backbone and network != "muntin":
        raise UsageError(f"--tune-backbone is only for muntin; all of {network} trains anyway.")
    for name in options.own:
        owner = next(key for key, names in _OWN_OPTIONS.items() if name in names)
        if owner not in (options.task, network):
            raise UsageError(f"--{name.replace('_', '-')} is only for {owner}.")
    for_facades = (options.classes, options.split, options.fold, options.size_px, options.skip_bad)
    if options.task != "facade" and any(for_facades):
        raise UsageError("--classes, --split, --fold, --size and --skip-bad are only for facades.")
    return network


def _stamps(paths: Sequence[Path]) -> str:
    """Changes when a file under ``paths`` does, but for what a run itself writes."""
    files = [f for path in paths for f in (files_under(path) if path.is_dir() else [path])]
    inputs = [file for file in files if file.suffix != SUFFIX and file.name not in _RUN_FILES]
    return repr([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in inputs])


def _checked_sets(paths: Sequence[Path], options: Training, report: Report) -> list[CheckedSet]:
    sets = read_data_sets(paths, parse_mapping(options.classes))
    return [check(each, report, threads=options.threads or usable_cores()) for each in sets]


def _described(sets: Sequence[CheckedSet], report_file: Path, options: Training) -> Outcome:
    statistics = [statistics_of(each) for each in sets if each.facts]
    split = split_of(sets, options.split, options.fold, options.seed)
    return Outcome(report_file, statistics, left_out(sets, split) + problems_of(sets), split)


def _write_report(
    outcome: Outcome, options: Training, *, network: str = "", keeps_split: bool = False
) -> None:
    folder, picture = outcome.report_file.parent, None
    is_input = (folder / "split.csv").resolve() == Path(options.split or "").resolve()
    if outcome.split and not keeps_split and not is_input:
        write_split(folder / "split.csv", outcome.split)
    if outcome.statistics:
        content = {"format_version": 1, "data_sets": [asdict(s) for s in outcome.statistics]}
        write_atomically(folder / "statistics.json", json.dumps(content, indent=2))
    if outcome.curve:
        from muntin.train.curves import draw_curve

        rows = [asdict(each) for each in outcome.curve]
        write_table(folder / "curve.csv", list(rows[0]), rows)
        picture = data_address(draw_curve(outcome.curve), "image/svg+xml")
    sizes = Counter((name, part) for (name, _), part in outcome.split.items())
    values = {"network": network, "curve": picture, "sizes": sizes, "parts": PARTS}
    write_atomically(outcome.report_file, render("training.html", outcome=outcome, **values))
