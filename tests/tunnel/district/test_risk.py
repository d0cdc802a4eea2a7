import html
import json
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
from shapely import box

from examples.district import run as example
from muntin.errors import InputError, UsageError
from muntin.io.crs import WGS84, ground_crs, move_points, parse_crs, reproject
from muntin.io.results import read_result, write_result
from muntin.io.tables import write_table
from muntin.io.vectors import read_layer
from muntin.jobs.risk import assess_project
from muntin.jobs.rows import COLUMNS, row_of
from muntin.tunnel.wall import assess_wall
from tests.tunnel import oracle
from tests.tunnel.district.projects import (
    STRAIGHT,
    TUNNEL,
    assessed,
    read_rows,
    strains,
    write_project,
)

HOUSE = box(8, 0, 26, 6)
OSLO = ground_crs(shapely.Point(10.7, 60), WGS84)


def expected_strain(start=(8, 0), end=(26, 0), height=8, ratio=0.5, **options):
    wall = {"start": start, "end": end, "H": height, "foundation_depth": 1, "opening_ratio": ratio}
    return oracle.strain_while_driving(STRAIGHT, wall, **options)


def photo(folder, name, facade=(), **result):
    made = example.front("a", 18, 7)
    made = replace(made, facades=(replace(made.main, **dict(facade)),), **result)
    write_result(folder / "photos" / f"{name}.json", made)
    return made.main.opening_ratio


def test_a_house_has_the_strain_of_its_worst_wall(tmp_path):
    outlines = [HOUSE, box(8, 40, 26, 46).segmentize(0.7), box(8, 80, 26, 86), box(90, 0, 99, 9)]
    rows = assessed(tmp_path, outlines, {"structure": ["Brick ", "masonry", "FRAME", "masonry"]})
    expected = [expected_strain(), expected_strain(), expected_strain(m=12.5), 0]
    assert strains(rows) == pytest.approx(expected, rel=0.01)
    assert [row["category"] for row in rows] == ["3", "3", "2", "0"]
    assert (rows[0]["assumed"], rows[0]["rankin_class"]) == ("opening_ratio", "2")
    assert "beyond the reach" in rows[3]["reason"]


def test_touching_houses_keep_the_worse_of_alone_and_block(tmp_path):
    first, second = assessed(tmp_path, [box(8, 0, 17, 6), box(17, 0, 26, 6)])
    assert float(second["strain"]) == pytest.approx(expected_strain(), rel=0.01)
    assert (second["as_block"], second["category"], second["category_alone"]) == ("true", "3", "2")
    assert float(first["strain"]) >= 0.99 * expected_strain(end=(17, 0))


def test_missing_values_are_assumed_cautiously_and_marked(tmp_path):
    columns = dict.fromkeys(["eaves_height_m", "foundation_depth_m", "structure"])
    (row,) = assessed(tmp_path, [HOUSE], columns, assumed={"foundation_depth_m": 1})
    worst = max(expected_strain(height=eaves + 1) for eaves in (3, 6, 12, 24))
    assert strains([row]) == pytest.approx([worst], rel=0.01)
    assert row["assumed"] == "eaves_height foundation_depth structure opening_ratio"


def test_what_cannot_be_assessed_has_no_category(tmp_path, muntin_command):
    outlines = [box(2, 20 * row, 12, 20 * row + 9) for row in range(6)] + [None]
    columns = {
        "structure": ["piled", "timber", *["masonry"] * 5],
        "piled": ["no", "", "Yes", None, None, None, None],
        "foundation_depth_m": [1, 1, 1, 15, 1, 1, 1],
        "eaves_height_m": ["7", "7", "7", "7", "-3", "7,5", "7"],
    }
    run = muntin_command("risk", write_project(tmp_path, outlines, columns), "-o", tmp_path / "out")
    assert run.returncode == 1
    rows = read_rows(tmp_path / "out" / "risk.csv")
    assert rows.pop(5)["height_used_m"] == "8.5"
    causes = ["piles", "timber", "piles", "foundation_depth_m", "eaves_height_m", "outline"]
    for row, cause in zip(rows, causes, strict=True):
        assert (row["status"], row["category"], row["p_category_0"]) == ("not assessed", "", "")
        assert cause in row["reason"]
    assert (
        read_layer(tmp_path / "out" / "risk.gpkg", "buildings_a").values("category").count(None)
        == 6
    )
    assert read_rows(tmp_path / "out" / "risk_routes.csv")[0]["category_0"] == "0"


def test_a_district_with_nothing_to_assess_is_reported(tmp_path):
    (row,) = assessed(tmp_path, [HOUSE], {"structure": ["piled"]})
    assert row["status"] == "not assessed"
    (row,) = assessed(tmp_path, [box(300, 0, 310, 9)])
    assert row["category"] == "0"


def write_axis_in_degrees(folder):
    axis = move_points(np.array([[0.0, -200], [0, 300]]), OSLO, WGS84)
    (folder / "axis.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in axis))


@pytest.mark.parametrize("system", ["EPSG:4326", "EPSG:3857", "+proj=utm +zone=32 +units=us-ft"])
def test_distances_are_true_metres(tmp_path, system):
    write_axis_in_degrees(tmp_path)
    outline = reproject(HOUSE, OSLO, parse_crs(system))
    rows = assessed(tmp_path, [outline], system=parse_crs(system), crs="EPSG:4326")
    assert strains(rows) == pytest.approx([expected_strain()], rel=0.01)
    model = json.loads((tmp_path / "out" / "risk.city.json").read_text())
    assert model["metadata"]["referenceSystem"].endswith("/32632")


def test_heights_of_a_line_in_feet_are_not_taken_for_metres(tmp_path):
    (tmp_path / "axis.csv").write_text("x,y,Z\n1e6,2e5,60\n1e6,2.01e5,60\n")
    house = shapely.affinity.translate(HOUSE, 1e6, 2e5)
    with pytest.raises(InputError, match="unit of z is unclear"):
        assessed(tmp_path, [house], crs="EPSG:2263", tunnel={"depth_m": "z"})


@pytest.mark.parametrize("slip", ["", "wset", "west.", "<b>west</b>"])
def test_a_slip_in_a_selecting_cell_drops_no_point(tmp_path, slip):
    table = "x,y,bore\n0,-99,West\n9,0,{}\n0,99,west\n50,0,east\n50,9,east\n7,7,shaft\n"
    (tmp_path / "axis.csv").write_text(table.format(slip))
    with pytest.raises(InputError, match="line 3, column bore"):
        assessed(tmp_path, [HOUSE], tunnel={"select": {"bore": "west"}})
    (tmp_path / "axis.csv").write_text(table.format("west"))
    assess_project(tmp_path / "project.toml", tmp_path / "out")
    assert read_rows(tmp_path / "out" / "risk_routes.csv")[0]["tunnel_length_m"] == "199"


def test_chainages_that_all_but_coincide_do_no_harm(tmp_path):
    rows = assessed(tmp_path, [HOUSE], tunnel={"depth_m": [[0, 18], [1e-300, 18]]})
    assert strains(rows) == pytest.approx([expected_strain()], rel=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"crs": None}, "buildings.crs is missing"),
        (
            {"buildings": {"file": "town.gpkg", "eaves_height_column": "eaves_height"}},
            "Did you mean",
        ),
        ({"buildings": {"file": "town.gpkg", "id_column": "structure"}}, "id_column"),
        ({"assumed": {"opening_ratio": 30}}, "assumed.opening_ratio"),
        ({"openings": {"facades": "nowhere"}}, "openings.facades"),
        ({"openings": {"facades": "far.csv"}}, "give it as 'table'"),
        ({"tunnel": {"coordinates": ["y", "far"], "file": "far.csv"}}, "km from the nearest"),
    ],
)
def test_refusals_name_the_field_and_write_nothing(tmp_path, settings, message):
    (tmp_path / "far.csv").write_text("y,far\n0,9000\n0,9500\n")
    with pytest.raises(InputError, match=message):
        assessed(tmp_path, [HOUSE, box(0, 20, 9, 29)], **settings)
    assert not (tmp_path / "out").exists()


def test_inputs_are_never_overwritten(tmp_path):
    (tmp_path / "risk_routes.csv").write_text("x,y\n0,0\n0,99\n")
    project = write_project(tmp_path, [HOUSE], tunnel={"file": "risk_routes.csv"})
    with pytest.raises(UsageError, match="is an input"):
        assess_project(project, tmp_path)


def walls_by_azimuth(folder):
    walls = read_layer(folder / "out" / "risk.gpkg", "walls", kind="line")
    azimuths = [round(each) % 360 for each in walls.values("azimuth_deg")]
    return dict(zip(azimuths, walls.values("opening_ratio"), strict=True))


def test_photos_find_their_walls_by_id_or_by_line_of_sight(tmp_path):
    write_axis_in_degrees(tmp_path)
    ratio = photo(tmp_path, "south", {"azimuth_deg": 171})
    nameless = {"building_id": None, "azimuth_deg": None}
    place = tuple(move_points(np.array([[40.0, 3]]), OSLO, WGS84)[0, ::-1].tolist())
    photo(tmp_path, "east", nameless, latitude_longitude=place, bearing_deg=275)
    photo(tmp_path, "away", nameless, latitude_longitude=place, bearing_deg=90)
    photo(tmp_path, "stranger", {"building_id": "z"})
    outlines = [reproject(HOUSE, OSLO, WGS84)]
    settings = {"system": WGS84, "crs": "EPSG:4326", "openings": {"facades": "photos"}}
    summary = assess_project(write_project(tmp_path, outlines, **settings), tmp_path / "out")
    assert walls_by_azimuth(tmp_path) == {0: 0.5, 90: ratio, 180: ratio, 270: 0.5}
    assert [problem.split()[0] for problem in summary.problems] == ["away.json", "stranger.json"]


def test_a_table_gives_ratios_by_building_or_by_wall(tmp_path):
    table = tmp_path / "ratios.csv"
    table.write_text("Building ID;Azimuth (deg);Opening ratio\na;N;0,1\na;;0,2\n")
    (row,) = assessed(tmp_path, [HOUSE], openings={"table": table.name})
    assert walls_by_azimuth(tmp_path) == {0: 0.1, 90: 0.2, 180: 0.2, 270: 0.2}
    assert strains([row]) == pytest.approx([expected_strain(ratio=0.2)], rel=0.01)
    assert (row["assumed"], row["photo_value"]) == ("", "0")
    table.write_text("building_id,opening_ratio\na,20\n")
    with pytest.raises(InputError, match=r"line 2.*write 0\.2"):
        assessed(tmp_path, openings={"table": table.name})


def test_the_table_of_muntin_facade_counts_as_its_results_do(tmp_path):
    doubt = {"doubts": ("it is dark",)}
    ratio = photo(tmp_path, "south")
    photo(tmp_path, "north", {"azimuth_deg": 0, "ratio_margin": 0.1, **doubt})
    photo(tmp_path, "blank", {"azimuth_deg": 90, "elements": (), **doubt})
    photo(tmp_path, "somewhere", {"azimuth_deg": None})
    rows = [row_of(read_result(path)) for path in (tmp_path / "photos").iterdir()]
    write_table(tmp_path / "facades.csv", COLUMNS, rows)
    for openings in ({"facades": "photos"}, {"table": "facades.csv"}):
        project = write_project(tmp_path, [HOUSE], openings=openings)
        assert len(assess_project(project, tmp_path / "out").problems) == 2
        expected = {0: ratio + 0.1, 90: 0.5, 180: ratio, 270: 0.5}
        assert walls_by_azimuth(tmp_path) == pytest.approx(expected, abs=2e-4)


def test_probabilities_agree_with_sampling(tmp_path):
    near, _ = assessed(tmp_path, [HOUSE, box(35, 30, 45, 40)])
    random, reached = np.random.default_rng(0), []
    spread_k, spread_loss = np.sqrt(np.log1p(np.square([0.15, 0.3])))
    for _ in range(400):
        tunnel = STRAIGHT | {"K": 0.5 * random.lognormal(0, spread_k), "face": None}
        wall = {"start": (8, 0), "end": (26, 0), "H": 8, "foundation_depth": 1}
        strain = oracle.strain([tunnel], wall | {"opening_ratio": random.uniform(0.05, 0.5)})
        reached.append(strain * random.lognormal(0, spread_loss, 100))
    sampled = np.histogram(reached, [0, 0.0005, 0.00075, 0.0015, 0.003, 1])[0] / 40_000
    assert [float(near[f"p_category_{n}"]) for n in range(5)] == pytest.approx(sampled, abs=0.03)
    assert [row["building_id"] for row in read_rows(tmp_path / "out" / "risk_photos.csv")] == ["a"]


def test_without_uncertainty_the_category_is_certain(tmp_path):
    certain = {"volume_loss_cov": 0, "trough_width_cov": 0, "unknown_ratio_range": [0.5, 0.5]}
    (row,) = assessed(tmp_path, [HOUSE], uncertainty=certain)
    assert row[f"p_category_{row['category']}"] == "1"


def test_the_reports_cases_repeat_its_strains(tmp_path):
    (tmp_path / "other.csv").write_text("x,y\n20,300\n20,-200\n")
    outlines = [
        shapely.affinity.rotate(box(x, 3 * x, x + 12, 3 * x + 9), 9 * x) for x in range(-16, 30, 8)
    ]
    rows = assessed(tmp_path, outlines, tunnels=[TUNNEL, TUNNEL | {"file": "other.csv"}])
    page = (tmp_path / "out" / "risk.html").read_text()
    cases = [json.loads(html.unescape(text)) for text in re.findall("<code>(.*?)</code>", page)]
    at_risk = sorted((strain for strain in strains(rows) if strain >= 0.00075), reverse=True)
    assert len(at_risk) > 3
    assert [assess_wall(case).eps_max for case in cases] == pytest.approx(at_risk, rel=2e-3)


@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")
def test_the_report_opens_offline_and_keeps_names_as_text(tmp_path):
    assessed(tmp_path, [HOUSE], {"id": ["<img src=x>"]}, tunnel={"route": "</svg>=1"})
    report = tmp_path / "out" / "risk.html"
    assert "://" not in report.read_text()
    click = "<script>document.querySelector('.map a path').dispatchEvent(new MouseEvent('click', {bubbles: true}))</script>"  # noqa: E501
    report.write_text(report.read_text().replace("</body>", f"{click}</body>"))
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    options += [f"--user-data-dir={tmp_path / 'profile'}", "--virtual-time-budget=1000"]
    page = subprocess.run(
        ["chromium", *options, report.as_uri()], capture_output=True, text=True
    ).stdout
    assert '<details open="">' in page
    assert "<img" not in page
    assert "This is screening" in page


def test_the_example_compares_two_routes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["run.py", str(tmp_path)])
    runpy.run_path(example.__file__, run_name="__main__")
    single, twin = read_rows(tmp_path / "results" / "risk_routes.csv")
    assert 0 < int(single["at_risk"]) < int(twin["at_risk"])
    contours = read_layer(tmp_path / "results" / "risk.gpkg", "contours", kind="line")
    assert (contours.crs.to_epsg(), min(contours.values("settlement_mm"))) == (25832, 1)
