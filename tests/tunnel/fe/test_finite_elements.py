import json

import numpy as np
import pytest
import shapely
from PIL import Image

from benchmarks.tunnel_fe import REFERENCE, WINDOWS, benchmark_row, imposed, troughs_at
from examples.district.run import front
from muntin.io.results import write_result
from muntin.tunnel.fe import solver
from muntin.tunnel.fe.analysis import analyse_facade
from muntin.tunnel.fe.layout import Layout
from muntin.tunnel.fe.materials import Materials
from muntin.tunnel.fe.mesh import Mesh


@pytest.mark.parametrize("name", REFERENCE)
def test_the_elastic_benchmark(name):
    assert benchmark_row(name) == pytest.approx(REFERENCE[name], rel=0.05)


def test_eps99_converges_while_the_peak_grows():
    coarse, fine = (imposed(Layout(10, 8, WINDOWS), size, 1) for size in (0.125, 0.0625))
    assert fine.eps99 == pytest.approx(coarse.eps99, rel=0.05)
    assert fine.strain.max() > 1.2 * coarse.strain.max()


def test_even_settlement_and_tilt_strain_nothing():
    mesh = Mesh.of(Layout(10, 8), 0.5, 0.2)
    solution = solver.solve_on_springs(mesh, Materials(), 0.02 + 0.001 * mesh.xs, 0 * mesh.xs)
    assert solution.eps99 < 1e-9


def test_friction_limits_the_pull_of_stretching_ground():
    """Once all springs slide, each half of a low wall is pulled by mu times its weight."""
    materials = Materials(footing_modulus_gpa=3, footing_weight_kn_m3=20, vertical_spring_mn_m3=1e4)
    mesh = Mesh.of(Layout(60, 1.5), 0.25, 0.2)
    solution = solver.solve_on_springs(mesh, materials, 0 * mesh.xs, 0.01 * (mesh.xs - 30))
    quarter = solution.strain.reshape(mesh.solid.shape)[60].mean()
    assert quarter == pytest.approx(0.5 * 20e3 * 15.125 / 3e9, rel=0.03)


def test_a_stiff_wall_lifts_off_a_narrow_trough():
    mesh = Mesh.of(Layout(10, 8), 0.5, 0.2)
    dip = 0.2 * (np.abs(mesh.xs - 5) < 1.1)
    solution = solver.solve_on_springs(mesh, Materials(), dip, 0 * mesh.xs)
    assert solution.lifted_share == pytest.approx(0.25)


@pytest.mark.parametrize("size", [0.25, 0.0625])
def test_a_crack_uses_the_fracture_energy_whatever_the_element(size):
    materials, strain = Materials(), np.linspace(0, 0.002 / size, 10_000)
    stress = (1 - materials.damage(strain, np.array(size))) * 3e9 * strain
    assert stress.max() == pytest.approx(0.2e6, rel=0.01)
    assert np.trapezoid(stress, strain) * size == pytest.approx(30, rel=0.01)


def test_weaker_masonry_cracks_wider():
    def widest(strength):
        materials = Materials(tensile_strength_mpa=strength, fracture_energy_n_m=1000)
        layout, troughs = Layout.grid(20, 8, 0.24), troughs_at(-10, 20)
        found = analyse_facade(layout, troughs, materials=materials, damage=True, sizes_m=[0.5])
        return found.finest.crack_widths_m.max()

    assert 0 == widest(2) < widest(0.2) < widest(0.1)


def test_without_convergence_there_is_no_category(monkeypatch):
    layout, troughs = Layout.grid(20, 8, 0.24), troughs_at(-10, 20)
    one_mesh = analyse_facade(layout, troughs, sizes_m=[0.5]).to_dict()
    assert (one_mesh["converged"], one_mesh["category"], one_mesh["eps99"]) == (False, None, None)
    monkeypatch.setattr(solver, "MAX_ITERATIONS", 3)
    stuck = analyse_facade(layout, troughs, damage=True, sizes_m=[0.5, 0.25])
    assert stuck.category is None
    assert "no equilibrium" in stuck.problem


def test_a_vanishing_constant_is_refused():
    with pytest.raises(ValueError, match="tensile_strength_mpa"):
        Materials(tensile_strength_mpa=1e-300)


def test_layouts_keep_their_openings():
    assert Layout.grid(17, 11, 0.3).opening_ratio == pytest.approx(0.3)
    facade = front("a", 9, 6.4).main
    layout = Layout.of_facade(facade, 9, 7.4, ground_m=1)
    assert min(opening.bounds[1] for opening in layout.openings) == pytest.approx(1)
    mesh = Mesh.of(layout, 0.25, 0.2)
    assert 9 * 7.4 - mesh.areas.sum() == pytest.approx(facade.opening_ratio * 9 * 6.4)


def test_masonry_cut_loose_is_left_out():
    ring = shapely.box(2, 2, 6, 6) - shapely.box(3, 3, 5, 5)
    assert Mesh.of(Layout(10, 8, (ring,)), 0.5, 0.2).areas.sum() == pytest.approx(80 - 16)


def test_the_command_solves_and_plots_a_photographed_facade(tmp_path, muntin_command):
    tunnel = {"origin": [0, 0], "heading_deg": 0, "face": None, "z0": 18, "D": 8, "VL": 0.015}
    wall = {"start": [-4, 0], "end": [5, 0], "H": 4, "foundation_depth": 0.8}
    (tmp_path / "case.json").write_text(
        json.dumps({"tunnels": [tunnel | {"K": 0.5}], "wall": wall})
    )
    result = front("a", 9, 3.2)
    write_result(tmp_path / "a.json", result)
    options = ["--facade", tmp_path / "a.json", "--plot", tmp_path / "wall.png"]
    run = muntin_command("wall", tmp_path / "case.json", "--finite-elements", "elastic", *options)
    printed = json.loads(run.stdout)
    assert printed["f_alpha"] == pytest.approx(0.5 - 1.25 * (result.main.opening_ratio - 0.1))
    assert printed["finite_elements"]["category"] == 0
    assert 0 < printed["finite_elements"]["eps99"] < printed["eps_max"]
    assert len(Image.open(tmp_path / "wall.png").getcolors(10**6)) > 200
