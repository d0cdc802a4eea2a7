"""The shipped models, from the command line."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import muntin
from examples.draw_facade import draw_house, photograph
from muntin.evaluate.pixels import element_iou
from muntin.facade.segmenter import load_segmenter
from muntin.io.labels.reading import read_data_set

PICTURE, MASK = draw_house(balconies=False, border_m=3)
TRUE_RATIO = (19 * 1.3 * 1.8 + 1.6 * 2.7) / (15.6 * 13.4)


def rows(folder):
    with (folder / "facades.csv").open(encoding="utf-8") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(("model", "aspect_error"), [("accurate", 0.05), ("fast", 0.15)])
def test_a_folder_of_photos(tmp_path, muntin_command, model, aspect_error):
    (photos := tmp_path / "photos").mkdir()
    Image.fromarray(PICTURE).save(photos / "front.jpg", quality=92)
    Image.fromarray(photograph(PICTURE, 24, -12)[0]).save(photos / "side.JPG", quality=92)
    Image.new("RGB", (640, 480), (140, 180, 235)).save(photos / "sky.png")
    (photos / "empty.jpg").touch()
    done = muntin_command("facade", photos, "-o", tmp_path / "out", "--model", model)
    table = rows(tmp_path / "out")
    assert done.returncode == 1
    assert [row["status"] for row in table.values()] == ["error", "ok", "ok", "no_facade"]
    for name in ("front.jpg", "side.JPG"):
        assert float(table[name]["opening_ratio"]) == pytest.approx(TRUE_RATIO, abs=0.05)
    assert table["sky.png"]["opening_ratio"] == ""
    assert Image.open(tmp_path / "out/sky.mask.png").size == (640, 480)
    assert element_iou(MASK, np.asarray(Image.open(tmp_path / "out/front.mask.png"))) > 0.75
    aspects = [float(table[name]["aspect_ratio"]) for name in ("front.jpg", "side.JPG")]
    assert aspects == pytest.approx([15.6 / 13.4] * 2, rel=aspect_error)


def test_a_table_gives_each_photo_its_scale_and_building(tmp_path, muntin_command):
    for name in "ab":
        Image.fromarray(PICTURE).save(tmp_path / f"{name}.jpg")
    sizes = tmp_path / "sizes.csv"
    sizes.write_text(
        "File;Width (m);Orientation;Building ID\nA.JPG;15,6;south-west;7\nb;31,2;90;7\n"
    )
    call = ["facade", tmp_path, "-o", tmp_path / "out", "--model", "fast"]
    assert muntin_command(*call, "--width-m", "12").returncode == 2
    assert muntin_command(*call, "--table", sizes).returncode == 0
    found = [
        (r["width_m"], r["azimuth_deg"], r["building_id"]) for r in rows(tmp_path / "out").values()
    ]
    assert found == [("15.6", "225", "7"), ("31.2", "90", "7")]
    assert (tmp_path / "out/buildings.csv").exists()


def test_an_audit_is_corrected_and_then_measured(tmp_path, muntin_command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PICTURE).save("süd.jpg")
    (tmp_path / "east.jpg").touch()

    def run(width):
        sizes = f"su\u0308d,{width},150 150 930 150 930 820 150 820,A\neast,10,,A\n"
        (tmp_path / "sizes.csv").write_text(f"file,width_m,corners,building_id\n{sizes}", "utf-8")
        call = "facade . -o out --model fast --table sizes.csv --export labelme"
        muntin_command(*call.split())
        return muntin.read_result("out/süd.json").main

    first = run("")
    assert (first.plane, first.width_m) == ("corners", None)
    assert "east.jpg left out" in (tmp_path / "out/buildings.csv").read_text("utf-8")
    review = tmp_path / "out/süd.labelme.json"
    labels = json.loads(review.read_text())
    assert labels["imagePath"] == "../süd.jpg"
    del labels["shapes"][1]
    review.write_text(json.dumps(labels))
    muntin_command("export", review, "-o", "out")
    second = run("15.6 m")
    assert len(second.elements) == len(first.elements) - 1
    assert second.width_m == pytest.approx(15.6)


def test_overlays_are_no_photos_and_a_table_is_never_replaced(tmp_path, muntin_command):
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg")
    (sizes := tmp_path / "buildings.csv").write_text(mine := "file,building_id\na,A\n")
    call = ["facade", tmp_path, "--model", "fast", "--table"]
    for output in (tmp_path, tmp_path / "again"):
        assert muntin_command(*call, sizes, "-o", output).returncode == 0
        assert list(rows(output)) == ["a.jpg"]
    assert sizes.read_text() == mine
    assert muntin_command(*call, tmp_path / "facades.csv", "-o", tmp_path).returncode == 2


def test_the_position_is_kept_only_when_asked_for(tmp_path, muntin_command):
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (47.0, 30.0, 0.0), 3: "E", 4: (8.0, 15.0, 0.0)})
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg", exif=exif)
    for flags, expected in (([], None), (["--gps"], [47.5, 8.25])):
        muntin_command(
            "facade", tmp_path / "a.jpg", "-o", tmp_path / "out", "--model", "fast", *flags
        )
        assert json.loads((tmp_path / "out/a.json").read_text())["latitude_longitude"] == expected
        assert not Image.open(tmp_path / "out/a.overlay.jpg").getexif()


def test_a_long_street_front_keeps_its_windows():
    picture, mask = draw_house(floors=3, bays=41, balconies=False)
    parsed = muntin.parse_photo(picture)
    assert element_iou(mask, parsed.mask) > 0.75
    assert sum(len(facade.elements) for facade in parsed.result.facades) == pytest.approx(
        123, abs=4
    )


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (900, 3), (20, 20)])
def test_absurd_pictures_give_a_mask_and_no_crash(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert muntin.parse_photo(noise, model="fast").mask.shape == shape


def test_real_photos(data):
    data_set, model = read_data_set(data / "facade/cmp/test"), load_segmenter("accurate")
    scores = [
        element_iou(entry.read_labels().mask, muntin.parse_photo(entry.photo, model=model).mask)
        for entry in data_set.entries[::12]
    ]
    assert np.mean(scores) > 0.7


def test_import_and_help_load_no_heavy_library():
    code = (
        "import sys, muntin, muntin.cli\n"
        "sys.argv = ['muntin', '--help']\n"
        "try: muntin.cli.main()\n"
        "except SystemExit: print({'numpy', 'pydantic', 'torch', 'rich'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "facade" in done.stdout
    assert done.stdout.endswith("set()\n")
