"""Screen a district for tunnel damage."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from muntin.cores import usable_cores
from muntin.errors import InputError, OutputError, UsageError
from muntin.io.atomic import write_atomically
from muntin.io.folders import held, require_folder
from muntin.io.tables import write_table
from muntin.io.vectors import check_output, drafted_layers
from muntin.progress import Report, silent
from muntin.tunnel.district.assessment import assess_route
from muntin.tunnel.district.enrichment import write_city_model
from muntin.tunnel.district.layers import LAYER_NAMES, map_layers
from muntin.tunnel.district.load_routes import load_routes
from muntin.tunnel.district.openings import load_openings
from muntin.tunnel.district.project import read_project
from muntin.tunnel.district.report import report_html
from muntin.tunnel.district.results import RouteResults
from muntin.tunnel.district.route import Route
from muntin.tunnel.district.stock import PILED, Stock, load_stock
from muntin.tunnel.district.tables import PHOTO_COLUMNS

PAGE, PACKAGE, CITY = "risk.html", "risk.gpkg", "risk.city.json"
BUILDINGS, ROUTES, PHOTOS = "risk.csv", "risk_routes.csv", "risk_photos.csv"
OUTPUTS = (PAGE, PACKAGE, BUILDINGS, ROUTES, PHOTOS, CITY)
FARTHEST_M = 1000.0
"""A tunnel with no building this near is taken to be in the wrong coordinate system."""


@dataclass(frozen=True)
class RiskSummary:
    """What a run made.

    Attributes:
        routes: The rows of risk_routes.csv.
        problems: Buildings, photos and lines of the table that were set aside for a fault.
    """

    files: list[Path]
    routes: list[dict[str, Any]]
    problems: list[str]

    @property
    def lines(self) -> list[str]:
        """One sentence for each route."""
        return [
            f"{each['route']}: {each['buildings_in_reach']} buildings in reach, "
            f"{each['at_risk']} at risk, {each['not_assessed_in_reach']} not assessed."
            for each in self.routes
        ]


def assess_project(
    project_file: Path, output: Path, report: Report = silent, *, threads: int | None = None
) -> RiskSummary:
    """Assess every route of a project, and write ``OUTPUTS`` into a folder."""
    project, folder = read_project(project_file), project_file.parent
    _check_outputs(output, [project_file, *project.files(folder)])
    report("Reading", 0)
    stock = load_stock(project, folder)
    routes = load_routes(project, folder, stock.site)
    _check_overlap(routes, stock)
    openings = load_openings(project, folder, stock)
    report("Reading", 1)

    results, cores = [], threads or usable_cores()
    for route in routes:
        result = assess_route(stock, openings, route, project, threads=cores, report=report)
        results.append(RouteResults.of(result, stock, openings, project.output))
    problems = [*_faulty_buildings(stock, results), *openings.problems]

    with held(output, report), _drafting(output) as drafts:
        report("Writing", 0)
        _write_tables(drafts, results)
        write_atomically(drafts / PAGE, report_html(project, stock, results, problems))
        report("Writing", 0.4)
        if project.output.city_model:
            write_city_model(drafts / CITY, stock, openings, results)
        report("Writing", 0.8)
        # The last run's files go before the first new one comes, so a kill never mixes two runs.
        # The page goes first and comes last: where it is, the run is whole.
        layers = map_layers(stock, openings, results)
        with drafted_layers(output / PACKAGE, layers, replaces=LAYER_NAMES):
            _remove_last_run(output)
        for draft in sorted(drafts.iterdir(), key=lambda file: file.name == PAGE):
            draft.replace(output / draft.name)
    report("Writing", 1)
    files = [output / name for name in OUTPUTS if name != CITY or project.output.city_model]
    return RiskSummary(files, [each.summary for each in results], problems)


def _check_outputs(output: Path, inputs: Sequence[Path]) -> None:
    require_folder(output)
    check_output(output / PACKAGE)
    for file in (output / name for name in OUTPUTS):
        if file.is_dir():
            raise UsageError(f"{file} is a folder. Choose another folder for the output.")
        if file.exists() and any(path.exists() and file.samefile(path) for path in inputs):
            raise UsageError(f"{file} is an input. Choose another folder for the output.")


@contextmanager
def _drafting(output: Path) -> Iterator[Path]:
    """An empty folder for files that are not yet in place."""
    drafts = output / ".draft-risk"
    shutil.rmtree(drafts, ignore_errors=True)  # A killed run's.
    try:
        yield drafts
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _remove_last_run(output: Path) -> None:
    """But for the GeoPackage, which is replaced with the layers that its user has added."""
    for file in (output / name for name in OUTPUTS if name != PACKAGE):
        try:
            file.unlink(missing_ok=True)
        except OSError as error:  # On Windows, a table that is open in a spreadsheet.
            raise OutputError(f"Cannot replace {file}: {error.strerror}") from None


def _write_tables(folder: Path, results: Sequence[RouteResults]) -> None:
    batches = (batch for each in results for batch in each.table.to_batches(2000))
    rows = (row for batch in batches for row in batch.to_pylist())
    write_table(folder / BUILDINGS, results[0].table.column_names, rows)
    write_table(folder / ROUTES, list(results[0].summary), (each.summary for each in results))
    write_table(folder / PHOTOS, PHOTO_COLUMNS, (row for each in results for row in each.photos))


def _check_overlap(routes: Sequence[Route], stock: Stock) -> None:
    """A tunnel in the wrong place would pass every building as unharmed."""
    tree = shapely.STRtree(stock.outlines)
    for bore in (bore for route in routes for bore in route.bores):
        probes = shapely.points(bore.at(np.arange(0, bore.chainage_m[-1], FARTHEST_M / 10))[:, :2])
        _, distances = tree.query_nearest(probes, return_distance=True, all_matches=False)
        if distances.min() > FARTHEST_M:
            raise InputError(
                f"Tunnel '{bore.name}' lies {distances.min() / 1000:,.1f} km from the nearest "
                "building. Check the crs of both, and that x comes before y."
            )


def _faulty_buildings(stock: Stock, results: Sequence[RouteResults]) -> Iterator[str]:
    for row, obstacle in sorted(stock.obstacles.items()):
        if obstacle != PILED:
            yield f"Building {stock.ids[row]} is not assessed: {obstacle}."
    for result in (each.assessment for each in results):
        for row in sorted(result.obstacles.keys() - stock.obstacles.keys()):
            name, obstacle = stock.ids[row], result.obstacles[row]
            yield f"Building {name} is not assessed for {result.route.name}: {obstacle}."
