"""Write layers whole or not at all, beside what a file already holds."""

import fnmatch
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pyogrio.errors import DataLayerError, DataSourceError

from muntin.errors import OutputError, UsageError
from muntin.io.folders import held
from muntin.io.vectors import gdal, geojson, geopackage, geoparquet, shapefile
from muntin.io.vectors.layer import Layer

_WRITERS = {
    **dict.fromkeys(geojson.SUFFIXES, geojson.write),
    ".shp": shapefile.write,
    **dict.fromkeys(geoparquet.SUFFIXES, geoparquet.write),
}
SUFFIXES = (".gpkg", *_WRITERS, ".dxf")


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, an output that cannot be written or is one of ``inputs``."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or path.is_dir():
        raise UsageError(f"The output, {path}, must be a file ending in {', '.join(SUFFIXES)}.")
    gdal.check_path(path)
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise UsageError(f"{path} is an input. Choose another file for the output.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise OutputError(f"Cannot write {path}: {folder} is not a writable folder.")
    if suffix == ".gpkg":
        geopackage.contents(path)
    elif suffix == ".shp":
        shapefile.check_output(path)


def write_layers(
    path: Path, layers: Mapping[str, Layer], *, replaces: Sequence[str] = ()
) -> list[Path]:
    """Write named layers in the format of ``path``'s suffix, and return the files.

    A GeoPackage or DXF file keeps all that Muntin did not write. In the other formats the first
    layer goes to ``path`` and each further one to ``STEM.NAME.SUFFIX``. GeoJSON is converted to
    longitude and latitude, and a drawing that is not true to scale to UTM.

    Args:
        replaces: Patterns, such as ``walls_*``, of further layers that Muntin wrote into this
            GeoPackage or DXF file earlier, and that are now out of date.
    """
    with drafted_layers(path, layers, replaces=replaces) as files:
        return files


@contextmanager
def drafted_layers(
    path: Path, layers: Mapping[str, Layer], *, replaces: Sequence[str] = ()
) -> Iterator[list[Path]]:
    """``write_layers``, pausing when the files are made and have only to be moved into place."""

    def is_stale(name: str) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in replaces)

    check_output(path)
    suffix, files = path.suffix.lower(), files_for(path, layers)
    with _drafts_for(path) as drafts:
        if suffix == ".dxf":
            from muntin.io.vectors import dxf

            dxf.write(drafts / path.name, layers, path, is_stale)
        elif suffix == ".gpkg":
            geopackage.write(drafts / path.name, layers, path, is_stale)
        else:
            for file, (name, layer) in zip(files, layers.items(), strict=True):
                check_output(file)
                _WRITERS[suffix](drafts / file.name, name, layer)
        yield files
        for file in files[1:]:  # Else a kill could leave the last run's beside our first.
            file.unlink(missing_ok=True)
        move = shapefile.move if suffix == ".shp" else os.replace
        for file in files:
            move(drafts / file.name, file)


def files_for(path: Path, layers: Iterable[str]) -> list[Path]:
    """The files that ``write_layers`` makes of layers with these names."""
    _, *further = layers
    if path.suffix.lower() not in _WRITERS:
        return [path]
    return [path, *(path.with_suffix(f".{name}{path.suffix}") for name in further)]


@contextmanager
def _drafts_for(path: Path) -> Iterator[Path]:
    """An empty folder beside the file. Writers take turns, so none loses another's layers."""
    folder = path.with_name(f".{path.name}.new")
    drafts = folder / "drafts"
    try:
        with held(folder):
            shutil.rmtree(drafts, ignore_errors=True)  # A killed run's.
            try:
                drafts.mkdir()
                yield drafts
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
    except OutputError:
        raise
    except (OSError, sqlite3.Error, DataSourceError, DataLayerError) as error:
        reason = getattr(error, "strerror", None) or error
        raise OutputError(f"Cannot write {path}: {reason}") from None
    finally:
        with suppress(OSError):
            folder.rmdir()
