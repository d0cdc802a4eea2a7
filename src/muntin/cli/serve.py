"""``muntin serve``."""

from pathlib import Path
from typing import Annotated

import typer

from muntin.cli.shared import BackboneFolder, ModelName, Threads, say, use_backbone


def serve(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Keeps uploads, results and corrections.")
    ] = Path("muntin-work"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8642,
    host: Annotated[
        str, typer.Option(help="Any address but this machine's own needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="MUNTIN_TOKEN", help="A secret that every user must give.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    model: ModelName = "accurate",
    footprint_model: Annotated[
        str, typer.Option(metavar="NAME_OR_FILE", help="The model for aerial scenes.")
    ] = "accurate",
    max_upload_mb: Annotated[int, typer.Option(min=1, help="The largest file to take.")] = 2000,
    backbone: BackboneFolder = None,
    threads: Threads = None,
) -> None:
    """Open a page to drop photos and aerial scenes on, and to correct and download the results.

    \b
    muntin serve
    muntin serve survey --model tuned.muntin
    MUNTIN_TOKEN=a-long-secret-of-yours muntin serve --host 0.0.0.0 --no-browser
    """
    import sys
    import threading
    import webbrowser

    from muntin.segment.model_file import locate
    from muntin.service.web.app import WebOptions
    from muntin.service.web.server import run_server

    def announce(address: str) -> None:
        ending = "?token=YOUR_TOKEN" if token else ""
        say(f"Muntin is at {address}{ending} and keeps its work in {folder}. Stop it with Ctrl+C.")
        if browser and not token and sys.stderr.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    use_backbone(backbone)
    locate(model, "facade")
    locate(footprint_model, "footprints")
    options = WebOptions(
        folder=folder,
        token=token,
        model=model,
        footprint_model=footprint_model,
        max_upload_mb=max_upload_mb,
        threads=threads,
    )
    run_server(options, host, port, announce)
