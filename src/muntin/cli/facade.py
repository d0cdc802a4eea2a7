"""``muntin facade``."""

from pathlib import Path
from typing import Annotated

import typer

from muntin.cli.batches import Exports, Method, finish
from muntin.cli.shared import (
    BackboneFolder,
    ModelName,
    OutputFolder,
    Threads,
    progress,
    use_backbone,
)


def facade(
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO_OR_DIR...", show_default=False)],
    output: OutputFolder,
    rectify: Annotated[
        str, typer.Option(metavar="auto|none", help="none takes the photo as frontal.")
    ] = "auto",
    corners: Annotated[
        str | None,
        typer.Option(
            metavar="X1,Y1,...,X4,Y4", help="The facade's corners, in the photo's pixels."
        ),
    ] = None,
    width_m: Annotated[float | None, typer.Option(help="The facade's width.")] = None,
    height_m: Annotated[float | None, typer.Option(help="The facade's height.")] = None,
    distance: Annotated[
        str | None,
        typer.Option(
            metavar="X1,Y1,X2,Y2,METRES", help="Two points on the facade, and their distance."
        ),
    ] = None,
    azimuth_deg: Annotated[
        float | None, typer.Option(help="Where the facade looks, clockwise from north.")
    ] = None,
    building_id: Annotated[str | None, typer.Option(help="The building's name or number.")] = None,
    table: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv",
            help="A row a photo: file, and width_m, orientation, building_id, corners and so on.",
        ),
    ] = None,
    export: Exports = None,
    gps: Annotated[
        bool, typer.Option("--gps", help="Keep the photos' GPS position in the results.")
    ] = False,
    model: ModelName = "accurate",
    method: Method = "auto",
    backbone: BackboneFolder = None,
    threads: Threads = None,
) -> None:
    """Find windows, doors, balconies and the window-to-wall ratio in photos.

    Writes a mask, JSON, SVG and overlay for each photo, and facades.csv. A second run does only
    what is missing or outdated, and never replaces an edited result.

    \b
    muntin facade house.jpg -o out
    muntin facade house.jpg -o out --width-m 12.4 --export dxf,schedule
    muntin facade photos/ -o out --table sizes.csv --export gbxml
    """
    from muntin.facade.scale import Known
    from muntin.jobs.facades import FacadeOptions, parse_photos
    from muntin.jobs.photo_table import parse_numbers

    use_backbone(backbone)
    known = Known(
        width_m=width_m,
        height_m=height_m,
        distance=parse_numbers(distance),
        azimuth_deg=azimuth_deg,
        building_id=building_id,
    )
    options = FacadeOptions(
        model=model,
        rectify=rectify,
        method=method,
        corners=parse_numbers(corners),
        known=known,
        table=table,
        keep_position=gps,
        export=tuple(export or ()),
    )
    with progress() as report:
        summary = parse_photos(photos, output, options, report, threads=threads)
    finish(summary)
