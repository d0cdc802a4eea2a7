"""Masks as people save them: palette, grey, 16-bit, RGB, 0/255 or ``.npy``."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import cv2
import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray
from PIL import Image

from muntin.arrays import Mask
from muntin.classes import COLOURS, NAMES, UNLABELLED, WALL, WINDOW
from muntin.errors import InputError
from muntin.io.atomic import replacing
from muntin.io.class_ids import MAX_PIXELS
from muntin.io.photos import open_image
from muntin.io.schemes import Scheme, Value, parse_scheme

_Reading = tuple[Sequence[Value], Scheme]
_Palette = list[tuple[int, int, int]]

SUFFIXES = frozenset({".png", ".npy", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".ppm"})
_UNLABELLED_COLOUR = (255, 255, 255)
_UNUSED_COLOURS = [(128, 128, 128)] * (UNLABELLED - len(COLOURS))
_PALETTE = np.array([*COLOURS, *_UNUSED_COLOURS, _UNLABELLED_COLOUR], np.uint8).tobytes()
_OUR_IDS: dict[Value, int] = {each: each for each in (*range(len(NAMES)), UNLABELLED)}
_OUR_COLOURS: Scheme = dict(zip((*COLOURS, _UNLABELLED_COLOUR), _OUR_IDS.values(), strict=True))
BLACK_AND_WHITE: Scheme = {(0, 0, 0): WALL, (255,) * 3: WINDOW, (65535,) * 3: WINDOW}
_IRFS_COLOURS = parse_scheme("irfs")


def read_mask(path: Path, scheme: Scheme | None = None) -> Mask:
    """A mask file as class ids. A value that the scheme lacks is named, never guessed.

    Without a scheme: our ids, our colours, IRFs' colours, or black and white as wall and window.
    """
    values, palette = _read_values(path)
    is_rgb = values.ndim == 3
    keys = values.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32) if is_rgb else values
    present, positions = _distinct(keys)
    if is_rgb:
        colours = [(key >> 16, key >> 8 & 255, key & 255) for key in present]
        schemes = [scheme] if scheme else [_OUR_COLOURS, _IRFS_COLOURS]
        readings: list[_Reading] = [(colours, each) for each in schemes]
    else:
        colours = [palette[key] if palette else (key, key, key) for key in present]
        readings = _readings_of_indices(present, colours, scheme, has_palette=bool(palette))
    unknown: list[list[str]] = []
    for found, known in readings:
        unknown.append([_spelled(value) for value in found if value not in known])
        if not unknown[-1]:
            return np.asarray(np.array([known[value] for value in found], np.uint8)[positions])
    named = min(unknown if scheme or is_rgb else unknown[-1:], key=len)
    raise InputError(
        f"{path.name} holds the unknown value {', '.join(named[:5])}"
        f"{f' and {len(named) - 5} more' if len(named) > 5 else ''}. "
        f"Say what they mean with --classes, such as --classes '{named[0]}=window,...'."
    )


def _readings_of_indices(
    indices: Sequence[int], colours: Sequence[Value], scheme: Scheme | None, *, has_palette: bool
) -> list[_Reading]:
    """What the values may mean, the likeliest first."""
    if scheme:
        return [(indices, scheme), (colours, scheme)]
    readings: list[_Reading] = [(colours, BLACK_AND_WHITE)] if len(colours) == 2 else []
    # Editors reorder a palette, so our own colours count for more than their indices. IRFs' do
    # not: labelling tools give those same colours to any ids.
    return readings + [(colours, _OUR_COLOURS)] * has_palette + [(indices, _OUR_IDS)]


def _spelled(value: Value) -> str:
    return f"#{bytes(value).hex()}" if isinstance(value, tuple) else str(value)


def _distinct(keys: NDArray[Any]) -> tuple[list[int], NDArray[Any]]:
    """The values that occur, and each pixel's index into them."""
    if keys.dtype == np.uint8:
        occurs = cv2.calcHist([keys], [0], None, [256], [0, 256]).ravel() > 0
        ranks = (occurs.cumsum() - 1).astype(np.uint8)
        return np.flatnonzero(occurs).tolist(), cv2.LUT(keys, ranks).reshape(keys.shape)
    flat = keys.reshape(-1)
    present = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))
    return present.tolist(), present.searchsorted(keys)


def _stored_values(path: Path) -> tuple[NDArray[Any], _Palette | None]:
    if path.suffix.lower() == ".npy":
        try:
            return np.asarray(open_memmap(path, mode="r")), None
        except (OSError, ValueError, EOFError, SyntaxError, TokenError) as error:
            raise InputError(f"Cannot read {path.name}: {error}") from None
    with open_image(path) as image:
        values = np.asarray(image.getchannel(0) if image.mode == "LA" else image)
        if image.mode != "P":
            return values, None
        flat = [*(image.getpalette() or []), *[0] * 768]
        return values, [(flat[at], flat[at + 1], flat[at + 2]) for at in range(0, 768, 3)]


def _read_values(path: Path) -> tuple[NDArray[Any], _Palette | None]:
    """Whole numbers by row and column, or RGB; and the palette, if there is one."""
    values, palette = _stored_values(path)
    is_rgb = values.ndim == 3 and values.shape[2] in (3, 4)
    if values.ndim == 3 and not is_rgb and 1 in (values.shape[0], values.shape[2]):
        values = values[..., 0] if values.shape[2] == 1 else values[0]
    if not (values.ndim == 2 or is_rgb) or not 0 < values.shape[0] * values.shape[1] <= MAX_PIXELS:
        raise InputError(f"{path.name} has shape {values.shape}, which is no mask of allowed size.")
    if values.dtype == bool:
        values = np.where(values, np.uint8(255), np.uint8(0))
    if values.dtype.kind not in "uif" or (values.dtype.kind == "f" and not _is_whole(values)):
        raise InputError(f"{path.name} holds values that are not whole numbers.")
    if is_rgb:
        is_grey = all(np.array_equal(values[..., 0], values[..., band]) for band in (1, 2))
        values = values[..., 0] if is_grey else values[..., :3]
    return np.ascontiguousarray(values, np.int64 if values.dtype.kind == "f" else None), palette


def _is_whole(values: NDArray[Any]) -> bool:
    return bool(np.isfinite(values).all() and (values == np.rint(values)).all())


def write_mask(path: Path, mask: Mask) -> None:
    """Write class ids as a palette PNG."""
    image = Image.fromarray(mask)
    image.putpalette(_PALETTE)
    with replacing(path) as draft:
        image.save(draft, compress_level=1, compress_type=zlib.Z_RLE)
