"""Start `muntin serve`, upload a photo and download its drawing: check_page.py PHOTO"""

import json
import re
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path


def ask(port: int, path: str, body: bytes | None = None) -> bytes:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("POST" if body else "GET", path, body)
    answer = connection.getresponse()
    assert answer.status < 300, answer.read()
    return answer.read()


def check(port: int, photo: Path) -> None:
    assert b"Muntin" in ask(port, "/")
    added = json.loads(ask(port, f"/api/photos?name={photo.name}", photo.read_bytes()))
    while json.loads(ask(port, "/api/photos"))[0]["state"] == "waiting":
        time.sleep(0.2)
    assert b"WINDOW" in ask(port, f"/api/photos/{added['id']}/download/dxf")


if __name__ == "__main__":
    call = [sys.executable, "-m", "muntin", "serve", "--port", "0", "--model", "fast"]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = server.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:(\d+)", said)
            assert address, said
            check(int(address[1]), Path(sys.argv[1]))
        finally:
            server.terminate()
