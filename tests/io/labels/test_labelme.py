import base64
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image

from muntin.classes import BACKGROUND, BALCONY, DOOR, PLANT, UNLABELLED, WALL, WINDOW
from muntin.errors import UsageError
from muntin.io.labels.check import check
from muntin.io.labels.drawn import polygons_of
from muntin.io.labels.mapping import parse_mapping
from muntin.io.labels.reading import read_data_set
from muntin.io.photos import read_photo
from muntin.raster import paint
from tests.labelled import box, save, write_labelme

WHOLE_WALL = box("wall", 0, 0, 60, 40)


def labels_of(folder, shapes, classes=None, **more):
    write_labelme(folder / "a.json", shapes, **more)
    return read_data_set(folder, parse_mapping(classes)).entries[0].read_labels()


def as_png(array):
    content = io.BytesIO()
    Image.fromarray(array).save(content, "PNG")
    return base64.b64encode(content.getvalue()).decode()


def test_every_kind_of_area_is_painted(tmp_path):
    ring = np.ones((5, 6), np.uint8)
    ring[2, 2:4] = 0
    shapes = [
        WHOLE_WALL,
        box("Window", 12, 22, 2, 2),
        {"label": "door", "points": [[30, 12], [30, 22]], "shape_type": "circle"},
        box("balcony", 50, 30, 55, 34, shape_type="mask", mask=as_png(ring)),
        {"label": "tree", "points": [[0, 30], [10, 30], [10, 40], [0, 40]]},
    ]
    mask = labels_of(tmp_path, shapes).mask
    assert (mask[2:22, 2:12] == WINDOW).all() and (mask == WINDOW).sum() == 200
    assert (mask == DOOR).sum() == pytest.approx(np.pi * 100, rel=0.02)
    assert np.array_equal(mask[30:35, 50:56] == BALCONY, ring)
    assert (mask == PLANT).sum() == 100


def test_shapes_without_area_are_reported(tmp_path):
    line = {"label": "window", "points": [[1, 1], [9, 9]], "shape_type": "polygon"}
    labels = labels_of(tmp_path, [WHOLE_WALL, line, line | {"shape_type": "line"}])
    assert (labels.mask == WALL).all()
    assert "a.json: shape 2 ('window', polygon of 2 points)" in labels.remarks[0]
    assert len(labels.remarks) == 2


def test_a_wall_listed_after_its_windows_does_not_bury_them(tmp_path):
    mask = labels_of(tmp_path, [box("window", 5, 5, 15, 25), WHOLE_WALL]).mask
    assert (mask == WINDOW).sum() == 200


def test_layers_keep_a_tree_behind_a_wall(tmp_path):
    mask = labels_of(tmp_path, [box("plant", 0, 0, 20, 40), box("wall", 10, 0, 60, 40)]).mask
    assert (mask[:, :10] == PLANT).all() and (mask[:, 10:] == WALL).all()


@pytest.mark.parametrize(
    ("label", "classes", "rest"),
    [("wall", None, UNLABELLED), ("wall", "paper", BACKGROUND), ("window", None, BACKGROUND)],
)
def test_what_no_shape_covers(tmp_path, label, classes, rest):
    assert labels_of(tmp_path, [box(label, 10, 10, 20, 20)], classes).mask[0, 0] == rest


def test_a_set_of_windows_alone_hides_the_other_classes(tmp_path):
    write_labelme(tmp_path / "a.json", [box("windows", 1, 1, 9, 9)])
    assert read_data_set(tmp_path).hides == {BACKGROUND: (PLANT, WALL, BALCONY), WINDOW: (DOOR,)}


def test_subclasses_come_from_labels_and_flags(tmp_path):
    shapes = [
        box("Glass_Door 2", 0, 0, 5, 5),
        box("fence", 10, 0, 15, 5),
        box("door", 20, 0, 25, 5, flags={"non-glass": True}),
    ]
    labels = labels_of(tmp_path, shapes, flags={"Glass Fence": True, "night": True})
    assert [(each.name, each.class_id) for each in labels.subclasses] == [
        ("glass door", DOOR),
        ("glass fence", BALCONY),
        ("non glass door", DOOR),
    ]


def test_an_unknown_label_is_named_and_can_be_mapped(tmp_path):
    write_labelme(tmp_path / "a.json", [box("windwo", 0, 0, 5, 5), box("Tür", 9, 0, 12, 5)])
    (problem,) = read_data_set(tmp_path).problems
    assert "a.json has the unknown label 'windwo', 'Tür'. Did you mean 'window'?" in problem.message
    (tmp_path / "names.toml").write_text('"TÜR" = "Door"\n"*" = "wall"', encoding="utf-8")
    mapping = parse_mapping(str(tmp_path / "names.toml"))
    mask = read_data_set(tmp_path, mapping).entries[0].read_labels().mask
    assert (mask[0, 0], mask[0, 10]) == (WALL, DOOR)


@pytest.mark.parametrize("text", ["fenster=windoe", "papers", "7=gate"])
def test_a_wrong_mapping_is_refused(text):
    with pytest.raises(UsageError):
        parse_mapping(text)


@pytest.mark.parametrize("named", ["..\\photos\\p.jpg", "C:\\Users\\me\\p.JPG", "../photos/p.jpg"])
def test_photos_are_found_from_another_computer(tmp_path, named):
    photo = save(tmp_path / "photos" / "p.jpg", np.zeros((40, 60, 3), np.uint8))
    write_labelme(tmp_path / "labels" / "a.json", [WHOLE_WALL], photo=False, imagePath=named)
    assert read_data_set(tmp_path).entries[0].photo.resolve() == photo


def test_a_missing_photo_lists_the_places_tried(tmp_path):
    write_labelme(tmp_path / "a.json", [WHOLE_WALL], photo=False, imagePath="old\\p.jpg")
    (problem,) = read_data_set(tmp_path).problems
    assert f"{tmp_path / 'old/p.jpg'} or {tmp_path / 'p.jpg'}" in problem.message


def test_a_photo_inside_the_file_is_used(tmp_path):
    pixels = np.full((40, 60, 3), (1, 2, 3), np.uint8)
    path = write_labelme(tmp_path / "a.json", [WHOLE_WALL], photo=False, imageData=as_png(pixels))
    assert np.array_equal(read_photo(read_data_set(path).entries[0].photo).pixels, pixels)


def test_real_files(data):
    path = data / "formats" / "labelme_embedded_image.json"
    facts = check(read_data_set(path, parse_mapping("*=wall"))).facts[path.stem]
    assert (facts.width, facts.height) == (1160, 1355) and facts.pixels[WINDOW] > 0
    (problem,) = read_data_set(data / "formats" / "not_labelme.json").problems
    assert problem.is_bad and "not_labelme.json is neither" in problem.message


@given(arrays(bool, (7, 9)))
def test_polygons_paint_their_region_exactly(region):
    painted = np.zeros((12, 12), np.uint8)
    for polygon in polygons_of(region, 2, 3):
        paint(painted, polygon, 1)
    assert np.array_equal(painted[3:10, 2:11], region) and painted.sum() == region.sum()


def test_an_exported_mask_does_not_stand_in_for_the_photo_inside(tmp_path):
    pixels = np.full((40, 60, 3), 99, np.uint8)
    save(tmp_path / "a.png", np.zeros((40, 60), np.uint8))
    write_labelme(tmp_path / "a.json", [WHOLE_WALL], photo=False, imageData=as_png(pixels))
    assert np.array_equal(read_photo(read_data_set(tmp_path).entries[0].photo).pixels, pixels)
