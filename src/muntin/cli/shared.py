"""Options and progress that several commands share."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from muntin.progress import Report

OutputFolder = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="Folder for the results.")
]
ModelName = Annotated[
    str, typer.Option("--model", metavar="NAME_OR_FILE", help="accurate, fast or a model file.")
]
Threads = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
BackboneFolder = Annotated[
    Path | None,
    typer.Option(
        "--backbone",
        metavar="DIR",
        help="Folder with the backbone's model.safetensors, in place of the download.",
    ),
]

_SECONDS_BETWEEN_LINES = 10


def use_backbone(folder: Path | None) -> None:
    """Make ``--backbone`` known to every model that this process loads."""
    import os

    if folder:
        os.environ["MUNTIN_BACKBONE"] = str(folder)


def say(message: str) -> None:
    """Tell the user something, on standard error."""
    print(message, file=sys.stderr)


@contextmanager
def progress() -> Iterator[Report]:
    """A bar for each stage on a terminal; elsewhere, a line now and then."""
    if not sys.stderr.isatty():
        yield _lines()
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TaskID

    with Progress(console=Console(stderr=True)) as bars:
        stages: dict[str, TaskID] = {}

        def report(stage: str, share: float) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(escape(stage), total=1)
            bars.update(stages[stage], completed=share)

        yield report


def _lines() -> Report:
    last = time.monotonic()
    seen: set[str] = set()

    def report(stage: str, share: float) -> None:
        nonlocal last
        if share >= 1 and stage not in seen:
            say(stage)
        elif share < 1 and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            say(f"{stage}: {share:.0%}")
            last = time.monotonic()
        seen.add(stage)

    return report
