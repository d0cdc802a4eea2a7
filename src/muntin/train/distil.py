"""Teach a small network with a larger model's answers, and with its backbone's features."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from muntin.arrays import Scores
from muntin.errors import ModelError
from muntin.io.atomic import replacing
from muntin.segment.model import Model
from muntin.segment.model_file import ModelFile
from muntin.segment.sizing import resize, working_size
from muntin.train.facade_task import FacadeTask
from muntin.train.hints import Hinter
from muntin.train.task import UNKNOWN, Example
from muntin.train.viewpoint import Viewpoint

_PHOTO_DETAIL = 2  # Times the pupil's pixels, since some views zoom in.
_SHARE_OF_TRUE_LABELS = 0.4
_PICTURES_FOR_HINTS = 40


class DistilledTask:
    """A facade task whose labels a teacher completes, and more often than not replaces.

    The teacher's labels are free of slips and alike across data sets. It answers once for each
    picture, and the pupil sees that from ever new viewpoints.
    """

    def __init__(self, task: FacadeTask, teacher: ModelFile, folder: Path) -> None:
        outputs = (teacher.manifest.classes, teacher.manifest.flags)
        if outputs != (task.manifest.classes, task.manifest.flags):
            raise ModelError("A teacher must be a facade network with the usual outputs.")
        self.manifest, self.scored_classes = task.manifest, task.scored_classes
        self.unlabelled_weight = task.unlabelled_weight
        self.training: Sequence[str] = task.training
        self.validation: Sequence[str] = task.validation
        self._task, self._folder = task, folder
        self._teacher = Model(teacher, "the teacher", 1)
        self._teachers_task = task.for_model(teacher.manifest)
        self.hinter = None
        if teacher.manifest.backbone and self.manifest.network == "mobile" and self.training:
            sample = self.training[:: len(self.training) // _PICTURES_FOR_HINTS + 1]
            pictures = (self._teachers_task.view(name, 0).picture for name in sample)
            self.hinter = Hinter(self._teacher.inputs(each)["tokens"][0] for each in pictures)

    def score(self, logits: Scores, example: Example) -> float | None:
        """The task's own."""
        return self._task.score(logits, example)

    def view(self, name: str, number: int) -> Example:
        """A validation picture keeps its true labels."""
        if name in self.validation:
            return self._task.view(name, 0)
        lot = np.random.default_rng([number, zlib.crc32(name.encode())]).random()
        with np.load(self._lesson_file(name)) as lesson:
            photo, flags, hints = lesson["photo"], lesson["flags"], lesson.get("hints")
            allowed = lesson["truth" if lot < _SHARE_OF_TRUE_LABELS else "answers"]
        viewpoint = Viewpoint(name, number, photo.shape[1::-1], self.manifest)
        example = viewpoint.example(photo, allowed, flags)
        if hints is None:
            return example
        return replace(example, hints=viewpoint.hints(hints, example.allowed))

    def _lesson_file(self, name: str) -> Path:
        key = hashlib.sha256(f"{self._teacher.sha256} {name}".encode()).hexdigest()
        path = self._folder / f"{key[:32]}.npz"
        if not path.exists():
            with replacing(path) as draft:
                np.savez(draft, allow_pickle=False, **self._lesson(name))
        return path

    def _lesson(self, name: str) -> dict[str, NDArray[Any]]:
        photo, count = self._task.photo(name), len(self.manifest.classes)
        example = self._teachers_task.view_of(photo, name, 0)
        inputs = self._teacher.inputs(example.picture)
        outputs = cv2.resize(
            self._teacher.run(inputs).transpose(1, 2, 0), example.allowed.shape[::-1]
        )
        answers = 1 << outputs[..., :count].argmax(axis=2).astype(np.uint16)
        pixels = min(photo[..., 0].size, _PHOTO_DETAIL * self.manifest.working_pixels)
        return {
            "photo": resize(photo, working_size(photo.shape[1], len(photo), pixels, 1)),
            "answers": answers,
            "truth": np.where(example.allowed > 0, example.allowed, answers),
            "flags": np.where(example.flags == UNKNOWN, outputs[..., count:] > 0, example.flags),
        } | ({"hints": self.hinter(inputs["tokens"][0])} if self.hinter else {})
