"""One photo saved anew: python -m benchmarks.facade_saving [MODEL] [test|validation]

Ways that keep the pixels give the same result, which the tests hold. These lose a little.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import print_table
from benchmarks.facade_sets import labelled_sets, mean_and_share
from muntin.facade.parse import parse_facade

WAYS = (("RGB", ".webp"), ("CMYK", ".jpg"))  # Photos take them in turn.


def changes(model, entries, folder):
    for number, entry in enumerate(entries):
        mode, suffix = WAYS[number % len(WAYS)]
        path = folder / f"again{suffix}"
        Image.open(entry.photo).convert(mode).save(path, quality=90)
        ratios = [parse_facade(p, model=model).window_to_wall_ratio for p in (entry.photo, path)]
        if ratios != [None, None]:
            yield np.inf if None in ratios else abs(ratios[0] - ratios[1])


if __name__ == "__main__":
    model, part = [*sys.argv[1:], *("accurate", "test")[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as folder:
        moved = {
            name: list(changes(model, each.entries, Path(folder)))
            for name, each in list(labelled_sets(part).items())[:2]
        }
    print_table(
        ["Set", "photos", "median change", "within 0.015"],
        [[n, len(c), float(np.median(c)), mean_and_share(c, 0.015)[1]] for n, c in moved.items()],
    )
