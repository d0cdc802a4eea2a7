import numpy as np
import pytest
from PIL import Image

from muntin.classes import COLOURS
from muntin.errors import InputError, UsageError
from muntin.io.masks import read_mask, write_mask
from muntin.io.schemes import parse_scheme

MASK = np.array([[0, 1, 2], [3, 4, 5]], np.uint8)
IRFS = [(0, 0, 0), (128, 0, 128), (128, 0, 0), (0, 128, 0), (128, 128, 0), (0, 0, 128)]


def with_palette(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


IMAGES = {
    "grey": Image.fromarray(MASK),
    "grey as RGB": Image.fromarray(MASK).convert("RGB"),
    "16-bit": Image.fromarray(MASK.astype(np.uint16)),
    "any palette": with_palette(MASK, [(9 * i, 7, 200) for i in range(6)]),
    "our palette, reordered": with_palette(5 - MASK, COLOURS[::-1]),
    "our colours": Image.fromarray(np.array(COLOURS, np.uint8)[MASK]),
    "IRFs' colours with alpha": Image.fromarray(np.array(IRFS, np.uint8)[MASK]).convert("RGBA"),
}


@pytest.mark.parametrize("name", IMAGES)
def test_one_mask_saved_in_many_ways(tmp_path, name):
    IMAGES[name].save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), MASK)


def test_ids_count_in_a_labelling_tools_usual_palette(tmp_path):
    voc = [(0, 0, 0), (128, 0, 0), (0, 128, 0), (128, 128, 0), (0, 0, 128), (128, 0, 128)]
    with_palette(MASK, voc).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), MASK)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i4", "i8", "f4"])
def test_npy(tmp_path, dtype):
    np.save(tmp_path / "a.npy", np.asfortranarray(MASK, dtype))
    assert np.array_equal(read_mask(tmp_path / "a.npy"), MASK)


@pytest.mark.parametrize("mode", ["1", "L", "RGB", "P"])
def test_black_and_white_is_wall_and_window(tmp_path, mode):
    Image.fromarray(MASK == 4).convert(mode).save(tmp_path / "a.png")
    assert read_mask(tmp_path / "a.png").tolist() == [[2, 2, 2], [2, 3, 2]]


def test_what_we_write_reads_back(tmp_path):
    for mask in (MASK, np.array([[0, 255], [3, 2]], np.uint8)):
        write_mask(tmp_path / "a.png", mask)
        assert np.array_equal(Image.open(tmp_path / "a.png"), mask)
        assert np.array_equal(read_mask(tmp_path / "a.png"), mask)


def test_an_unknown_value_is_named_and_a_scheme_reads_it(tmp_path):
    Image.fromarray(np.array([[2, 7, 12]], np.uint8)).save(tmp_path / "ids.png")
    Image.fromarray(np.array([[(255, 0, 0), (1, 2, 3)]], np.uint8)).save(tmp_path / "rgb.png")
    with pytest.raises(InputError, match="unknown value 7, 12"):
        read_mask(tmp_path / "ids.png")
    with pytest.raises(InputError, match="#010203"):
        read_mask(tmp_path / "rgb.png", parse_scheme("ecp"))
    assert read_mask(tmp_path / "ids.png", parse_scheme("CMP")).tolist() == [[2, 5, 3]]
    scheme = parse_scheme("#FF0000 = Door, wall=#010203")
    assert read_mask(tmp_path / "rgb.png", scheme).tolist() == [[4, 2]]


def test_a_misspelt_class_and_a_pickle_are_refused(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'window'"):
        parse_scheme("1=windw")
    np.save(tmp_path / "a.npy", np.array([[{}]], object))
    with pytest.raises(InputError, match=r"a\.npy"):
        read_mask(tmp_path / "a.npy")


@pytest.mark.parametrize("content", [b"PK\x03\x04", b"\x93NUMPY\x01\x00\x02\x00{\n", b""])
def test_a_damaged_array_file_is_named(tmp_path, content):
    (tmp_path / "a.npy").write_bytes(content)
    with pytest.raises(InputError, match=r"Cannot read a\.npy"):
        read_mask(tmp_path / "a.npy")


def test_a_value_may_not_have_two_classes(tmp_path):
    (twice := tmp_path / "a,b.json").write_text('{"1": "window", "1": "door"}')
    for text in ("1=window,door=1", str(twice)):
        with pytest.raises(ValueError, match=r"'1' (is given|has) two"):
            parse_scheme(text)
