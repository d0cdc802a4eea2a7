"""A whole service on loopback, for tests and benchmarks: workers, receiver, platform."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import amqp

PATIENCE_S = float(os.environ.get("MUNTIN_PATIENCE_S", "400"))


def wait_for(condition, patience_s=PATIENCE_S):
    """The condition's first true value."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)
    return value


def peak_mb(pid):
    """Of a running process."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


class Receiver(ThreadingHTTPServer):
    """Keeps the events that it answers with 200. ``answer`` may be replaced."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/events"
        self.events, self.posts, self.location = [], [], None
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def answer(self, event):
        """A status, or None to hang up."""
        return 200

    def about(self, task_id):
        """A task's events by name, in order of arrival."""
        return {each["event"]: each for each in self.events if each["id"] == task_id}

    def ending_of(self, task_id):
        return wait_for(lambda: (e := self.about(task_id)).get("done") or e.get("failed"))

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.answer(event)
        self.server.posts.append(self.headers)
        if status == 200:
            self.server.events.append(event)
        if status:
            self.send_response(status)
            self.send_header("Location", self.server.location)
            self.end_headers()

    def log_message(self, *_):
        pass


class Rig:
    """One service, with queues of its own on ``broker``, and ``root`` as its only root."""

    def __init__(self, broker, root, module="muntin"):
        self.broker, self.root, self._module = broker, root, module
        self.name, self.receiver, self.workers = f"rig-{secrets.token_hex(4)}", Receiver(), []
        self.connection_options = ["--broker", broker.url, "--name", self.name]
        self.log = root / ".workers.log"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers[:]:
            self.kill(worker)
        self.receiver.close()

    def start_worker(self, *options, core=None):
        command = [sys.executable, "-m", self._module, "worker", *self.connection_options]
        command += ["--root", self.root, "--receiver", self.receiver.url, "--processes", "1"]
        command = command if core is None else ["taskset", "-c", core, *command]
        with self.log.open("a") as log:
            # Its own group, so that a kill also takes the process that runs the task.
            worker = subprocess.Popen(
                list(map(str, [*command, *options])), stderr=log, process_group=0
            )
        self.workers.append(worker)
        return worker

    def kill(self, worker):
        with suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()
        self.workers.remove(worker)

    def publish(self, *tasks):
        """As a platform would: plain AMQP, with no header and no Celery."""
        queue = f"{self.name}.tasks"
        with self._connection() as connection:
            channel = connection.channel()
            channel.queue_declare(queue, durable=True, auto_delete=False)
            for task in tasks:
                body = task if isinstance(task, bytes) else json.dumps(task)
                channel.basic_publish(amqp.Message(body, delivery_mode=2), routing_key=queue)

    def queue(self, ending):
        """The queue's ``message_count`` and ``consumer_count``."""
        with self._connection() as connection:
            name = f"{self.name}.{ending}"
            return connection.channel().queue_declare(name, durable=True, auto_delete=False)

    def dead_letters(self):
        """They stay in their queue."""
        self.queue("dead")
        with self._connection() as connection:
            channel = connection.channel()
            messages = iter(lambda: channel.basic_get(f"{self.name}.dead"), None)
            return [json.loads(message.body) for message in messages]

    def _connection(self):
        address = f"127.0.0.1:{self.broker.port}"
        return amqp.Connection(address, confirm_publish=True, connect_timeout=PATIENCE_S)
