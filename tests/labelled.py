"""Small labelled sets, written in the formats that Muntin reads."""

import json

import numpy as np
from PIL import Image

from muntin.classes import COLOURS, DOOR, WALL, WINDOW
from muntin.io.labels.mapping import parse_mapping
from muntin.io.labels.reading import read_data_set

PHOTO = np.zeros((16, 16, 3), np.uint8)


def stripes(values):
    """A 16 × 16 mask whose first columns hold these values or colours."""
    padded = [*values, *[values[-1]] * (16 - len(values))]
    return np.array([padded] * 16, np.uint8)


def first_row(folder, count, classes=None):
    data_set = read_data_set(folder, parse_mapping(classes))
    return data_set.entries[0].read_labels().mask[0, :count].tolist()


def facade(seed=0, height=96, width=128):
    """A mask with sky, a wall, three windows and, for even seeds, a door."""
    rng = np.random.default_rng(seed)
    mask = np.zeros((height, width), np.uint8)
    mask[8:] = WALL
    for left in (8, 48, 88):
        x, y = left + rng.integers(8), 16 + rng.integers(12)
        mask[y : y + 28, x : x + 24] = WINDOW
    if seed % 2 == 0:
        mask[64:, 50:74] = DOOR
    return mask


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)
    return path


def photo_of(mask):
    return np.array(COLOURS, np.uint8)[mask]


def write_mask_set(folder, count=8, first=0):
    for seed in range(first, first + count):
        save(folder / "images" / f"house{seed}.jpg", photo_of(facade(seed)))
        save(folder / "masks" / f"house{seed}.png", facade(seed))
    return folder


def box(label, left, top, right, bottom, **more):
    points = [[left, top], [right, bottom]]
    return {"label": label, "points": points, "shape_type": "rectangle"} | more


def write_labelme(path, shapes, size=(40, 60), photo=True, **more):
    if photo:
        noise = np.random.default_rng(list(path.name.encode())).integers(255, size=(*size, 3))
        save(path.with_suffix(".jpg"), noise.astype(np.uint8))
    content = {"imagePath": f"{path.stem}.jpg", "imageHeight": size[0], "imageWidth": size[1]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"shapes": shapes, "imageData": None, **content, **more}))
    return path
