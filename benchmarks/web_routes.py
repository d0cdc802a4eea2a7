"""Every route of ``muntin serve`` on a small, a usual and a ten times larger input.

python -m benchmarks.web_routes [small] [usual] [large]

Each size has a server of its own, with the ``fast`` models on one thread. ``GET /`` is the floor.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx2
from PIL import Image

from benchmarks.commands import scene
from benchmarks.common import print_table
from benchmarks.queue_rig import peak_mb, wait_for
from examples.draw_facade import draw_house


class Size(NamedTuple):
    megapixels: int
    floors: int
    bays: int
    photos: int
    hectares: int


SIZES = {
    "small": Size(1, 2, 2, 1, 1),
    "usual": Size(10, 4, 5, 20, 10),
    "large": Size(100, 10, 20, 200, 100),
}
SCENE_FORMATS = ("gpkg", "geojson", "shp", "parquet", "dxf")
WIDTH = {"action": "facts", "width_m": 15.6}


class Stopwatch:
    """Times requests by route, and keeps a table's cell for each."""

    def __init__(self):
        self.client, self.cells, self.ids, self.routes, self.peak_mb = None, {}, {}, set(), 0

    def ask(self, route, note="", *, repeats=1, format=None, **request):
        """The last answer. Its cell has the shortest time."""
        method, path = route.split()
        self.routes.add(route)
        url, times = path.format(format=format, **self.ids), []
        for _ in range(repeats):
            started = time.perf_counter()
            answer = self.client.request(method, url, **request).raise_for_status()
            times.append(time.perf_counter() - started)
        self.seconds = min(times)
        self.note(route, note, self.seconds)
        return answer

    def note(self, route, note, seconds, remark=""):
        label = re.sub(r"\{(photo|scene)\}", "ID", route).replace("{format}", "FORMAT")
        label = f"`{label.replace('/api/', '')}` {note}".strip()
        self.cells[label] = f"{1000 * seconds:,.0f}{remark}"

    def until(self, route, note, is_done):
        """Time what the last request set going."""
        started = time.perf_counter()
        wait_for(is_done)
        self.note(route, note, time.perf_counter() - started)

    def each_format(self, route, names, repeats):
        times = {}
        for name in names:
            self.ask(route, "slowest format", format=name, repeats=repeats)
            times[name] = self.seconds
        slowest = max(times, key=times.get)
        self.note(route, "slowest format", times[slowest], f" ({slowest})")
        self.note(route, "median format", sorted(times.values())[len(times) // 2])

    @contextmanager
    def serving(self, folder):
        command = [sys.executable, "-m", "muntin", "serve", folder, "--port=0", "--no-browser"]
        command += ["--model=fast", "--footprint-model=fast", "--threads=1"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://\S+", server.stderr.readline())[0]
                with httpx2.Client(base_url=url, timeout=600, trust_env=False) as self.client:
                    yield
                self.peak_mb = max(self.peak_mb, peak_mb(server.pid))
            finally:
                server.kill()

    def none_is_waiting(self):
        return all(each["state"] != "waiting" for each in self.client.get("/api/photos").json())


def jpeg(floors, bays, megapixels):
    picture = Image.fromarray(draw_house(0, floors, bays)[0])
    scale = (megapixels * 1e6 / picture.width / picture.height) ** 0.5
    resized = picture.resize([round(side * scale) for side in picture.size], Image.BILINEAR)
    resized.save(content := io.BytesIO(), "JPEG", quality=92)
    return content.getvalue()


def add_photo(watch, name, content):
    added = watch.ask("POST /api/photos", params={"name": name}, content=content)
    watch.ids["photo"] = added.json()["id"]
    watch.until("POST /api/photos", "then the model", watch.none_is_waiting)


def time_one_photo(watch, size, formats):
    photo = "/api/photos/{photo}"
    add_photo(watch, "large.jpg", jpeg(size.floors, size.bays, size.megapixels))
    view = watch.ask(f"GET {photo}", repeats=2).json()
    watch.ask(f"GET {photo}/picture", repeats=2)
    corners = {"action": "corners", "corners": view["corners"]}
    view = watch.ask(f"POST {photo}/edits", "new corners", json=corners).json()
    first, second, *others = view["facades"][0]["elements"]
    move = {"action": "place", "element": first["id"], "box": second["box"]}
    watch.ask(f"POST {photo}/edits", "move a shape", json=move, repeats=2)
    watch.ask(f"POST {photo}/undo")
    watch.ask(f"POST {photo}/redo")
    watch.ask(f"POST {photo}/edits", "type the width", json=WIDTH, repeats=2)
    watch.ask(f"PUT {photo}/checked", json=True, repeats=2)
    watch.each_format(f"GET {photo}/download/{{format}}", formats, repeats=2)
    watch.ask(f"DELETE {photo}")
    return len(others) + 2


def time_one_scene(watch, raster):
    url = "/api/scenes/{scene}"

    def state():
        return watch.client.get(url.format(**watch.ids)).json()["state"]

    def search(note):
        watch.ask(f"POST {url}/start")
        watch.until(f"POST {url}/start", note, lambda: state() not in ("waiting", "running"))
        assert state() == "done"

    added = watch.ask("POST /api/scenes", params={"name": "town.tif"}, content=raster.read_bytes())
    watch.ids["scene"] = added.json()["id"]
    watch.ask(f"GET {url}/picture", "whole, first time")
    watch.ask(f"GET {url}/picture", "whole, again")
    watch.ask(f"GET {url}/picture", "a part", params={"width": 400, "height": 400, "side": 800})
    search("then the search")
    found = watch.client.get(f"{url}/download/gpkg".format(**watch.ids)).content
    watch.ask(f"PUT {url}/register", params={"name": "known.gpkg"}, content=found)
    search("then the comparison")
    for route in ("GET /api/scenes", f"GET {url}", f"GET {url}/shapes", f"POST {url}/cancel"):
        watch.ask(route, repeats=2)
    watch.each_format(f"GET {url}/download/{{format}}", SCENE_FORMATS, repeats=2)
    watch.ask(f"DELETE {url}")


def multiply(photos, count):
    """Copy the only photo, with its result, which spares running the model on each."""
    (first,) = photos.iterdir()
    for number in range(1, count):
        copy = shutil.copytree(first, photos / f"{number:016x}", copy_function=os.link)
        for file in list(copy.glob("house.*")):
            file.rename(file.with_stem(f"house-{number}"))


def measure(size, folder):
    watch, work = Stopwatch(), folder / "work"
    with watch.serving(work):
        watch.ask("GET /", repeats=3)
        formats = [each["name"] for each in watch.ask("GET /api/formats", repeats=2).json()]
        add_photo(watch, "house.jpg", jpeg(4, 5, 3))  # It also loads the model.
        watch.client.post(f"/api/photos/{watch.ids['photo']}/edits", json=WIDTH)
        watch.client.put(f"/api/photos/{watch.ids['photo']}/checked", json=True)
        elements = time_one_photo(watch, size, formats)
        time_one_scene(watch, scene(folder, size.hectares))
        described = watch.client.get("/openapi.json").json()["paths"]
    multiply(work / "photos", size.photos)
    with watch.serving(work):
        watch.until("GET /api/photos", "complete, after a start", watch.none_is_waiting)
        watch.ask("GET /api/photos", repeats=2)
        any_photo = watch.client.get("/api/photos").json()[0]["id"]
        for name in formats:  # They are imported on first use.
            watch.client.get(f"/api/photos/{any_photo}/download/{name}")
        watch.each_format("GET /api/download/{format}", formats, repeats=1)
    routes = {f"{method.upper()} {path}" for path in described for method in described[path]}
    assert routes <= watch.routes, routes - watch.routes
    return {
        "The photo: megapixels, elements": f"{size.megapixels}, {elements}",
        "Photos in the folder": size.photos,
        "The scene, hectares": size.hectares,
        **watch.cells,
        "The server's peak memory, MB": watch.peak_mb,
    }


if __name__ == "__main__":
    columns = {}
    for name in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            columns[name.title()] = measure(SIZES[name], Path(scratch))
    rows = [[label, *(each[label] for each in columns.values())] for label in columns[name.title()]]
    print_table(["Milliseconds", *columns], rows)
