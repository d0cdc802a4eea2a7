"""Read photos as cameras, phones and editors save them."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from muntin.arrays import Picture
from muntin.errors import InputError
from muntin.io.class_ids import MAX_PIXELS

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif"}
    | {".avif", ".bmp", ".gif", ".ppm", ".pgm", ".jp2"}
)
# Never formats such as EPS, for which Pillow starts another program.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "PPM", "JPEG2000")
_FULL_FRAME_DIAGONAL_MM = 43.27
# By EXIF orientation. ImageOps.exif_transpose rewrites all tags, and fails on any odd one.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pi_heif.register_heif_opener()
# Pillow's own limit is process-wide and below what phones save; it is only ever raised here.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

PhotoSource = str | Path | Image.Image | NDArray[Any]


@dataclass(frozen=True)
class Photo:
    """An upright RGB photo. ``pixels`` may be a reduced copy of its ``width`` by ``height``."""

    pixels: Picture
    width: int
    height: int
    focal_px: float | None = None
    latitude_longitude: tuple[float, float] | None = None
    bearing_deg: float | None = None


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open a picture file by its content. What fails while it is decoded becomes our error."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise _too_large(path.name)
            yield image
    except (InputError, MemoryError):
        raise
    except UnidentifiedImageError:
        cause = "is empty" if path.stat().st_size == 0 else "is not a picture that Muntin can read"
        raise InputError(f"{path.name} {cause}.") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise _too_large(path.name) from None
    except Exception as error:  # On damaged files, Pillow's decoders raise any kind.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}") from None
        raise InputError(f"{path.name} is damaged: {error}") from None


def _too_large(name: str) -> InputError:
    return InputError(f"{name} has more than {MAX_PIXELS // 10**6} megapixels. Reduce it first.")


def read_photo(source: PhotoSource, *, enough_pixels: int | None = None) -> Photo:
    """Read a file, PIL image or array (RGB, RGBA or grey) and turn it upright.

    With ``enough_pixels``, a much larger photo is reduced, but never below that many pixels.
    """
    if isinstance(source, np.ndarray):
        return _decode(_image_of(source), enough_pixels)
    if isinstance(source, Image.Image):
        return _decode(source, enough_pixels)
    with open_image(Path(source)) as image:
        return _decode(image, enough_pixels, is_ours=True)


def upright_size(image: Image.Image) -> tuple[int, int]:
    """Width and height, once the picture is turned upright."""
    return image.size[::-1] if _orientation(image) > 4 else image.size


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    # Pillow turns a TIFF itself.
    return int(orientation) if orientation in _TURNS and image.format != "TIFF" else 1


def _image_of(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise InputError(f"A photo has rows, columns and 1, 3 or 4 bands, not shape {array.shape}.")
    return Image.fromarray(_eight_bits(array))


def _eight_bits(values: NDArray[Any]) -> Picture:
    """Scale by the smallest usual range that holds the values: 0-1, or 8 to 16 bits."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "buif" or not np.isfinite(values).all() or values.min() < 0:
        raise InputError("A photo's values must be finite and not negative.")
    largest = float(values.max())
    white = 1 if largest <= 1 else 2 ** max(8, 2 * math.ceil(math.log2(largest + 1) / 2)) - 1
    return np.asarray(values * np.float32(255 / white) + 0.5, np.uint8)


def _decode(image: Image.Image, enough_pixels: int | None, *, is_ours: bool = False) -> Photo:
    pixel_count = image.width * image.height
    if pixel_count == 0:
        raise InputError("The photo has no pixels.")
    width, height = upright_size(image)
    shrink = math.sqrt(pixel_count / enough_pixels) if enough_pixels else 1.0
    if is_ours and shrink >= 2:
        image.draft("RGB", (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
    lens, gps = _tags(image, ExifTags.IFD.Exif), _tags(image, ExifTags.IFD.GPSInfo)
    focal_mm = _number(lens.get(ExifTags.Base.FocalLengthIn35mmFilm)) or 0
    turn = _TURNS.get(_orientation(image))
    rgb = _rgb(image) if turn is None else _rgb(image).transpose(turn)
    factor = int(shrink * rgb.width / width)
    if factor >= 2:
        rgb = rgb.resize(
            (max(rgb.width // factor, 1), max(rgb.height // factor, 1)), Image.Resampling.BOX
        )
    return Photo(
        np.asarray(rgb),
        width,
        height,
        focal_mm * math.hypot(width, height) / _FULL_FRAME_DIAGONAL_MM if focal_mm > 0 else None,
        _position(gps),
        _number(gps.get(ExifTags.GPS.GPSImgDirection)),
    )


def _tags(image: Image.Image, group: ExifTags.IFD) -> dict[int, Any]:
    """A damaged group of tags does not cost the photo."""
    try:
        return image.getexif().get_ifd(group)
    except (LookupError, OSError, TypeError, ValueError):
        return {}


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        return Image.fromarray(_eight_bits(np.asarray(image))).convert("RGB")
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # A damaged profile costs only exact colours.
            source, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _number(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (TypeError, ValueError):
        return None


def _position(gps: dict[int, Any]) -> tuple[float, float] | None:
    def degrees(tag: int, negative: str) -> float:
        whole, minutes, seconds = map(float, gps[tag])
        return (whole + minutes / 60 + seconds / 3600) * (-1 if gps.get(tag - 1) == negative else 1)

    try:
        position = degrees(ExifTags.GPS.GPSLatitude, "S"), degrees(ExifTags.GPS.GPSLongitude, "W")
    except (KeyError, TypeError, ValueError):
        return None
    return position if abs(position[0]) <= 90 and abs(position[1]) <= 180 else None
