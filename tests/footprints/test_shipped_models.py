import rasterio

from examples import footprints_town
from muntin.evaluate.buildings import tally
from muntin.io.vectors import read_layer
from muntin.jobs.footprints import Request, find_footprints


def test_the_tutorial_finds_its_four_changes(tmp_path):
    footprints_town.main(tmp_path)
    output, known = tmp_path / "update.gpkg", tmp_path / "register.gpkg"
    find_footprints(Request(inputs=(tmp_path / "scene.tif",), output=output, known=known))
    register = read_layer(output, "register")
    pairs = list(zip(register.values("known_id"), register.values("status"), strict=True))
    made = [("house-8", "changed"), ("house-16", "missing"), ("farm", "not seen"), (None, "new")]
    assert set(made) <= set(pairs)
    assert register.values("status").count("unchanged") >= 20  # Of 21.


def test_houses_under_a_white_margin_are_not_missing(tmp_path):
    footprints_town.main(tmp_path)
    with rasterio.open(tmp_path / "scene.tif", "r+") as file:
        bands = file.read()
        bands[..., 670:] = 255
        file.write(bands)
    files = {"output": tmp_path / "update.gpkg", "known": tmp_path / "register.gpkg"}
    find_footprints(Request(inputs=(tmp_path / "scene.tif",), model="fast", **files))
    statuses = read_layer(files["output"], "register").values("status")
    assert statuses.count("not seen") == 2 * 4 + 1


def test_the_fast_model_finds_the_built_area_of_a_real_town(data, tmp_path):
    scene = data / "aerial/scenes/test/banepa_south.tif"
    find_footprints(Request(inputs=(scene,), output=tmp_path / "a.gpkg", model="fast"))
    found = read_layer(tmp_path / "a.gpkg")
    truth = read_layer(scene.with_suffix(".geojson")).to_crs(found.crs)
    assert tally(truth.geometries, found.geometries).pixel_iou > 0.6
