"""Post events to the operator's receiver. They wait in the broker until it has taken them."""

import itertools
import json
import logging
import re
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from muntin.errors import UsageError
from muntin.service.queue.consuming import QueueReader
from muntin.service.queue.metrics import Metrics
from muntin.service.queue.wiring import Publisher, Wiring, is_address

_PLAIN = re.compile("[!-~]+")
_TIMEOUT_S = 10
_LONGEST_PAUSE_S = 30
_HEARTBEAT_S = 60  # Longer than a post may block.
_REFUSES_THE_EVENT = (400, 413, 422)
_TRIES_BEFORE_OTHERS = 5
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Receiver:
    """The one address that events go to. Redirects are not followed."""

    url: str
    token: str | None = None

    def __post_init__(self) -> None:
        is_plain = _PLAIN.fullmatch(self.url) and is_address(self.url, ("http", "https"))
        if not is_plain or urlsplit(self.url).username:
            raise UsageError("The receiver's address is http(s)://HOST:PORT/PATH, with no user.")
        if self.token and not _PLAIN.fullmatch(self.token):
            raise UsageError("The receiver's token must be ASCII, with no spaces.")

    def post(self, body: bytes) -> int:
        """Send JSON, and return the answer's status."""
        address = urlsplit(self.url)
        kind = HTTPSConnection if address.scheme == "https" else HTTPConnection
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        with closing(kind(address.netloc, timeout=_TIMEOUT_S)) as connection:
            path = address._replace(scheme="", netloc="", fragment="").geturl() or "/"
            connection.request("POST", path, body, headers)
            return connection.getresponse().status


class Poster(QueueReader):
    """Reads the outbox. It tries an event for as long as it takes, and so keeps their order."""

    def __init__(self, wiring: Wiring, receiver: Receiver, metrics: Metrics) -> None:
        super().__init__(wiring, wiring.outbox, _HEARTBEAT_S)
        self._receiver, self._metrics = receiver, metrics

    def handle(self, body: bytes, publisher: Publisher) -> None:
        for tries in itertools.count(1):
            answer = self._answer_to(body)
            is_taken = isinstance(answer, int) and 200 <= answer < 300
            self._metrics.count("posts", "taken" if is_taken else "failed")
            if is_taken:
                return
            if answer in _REFUSES_THE_EVENT:
                publisher.dead_letter(f"The receiver answered {answer}.", event=json.loads(body))
                return
            if answer == 500 and tries >= _TRIES_BEFORE_OTHERS:
                # It may choke on this one event, which must not hold up the rest.
                publisher.to_queue(self.wiring.outbox, json.loads(body))
                return
            pause_s = min(0.25 * 2 ** min(tries, 10), _LONGEST_PAUSE_S)
            _log.warning("The receiver did not take an event (%s). Again in %g s.", answer, pause_s)
            self._pause(pause_s, publisher)

    def _answer_to(self, body: bytes) -> int | str:
        try:
            return self._receiver.post(body)
        except (OSError, HTTPException) as error:
            return repr(error)

    def _pause(self, seconds: float, publisher: Publisher) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if self.stopping.is_set():
                raise InterruptedError
            with suppress(TimeoutError):
                publisher.connection.drain_events(timeout=0.25)
            publisher.connection.heartbeat_check()
