"""Join two facade models, and calibrate the pair on the photos that validated them.

python -m scripts.pair_models MUNTIN_MODEL MOBILE_MODEL OUTPUT DATA...
"""

import sys
from pathlib import Path

from muntin.cores import usable_cores
from muntin.io.labels.mapping import parse_mapping
from muntin.io.labels.reading import read_data_sets
from muntin.segment.model_file import read_model, write_model
from muntin.train.export import paired
from muntin.train.facade_task import held_out
from muntin.train.run import calibrated


def main(first: Path, second: Path, output: Path, *data: Path) -> None:
    """Write the pair to ``output``."""
    validation = [held_out(each) for each in read_data_sets(data, parse_mapping(None))]
    pair = paired(read_model(first), read_model(second))
    write_model(output, calibrated(pair, validation, usable_cores()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
