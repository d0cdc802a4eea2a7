"""Sets as CVAT, Roboflow and Labelme's converters export them."""

import json

import numpy as np
import pytest

from muntin.classes import BACKGROUND, DOOR, UNLABELLED, WALL, WINDOW
from muntin.errors import InputError, UsageError
from muntin.io.labels.mapping import parse_mapping
from muntin.io.labels.reading import read_data_set
from tests.labelled import PHOTO, box, first_row, save, stripes, write_labelme

CVAT_COLOURS = [(0, 0, 0), (128, 0, 0), (0, 128, 0)]  # IRFs has them for wall and window.


def write_coco(path, photos, annotation=None, label="window"):
    content = {
        "images": [
            {"id": index, "file_name": name, "width": 16, "height": 16}
            for index, name in enumerate(photos)
        ],
        "categories": [{"id": 1, "name": label}],
        "annotations": [
            {"image_id": 0, "category_id": 1, "bbox": [0, 0, 4, 4], **(annotation or {})}
        ],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def write_cvat_masks(folder):
    save(folder / "SegmentationClass/monge_1.png", stripes(CVAT_COLOURS))
    save(folder / "SegmentationObject/monge_1.png", stripes(CVAT_COLOURS))
    (folder / "labelmap.txt").write_text(
        "# label:color_rgb:parts:actions\nbackground:0,0,0::\ndoor:0,128,0::\nwindow:128,0,0::\n"
    )


def test_cvats_masks_are_read_by_their_label_map(tmp_path):
    write_cvat_masks(tmp_path)
    save(tmp_path / "JPEGImages/monge_1.jpg", PHOTO)
    for folder in (tmp_path, tmp_path / "SegmentationClass"):
        assert first_row(folder, 3) == [BACKGROUND, WINDOW, DOOR]


def test_cvats_masks_of_objects_are_no_photos(tmp_path):
    write_cvat_masks(tmp_path)
    data_set = read_data_set(tmp_path)
    assert not data_set.entries and "has no photo" in data_set.problems[0].message


def test_roboflows_masks_are_read_by_their_table(tmp_path):
    for copy in ("0a1b", "2c3d"):
        for photo in ("a_webp", "b_jpg"):
            save(tmp_path / f"{photo}.rf.{copy}.jpg", PHOTO)
            save(tmp_path / f"{photo}.rf.{copy}_mask.png", stripes([0, 1, 2, 3]))
    table = "Pixel Value, Class\n0, background\n1, door\n2, window\n3, facade"
    (tmp_path / "_classes.csv").write_text(table)
    assert first_row(tmp_path, 4) == [BACKGROUND, DOOR, WINDOW, WALL]
    assert [entry.group for entry in read_data_set(tmp_path).entries] == ["a", "a", "b", "b"]
    (tmp_path / "_classes.csv").write_text(table.replace("door", "0"))
    with pytest.raises(InputError, match="a number for a label"):
        read_data_set(tmp_path)
    assert first_row(tmp_path, 2, "0=wall,1=door,2=wall,3=wall") == [WALL, DOOR]


def test_each_export_keeps_its_own_list_of_names(tmp_path):
    lists = {"a": "_background_\nwindow\nwall", "b": "2 door\n1 wall\n0 background"}
    for export, names in lists.items():
        save(tmp_path / export / "JPEGImages/1.jpg", PHOTO)
        save(tmp_path / export / "SegmentationClass/1.png", stripes([1, 2, 255]))
        (tmp_path / export / "class_names.txt").write_text(names)
    rows = [entry.read_labels().mask[0, :3].tolist() for entry in read_data_set(tmp_path).entries]
    assert rows == [[WINDOW, WALL, UNLABELLED], [WALL, DOOR, UNLABELLED]]


def test_cvats_turned_box_is_turned_clockwise(tmp_path):
    save(tmp_path / "images/default/a.jpg", PHOTO)
    turned = {"bbox": [1, 7, 14, 2], "segmentation": [], "attributes": {"rotation": 45.0}}
    write_coco(tmp_path / "annotations/instances_default.json", ["a.jpg"], turned)
    mask = read_data_set(tmp_path).entries[0].read_labels().mask
    assert (mask[4, 4], mask[11, 11]) == (WINDOW, WINDOW)
    assert (mask[8, 2], mask[4, 11]) == (BACKGROUND, BACKGROUND)


def test_labels_that_are_numbers_can_be_mapped(tmp_path):
    save(tmp_path / "a.jpg", PHOTO)
    write_coco(tmp_path / "_annotations.coco.json", ["a.jpg"], label="0")
    assert first_row(tmp_path, 1, "0=door") == [DOOR]


def test_cvats_subsets_are_refused_together_and_find_their_own_photos(tmp_path):
    for subset in ("Train", "Test"):
        save(tmp_path / f"images/{subset}/frame_0.png", PHOTO)
        write_coco(tmp_path / f"annotations/instances_{subset}.json", ["frame_0.png"])
    with pytest.raises(UsageError, match=r"such as .*instances_Train.json, so that test"):
        read_data_set(tmp_path)
    (entry,) = read_data_set(tmp_path / "annotations/instances_Test.json").entries
    assert entry.photo.resolve() == tmp_path / "images/Test/frame_0.png"


def test_parts_below_the_masks_folder_are_refused_together_and_read_alone(tmp_path):
    for part in ("train", "test"):
        save(tmp_path / f"images/{part}/1.jpg", PHOTO)
        save(tmp_path / f"masks/{part}/1.png", stripes([WALL, WINDOW]))
    with pytest.raises(UsageError, match="never trained on"):
        read_data_set(tmp_path)
    (entry,) = read_data_set(tmp_path / "masks/test").entries
    assert (entry.name, entry.photo) == ("1", tmp_path / "images/test/1.jpg")


def test_coco_namesakes_keep_their_folders_and_their_photos(tmp_path):
    write_coco(tmp_path / "annotations/instances_default.json", ["a/1.jpg", "b/1.jpg", "c/1.jpg"])
    photos = [save(tmp_path / f"images/default/{street}/1.jpg", PHOTO) for street in "ab"]
    entries = read_data_set(tmp_path).entries
    assert [(entry.name, entry.photo) for entry in entries] == [
        ("a/1", photos[0]),
        ("b/1", photos[1]),
    ]
    photos[1].unlink()
    assert [entry.name for entry in read_data_set(tmp_path).entries] == ["a/1"]


def test_a_missing_photo_is_never_replaced_by_another_file(tmp_path):
    write_labelme(tmp_path / "labelme/a/1.json", [box("wall", 0, 0, 9, 9)])
    write_labelme(tmp_path / "labelme/b/1.json", [box("wall", 0, 0, 9, 9)], photo=False)
    assert [entry.name for entry in read_data_set(tmp_path / "labelme").entries] == ["a/1"]
    save(tmp_path / "coco/street.jpg", PHOTO)
    write_coco(tmp_path / "coco/street.json", ["street.jpg", "gone.jpg"])
    assert [entry.name for entry in read_data_set(tmp_path / "coco").entries] == ["street"]


def test_every_bad_coco_file_is_named(tmp_path):
    for name, label in (("a", "windwo"), ("b", "window"), ("c", "dor")):
        save(tmp_path / f"{name}.jpg", PHOTO)
        write_coco(tmp_path / f"{name}.json", [f"{name}.jpg"], label=label)
    data_set = read_data_set(tmp_path)
    assert [entry.name for entry in data_set.entries] == ["b"] and len(data_set.problems) == 2


def test_a_black_mask_among_black_and_white_ones_is_wall(tmp_path):
    for name, values in (("a", [0]), ("b", [0, 255]), ("c", [255, 0])):
        save(tmp_path / f"{name}.jpg", PHOTO)
        save(tmp_path / f"{name}.png", stripes(values))
    assert first_row(tmp_path, 1) == [WALL]


def test_masks_of_zero_and_one_are_not_taken_for_plants(tmp_path):
    save(tmp_path / "a.jpg", PHOTO)
    save(tmp_path / "a.png", stripes([0, 1]))
    with pytest.raises(InputError, match="only 0 and 1"):
        read_data_set(tmp_path)
    mask = read_data_set(tmp_path, parse_mapping("binary")).entries[0].read_labels().mask
    assert np.array_equal(mask, stripes([WALL, WINDOW]))


def test_red_green_and_blue_masks_are_not_taken_for_ecps(tmp_path):
    save(tmp_path / "a.jpg", PHOTO)
    save(tmp_path / "a.png", stripes([(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255)]))
    with pytest.raises(InputError, match="unknown value #0000ff"):
        first_row(tmp_path, 1)
