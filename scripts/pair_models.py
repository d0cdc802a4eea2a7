"""Make the model `accurate` of its trained parts, and calibrate it on their validation photos.

python -m scripts.pair_models TUNED TUNED_FURTHER FAST OUTPUT DATA...
"""

import sys
from dataclasses import replace
from pathlib import Path

from muntin.cores import usable_cores
from muntin.io.labels.mapping import parse_mapping
from muntin.io.labels.reading import read_data_sets
from muntin.segment.model_file import ModelFile, read_model, write_model
from muntin.train.export import paired
from muntin.train.facade_task import held_out
from muntin.train.run import calibrated

_LATER_SHARE = 0.7


def averaged(earlier: ModelFile, later: ModelFile) -> ModelFile:
    """Weights between two stages of one network validate better than either's."""
    tensors = {
        name: _LATER_SHARE * each.astype("float32") + (1 - _LATER_SHARE) * earlier.tensors[name]
        for name, each in later.tensors.items()
    }
    return replace(later, tensors=tensors)


def main(earlier: Path, later: Path, second: Path, output: Path, *data: Path) -> None:
    """Write the pair to ``output``."""
    validation = [held_out(each) for each in read_data_sets(data, parse_mapping(None))]
    pair = paired(averaged(read_model(earlier), read_model(later)), read_model(second))
    write_model(output, calibrated(pair, validation, usable_cores()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
