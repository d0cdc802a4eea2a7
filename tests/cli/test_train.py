import csv
import json
import re

import numpy as np
import pytest
import shapely
import torch

from benchmarks.footprints_synthetic import NORTH, SYSTEM, WEST, draw, write_raster
from muntin.io.crs import parse_crs
from muntin.io.vectors import Layer, write_layers
from muntin.segment.model import load_model
from muntin.segment.model_file import locate, read_model
from muntin.segment.runtime import Tokenizer, normalise
from muntin.train.export import to_network
from tests.labelled import facade, photo_of, save, write_mask_set

QUICK = ("--steps", 2, "--checks", 1, "--batch", 2, "--crop", 64, "--threads", 1)
MOBILE = ("--network", "mobile", "--no-pretrained", "--size", 96, *QUICK)


@pytest.fixture
def city(tmp_path):
    return write_mask_set(tmp_path / "city", 10)


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_train_then_evaluate_on_the_test_part(muntin_command, city, tmp_path):
    run = tmp_path / "run"
    done = muntin_command("train", city, "-o", run, "--split", "70/10/20", *MOBILE)
    assert done.returncode == 0 and "7 train, 2 test, 1 validation" in done.stderr
    assert [row["step"] for row in rows_of(run / "curve.csv")] == ["2"]
    assert "Learning curve" in (run / "report.html").read_text()
    model, split = run / "model.muntin", run / "split.csv"
    done = muntin_command(
        "evaluate", city, "--model", model, "--split", split, "--raw", "-o", run / "scores"
    )
    tested = [row["name"] for row in rows_of(split) if row["part"] == "test"]
    assert [row["name"] for row in rows_of(run / "scores/pictures.csv")] == tested

    pupil = muntin_command("train", city, "-o", tmp_path / "pupil", "--teacher", model, *MOBILE)
    assert pupil.returncode == 0 and (tmp_path / "pupil/model.muntin").exists()

    save(city / "masks/house0.png", facade(1))
    again = muntin_command("train", city, "-o", run, "--split", "70/10/20", *MOBILE)
    assert again.returncode == 2 and "other pictures, labels" in again.stderr
    over = muntin_command("train", city, "-o", run, "--from", model)
    assert over.returncode == 2 and "would replace" in over.stderr


def test_adapting_keeps_the_manifest_and_agrees_with_torch(muntin_command, tmp_path):
    city, path = write_mask_set(tmp_path / "city", 1), tmp_path / "ours.muntin"
    done = muntin_command(
        "train", city, "-o", path, "--from", "accurate", "--views", 1, "--split", "1/0", *QUICK
    )
    assert done.returncode == 0, done.stderr
    source, adapted = read_model(locate("accurate", "facade")), read_model(path)
    assert adapted.manifest == source.manifest
    assert not np.array_equal(adapted.tensors["head.weight"], source.tensors["head.weight"])
    changes = [name for name in source.tensors if name.startswith("backbone.")]
    assert all(np.array_equal(adapted.tensors[name], source.tensors[name]) for name in changes)
    assert not (tmp_path / "ours.run" / ".views").exists()

    picture = photo_of(facade())[:84, :112]
    values = normalise(picture, adapted.manifest)
    tokens = Tokenizer(adapted.manifest.backbone, adapted.tensors, 1)(values)
    with torch.no_grad():
        expected = to_network(adapted).eval()(torch.from_numpy(values), torch.from_numpy(tokens))
    logits = load_model(path, "facade", threads=1).logits(picture)
    np.testing.assert_allclose(logits, expected[0].numpy(), atol=1e-3)


def test_tuning_changes_the_backbone(muntin_command, tmp_path):
    city, path = write_mask_set(tmp_path / "city", 1), tmp_path / "tuned.muntin"
    call = ("train", city, "-o", path, "--tune-backbone", "--size", 112, "--split", "1/0", *QUICK)
    done = muntin_command(*call)
    assert done.returncode == 0, done.stderr
    tuned = read_model(path)
    assert tuned.manifest.backbone.rank and tuned.tensors["backbone.blocks.0.layers.widen.up"].any()


def test_the_small_network_learns_from_the_shipped_model(muntin_command, tmp_path):
    city, path = write_mask_set(tmp_path / "city", 1), tmp_path / "pupil.muntin"
    call = ("train", city, "-o", path, "--teacher", "accurate", "--split", "1/0", *MOBILE)
    (roofs := tmp_path / "roofs.json").write_text('{"other": [[[0, 0], [1000, 0], [0, 300]]]}')
    assert "names none of the labelled" in muntin_command(*call, "--roofs", roofs).stderr
    roofs.write_text(roofs.read_text().replace("other", "house0"))
    done = muntin_command(*call, "--roofs", roofs)
    assert done.returncode == 0, done.stderr
    state = torch.load(tmp_path / "pupil.run/checkpoint.pt", weights_only=True)
    assert "hint_head.0.weight" in state["best"]
    assert not any("hint" in name for name in read_model(path).tensors)


def test_pictures_that_a_split_leaves_out_are_named(muntin_command, city, tmp_path):
    rows = "".join(f"house{number},train\n" for number in range(9))
    (split := tmp_path / "split.csv").write_text(f"name,part\n{rows}")
    done = muntin_command("train", city, "-o", tmp_path / "check", "--check", "--split", split)
    assert done.returncode == 0 and done.stderr.count("not in the split") == 1
    assert "house9.jpg is not in the split" in done.stderr


def test_bad_files_stop_training_and_are_all_named(muntin_command, city, tmp_path):
    for name in ("house1", "house2"):
        (city / "images" / f"{name}.jpg").write_bytes(b"")
    refused = muntin_command("train", city, "-o", tmp_path / "run", *MOBILE)
    checked = muntin_command("train", city, "-o", tmp_path / "check", "--check")
    assert (refused.returncode, checked.returncode) == (2, 1) and not (tmp_path / "run").exists()
    for message in (refused.stderr, checked.stderr, (tmp_path / "check/check.html").read_text()):
        assert "house1.jpg is empty" in message and "house2.jpg is empty" in message
    statistics = json.loads((tmp_path / "check/statistics.json").read_text())
    assert statistics["data_sets"][0]["pictures"] == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--network", "u-net"), "Did you mean 'unet'"),
        (("--split", "most"), "neither like 70/10/20"),
        (("--fold", "6/5"), "second of five"),
        (("--device", "abacus"), "no device 'abacus'"),
        (("--network", "unet", "--tune-backbone"), "only for muntin"),
        (("--width", 8), "only for cascade-unet"),
    ],
)
def test_wrong_calls(muntin_command, city, tmp_path, options, message):
    done = muntin_command("train", city, "-o", tmp_path / "run", *options)
    assert done.returncode == 2 and message in done.stderr


def test_an_experiment_prints_the_table_and_resumes(muntin_command, tmp_path):
    write_mask_set(tmp_path / "north", 5)
    write_mask_set(tmp_path / "south", 2, first=20)
    plan, grid = tmp_path / "plan.toml", tmp_path / "grid"
    plan.write_text(
        'networks = ["mobile"]\ndata.north.path = "north"\ndata.south.test = "south"\n'
        "budget = {steps = 1, checks = 1, batch = 2, crop = 64, size = 96, pretrained = false}"
    )
    first = muntin_command("experiment", plan, "-o", grid)
    assert first.returncode == 0 and "## Tested on south" in first.stdout
    assert [(row["tested_on"], row["network"]) for row in rows_of(grid / "table.csv")] == [
        (test, network) for test in ("north", "south") for network in ("mobile", "on average")
    ]
    second = muntin_command("experiment", plan, "-o", grid)
    assert second.stdout == first.stdout and "mobile" not in second.stderr
    plan.write_text(plan.read_text().replace("steps = 1", "steps = 2"))
    assert "another budget" in muntin_command("experiment", plan, "-o", grid).stderr
    plan.write_text(plan.read_text().replace('south.test = "south', 'north.test = "south/../north'))
    assert "photos that it trains on" in muntin_command("experiment", plan, "-o", grid).stderr
    plan.write_text(plan.read_text().replace("steps = 2", "step = 2"))
    assert "budget.step: unknown key" in muntin_command("experiment", plan, "-o", grid).stderr


def test_footprints_are_trained_and_evaluated(muntin_command, tmp_path):
    town, run = tmp_path / "town", tmp_path / "run"
    town.mkdir()
    houses = np.array([shapely.box(x, 40, x + 20, 70) for x in (20, 60, 100)])
    write_raster(town / "town.tif", draw(houses, (160, 160)))
    on_map = shapely.transform(houses, lambda points: points * (0.5, -0.5) + (WEST, NORTH))
    write_layers(town / "town.geojson", {"labels": Layer(on_map, parse_crs(SYSTEM), {})})
    network = ("--network", "mobile", "--no-pretrained")
    done = muntin_command("train", town, "-o", run, "--task", "footprints", *network, *QUICK)
    assert done.returncode == 0, done.stderr
    assert read_model(run / "model.muntin").manifest.task == "footprints"
    perfect = ("--predictions", town, "-o", tmp_path / "scores")
    done = muntin_command("evaluate", town, "--task", "footprints", *perfect)
    assert done.returncode == 0 and re.search(r"f1 +1\.000", done.stdout)
