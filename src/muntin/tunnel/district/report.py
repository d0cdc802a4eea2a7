"""The report: one HTML file with maps, the routes side by side, and the calculations."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

from muntin import __version__
from muntin.arrays import Floats, Ints
from muntin.export.html import render
from muntin.tunnel import beam
from muntin.tunnel.district.calculation import calculation_of
from muntin.tunnel.district.project import Project
from muntin.tunnel.district.results import RouteResults
from muntin.tunnel.district.stock import Stock
from muntin.tunnel.district.tables import worst_first

MAX_CALCULATIONS = 2000
MAX_DRAWN = 20_000
MAX_LISTED = 200
_PHOTOS_LISTED = 20


def report_html(
    project: Project, stock: Stock, routes: Sequence[RouteResults], problems: Sequence[str]
) -> str:
    """The page. It needs no network."""
    is_near = np.any([each.assessment.is_near for each in routes], axis=0)
    framed = stock.outlines[is_near] if is_near.any() else stock.outlines
    left, bottom, right, top = shapely.total_bounds(framed) + np.array([-20, -20, 20, 20])
    in_frame = np.flatnonzero(
        shapely.intersects(shapely.box(left, bottom, right, top), stock.outlines)
    )
    corner = np.array([left, top])
    return render(
        "tunnel_report.html",
        project=project,
        version=__version__,
        beam=beam,
        size=(round(right - left), round(top - bottom)),
        bar_m=10 ** int(np.log10(max(right - left, top - bottom) / 3)),
        building_count=len(stock.ids),
        problems=problems,
        listed=MAX_LISTED,
        routes=[_route_view(project, stock, each, in_frame, corner) for each in routes],
    )


def _route_view(
    project: Project, stock: Stock, results: RouteResults, in_frame: Ints, corner: Floats
) -> dict[str, Any]:
    result = results.assessment
    at_risk = worst_first(result, results.at_risk_from)[:MAX_CALCULATIONS]
    drawn = in_frame[np.argsort(-np.nan_to_num(result.strain[in_frame], nan=1))[:MAX_DRAWN]]
    plain = np.setdiff1d(drawn, at_risk)
    is_unplaced = shapely.is_missing(stock.outlines)
    skipped = [row for row in result.obstacles if result.is_near[row] or is_unplaced[row]]
    return {
        "summary": results.summary,
        "shapes": {
            category: _path(stock.outlines[plain[result.category[plain] == category]], corner)
            for category in np.unique(result.category[plain]).tolist()
        },
        "not_drawn": len(in_frame) - len(drawn),
        "axes": _path([bore.line for bore in result.route.bores], corner),
        "contours": {level: _path([lines], corner) for level, lines in results.contours.items()},
        "at_risk": list(_calculations(project, stock, results, at_risk, corner)),
        "photos": results.photos[:_PHOTOS_LISTED],
        "skipped": [(stock.ids[row], result.obstacles[row]) for row in sorted(skipped)],
    }


def _calculations(
    project: Project, stock: Stock, results: RouteResults, rows: Ints, corner: Floats
) -> Iterator[dict[str, Any]]:
    for row, cells in zip(rows, results.table.take(rows).to_pylist(), strict=True):
        worked = calculation_of(results.assessment, row, cells["opening_ratio"], project.method)
        shape = _path([stock.outlines[row]], corner)
        yield cells | {"worked": worked, "case": json.dumps(worked.case), "shape": shape}


def _path(geometries: Any, corner: Floats) -> str:
    """Lines, or the outlines of polygons, as an SVG path in metres from the map's top left."""
    parts = shapely.get_parts(geometries)
    lines = np.concatenate([parts[shapely.get_dimensions(parts) == 1], shapely.get_rings(parts)])
    points, owners = shapely.get_coordinates(shapely.simplify(lines, 0.1), return_index=True)
    commands = np.where(np.diff(owners, prepend=-1), "M", "L").tolist()
    places = ((points - corner) * (1, -1)).tolist()
    return "".join(f"{c}{x:.1f} {y:.1f}" for c, (x, y) in zip(commands, places, strict=True))
