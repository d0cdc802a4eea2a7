"""Parts, resuming, memory and failures."""

import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image
from shapely import box
from shapely.affinity import affine_transform

from benchmarks.footprints_synthetic import NORTH, PLACEMENT, SYSTEM, WEST, draw, write_raster
from muntin.errors import InputError, UsageError
from muntin.footprints.scene import Settings
from muntin.io.crs import parse_crs
from muntin.io.vectors import Layer, read_layer, write_layers
from muntin.jobs import footprints
from muntin.jobs.evaluate_footprints import evaluate_footprints
from muntin.jobs.footprints import Request, buildings_in, find_footprints, merge, plan, run_part
from muntin.segment.model import Model

ROOFS = [box(x, y, x + 24, y + 30) for x in range(10, 680, 45) for y in range(10, 330, 50)]


@pytest.fixture
def job(tmp_path, colour_model):
    scene = write_raster(tmp_path / "scene.tif", draw(ROOFS, (700, 400)))
    return Request(inputs=(scene,), output=tmp_path / "out.gpkg", model=colour_model, tile=128)


@pytest.fixture
def network_calls(monkeypatch):
    calls, logits = [], Model.logits
    monkeypatch.setattr(Model, "logits", lambda *both: calls.append(1) or logits(*both))
    return calls


def test_parts_run_apart_and_in_any_order_give_the_same_buildings(
    job, buildings_of, monkeypatch, network_calls
):
    monkeypatch.setattr(footprints, "TILES_A_PART", 7)
    for part in reversed(range(plan(job).parts)):
        run_part(plan(Request.model_validate_json(job.model_dump_json()), threads=2), part)
    network_calls.clear()
    assert merge(plan(job)).buildings == len(ROOFS)
    assert not network_calls
    alone = buildings_of(*job.inputs, tile=128)
    assert shapely.equals_exact(read_layer(job.output).geometries, alone.geometries).all()


def test_a_stopped_run_writes_nothing_and_goes_on(job, network_calls):
    def stop_halfway(stage, share):
        if share >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        find_footprints(job, stop_halfway)
    assert not job.output.exists()
    assert find_footprints(job).buildings == len(ROOFS)
    assert len(network_calls) == len(plan(job).scene.tiles)
    assert {path.name for path in job.output.parent.iterdir()} == {"scene.tif", "out.gpkg"}


@pytest.mark.parametrize("share", [0, 0.5])
def test_an_answer_that_a_power_cut_damaged_is_made_again(job, share):
    planned = plan(job)
    run_part(planned, 0)
    file = planned.file_of((0, 0))
    os.truncate(file, int(file.stat().st_size * share))
    assert find_footprints(job).buildings == len(ROOFS)


def test_kept_tiles_serve_a_run_with_other_filters(job, network_calls):
    find_footprints(job.model_copy(update={"keep_tiles": True}))
    network_calls.clear()
    assert find_footprints(job.model_copy(update={"settings": Settings(181)})).buildings == 0
    assert not network_calls
    assert not list(job.output.parent.glob(".*"))


def test_the_unsure_areas_do_not_replace_the_compared_register(job, tmp_path):
    files = {"known": "known.shp", "output": "a.shp", "unsure": "a.register.shp"}
    with pytest.raises(UsageError, match="a file of its own"):
        plan(job.model_copy(update={key: tmp_path / name for key, name in files.items()}))


def test_labels_without_a_system_are_not_scored_against_degrees(job, tmp_path):
    found = tmp_path / "found.geojson"
    find_footprints(job.model_copy(update={"output": found}))
    metres = read_layer(found).to_crs(parse_crs(SYSTEM)).geometries
    write_layers(tmp_path / "true.gpkg", {"buildings": Layer(metres, None)})
    with pytest.raises(InputError, match="coordinate reference system"):
        evaluate_footprints(tmp_path / "true.gpkg", found, "", tmp_path / "scores")


def test_two_runs_into_one_file_take_turns(job):
    with ThreadPoolExecutor(2) as pool:
        assert [each.buildings for each in pool.map(find_footprints, [job] * 2)] == [len(ROOFS)] * 2
    assert {path.name for path in job.output.parent.iterdir()} == {"scene.tif", "out.gpkg"}


def test_nodata_takes_no_part_in_scores(job, tmp_path):
    labels = job.inputs[0].with_suffix(".geojson")
    find_footprints(job.model_copy(update={"output": labels}))
    bands = draw(ROOFS, (700, 400))
    bands[..., 360:] = 0
    write_raster(job.inputs[0], bands, nodata=0)
    scores = evaluate_footprints(labels, None, job.model, tmp_path / "scores")
    assert (scores["hits"], scores["misses"]) == (8 * 7, 0)


def test_answers_for_a_raster_that_has_changed_are_not_used(job):
    run_part(plan(job), 0)
    write_raster(job.inputs[0], draw(ROOFS[:1], (700, 400)))
    assert find_footprints(job).buildings == 1


@pytest.mark.parametrize("tiled", [True, False])
def test_a_sparse_scene_costs_neither_memory_nor_network_time(
    tmp_path, buildings_of, network_calls, tiled
):
    side, path = 6000, tmp_path / "sparse.tif"
    placement = (SYSTEM, PLACEMENT, "uint8", 0)
    options = {"tiled": tiled, "sparse_ok": True, "compress": "zstd"}
    with rasterio.open(path, "w", "GTiff", side, side, 1, *placement, **options) as file:
        for start in (0, 3000, side - 60):
            file.write(draw(ROOFS[:1], (60, 60))[:1], window=((start, start + 60),) * 2)
    tracemalloc.start()
    found = buildings_of(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.values("area_m2") == pytest.approx([180] * 3, rel=0.05)
    assert len(network_calls) <= 6
    assert peak < side**2 * 4


def test_python_gets_records(job):
    first = buildings_in(*job.inputs, model=job.model)[0]
    assert (first.id, first.kind, first.shape) == (1, "building", "squared")
    assert first.area_m2 == pytest.approx(180 / 0.9996**2, abs=0.01)
    assert first.outline.bounds == pytest.approx(
        (WEST + 5, NORTH - 20, WEST + 17, NORTH - 5), abs=0.01
    )


def test_a_broken_sheet_is_named_and_the_rest_is_done(job, muntin_command):
    (job.output.parent / "broken.tif").write_bytes(b"II*\0 and then nothing")
    os.truncate(write_raster(job.output.with_name("cut.tif"), draw([], (700, 400))), 500_000)
    done = muntin_command("footprints", job.output.parent, "-o", job.output, "--model", job.model)
    assert done.returncode == 1
    assert [name in done.stderr for name in ("broken.tif", "cut.tif")] == [True, True]
    assert len(read_layer(job.output)) == len(ROOFS)


def write_sheets(folder, suffix):
    """Two sheets side by side, each with the roofs; and a register of them all."""
    folder.mkdir()
    noise = np.random.default_rng(0).integers(0, 9, (3, 400, 700), np.uint8)
    bands, known = draw(ROOFS, (700, 400)) + noise, []
    for name, west in (("good", WEST), ("spoilt", WEST + 350)):
        path, placement = folder / f"{name}{suffix}", rasterio.Affine(0.5, 0, west, 0, -0.5, NORTH)
        known += [affine_transform(roof, placement.to_shapely()) for roof in ROOFS]
        if suffix == ".tif":
            write_raster(path, bands, placement, compress="deflate", tiled=True)
            continue
        Image.fromarray(bands.transpose(1, 2, 0)).save(path, quality=95)
        path.with_suffix(".wld").write_text(f"0.5\n0\n0\n-0.5\n{west + 0.25}\n{NORTH - 0.25}\n")
        path.with_suffix(".prj").write_text(parse_crs(SYSTEM).to_wkt())
    write_layers(folder / "known.gpkg", {"known": Layer(np.array(known), parse_crs(SYSTEM))})
    return folder / f"spoilt{suffix}"


def cut(content):
    return content[: len(content) // 2]


def holed(content):
    return content[: len(content) // 3] + content[len(content) // 2 :]


def blotted(content):
    return cut(content) + bytes(999) + content[len(cut(content)) + 999 :]


def padded(jpeg):
    return jpeg.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1)


def with_blank_scan_range(jpeg):
    start = jpeg.index(b"\xff\xda\0\x0c") + 11
    return jpeg[:start] + bytes(3) + jpeg[start + 3 :]


@pytest.mark.parametrize("quirk", [padded, with_blank_scan_range])
def test_a_quirk_in_a_jpegs_header_is_no_damage(job, tmp_path, quirk):
    sheet = write_sheets(tmp_path / "sheets", ".jpg")
    sheet.write_bytes(quirk(sheet.read_bytes()))
    found = find_footprints(job.model_copy(update={"inputs": (sheet,), "tile": 256}))
    assert (found.failures, found.buildings) == ([], len(ROOFS))


@pytest.mark.parametrize(
    ("suffix", "spoil"),
    [
        *[(".jpg", cut), (".jpg", holed), (".png", cut), (".png", blotted), (".tif", blotted)],
        (".jpg", lambda content: cut(padded(content))),
        (".jpg", lambda content: holed(with_blank_scan_range(content))),
    ],
)
def test_under_a_damaged_sheet_nothing_counts_as_demolished(job, tmp_path, suffix, spoil):
    spoilt = write_sheets(tmp_path / "sheets", suffix)
    spoilt.write_bytes(spoil(spoilt.read_bytes()))
    inputs = {"inputs": (spoilt.parent,), "known": spoilt.with_name("known.gpkg"), "tile": 256}
    planned = plan(request := job.model_copy(update=inputs))
    for part in range(planned.parts):  # As a worker would, whose process the merge does not share.
        run_part(planned, part)
    (failure,) = find_footprints(request).failures
    assert spoilt.name in failure
    statuses = read_layer(job.output, "register").values("status")
    assert statuses[: len(ROOFS)] == ["unchanged"] * len(ROOFS)
    # A GeoTIFF's blocks are stored apart, so most of it is left.
    assert set(statuses[len(ROOFS) :]) == {"not seen", *["unchanged"] * (suffix == ".tif")}


def test_a_damaged_picture_alone_leaves_the_last_result(job, tmp_path):
    spoilt = write_sheets(tmp_path / "sheets", ".png")
    find_footprints(request := job.model_copy(update={"inputs": (spoilt,), "tile": 1024}))
    spoilt.write_bytes(cut(spoilt.read_bytes()))
    with pytest.raises(InputError, match=spoilt.name):
        find_footprints(request)
    assert len(read_layer(job.output)) == len(ROOFS)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".shp", ".parquet", ".dxf"])
def test_a_size_filter_in_metres_can_leave_a_valid_empty_file(job, suffix):
    output, settings = job.output.with_suffix(suffix), Settings(min_area_m2=181)
    find_footprints(job.model_copy(update={"output": output, "settings": settings}))
    assert len(read_layer(output)) == 0


def test_the_unsure_areas_are_where_the_roofs_are_faint(job, tmp_path):
    bands = draw(ROOFS, (700, 400))
    bands[:, 345:390, 645:690] = 165
    write_raster(job.inputs[0], bands)
    find_footprints(job.model_copy(update={"unsure": tmp_path / "unsure.gpkg"}))
    worst = read_layer(tmp_path / "unsure.gpkg").geometries[0]
    assert worst.contains(shapely.Point(np.array([WEST, NORTH]) + np.array([670, -370]) / 2))
