"""Add layers to a GeoPackage, and keep what others put there."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

import pyogrio
from pyogrio.errors import DataSourceError

from muntin.errors import OutputError
from muntin.io.vectors import gdal
from muntin.io.vectors.layer import Layer, free_name

_OUR_MARK = {"written_by": "Muntin"}
_TABLE_NAMED = "SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE"
_TABLES_THAT_NAME_LAYERS = """
    SELECT tables.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND tables.name GLOB 'gpkg_*' AND columns.name = 'table_name'
"""


def contents(path: Path) -> dict[str, bool]:
    """A file's tables, and whether Muntin wrote them. Refuses a file that cannot be added to."""
    if path.with_name(f"{path.name}-wal").exists():
        raise OutputError(f"{path} is open in another program. Close it, or use a new file.")
    if not path.exists() or not path.stat().st_size:
        return {}
    try:
        with closing(sqlite3.connect(path)) as database:
            names = [name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")]
        ours = [
            name
            for name, _ in pyogrio.list_layers(path)
            if _OUR_MARK.items() <= (pyogrio.read_info(path, name)["layer_metadata"] or {}).items()
        ]
    except DataSourceError:  # It holds only pictures.
        ours = []
    except sqlite3.Error as error:
        raise OutputError(f"{path} exists and is not a GeoPackage to add to: {error}") from None
    return {name: name in ours for name in names}


def write(
    draft: Path, layers: Mapping[str, Layer], existing: Path, is_stale: Callable[[str], bool]
) -> None:
    """Write ``existing``'s content, if any, with the layers first and without our stale ones."""
    tables = contents(existing)
    names = [
        free_name(name, [t for t, is_ours in tables.items() if not is_ours]) for name in layers
    ]
    if tables:
        with closing(sqlite3.connect(existing)) as old, closing(sqlite3.connect(draft)) as copy:
            old.backup(copy)
            for table in [t for t, is_ours in tables.items() if is_ours and is_stale(t)]:
                _drop(copy, table)
    for name, layer in zip(names, layers.values(), strict=True):
        column = free_name("geom", layer.columns)
        options = {"FID": free_name("fid", layer.columns), "GEOMETRY_NAME": column}
        gdal.write(draft, name, layer, "GPKG", options, {**layer.metadata, **_OUR_MARK})
        with closing(sqlite3.connect(draft)) as database:  # GDAL writes the index last.
            if not database.execute(_TABLE_NAMED, [f"rtree_{name}_{column}"]).fetchone():
                raise OSError(gdal.CUT_SHORT)
    # Programs open the first layer unless told otherwise, and list layers by these rows.
    with closing(sqlite3.connect(draft)) as database, database:
        for table in ("gpkg_contents", "gpkg_geometry_columns"):
            first = f"(SELECT min(rowid) - 1 FROM {table})"
            database.executemany(
                f"UPDATE {table} SET rowid = {first} WHERE table_name = ?",
                [(name,) for name in reversed(names)],
            )


def _drop(database: sqlite3.Connection, layer: str) -> None:
    """Pyogrio cannot delete a layer."""
    with database:
        query = "SELECT column_name FROM gpkg_geometry_columns WHERE table_name = ?"
        indexes = [f"rtree_{layer}_{column}" for (column,) in database.execute(query, [layer])]
        for table in (layer, *indexes):
            database.execute('DROP TABLE IF EXISTS "{}"'.format(table.replace('"', '""')))
        for (table,) in database.execute(_TABLES_THAT_NAME_LAYERS).fetchall():
            database.execute(f'DELETE FROM "{table}" WHERE table_name = ?', [layer])
