"""A Shapefile is several files, which must be whole and belong together."""

import struct
from pathlib import Path

from muntin.errors import OutputError, UsageError
from muntin.io.vectors import gdal
from muntin.io.vectors.layer import Layer

_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx")
_TEXT_BYTES = 254


def check_output(path: Path) -> None:
    """Refuse a name whose sidecar belongs to something else, such as a picture's ``.prj``."""
    if not (path.exists() or path.with_suffix(".shx").exists()):
        for other in filter(Path.exists, map(path.with_suffix, _SIDECARS)):
            raise UsageError(f"{path} would replace {other.name}. Choose another name.")


def cut_part(path: Path) -> Path | None:
    """A part that is shorter than its header says. GDAL reads and writes those without a word."""
    for part in map(path.with_suffix, (".shp", ".shx", ".dbf", ".SHP", ".SHX", ".DBF")):
        if part.exists():
            with part.open("rb") as file:
                header = file.read(32).ljust(32, b"\xff")
            if part.suffix.lower() == ".dbf":
                records, header_bytes, record_bytes = struct.unpack_from("<IHH", header, 4)
                length = header_bytes + records * record_bytes
            else:
                length = 2 * int.from_bytes(header[24:28], "big")
            if part.stat().st_size < length:
                return part
    return None


def write(draft: Path, name: str, layer: Layer) -> None:
    """Write all parts, with suffixes in lower case."""
    for key, column in layer.arrow_columns().items():
        texts = (cell for cell in column.to_pylist() if isinstance(cell, str))
        if any(len(text.encode()) > _TEXT_BYTES for text in texts):
            raise OutputError(
                f"{draft.name} would cut the text in '{key}' to {_TEXT_BYTES} letters, as any "
                "Shapefile does. Write a .gpkg."
            )
    gdal.write(draft.with_suffix(".shp"), name, layer, "ESRI Shapefile", {"ENCODING": "UTF-8"})
    if cut_part(draft):
        raise OSError(gdal.CUT_SHORT)


def move(draft: Path, path: Path) -> None:
    """The parts cannot change at once, but without the ``.shp`` nobody reads a mix of two runs."""
    path.unlink(missing_ok=True)
    for suffix in _SIDECARS:
        if draft.with_suffix(suffix).exists():
            draft.with_suffix(suffix).replace(path.with_suffix(suffix))
        else:
            path.with_suffix(suffix).unlink(missing_ok=True)
    draft.with_suffix(".shp").replace(path)
