import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity, box

from benchmarks.footprints_synthetic import NORTH, SYSTEM, WEST, draw, write_raster
from muntin.footprints.blending import mean_chances
from muntin.footprints.register import compare
from muntin.footprints.scene import Scene
from muntin.io.crs import parse_crs
from muntin.io.imagery import Mosaic
from muntin.io.vectors import Layer, read_layer, write_layers
from muntin.segment.model import load_model

SEEN = np.array([box(-20, -20, 150, 200), box(150, -20, 400, 200)])
STREET = [box(25 * n, 0, 25 * n + 10 + n % 3, 12) for n in range(12)]


def sees(roofs, chance=1.0):
    """A network that gives these roofs that chance, and is sure of the rest."""

    def chances(shapes):
        bands = (roofs, roofs, shapely.buffer(roofs, -0.7))
        areas = [shapely.area(shapely.intersection(shapes, shapely.union_all(b))) for b in bands]
        return chance * np.column_stack(areas) / shapely.area(shapes)[:, None]

    return chances


def metres(low, high):
    return st.floats(low, high).map(lambda value: round(value, 3))


@given(metres(-2, 2), metres(-2, 2), metres(0, 0.8))
def test_each_kind_of_change_is_told_from_shift_and_eaves(east, north, eaves):
    cases = [
        ("changed", [box(0, 50, 10, 62)], [box(0, 50, 10, 62) | box(10, 50, 16, 57)]),
        ("changed", [box(30, 50, 50, 62)], [box(30, 50, 43, 62)]),
        ("split", [box(60, 50, 84, 62)], [box(60, 50, 71, 62), box(73, 50, 84, 62)]),
        ("merged", [box(100, 50, 110, 62), box(110, 50, 124, 62)], [box(100, 50, 124, 62)]),
        ("merged", [box(250, 50, 260, 62), box(266, 50, 276, 62)], [box(250, 50, 276, 62)]),
        ("missing", [box(145, 50, 155, 62)], []),
        ("new", [], [box(180, 50, 190, 62)]),
        ("not seen", [box(500, 50, 510, 62), box(220, 50, 222, 52), None], []),
        ("not seen", [box(390, 50, 412, 62)], [box(390, 50, 399, 62)]),
        ("unchanged", STREET, STREET),
    ]
    known = np.array([shape for _, shapes, _ in cases for shape in shapes])
    roofs = [shape.buffer(eaves, join_style="mitre") for *_, shapes in cases for shape in shapes]
    found = np.array([affinity.translate(roof, east, north) for roof in roofs])
    result = compare(known, found, SEEN, sees(found), min_area_m2=5)
    assert result.known == [status for status, shapes, _ in cases for _ in shapes]
    assert result.found == [status for status, _, shapes in cases for _ in shapes]
    misfit = result.misfit
    assert (*misfit.shift_m, misfit.overhang_m) == pytest.approx((east, north, eaves), abs=0.01)


def test_a_shifted_terrace_is_not_matched_to_the_neighbours():
    terrace = np.array([box(4.5 * n, 0, 4.5 * n + 4.5, 10) for n in range(10)])
    found = shapely.transform(terrace, lambda points: points + np.array([2.5, 0]))
    result = compare(terrace, found, SEEN, sees(found))
    assert result.links.tolist() == [list(range(10))] * 2
    assert set(result.known) == {"unchanged"}


@pytest.mark.parametrize(
    ("chance", "status", "is_doubtful"),
    [(0, "missing", False), (0.3, "missing", True), (0.7, "unchanged", False)],
)
def test_a_house_without_an_outline_is_missing_only_if_no_roof_is_seen(chance, status, is_doubtful):
    result = compare(np.array(STREET), np.empty(0, object), SEEN, sees(STREET, chance))
    assert (result.known, result.is_doubtful.tolist()) == ([status] * 12, [is_doubtful] * 12)
    assert result.roof == pytest.approx([chance] * 12)


def test_poor_outlines_of_roofs_that_are_seen_are_no_changes():
    known = np.array([*STREET, box(0, 50, 8, 62), box(8, 50, 16, 62), box(70, 50, 90, 62)])
    poor = [box(0, 50, 16, 62), box(70, 50, 80, 62)]
    result = compare(known, np.array([*STREET, *poor]), SEEN, sees(known))
    assert {*result.known, *result.found} == {"unchanged"}


def test_a_split_with_no_wall_and_a_merger_with_no_new_roof_are_doubtful():
    known = [box(0, 50, 24, 62), box(40, 50, 48, 62), box(48, 50, 56, 62)]
    found = [box(0, 50, 12, 62), box(12, 50, 24, 62), box(40, 50, 56, 62)]
    roofs = sees([*STREET, known[0], found[2]])
    result = compare(np.array(known + STREET), np.array(found + STREET), SEEN, roofs)
    assert result.known[:4] == ["split", "merged", "merged", "unchanged"]
    assert np.flatnonzero(result.is_doubtful).tolist() == [0, 1, 2]


def test_a_building_that_is_registered_in_two_parts_has_not_split():
    known, found = np.array([STREET[0] | STREET[1], *STREET[2:]]), np.array(STREET)
    assert set(compare(known, found, SEEN, sees(found)).known) == {"unchanged"}


def test_in_a_terrace_found_as_one_only_the_extended_house_has_changed():
    terrace = [box(8 * n, 50, 8 * n + 8, 62) for n in range(5)]
    now = [*terrace[:2], box(16, 50, 24, 68), *terrace[3:]]
    found = np.array([*STREET, shapely.union_all([*terrace, box(18, 50, 22, 68)])])
    result = compare(np.array([*STREET, *terrace]), found, SEEN, sees([*STREET, *now]))
    assert result.known[12:] == ["unchanged"] * 2 + ["changed"] + ["unchanged"] * 2
    assert result.added_m2[14] == pytest.approx(4 * 5)


def test_a_building_that_is_listed_twice_has_not_merged():
    street = np.array(STREET)
    assert set(compare(np.tile(street, 2), street, SEEN, sees(street)).known) == {"unchanged"}


def test_the_end_of_a_hall_beyond_the_picture_was_not_pulled_down():
    known, found = (np.array([*STREET, box(300, 50, end, 90)]) for end in (408, 400))
    assert set(compare(known, found, SEEN, sees(found)).known) == {"unchanged"}


def test_chances_are_averaged_across_tiles(tmp_path, colour_model):
    path = write_raster(tmp_path / "a.tif", draw([box(40, 40, 240, 100)], (300, 300)))
    scene = Scene(Mosaic([path], 0.5), load_model(colour_model, "footprints"), tile=128)
    shapes = np.array([box(20, 20, 120, 50), box(10, 20, 50, 50), box(0, 110, 200, 200), None])
    roofs = mean_chances(scene.answer, scene.tiling, shapes, 0.5)[:, 0]
    assert roofs == pytest.approx([1, 0.75, 0, np.nan], abs=0.01, nan_ok=True)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_the_command_compares_with_a_register_in_another_system(
    tmp_path, muntin_command, colour_model, suffix
):
    kept, new, gone, hidden = (box(20 + 50 * n, 20, 44 + 50 * n, 50) for n in range(4))
    bands = draw([kept, new], (220, 80))
    bands[..., 160:] = 0
    write_raster(tmp_path / "scene.tif", bands)
    known = shapely.transform(
        np.array([kept, gone, hidden]), lambda p: p * (0.5, -0.5) + (WEST + 1.5, NORTH)
    )
    register = Layer(known, parse_crs(SYSTEM), {"ID": ["a", "b", "c"], "floors": [1, 2, 3]})
    write_layers(tmp_path / "known.geojson", {"known": register})
    output = tmp_path / f"out{suffix}"
    options = ("--register", tmp_path / "known.geojson", "--model", colour_model)
    done = muntin_command("footprints", tmp_path / "scene.tif", "-o", output, *options)
    assert "1.5 m off the register" in done.stderr
    assert "Missing: 'b'." in done.stderr
    buildings = read_layer(output)
    assert buildings.values("status") == ["unchanged", "new"]
    assert buildings.values("known_ids") == ["a", None]
    result = read_layer(
        output if suffix == ".gpkg" else tmp_path / "out.register.shp",
        None if suffix == ".shp" else "register",
    )
    assert result.values("status") == ["unchanged", "missing", "not seen", "new"]
    assert result.values("doubtful") == [False] * 4
    assert result.values("floors") == [1, 2, 3, None]
    assert result.values("found_ids") == ["1", None, None, "2"]
