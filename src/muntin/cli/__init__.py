"""The ``muntin`` command. A command's module imports its job late, so that help is quick."""

import atexit
import gc
import importlib
import sys
from typing import Annotated

import typer

from muntin import __version__
from muntin.errors import MissingExtraError, MuntinError, OutputError

COMMANDS = (
    *("facade", "regularize", "export", "patterns", "footprints", "square", "wall", "risk"),
    *("train", "evaluate", "experiment", "serve", "worker", "submit"),
)
_EXTRAS = {
    "geo": ("matplotlib", "pyarrow", "pyogrio", "pyproj", "rasterio", "skfem"),
    "train": ("segmentation_models_pytorch", "timm", "torch"),
    "service": (
        "amqp",
        "celery",
        "fastapi",
        "kombu",
        "prometheus_client",
        "starlette",
        "uvicorn",
    ),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"muntin {__version__}")
        raise typer.Exit


def _muntin(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn pictures of buildings into geometry to measure, draw and calculate with.

    Exit status: 0 done, 1 some inputs failed (the rest are done), 2 wrong call.
    """


def application() -> typer.Typer:
    """With only the command that ``sys.argv`` names, if it names one."""
    commands = typer.Typer(
        callback=_muntin,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    asked = [name for name in sys.argv[1:2] if name in COMMANDS]
    for name in asked or COMMANDS:
        commands.command()(getattr(importlib.import_module(f"muntin.cli.{name}"), name))
    return commands


def main() -> None:
    """Run the command that ``sys.argv`` names, and turn our errors into one line."""
    atexit.register(gc.freeze)  # A last collection of the libraries' objects takes 0.2 s.
    try:
        application()(prog_name="muntin")
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        for extra, packages in _EXTRAS.items():
            if package in packages:
                _stop(MissingExtraError(extra), 2)
        raise
    except (OutputError, OSError) as error:
        _stop(error, 1)
    except MemoryError:
        _stop("There is not enough memory for this input.", 1)
    except MuntinError as error:
        _stop(error, 2)


def _stop(error: Exception | str, status: int) -> None:
    print(f"Error: {error}", file=sys.stderr)
    raise SystemExit(status)
