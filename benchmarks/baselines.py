"""What benchmarks.commands sets beside each row: a peer, or the libraries' floor.

Each takes a row's input, and gives warm processor seconds for one of the things it is counted in.
"""

import io
import json
import tempfile
import time
from pathlib import Path

import cv2
import ezdxf
import numpy as np
from PIL import Image

from benchmarks import facade_speed, footprints_square, tunnel_speed
from benchmarks.literal_boxes import literal_regularize
from muntin.footprints.tiling import TILE
from muntin.io.vectors import read_layer
from muntin.segment.model import load_model


def mean_seconds(work, items):
    work(items[0])
    started = time.process_time()
    for item in items:
        work(item)
    return (time.process_time() - started) / len(items)


def first_files(folder, count=10):
    return sorted(folder.iterdir(), key=lambda path: int(path.stem))[:count]


def literal_algorithm(folder):
    def one(path):
        cv2.imencode(".png", literal_regularize(np.asarray(Image.open(path))))

    return mean_seconds(one, first_files(folder))


def papers_pipeline(folder):
    return facade_speed.paper_seconds(first_files(folder, 5))


def empty_drawing(folder):
    """Parse the result, and write ezdxf's empty document and two empty files."""
    with tempfile.TemporaryDirectory() as output:

        def one(path):
            json.loads(path.read_bytes())
            ezdxf.new("R2010").write(drawing := io.StringIO())
            for name, text in {"a.dxf": drawing.getvalue(), "a.csv": "", "a.json": ""}.items():
                Path(output, name).write_text(text)

        return mean_seconds(one, first_files(folder, 50))


def parsing_json(folder):
    return mean_seconds(lambda path: json.loads(path.read_bytes()), first_files(folder, 1000))


def confusion_matrix(folder):
    from sklearn import metrics

    def one(path):
        truth, predicted = (np.asarray(Image.open(path)).ravel() for _ in range(2))
        metrics.confusion_matrix(truth, predicted, labels=range(6))

    return mean_seconds(one, first_files(folder))


def footprint_network(name):
    """For a hectare, in tiles that do not overlap."""
    model = load_model(name, "footprints", threads=1)
    side = TILE // model.manifest.size_multiple * model.manifest.size_multiple
    hectares = (side * model.manifest.resolution_m / 100) ** 2
    return mean_seconds(model.logits, [np.zeros((side, side, 3), np.uint8)] * 3) / hectares


def buildingregulariser(path):
    layer = read_layer(path)
    sample = layer.take(range(min(len(layer), 300)))
    return mean_seconds(footprints_square.peer, [sample]) / len(sample)


def scipy_loop(project):
    """Only the walls within the tunnel's reach, with no reading or writing."""
    buildings = len(read_layer(next(project.parent.glob("*.gpkg"))))
    return tunnel_speed.race(project)[2] / buildings
