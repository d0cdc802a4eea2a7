"""Pictures of buildings to geometry that people can measure, draw and calculate with."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from muntin.errors import MuntinError as MuntinError
    from muntin.facade.parse import parse_facade as parse_facade
    from muntin.facade.parse import parse_photo as parse_photo
    from muntin.io.results import read_result as read_result
    from muntin.jobs.footprints import buildings_in as buildings_in
    from muntin.records.element import Element as Element
    from muntin.records.facade import Facade as Facade
    from muntin.records.result import Result as Result
    from muntin.shapes.regularization import regularize as regularize
    from muntin.tunnel.wall import assess_wall as assess_wall

# Imported on first use, so that `import muntin` loads no heavy library.
_HOMES = {
    "Element": "records.element",
    "Facade": "records.facade",
    "MuntinError": "errors",
    "Result": "records.result",
    "assess_wall": "tunnel.wall",
    "buildings_in": "jobs.footprints",
    "parse_facade": "facade.parse",
    "parse_photo": "facade.parse",
    "read_result": "io.results",
    "regularize": "shapes.regularization",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'muntin' has no attribute '{name}'")
    globals()[name] = getattr(importlib.import_module(f"muntin.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
