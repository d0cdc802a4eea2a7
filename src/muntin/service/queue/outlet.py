"""Send steps, events and dead letters to the broker."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from celery import Celery

from muntin.service.queue.messages import Task
from muntin.service.queue.metrics import Metrics
from muntin.service.queue.wiring import BROKER_ERRORS, RECONNECT_S, Publisher, Wiring

STEP = "muntin.step"
_log = logging.getLogger(__name__)


class BrokerOutlet:
    """Uses the ``publisher`` given, whose faults are its owner's to handle.

    Without one it opens its own, and waits for as long as the broker is away.
    """

    def __init__(
        self, app: Celery, wiring: Wiring, metrics: Metrics, publisher: Publisher | None = None
    ) -> None:
        self._app, self._wiring, self._metrics = app, wiring, metrics
        self._given = self._publisher = publisher
        self._opened = ExitStack()

    def step(self, task: Task, step: int, delay_s: float | None = None) -> None:
        self._send(
            lambda publisher: self._app.send_task(
                STEP,
                (task.model_dump_json(), step),
                countdown=delay_s,
                producer=self._app.amqp.Producer(publisher.connection, auto_declare=False),
                retry=False,
                ignore_result=True,
            )
        )

    def event(self, event: dict[str, Any]) -> None:
        self._send(lambda publisher: publisher.event(event))
        self._metrics.count("events", event["event"])

    def dead_letter(self, reason: str, **what: Any) -> None:
        self._send(lambda publisher: publisher.dead_letter(reason, **what))

    def _send(self, publish: Callable[[Publisher], object]) -> None:
        while True:
            try:
                self._publisher = self._publisher or self._opened.enter_context(
                    self._wiring.connected()
                )
                publish(self._publisher)
                return
            except BROKER_ERRORS as error:
                if self._given:
                    raise
                _log.warning("Publishing failed, and will be tried again: %r", error)
                self._publisher = None
                self._opened.close()
                time.sleep(RECONNECT_S)
