"""A route's results as tables. What is undefined is null, never 0."""

from typing import Any

import numpy as np
import pyarrow as pa

from muntin.arrays import Bools, Floats, Ints
from muntin.io.crs import WGS84, move_points
from muntin.tunnel import beam
from muntin.tunnel.district.assessment import AS_USED, SOLID, RouteAssessment, categories_of
from muntin.tunnel.district.openings import Openings
from muntin.tunnel.district.stock import Stock

ASSUMED = "assumed"
MIN_PHOTO_VALUE = 0.01
PHOTO_COLUMNS = (
    *("route", "building_id", "category", "photo_value"),
    *("wall_azimuth_deg", "wall_length_m", "latitude", "longitude"),
)
_DEEP, _OPEN = "the foundation is deep for the tunnel", "so many openings suggest a frame"
_CAUTIONS = (None, _DEEP, _OPEN, f"{_DEEP}; {_OPEN}")


def building_table(stock: Stock, openings: Openings, result: RouteAssessment) -> pa.Table:
    """One row for each building. The last columns describe the wall and segment that govern."""
    count, done = len(stock.ids), result.is_assessed
    settlement, slope = (result.largest(result.findings[name]) for name in ("settlement", "slope"))
    rankin = 1 + np.maximum(
        np.searchsorted(beam.SETTLEMENT_LIMITS_M, settlement, side="right"),
        np.searchsorted(beam.SLOPE_LIMITS, slope, side="right"),
    )
    strains = result.strains
    alone = result.largest(np.where(result.trials.in_block, 0, strains[:, AS_USED]))
    measures = {
        "category": result.category,
        "strain": result.strain,
        "category_solid_wall": categories_of(result.largest(strains[:, SOLID])),
        "category_alone": categories_of(alone),
        "rankin_class": rankin,
        "max_settlement_mm": 1000 * settlement,
        "max_slope": slope,
        **{f"p_category_{n}": each.round(4) for n, each in enumerate(result.probabilities.T)},
        "photo_value": result.photo_value.round(4),
    }
    reasons = [None if near else "beyond the reach of the trough" for near in result.is_near]
    for row, obstacle in result.obstacles.items():
        reasons[row] = obstacle
    governing = pa.array(result.governing, mask=result.governing < 0)
    segments = _segment_table(stock, openings, result).take(governing)
    return pa.table(
        {
            "route": pa.repeat(result.route.name, count),
            "building_id": stock.ids,
            "status": pa.array(["not assessed", "assessed"]).take(done.astype(int)),
            "reason": pa.array(reasons, pa.string()),
            **{name: pa.array(values, mask=~done) for name, values in measures.items()},
            "assumed": _assumptions(stock, openings, done),
            "structure": pa.array(stock.structures, mask=~done),
            "foundation_depth_m": pa.array(stock.foundation_m, mask=~done),
            **dict(zip(segments.column_names, segments.columns, strict=True)),
        }
    )


def _assumptions(stock: Stock, openings: Openings, matters: Bools) -> pa.Array:
    unknown = np.bincount(stock.walls.owner, openings.is_assumed, len(stock.ids)) > 0
    flags = stock.assumed | {"opening_ratio": unknown}
    codes = sum(is_set << bit for bit, is_set in enumerate(flags.values()))
    names = [
        " ".join(name for bit, name in enumerate(flags) if code >> bit & 1) or None
        for code in range(1 << len(flags))
    ]
    return pa.array(names).take(pa.array(codes, mask=~matters))


def _segment_table(stock: Stock, openings: Openings, result: RouteAssessment) -> pa.Table:
    found, wall = result.findings, result.trials.wall
    length = np.where(found["strain"] > 0, found["s2"] - found["s1"], np.nan)
    modes = pa.array(["hogging", "flat", "sagging"])
    is_deep = result.trials.beams.walls["foundation"] >= beam.DEEP_FOUNDATION * found["axis_depth"]
    is_open = openings.ratio[wall] > beam.MAX_OPENING_RATIO
    columns = {
        "caution": pa.array(_CAUTIONS).take(is_deep + 2 * is_open),
        "chainage_m": found["chainage"].round(),
        "axis_distance_m": found["distance"].round(),
        "wall_azimuth_deg": stock.walls.azimuth_deg[wall].round(1),
        "wall_length_m": result.trials.beams.walls["length"],
        "as_block": result.trials.in_block,
        "opening_ratio": openings.ratio[wall],
        "opening_source": pa.array(
            [openings.sources.get(row, ASSUMED) for row in wall.tolist()], pa.string()
        ),
        "height_used_m": found["height"],
        "mode": modes.take(np.sign(found["delta"]).astype(int) + 1),
        "segment_length_m": length,
        "deflection_ratio": np.abs(found["delta"]) / length,
        "horizontal_strain": (found["u2"] - found["u1"]) / length,
        "cutoff_i": found["cutoff"],
        "bore": found["bore"] + 1,
        "face_chainage_m": found["face"],
    }
    return pa.table({name: pa.array(each, from_pandas=True) for name, each in columns.items()})


def worst_first(result: RouteAssessment, from_category: int) -> Ints:
    """The buildings in this category or above."""
    rows = np.flatnonzero(result.category >= from_category)
    return rows[np.argsort(-result.strain[rows], kind="stable")]


def photo_list(stock: Stock, result: RouteAssessment) -> list[dict[str, Any]]:
    """The buildings whose photo would change the answer most, each with the wall to begin with."""
    trials = result.trials
    value: Floats = np.where(result.is_assessed, result.photo_value, 0)
    rows = np.flatnonzero(value >= MIN_PHOTO_VALUE)
    candidates = np.flatnonzero(trials.wants_photo)
    candidates = candidates[np.argsort(result.strains[candidates, AS_USED], kind="stable")]
    wall = np.zeros(len(value), int)
    wall[trials.owner[candidates]] = trials.wall[candidates]  # The last, and worst, stays.
    rows, walls = rows[np.argsort(-value[rows], kind="stable")], stock.walls
    middles = (walls.start[wall[rows]] + walls.end[wall[rows]]) / 2
    degrees = move_points(middles, stock.site.ground, WGS84).round(6).tolist()
    return [
        {
            "route": result.route.name,
            "building_id": stock.ids[row],
            "category": int(result.category[row]),
            "photo_value": round(float(value[row]), 3),
            "wall_azimuth_deg": round(float(walls.azimuth_deg[wall[row]])) % 360,
            "wall_length_m": round(float(walls.length[wall[row]]), 1),
            **({"latitude": latitude, "longitude": longitude} if stock.site.ground else {}),
        }
        for row, (longitude, latitude) in zip(rows, degrees, strict=True)
    ]
