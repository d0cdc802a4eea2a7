import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from rasterio.features import rasterize
from scipy import ndimage
from shapely import affinity, box

from muntin.errors import UsageError
from muntin.footprints.squaring import square
from muntin.footprints.tracing import trace
from muntin.io.crs import parse_crs, reproject
from muntin.io.vectors import Layer, read_layer, write_layers

PIXEL_M = 0.3


def pixelated(shapes):
    """Shapes within 60 m of the origin, as a segmentation at 0.3 m would give them."""
    scaled = [
        (affinity.scale(s, 1 / PIXEL_M, 1 / PIXEL_M, origin=(0, 0)), n + 1)
        for n, s in enumerate(shapes)
    ]
    labels = rasterize(scaled, (200, 200), dtype=np.int32)
    polygons, patches = trace(labels)
    order = [patches[labels == n + 1][0] - 1 for n in range(len(shapes))]
    return shapely.transform(polygons[order], lambda points: points * PIXEL_M)


def angles(polygon):
    sides = np.diff(shapely.get_coordinates(polygon.exterior), axis=0) @ (1, 1j)
    return np.abs(np.degrees(np.angle(sides / np.roll(sides, 1))))


@given(st.integers(0, 10_000))
def test_traced_polygons_are_valid_and_paint_their_pixels_back(seed):
    labels = np.random.default_rng(seed).integers(0, 2 + seed % 3, (12, 15), np.int32)
    polygons, patches = trace(labels)
    assert shapely.is_valid(polygons).all()
    assert shapely.coverage_is_valid(polygons)
    assert len(polygons) == sum(ndimage.label(labels == value)[1] for value in (1, 2, 3))
    assert (rasterize(zip(polygons, range(1, 999), strict=False), labels.shape) == patches).all()


def test_coordinates_lie_on_pixel_edges_and_corners_do_not_join():
    labels = np.zeros((50, 50), np.int32)
    labels[:20, :10] = labels[20:40, 10:30] = 1
    labels[25:35, 15:25] = 0
    squared = square(trace(labels)[0]).geometries
    assert shapely.area(squared) == pytest.approx([200, 300])
    assert squared[0].normalize().equals_exact(box(0, 0, 10, 20).normalize(), 1e-6)
    assert len(squared[1].interiors) == 1


@given(st.floats(0, 90))
def test_an_l_comes_back_with_six_right_angles_at_any_heading(heading):
    house = affinity.rotate(box(20, 20, 36, 32) - box(29, 27, 36, 32), heading)
    result = square(pixelated([house]))
    assert angles(result.geometries[0]) == pytest.approx([90] * 6)
    assert result.geometries[0].hausdorff_distance(house) < 0.35
    assert result.statuses == ["squared"]


@pytest.mark.parametrize("method", ["auto", "du", "none"])
def test_specks_that_vanish_together_are_reported(method):
    specks = [box(0, 0, 0.002, 0.002), box(0.001, 0, 0.003, 0.002)]
    assert square(specks, method=method).statuses == ["covered"] * 2


@pytest.mark.parametrize("heading", [0, 11, 37])
def test_worn_corners_do_not_turn_a_house(heading):
    house = box(20, 20, 36, 29)
    worn = house.buffer(-1).buffer(1) | box(20, 20, 24, 24) | box(32, 25, 36, 29)
    squared = square(pixelated([affinity.rotate(worn, heading, (28, 24.5))])).geometries[0]
    assert squared.hausdorff_distance(affinity.rotate(house, heading)) < 0.25


@pytest.mark.parametrize("heading", [0, 11, 37])
def test_an_oblique_wall_stays_one_wall_and_says_so(heading):
    side = 10 * np.tan(np.radians(20))
    house = affinity.rotate(
        shapely.Polygon([(20, 20), (40, 20), (40 - side, 30), (20, 30)]), heading
    )
    result = square(pixelated([house]))
    assert sorted(angles(result.geometries[0])) == pytest.approx([70, 90, 90, 110], abs=1.5)
    assert result.statuses == ["partly squared"]


@pytest.mark.parametrize("radius", [5, 12, 25])
def test_a_curved_wall_stays_curved(radius):
    tower = shapely.Point(30, 30).buffer(radius)
    for house in (tower, tower & box(0, 0, 60, 30)):
        result = square(pixelated([house]))
        assert result.geometries[0].hausdorff_distance(house) < (0.7 if house is tower else 1.5)
        assert result.statuses != ["squared"] or (radius == 5 and house is not tower)


@pytest.mark.parametrize("heading", [0, 8, 37, 45])
@pytest.mark.parametrize("stagger_m", [0, 2])
def test_a_terrace_keeps_its_common_walls(heading, stagger_m):
    row = [
        box(12 + 7 * n, 24 + stagger_m * (n % 2), 19 + 7 * n, 35 + stagger_m * (n % 2))
        for n in range(5)
    ]
    houses = np.array([affinity.rotate(house, heading, (30, 30)) for house in row])
    squared = square(pixelated(houses)).geometries
    assert shapely.hausdorff_distance(squared, houses).max() < 0.35
    assert shapely.coverage_is_valid(squared)
    assert shapely.length(shapely.intersection(squared[:-1], squared[1:])) == pytest.approx(
        [11 - stagger_m] * 4, abs=0.4
    )
    assert {round(angle, 3) for house in squared for angle in angles(house)} <= {0, 90}


@given(st.integers(0, 10_000))
def test_any_crowd_of_blobs_stays_valid_near_and_free_of_overlaps(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).random((4, 60, 60)), (0, 3, 3))
    raw = trace(noise.argmax(axis=0).astype(np.int32))[0]
    squared = square(raw, unit_m=0.5).geometries
    present = shapely.is_geometry(squared)
    assert shapely.is_valid(squared[present]).all()
    assert present[shapely.area(raw) > 8].all()
    assert shapely.area(squared[present]).sum() == pytest.approx(shapely.union_all(squared).area)
    assert shapely.covers(shapely.buffer(raw, 3.1), squared)[present].all()


def test_a_small_polygon_inside_a_large_one_no_longer_overlaps_it():
    result = square([box(0, 0, 20, 20), box(5, 5, 10, 10), box(5, 5, 10, 10)])
    assert sorted(np.nan_to_num(shapely.area(result.geometries))) == pytest.approx([0, 25, 375])
    assert sorted(result.statuses) == ["covered", "squared", "squared"]


@pytest.mark.parametrize("method", ["auto", "du", "pan"])
@pytest.mark.parametrize("system", ["EPSG:4326", "EPSG:3857", "EPSG:2263"])
def test_angles_are_right_on_the_ground_in_any_system(system, method):
    utm, crs = parse_crs("EPSG:32618"), parse_crs(system)
    raw = shapely.transform(
        pixelated([affinity.rotate(box(20, 20, 30, 40), 30)]),
        lambda p: p + np.array([583e3, 4507e3]),
    )
    squared = reproject(square(reproject(raw, utm, crs), crs, method=method).geometries, crs, utm)
    assert angles(squared[0]) == pytest.approx(90, abs=0.01)
    assert squared[0].area == pytest.approx(200, rel=0.02 if method == "auto" else 0.15)


def test_the_command_keeps_every_feature_part_and_attribute(tmp_path, muntin_command):
    bow_tie = shapely.Polygon([(0, 0), (20, 20), (20, 0), (0, 20)])
    dumbbell = box(30, 0, 40, 10) | box(40, 5, 50, 5.1) | box(50, 0, 60, 10)
    pair = box(70, 0, 80, 10) | box(90, 0, 100, 10)
    shapes = np.array([bow_tie, dumbbell, shapely.Polygon(), None, pair, shapely.Point(1, 1)])
    columns = {"Shape": list("abcdef"), "floors": [1, 2, None, 4, 5, 6]}
    write_layers(tmp_path / "raw.gpkg", {"raw": Layer(shapes, parse_crs("EPSG:25832"), columns)})
    done = muntin_command("square", tmp_path / "raw.gpkg", "-o", tmp_path / "out.gpkg")
    assert done.returncode == 0
    result = read_layer(tmp_path / "out.gpkg")
    assert {name: result.values(name) for name in columns} == columns
    assert shapely.area(result.geometries[[0, 1, 4]]) == pytest.approx([200, 201, 200], rel=0.02)
    assert shapely.is_valid(result.geometries[[0, 1, 4]]).all()
    assert [result.values("shape_2")[row] for row in (2, 3, 5)] == ["no polygon"] * 3
    assert (
        muntin_command("square", tmp_path / "raw.gpkg", "-o", tmp_path / "raw.gpkg").returncode == 2
    )


@pytest.mark.parametrize("options", [{"method": "hough"}, {"tolerance_m": float("nan")}])
def test_wrong_settings_are_refused(options):
    with pytest.raises(UsageError):
        square([box(0, 0, 1, 1)], **options)
