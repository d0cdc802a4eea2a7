import json

import numpy as np
import pytest

from muntin.classes import DOOR, UNLABELLED, WALL, WINDOW
from tests.labelled import box, facade, save, write_labelme, write_mask_set


def write_predictions(folder, change, count=4):
    for seed in range(count):
        save(folder / f"house{seed}.mask.png", change(facade(seed)))
    return folder


def without_doors(mask):
    return np.where(mask == DOOR, np.uint8(WALL), mask)


def test_masks_are_scored_and_compared(muntin_command, tmp_path):
    truth = write_mask_set(tmp_path / "<b>city", 4)
    ours = write_predictions(tmp_path / "ours", without_doors)
    perfect = write_predictions(tmp_path / "perfect", np.copy)
    done = muntin_command(
        "evaluate", truth, "--predictions", ours, "--against", perfect, "-o", tmp_path / "out"
    )
    iou = (1 + 3 * 28 / (3 * 28 + 32)) / 2
    assert done.returncode == 0 and f"{iou:.3f}" in done.stdout
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    assert scores["scores"]["element_iou"]["value"] == pytest.approx(iou)
    assert scores["differences"]["element_iou"]["difference"]["value"] == pytest.approx(iou - 1)
    assert scores["detection"]["all"]["recall"] == 12 / 14
    assert scores["classes"]["balcony"]["iou"] is scores["classes"]["balcony"]["accuracy"] is None
    assert scores["confusion"][DOOR][WALL] == 2 * 32 * 24
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("data:image/jpeg") == 4 and "<b>" not in page
    assert page.index("house2:") < page.index("house1:")


def test_missing_and_misfitting_masks_are_named(muntin_command, tmp_path):
    truth = write_mask_set(tmp_path / "city", 4) / "masks"
    ours = write_predictions(tmp_path / "ours", lambda mask: (mask == WINDOW) * np.uint8(255), 3)
    save(ours / "house2.mask.png", facade()[:50])
    done = muntin_command("evaluate", truth, "--predictions", ours)
    assert done.returncode == 1 and "on 2 pictures" in done.stdout
    assert "no masks for house3" in done.stderr and "house2 are 128 × 96 px" in done.stderr


def test_nothing_to_score_is_an_error(muntin_command, tmp_path):
    (tmp_path / "empty").mkdir()
    truth = write_mask_set(tmp_path / "city", 1)
    done = muntin_command("evaluate", truth, "--predictions", tmp_path / "empty")
    assert done.returncode == 2 and "could be scored" in done.stderr


def test_the_shipped_model_on_a_real_photo(muntin_command, data, tmp_path):
    (tmp_path / "split.csv").write_text("name,part\ncmp_b0003,test\n")
    arguments = ("--split", tmp_path / "split.csv", "-o", tmp_path)
    assert muntin_command("evaluate", data / "facade/cmp/test", *arguments).returncode == 0
    scores = json.loads((tmp_path / "scores.json").read_text())["scores"]
    assert scores["element_iou"]["value"] > 0.5


def test_a_picture_never_gets_the_mask_of_a_namesake(muntin_command, tmp_path):
    for name in ("truth/a/1.png", "truth/b/1.png", "ours/a/1.png"):
        save(tmp_path / name, facade())
    done = muntin_command("evaluate", tmp_path / "truth", "--predictions", tmp_path / "ours")
    assert "on 1 pictures" in done.stdout and "no masks for b/1" in done.stderr


def test_pictures_that_a_split_does_not_list_are_named(muntin_command, tmp_path):
    truth = write_mask_set(tmp_path / "city", 3) / "masks"
    (split := tmp_path / "split.csv").write_text("name,part\nhouse0,test\nhouse1,train\n")
    done = muntin_command("evaluate", truth, "--predictions", truth, "--split", split)
    assert "on 1 pictures" in done.stdout and "does not list: house2.png" in done.stderr


def test_a_set_without_walls_has_no_ratio(muntin_command, tmp_path):
    write_labelme(tmp_path / "truth/house0.json", [box("window", 0, 0, 30, 40)], (96, 128))
    ours = write_predictions(tmp_path / "ours", np.copy, 1)
    done = muntin_command("evaluate", tmp_path / "truth", "--predictions", ours)
    assert "Element IoU" in done.stdout and "Ratio" not in done.stdout


def test_a_picture_without_labels_is_left_out(muntin_command, tmp_path):
    truth = write_mask_set(tmp_path / "city", 3)
    save(truth / "masks/house1.png", np.full_like(facade(), UNLABELLED))
    ours = write_predictions(tmp_path / "ours", np.copy)
    done = muntin_command("evaluate", truth, "--predictions", ours)
    assert "on 2 pictures" in done.stdout and "house1 has no labels" in done.stderr


@pytest.mark.parametrize("value", [1, 9])
def test_predictions_in_an_unstated_coding_name_their_option(muntin_command, tmp_path, value):
    truth = write_mask_set(tmp_path / "city", 2)
    ours = write_predictions(tmp_path / "ours", lambda mask: (mask == WINDOW) * np.uint8(value))
    done = muntin_command("evaluate", truth, "--predictions", ours)
    assert done.returncode == 2 and "--predicted-classes" in done.stderr
