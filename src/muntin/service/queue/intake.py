"""Turn the plain JSON that platforms publish into Celery's messages."""

import logging
import threading
import time
from collections.abc import Callable

from muntin.errors import InputError
from muntin.service.queue.consuming import QueueReader
from muntin.service.queue.ledger import forget_old_tasks
from muntin.service.queue.messages import MAX_TASK_BYTES, event_of, id_in, parse_task
from muntin.service.queue.metrics import Metrics
from muntin.service.queue.roots import Roots
from muntin.service.queue.steps import Course, Outlet
from muntin.service.queue.wiring import Publisher, Wiring

_SECONDS_BETWEEN_COUNTS = 5
_SECONDS_BETWEEN_CLEANINGS = 86_400
_log = logging.getLogger(__name__)


class Intake(QueueReader):
    """Reads the queue of tasks."""

    def __init__(
        self,
        wiring: Wiring,
        heartbeat_s: int,
        roots: Roots,
        outlet_on: Callable[[Publisher], Outlet],
        metrics: Metrics,
    ) -> None:
        super().__init__(wiring, wiring.tasks, heartbeat_s)
        self._roots, self._outlet_on, self._metrics = roots, outlet_on, metrics
        self._next_count = self._next_cleaning = 0.0

    def handle(self, body: bytes, publisher: Publisher) -> None:
        outlet = self._outlet_on(publisher)
        try:
            Course(parse_task(body), self._roots, outlet).accept()
        except InputError as error:
            _log.warning("Refused a message: %r", str(error))
            outlet.dead_letter(str(error), message=body[:MAX_TASK_BYTES].decode(errors="replace"))
            outlet.event(event_of("failed", id_in(body), body, type=None, reason=str(error)))

    def between_messages(self, publisher: Publisher) -> None:
        now = time.monotonic()
        if now >= self._next_count:
            self._next_count = now + _SECONDS_BETWEEN_COUNTS
            self._metrics.count_queues(publisher.connection.default_channel)
        if now >= self._next_cleaning:
            self._next_cleaning = now + _SECONDS_BETWEEN_CLEANINGS
            threading.Thread(target=forget_old_tasks, args=[self._roots.state], daemon=True).start()
