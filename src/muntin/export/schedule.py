"""The window and door schedule: a CSV row for each type on each facade."""

from collections.abc import Iterable, Iterator

from muntin.export.spreadsheet import Cells, csv_bytes, in_metres
from muntin.records.result import Result
from muntin.records.structure import Structure

COLUMNS = (
    *("type", "kind", "shape", "count", "inferred", "width_m", "height_m"),
    *("total_area_m2", "width_units", "height_units", "floors", "element_ids"),
)


def to_bytes(results: Iterable[Result]) -> bytes:
    """Sizes are medians. The columns in metres are empty without a scale."""
    return csv_bytes(results, COLUMNS, _rows)


def _rows(structure: Structure) -> Iterator[Cells]:
    facade = structure.facade
    by_id = {element.id: element for element in facade.elements}
    for each in structure.types:
        members = [by_id[id_] for id_ in each.element_ids]
        floors = {structure.floor_of.get(member.id) for member in members}
        yield {
            "type": each.name,
            "kind": each.kind,
            "shape": each.shape,
            "count": each.count,
            "inferred": sum(member.origin == "inferred" for member in members),
            "width_m": in_metres(facade, each.width),
            "height_m": in_metres(facade, each.height),
            "total_area_m2": in_metres(facade, sum(m.area for m in members), power=2),
            "width_units": round(each.width, 2),
            "height_units": round(each.height, 2),
            "floors": " ".join(map(str, sorted(n for n in floors if n is not None))),
            "element_ids": " ".join(sorted(each.element_ids, key=lambda id_: (len(id_), id_))),
        }
