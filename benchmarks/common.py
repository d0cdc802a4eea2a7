"""What all benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DATA = Path(os.environ.get("MUNTIN_DATA", Path(__file__).parents[2] / "shared" / "data"))


def best_seconds(call, repeats=3, *, warm=True):
    """The shortest of a few timed calls, after one that warms up."""
    if warm:
        call()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


# A child inherits its parent's peak memory, so a small process stands between.
_MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(status, time.perf_counter() - started, usage.ru_maxrss // 1024)
"""


def command(*arguments, ending="", **environment):
    """Seconds and peak megabytes of a whole command, writing to a new place."""
    with tempfile.TemporaryDirectory() as folder:
        call = [sys.executable, "-m", "muntin", *map(str, arguments), "-o", f"{folder}/out{ending}"]
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, *call],
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
    status, seconds, peak_mb = done.stdout.split()
    assert status == "0", done.stderr
    return float(seconds), int(peak_mb)


def print_table(header, rows):
    """Print a Markdown table, ready for the docs."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
    print()
