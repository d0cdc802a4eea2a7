"""A loss that takes from each data set only what it really says."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from muntin.train.batches import Batch
from muntin.train.precision import answer, lowered
from muntin.train.task import UNKNOWN, Task

# Where a label may hide one of these, it earns less than the label itself. With full credit,
# every window of a set without doors could be called a door.
_OFTEN_HIDDEN = ("door", "plant")
_HINT_WEIGHT = 3


def loss_of(network: nn.Module, batch: Batch, task: Task) -> Tensor:
    """How wrong a network is. A batch with hints is for a ``Pupil``."""
    if batch.hints is None:
        return segmentation_loss(answer(network, batch.inputs), batch, task)
    from muntin.train.networks.pupil import Pupil  # It needs timm, which takes seconds to load.

    assert isinstance(network, Pupil)
    with lowered(batch.hints.device.type):
        logits, guess = network.with_guess(*batch.inputs)
    misfit = ((guess.float() - batch.hints.nan_to_num()).square() * ~batch.hints.isnan()).mean()
    return segmentation_loss(logits.float(), batch, task) + _HINT_WEIGHT * misfit


def segmentation_loss(logits: Tensor, batch: Batch, task: Task) -> Tensor:
    """Cross-entropy of each pixel's allowed classes and of its flags, and a soft IoU."""
    allowed, flags = batch.allowed, batch.flags
    if logits.shape[2:] != allowed.shape[1:]:
        logits = functional.interpolate(logits, allowed.shape[1:], mode="bilinear")
    logits = logits.contiguous()
    count = len(task.manifest.classes)
    chances = logits[:, :count].softmax(dim=1)
    is_labelled = (allowed > 0).float()
    bits = 1 << torch.arange(count, device=allowed.device, dtype=allowed.dtype).view(1, -1, 1, 1)
    is_right = ((allowed.clamp(min=1)[:, None] & bits) > 0).float()
    is_hidden = torch.tensor([name in _OFTEN_HIDDEN for name in task.manifest.classes]).to(bits)
    is_shared = ((allowed & (allowed - 1)) > 0)[:, None]
    right = (chances * is_right * (1 - 0.4 * (is_shared * is_hidden.view_as(bits)))).sum(dim=1)
    weights = (is_labelled + task.unlabelled_weight * (1 - is_labelled)) * batch.emphasis
    loss = -(weights * (right + 1e-6).log()).mean()

    scored = list(task.scored_classes)
    unscored = sum(1 << each for each in range(count) if each not in scored)
    is_true = is_labelled * ((allowed & unscored) == 0)
    wrong = (chances[:, scored] * (1 - is_right[:, scored])).sum(dim=1) * is_labelled
    slack = 0.01 * right[0].numel()
    hits = (right * is_true).sum(dim=(1, 2)) + slack
    loss = loss + 1 - (hits / ((is_true + wrong).sum(dim=(1, 2)) + slack)).mean()

    if flags.shape[1]:
        known = (flags != UNKNOWN) * batch.emphasis[:, None]
        loss = loss + functional.binary_cross_entropy_with_logits(
            logits[:, count:], (flags == 1).float(), weight=known
        )
    return loss
