"""A worker's Prometheus metrics."""

import json
import os
import threading
from collections.abc import Sequence
from typing import Any, Literal

from kombu import Queue
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
)

Counted = Literal["events", "retries", "posts"]
_BUCKETS_S = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


class Metrics:
    """Kept in the worker's main process. Its forked processes report through a pipe.

    Short writes to a pipe are atomic, so a process that is killed leaves no lock behind.
    """

    def __init__(self, queues: Sequence[Queue]) -> None:
        self.registry, self._queues = CollectorRegistry(), queues

        def made(kind: Any, name: str, about: str, label: str, **more: Any) -> Any:
            return kind(f"muntin_{name}", about, [label], registry=self.registry, **more)

        self._counters = {
            "events": made(Counter, "events", "Events that this worker published.", "event"),
            "retries": made(Counter, "retries", "Steps that were put off.", "cause"),
            "posts": made(Counter, "posts", "Posts to the receiver.", "answer"),
        }
        self._steps = made(Histogram, "step_seconds", "A step's time.", "type", buckets=_BUCKETS_S)
        self._depths = made(Gauge, "queue_messages", "Messages that wait in a queue.", "queue")
        self._reading, self._writing = os.pipe()
        threading.Thread(target=self._collect, daemon=True).start()

    def count(self, name: Counted, label: str) -> None:
        """Add one, from any process."""
        self._send(name, label, 1)

    def time_step(self, task_type: str, seconds: float) -> None:
        """Note a step's time, from any process."""
        self._send("steps", task_type, seconds)

    def count_queues(self, channel: Any) -> None:
        """Ask the broker how long the queues are."""
        for queue in self._queues:
            self._depths.labels(queue.name).set(queue(channel).queue_declare().message_count)

    def _send(self, *note: object) -> None:
        os.write(self._writing, json.dumps(note).encode() + b"\n")

    def _collect(self) -> None:
        with os.fdopen(self._reading, "rb") as lines:
            for name, label, value in map(json.loads, lines):
                if name == "steps":
                    self._steps.labels(label).observe(value)
                else:
                    self._counters[name].labels(label).inc(value)
