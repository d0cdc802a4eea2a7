"""A folder holds one whole run, whatever happened to the runs before and beside it."""

import itertools
import os
import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pyogrio
import pytest
from shapely import box

from muntin.errors import OutputError
from muntin.io.vectors import read_layer
from muntin.jobs.risk import OUTPUTS, assess_project
from tests.tunnel.district.projects import assessed, read_rows, write_project

HOUSE = box(8, 0, 26, 6)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_leaves_nothing_of_the_last_but_the_users_layers(tmp_path):
    assessed(tmp_path, [HOUSE], tunnel={"route": "Old"})
    package = tmp_path / "out" / "risk.gpkg"
    pyogrio.raw.write(
        package,
        [HOUSE.wkb],
        [],
        [],
        layer="buildings_mine",
        geometry_type="Polygon",
        crs="EPSG:25832",
    )
    assessed(tmp_path, tunnel={"route": "New", "volume_loss": 1e-5}, output={"city_model": False})
    layers = {name for name, _ in pyogrio.list_layers(package)}
    assert layers == {"buildings_new", "tunnels", "buildings_mine"}
    assert not (tmp_path / "out" / "risk.city.json").exists()
    with closing(sqlite3.connect(package)) as database:
        assert "buildings_old" not in "".join(database.iterdump())


@pytest.mark.parametrize("share", [0, 0.4, 0.8])
def test_an_interrupted_run_leaves_the_last_one(tmp_path, share):
    def interrupt(*progress):
        if progress == ("Writing", share):
            raise KeyboardInterrupt

    assessed(tmp_path, [HOUSE])
    before = contents(tmp_path / "out")
    with pytest.raises(KeyboardInterrupt):
        assess_project(write_project(tmp_path, tunnel={"route": "B"}), tmp_path / "out", interrupt)
    assert contents(tmp_path / "out") == before


def test_a_kill_at_any_point_leaves_files_of_one_run_and_a_page_only_if_all(tmp_path, monkeypatch):
    out, moments = tmp_path / "out", []

    def watched(change):
        def call(*arguments, **options):
            change(*arguments, **options)
            moments.append({n: (out / n).read_bytes() for n in OUTPUTS if (out / n).exists()})

        return call

    assessed(tmp_path, [HOUSE])
    old = contents(out)
    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    assessed(tmp_path, tunnel={"route": "B"})
    new = contents(out)
    assert not old.items() & new.items()
    assert len([files for files, _ in itertools.groupby(moments)]) > len(OUTPUTS)
    for files in moments:
        assert files.items() <= old.items() or files.items() <= new.items()
        assert "risk.html" not in files or len(files) == len(OUTPUTS)


@pytest.mark.parametrize("room", [100, 3000, 50_000, 100_000])
def test_a_full_disk_leaves_the_last_run(tmp_path, room):
    assessed(tmp_path, [HOUSE])
    before, project = contents(tmp_path / "out"), write_project(tmp_path, tunnel={"route": "B"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OutputError, match="Cannot write"):
            assess_project(project, tmp_path / "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path / "out") == before


def test_runs_at_once_and_after_a_kill_are_not_mixed(tmp_path):
    out, projects = tmp_path / "out", []
    (out / ".draft-risk").mkdir(parents=True)
    (out / ".draft-risk" / "half.csv").touch()
    for name in "abc":
        (tmp_path / name).mkdir()
        projects.append(write_project(tmp_path / name, [HOUSE], tunnel={"route": name}))
    with ThreadPoolExecutor() as pool:
        list(pool.map(assess_project, projects, [out] * 3))
    assert set(contents(out)) == set(OUTPUTS)
    (route,) = read_layer(out / "risk.gpkg").values("route")
    assert {read_rows(table)[0]["route"] for table in out.glob("*.csv")} == {route}
    assert f"tunnel {route} category" in (out / "risk.city.json").read_text()


def test_names_are_no_formulas(tmp_path):
    assessed(tmp_path, [HOUSE], {"id": ["=1+1"]}, tunnel={"route": "@A"})
    for name in ("risk.csv", "risk_photos.csv"):
        (row,) = read_rows(tmp_path / "out" / name)
        assert (row["route"], row["building_id"]) == ("'@A", "'=1+1")
    assert read_layer(tmp_path / "out" / "risk.gpkg").values("building_id") == ["=1+1"]
