"""Vector layers with attributes: GeoPackage, GeoJSON, Shapefile, GeoParquet, DXF and more."""

from muntin.io.vectors.layer import Layer
from muntin.io.vectors.reading import read_buildings, read_layer
from muntin.io.vectors.writing import (
    SUFFIXES,
    check_output,
    drafted_layers,
    files_for,
    write_layers,
)

__all__ = [
    "SUFFIXES",
    "Layer",
    "check_output",
    "drafted_layers",
    "files_for",
    "read_buildings",
    "read_layer",
    "write_layers",
]
