"""A worker: Celery runs the steps in processes of their own, while threads mind the queues."""

import functools
import logging
import os
import socket
import time
from dataclasses import dataclass
from pathlib import Path

from amqp.exceptions import AccessRefused, NotAllowed
from celery import Celery, bootsteps, signals
from celery.exceptions import Reject
from kombu import Queue

from muntin.errors import UsageError
from muntin.service.queue.consuming import QueueReader
from muntin.service.queue.intake import Intake
from muntin.service.queue.ledger import BusyError
from muntin.service.queue.messages import Task
from muntin.service.queue.metrics import Metrics
from muntin.service.queue.outlet import STEP, BrokerOutlet
from muntin.service.queue.posting import Poster, Receiver
from muntin.service.queue.roots import Roots
from muntin.service.queue.status import serve_status
from muntin.service.queue.steps import Course, RetryError
from muntin.service.queue.wiring import BROKER_ERRORS, Wiring

STATE_FOLDER = ".muntin-queue"
_BUSY_S = 2
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class WorkerOptions:
    """The options of ``muntin worker``. Each further retry waits four times as long."""

    wiring: Wiring
    roots: tuple[Path, ...]
    state: Path | None = None
    receiver: Receiver | None = None
    processes: int = 1
    status: tuple[str, int] | None = None
    heartbeat_s: int = 60
    retry_s: float = 5


def run_worker(options: WorkerOptions) -> int:
    """Work until stopped, and return the exit status."""
    wiring, roots = options.wiring, _roots_of(options)
    queues = [wiring.tasks, wiring.steps, wiring.dead, *[wiring.outbox] * bool(options.receiver)]
    metrics, app = Metrics(queues), _celery_app(options)
    outlet_on = functools.partial(BrokerOutlet, app, wiring, metrics)
    _add_step_task(app, roots, outlet_on(), metrics, options.retry_s)
    readers: list[QueueReader] = [Intake(wiring, options.heartbeat_s, roots, outlet_on, metrics)]
    if options.receiver:
        readers.append(Poster(wiring, options.receiver, metrics))
    health = {wiring.steps.name: False}

    class Consuming(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.consumer.tasks:Tasks",)

        def start(self, consumer: object) -> None:
            health[wiring.steps.name] = True
            for reader in readers:
                if reader.ident is None:
                    reader.start()

        def stop(self, consumer: object) -> None:
            health[wiring.steps.name] = False

        shutdown = stop

    app.steps["consumer"].add(Consuming)
    if options.status:
        port = serve_status(
            options.status, metrics, lambda: health | {r.name: r.is_connected for r in readers}
        )
        _log.info("Health and metrics are on port %d.", port)
    _declare(queues, wiring)
    _log.info("Taking tasks from %s, in %d process(es).", wiring.tasks.name, options.processes)
    worker = app.Worker(
        hostname=f"{wiring.name}-{os.getpid()}@{socket.gethostname()}",
        concurrency=options.processes,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    for reader in readers:
        reader.stopping.set()
    return int(worker.exitcode or 0)


def _roots_of(options: WorkerOptions) -> Roots:
    for root in options.roots:
        if not root.is_dir():
            raise UsageError(f"The root {root} is not a folder.")
    state = (options.state or options.roots[0] / STATE_FOLDER).resolve()
    state.mkdir(parents=True, exist_ok=True)
    roots = Roots([root.resolve() for root in options.roots], state)
    if any(root.is_relative_to(state) for root in roots.folders):
        raise UsageError("The state needs a folder of its own, with no root in it.")
    return roots


def _declare(queues: list[Queue], wiring: Wiring) -> None:
    """Wait for the broker. The outbox must be there before the first event, or that is dropped."""
    while True:
        try:
            with wiring.connected() as publisher:
                for queue in queues:
                    queue(publisher.connection.default_channel).declare()
            return
        except (AccessRefused, NotAllowed) as error:
            raise UsageError(f"The broker refuses this user or virtual host: {error}") from None
        except BROKER_ERRORS as error:
            _log.warning("Waiting for the broker: %s", error)
            time.sleep(5)


def _celery_app(options: WorkerOptions) -> Celery:
    wiring = options.wiring
    app = Celery("muntin", broker=wiring.broker, fixups=[])
    app.conf.update(
        broker_use_ssl=wiring.tls,
        broker_heartbeat=options.heartbeat_s,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # RabbitMQ closes a channel whose message is held too long. The step goes on regardless,
        # and its lock tells whoever gets the message next to look again later.
        broker_channel_error_retry=True,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        worker_prefetch_multiplier=1,
        worker_proc_alive_timeout=300,
        task_queues=[wiring.steps],
        task_default_queue=wiring.steps.name,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
    )
    signals.setup_logging.connect(lambda **_: None, weak=False)  # The command has set it up.
    return app


def _add_step_task(
    app: Celery, roots: Roots, outlet: BrokerOutlet, metrics: Metrics, retry_s: float
) -> None:
    def take_step(content: str, step: int) -> None:
        task, started = Task.model_validate_json(content), time.monotonic()
        try:
            Course(task, roots, outlet).take(step)
        except BusyError:
            metrics.count("retries", "busy")
            outlet.step(task, step, _BUSY_S)
        except RetryError as retry:
            metrics.count("retries", "error")
            outlet.step(task, step, retry_s * 4 ** (retry.attempt - 1))
        except Exception as error:  # The ledger itself fails, as on a full disk. Keep the step.
            _log.exception("Task %r cannot be recorded.", task.id)
            time.sleep(retry_s)
            raise Reject(error, requeue=True) from error
        metrics.time_step(task.type, time.monotonic() - started)

    app.task(name=STEP, shared=False)(take_step)
