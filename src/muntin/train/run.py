"""From a task to a model file: build or load the network, fit it, export it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import nn

from muntin import classes
from muntin.errors import UsageError
from muntin.evaluate.calibration import calibrate
from muntin.facade.segmenter import NetworkSegmenter
from muntin.io.labels.dataset import DataSet, Entry, Labels
from muntin.io.labels.splits import Split, select
from muntin.progress import Report, silent
from muntin.segment.manifest import Manifest
from muntin.segment.model_file import ModelFile
from muntin.train.checkpoint import Check
from muntin.train.distil import DistilledTask
from muntin.train.export import to_model_file, to_network
from muntin.train.facade_targets import FLAGS
from muntin.train.facade_task import FacadeTask
from muntin.train.fit import Schedule, fit
from muntin.train.networks import build_network, manifest_for
from muntin.train.roofs import Roofs
from muntin.train.task import Task

_RANK = 32  # The changes take 5 MB.
_ADAPTING_RATE = 1e-3
_ADAPTING_STEPS_A_PICTURE = 15
_FEWEST_ADAPTING_STEPS = 200


def facade_manifest(network: str, side_px: int | None = None) -> Manifest:
    """Of a new facade model that sees photos with about ``side_px`` squared pixels."""
    size = {"working_pixels": side_px**2} if side_px else {}
    return manifest_for(network, task="facade", classes=classes.NAMES, flags=FLAGS, **size)


def facade_task(
    sets: Sequence[DataSet],
    manifest: Manifest,
    split: Split,
    *,
    is_adapting: bool = False,
    roofs: Roofs | None = None,
) -> FacadeTask:
    """The task of a split's training and validation pictures."""
    if not is_adapting:
        # Nothing would teach a class that all sets lack, and it would be right where it hides.
        taught = frozenset().union(*(data_set.classes for data_set in sets))
        sets = [
            replace(s, hides={k: tuple(c for c in v if c in taught) for k, v in s.hides.items()})
            for s in sets
        ]
    task = FacadeTask([_with_small_labels(each, manifest) for each in sets], manifest, roofs)
    task.training, task.validation = (
        [f"{s.name}/{entry.name}" for s in sets for entry in select(s, split, part).entries]
        for part in ("train", "validation")
    )
    return task


def _with_small_labels(data_set: DataSet, manifest: Manifest) -> DataSet:
    """A phone photo has fifty times the pixels of a view, and would take as much longer."""

    def read(entry: Entry) -> Labels:
        labels = entry.read_labels()
        is_large = labels.mask.size > 12 * manifest.working_pixels
        return labels.reduced(4 * manifest.working_pixels) if is_large else labels

    entries = [replace(entry, read_labels=partial(read, entry)) for entry in data_set.entries]
    return replace(data_set, entries=tuple(entries))


def adapting_schedule(pictures: int) -> Schedule:
    """A gentler and shorter schedule, for a network that already knows the task."""
    steps = max(_ADAPTING_STEPS_A_PICTURE * pictures, _FEWEST_ADAPTING_STEPS)
    return Schedule(steps=min(steps, Schedule.steps), rate=_ADAPTING_RATE, checks=4)


def choose_device(name: str) -> str:
    """``auto`` is an NVIDIA GPU if there is one, else the CPU."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise UsageError(f"There is no device '{name}' here. Try auto, cpu, cuda or mps.") from None
    return name


def train_model(
    task: Task,
    schedule: Schedule,
    folder: Path,
    report: Report = silent,
    *,
    source: ModelFile | None = None,
    pretrained: bool = True,
    inputs: str = "",
) -> tuple[ModelFile, list[Check]]:
    """The trained model and its learning curve. With ``source``, training starts from that."""
    torch.manual_seed(schedule.seed)
    manifest = _tunable(task.manifest) if schedule.tune_backbone else task.manifest
    if source:
        network = to_network(replace(source, manifest=manifest))
    else:
        network = build_network(manifest, pretrained=pretrained)
    settings = (schedule.rate, schedule.crop, schedule.views, schedule.tune_backbone, pretrained)
    inputs += repr((settings, source and source.sha256, sorted(task.validation)))
    learner = network
    if isinstance(task, DistilledTask) and task.hinter:
        learner, inputs = _as_pupil(network), f"{inputs} with hints"
    curve = fit(learner, task, schedule, folder, report, inputs=inputs, keep_start=bool(source))
    return to_model_file(network, manifest), curve


def _as_pupil(network: nn.Module) -> nn.Module:
    from muntin.train.networks.mobile import Mobile  # timm takes seconds to load.
    from muntin.train.networks.pupil import Pupil

    assert isinstance(network, Mobile)
    return Pupil(network)


def _tunable(manifest: Manifest) -> Manifest:
    assert manifest.backbone
    backbone = manifest.backbone.model_copy(update={"rank": manifest.backbone.rank or _RANK})
    return manifest.model_copy(update={"backbone": backbone})


def calibrated(model: ModelFile, validation: Sequence[DataSet], threads: int) -> ModelFile:
    """A facade model with confidences fitted to the validation photos, if they are enough."""
    fitted = calibrate(NetworkSegmenter(model, "the new model", threads), validation)
    update = {"calibration": model.manifest.calibration | fitted}
    return replace(model, manifest=model.manifest.model_copy(update=update))
