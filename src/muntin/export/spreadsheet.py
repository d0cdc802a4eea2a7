"""What the tables share: rows that say which facade they are about."""

from collections.abc import Callable, Iterable, Iterator

from muntin.io.tables import Cell, table_bytes
from muntin.records.facade import Facade
from muntin.records.result import Result
from muntin.records.structure import Structure, structure_of

Cells = dict[str, Cell]
RowMaker = Callable[[Structure], Iterable[Cells]]
FACADE_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("file", "facade", "building_id"), str),
    "azimuth_deg": float,
}


def facade_rows(results: Iterable[Result], make: RowMaker) -> Iterator[Cells]:
    """The rows that ``make`` gives for each facade, with ``FACADE_COLUMNS`` added."""
    for result in results:
        for facade in result.facades:
            values = result.file, facade.id, facade.building_id, facade.azimuth_deg
            shared: Cells = dict(zip(FACADE_COLUMNS, values, strict=True))
            yield from (shared | cells for cells in make(structure_of(facade)))


def csv_bytes(results: Iterable[Result], columns: Iterable[str], make: RowMaker) -> bytes:
    """Those rows, spelled as all of Muntin's CSV files are."""
    return table_bytes([*FACADE_COLUMNS, *columns], facade_rows(results, make))


def in_metres(facade: Facade, value: float, *, power: int = 1) -> float | None:
    """A length, or with power 2 an area; ``None`` without a scale or a trusted plane."""
    if facade.metres_per_unit is None or not facade.is_measurable:
        return None
    return round(value * facade.metres_per_unit**power, 3)
