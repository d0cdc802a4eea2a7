"""What the network says of each tile."""

import json
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
import pyarrow as pa
import shapely

from muntin import homography
from muntin.arrays import Bools, Picture
from muntin.footprints.instances import ROOF, chances_of
from muntin.footprints.tiling import Box, Tile, Tiling
from muntin.footprints.tracing import trace
from muntin.io.imagery import Mosaic
from muntin.segment.model import Model

_NO_CHANCE = 8  # Of 255. Dropping less than this makes open country cost nothing to keep.
_COARSE = 4
_COARSELY = np.s_[_COARSE // 2 :: _COARSE, _COARSE // 2 :: _COARSE]
_MARGINS = {0: 5, 255: 15}  # Each value's least width, in coarse pixels.
_HEADER = struct.Struct("<6I")  # A checksum, the shape, and where the content's first parts end.


@dataclass(frozen=True)
class Answer:
    """One tile's result.

    Attributes:
        seen: The part of the tile's share that has imagery, on the mosaic's grid.
        damage: By path, why sheets could not be read here.
        packed: Compressed ``chances_of`` on the network's own grid; empty where there is no roof.
    """

    seen: shapely.Geometry
    damage: dict[str, str] = field(default_factory=dict)
    packed: bytes = b""
    shape: tuple[int, ...] = (0, 0, 0)

    def chances(self) -> Picture | None:
        """The unpacked chances."""
        if not self.packed:
            return None
        content = pa.decompress(self.packed, int(np.prod(self.shape)), "zstd")
        return np.frombuffer(content, np.uint8).reshape(self.shape)

    def to_bytes(self) -> bytes:
        """For ``from_bytes``."""
        seen: bytes = self.seen.wkb
        described = seen + json.dumps(self.damage).encode()
        content = described + self.packed
        return _HEADER.pack(zlib.crc32(content), *self.shape, len(seen), len(described)) + content

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Answer | None":
        """What ``to_bytes`` wrote; ``None`` if it is damaged, as after a power cut."""
        if not (content := stored[_HEADER.size :]):
            return None
        checksum, *shape, first, second = _HEADER.unpack_from(stored)
        if checksum != zlib.crc32(content):
            return None
        seen, damage = shapely.from_wkb(content[:first]), json.loads(content[first:second])
        return cls(seen, damage, content[second:], tuple(shape))


Answers = Callable[[Tile], Answer | None]
"""A tile's answer, or ``None`` if it lies outside the work."""


def answer_tile(mosaic: Mosaic, model: Model, tiling: Tiling, tile: Tile) -> Answer:
    """Run the network on a tile, unless it is empty or of one colour."""
    left, top, right, bottom = tiling.box(tile)
    size = (min(right, mosaic.width) - left, min(bottom, mosaic.height) - top)
    damage: dict[str, str] = {}
    picture, valid = mosaic.read(homography.scaling(1, 1, left, top), size, damage=damage)
    is_seen, chances = _without_margins(picture, valid), None
    if is_seen.any() and cv2.meanStdDev(picture[::3, ::3])[1].any():
        chances = _chances_in(picture, valid, model, tiling.size)
    if chances is not None and not is_seen.all():  # A roof can be as white as a margin.
        roofs = cv2.resize(chances[..., ROOF], tiling.size)[: size[1], : size[0]]
        is_seen |= roofs[_COARSELY] > 127
    seen = _outlined(is_seen, (left, top), tiling.share(tile))
    if chances is None:
        return Answer(seen, damage)
    return Answer(seen, damage, pa.compress(chances, "zstd", asbytes=True), chances.shape)


def _chances_in(
    picture: Picture, valid: Bools, model: Model, size: tuple[int, int]
) -> Picture | None:
    """With zeros where a roof is unlikely or the picture not valid; ``None`` if that is all."""
    if picture.shape[1::-1] != size:
        missing = ((0, size[1] - picture.shape[0]), (0, size[0] - picture.shape[1]))
        picture = np.pad(picture, (*missing, (0, 0)), "reflect")
        valid = np.pad(valid, missing, "edge")
    chances = chances_of(model.logits(picture), model.manifest)
    matters = chances[..., ROOF] > _NO_CHANCE
    if not valid.all():
        grid = matters.shape[::-1]
        matters &= cv2.resize(valid * np.uint8(255), grid, interpolation=cv2.INTER_AREA) == 255
    return np.asarray(cv2.copyTo(chances, matters.view(np.uint8))) if matters.any() else None


def _without_margins(picture: Picture, valid: Bools) -> Bools:
    """Where there is imagery, coarsely. Wide stretches of pure black or white are none."""
    colours, is_seen = picture[_COARSELY][..., :3].copy(), valid[_COARSELY].copy()
    for value, width in _MARGINS.items() if is_seen.any() else ():
        is_pure = cv2.inRange(colours, np.full(3, value), np.full(3, value))
        if is_pure.any():
            is_seen &= cv2.morphologyEx(is_pure, cv2.MORPH_OPEN, np.ones((width, width))) == 0
    return is_seen


def _outlined(is_seen: Bools, origin: tuple[int, int], share: Box) -> shapely.Geometry:
    if is_seen.all():
        return shapely.box(*share)
    polygons = shapely.multipolygons(trace(is_seen.astype(np.int32))[0])
    if polygons is None:
        return shapely.Polygon()
    return shapely.transform(polygons, lambda p: p * _COARSE + origin) & shapely.box(*share)
