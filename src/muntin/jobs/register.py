"""A scene's buildings and a register, as two layers that name each other."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from muntin.arrays import Ints
from muntin.footprints.answers import Answers
from muntin.footprints.blending import mean_chances
from muntin.footprints.register import STATUSES, Comparison, compare
from muntin.footprints.scene import Scene, Settings
from muntin.footprints.squaring import repaired
from muntin.io.crs import Geometries
from muntin.io.vectors import Layer

_SURE_FIND = 0.5
_MOST_NAMED = 5


@dataclass(frozen=True)
class Compared:
    """``register`` has every known building with its attributes, then the new ones."""

    buildings: Layer
    register: Layer
    statuses: Counter[str]
    notes: list[str]


def with_register(
    buildings: Layer,
    known: Layer,
    scene: Scene,
    answers: Answers,
    seen: Geometries,
    settings: Settings,
) -> Compared:
    """Compare two layers in the system of the scene's mosaic. ``seen`` is on its grid."""
    mosaic = scene.mosaic

    def in_metres(on_grid: Geometries) -> Geometries:
        return repaired(mosaic.in_metres(on_grid))

    result = compare(
        in_metres(mosaic.on_grid(known.geometries)),
        in_metres(mosaic.on_grid(buildings.geometries)),
        in_metres(seen),
        functools.partial(mean_chances, answers, scene.tiling, pixel_m=mosaic.pixel_m),
        min_area_m2=settings.min_area_m2,
    )
    found_ids = buildings.ids()
    new = [row for row, status in enumerate(result.found) if status == "new"]
    statuses = result.known + ["new"] * len(new)
    confidences = np.asarray(buildings.columns["confidence"])
    is_doubtful = np.append(result.is_doubtful, confidences[new] < _SURE_FIND)
    known_ids, nothing = known.ids(), np.full(len(new), np.nan)
    register = Layer(
        np.concatenate([known.geometries, buildings.geometries[new]]),
        buildings.crs,
        {
            name: pa.concat_arrays([column, pa.nulls(len(new), column.type)])
            for name, column in known.arrow_columns().items()
        },
    ).with_columns(
        status=statuses,
        doubtful=is_doubtful,
        known_id=known_ids + [None] * len(new),
        found_ids=_partners(len(known), result.links, found_ids) + [found_ids[row] for row in new],
        added_m2=np.append(result.added_m2, nothing).round(1),
        removed_m2=np.append(result.removed_m2, nothing).round(1),
        roof=np.append(result.roof, nothing).round(2),
    )
    partners = _partners(len(buildings), result.links[::-1], known_ids)
    notes = [_misfit_note(result), *_named_changes(result.known, known_ids)]
    if doubts := int(is_doubtful.sum()):
        notes.append(f"Changes with weak signs: {doubts}. The column 'doubtful' marks them.")
    counts = Counter({status: statuses.count(status) for status in STATUSES})
    return Compared(
        buildings.with_columns(status=result.found, known_ids=partners), register, counts, notes
    )


def _misfit_note(result: Comparison) -> str:
    if not result.links.size:
        return "No building of the register was found. Is it for this place, in the right system?"
    shift_m, overhang_m = np.hypot(*result.misfit.shift_m), result.misfit.overhang_m
    reach = f"{overhang_m:.1f} m past" if overhang_m >= 0 else f"{-overhang_m:.1f} m short of"
    return (
        f"The imagery lies {shift_m:.1f} m off the register, and roofs end {reach} its walls. "
        "Neither counts as a change."
    )


def _named_changes(statuses: Sequence[str], ids: Sequence[str]) -> Iterator[str]:
    for wanted in ("changed", "missing", "split", "merged"):
        names = [name for name, status in zip(ids, statuses, strict=True) if status == wanted]
        if names:
            more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            yield f"{wanted.capitalize()}: {', '.join(map(repr, names[:_MOST_NAMED]))}{more}."


def _partners(count: int, links: Ints, names: Sequence[str]) -> list[str | None]:
    lists: list[list[str]] = [[] for _ in range(count)]
    for row, other in links.T.tolist():
        lists[row].append(names[other])
    return [" ".join(each) or None for each in lists]
