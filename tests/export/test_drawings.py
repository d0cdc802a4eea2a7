import io
from dataclasses import replace

import ezdxf
import pytest
import shapely
import svgelements
from ezdxf.enums import TextEntityAlignment as Alignment
from pyogrio import raw

from muntin.export.formats import FORMATS
from tests.layouts import OVAL_M2, awkward, grid, result_of


def dxf(tmp_path, *facades, **more):
    path = tmp_path / "house.dxf"
    path.write_bytes(FORMATS["dxf"].to_bytes(result_of(*facades, **more)))
    return path


def lines_by_layer(path):
    """As GDAL reads them."""
    _, _, geometries, (layers,) = raw.read(path, columns=["Layer"], force_2d=True)
    return {name: shapely.from_wkb(geometries[layers == name]) for name in set(layers)}


def units_of(path):
    lines = [line.strip() for line in path.read_text().splitlines()]
    return int(lines[lines.index("$INSUNITS") + 2])


def test_dxf_is_in_metres_with_y_up_and_keeps_holes(tmp_path):
    path = dxf(tmp_path, awkward())
    layers = lines_by_layer(path)
    assert units_of(path) == 6
    assert {"WALL", "WINDOW", "DOOR", "BALCONY", "HIDDEN", "FLOORS", "AXES"} <= set(layers)
    assert layers["WALL"][0].bounds == (0, 0, 10, 6)
    assert layers["WINDOW"][0].bounds == pytest.approx((1, 4, 2.2, 5.5))
    assert layers["DOOR"][0].bounds == pytest.approx((1, 0, 2, 2))
    areas = [shapely.Polygon(shapely.get_coordinates(line)).area for line in layers["WINDOW"]]
    assert areas[1:5] == pytest.approx([4, 1, 1, OVAL_M2], rel=0.01)
    drawing = ezdxf.readfile(path)
    assert not drawing.audit().has_errors
    assert {text.text for text in drawing.query("MTEXT")} == {"10.00", "6.00"}


@pytest.mark.parametrize("facade", [awkward(metres_per_unit=None), awkward(plane="untrusted")])
def test_pixels_are_never_called_metres(tmp_path, facade):
    path = dxf(tmp_path, facade)
    assert units_of(path) == 0
    assert lines_by_layer(path)["WALL"][0].bounds == (0, 0, 1000, 600)
    assert b'mm"' not in FORMATS["svg"].to_bytes(result_of(facade))


def test_dxf_draws_each_facade_at_its_own_scale(tmp_path):
    side = grid(2, 2, id="f2", metres_per_unit=0.02)
    path = dxf(tmp_path, awkward(), side, replace(side, id="f3", metres_per_unit=None))
    first, second = lines_by_layer(path)["WALL"]
    assert second.length == pytest.approx(44)
    assert not first.intersects(second)


def test_ezdxf_reads_each_entity_with_its_facts_and_a_handle_of_its_own(tmp_path):
    drawing = ezdxf.readfile(dxf(tmp_path, awkward()))
    space = drawing.modelspace()
    (oval,) = space.query("ELLIPSE")
    assert (oval.dxf.center, oval.dxf.major_axis, oval.dxf.ratio) == ((8.5, 5), (0.5, 0), 0.6)
    (dashed,) = space.query("LWPOLYLINE[linetype=='DASHED']")
    assert [tag.value for tag in dashed.get_xdata("MUNTIN")] == ["guessed", "inferred"]
    assert space.query("TEXT")[0].get_placement()[:2] == (Alignment.MIDDLE_CENTER, (1.6, 4.75))
    handles = {int(entity.dxf.handle, 16) for entity in space}
    assert len(handles) == len(space)
    assert max(handles) < int(drawing.header["$HANDSEED"], 16)


def test_a_file_name_cannot_break_a_dxf(tmp_path):
    path = dxf(tmp_path, grid(1, 1), file="a\n0\nEOF\n%%d é\udcff.jpg")
    assert ezdxf.readfile(path).query("TEXT")[-1].dxf.text.startswith("a 0 EOF % %d é")


@pytest.mark.parametrize("file", ["m^2 Süd 北^J.jpg", "^a" * 120])
def test_a_caret_in_a_dxf_is_no_control_code(tmp_path, file):
    caption = ezdxf.readfile(dxf(tmp_path, grid(1, 1), file=file)).query("TEXT")[-1]
    assert caption.plain_text().startswith(file[:100])
    assert len(caption.dxf.text) <= 255


def test_svg_prints_at_one_to_a_hundred():
    content = FORMATS["svg"].to_bytes(result_of(awkward(), file="<b>&.jpg"))
    drawing = svgelements.SVG.parse(io.BytesIO(content), ppi=25.4)
    assert drawing.get_element_by_id("high").bbox() == pytest.approx((10, 5, 22, 20), rel=1e-4)
    assert len(list(drawing.get_element_by_id("ring").as_subpaths())) == 2
