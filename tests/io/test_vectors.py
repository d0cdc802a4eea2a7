import datetime
import json
import os
import resource
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyogrio
import pytest
import shapely

from muntin.errors import InputError, OutputError, UsageError
from muntin.io.crs import ground_areas_m2, ground_crs, parse_crs, reproject
from muntin.io.vectors import Layer, check_output, read_buildings, read_layer, write_layers

UTM = parse_crs("EPSG:32632")
COURTYARD = shapely.box(500_000, 6_650_000, 500_020, 6_650_020).difference(
    shapely.box(500_005, 6_650_005, 500_015, 6_650_015)
)
HOUSE = shapely.box(500_030, 6_650_000, 500_040, 6_650_020)
COLUMNS = {
    "id": [7, 8],
    "name": ["Müller", None],
    "floors": [None, 3],
    "built": [datetime.date(1901, 2, 3), None],
}
LAYER = Layer(np.array([COURTYARD, HOUSE]), UTM, COLUMNS)


def write_foreign(path, name):
    pyogrio.raw.write(
        path, shapely.to_wkb([HOUSE]), [], [], layer=name, geometry_type="Polygon", crs="EPSG:32632"
    )


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".shp", ".parquet", ".dxf", ".GPKG"])
def test_every_format_keeps_courtyards_and_attributes(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    for _ in range(2):
        write_layers(path, {"buildings": LAYER})
    found = read_layer(path)
    assert shapely.area(found.to_crs(UTM).geometries) == pytest.approx([300, 200], abs=1e-3)
    if suffix != ".dxf":
        assert {name: found.values(name.upper()) for name in COLUMNS} == COLUMNS
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".shp", ".parquet", ".dxf"])
def test_an_empty_layer_without_a_system_is_written(tmp_path, suffix):
    empty = Layer(np.empty(0, object), None, {"id": []})
    write_layers(tmp_path / f"out{suffix}", {"buildings": empty})
    assert len(read_layer(tmp_path / f"out{suffix}")) == 0


def test_a_geopackage_keeps_other_peoples_layers_and_lists_ours_first(tmp_path):
    path = tmp_path / "town.gpkg"
    write_foreign(path, "a_parcels")
    write_foreign(path, "Buildings")
    for _ in range(2):
        write_layers(path, {"buildings": LAYER, "changes": LAYER})
    names = pyogrio.list_layers(path)[:, 0].tolist()
    assert names == ["buildings_2", "changes", "a_parcels", "Buildings"]
    assert read_layer(path, "buildings").geometries.tolist() == [HOUSE]


@pytest.mark.parametrize("system", ["EPSG:4326", "EPSG:3857"])
def test_a_drawing_is_true_to_scale_and_keeps_what_others_drew(tmp_path, system):
    import ezdxf

    drawing = ezdxf.new()
    drawing.modelspace().add_circle((0, 0), 1, dxfattribs={"layer": "buildings"})
    drawing.saveas(tmp_path / "plan.dxf")
    write_layers(tmp_path / "plan.dxf", {"buildings": LAYER.to_crs(parse_crs(system))})
    space = ezdxf.readfile(tmp_path / "plan.dxf").modelspace()
    assert [entity.dxftype() for entity in space] == ["CIRCLE", *["LWPOLYLINE"] * 3]
    assert shapely.Polygon(space[3].get_points("xy")).area == pytest.approx(200)


def test_outputs_that_would_lose_something_are_refused(tmp_path):
    path = tmp_path / "notes.gpkg"
    path.write_text("my notes, in no GeoPackage")
    with pytest.raises(OutputError, match="not a GeoPackage"):
        write_layers(path, {"buildings": LAYER})
    with pytest.raises(UsageError, match="is an input"):
        check_output(path, [path])
    with pytest.raises(UsageError, match="must be a file ending in"):
        check_output(tmp_path / "out.tif")
    assert path.read_text() == "my notes, in no GeoPackage"


@pytest.mark.parametrize("suffix", [".gpkg", ".dxf"])
def test_only_our_own_stale_layers_are_dropped(tmp_path, suffix):
    path = tmp_path / f"town{suffix}"
    if suffix == ".gpkg":
        write_foreign(path, "walls_theirs")
    write_layers(path, {"buildings": LAYER, "walls_old": LAYER})
    write_layers(path, {"buildings": LAYER}, replaces=["walls_*"])
    assert len(read_layer(path)) == 2
    if suffix == ".gpkg":
        assert pyogrio.list_layers(path)[:, 0].tolist() == ["buildings", "walls_theirs"]
        write_layers(path, {"walls_old": LAYER})


def test_writers_of_one_geopackage_lose_no_layer(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: write_layers(tmp_path / "a.gpkg", {name: LAYER}), "abc"))
    assert sorted(pyogrio.list_layers(tmp_path / "a.gpkg")[:, 0]) == list("abc")


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".shp", ".parquet", ".dxf"])
def test_a_disk_that_fills_at_the_last_byte_leaves_the_old_file(tmp_path, suffix):
    path, many = tmp_path / f"a{suffix}", LAYER.take([0, 1] * 20)
    write_layers(tmp_path / "sized" / path.name, {"buildings": many})
    write_layers(path, {"buildings": LAYER})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    size = (tmp_path / "sized" / path.name).stat().st_size
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - 9, limits[1]))
    try:
        with pytest.raises(OutputError, match=path.name):
            write_layers(path, {"buildings": many})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(read_layer(path)) == 2
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("part", [".shp", ".dbf", ".dxf", ".gml", ".geojson"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, part):
    path = tmp_path / f"a{part.replace('dbf', 'shp')}"
    shapes = shapely.to_wkb([HOUSE] * 200)
    pyogrio.raw.write(path, shapes, [], [], geometry_type="Polygon", crs="EPSG:32632")
    os.truncate(path.with_suffix(part), path.with_suffix(part).stat().st_size * 3 // 4)
    with pytest.raises(InputError, match=f"a{part}"):
        read_layer(path)


def test_a_shapefile_takes_no_other_sidecar_and_cuts_no_text(tmp_path):
    (tmp_path / "scene.prj").write_text(UTM.to_wkt())
    with pytest.raises(UsageError, match=r"replace scene\.prj"):
        write_layers(tmp_path / "scene.shp", {"buildings": LAYER})
    with pytest.raises(OutputError, match="'notes'"):
        write_layers(tmp_path / "a.shp", {"buildings": LAYER.with_columns(notes=["ü" * 128, ""])})


@pytest.mark.parametrize(("name", "cause"), [("a!b.gpkg", "'!'"), ("\udcff.gpkg", "not UTF-8")])
def test_a_path_that_pyogrio_cannot_open_is_refused(tmp_path, name, cause):
    with pytest.raises(UsageError, match=cause):
        write_layers(tmp_path / name, {"buildings": LAYER})


def test_a_slip_in_a_tables_wkt_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(f'id,WKT\na,"{HOUSE.wkt}"\nb,\nc,"{HOUSE.wkt[:-9]}"\n')
    with pytest.raises(InputError, match="feature 3"):
        read_layer(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('\0"{}",7,b', "line 3 has a NUL byte"),
        ('"{}",7\0,b', "line 3 has a NUL byte"),
        ('"{}",7,5,b', "row 3 has more cells"),
        ('"{}",7,"b', "row 3 has more cells"),
    ],
)
def test_a_slip_in_a_table_loses_no_row_and_shifts_no_cell(tmp_path, row, cause):
    lines = ["WKT,height,id", '"{}",7,a', row, '"{}",7,c']
    (tmp_path / "a.csv").write_text("\n".join(line.format(HOUSE.wkt) for line in lines))
    with pytest.raises(InputError, match=cause):
        read_layer(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "header"), [("a.csv", 'WKT;"Lage (x, y, z)"'), ("a.tsv", "WKT\tLage (x, y, z)")]
)
def test_commas_in_a_columns_name_are_not_the_separator(tmp_path, name, header):
    outline = HOUSE.segmentize(5)
    (tmp_path / name).write_text(f"{header}\n{outline.wkt}{header[3]}north\n")
    assert read_layer(tmp_path / name).geometries.tolist() == [outline]


def test_a_table_under_a_title_is_told_what_it_needs(tmp_path):
    (tmp_path / "a.csv").write_text(f'Houses,\nid,WKT\na,"{HOUSE.wkt}"\n')
    with pytest.raises(InputError, match="header in the first line"):
        read_layer(tmp_path / "a.csv")


def test_a_table_may_have_long_outlines_short_or_blank_rows_and_spare_separators(tmp_path):
    long = HOUSE.segmentize(0.005).wkt
    (tmp_path / "a.csv").write_text(f"id;WKT;note\na;{long};7,5;;\n;;\n \nb;{HOUSE.wkt}\n")
    assert shapely.area(read_layer(tmp_path / "a.csv").geometries) == pytest.approx([200, 200])


@pytest.mark.parametrize(("has_schema", "code"), [(True, "7"), (False, 7)])
def test_gml_is_read_with_its_schema_and_its_folder_stays_as_it_was(tmp_path, has_schema, code):
    codes = [np.array(["7"], object)]
    options = {"geometry_type": "Polygon", "crs": "EPSG:32632"}
    pyogrio.raw.write(tmp_path / "a.gml", [HOUSE.wkb], codes, ["code"], **options)
    if not has_schema:
        (tmp_path / "a.xsd").unlink()
    before = set(tmp_path.iterdir())
    found = read_layer(tmp_path / "a.gml")
    assert (found.geometries.tolist(), found.values("code")) == ([HOUSE], [code])
    assert set(tmp_path.iterdir()) == before


def test_buildings_in_a_small_pictures_pixels_are_not_taken_for_degrees(tmp_path):
    layer = Layer(np.array([shapely.box(10, 10, 30, 40)]), None)
    write_layers(tmp_path / "a.geojson", {"buildings": layer})
    assert read_buildings(tmp_path / "a.geojson").crs is None


def test_columns_that_differ_in_case_are_both_kept(tmp_path):
    layer = Layer(LAYER.geometries, UTM, {"id": [17.0, 1.5], "ID": ["=1+1", "<b>"]})
    write_layers(tmp_path / "a.gpkg", {"buildings": layer})
    found = read_layer(tmp_path / "a.gpkg")
    assert (found.ids(), found.values("ID_2")) == (["17", "1.5"], ["=1+1", "<b>"])


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('"Feature"', '"Featur"', "feature 1: its type is 'Featur'"),
        ('"Polygon"', '"Polygn"', "Did you mean 'Polygon'"),
        ('"Polygon"', '"MultiPolygon"', "not those of a MultiPolygon"),
        ('"geometry"', '"geom"', "no 'geometry'"),
        ("]]]", "]], [[1], [2], [3], [1]]]", "not those of a Polygon"),
        ("50.0001", "500001", "in degrees, but its point"),
    ],
)
def test_a_slip_in_geojson_loses_no_feature_in_silence(tmp_path, right, wrong, cause):
    shape = shapely.box(8, 50, 8.0001, 50.0001).__geo_interface__
    features = [{"type": "Feature", "geometry": shape, "properties": {}}] * 3
    text = json.dumps({"type": "FeatureCollection", "features": features})
    (tmp_path / "a.geojson").write_text(text.replace(right, wrong, 1))
    with pytest.raises(InputError, match=cause):
        read_layer(tmp_path / "a.geojson")


def test_an_unclear_choice_of_layer_is_named(tmp_path):
    write_foreign(tmp_path / "town.gpkg", "parcels")
    write_foreign(tmp_path / "town.gpkg", "houses")
    with pytest.raises(InputError, match="parcels, houses"):
        read_layer(tmp_path / "town.gpkg")
    with pytest.raises(InputError, match="Did you mean 'houses'"):
        read_layer(tmp_path / "town.gpkg", "house")


def test_geojson_in_metres_is_not_taken_for_degrees(tmp_path):
    feature = {"type": "Feature", "id": 7, "geometry": HOUSE.__geo_interface__, "properties": {}}
    (tmp_path / "a.json").write_text(
        json.dumps({"type": "FeatureCollection", "features": [feature]})
    )
    found = read_layer(tmp_path / "a.json")
    assert (found.crs, found.ids()) == (None, ["7"])


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson", "a.parquet", "a.shp", "a.dxf"])
def test_a_broken_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"{ not this")
    with pytest.raises(InputError, match=name):
        read_layer(tmp_path / name)


@pytest.mark.parametrize(
    "system", ["EPSG:4326", "EPSG:3857", "+proj=utm +zone=32 +datum=WGS84 +units=us-ft"]
)
def test_ground_metres_are_true_at_sixty_degrees_north(system):
    crs = parse_crs(system)
    house = reproject(np.array([HOUSE]), UTM, crs)
    true_m2 = 200 / 0.9996**2  # UTM's scale on its central meridian.
    assert ground_areas_m2(house, crs) == pytest.approx([true_m2], rel=1e-5)
    assert reproject(house, crs, ground_crs(house, crs))[0].area == pytest.approx(true_m2, rel=1e-5)
