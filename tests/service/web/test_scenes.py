import json
import shutil

import pytest
import shapely
from PIL import Image

from benchmarks.footprints_synthetic import draw
from benchmarks.queue_rig import wait_for
from muntin.errors import OutputError
from muntin.io.vectors import read_layer, write_layers
from tests.service.painted import encoded, write_village


def add(client, name, content):
    return f"/api/scenes/{client.post(f'/api/scenes?name={name}', content=content).json()['id']}"


def search(client, url, **options):
    assert client.post(f"{url}/start", params=options).status_code == 202
    wait_for(lambda: client.get(url).json()["state"] not in ("waiting", "running"))
    return client.get(url).json()


def test_a_zipped_shapefile_is_compared_and_all_survives_a_restart(start, tmp_path):
    raster, known = write_village(tmp_path)
    write_layers(tmp_path / "shape" / "Known.shp", {"buildings": read_layer(known)})
    shutil.make_archive(tmp_path / "known", "zip", tmp_path, "shape")
    url = add(client := start(), "village.tif", raster.read_bytes())
    client.put(f"{url}/register?name=known.zip", content=(tmp_path / "known.zip").read_bytes())
    assert search(client, url)["buildings"] == 3
    client = start()
    shapes = client.get(f"{url}/shapes").json()["shapes"]
    assert sorted(each["status"] for each in shapes) == ["missing", "new", "unchanged", "unchanged"]
    assert [each["area_m2"] for each in shapes] == pytest.approx([300] * 4, abs=8)
    for name in ("gpkg", "geojson", "shp", "parquet", "dxf"):
        assert client.get(f"{url}/download/{name}").status_code == 200
    (tmp_path / "got.gpkg").write_bytes(client.get(f"{url}/download/gpkg").content)
    assert len(read_layer(tmp_path / "got.gpkg")) == 3


def test_a_later_register_does_not_run_the_model_again(client, tmp_path, monkeypatch):
    raster, known = write_village(tmp_path)
    url = add(client, "village.tif", raster.read_bytes())
    assert search(client, url)["buildings"] == 3
    monkeypatch.delattr("muntin.footprints.scene.Scene.answer")
    client.put(f"{url}/register?name=known.gpkg", content=known.read_bytes())
    assert search(client, url)["statuses"]["unchanged"] == 2


def test_a_plain_picture_is_asked_for_its_pixel_size(client):
    bands = draw([shapely.box(20, 20, 60, 50)], (100, 100))
    url = add(client, "drone.png", encoded(Image.fromarray(bands.transpose(1, 2, 0))))
    assert client.post(f"{url}/start").json()["detail"].startswith("drone.png does not say how")
    assert search(client, url, resolution_m=0.5)["buildings"] == 1


def test_a_full_disk_leaves_no_unlisted_scene(client, tmp_path, monkeypatch):
    def fail(path, content):
        raise OutputError(f"Cannot write {path}: No space left on device")

    monkeypatch.setattr("muntin.service.web.scene.write_atomically", fail)
    raster, _ = write_village(tmp_path)
    answer = client.post("/api/scenes?name=village.tif", content=raster.read_bytes())
    assert "No space left" in answer.json()["detail"]
    assert not list((tmp_path / "work").rglob("*.tif"))


def test_uploads_cannot_point_at_other_files(client, tmp_path):
    raster, known = write_village(tmp_path)
    band = f"<SimpleSource><SourceFilename>{raster}</SourceFilename></SimpleSource>"
    pointer = (
        '<VRTDataset rasterXSize="9" rasterYSize="9">'
        f'<VRTRasterBand dataType="Byte" band="1">{band}</VRTRasterBand></VRTDataset>'
    )
    assert client.post("/api/scenes?name=scene.tif", content=pointer).status_code == 400
    url = add(client, "village.tif", raster.read_bytes())
    layer = f'<OGRVRTLayer name="buildings"><SrcDataSource>{known}</SrcDataSource></OGRVRTLayer>'
    linked = {"type": "FeatureCollection", "features": []}
    linked["crs"] = {"type": "link", "properties": {"href": str(known)}}
    for name, content, words in (
        ("a.geojson", f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>", "refers to other files"),
        ("a.gpkg", f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>", "is not a .gpkg"),
        ("a.geojson", json.dumps(linked), "refers to other files"),
        ("a.zip", "no archive", "cannot be unpacked"),
    ):
        assert words in client.put(f"{url}/register?name={name}", content=content).json()["detail"]
