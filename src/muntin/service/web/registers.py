"""Uploaded files of known buildings."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from muntin.errors import InputError
from muntin.io.vectors import read_layer
from muntin.service.self_contained import check_vector_file

_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_MOST_UNPACKED_BYTES = 2**31


def checked_register(upload: Path) -> Path:
    """The upload, or the shapefile unpacked from it, once it is known to be readable."""
    if upload.suffix.lower() == ".shp":
        raise InputError("A shapefile is several files. Put them in one .zip.")
    path = _unpacked_shapefile(upload) if upload.suffix.lower() == ".zip" else upload
    check_vector_file(path)
    read_layer(path)
    return path


def _unpacked_shapefile(archive: Path) -> Path:
    """The one shapefile in a zip file, in a folder of its own."""
    target = archive.parent / "unpacked" / archive.with_suffix(".shp").name
    target.parent.mkdir()
    try:
        with zipfile.ZipFile(archive) as packed:
            members = {PurePosixPath(each.filename.lower()): each for each in packed.infolist()}
            found = [each for each in members if each.suffix == ".shp" and each.name[0] != "."]
            if len(found) != 1:
                raise InputError(f"{archive.name} must hold one shapefile, not {len(found)}.")
            parts = {s: members.get(found[0].with_suffix(s)) for s in _SHAPEFILE_PARTS}
            if sum(part.file_size for part in parts.values() if part) > _MOST_UNPACKED_BYTES:
                raise InputError(f"{archive.name} unpacks to more than 2 GB.")
            for suffix, part in parts.items():
                if part:
                    with packed.open(part) as source, target.with_suffix(suffix).open("wb") as file:
                        shutil.copyfileobj(source, file)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{archive.name} cannot be unpacked: {error}") from None
    return target
