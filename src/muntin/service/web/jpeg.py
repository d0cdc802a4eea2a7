"""Pictures for the page."""

import io

from PIL import Image


def reduced_jpeg(picture: Image.Image, side: int) -> bytes:
    """A JPEG whose longer side has at most ``side`` pixels."""
    scale = min(side / max(picture.size), 1)
    width, height = (max(round(each * scale), 1) for each in picture.size)
    reduced = picture.resize((width, height), reducing_gap=2)
    reduced.save(content := io.BytesIO(), "JPEG", quality=88)
    return content.getvalue()
