import csv

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from muntin.errors import InputError
from muntin.io.azimuths import azimuth_in
from muntin.io.tables import Row, read_table, stream_table, write_table


@pytest.mark.parametrize(
    "text",
    [
        "file,width_m\na.jpg,12.5\n",
        "\ufeffFile;Width (m)\r\n\r\na.jpg;12,5\r\n;\r\n",
        "Survey, north side\n\nwidth_m\tFILE\n 12.5\ta.jpg\n",
        'file, width_m,\n"a.jpg", "12,5",\n',
        "file,width_m\na.jpg,12.5 m\n",
        "Survey\rfile,width_m\ra.jpg,12.5\r",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    (row,) = read_table(tmp_path / "a.csv", ["file"])
    assert (row.text("file"), row.number("width_m")) == ("a.jpg", 12.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('file,width_m\na,"1,234"\n', "line 2, column width_m: '1,234' could be"),
        ("file,width_m\na,12,5\n", "more cells"),
        ("file,width_m\na,12 ft\n", "not a plain number"),
        ("file,width_m\na,12 mm\n", "not a plain number"),
        ("photo,width_m\na,1\n", "header"),
        ("file,width_m,Width m\na,1,2\n", "twice"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        [row.number("width_m") for row in read_table(tmp_path / "a.csv", ["file"])]


def test_text_never_becomes_a_formula(tmp_path):
    write_table(tmp_path / "a.csv", "abcd", [{"a": "=1+1", "b": -2.5, "c": None, "d": "@x"}])
    with (tmp_path / "a.csv").open() as file:
        assert list(csv.reader(file))[1] == ["'=1+1", "-2.5", "", "'@x"]
    assert read_table(tmp_path / "a.csv", "a")[0].text("a") == "=1+1"


@given(st.text("'\"=-+@ \t\r\n,;1.a") | st.text())
@example("'=a")
@example("a\rb\r\nc")
def test_any_text_is_read_back_as_it_was_written(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any text.csv"
    rows = [{"a": text, "b": "filled", "c": text}] * 2
    write_table(path, "abc", rows)
    assert [row.cells for row in stream_table(path, "abc", trim=False)] == rows


def test_a_direction_is_never_read_in_part():
    row = Row("a.csv", {"a": "South-East", "b": "west", "c": "S-Est"}, ",")
    assert (azimuth_in(row, "a"), azimuth_in(row, "b")) == (135, 270)
    with pytest.raises(InputError, match="S-Est"):
        azimuth_in(row, "c")
