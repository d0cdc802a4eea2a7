import cmath
import itertools
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from muntin.errors import InputError
from muntin.tunnel.beam import beam_strains, category_of, stiffness_factor
from muntin.tunnel.case import Tunnel, Wall
from muntin.tunnel.ground import Trough
from muntin.tunnel.wall import assess_wall
from tests.tunnel import oracle

TUNNEL = {"origin": (0, 0), "heading_deg": 0, "face": None, "z0": 18, "D": 8, "VL": 0.015, "K": 0.5}
WALL = {"start": (-25, 0), "end": (6.5, 0), "H": 5.6, "foundation_depth": 0, "opening_ratio": 0}


def case(tunnel=(), wall=(), **options):
    return {"tunnels": [TUNNEL | dict(tunnel)], "wall": WALL | dict(wall), "options": options}


@st.composite
def cases(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    tunnels = [
        {
            "origin": random.uniform(-15, 15, 2).tolist(),
            "heading_deg": random.uniform(0, 360),
            "face": random.uniform(-10, 10) if random.random() < 0.5 else None,
            "z0": random.uniform(12, 30),
            "D": random.uniform(4, 10),
            "VL": random.uniform(0.002, 0.03),
            "K": random.uniform(0.3, 0.6),
        }
        for _ in range(random.integers(1, 3))
    ]
    start, end = random.uniform(-20, 20, (2, 2)).tolist()
    sizes = {"H": random.uniform(3, 20), "foundation_depth": random.uniform(0, 3)}
    wall = {"start": start, "end": end, **sizes, "opening_ratio": random.uniform(0, 0.5)}
    return {"tunnels": tunnels, "wall": wall}


def assert_matches(found, expected):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_matches(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-12)
    else:
        assert (found, type(found)) == (expected, type(expected))


def test_the_command_prints_the_reference_cases(data, tmp_path, muntin_command):
    file = data.parent / "tunnelling-cases.json"
    if not file.exists():
        pytest.skip(f"no {file}")
    for reference in json.loads(file.read_text())["cases"]:
        (tmp_path / "case.json").write_text(json.dumps(reference["input"]))
        printed = muntin_command("wall", tmp_path / "case.json").stdout
        assert_matches(json.loads(printed), reference["expected"])


@pytest.mark.parametrize(
    ("length", "ratio", "eps_h", "published"),
    [
        (16, -3.04653e-4, 5.448e-4, (5.060, 2.302, 10.508, 6.130)),
        (15.5, 6.52738e-4, -11.829e-4, (10.055, 2.361, -1.774, 3.903)),
    ],
)
def test_strains_of_jones_example_13_2(length, ratio, eps_h, published):
    strains = beam_strains(ratio * length, length, 5.6, eps_h, 2.6, 1.2, 1, 1)
    assert np.multiply(strains, 1e4) == pytest.approx(published, abs=0.0015)


def test_segments_of_jones_example_13_2():
    hogging, sagging = assess_wall(case(shear_coefficient=1.2, cutoff_i=None)).segments
    assert (hogging.mode, sagging.mode) == ("hogging", "sagging")
    assert pytest.approx([16, 15.5]) == [hogging.L, sagging.L]
    ratios = hogging.delta_over_L, sagging.delta_over_L
    assert ratios == pytest.approx((3.04653e-4, 6.52738e-4), rel=2e-3)


def test_pecks_trough_has_its_known_area_slope_and_tension():
    trough = Trough.under(Wall(**WALL | {"start": (0, 0)}), Tunnel(**TUNNEL))
    area = sum(trough.at(s).w for s in range(-80, 81))
    assert area == pytest.approx(0.015 * math.pi * 16)
    assert -trough.at(9).slope == pytest.approx(0.6065 * trough.s_max / 9, rel=1e-4)
    tension = (trough.at(9 * 3**0.5 + 0.01).u - trough.at(9 * 3**0.5 - 0.01).u) / 0.02
    assert tension == pytest.approx(0.446 * trough.s_max / 18, rel=1e-3)
    assert trough.with_face(0).at(0).w == pytest.approx(trough.s_max / 2)


def test_tables():
    limits = (0.000499, 0.0005, 0.00075, 0.0015, 0.00299, 0.003)
    assert [category_of(strain) for strain in limits] == [0, 1, 2, 3, 3, 4]
    factors = [stiffness_factor(ratio) for ratio in (0, 0.1, 0.23, 0.5, 0.9)]
    assert factors == pytest.approx([1, 0.5, 0.3375, 0.125, 0.125])


@given(cases(), st.sampled_from(["none", "inertia", "envelope"]), st.booleans())
def test_it_agrees_with_the_oracle(given_case, model, signed):
    options = {"opening_model": model, "compression": "signed" if signed else "ignore"}
    expected = oracle.strain(*given_case.values(), model=model, signed=signed)
    found = assess_wall(given_case | {"options": options}).eps_max
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-8)


@given(cases(), st.floats(0, 360))
def test_invariants(given_case, turn_deg):
    tunnels, wall = given_case.values()

    def strain(tunnels=tunnels, **changes):
        return assess_wall({"tunnels": tunnels, "wall": wall | changes}).eps_max

    def moved(point):
        there = complex(*point) * cmath.rect(1, -math.radians(turn_deg)) + complex(4e5, 5e6)
        return there.real, there.imag

    same = pytest.approx(strain(), rel=1e-6, abs=1e-12)
    assert strain(start=wall["end"], end=wall["start"]) == same
    turned = [
        t | {"origin": moved(t["origin"]), "heading_deg": t["heading_deg"] + turn_deg}
        for t in tunnels
    ]
    assert strain(turned, start=moved(wall["start"]), end=moved(wall["end"])) == same
    assert strain([t | {"VL": 2 * t["VL"]} for t in tunnels]) / 2 == same
    assert strain(opening_ratio=wall["opening_ratio"] + 0.1) >= strain()


def test_a_parallel_wall_is_bent_only_while_the_face_passes():
    wall = {"start": (2, 0), "end": (2, 20)}
    assert [each.mode for each in assess_wall(case(wall=wall)).segments] == ["flat"]
    worst = assess_wall(case({"face": "worst"}, wall))
    assert worst.eps_max == pytest.approx(
        oracle.strain_while_driving(TUNNEL, WALL | wall), rel=1e-4
    )
    assert worst.category == 1


def test_open_faces_take_the_worst_of_every_order_of_the_drives():
    wall = WALL | {"start": (2, 0), "end": (2, 20)}
    tunnels = [TUNNEL | {"origin": (x, 0), "z0": z0} for x, z0 in ((0, 18), (14, 22), (-9, 26))]
    worst = 0
    for driven in tunnels:
        i = driven["K"] * driven["z0"]
        faces = np.linspace(-3 * i, 20 + 3 * i, math.ceil((20 + 6 * i) / (i / 4)) + 1)
        first, second = (each for each in tunnels if each is not driven)
        for built, face in itertools.product([[], [first], [second], [first, second]], faces):
            stage = {"tunnels": [driven | {"face": float(face)}, *built], "wall": wall}
            worst = max(worst, assess_wall(stage).eps_max)
    found = assess_wall({"tunnels": [each | {"face": "worst"} for each in tunnels], "wall": wall})
    assert found.eps_max == pytest.approx(worst, rel=1e-9)


def test_a_wall_beyond_the_cutoff_has_no_segments():
    beyond = assess_wall(case(wall={"start": (30, 0), "end": (40, 0)}, cutoff_i=2.5))
    assert (beyond.segments, beyond.category, beyond.stage1_negligible) == ((), 0, True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (case({"VL": 1.5}), r"tunnels.0.VL.*for 1.5 % write 0.015"),
        (case(wall={"opening_ratio": 23}), r"wall.opening_ratio.*write 0.23"),
        (case(wall={"foundation_depth": 14}), r"wall.foundation_depth.*crown"),
        (case(wall={"end": (-25, 0)}), "same point"),
        (case(wall={"end": (6500, 0)}), "in metres"),
        (case(cutof_i=2.5), "Did you mean 'cutoff_i'"),
        (case({"z0": math.nan}), "tunnels.0.z0"),
        (case() | {"tunnels": [TUNNEL | {"face": "worst"}] * 5}, "all but 4 tunnels a face"),
        (case(wall={"end": (0, 1500)}) | {"tunnels": [TUNNEL | {"face": "worst"}] * 4}, "too long"),
        ([], "valid dictionary"),
    ],
)
def test_refusals_name_the_field(wrong, message):
    with pytest.raises(InputError, match=message):
        assess_wall(wrong)


def test_the_command_marks_what_it_assumed_and_loads_nothing_heavy(tmp_path):
    sparse = case()
    del sparse["tunnels"][0]["face"], sparse["wall"]["opening_ratio"]
    (tmp_path / "case.json").write_text(json.dumps(sparse))
    command = [sys.executable, "-X", "importtime", "-m", "muntin", "wall", tmp_path / "case.json"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(run.stdout)["f_alpha"] == 0.125
    assert "Assumed: opening_ratio 0.5" in run.stderr
    assert "Worst stage" in run.stderr
    assert " numpy" not in run.stderr
