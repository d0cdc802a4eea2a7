"""``muntin square``."""

from pathlib import Path
from typing import Annotated

import typer

from muntin.cli.shared import say

VectorOutput = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="FILE", help=".gpkg, .geojson, .shp, .parquet or .dxf"),
]
Tolerance = Annotated[
    float, typer.Option(metavar="M", help="How far squaring may move an outline, in metres.")
]
Method = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="auto keeps oblique and curved walls; du and pan make every angle right; none "
        "does not square.",
    ),
]


def square(
    polygons: Annotated[Path, typer.Argument(metavar="FILE", help="Any vector file of polygons.")],
    output: VectorOutput,
    tolerance_m: Tolerance = 1.5,
    method: Method = "auto",
    layer: Annotated[str | None, typer.Option(metavar="NAME", help="The layer to read.")] = None,
    crs: Annotated[
        str | None, typer.Option(metavar="EPSG:N", help="The system, in place of the file's own.")
    ] = None,
) -> None:
    """Give building polygons few corners, right angles and shared walls.

    Attributes are kept. The added column 'shape' says what became of each polygon.

    \b
    Examples:
      muntin square raw.gpkg -o squared.gpkg
      muntin square traced.shp -o squared.shp --tolerance-m 0.5
    """
    from muntin.jobs.square import square_file

    statuses = square_file(
        polygons, output, layer=layer, crs=crs, tolerance_m=tolerance_m, method=method.lower()
    )
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    say(f"Wrote {output}: {counts or 'no features'}.")
