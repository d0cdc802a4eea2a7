"""Variations of a picture that leave its labels true."""

import cv2
import numpy as np

from muntin.arrays import Picture
from muntin.segment.sizing import resize


def relight(picture: Picture, rng: np.random.Generator) -> Picture:
    """Another exposure, white balance and camera; now and then dusk, grey or blur."""
    saturation = 0.0 if rng.random() < 0.06 else rng.uniform(0.6, 1.5)
    lit = cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) / 3)
    is_dusk = rng.random() < 0.12
    gamma = rng.uniform(1.4, 2.0) if is_dusk else np.exp(rng.uniform(-0.35, 0.35))
    gains = np.exp(rng.normal(0, 0.12 if is_dusk else 0.06, 3) + rng.uniform(-0.2, 0.15))
    tones = 255 * np.linspace(0, 1, 256)[:, None, None] ** gamma * gains
    lit = cv2.LUT(lit, np.minimum(tones + 0.5, 255).astype(np.uint8))
    if rng.random() < 0.2:
        lit = cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.5, 1.1))
    if is_dusk or rng.random() < 0.15:
        reach = rng.integers(2, 10)
        noise = rng.integers(-reach, reach + 1, lit.shape, np.int16)
        lit = cv2.add(lit, noise, dtype=cv2.CV_8U)
    return np.asarray(lit, np.uint8)


def recode(picture: Picture, rng: np.random.Generator) -> Picture:
    """Now and then in other paint, with fewer pixels, or badly compressed."""
    if rng.random() < 0.2:
        picture = picture[..., rng.permutation(3)] // 2 + picture // 2
    if rng.random() < 0.2:
        size = np.array(picture.shape[1::-1])
        few = np.ceil(size * rng.uniform(0.4, 0.7)).astype(int)
        picture = resize(resize(picture, tuple(few)), tuple(size))
    if rng.random() < 0.35:
        quality = int(rng.integers(35, 90))
        _, coded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))
        picture = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR), np.uint8)
    return picture
