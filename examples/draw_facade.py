"""Draw example houses, whose true classes are known.

python examples/draw_facade.py house.jpg --floors 3 --yaw 15
python examples/draw_facade.py street --count 30
"""

import argparse
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from muntin import homography
from muntin.classes import BALCONY, DOOR, WALL, WINDOW

PIXELS_PER_M = 50
BAY_M, STOREY_M, MARGIN_M = 2.8, 3.2, 0.8
_PLASTERS = [(226, 206, 164), (214, 176, 150), (196, 206, 200), (232, 222, 204), (206, 160, 120)]
# The least floors and bays of each kind of house, and whether it has balconies.
_KINDS = {
    "cottage": (2, 2, False),
    "town": (4, 4, True),
    "tower": (7, 2, True),
    "row": (2, 8, False),
}


class Sheet:
    """A picture and its mask, drawn on in metres from the facade's top left corner."""

    def __init__(self, width_m, height_m, border_m, rng):
        self.rng, self.border_m = rng, border_m
        shape = [round((side + 2 * border_m) * PIXELS_PER_M) for side in (height_m, width_m)]
        self.picture = np.zeros((*shape, 3), np.float32)
        self.mask = np.zeros(shape, np.uint8)

    def area(self, left, top, right, bottom):
        x0, y0, x1, y1 = (
            max(round((metres + self.border_m) * PIXELS_PER_M), 0)
            for metres in (left, top, right, bottom)
        )
        return np.s_[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]

    def fill(self, box, colour, class_id=None, bottom_colour=None):
        area = self.area(*box)
        rows = self.picture[area].shape[0]
        self.picture[area] = np.linspace(colour, bottom_colour or colour, rows)[:, None]
        if class_id is not None:
            self.mask[area] = class_id

    def shade(self, box, factor):
        self.picture[self.area(*box)] *= factor

    def weather(self, strength):
        for cell in (2, 9, 60):
            noise = self.rng.normal(size=np.array(self.mask.shape) // cell + 2).astype(np.float32)
            smooth = cv2.resize(noise, self.mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
            self.picture *= 1 + strength * smooth[..., None]


def _window(sheet, left, top, right, bottom):
    sheet.fill((left - 0.14, top - 0.14, right + 0.14, bottom), (238, 234, 224))
    sheet.fill((left, top, right, bottom), (214, 214, 210), WINDOW)
    middle, transom = (left + right) / 2, top + 0.5
    glass = sheet.rng.uniform(25, 60)
    for x0, x1 in ((left + 0.07, middle - 0.04), (middle + 0.04, right - 0.07)):
        for y0, y1 in ((top + 0.07, transom - 0.04), (transom + 0.04, bottom - 0.07)):
            sky = (glass + 25, glass + 40, glass + 58)
            sheet.fill((x0, y0, x1, y1), sky, bottom_colour=(glass, glass + 6, glass + 12))
    if sheet.rng.random() < 0.5:
        sheet.shade((left + 0.07, transom + 0.04, left + 0.3, bottom - 0.07), 2.2)
    sheet.shade((left, top, right, top + 0.12), 0.55)
    sheet.shade((left, top, left + 0.06, bottom), 0.65)
    sheet.fill((left - 0.2, bottom, right + 0.2, bottom + 0.08), (200, 198, 192))
    sheet.shade((left - 0.18, bottom + 0.08, right + 0.2, bottom + 0.17), 0.7)


def _door(sheet, left, top, right, bottom):
    sheet.fill((left - 0.16, top - 0.16, right + 0.16, bottom), (232, 228, 218))
    sheet.fill((left, top, right, bottom), (104, 64, 38), DOOR, (84, 52, 32))
    middle = (left + right) / 2
    for x0, x1 in ((left + 0.12, middle - 0.1), (middle + 0.1, right - 0.12)):
        for y0, y1 in ((top + 0.2, top + 1.3), (top + 1.5, bottom - 0.2)):
            sheet.shade((x0, y0, x1, y1), 0.65)
            sheet.shade((x0 + 0.05, y0 + 0.05, x1 - 0.05, y1 - 0.05), 1.7)
    sheet.shade((middle - 0.015, top, middle + 0.015, bottom), 0.4)
    sheet.shade((left, top, right, top + 0.14), 0.5)
    sheet.fill((middle + 0.04, top + 1.35, middle + 0.18, top + 1.39), (210, 190, 120))


def _balcony(sheet, left, top, right, bottom):
    iron = (38, 40, 44)
    for x in np.linspace(left, right - 0.03, 19):
        sheet.fill((x, top, x + 0.035, bottom), iron)
    for y in (top, top + 0.16, bottom - 0.26):
        sheet.fill((left, y, right, y + 0.05), iron)
    sheet.fill((left, bottom - 0.16, right, bottom), (190, 186, 178))
    sheet.shade((left + 0.05, bottom, right, bottom + 0.22), 0.55)
    sheet.mask[sheet.area(left, top, right, bottom)] = BALCONY


def draw_house(seed=0, floors=4, bays=5, *, balconies=True, border_m=1.5):
    """A frontal picture and its mask. The wall is bays × 2.8 + 1.6 m wide."""
    rng = np.random.default_rng(seed)
    width, height = bays * BAY_M + 2 * MARGIN_M, floors * STOREY_M + 0.6
    sheet = Sheet(width, height, border_m, rng)
    around = (-border_m, width + border_m)
    sheet.fill((around[0], -border_m, around[1], height), (120, 165, 220), 0, (215, 226, 236))
    sheet.fill((around[0], height, around[1], height + border_m), (150, 148, 144), 0, (96, 96, 98))
    sheet.fill((0, 0, width, height), _PLASTERS[seed % len(_PLASTERS)], WALL)
    sheet.fill((0, 0, width, 0.25), (232, 228, 218))
    sheet.shade((0, 0.25, width, 0.42), 0.62)
    for y in np.arange(height - STOREY_M, height - 0.5, 0.45):
        sheet.shade((0, y, width, y + 0.035), 0.78)
    sheet.shade((0, height - 0.55, width, height), 0.7)
    for floor in range(floors):
        level = height - floor * STOREY_M
        for bay in range(bays):
            middle = MARGIN_M + (bay + 0.5) * BAY_M
            if bay == bays // 2 and floor == 0:
                _door(sheet, middle - 0.8, level - 2.7, middle + 0.8, level)
            elif bay == bays // 2 and balconies:
                _window(sheet, middle - 0.65, level - 2.7, middle + 0.65, level - 0.2)
                _balcony(sheet, middle - 1.15, level - 1.1, middle + 1.15, level)
            else:
                _window(sheet, middle - 0.65, level - 2.7, middle + 0.65, level - 0.9)
    sheet.weather(0.014)
    picture = cv2.GaussianBlur(sheet.picture, (0, 0), 0.6)
    return picture.clip(0, 255).astype(np.uint8), sheet.mask


def photograph(picture, yaw_deg, pitch_deg, roll_deg=0.0, lens=1.0):
    """The picture as a turned camera sees it, and the homography from the one to the other."""
    height, width = picture.shape[:2]
    turn = homography.rotation(yaw_deg, pitch_deg, roll_deg)
    view = homography.oblique_view(width, height, turn, lens * max(width, height))
    view = homography.scaling(1, 1, width / 2, height / 2) @ view
    return homography.warp(picture, view, (width, height), border=cv2.BORDER_REPLICATE), view


def save_photo(path, house, yaw_deg, pitch_deg):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(photograph(house, yaw_deg, pitch_deg)[0]).save(path, quality=92)


def draw_street(folder, count, seed):
    """Photos of four kinds of house from various angles, each named after its kind."""
    rng = np.random.default_rng(seed)
    for number, (kind, (floors, bays, balconies)) in zip(range(count), cycle(_KINDS.items())):
        house, _ = draw_house(
            number, floors, bays + rng.integers(2), balconies=balconies, border_m=3
        )
        angles = rng.uniform(-15, 15), rng.uniform(-8, 0)
        save_photo(Path(folder, f"{kind}-{number:03}.jpg"), house, *angles)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Draw an example house, or a street of them.")
    parser.add_argument("output", help="a photo, or with --count a folder")
    parser.add_argument("--count", type=int, help="draw this many houses of various kinds")
    for name, default in (("seed", 0), ("floors", 4), ("bays", 5), ("yaw", 0), ("pitch", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    if given.count:
        draw_street(given.output, given.count, given.seed)
    else:
        border_m = 3 if given.yaw else 1.5
        house, _ = draw_house(given.seed, given.floors, given.bays, border_m=border_m)
        save_photo(given.output, house, given.yaw, given.pitch)
