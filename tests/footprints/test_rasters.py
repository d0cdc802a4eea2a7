"""Rasters as people have them, through the whole job."""

from itertools import pairwise

import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.enums import ColorInterp
from rasterio.transform import from_bounds, from_origin
from shapely import affinity, box

from benchmarks.footprints_synthetic import NORTH, SYSTEM, WEST, draw, write_raster
from muntin.errors import InputError, UsageError
from muntin.footprints import stitching
from muntin.io.crs import WGS84, parse_crs, reproject
from muntin.io.imagery import Mosaic
from muntin.io.vectors import Layer, write_layers

UTM = parse_crs(SYSTEM)
pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")
ROOFS = [box(20, 20, 40, 60), box(100, 70, 130, 100)]
PICTURE = draw(ROOFS, (160, 120))


def on_map(shapes):
    return shapely.transform(np.array(shapes), lambda p: p * (0.5, -0.5) + (WEST, NORTH))


def assert_same(found, expected, within=0.01):
    assert len(found) == len(expected)
    for shape in expected:
        assert shapely.hausdorff_distance(found, shape).min() < within


@pytest.mark.parametrize(("tile", "block"), [(128, 2048), (256, 100), (512, 256), (1024, 61)])
def test_neither_tiles_nor_blocks_leave_seams(tmp_path, buildings_of, monkeypatch, tile, block):
    monkeypatch.setattr(stitching, "BLOCK", block)
    horseshoe = box(20, 330, 300, 560) - box(60, 330, 260, 520)
    courtyard = box(350, 350, 550, 550) - box(400, 400, 500, 500)
    corner = box(570, 570, 600, 600)
    roofs = [box(200, 200, 300, 300), box(10, 40, 590, 70), horseshoe, courtyard, corner]
    found = buildings_of(write_raster(tmp_path / "a.tif", draw(roofs, (600, 600))), tile=tile)
    assert_same(found.geometries, on_map(roofs))
    assert sorted(shapely.get_num_coordinates(found.geometries)) == [5, 5, 5, 9, 10]


def test_a_terrace_across_blocks_shares_its_walls(tmp_path, buildings_of, monkeypatch):
    monkeypatch.setattr(stitching, "BLOCK", 64)
    houses = [
        affinity.rotate(box(60 + 14 * n, 30, 74 + 14 * n, 54), 37, (60, 30)) for n in range(5)
    ]
    walls = [(a.buffer(1.3) & b.buffer(1.3)) & (a | b.buffer(1e-6)) for a, b in pairwise(houses)]
    found = buildings_of(write_raster(tmp_path / "a.tif", draw(houses, (160, 140), walls=walls)))
    assert_same(found.geometries, on_map(houses), within=0.5)
    whole = shapely.union_all(found.geometries)
    assert (whole.geom_type, len(whole.interiors)) == ("Polygon", 0)
    assert shapely.coverage_is_valid(found.geometries)
    assert found.values("shape") == ["squared"] * 5


def test_a_scene_smaller_than_a_tile_is_seen_to_its_last_pixel(tmp_path, buildings_of):
    roof = box(36, 47, 56, 67)
    found = buildings_of(write_raster(tmp_path / "a.tif", draw([roof], (56, 67))))
    assert_same(found.geometries, on_map([roof]))


@pytest.mark.parametrize(
    ("dtype", "gain"), [("uint16", 8), ("int16", 16), ("uint32", 70_000), ("float32", 1 / 255)]
)
def test_the_data_type_does_not_change_the_picture(tmp_path, buildings_of, dtype, gain):
    noisy = PICTURE + np.random.default_rng(0).integers(0, 20, PICTURE.shape, np.uint8)
    paths = [
        write_raster(tmp_path / "a.tif", noisy),
        write_raster(tmp_path / "b.tif", (noisy * float(gain)).astype(dtype)),
    ]
    first, second = (Mosaic([path], 0.5).read(np.eye(3), (160, 120))[0] for path in paths)
    assert np.abs(first.astype(int) - second).max() <= 1
    assert_same(buildings_of(paths[1]).geometries, on_map(ROOFS))


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("uint8", 255), ("uint8", 0), ("int16", -9999), ("float32", np.nan)]
)
def test_nodata_is_neither_built_on_nor_part_of_the_stretch(tmp_path, buildings_of, dtype, nodata):
    bands = PICTURE.astype(dtype)
    bands[:, :, 80:] = nodata
    bands[:2, 100:, :20] = 0
    path = write_raster(tmp_path / "a.tif", bands, nodata=nodata)
    assert_same(buildings_of(path).geometries, on_map(ROOFS[:1]))
    mosaic = Mosaic([path], 0.5)
    valid = mosaic.read(np.eye(3), (160, 120))[1]
    assert (valid[:, :80].all(), valid[:, 80:].any()) == (True, False)
    assert mosaic.exposures[dtype].white == (230, 230, 230)


def tagged(*meanings):
    return lambda file: setattr(file, "colorinterp", [ColorInterp[name] for name in meanings])


def test_alpha_masks_but_infrared_tagged_as_alpha_does_not(tmp_path, buildings_of):
    alpha = np.zeros((1, 120, 160), np.uint8)
    alpha[..., :80] = 255
    path = write_raster(tmp_path / "a.tif", np.vstack([PICTURE, alpha]), alpha="YES")
    assert_same(buildings_of(path).geometries, on_map(ROOFS[:1]))
    infrared = np.random.default_rng(0).integers(1, 255, alpha.shape, np.uint8) * (
        PICTURE[:1] < 200
    )
    path = write_raster(tmp_path / "b.tif", np.vstack([PICTURE, infrared]), alpha="YES")
    assert_same(buildings_of(path).geometries, on_map(ROOFS))


def test_one_band_is_grey_or_a_palette(tmp_path, buildings_of):
    assert_same(
        buildings_of(write_raster(tmp_path / "a.tif", PICTURE[:1])).geometries, on_map(ROOFS)
    )
    colours = {0: (230, 230, 230, 255), 1: (100, 100, 100, 255)}
    indices = (PICTURE[:1] < 200).astype(np.uint8)
    path = write_raster(tmp_path / "b.tif", indices, edit=lambda f: f.write_colormap(1, colours))
    assert_same(buildings_of(path).geometries, on_map(ROOFS))


def test_bands_follow_their_tags_unless_overridden(tmp_path, buildings_of):
    plants = draw([box(60, 10, 90, 40)], (160, 120))[:1]
    infrared = write_raster(tmp_path / "a.tif", np.vstack([plants, PICTURE[:2]]))
    assert len(buildings_of(infrared)) == 0
    for bands in (("NIR", "red", "green"), ("2",)):
        assert_same(buildings_of(infrared, bands=bands).geometries, on_map(ROOFS))
    shuffled = np.vstack([plants, PICTURE])
    path = write_raster(
        tmp_path / "b.tif",
        shuffled,
        photometric="MINISBLACK",
        edit=tagged("gray", "blue", "green", "red"),
    )
    assert_same(buildings_of(path).geometries, on_map(ROOFS))
    with pytest.raises(UsageError, match="does not fit the 4 band"):
        buildings_of(path, bands=("5", "3", "2"))


@pytest.mark.parametrize(
    "system", [SYSTEM, "EPSG:4326", "EPSG:3857", "+proj=utm +zone=32 +datum=WGS84 +units=us-ft"]
)
def test_a_house_at_sixty_north_is_square_and_200_m2_in_any_system(tmp_path, buildings_of, system):
    crs = parse_crs(system)
    house = affinity.rotate(box(WEST + 25, NORTH - 40, WEST + 35, NORTH - 20), 30)
    bounds = reproject(box(WEST, NORTH - 60, WEST + 60, NORTH), UTM, crs).bounds
    transform = from_bounds(*bounds, 300, 400)
    bands = draw([reproject(house, UTM, crs)], (300, 400), transform)
    found = buildings_of(write_raster(tmp_path / "a.tif", bands, transform, system))
    assert found.crs.equals(crs, ignore_axis_order=True)
    assert found.values("area_m2") == pytest.approx([200], rel=0.02)
    sides = np.diff(shapely.get_coordinates(found.to_crs(UTM).geometries), axis=0)
    assert (sides * np.roll(sides, 1, axis=0)).sum(axis=1) == pytest.approx([0] * 4, abs=0.2)


def test_a_folder_of_sheets_is_one_mosaic_whatever_their_systems(tmp_path, buildings_of):
    folder = tmp_path / "sheets"
    folder.mkdir()
    write_raster(folder / "west.tif", PICTURE[..., :110])
    east = reproject(on_map([box(110, 0, 160, 120)])[0], UTM, WGS84).bounds
    transform = from_bounds(*east, 50, 120)
    write_raster(folder / "East.TIF", PICTURE[..., 110:], transform, "EPSG:4326")
    (folder / "readme.txt").write_text("Sheets")
    assert_same(buildings_of(folder).to_crs(UTM).geometries, on_map(ROOFS), within=0.3)


def test_turned_pixels_control_points_and_world_files_place_a_raster(tmp_path, buildings_of):
    turned = from_origin(WEST, NORTH, 0.5, 0.5) * rasterio.Affine.rotation(25)
    expected = [affinity.affine_transform(roof, turned.to_shapely()) for roof in ROOFS]
    assert_same(
        buildings_of(write_raster(tmp_path / "a.tif", PICTURE, turned)).geometries, expected
    )
    points = [GroundControlPoint(y, x, *turned * (x, y)) for x in (0, 160) for y in (0, 120)]
    path = write_raster(tmp_path / "b.tif", PICTURE, rasterio.Affine.identity(), gcps=points)
    assert_same(buildings_of(path).geometries, expected)
    Image.fromarray(PICTURE[0]).save(tmp_path / "c.png")
    (tmp_path / "c.pgw").write_text(f"0.5\n0\n0\n-0.5\n{WEST + 0.25}\n{NORTH - 0.25}\n")
    assert_same(buildings_of(tmp_path / "c.png").geometries, on_map(ROOFS))
    (tmp_path / "c.prj").write_text(UTM.to_wkt("WKT1_ESRI"))
    assert buildings_of(tmp_path / "c.png").crs.to_epsg() == UTM.to_epsg()


def test_a_vrt_is_read_unless_the_raster_must_be_self_contained(tmp_path, buildings_of):
    from rasterio.shutil import copy

    copy(write_raster(tmp_path / "a.tif", PICTURE), tmp_path / "b.tif", driver="VRT")
    assert_same(buildings_of(tmp_path / "b.tif").geometries, on_map(ROOFS))
    assert len(buildings_of(tmp_path / "a.tif", self_contained=True)) == 2
    with pytest.raises(InputError, match="cannot be read as a raster"):
        buildings_of(tmp_path / "b.tif", self_contained=True)
    (tmp_path / "b.tif").rename(tmp_path / "a.tif.ovr")
    with pytest.raises(InputError, match="in another file"):
        buildings_of(tmp_path / "a.tif", self_contained=True)


def test_a_plain_picture_asks_for_its_resolution_and_gives_pixels(tmp_path, buildings_of):
    Image.fromarray(PICTURE.transpose(1, 2, 0)).save(tmp_path / "a.png")
    with pytest.raises(UsageError, match="--resolution-m"):
        buildings_of(tmp_path / "a.png")
    found = buildings_of(tmp_path / "a.png", resolution_m=0.25)
    assert (found.crs, found.values("area_m2")) == (None, [50, 56.25])
    assert_same(found.geometries, ROOFS)


def test_coarse_imagery_is_refused_with_the_reason(tmp_path, buildings_of):
    with pytest.raises(InputError, match="too coarse: at 10 m a pixel"):
        buildings_of(write_raster(tmp_path / "a.tif", PICTURE, from_origin(WEST, NORTH, 10, 10)))


def test_an_area_in_another_system_limits_the_work_but_cuts_no_building(tmp_path, buildings_of):
    area = Layer(on_map([box(0, 0, 35, 120)]), UTM)
    write_layers(tmp_path / "area.geojson", {"area": area})
    found = buildings_of(write_raster(tmp_path / "a.tif", PICTURE), area=tmp_path / "area.geojson")
    assert_same(found.geometries, on_map(ROOFS[:1]))


@pytest.mark.parametrize("name", ["four_band_float64", "jpeg_in_degrees", "one_band_uint16"])
def test_real_files_become_well_exposed_pictures(data, name):
    mosaic = Mosaic([data / "formats" / f"{name}.tif"], 0.5)
    picture, valid = mosaic.read(np.eye(3), (mosaic.width, mosaic.height))
    assert valid.all()
    assert 70 < np.median(picture) < 170
    assert picture.std() > 20
