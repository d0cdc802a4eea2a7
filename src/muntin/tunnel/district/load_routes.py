"""From a project's tunnel files to routes in true metres."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from muntin.arrays import Floats
from muntin.errors import InputError
from muntin.io.alignments import HEIGHT, read_alignment
from muntin.tunnel import case
from muntin.tunnel.district.project import Project, TunnelSource, located
from muntin.tunnel.district.route import Bore, Route
from muntin.tunnel.district.site import Site, system_of

JOINT_M = 0.1
"""Pieces of a line may end this far apart."""
MAX_TURN_DEG = 120
MAX_LENGTH_M = 200_000.0
_QUANTITIES = (
    *("depth_m", "elevation_m", "ground_elevation_m"),
    *("diameter_m", "volume_loss", "trough_width"),
)


def load_routes(project: Project, folder: Path, site: Site) -> list[Route]:
    """The project's routes, in the order in which it first names them."""
    bores: dict[str, list[Bore]] = {}
    for number, source in enumerate(project.tunnels):
        others = bores.setdefault(source.route, [])
        name = f"{source.route}, bore {len(others) + 1}"
        others.append(_load_bore(name, source, f"tunnels.{number}", project, folder, site))
    return [Route(name, tuple(each)) for name, each in bores.items()]


def _load_bore(
    name: str, source: TunnelSource, field: str, project: Project, folder: Path, site: Site
) -> Bore:
    given = {key: value for key in _QUANTITIES if (value := getattr(source, key)) is not None}
    columns = [value for value in given.values() if isinstance(value, str)]
    try:
        alignment = read_alignment(
            located(source.file, folder),
            columns,
            layer=source.layer,
            select=source.select,
            coordinates=source.coordinates,
        )
    except InputError as error:
        raise InputError(f"{field}: {error}") from None
    crs = system_of(alignment.crs, source, project, field)
    unit = crs.axis_info[0].unit_name if crs and crs.is_projected else "metre"
    if unit != "metre" and HEIGHT in map(str.casefold, columns):
        raise InputError(
            f"{field}: {source.file} is in {unit}, so the unit of z is unclear. "
            "Give the level in metres, as another column or along the chainage."
        )
    for piece in alignment.pieces:
        piece[:, :2] = site.points_in(piece[:, :2], crs, field)
    table = _joined(alignment.pieces, f"{field}: {source.file}")
    _check_bends(table[:, :2], f"{field}: {source.file}")

    # A point given twice, as at a joint, becomes a sharp step in the values.
    steps = np.maximum(np.hypot(*np.diff(table[:, :2], axis=0).T), 1e-6)
    own = np.concatenate([[0], np.cumsum(steps)])
    if not 1 <= own[-1] <= MAX_LENGTH_M:
        raise InputError(
            f"{field}: the line is {own[-1]:,.2f} m long, outside 1 to {MAX_LENGTH_M:,.0f} m. "
            "Check its crs and unit."
        )
    profiles = {key: np.array(value).T for key, value in given.items() if isinstance(value, tuple)}
    for key, (places, _) in profiles.items():
        if places[0] > own[-1] or places[-1] < 0:
            raise InputError(f"{field}.{key}: chainages run from 0 to {own[-1]:.0f} m here.")
    chainage = np.unique(np.concatenate([own, *(p[0].clip(0, own[-1]) for p in profiles.values())]))
    x, y, *read = (np.interp(chainage, own, column) for column in table.T)
    values = {
        key: read[columns.index(value)]
        if isinstance(value, str)
        else np.interp(chainage, *profiles.get(key, ([0], [value])))
        for key, value in given.items()
    }
    depth = _axis_depth(source, values)
    _check(source, field, chainage, depth, values)
    sizes = values["diameter_m"], values["volume_loss"], values["trough_width"]
    return Bore(name, np.column_stack([x, y]), chainage, depth, *sizes, source.direction)


def _joined(pieces: list[Floats], place: str) -> Floats:
    """The pieces end to end, running the way that the first one does."""
    if len(pieces) == 1:
        return pieces[0]
    ends = np.array([piece[end, :2] for piece in pieces for end in (0, -1)])
    pairs = [(a, b) for a, b in KDTree(ends).query_pairs(JOINT_M) if a // 2 != b // 2]
    meets = dict(pairs) | {b: a for a, b in pairs}
    entries, seen = [0], {0}
    while (entry := meets.get(entries[-1] ^ 1)) is not None and entry // 2 not in seen:
        entries.append(entry)
        seen.add(entry // 2)
    while (leaving := meets.get(entries[0])) is not None and leaving // 2 not in seen:
        entries.insert(0, leaving ^ 1)
        seen.add(leaving // 2)
    if len(seen) < len(pieces) or len(meets) < 2 * len(pairs):
        raise InputError(
            f"{place} has {len(pieces)} lines that do not form one chain. Give each bore its own "
            "[[tunnels]], and pick its lines with 'layer' or 'select'."
        )
    return np.concatenate([pieces[entry // 2][:: -1 if entry % 2 else 1] for entry in entries])


def _check_bends(points: Floats, place: str) -> None:
    """Two bores in one table, or rows out of order, would add a tunnel that nobody plans."""
    runs = np.diff(points @ [1, 1j])
    runs = runs[np.abs(runs) > 2 * JOINT_M]
    turns = np.abs(np.angle(runs[1:] / runs[:-1], deg=True))
    if (turns > MAX_TURN_DEG).any():
        raise InputError(
            f"{place} doubles back at chainage {np.abs(runs[: turns.argmax() + 1]).sum():.0f} m. "
            "Put its points in order, or pick one bore with 'select'."
        )


def _axis_depth(source: TunnelSource, values: dict[str, Floats]) -> Floats:
    if source.depth_m is None:
        depth = values["ground_elevation_m"] - values["elevation_m"]
    else:
        depth = values["depth_m"]
    if source.measured_to == "crown":
        return depth + values["diameter_m"] / 2
    return depth - (source.rail_below_axis_m or 0)


def _check(
    source: TunnelSource, field: str, chainage: Floats, depth: Floats, values: dict[str, Floats]
) -> None:
    for extreme in (values["volume_loss"].max(), values["volume_loss"].min()):
        if problem := case.fraction_problem(extreme, case.MAX_VOLUME_LOSS):
            raise InputError(f"{field}.volume_loss: {problem}.")
    if not values["volume_loss"].any():
        raise InputError(f"{field}.volume_loss is 0 everywhere.")
    for key, (low, high) in (
        ("diameter_m", case.DIAMETERS_M),
        ("trough_width", case.TROUGH_WIDTHS),
    ):
        if wrong := [value for value in values[key] if not low <= value <= high]:
            raise InputError(f"{field}.{key}: {wrong[0]:g} is outside {low:g} to {high:g}.")
    radius = values["diameter_m"] / 2
    if (source.rail_below_axis_m or 0) >= radius.min():
        raise InputError(f"{field}.rail_below_axis_m puts the rail outside the tunnel.")
    level = "elevation_m" if source.depth_m is None else "depth_m"
    if depth.max() > case.MAX_DEPTH_M:
        raise InputError(f"{field}.{level} puts the axis {depth.max():g} m deep. Is it in metres?")
    if (cover := depth - radius).min() <= 0:
        raise InputError(
            f"{field}.{level} puts the crown {-cover.min() + 0:.1f} m above the ground at chainage "
            f"{chainage[cover.argmin()]:.0f} m. Depths count downwards, elevations upwards."
        )
