import numpy as np
import pytest
from PIL import Image

from examples.draw_facade import draw_house
from muntin.classes import DOOR, WALL, WINDOW
from muntin.evaluate.calibration import calibrate
from muntin.io.labels.dataset import DataSet, Entry, Labels
from tests.oracle_model import OracleModel

PICTURE, MASK = draw_house(floors=2, bays=3, balconies=False)


class UnsureOfDoors(OracleModel):
    """The door leads the wall by 0.7."""

    def predict(self, picture):
        prediction = super().predict(picture)
        prediction.logits[..., WALL] += prediction.logits[..., DOOR] * 11.3 / 12
        return prediction


@pytest.mark.parametrize(("hides", "bias"), [({}, -1.5), ({WINDOW: (DOOR,)}, 0)])
def test_only_a_set_with_doors_can_call_them_false(tmp_path, hides, bias):
    Image.fromarray(PICTURE).save(photo := tmp_path / "house.jpg")
    labels = Labels(np.where(MASK == DOOR, np.uint8(WALL), MASK))
    entries = tuple(Entry(str(n), str(n), photo, lambda: labels) for n in range(20))
    fitted = calibrate(UnsureOfDoors(MASK), [DataSet("city", entries, hides)])
    assert (fitted["door_bias"], fitted["window_bias"]) == (bias, 0)
