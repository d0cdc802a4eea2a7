"""Send tasks, and follow them to their ends."""

import json
import logging
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from kombu import Consumer, Message, Queue

from muntin.errors import OutputError
from muntin.progress import Report, silent
from muntin.service.queue.messages import Task
from muntin.service.queue.wiring import BROKER_ERRORS, RECONNECT_S, Publisher, Wiring

_LISTENER_OUTLIVES_S = 600
_log = logging.getLogger(__name__)


def send(wiring: Wiring, tasks: Sequence[Task], listener: Queue | None = None) -> int:
    """Publish tasks, and return how many workers are there to take them."""
    try:
        with wiring.connected() as publisher:
            channel = publisher.connection.default_channel
            if listener:
                listener(channel).declare()
            for task in tasks:
                publisher.to_queue(wiring.tasks, task.model_dump())
            return int(wiring.tasks(channel).queue_declare().consumer_count)
    except BROKER_ERRORS as error:
        raise OutputError(f"Cannot send to {wiring.connection().as_uri()}: {error}") from None


def new_listener(wiring: Wiring) -> Queue:
    """A queue for all events. It survives the broker's restart, and goes when it is not used."""
    name = f"{wiring.name}.listener.{secrets.token_hex(8)}"
    return Queue(name, wiring.events, "#", expires=_LISTENER_OUTLIVES_S)


def endings(
    wiring: Wiring,
    tasks: Sequence[Task],
    listener: Queue,
    report: Report = silent,
    timeout_s: float | None = None,
) -> Iterator[dict[str, Any]]:
    """Each task's ``done`` or ``failed`` event, as it comes. ``send`` was given the listener."""
    waiting = {task.id for task in tasks}
    deadline = time.monotonic() + (float("inf") if timeout_s is None else timeout_s)
    while waiting and time.monotonic() < deadline:
        try:
            with wiring.connected(heartbeat_s=60) as publisher:
                for event in _events(publisher, listener, deadline):
                    if event["id"] in waiting and event["event"] in ("done", "failed"):
                        waiting.remove(event["id"])
                        report("Tasks", 1 - len(waiting) / len(tasks))
                        yield event
                    elif event["id"] in waiting and len(tasks) == 1 and "share" in event:
                        report(event["stage"], event["share"])
                    if not waiting:
                        break
                listener(publisher.connection.default_channel).delete()
        except BROKER_ERRORS as error:
            _log.warning("Waiting for the broker: %s", error)
            time.sleep(RECONNECT_S)


def _events(publisher: Publisher, listener: Queue, deadline: float) -> Iterator[dict[str, Any]]:
    arrived: list[Message] = []
    Consumer(publisher.connection.channel(), listener, on_message=arrived.append).consume()
    while time.monotonic() < deadline:
        with suppress(TimeoutError):
            publisher.connection.drain_events(timeout=0.5)
        publisher.connection.heartbeat_check()
        while arrived:
            message = arrived.pop(0)
            yield json.loads(message.body)
            message.ack()
