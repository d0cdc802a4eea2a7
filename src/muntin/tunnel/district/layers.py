"""The results as map layers, in the buildings' own coordinate reference system."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from muntin.io.tables import column_key
from muntin.io.vectors import Layer
from muntin.io.vectors.layer import free_name
from muntin.tunnel.district.assessment import AS_USED, categories_of
from muntin.tunnel.district.openings import Openings
from muntin.tunnel.district.results import RouteResults
from muntin.tunnel.district.stock import Stock
from muntin.tunnel.district.tables import ASSUMED

LAYER_NAMES = ("buildings_*", "walls", "contours", "tunnels")


def map_layers(
    stock: Stock, openings: Openings, routes: Sequence[RouteResults]
) -> dict[str, Layer]:
    """The buildings for each route; then the walls, contours and tunnels of all."""
    layers: dict[str, Layer] = {}
    for each in routes:
        name = free_name(f"buildings_{column_key(each.assessment.route.name)}", layers)
        layers[name] = Layer(stock.layer.geometries, stock.site.crs, _columns(each.table))

    def add(name: str, lines: Any, table: pa.Table) -> None:
        layers[name] = Layer(
            stock.site.out(np.array(lines, object)), stock.site.crs, _columns(table)
        )

    wall_rows, tables = zip(*(_walls(stock, openings, each) for each in routes), strict=True)
    add("walls", stock.walls.lines(np.concatenate(wall_rows)), pa.concat_tables(tables))

    contours = [
        (each.assessment.route.name, level, line)
        for each in routes
        for level, lines in each.contours.items()
        for line in shapely.get_parts(lines)
    ]
    if contours:
        names, levels, lines = zip(*contours, strict=True)
        add("contours", lines, pa.table({"route": names, "settlement_mm": np.array(levels, float)}))

    bores = [
        (each.assessment.route.name, number, bore.line)
        for each in routes
        for number, bore in enumerate(each.assessment.route.bores, start=1)
    ]
    names, numbers, lines = zip(*bores, strict=True)
    add("tunnels", lines, pa.table({"route": names, "bore": numbers}))
    return {name: layer for name, layer in layers.items() if len(layer)}


def _columns(table: pa.Table) -> dict[str, Any]:
    return {name: table[name].combine_chunks() for name in table.column_names}


def _walls(stock: Stock, openings: Openings, results: RouteResults) -> tuple[Any, pa.Table]:
    """All walls of the buildings above category 0, each with the worse of alone and in a block."""
    result, walls = results.assessment, stock.walls
    strain = np.zeros(len(walls.owner))
    np.maximum.at(strain, result.trials.wall, result.strains[:, AS_USED])
    rows = np.flatnonzero(result.category[walls.owner] > 0)
    sources = [openings.sources.get(row, ASSUMED) for row in rows.tolist()]
    columns = {
        "route": pa.repeat(result.route.name, len(rows)),
        "building_id": results.table["building_id"].take(walls.owner[rows]),
        "azimuth_deg": walls.azimuth_deg[rows].round(1),
        "opening_ratio": openings.ratio[rows],
        "opening_source": pa.array(sources, pa.string()),
        "strain": strain[rows],
        "category": categories_of(strain[rows]),
    }
    return rows, pa.table(columns)
