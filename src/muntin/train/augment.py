"""Variations of a picture that leave its labels true."""

import cv2
import numpy as np

from muntin.arrays import Bools, Picture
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


def in_the_open(picture: Picture, is_background: Bools, rng: np.random.Generator) -> Picture:
    """With smooth sky as its background, and bare ground from the building's foot down."""
    rows, columns = is_background.shape
    widths = (~is_background).sum(axis=1)
    foot = int(np.flatnonzero(widths >= widths.max() * rng.uniform(0.3, 0.95))[-1])
    haze = rng.uniform(185, 250) + rng.normal(0, 8, 3)
    zenith = haze - rng.uniform(0, 1.4) * np.array([100, 60, 5])
    # Ground is hardest to tell where it is as bright as the plinth.
    plinth = picture[max(foot - 8, 0) : foot + 1].max(axis=0).mean()
    far = rng.choice([plinth, 120]) * rng.uniform(0.7, 1.3) + rng.normal(0, 5, 3)
    near = far * rng.uniform(0.6, 1.2)
    tones = np.vstack([np.linspace(zenith, haze, foot), np.linspace(far, near, rows - foot)])
    backdrop = cv2.resize(tones[:, None].clip(0, 255).astype(np.uint8), (columns, rows))
    # A network would find a hard seam or a change of grain, and learn nothing about the ground.
    share = cv2.GaussianBlur(is_background.astype(np.float32), (0, 0), rng.uniform(0.6, 1.5))
    joined = cv2.blendLinear(backdrop, picture, share, 1 - share)
    return _mottled(np.asarray(cv2.GaussianBlur(joined, (0, 0), rng.uniform(0.2, 0.8))), rng)


def _mottled(picture: Picture, rng: np.random.Generator) -> Picture:
    gain = np.ones(picture.shape[:2], np.float32)
    for cells in (2 ** rng.uniform((2, 4, 7), (4, 7, 9))).astype(int):
        stains = rng.standard_normal((cells, cells), np.float32) * rng.uniform(0, 0.03)
        gain += cv2.resize(stains, picture.shape[1::-1])
    return np.asarray(cv2.multiply(picture, cv2.merge([gain] * 3), dtype=cv2.CV_8U), np.uint8)
