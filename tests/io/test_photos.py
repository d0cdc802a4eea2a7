import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from muntin.errors import InputError
from muntin.io.photos import open_image, read_photo, upright_size

UPRIGHT = np.zeros((60, 40, 3), np.uint8)
UPRIGHT[:30, :16], UPRIGHT[30:, 16:] = (220, 40, 40), (40, 40, 220)
# How the pixels are stored for each EXIF orientation, from the standard's table.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


def assert_upright(photo):
    assert (photo.width, photo.height) == (40, 60)
    assert np.abs(photo.pixels.astype(int) - UPRIGHT).mean() < 8


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_exif_orientation(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(STORED[orientation]).save(path := tmp_path / f"a.{suffix}", exif=exif)
    assert_upright(read_photo(path))
    with open_image(path) as image:
        assert upright_size(image) == (40, 60)
    reduced = read_photo(path, enough_pixels=100)
    assert (reduced.width, reduced.height, reduced.pixels.shape) == (40, 60, (15, 10, 3))


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("RGBA", "PNG"), ("P", "GIF"), ("RGB", "AVIF")]
)
def test_modes_under_a_false_name(tmp_path, mode, kind):
    Image.fromarray(UPRIGHT).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        tmp_path / "a.HEIC", kind
    )
    assert_upright(read_photo(tmp_path / "a.HEIC"))


def test_heic_under_a_false_name(tmp_path):
    # STORED[6] with its orientation. It is a file because our HEIF library only decodes.
    (tmp_path / "a.png").write_bytes(Path(__file__).with_name("sideways.heic").read_bytes())
    assert_upright(read_photo(tmp_path / "a.png"))


@pytest.mark.parametrize("white", [4095, 65535])
def test_sixteen_bits(tmp_path, white):
    grey = np.arange(256).reshape(16, 16)
    Image.fromarray((grey * white // 255).astype(np.uint16)).save(tmp_path / "a.png")
    assert np.array_equal(read_photo(tmp_path / "a.png").pixels[..., 1], grey)


def test_arrays_and_images():
    for source in (UPRIGHT, UPRIGHT / 255, UPRIGHT.astype(int), Image.fromarray(UPRIGHT)):
        assert_upright(read_photo(source))
    with pytest.raises(InputError, match="shape"):
        read_photo(UPRIGHT.transpose(2, 0, 1))


def test_position_and_lens(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "S", 2: (33.0, 30.0, 0.0), 3: "E", 4: (151.0, 15.0, 0.0)})
    exif.get_ifd(0x8769)[0xA405] = 36
    Image.new("RGB", (360, 240)).save(tmp_path / "a.jpg", exif=exif)
    photo = read_photo(tmp_path / "a.jpg")
    assert photo.latitude_longitude == (-33.5, 151.25)
    assert photo.focal_px == pytest.approx(360, rel=0.001)


def test_bad_files_are_named(tmp_path):
    Image.fromarray(UPRIGHT).save(tmp_path / "whole.png")
    whole = (tmp_path / "whole.png").read_bytes()
    for name, content in {"empty": b"", "text": b"hello", "cut": whole[:-40]}.items():
        (tmp_path / f"{name}.jpg").write_bytes(content)
        with pytest.raises(InputError, match=rf"{name}\.jpg"):
            read_photo(tmp_path / f"{name}.jpg")


def test_a_huge_picture_is_refused_before_it_is_decoded(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 30000 30000 255 ")
    with pytest.raises(InputError, match="megapixels"):
        read_photo(tmp_path / "a.pgm")


def test_a_damaged_colour_profile_does_not_cost_the_photo(tmp_path):
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(tmp_path / "a.jpg", icc_profile=b"x" * 200)
    assert read_photo(tmp_path / "a.jpg").pixels[0, 0].tolist() == pytest.approx([255, 0, 0], abs=3)


def exif_with(tag, kind, value):
    """Orientation 6, and one more tag of any TIFF type."""
    entries = struct.pack("<HHIIHHI4s", 0x0112, 3, 1, 6, tag, kind, len(value), value)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("odd", [(0x011A, 7, b"72"), (0x0128, 2, b"in"), (0x8825, 4, b"")])
def test_an_odd_tag_does_not_cost_the_photo(tmp_path, odd):
    Image.fromarray(STORED[6]).save(tmp_path / "a.jpg", exif=exif_with(*odd))
    assert_upright(read_photo(tmp_path / "a.jpg"))


def test_an_avif_without_its_picture_is_named(tmp_path):
    Image.fromarray(UPRIGHT).save(path := tmp_path / "a.avif")
    path.write_bytes(path.read_bytes().replace(b"av01", b"xxxx"))
    with pytest.raises(InputError, match=r"a\.avif is"):
        read_photo(path)
