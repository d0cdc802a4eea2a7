import json
import shutil

import numpy as np
import pytest
from PIL import Image

from muntin.classes import BACKGROUND, BALCONY, DOOR, PLANT, UNLABELLED, WALL, WINDOW
from muntin.errors import InputError, UsageError
from muntin.io.labels.reading import read_data_set, read_data_sets
from muntin.io.masks import read_mask
from muntin.io.schemes import parse_scheme
from tests.labelled import PHOTO, facade, first_row, photo_of, save, stripes, write_mask_set


def write_coco(folder, annotations, names=("facade", "window", "door")):
    save(folder / "a_scaled_0.jpg", PHOTO)
    content = {
        "images": [{"id": 7, "file_name": "a_scaled_0.jpg", "width": 16, "height": 16}],
        "categories": [{"id": index, "name": name} for index, name in enumerate(names)],
        "annotations": [{"image_id": 7, **each} for each in annotations],
    }
    (folder / "labels.json").write_text(json.dumps(content))
    return folder


def test_coco_polygons_runs_and_boxes(tmp_path):
    # Runs of 35, 3, 13, 2, 203; packed, the last two are 2 - 3 and 203 - 13.
    annotations = [
        {"category_id": 1, "segmentation": {"size": [16, 16], "counts": "S13=On5"}},
        {"category_id": 2, "segmentation": {"size": [16, 16], "counts": [250, 6]}},
        {"category_id": 2, "segmentation": [], "bbox": [8, 0, 2, 3]},
        {"category_id": 0, "segmentation": [[0, 0, 12, 0, 12, 16, 0, 16]]},
    ]
    expected = np.full((16, 16), UNLABELLED)
    expected[:, :12] = WALL
    expected[3:6, 2] = expected[3:5, 3] = WINDOW
    expected[10:, 15] = expected[:3, 8:10] = DOOR
    data_set = read_data_set(write_coco(tmp_path, annotations))
    assert np.array_equal(data_set.entries[0].read_labels().mask, expected)
    assert data_set.hides == {WALL: (PLANT, BALCONY)}


@pytest.mark.parametrize(("other", "fence"), [("window", BALCONY), ("balcony-fence", BACKGROUND)])
def test_a_fence_is_a_balcony_unless_the_set_has_those(tmp_path, other, fence):
    write_coco(tmp_path, [{"category_id": 0, "bbox": [0, 0, 4, 4]}], ("fence", other))
    assert first_row(tmp_path, 1) == [fence]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ({"category_id": 9}, "category 9"),
        ({"category_id": 1, "segmentation": [[0, 0, 1]]}, "odd number"),
        ({"category_id": 1, "segmentation": {"size": [16, 16], "counts": [10**12]}}, "run-length"),
    ],
)
def test_bad_coco_is_named(tmp_path, annotation, message):
    with pytest.raises(InputError, match=f"labels.json.*{message}"):
        first_row(write_coco(tmp_path, [annotation]), 1)


def test_cmp_under_both_mappings_with_its_boxes(tmp_path):
    save(tmp_path / "cmp_b0001.jpg", PHOTO)
    save(tmp_path / "cmp_b0001.png", stripes(range(1, 13)))
    points = "<x>0.25</x><x>0.5</x><y>0</y><y>1</y>"
    xml = f"<object><points>{points}</points><label>3</label></object>"
    (tmp_path / "cmp_b0001.xml").write_text(xml)
    assert first_row(tmp_path, 12) == [255, 2, 3, 4, 2, 2, 5, 3, 2, 2, 2, 3]
    assert first_row(tmp_path, 12, "paper") == [0, 2, 3, 4, 2, 3, 5, 3, 2, 2, 2, 3]
    assert first_row(tmp_path, 12, "shop=door")[11] == DOOR
    (outline,) = read_data_set(tmp_path).entries[0].read_labels().outlines
    assert outline.points.tolist() == [[0, 4], [16, 4], [16, 8], [0, 8]]
    (tmp_path / "cmp_b0001.xml").write_text(xml.replace("0.25", "NaN"))
    with pytest.raises(InputError, match="no number"):
        first_row(tmp_path, 12)


def test_ecp_is_known_by_its_colours(tmp_path):
    colours = [(255, 255, 0), (255, 0, 0), (128, 0, 255), (0, 255, 0), (0, 0, 255), (0, 0, 0)]
    save(tmp_path / "images" / "paris.jpg", PHOTO)
    save(tmp_path / "masks" / "paris_mask.png", stripes(colours))
    assert first_row(tmp_path, 6) == [WALL, WINDOW, BALCONY, UNLABELLED, BACKGROUND, UNLABELLED]
    assert first_row(tmp_path, 6, "paper") == [WALL, WINDOW, BALCONY, WINDOW, WALL, WALL]


def test_graz50_uses_the_published_labels(tmp_path):
    colours = [(255, 255, 0), (255, 0, 0), (255, 128, 0), (128, 255, 255)]
    save(tmp_path / "images" / "facade_0.png", PHOTO)
    save(tmp_path / "labels_used" / "facade_0.png", stripes(colours))
    save(tmp_path / "labels_full" / "facade_0.png", stripes([(0, 255, 0)]))
    assert first_row(tmp_path, 4) == [WALL, WINDOW, DOOR, BACKGROUND]
    assert read_data_set(tmp_path).hides == {WALL: (PLANT, BALCONY)}


def test_etrims_uses_its_eight_classes(tmp_path):
    for edition in ("04_etrims-ds", "08_etrims-ds"):
        save(tmp_path / "images" / edition / "basel.jpg", PHOTO)
        save(tmp_path / "annotations" / edition / "basel.png", stripes(range(9)))
        save(tmp_path / "annotations-object" / edition / "basel.png", stripes(range(16)))
    assert len(read_data_set(tmp_path).entries) == 1
    assert first_row(tmp_path, 9) == [255, WALL, 0, DOOR, 0, 0, 0, PLANT, WINDOW]


@pytest.mark.parametrize("year", [2016, 2021])
def test_ade20k_takes_windows_from_buildings_only(tmp_path, year):
    building, car, sky, window = (10, 56, 20), (10, 145, 90), (90, 116, 200), (110, 239, 60)
    save(tmp_path / "a.jpg", PHOTO)
    save(tmp_path / "a_seg.png", stripes([building, building, car, sky, (0, 0, 0)]))
    save(tmp_path / "a_parts_1.png", stripes([(0, 0, 0), window, window, (0, 0, 0)]))
    if year == 2021:
        names = {312: "building, edifice", 401: "car, auto", 2420: "sky", 3055: "window"}
        objects = [{"name": name, "name_ndx": index} for index, name in names.items()]
        text = json.dumps({"annotation": {"object": objects, "scene": "café"}}, ensure_ascii=False)
        (tmp_path / "a.json").write_text(text, "latin-1")
    else:
        rows = [(1, 0, "building, edifice"), (2, 0, "car"), (3, 0, "sky"), (1, 1, "window")]
        lines = [f'{number:03} # {level} # 0 # {name} # x # ""' for number, level, name in rows]
        (tmp_path / "a_atr.txt").write_text("\n".join(lines))
    assert first_row(tmp_path, 5) == [WALL, WINDOW, BACKGROUND, BACKGROUND, UNLABELLED]


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("a.jpg", "a.png"),
        ("a.png", "a_mask.png"),
        ("Images/north/A.JPG", "Labels/north/a.png"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
    ],
)
def test_layouts_of_mask_folders(tmp_path, photo, mask):
    save(tmp_path / photo, photo_of(facade()))
    save(tmp_path / mask, facade())
    (entry,) = read_data_set(tmp_path).entries
    assert entry.photo == tmp_path / photo
    assert np.array_equal(entry.read_labels().mask, facade())


def test_encodings_give_the_same_classes(tmp_path):
    mask = facade()
    irfs = np.array([(0, 0, 0), (128, 0, 128), (128, 0, 0), (0, 128, 0), (128, 128, 0)], np.uint8)
    for index, coded in enumerate([mask, mask.astype(np.uint16), photo_of(mask), irfs[mask]]):
        save(tmp_path / "images" / f"{index}.jpg", photo_of(mask))
        save(tmp_path / "masks" / f"{index}.png", coded)
    masks = [entry.read_labels().mask for entry in read_data_set(tmp_path).entries]
    assert len(masks) == 4 and all(np.array_equal(each, mask) for each in masks)


def test_labelmes_export_is_read_by_its_list_of_names(tmp_path):
    save(tmp_path / "JPEGImages" / "a.jpg", PHOTO)
    image = Image.fromarray(stripes([0, 1, 2]))
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])  # They look like IRFs' wall and window.
    (tmp_path / "SegmentationClass").mkdir()
    image.save(tmp_path / "SegmentationClass" / "a.png")
    (tmp_path / "class_names.txt").write_text("_background_\nwindow\nwall\n")
    assert first_row(tmp_path, 3) == [BACKGROUND, WINDOW, WALL]


def test_own_values(tmp_path):
    save(tmp_path / "a.jpg", PHOTO)
    save(tmp_path / "a.png", stripes([10, 20]))
    assert first_row(tmp_path, 2, "10=wall; 20=Door") == [WALL, DOOR]


def test_folders_that_are_no_data_set(tmp_path):
    save(tmp_path / "photos" / "a.jpg", PHOTO)
    with pytest.raises(InputError, match="Found no labels"):
        read_data_set(tmp_path / "photos")
    write_mask_set(tmp_path / "city" / "train", 1)
    shutil.copytree(tmp_path / "city" / "train", tmp_path / "city" / "test")
    with pytest.raises(UsageError, match="never trained on"):
        read_data_set(tmp_path / "city")
    sets = read_data_sets([tmp_path / "city" / "train", tmp_path / "city" / "test"])
    assert [each.name for each in sets] == ["city", "city-2"]


@pytest.mark.parametrize(
    ("folder", "name", "pictures", "photos", "hides"),
    [
        ("cmp/train", "cmp", 404, 404, {WALL: (PLANT,)}),
        ("street/train", "street", 384, 266, {WINDOW: (DOOR,)}),
        ("ecp", "ecp", 104, 104, {WALL: (PLANT,)}),
    ],
)
def test_real_sets(data, folder, name, pictures, photos, hides):
    data_set = read_data_set(data / "facade" / folder)
    assert (data_set.name, len(data_set.entries), data_set.hides) == (name, pictures, hides)
    assert len({entry.group for entry in data_set.entries}) == photos
    if name != "street":
        entry = data_set.entries[0]
        assert np.array_equal(entry.read_labels().mask, read_mask(entry.source, parse_scheme(name)))


def test_a_mask_never_gets_the_photo_of_a_namesake(tmp_path):
    save(tmp_path / "images/a/1.jpg", PHOTO)
    for street in "ab":
        save(tmp_path / f"masks/{street}/1.png", stripes([WALL, WINDOW]))
    data_set = read_data_set(tmp_path)
    assert [entry.name for entry in data_set.entries] == ["a/1"]
    assert "has no photo" in data_set.problems[0].message
