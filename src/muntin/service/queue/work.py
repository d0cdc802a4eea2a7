"""What a type of task has to say: how it is split, how a part is run, and how it ends."""

import importlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel, BeforeValidator, ConfigDict

from muntin.errors import InputError, MissingExtraError
from muntin.io.documents import suggestion
from muntin.progress import Report
from muntin.service.queue.messages import Task
from muntin.service.queue.roots import Roots

TYPES = {
    "facades": "muntin.service.queue.folder_work.FacadeWork",
    "regularize": "muntin.service.queue.folder_work.MaskWork",
    "footprints": "muntin.service.queue.scene_work.FootprintWork",
    "risk": "muntin.service.queue.risk_work.RiskWork",
}
"""Each is a ``Work``, made from a task and the roots, and imported on first use."""

_MODEL_NAMES = ("accurate", "fast", "cascade")

CommaSeparated = BeforeValidator(lambda v: v.replace(",", " ").split() if isinstance(v, str) else v)
"""A list may also be given as on the command line."""


class Options(BaseModel):
    """A type's options. One that is not known is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Ending:
    """What a finished task made. ``problems`` are inputs that failed while the rest were done."""

    files: list[Path]
    figures: dict[str, Any]
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Work(Protocol):
    """One task's work. Each method may run in another process, and more than once."""

    def split(self) -> list[Any]:
        """Check the task, and return its parts as JSON values; none if it is small."""

    def run(self, part: Any) -> list[str] | None:
        """Do one part, and return any notes that ``finish`` cannot give."""

    def finish(self, report: Report) -> Ending:
        """Do whatever the parts have left, and write the whole."""


def check_type(task: Task) -> None:
    """Refuse a type that no worker knows."""
    if task.type not in TYPES:
        raise InputError(
            f"There is no type '{task.type}'.{suggestion(task.type, TYPES)} "
            f"Choose from: {', '.join(TYPES)}."
        )


def work_of(task: Task, roots: Roots) -> Work:
    """The task's work, with its options checked."""
    module, _, name = TYPES[task.type].rpartition(".")
    try:
        work: Work = getattr(importlib.import_module(module), name)(task, roots)
    except ModuleNotFoundError:
        raise MissingExtraError("geo") from None
    return work


def model_of(given: str, roots: Roots) -> str:
    """A shipped model's name as it is; anything else is a file in the roots."""
    if given.lower() in _MODEL_NAMES:
        return given
    if not (path := roots.inside(given)).is_file():
        raise InputError(f"There is no model file {given}.{suggestion(given, _MODEL_NAMES)}")
    return str(path)
