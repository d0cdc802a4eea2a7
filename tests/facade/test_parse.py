"""Geometry, against drawn houses whose true measures follow from their dimensions."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import muntin
from examples.draw_facade import draw_house, photograph
from muntin import homography
from muntin.errors import InputError, UsageError
from muntin.evaluate.pixels import element_iou
from muntin.export.overlay import overlay_jpeg
from muntin.facade.scale import Known, with_known
from muntin.io.results import from_document, to_document
from muntin.jobs.rows import row_of
from tests.oracle_model import OracleModel

WIDTH_M, HEIGHT_M = 15.6, 13.4
WINDOW_RATIO = 19 * 1.3 * 1.8 / (WIDTH_M * HEIGHT_M)
OPENING_RATIO = WINDOW_RATIO + 1.6 * 2.7 / (WIDTH_M * HEIGHT_M)
CORNERS = homography.corners_of(150, 150, 930, 820)
PICTURE, MASK = draw_house(balconies=False, border_m=3)


def parse(picture=PICTURE, mask=MASK, **options):
    return muntin.parse_photo(picture, model=OracleModel(mask), **options)


def turned(*angles, lens=1.0):
    picture, view = photograph(PICTURE, *angles, lens=lens)
    return picture, homography.warp(MASK, view, MASK.shape[::-1], smooth=False), view


def test_a_frontal_photo_stays_as_it_is():
    parsed = parse(width_m=WIDTH_M)
    facade = parsed.result.main
    assert (facade.plane, facade.homography) == ("frontal", ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    assert facade.window_to_wall_ratio == pytest.approx(WINDOW_RATIO, abs=0.006)
    assert facade.opening_ratio == pytest.approx(OPENING_RATIO, abs=0.006)
    assert facade.height_m == pytest.approx(HEIGHT_M, rel=0.01)
    assert [element.kind for element in facade.elements].count("window") == 19
    assert (facade.cut_sides, facade.doubts) == ((), ())
    assert element_iou(MASK, parsed.mask) > 0.97


@pytest.mark.parametrize(
    ("angles", "lens"),
    [((25, -12, 2), 1.0), ((-30, -18, -3), 1.3), ((15, 8, 0), 0.8), ((0, 0, 3), 1)],
)
def test_an_oblique_photo_gives_the_true_proportions(angles, lens):
    picture, mask, _ = turned(*angles, lens=lens)
    parsed = parse(picture, mask)
    facade = parsed.result.main
    assert facade.plane == "rectified"
    assert facade.aspect_ratio == pytest.approx(WIDTH_M / HEIGHT_M, rel=0.03)
    assert facade.opening_ratio == pytest.approx(OPENING_RATIO, abs=0.01)
    assert {element.shape for element in facade.elements} == {"box"}
    assert element_iou(mask, parsed.mask) > 0.93


def test_the_exif_focal_length_settles_what_a_level_camera_cannot(tmp_path):
    picture, mask, _ = turned(35, 0, lens=2.4)
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0xA405] = round(2.4 * 1080 / np.hypot(1080, 970) * 43.27)
    Image.fromarray(picture).save(tmp_path / "tele.jpg", exif=exif, quality=95)
    facade = parse(tmp_path / "tele.jpg", mask).result.main
    assert facade.aspect_ratio == pytest.approx(WIDTH_M / HEIGHT_M, rel=0.03)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1)])
def test_four_corners_in_any_order(order):
    picture, mask, view = turned(28, -15, 1)
    corners = homography.project(view, CORNERS)[list(order)]
    facade = parse(picture, mask, corners=corners, height_m=HEIGHT_M).result.main
    assert facade.plane == "corners"
    assert facade.width_m == pytest.approx(WIDTH_M, rel=0.02)
    assert facade.window_to_wall_ratio == pytest.approx(WINDOW_RATIO, abs=0.006)
    (door,) = (element for element in facade.elements if element.kind == "door")
    assert door.box[3] == pytest.approx(facade.box[3], abs=3)


def test_a_corner_building_gives_two_facades():
    picture, mask = np.full((700, 1100, 3), 220, np.uint8), np.zeros((700, 1100), np.uint8)
    camera = homography.scaling(900, 900, 620, 350) @ homography.rotation(0, -10, 0)
    for bays, heading_deg, sign in ((5, -32, -1), (3, 58, 1)):
        face, classes = draw_house(bays, bays=bays, balconies=False, border_m=0)
        along = np.array([np.cos(np.radians(heading_deg)), 0, np.sin(np.radians(heading_deg))]) / 50
        origin = np.array([0, -11, 23]) + min(sign, 0) * along * face.shape[1]
        view = camera @ np.column_stack([along, [0, 1 / 50, 0], origin])
        seen = homography.warp(classes, view, (1100, 700), smooth=False)
        picture[seen > 0] = homography.warp(face, view, (1100, 700))[seen > 0]
        mask = np.maximum(mask, seen)
    main, side = parse(picture, mask, height_m=HEIGHT_M, azimuth_deg=180).result.facades
    assert side.azimuth_deg == pytest.approx(90, abs=4)
    assert side.height_m == pytest.approx(HEIGHT_M, rel=0.05)
    assert (len(main.elements), len(side.elements)) == (20, 12)
    assert main.aspect_ratio == pytest.approx(WIDTH_M / HEIGHT_M, rel=0.06)
    assert side.aspect_ratio == pytest.approx(10 / HEIGHT_M, rel=0.12)
    assert len({element.id for facade in (main, side) for element in facade.elements}) == 32


def test_windows_behind_a_tree_are_inferred_and_marked():
    mask = MASK.copy()
    cv2.ellipse(mask, (400, 660), (70, 190), 0, 0, 360, 1, -1)
    facade = parse(mask=mask).result.main
    assert [element.origin for element in facade.elements].count("inferred") == 2
    assert facade.window_to_wall_ratio == pytest.approx(WINDOW_RATIO, abs=0.006)
    assert facade.hidden_share == pytest.approx((mask[:820] == 1).sum() / (780 * 670), abs=0.01)
    low, high = facade.ratio_bounds
    assert low < WINDOW_RATIO < high


def test_a_window_behind_a_balcony_counts_whole():
    picture, mask = draw_house(border_m=3)
    opening = np.isin(mask, (3, 4))
    for level in (660, 500, 340):
        opening[level - 135 : level - 10, 508:572] = True
    facade = muntin.parse_facade(picture, model=OracleModel(mask, opening=opening))
    whole = WINDOW_RATIO + 3 * 1.3 * 0.7 / (WIDTH_M * HEIGHT_M)
    assert facade.window_to_wall_ratio == pytest.approx(whole, abs=0.005)


def test_a_neighbour_is_in_the_mask_but_not_in_the_facade():
    subject = np.zeros(MASK.shape, bool)
    subject[:, :610] = True
    parsed = muntin.parse_photo(PICTURE, model=OracleModel(MASK, subject=subject))
    assert len(parsed.result.main.elements) == 12
    assert element_iou(MASK, parsed.mask) > 0.97


def test_no_facade_gives_null_and_says_why():
    result = parse(mask=np.zeros_like(MASK)).result
    assert (result.status, result.main.window_to_wall_ratio) == ("no_facade", None)
    assert result.main.doubts


def test_without_straight_lines_there_is_a_mask_but_no_number():
    parsed = parse(np.full_like(PICTURE, 128), width_m=10)
    facade = parsed.result.main
    assert parsed.result.status == "untrusted_plane"
    assert (facade.opening_ratio, facade.aspect_ratio, facade.width_m) == (None, None, None)
    assert "--corners" in facade.doubts[0]
    assert element_iou(MASK, parsed.mask) > 0.97


def test_a_width_in_feet_is_doubted_until_it_is_put_right():
    facade = parse(width_m=WIDTH_M / 0.3048).result.main
    assert facade.doubts == ("the given length makes a storey 10.5 m high",)
    assert with_known(facade, Known(width_m=WIDTH_M)).doubts == ()


def test_two_points_give_the_scale_in_perspective():
    picture, mask, view = turned(25, -12)
    ends = homography.project(view, [(200, 300), (700, 300)])
    facade = parse(picture, mask, distance=(*ends.ravel(), 10.0)).result.main
    assert facade.width_m == pytest.approx(WIDTH_M, rel=0.02)


def test_a_width_is_refused_when_the_frame_cuts_the_facade_off():
    cropped = PICTURE[:, :830], MASK[:, :830]
    with pytest.raises(InputError, match="cuts the facade off at the right"):
        parse(*cropped, width_m=WIDTH_M)
    assert parse(*cropped, height_m=HEIGHT_M).result.main.height_m == pytest.approx(HEIGHT_M)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"width_m": 15600}, UsageError),
        ({"width_m": float("nan")}, UsageError),
        ({"width_m": 15.6, "height_m": 30}, InputError),
        ({"distance": (5, 5, 5, 6, 1)}, UsageError),
        ({"corners": [(0, 0), (1, 0), (1, 1), (0, 1)]}, InputError),
        ({"corners": [(0, 0), (900, 0), (300, 300), (0, 900)]}, InputError),
        ({"rectify": "yes"}, UsageError),
    ],
)
def test_wrong_options_are_refused(options, error):
    with pytest.raises(error):
        parse(**options)


def test_a_facade_draws_itself_in_a_notebook():
    facade = replace(parse().result.main, id="<b>")
    assert facade._repr_svg_().count("<rect") == 20
    assert "<b>" not in facade._repr_svg_()


@pytest.mark.parametrize("seed", range(24))
def test_any_prediction_gives_a_result_that_can_be_stored(seed):
    rng = np.random.default_rng(seed)
    picture = photograph(PICTURE[::3, ::3], *rng.uniform(-1, 1, 3) * (60, 35, 10), lens=0.6)[0]

    def blobs(count):
        coarse = rng.normal(size=(*rng.integers(2, 14, 2), count)) + rng.normal(size=count)
        return np.dstack(
            [cv2.resize(each, picture.shape[1::-1]) for each in coarse.transpose(2, 0, 1)]
        )

    mask = (blobs(6) + np.array([0, 0, 1.5, 0.7, 0, 0])).argmax(axis=2)
    flags = dict(
        zip(("subject", "opening", "seam"), (blobs(3) > (-1, 0, 1)).transpose(2, 0, 1), strict=True)
    )
    parsed = muntin.parse_photo(picture, model=OracleModel(mask, **flags))
    result = from_document(json.loads(json.dumps(to_document(parsed.result), allow_nan=False)), "")
    assert result == parsed.result
    assert parsed.mask.shape == mask.shape
    assert overlay_jpeg(picture, result).startswith(b"\xff\xd8")
    row = row_of(result)
    if result.status == "ok":
        assert 0 <= row["ratio_low"] <= row["window_to_wall_ratio"] <= row["ratio_high"] <= 1
