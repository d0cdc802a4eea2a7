"""Variations of a picture that leave its labels true."""

import cv2
import numpy as np

from muntin.arrays import Picture
from muntin.segment.sizing import resize


def relight(picture: Picture, rng: np.random.Generator) -> Picture:
    """Another exposure, white balance and camera; now and then dusk, grey or blur."""
    values = picture.astype(np.float32) / 255
    grey = values.mean(axis=2, keepdims=True)
    saturation = 0.0 if rng.random() < 0.06 else rng.uniform(0.6, 1.5)
    values = np.clip(grey + (values - grey) * saturation, 0, 1)
    is_dusk = rng.random() < 0.12
    values **= rng.uniform(1.4, 2.0) if is_dusk else np.exp(rng.uniform(-0.35, 0.35))
    tint = rng.normal(0, 0.12 if is_dusk else 0.06, picture.shape[2])
    values *= np.exp(tint + rng.uniform(-0.2, 0.15)).astype(np.float32)
    if rng.random() < 0.2:
        values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.5, 1.1)).reshape(picture.shape)
    if is_dusk or rng.random() < 0.15:
        values += rng.standard_normal(picture.shape, np.float32) * rng.uniform(0.005, 0.02)
    return np.asarray(np.clip(values * 255 + 0.5, 0, 255), np.uint8)


def recode(picture: Picture, rng: np.random.Generator) -> Picture:
    """Now and then in other paint, with fewer pixels, or badly compressed."""
    if rng.random() < 0.2:
        picture = picture[..., rng.permutation(3)] // 2 + picture // 2
    if rng.random() < 0.2:
        size = np.array(picture.shape[1::-1])
        few = np.ceil(size * rng.uniform(0.4, 0.7)).astype(int)
        picture = resize(resize(picture, tuple(few)), tuple(size))
    if rng.random() < 0.35:
        _, coded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, rng.integers(35, 90)))
        picture = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR), np.uint8)
    return picture
