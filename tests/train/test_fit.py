from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from muntin.classes import DOOR, NAMES, WALL, WINDOW
from muntin.errors import InputError, UsageError
from muntin.io.labels.reading import read_data_set
from muntin.segment.manifest import Manifest
from muntin.train.batches import Batch
from muntin.train.facade_task import FacadeTask
from muntin.train.fit import Schedule, fit
from muntin.train.loss import segmentation_loss
from muntin.train.run import facade_manifest, facade_task
from muntin.train.task import Example
from muntin.train.views import View
from tests.labelled import box, facade, photo_of, write_labelme, write_mask_set

SCHEDULE = Schedule(steps=40, batch=2, crop=70, rate=0.05, checks=4)


class Colours:
    """A task that a pixel's colour solves."""

    manifest = Manifest(task="facade", network="tiny", classes=NAMES)
    scored_classes = (WINDOW, DOOR)
    unlabelled_weight = 0.0
    training, validation = ("0", "1", "2"), ("4",)

    def view(self, name, number):
        mask = facade(int(name))
        flags = np.zeros((*mask.shape, 0), np.uint8)
        return Example(photo_of(mask), np.uint16(1) << mask, flags)

    def score(self, logits, example):
        return float((1 << logits.argmax(axis=0) == example.allowed).mean())


def tiny():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 8, 1), nn.ReLU(), nn.Dropout2d(0.05), nn.Conv2d(8, 6, 1))


def test_it_learns(tmp_path):
    curve = fit(tiny(), Colours(), SCHEDULE, tmp_path)
    assert [check.step for check in curve] == [10, 20, 30, 40]
    assert curve[-1].loss < curve[0].loss / 2 and curve[-1].score > 0.8


def test_a_broken_off_run_ends_as_an_unbroken_one(tmp_path):
    def stop(stage, share):
        if stage == "Training" and share > 0.6:
            raise KeyboardInterrupt

    whole, resumed, shares = tiny(), tiny(), []
    fit(whole, Colours(), SCHEDULE, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        fit(tiny(), Colours(), SCHEDULE, tmp_path, stop)
    fit(resumed, Colours(), SCHEDULE, tmp_path, lambda *told: shares.append(told))
    assert min(share for stage, share in shares if stage == "Training") == 21 / 40
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_it_stops_early_and_keeps_the_best_weights(tmp_path):
    task, scores, network = Colours(), iter([0.9, 0.5, 0.4]), tiny()
    task.score = lambda *_: next(scores)
    curve = fit(network, task, replace(SCHEDULE, patience=2), tmp_path, keep_start=True)
    assert [check.step for check in curve] == [0, 10, 20]
    torch.testing.assert_close(network.state_dict(), tiny().state_dict())


def test_another_runs_checkpoint_is_refused(tmp_path):
    fit(tiny(), Colours(), replace(SCHEDULE, steps=1), tmp_path, inputs="old labels")
    with pytest.raises(UsageError, match="other pictures, labels or settings"):
        fit(tiny(), Colours(), SCHEDULE, tmp_path, inputs="new labels")
    (tmp_path / "checkpoint.pt").write_text("damaged")
    with pytest.raises(InputError, match="no checkpoint"):
        fit(tiny(), Colours(), SCHEDULE, tmp_path)


def test_a_view_on_disk_is_the_same(tmp_path):
    example = Colours().view("0", 0)
    view = View(example, None)
    view.move_to(tmp_path)
    assert all(map(np.array_equal, vars(view.example).values(), vars(example).values()))


def test_the_loss_takes_only_what_labels_say():
    def loss(allowed, window=0.0):
        logits = torch.zeros(1, 6, 4, 4)
        logits[:, WINDOW] = window
        logits.requires_grad_()
        labels = torch.full((1, 4, 4), allowed, dtype=torch.int32)
        batch = Batch([], labels, torch.zeros(1, 0, 4, 4), torch.ones(1, 1, 1))
        value = segmentation_loss(logits, batch, Colours())
        value.backward()
        return value.item(), logits.grad[0, :, 0, 0]

    assert loss(1 << WINDOW, window=30)[0] == pytest.approx(0, abs=1e-3)
    alone, either = loss(1 << WINDOW)[1], loss(1 << WINDOW | 1 << DOOR)[1]
    assert alone[WINDOW] < 0 < alone[DOOR]
    assert either[WINDOW] < 0 and either[DOOR] < either[0]
    assert not loss(0)[1].any()


def test_a_class_that_no_set_has_is_never_a_right_answer(tmp_path):
    data_set = read_data_set(write_mask_set(tmp_path, 1))
    name, manifest = f"{data_set.name}/house0", facade_manifest("mobile", 96)
    split = {(data_set.name, "house0"): "train"}
    new = facade_task([data_set], manifest, split)
    adapted = facade_task([data_set], manifest, split, is_adapting=True)
    assert new.training == [name]
    assert not (new.view(name, 0).allowed & 2).any() and (adapted.view(name, 0).allowed & 2).any()


def test_a_large_photos_labels_stay_in_place(tmp_path):
    shapes = [box("wall", 0, 0, 600, 600), box("window", 150, 300, 300, 450)]
    data_set = read_data_set(write_labelme(tmp_path / "a.json", shapes, size=(600, 600)))
    task = facade_task([data_set], facade_manifest("mobile", 96), {(data_set.name, "a"): "train"})
    example = task.view(task.training[0], 0)
    expected = np.zeros((96, 96), bool)
    expected[48:72, 24:48] = True
    assert np.array_equal(example.allowed == 1 << WINDOW, expected)
    assert example.flags[48, 30, task.manifest.flags.index("edge")] == 1


def test_a_roof_is_no_wall_and_its_windows_are_not_the_facades(tmp_path):
    data_set = read_data_set(write_mask_set(tmp_path, 1))
    manifest, name = facade_manifest("mobile", 128), f"{data_set.name}/house0"
    top_half = {"house0": [[(0, 0), (1000, 0), (1000, 500), (0, 500)]]}
    plain, roofed = (FacadeTask([data_set], manifest, r).view(name, 0) for r in ({}, top_half))
    above, below = np.s_[: len(plain.allowed) // 2 - 1], np.s_[len(plain.allowed) // 2 + 1 :]
    is_wall = plain.allowed[above] & (1 << WALL) > 0
    assert is_wall.any() and (plain.allowed[above] & (1 << WINDOW)).any()
    assert np.array_equal(roofed.allowed[above], np.where(is_wall, 1, plain.allowed[above]))
    assert not roofed.flags[above][..., manifest.flags.index("subject")].any()
    assert np.array_equal(roofed.allowed[below], plain.allowed[below])
