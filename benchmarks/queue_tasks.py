"""Each type of task on a small, a usual and a ten times larger input, beside the job alone.

python -m benchmarks.queue_tasks [TYPE...]

One warm worker with one process, from publishing to ``done`` at the receiver. The job alone runs
in this process, on one thread. Memory is the peak of the process that takes the steps.
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import district, masks, photos, scene
from benchmarks.common import print_table
from benchmarks.queue_rig import Rig, peak_mb
from muntin.progress import silent
from muntin.service.queue.messages import task_from
from muntin.service.queue.roots import Roots
from muntin.service.queue.work import work_of
from scripts.broker import Broker

# What is counted, the three sizes, the input, and the options.
TYPES = {
    "regularize": ("masks", (1, 30, 300), masks, {}),
    "facades": ("photos", (1, 5, 50), photos, {"model": "fast"}),
    "footprints": ("hectares", (1, 10, 100), scene, {"model": "fast"}),
    "risk": ("buildings", (200, 2000, 20_000), district, {}),
}


def seconds_alone(task, root):
    alone, started = task_from(task | {"target": f"{task['id']}-alone"}), time.perf_counter()
    work_of(alone, Roots([root], root / ".state")).finish(silent)
    return time.perf_counter() - started


def seconds_queued(task, rig):
    started = time.perf_counter()
    rig.publish(task)
    ending = rig.receiver.ending_of(task["id"])
    assert ending["event"] == "done", ending
    return time.perf_counter() - started


def measure(kind, rig):
    unit, sizes, make, options = TYPES[kind]
    worker, cells = rig.start_worker(), []
    for number, size in enumerate((sizes[0], *sizes)):  # The first run loads and compiles.
        name = f"{kind}-{number}"
        (folder := rig.root / f"{name}-in").mkdir()
        source = str(make(folder, size))
        task = {"id": name, "type": kind, "source": source, "target": name, "options": options}
        alone, queued = seconds_alone(task, rig.root), seconds_queued(task, rig)
        (process,) = Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text().split()
        cells.append(f"{size:,}: {queued:.2f} s ({alone:.2f}), {peak_mb(process)} MB")
    rig.kill(worker)
    return [f"`{kind}`", unit, *cells[1:]]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Broker(Path(scratch, "broker")) as broker:
        (root := Path(scratch, "root").resolve()).mkdir()
        with Rig(broker, root) as rig:
            rows = [measure(kind, rig) for kind in sys.argv[1:] or TYPES]
    print_table(["Task (the job alone)", "Counted in", "Small", "Usual", "Ten times that"], rows)
