"""The training loop: seeded, resumable, and keeping the weights that validate best."""

import itertools
import math
import shutil
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from muntin.cores import in_order
from muntin.errors import InputError, UsageError
from muntin.progress import Report, silent
from muntin.segment.backbone import CHANGES
from muntin.segment.runtime import Tokenizer
from muntin.train.batches import Batch, crop_batch, inputs_of
from muntin.train.checkpoint import CHECKPOINT, Check, Checkpoint
from muntin.train.export import tensors_of
from muntin.train.loss import loss_of
from muntin.train.muon import Muon
from muntin.train.precision import answer
from muntin.train.task import Task
from muntin.train.views import View, Views

WORK_FOLDER = ".views"
"""Below a run's folder; removed when the run is finished."""

_HIGHEST_CHANGE_RATE = 8e-5  # At a few times this, a backbone forgets more than it learns.
_FRESH_VIEWS_KEPT = 96
_STORED_VIEWS_IN_MEMORY = 400  # About 1 GB.


@dataclass(frozen=True)
class Schedule:
    """How long and how to train. The rate falls to 0 at ``steps``, or ``core_minutes`` if set."""

    steps: int = 6000
    core_minutes: float | None = None
    batch: int = 8
    crop: int = 224
    rate: float = 3e-3
    views: int = 3
    """Views of each picture that a frozen backbone sees. Other networks get ever new ones."""
    tune_backbone: bool = False
    """Train the changes to a backbone too, on ever new views."""
    checks: int = 12
    patience: int | None = None
    """Stop after this many checks without a better validation score."""
    seed: int = 0
    threads: int = 1
    device: str = "cpu"

    def share_done(self, step: int, core_minutes: float) -> float:
        """How much of the schedule these have used up."""
        return core_minutes / self.core_minutes if self.core_minutes else step / self.steps


def fit(
    network: nn.Module,
    task: Task,
    schedule: Schedule,
    folder: Path,
    report: Report = silent,
    *,
    inputs: str = "",
    keep_start: bool = False,
) -> list[Check]:
    """Train ``network`` in place, going on from ``folder``'s checkpoint if there is one.

    Args:
        inputs: A digest of whatever else must be the same for a checkpoint to be of use.
        keep_start: The weights that the network comes with compete too, as step 0.
    """
    if not task.training:
        raise InputError("There are no pictures to train on.")
    torch.set_num_threads(schedule.threads)
    device = torch.device(schedule.device)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    identity = repr((task.manifest, sorted(task.training), schedule.seed, schedule.batch)) + inputs
    optimizers = _optimizers(network, schedule.rate)
    run = Checkpoint(folder / CHECKPOINT, identity, network, optimizers)

    def is_finished() -> bool:
        return schedule.share_done(*run.spent) >= 1 or _is_stale(run.curve, schedule.patience)

    work = folder / WORK_FOLDER
    if not is_finished():
        frozen = None if schedule.tune_backbone else task.manifest.backbone
        tokenizer = Tokenizer(frozen, tensors_of(network), 1) if frozen else None
        tokens = work / f"tokens-{zlib.crc32(identity.encode()):x}"
        views = Views(task, tokenizer, tokens, schedule.threads)
        held_out, stored = _prepare(views, task, schedule.views if frozen else 0, work, report)
        if keep_start and not run.curve:
            run.add(Check(0, 0.0, None, validate(network, task, held_out, device)))
        while not is_finished():
            rng = np.random.default_rng([schedule.seed, run.spent[0]])
            pools = itertools.repeat(stored) if stored else _fresh_pools(views, task, rng)
            with _without_denormals():
                step, minutes, loss = _train_to_check(run, task, schedule, pools, rng, report)
                score = validate(network, task, held_out, device)
            run.add(Check(step, minutes, loss, score))
            validation = "" if score is None else f", validation {score:.4f}"
            report(f"Step {step}: loss {loss:.4f}{validation}", 1)
    shutil.rmtree(work, ignore_errors=True)
    network.load_state_dict(run.best)
    network.cpu().eval()
    return run.curve


def _train_to_check(
    run: Checkpoint,
    task: Task,
    schedule: Schedule,
    pools: Iterator[list[View]],
    rng: np.random.Generator,
    report: Report,
) -> tuple[int, float, float]:
    """The step and the core minutes that were reached, and the mean loss on the way."""
    torch.manual_seed(int(rng.integers(2**31)))
    network, device = run.network.train(), torch.device(schedule.device)
    step, minutes = run.spent
    done = schedule.share_done(step, minutes)
    next_check = (int(done * schedule.checks + 1e-9) + 1) / schedule.checks

    def draw_batch(_: int) -> Batch:
        pool = next(pools)
        chosen = [pool[index] for index in rng.integers(len(pool), size=schedule.batch)]
        return crop_batch(chosen, schedule.crop, task.manifest, rng, device)

    # One thread reads ahead, so that the network never waits for the disk.
    losses, batches = [], in_order(draw_batch, itertools.count(), 1)
    while done < min(next_check - 1e-12, 1):
        started, batch = time.process_time(), next(batches)
        loss = loss_of(network, batch, task)
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise UsageError(f"Training diverged at step {step}. Try a lower --rate.")
        network.zero_grad()
        torch.autograd.backward(loss)
        warmth = max((step + 1) / 30, done / 0.2)  # Short runs warm up sooner.
        for optimizer in run.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * min(warmth, 1, (1 - done) / 0.7)
            optimizer.step()
        step, minutes = step + 1, minutes + (time.process_time() - started) / 60
        done = schedule.share_done(step, minutes)
        report("Training", min(done, 1))
    return step, minutes, float(np.mean(losses))


@contextmanager
def _without_denormals() -> Iterator[None]:
    """They slow a CPU down severalfold. Other libraries expect them back afterwards."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@torch.no_grad()
def validate(
    network: nn.Module, task: Task, views: Sequence[View], device: torch.device
) -> float | None:
    """The task's mean score on whole views."""
    network.eval()
    scores = []
    for view in views:
        logits = answer(network, inputs_of(view, task.manifest, device))
        logits = functional.interpolate(logits, view.example.allowed.shape, mode="bilinear")
        scores.append(task.score(logits[0].cpu().numpy(), view.example))
    known = [score for score in scores if score is not None]
    return float(np.mean(known)) if known else None


def _optimizers(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for hidden kernels; AdamW for the rest, and more gently for what is pretrained."""
    kernels, encoder, changes, rest = [], [], [], []
    for name, parameter in network.named_parameters():
        if "encoder." in name:
            encoder.append(parameter)
        elif name.startswith(CHANGES):
            changes.append(parameter)
        elif parameter.ndim == 4 and parameter.shape[1] > 1 and "head" not in name:
            kernels.append(parameter)
        else:
            rest.append(parameter)
    change_rate = min(rate / 10, _HIGHEST_CHANGE_RATE)
    hidden = [{"params": kernels, "lr": rate}, {"params": changes, "lr": change_rate}]
    others = [{"params": encoder, "lr": rate / 4}, {"params": rest, "lr": rate}]
    optimizers = [Muon(hidden, rate, 0.15), torch.optim.AdamW(others, fused=True)]
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["peak_lr"] = group["lr"]
    return optimizers


def _prepare(
    views: Views, task: Task, stored: int, folder: Path, report: Report
) -> tuple[list[View], list[View]]:
    """The validation views, and ``stored`` views of each training picture."""
    wanted = [(name, 0) for name in task.validation]
    wanted += [(name, number) for number in range(stored) for name in task.training]
    numbers = itertools.count(1)

    def keep(view: View) -> None:
        if (number := next(numbers)) > _STORED_VIEWS_IN_MEMORY:
            view.move_to(folder / str(number))
        report("Reading pictures", number / len(wanted))

    made = views.make_all(wanted, keep)
    return made[: len(task.validation)], made[len(task.validation) :]


def _fresh_pools(views: Views, task: Task, rng: np.random.Generator) -> Iterator[list[View]]:
    """The latest views. Each step adds two, so that a view's cost is shared by a few crops."""
    pool: list[View] = []
    while True:
        picks = rng.integers((len(task.training), 1000), size=(2 if pool else 8, 2))
        pool += views.make_all([(task.training[index], int(number)) for index, number in picks])
        pool = pool[-_FRESH_VIEWS_KEPT:]
        yield pool


def _is_stale(curve: Sequence[Check], patience: int | None) -> bool:
    scores = [check.score for check in curve if check.score is not None]
    return bool(patience and scores and len(scores) - 1 - int(np.argmax(scores)) >= patience)
