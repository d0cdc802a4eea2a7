"""Answer for a worker's health and metrics over HTTP."""

import json
import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    generate_latest,
)

from muntin.errors import UsageError
from muntin.service.queue.metrics import Metrics


def serve_status(
    address: tuple[str, int], metrics: Metrics, checks: Callable[[], Mapping[str, bool]]
) -> int:
    """Answer ``/health`` and ``/metrics`` in the background, and return the port."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            found = checks()
            status, kind, body = 404, "text/plain", b"Ask for /health or /metrics.\n"
            if self.path == "/health":
                status, kind = 200 if all(found.values()) else 503, "application/json"
                body = json.dumps(found).encode()
            elif self.path == "/metrics":
                status, kind, body = 200, CONTENT_TYPE_LATEST, generate_latest(metrics.registry)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """A line for each scrape would bury the tasks' lines."""

    try:
        server = ThreadingHTTPServer(address, Handler)
    except OSError as error:
        raise UsageError(f"Cannot listen on port {address[1]}: {error.strerror}.") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]
