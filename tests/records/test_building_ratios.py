import tracemalloc

import pytest

from muntin.records.building_ratios import BUILDING_COLUMNS, BuildingRatios
from muntin.records.walls import orientation_of
from tests.layouts import changed, grid, result_of, wall_photo


def rows(*results):
    ratios = BuildingRatios()
    for result in results:
        ratios.add(result)
    return {row["orientation"]: row for row in ratios.rows()}


def test_walls_weigh_by_their_area_in_metres_not_pixels():
    blank = changed(wall_photo(90, 1, metres_per_unit=0.02).main, without=lambda id_: True)
    found = rows(wall_photo(180, 2), result_of(blank))
    assert list(found) == ["all", "E", "S"]
    assert tuple(found["all"]) == BUILDING_COLUMNS
    assert (found["all"]["area_m2"], found["all"]["window_area_m2"]) == pytest.approx((90, 7.2))
    assert [found[key]["window_to_wall_ratio"] for key in found] == pytest.approx([0.08, 0, 0.24])
    assert found["all"]["note"] is None


def test_a_missing_scale_gives_no_weighted_ratio():
    found = rows(wall_photo(180, 2), wall_photo(90, 3, metres_per_unit=None))
    assert found["all"]["window_to_wall_ratio"] is found["E"]["area_m2"] is None
    assert "no scale for 90.jpg" in found["all"]["note"]
    assert found["E"]["window_to_wall_ratio"] == pytest.approx(0.24)


@pytest.mark.parametrize(
    "again",
    [
        wall_photo(355, 4, metres_per_unit=0.0105),
        wall_photo(355, 4, metres_per_unit=None),
        wall_photo(355, 2, cut_sides=("left",)),
        wall_photo(None, 4, file="355.jpg", hidden=(((0, 0), (99, 0), (0, 99)),)),
    ],
)
def test_a_second_photo_of_a_wall_counts_once_and_says_so(again):
    for order in (1, -1):
        row = rows(*[wall_photo(5, 4), again][::order])["all"]
        assert (row["walls"], row["photos"]) == (1, 2)
        assert row["area_m2"] == pytest.approx(60, rel=0.11)
        assert "same wall" in row["note"]


def test_front_and_back_and_the_wings_of_an_l_all_count():
    row = rows(wall_photo(0, 4), wall_photo(180, 4), wall_photo(181, 2))["all"]
    assert row["area_m2"] == pytest.approx(150)
    assert "differ in size" in row["note"]


def test_the_facades_of_one_photo_are_two_walls_and_a_copy_of_it_adds_none():
    twins = [wall_photo(None, 4, id=id_).main for id_ in ("f1", "f2")]
    photos = [result_of(*twins, file=name, input_sha256="abc") for name in ("a.jpg", "b.jpg")]
    assert rows(*photos)["all"]["area_m2"] == pytest.approx(120)


def test_a_side_seen_in_passing_yields_to_its_own_photo():
    glimpse = wall_photo(115, 1, id="f2").main
    photos = [result_of(wall_photo(180, 4).main, glimpse), wall_photo(90, 3)]
    for order in (1, -1):
        found = rows(*photos[::order])
        assert {key: row["area_m2"] for key, row in found.items()} == {"all": 105, "E": 45, "S": 60}


def test_one_photo_may_stand_in_for_two_walls():
    photos = [result_of(wall_photo(azimuth, 4).main, input_sha256="abc") for azimuth in (90, 270)]
    assert rows(*photos)["all"]["area_m2"] == 120


def test_a_photo_that_shows_no_facade_is_named():
    sky = result_of(file="sky.jpg", settings={"building_id": "A"})
    assert "sky.jpg left out" in rows(wall_photo(0, 4), sky)["all"]["note"]


def test_untrusted_walls_are_named_and_photos_of_no_building_skipped():
    found = rows(wall_photo(0, 4, plane="untrusted"), result_of(grid(1, 1)))
    assert found["all"]["window_to_wall_ratio"] is None
    assert "0.jpg left out" in found["all"]["note"]


def test_memory_does_not_grow_with_photos():
    ratios, photo = BuildingRatios(), wall_photo(0, 1, 1)
    tracemalloc.start()
    for count in range(600):
        if count == 100:
            before = tracemalloc.get_traced_memory()[0]
        ratios.add(photo)
    grown = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    assert grown < 20_000


def test_orientations():
    assert [orientation_of(a) for a in (-10, 22.4, 22.5, 360, 270)] == ["N", "N", "NE", "N", "W"]
