"""Stored results. The fixture stands for users' files of format 1: never write it anew."""

import json
from dataclasses import fields, replace
from pathlib import Path

import pytest

from muntin.errors import InputError
from muntin.export.formats import FORMATS
from muntin.io.results import from_document, read_result, read_results, to_document

STORED = Path(__file__).with_name("result-format-1.json")


def within(old, new):
    """``new`` without the keys that ``old`` lacks, which later releases may add."""
    if isinstance(old, dict):
        return {key: within(value, new[key]) for key, value in old.items() if key != "measures"}
    return [within(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


def test_format_1_opens_whole():
    stored, result = json.loads(STORED.read_text()), read_result(STORED)
    assert within(stored, to_document(result)) == within(stored, stored)
    for record in (result, result.main, result.main.elements[1]):
        unfilled = {
            each.name for each in fields(record) if getattr(record, each.name) == each.default
        }
        assert unfilled <= {"format", "format_version", "id"}
    windows_m2 = 1.2 * 1.5 + (4 - 1) + 0.5
    assert (result.main.area_m2, result.main.window_to_wall_ratio) == pytest.approx(
        (60, windows_m2 / 60)
    )


@pytest.mark.parametrize("name", FORMATS)
def test_it_exports_also_with_text_that_is_no_unicode(name):
    result = read_result(STORED)
    odd = replace(result, facades=(replace(result.main, building_id="Stra\udcdfe"),))
    assert FORMATS[name].to_bytes(odd)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"homography": [[1, 0, 0]] * 3}, "cannot be inverted"),
        ({"outline": [[0, 0], [1e300, 0], [0, 1]]}, "beyond"),
        ({"outline": [[0, 0], [float("nan"), 0], [0, 1]]}, "finite"),
        ({"metres_per_unit": 1e300}, "beyond"),
        ({"ratio_margin": -1}, "below 0"),
        ({"metres_per_unit": 1e6}, "scale is wrong"),
        ({"elements": json.loads(STORED.read_text())["facades"][0]["elements"] * 2}, "one id"),
    ],
)
def test_what_another_program_got_wrong_is_named(change, cause):
    document = json.loads(STORED.read_text())
    document["facades"][0] |= change
    with pytest.raises(InputError, match=cause):
        FORMATS["gbxml"].to_bytes(from_document(document, "a.json"))


@pytest.mark.parametrize("width", [0, 10**400], ids=["none", "huge"])
def test_a_size_that_no_photo_has_is_refused(width):
    with pytest.raises(InputError, match="width and height"):
        from_document(json.loads(STORED.read_text()) | {"width": width}, "a.json")


def test_a_newer_format_is_refused():
    with pytest.raises(InputError, match="newer Muntin"):
        from_document({"format": "muntin-result", "format_version": 2}, "a.json")


def test_copies_in_hidden_folders_are_passed_over(tmp_path):
    for path in (tmp_path / "a.json", tmp_path / ".ipynb_checkpoints/a.json"):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(STORED.read_bytes())
    assert [path for path, _ in read_results([tmp_path, tmp_path])] == [tmp_path / "a.json"]
