"""Batches, through ``muntin regularize``, which needs no model."""

import csv
import json
import os
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pytest
from PIL import Image

import muntin
from muntin.errors import OutputError, UsageError
from muntin.io.folders import held
from muntin.io.results import result_schema
from muntin.jobs.regularize import regularize_masks


def save_mask(path, window_width=10):
    """A wall of 2,000 pixels with one window, 20 pixels high."""
    mask = np.zeros((60, 60), np.uint8)
    mask[10:50, 5:55] = 2
    mask[20:40, 10 : 10 + window_width] = 3
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask).save(path)
    return mask


def rows(folder):
    with (folder / "facades.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_files_agree_and_follow_the_published_schema(tmp_path, muntin_command):
    mask = save_mask(tmp_path / "a.b.png")
    done = muntin_command("regularize", tmp_path / "a.b.png", "-o", tmp_path / "out")
    assert (done.returncode, done.stdout) == (0, "")
    image = Image.open(tmp_path / "out/a.b.mask.png")
    assert image.mode == "P"
    assert np.array_equal(image, mask)
    schema = json.loads((Path(__file__).parents[2] / "docs/result.schema.json").read_text())
    assert schema == result_schema()
    jsonschema.validate(json.loads((tmp_path / "out/a.b.json").read_text()), schema)
    assert muntin.read_result(tmp_path / "out/a.b.json").main.window_to_wall_ratio == 0.1
    (rect,) = ElementTree.parse(tmp_path / "out/a.b.svg").iter("{http://www.w3.org/2000/svg}rect")
    assert [rect.get(name) for name in ("x", "y", "width", "height")] == ["10", "20", "10", "20"]


def test_one_bad_file_gives_an_error_row_and_the_rest_are_done(tmp_path, muntin_command):
    save_mask(tmp_path / "in/deep/er/=a <b>&é.PNG")
    (tmp_path / "in/broken.png").write_text("no picture")
    done = muntin_command("regularize", tmp_path / "in", "-o", tmp_path / "out")
    assert done.returncode == 1
    assert "broken.png" in done.stderr
    assert [
        (row["file"], row["status"], row["opening_ratio"]) for row in rows(tmp_path / "out")
    ] == [
        ("broken.png", "error", ""),
        ("deep/er/=a <b>&é.PNG", "ok", "0.1"),
    ]
    assert (
        ElementTree.parse(tmp_path / "out/deep/er/=a <b>&é.svg").getroot()[0].text.endswith("é.PNG")
    )


def test_inputs_with_one_stem_never_share_an_output(tmp_path):
    paths = [tmp_path / name for name in ("x/a.png", "x/A.tif", "y/a.png", "z/a.png")]
    for width, path in enumerate(paths, 10):
        save_mask(path, width)
    for kept in (0, 4):
        assert regularize_masks(paths, tmp_path / "out").kept == kept
        results = [
            muntin.read_result(tmp_path / "out" / row["result"]) for row in rows(tmp_path / "out")
        ]
        assert [result.main.opening_ratio for result in results] == [0.1, 0.11, 0.12, 0.13]


def test_a_later_run_with_another_file_of_that_name_replaces_nothing(tmp_path):
    for folder, width in (("x", 10), ("y", 20)):
        save_mask(tmp_path / folder / "a.png", width)
        regularize_masks([tmp_path / folder], tmp_path / "out")
    assert sorted(row["opening_ratio"] for row in rows(tmp_path / "out")) == ["0.1", "0.2"]


def test_a_rerun_redoes_only_what_is_outdated(tmp_path):
    for name in "abc":
        save_mask(tmp_path / f"in/{name}.png")

    def run(**options):
        return regularize_masks([tmp_path / "in"], tmp_path / "in/out", **options).kept

    assert (run(), run()) == (0, 3)
    save_mask(tmp_path / "in/a.png", 30)
    (tmp_path / "in/out/b.svg").unlink()
    assert run() == 1
    assert [row["opening_ratio"] for row in rows(tmp_path / "in/out")] == ["0.3", "0.1", "0.1"]
    assert run(method="bob") == 0


def test_a_stopped_run_goes_on_where_it_was(tmp_path):
    for number in range(12):
        save_mask(tmp_path / f"in/{number}.png")

    def stop(stage, share):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        regularize_masks([tmp_path / "in"], tmp_path / "out", stop, threads=1)
    finished = len(list((tmp_path / "out").glob("*.json")))
    assert 4 <= finished < 12
    assert not list((tmp_path / "out").glob(".*"))
    assert regularize_masks([tmp_path / "in"], tmp_path / "out").kept == finished
    assert len(rows(tmp_path / "out")) == 12


def test_an_edited_result_is_never_replaced(tmp_path):
    save_mask(tmp_path / "a.png")
    regularize_masks([tmp_path / "a.png"], tmp_path / "out")
    path = tmp_path / "out/a.json"
    path.write_text(
        edited := path.read_text().replace('"window"', '"door"').replace("detected", "edited")
    )
    regularize_masks([tmp_path / "a.png"], tmp_path / "out", method="mcb")
    assert path.read_text() == edited
    assert rows(tmp_path / "out")[0]["window_to_wall_ratio"] == "0"


def test_writing_among_the_inputs_harms_none(tmp_path):
    save_mask(tmp_path / "a.png")
    save_mask(tmp_path / "b.png")
    save_mask(tmp_path / "b.mask.png", 30)
    (tmp_path / "a.json").write_text('{"shapes": []}')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for _ in range(2):
        assert regularize_masks([tmp_path], tmp_path).statuses == {"ok": 3}
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_drawing_or_table_of_the_users_own_is_not_replaced(tmp_path):
    save_mask(tmp_path / "a.png")
    (tmp_path / "a.dxf").write_text("mine")
    regularize_masks([tmp_path], tmp_path, export=["dxf"])
    assert rows(tmp_path)[0]["result"] == "a.png.json"
    (tmp_path / "facades.csv").write_text("mine")
    with pytest.raises(UsageError, match="would be replaced"):
        regularize_masks([tmp_path], tmp_path)
    assert (tmp_path / "a.dxf").read_text() == (tmp_path / "facades.csv").read_text() == "mine"


@pytest.mark.parametrize("writes", range(5))
def test_a_full_disk_at_any_write_leaves_what_a_rerun_finishes(tmp_path, monkeypatch, writes):
    save_mask(tmp_path / "a.png")
    move, room = Path.replace, iter(range(writes))

    def move_while_there_is_room(draft, target):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")
        move(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", move_while_there_is_room)
        with pytest.raises(OutputError, match="No space"):
            regularize_masks([tmp_path], tmp_path)
    assert regularize_masks([tmp_path], tmp_path).statuses == {"ok": 1}
    names = {path.name for path in tmp_path.iterdir()} - {".muntin.lock"}
    assert names == {"a.png", "a.json", "a.mask.png", "a.svg", "facades.csv"}


def test_a_second_run_into_a_folder_waits(tmp_path):
    save_mask(tmp_path / "a.png")
    waits = threading.Event()
    call = [tmp_path / "a.png"], tmp_path / "out", lambda stage, share: waits.set()
    second = threading.Thread(target=regularize_masks, args=call)
    with held(tmp_path / "out"):
        second.start()
        assert waits.wait(30)
        assert not (tmp_path / "out/a.json").exists()
    second.join()
    assert len(rows(tmp_path / "out")) == 1


@pytest.mark.parametrize("separator", ",;")
def test_rows_of_earlier_runs_outlast_a_spreadsheet_and_a_name_like_a_formula(tmp_path, separator):
    for name in ("=a.png", "b.png"):
        save_mask(tmp_path / name)
        regularize_masks([tmp_path / name], tmp_path / "out")
        table = tmp_path / "out/facades.csv"
        saved = table.read_text()
        if name != "b.png" and separator == ";":
            table.write_text(saved.replace(",", ";").replace("0.1", "0,1"))
    found = [(row["file"], row["opening_ratio"]) for row in rows(tmp_path / "out")]
    assert found == [("b.png", "0.1"), ("'=a.png", "0.1")]


@pytest.mark.parametrize(
    ("odd", "spelled"), [(" no\xa07", " no\xa07"), ("a\rb", "a\rb"), ("'=a", "''=a")]
)
def test_an_earlier_row_outlasts_an_odd_name(tmp_path, odd, spelled):
    for name in (f"{odd}.png", "b.png"):
        save_mask(tmp_path / name)
        regularize_masks([tmp_path / name], tmp_path / "out")
    assert [row["file"] for row in rows(tmp_path / "out")] == ["b.png", f"{spelled}.png"]


def test_no_result_lies_where_another_inputs_export_goes(tmp_path):
    for name in ("a.coco.png", "a.png"):
        save_mask(tmp_path / name)
    regularize_masks([tmp_path], tmp_path / "out", export=["coco"], threads=1)
    for row in rows(tmp_path / "out"):
        assert muntin.read_result(tmp_path / "out" / row["result"]).file == row["file"]


def test_exports_that_a_rerun_outdates_are_named(tmp_path):
    save_mask(tmp_path / "a.png")
    regularize_masks([tmp_path / "a.png"], tmp_path / "out", export=["schedule", "floors"])
    save_mask(tmp_path / "a.png", 20)
    (note,) = regularize_masks([tmp_path / "a.png"], tmp_path / "out").notes
    assert "--export schedule,floors" in note


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere all names are Unicode")
def test_rows_from_folders_whose_names_are_not_utf8_are_kept(tmp_path):
    for width, folder in enumerate((b"M\xf6ller", b"M\xfcller", rb"a\xfc"), 10):
        save_mask(tmp_path / "in" / os.fsdecode(folder) / "a.png", width)
    save_mask(tmp_path / "b.png")
    regularize_masks([tmp_path / "in"], tmp_path / "out")
    regularize_masks([tmp_path / "b.png"], tmp_path / "out")
    assert {row["result"]: row["opening_ratio"] for row in rows(tmp_path / "out")} == {
        "b.json": "0.1",
        r"M\xf6ller/a.json": "0.1",
        r"M\xfcller/a.json": "0.11",
        r"a\xfc/a.json": "0.12",
    }
    regularize_masks([tmp_path / "in"], tmp_path / "out")
    assert len(rows(tmp_path / "out")) == 4


def test_windows_without_a_wall_have_no_ratio(tmp_path):
    mask = save_mask(tmp_path / "a.png")
    Image.fromarray(mask * (mask == 3)).save(tmp_path / "a.png")
    facade = regularize_masks([tmp_path / "a.png"], tmp_path / "out").last.main
    assert (facade.window_to_wall_ratio, len(facade.elements)) == (None, 1)


def test_a_mask_of_noise_is_refused(tmp_path):
    mask = np.full((460, 460), 2, np.uint8)
    mask[::2, ::2] = 3
    Image.fromarray(mask).save(tmp_path / "a.png")
    assert "50,000 shapes" in regularize_masks([tmp_path / "a.png"], tmp_path / "out").problems[0]


@pytest.mark.parametrize("arguments", [["missing.png"], ["."], ["a.png", "--method", "best"]])
def test_a_wrong_call_exits_with_2(tmp_path, muntin_command, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    done = muntin_command("regularize", *arguments, "-o", "out")
    assert done.returncode == 2
    assert done.stderr.startswith("Error: ")
    assert not (tmp_path / "out").exists()
