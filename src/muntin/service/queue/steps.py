"""Take a task from its message to its end, in steps that are safe to repeat.

The step ``START`` checks and splits the task and sends a step for each part. Whichever step finds
all parts done also finishes the task.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

from muntin.errors import InputError, MissingExtraError, MuntinError, UsageError
from muntin.progress import Report
from muntin.service.queue.ledger import BusyError, Record
from muntin.service.queue.messages import EventName, Task, event_of
from muntin.service.queue.roots import Roots
from muntin.service.queue.work import Work, check_type, work_of

START = -1
MAX_ATTEMPTS = 4
_GAVE_UP = f"Gave up after {MAX_ATTEMPTS} attempts: "
_PROBLEMS_TOLD = 50
_SECONDS_BETWEEN_REPORTS = 1
_log = logging.getLogger(__name__)


class Outlet(Protocol):
    """Where steps send things. Each call returns once the broker has stored them."""

    def step(self, task: Task, step: int) -> None:
        """Have some worker take a step."""

    def event(self, event: dict[str, Any]) -> None:
        """Tell the receiver."""

    def dead_letter(self, reason: str, **what: Any) -> None:
        """Keep ``what`` for the operator."""


class RetryError(Exception):
    """A step failed in a way that may pass."""

    def __init__(self, attempt: int) -> None:
        super().__init__(attempt)
        self.attempt = attempt


class _FailedError(Exception):
    """A task cannot be done. The message says why."""


class Course:
    """One task's way through the service."""

    def __init__(self, task: Task, roots: Roots, outlet: Outlet) -> None:
        self._task, self._roots, self._outlet = task, roots, outlet
        self._record = Record(roots.state, f"task {task.id}")

    def accept(self) -> None:
        """Take the task in, or raise ``InputError``. An id is run once, however often it comes."""
        task, record = self._task, self._record
        check_type(task)
        with record.locked("task", wait_s=1):
            known = record.get("task")
            if known is None:
                record.put("task", task.model_dump_json())
            elif Task.model_validate_json(known).model_dump() != task.model_dump():
                raise InputError(f"Another task has the id '{task.id}'. Give this one a new id.")
        if record.get("announced"):
            self._outlet.event(record.get("ending"))
        else:
            self._tell_once("dequeued")
            self._outlet.step(task, START)

    def take(self, step: int) -> None:
        """Do what is left of a step. ``RetryError`` and ``BusyError`` ask for it again later."""
        record = self._record
        if not record.get("ending"):
            try:
                ending = self._advance(step)
            except _FailedError as failure:
                ending = self._event("failed", reason=str(failure))
            if ending is None:
                return
            record.once("ended", partial(record.put, "ending", ending))
        record.once("announced", self._announce)

    def _advance(self, step: int) -> dict[str, Any] | None:
        """The task's last event, if it has come that far."""
        record = self._record
        if not record.get("split"):
            self._await_turn()
        parts = self._attempt("split", self._split)["parts"]
        if step == START:
            self._tell_once("started", parts=parts)
            if parts:
                record.once("sent", partial(self._send_parts, parts))
        else:
            self._attempt(f"part-{step}", partial(self._run_part, step))
        if (done := record.count("part-")) < parts:
            self._outlet.event(self._event("progress", stage="Parts", share=done / parts))
            return None
        made = self._attempt("made", partial(self._finish, parts))
        self._tell_once("polygons_formed", figures=made["figures"])
        return self._event("done", **made)

    @cached_property
    def _work(self) -> Work:
        return work_of(self._task, self._roots)

    def _await_turn(self) -> None:
        """Tasks with one target run one after the other, or they could take the same names."""
        state = self._roots.state
        target = Record(state, f"target {self._roots.resolved(self._task.target)}")
        with target.locked("owner"):
            owner = target.get("owner")
            if owner not in (None, self._task.id) and Record(state, f"task {owner}").is_active:
                raise BusyError(owner)
            target.put("owner", self._task.id)

    def _split(self) -> dict[str, Any]:
        if not self._roots.whole(self._task.source).exists():
            raise InputError(f"There is no file or folder {self._task.source}.")
        target = self._roots.whole(self._task.target)
        if any(map(Path.is_file, (target, *target.parents))):
            raise InputError(f"The target {self._task.target} cannot be a folder: a file is there.")
        parts = self._work.split()
        for number, part in enumerate(parts):
            self._record.put(f"plan-{number}", part)
        return {"parts": len(parts)}

    def _send_parts(self, count: int) -> None:
        for part in range(count):
            self._outlet.step(self._task, part)

    def _run_part(self, part: int) -> dict[str, Any]:
        return {"notes": self._work.run(self._record.get(f"plan-{part}")) or []}

    def _finish(self, parts: int) -> dict[str, Any]:
        ending = self._work.finish(self._reporter())
        answers = (self._record.get(f"part-{part}") or {} for part in range(parts))
        notes = [note for answer in answers for note in answer.get("notes", ())]
        return asdict(ending) | {
            "files": [str(path) for path in ending.files],
            "problems": ending.problems[:_PROBLEMS_TOLD],
            "notes": list(dict.fromkeys(notes + ending.notes)),
        }

    def _attempt(self, name: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """The work's stored answer, after doing it if need be.

        An attempt is counted before it starts, so that work which kills its process also ends.
        """
        record, tries = self._record, f"tries-{name}"
        answer: dict[str, Any] | None = record.get(name)
        if answer is not None:
            return answer
        with record.locked(name):
            if (answer := record.get(name)) is not None:
                return dict(answer)
            count, cause = record.get(tries) or (0, "")
            if count >= MAX_ATTEMPTS:
                raise _FailedError(_GAVE_UP + cause)
            record.put(tries, (count + 1, "the worker's process died, perhaps for lack of memory."))
            try:
                answer = work()
            except (InputError, UsageError, MissingExtraError) as error:
                raise _FailedError(str(error)) from None
            except Exception as error:
                _log.warning("Task %r failed: %r", self._task.id, error, exc_info=count == 0)
                cause = str(error) if isinstance(error, MuntinError) else f"unexpected {error!r}"
                record.put(tries, (count + 1, cause))
                if count + 1 == MAX_ATTEMPTS:
                    raise _FailedError(_GAVE_UP + cause) from error
                raise RetryError(count + 1) from error
            record.put(name, answer)
            return answer

    def _reporter(self) -> Report:
        last = time.monotonic()

        def report(stage: str, share: float) -> None:
            nonlocal last
            if time.monotonic() - last > _SECONDS_BETWEEN_REPORTS:
                self._outlet.event(self._event("progress", stage=stage, share=share))
                last = time.monotonic()

        return report

    def _announce(self) -> None:
        ending = self._record.get("ending")
        if ending["event"] == "failed":
            self._outlet.dead_letter(ending["reason"], task=self._task.model_dump())
        self._outlet.event(ending)
        _log.info("Task %r %s. %s", self._task.id, ending["event"], ending.get("reason", ""))

    def _tell_once(self, name: EventName, **details: Any) -> None:
        self._record.once(name, partial(self._outlet.event, self._event(name, **details)))

    def _event(self, name: EventName, **details: Any) -> dict[str, Any]:
        task = self._task
        return event_of(name, task.id, task.id.encode(), type=task.type, **details)
