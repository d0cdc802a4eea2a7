"""Elements as a Parquet table, with each whole shape as WKB in the facade's plane."""

from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa
from pyarrow import parquet

from muntin.export.elements import ELEMENT_COLUMNS, element_cells
from muntin.export.spreadsheet import FACADE_COLUMNS, facade_rows
from muntin.records.drawing import plain_text
from muntin.records.result import Result

_TYPES = {str: pa.string(), int: pa.int32(), float: pa.float64()}
_COLUMNS = FACADE_COLUMNS | ELEMENT_COLUMNS
_SCHEMA = pa.schema([*((n, _TYPES[t]) for n, t in _COLUMNS.items()), ("polygon_wkb", pa.binary())])
_ROWS_A_GROUP = 50_000


def to_bytes(results: Iterable[Result]) -> bytes:
    """The columns keep their types also where all values are null."""
    rows, sink = _rows(results), pa.BufferOutputStream()
    with parquet.ParquetWriter(sink, _SCHEMA, compression="zstd") as writer:
        while group := list(islice(rows, _ROWS_A_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, _SCHEMA))
    return bytes(sink.getvalue())


def _rows(results: Iterable[Result]) -> Iterator[dict[str, object]]:
    for result in results:
        elements = (element for facade in result.facades for element in facade.elements)
        for row, element in zip(facade_rows([result], element_cells), elements, strict=True):
            texts = {name: plain_text(cell) for name, cell in row.items() if isinstance(cell, str)}
            yield {**row, **texts, "polygon_wkb": element.geometry.wkb}
