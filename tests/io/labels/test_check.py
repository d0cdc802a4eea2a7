import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from muntin.errors import InputError
from muntin.io.labels import splits
from muntin.io.labels.check import CheckedSet, Facts, check
from muntin.io.labels.dataset import DataSet, Entry
from muntin.io.labels.files import grouped
from muntin.io.labels.reading import read_data_set
from muntin.io.labels.statistics import statistics_of
from tests.labelled import facade, photo_of, save, write_mask_set


def test_every_bad_file_is_named(tmp_path):
    write_mask_set(tmp_path, 7)
    (tmp_path / "images/house0.jpg").write_bytes(
        (tmp_path / "images/house0.jpg").read_bytes()[:700]
    )
    (tmp_path / "images/house1.jpg").unlink()
    save(tmp_path / "masks/house2.png", facade(2).T.copy())
    stray = photo_of(facade(3))
    stray[5, 5] = (1, 2, 3)
    save(tmp_path / "masks/house3.png", stray)
    (tmp_path / "masks/house4.png").unlink()
    checked = check(read_data_set(tmp_path))
    assert list(checked.facts) == ["house5", "house6"]
    bad = "\n".join(each.message for each in checked.data_set.problems if each.is_bad)
    assert "house0.jpg is damaged" in bad and "house1.png has no photo" in bad
    assert "house2.jpg is 128 × 96. One of them lies on its side" in bad
    assert "house3.png holds the unknown value #010203" in bad
    assert "house4" not in bad and any("house4" in p.message for p in checked.data_set.problems)


def test_labels_belong_to_the_upright_photo(tmp_path):
    save(tmp_path / "a.png", facade())
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(photo_of(facade()))).save(tmp_path / "a.jpg", exif=exif)
    assert not check(read_data_set(tmp_path)).data_set.problems


def test_copies_of_a_photo_share_a_group(tmp_path):
    write_mask_set(tmp_path, 3)
    shutil.copy(tmp_path / "images/house0.jpg", tmp_path / "images/house2.jpg")
    entries = check(read_data_set(tmp_path)).data_set.entries
    assert [entry.group for entry in entries] == ["house0", "house1", "house0"]


def test_statistics(tmp_path):
    statistics = statistics_of(check(read_data_set(write_mask_set(tmp_path, 4))))
    window, door = statistics.classes["window"], statistics.classes["door"]
    assert (window.pixels, window.elements, window.picture_share) == (12 * 28 * 24, 12, 1)
    assert (door.pictures, door.pixel_share) == (2, 2 * 32 * 24 / (4 * 96 * 128))
    assert statistics.per_picture["classes"].mean == 3.5
    assert statistics.per_picture["aspect_ratio"].median == 128 / 96


def made_up(names, has_door=lambda index: False):
    entries = grouped(Entry(name, "", Path(f"{name}.jpg"), None) for name in names)
    facts = {
        name: Facts(1, 1, (0, 0, 1, 1, int(has_door(index)), 0), (), {}, name, name)
        for index, name in enumerate(names)
    }
    return CheckedSet(DataSet("set", entries), facts)


def test_each_stratum_is_split_70_10_20():
    checked = made_up([f"{index:03}" for index in range(200)], lambda index: index % 10 == 0)
    split = splits.split_by_shares(checked, (70, 10, 20), seed=1)
    assert Counter(split.values()) == {"train": 140, "validation": 20, "test": 40}
    with_doors = Counter(part for (_, name), part in split.items() if name.endswith("0"))
    assert with_doors == {"train": 14, "validation": 2, "test": 4}
    assert split == splits.split_by_shares(checked, (70, 10, 20), seed=1)
    assert split != splits.split_by_shares(checked, (70, 10, 20), seed=2)


@given(st.lists(st.integers(1, 3), min_size=5, max_size=25), st.integers(2, 5), st.integers(0, 9))
def test_folds_test_each_picture_once_and_keep_crops_together(crops, folds, seed):
    names = [f"p{photo}_crop{crop}" for photo, count in enumerate(crops) for crop in range(count)]
    tested = []
    for fold in range(1, folds + 1):
        split = splits.split_by_fold(made_up(names), fold, folds, seed)
        assert len({(name.split("_")[0], part) for (_, name), part in split.items()}) == len(crops)
        tested += [name for (_, name), part in split.items() if part == "test"]
    assert sorted(tested) == sorted(names)


def test_split_files(tmp_path):
    checked, path = made_up(["=a", "b", "c"]), tmp_path / "split.csv"
    split = splits.split_by_shares(checked, (1, 1, 1), 0)
    splits.write_split(path, split)
    assert splits.read_split(path, [checked.data_set]) == split
    path.write_text("My split\nName;Part\n\nb.jpg;Val\n")
    assert splits.read_split(path, [checked.data_set]) == {("set", "b"): "validation"}
    path.write_text("name,part\ncaf\u00e9,Testing\n", "utf-8")
    assert [*splits.read_split(path, [made_up(["cafe\u0301"]).data_set]).values()] == ["test"]
    path.write_text("name,part\nb,train\nb,test\n")
    with pytest.raises(InputError, match="two parts"):
        splits.read_split(path, [checked.data_set])


def test_a_copied_crop_takes_its_sibling_crops_along(tmp_path):
    for name, seed in (("a", 0), ("b_crop1", 1), ("b_crop2", 0), ("c", 2)):
        save(tmp_path / f"{name}.jpg", photo_of(facade(seed)))
        save(tmp_path / f"{name}.png", facade(seed))
    entries = check(read_data_set(tmp_path)).data_set.entries
    assert [entry.group for entry in entries] == ["a", "a", "a", "c"]


def test_a_set_that_a_run_renamed_finds_its_own_rows(tmp_path):
    path, data_set = tmp_path / "split.csv", made_up(["a", "b"]).data_set
    path.write_text("data_set,name,part\nset,a,test\nset-2,a,train\nset-2,b,test\n")
    assert splits.read_split(path, [data_set]) == {("set", "a"): "train", ("set", "b"): "test"}
    with pytest.raises(InputError, match="both under 'set' and under 'set-2'"):
        splits.read_split(path, [made_up(["a"]).data_set])
