"""The project file of ``muntin risk``."""

import itertools
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, TypeAdapter, model_validator

from muntin.io.documents import checked, read_toml
from muntin.tunnel.beam import MAX_OPENING_RATIO
from muntin.tunnel.case import (
    MAX_OPEN_FACES,
    Fraction,
    Height,
    Method,
    NotEmpty,
    Number,
    Positive,
    Settings,
)
from muntin.tunnel.measured import RATIO_MARGIN

LOCAL = "local"
"""As a ``crs``: a site grid in metres, with y to the north."""
MAX_ROUTES = 20
MAX_FOUNDATION_M = 100.0

Profile = tuple[tuple[float, float], ...]


def _is_number(given: Any) -> bool:
    return type(given) in (int, float) and abs(given) < 1e12


def _along_the_line(given: Any) -> float | str | Profile:
    if isinstance(given, str):
        return given
    if _is_number(given):
        return float(given)
    pairs: Any = given if isinstance(given, list | tuple) and given else [None]
    if not all(
        isinstance(p, list | tuple) and len(p) == 2 and all(map(_is_number, p)) for p in pairs
    ):
        raise ValueError("give a number, a column's name, or pairs like [[0, 18], [500, 24]]")
    if any(before[0] >= after[0] for before, after in itertools.pairwise(pairs)):
        raise ValueError("the chainages must ascend")
    return tuple((float(chainage), float(value)) for chainage, value in pairs)


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _as_text(given: Any) -> Any:
    return str(given) if type(given) is int else given


def _lower_case(given: Any) -> Any:
    return given.strip().lower() if isinstance(given, str) else given


Quantity = Annotated[float | str | Profile, PlainValidator(_along_the_line)]
"""A constant, a column of the route's file, or pairs of chainage and value."""
Text = Annotated[str, BeforeValidator(_as_text), Field(min_length=1, pattern=r"^[^\x00]*$")]
Structure = Annotated[Literal["masonry", "frame", "piled"], BeforeValidator(_lower_case)]
_Listed = BeforeValidator(_as_list)
_Heights = Annotated[tuple[Height, ...], Field(max_length=8), NotEmpty, _Listed]
_Spread = Annotated[Fraction, Field(le=0.6)]


class Source(Settings):
    """A file with geometry. ``crs`` is for a file that names none."""

    file: Text
    layer: Text | None = None
    crs: Text | None = None


class BuildingSource(Source):
    """The buildings, and which columns describe them."""

    id_column: Text | None = None
    eaves_height_column: Text | None = None
    foundation_depth_column: Text | None = None
    structure_column: Text | None = None
    piled_column: Text | None = None
    structures: dict[str, Structure] = Field(default_factory=dict)


class TunnelSource(Source):
    """One bore. Bores with the same ``route`` are built together."""

    route: Annotated[Text, Field(max_length=80)]
    select: dict[str, Text] = Field(default_factory=dict)
    coordinates: tuple[Text, Text] = ("x", "y")
    depth_m: Quantity | None = None
    elevation_m: Quantity | None = None
    ground_elevation_m: Quantity | None = None
    measured_to: Annotated[Literal["axis", "crown", "rail"], BeforeValidator(_lower_case)]
    rail_below_axis_m: Positive | None = None
    diameter_m: Quantity
    volume_loss: Quantity
    trough_width: Quantity
    direction: Literal["either", "forward", "backward"] = "either"

    @model_validator(mode="after")
    def _level_is_clear(self) -> Self:
        if (self.depth_m is None) == (self.elevation_m is None):
            raise ValueError("give either depth_m or elevation_m")
        if (self.elevation_m is None) != (self.ground_elevation_m is None):
            raise ValueError("elevation_m and ground_elevation_m go together")
        if (self.measured_to == "rail") == (self.rail_below_axis_m is None):
            raise ValueError('measured_to = "rail" and rail_below_axis_m go together')
        return self


class OpeningSources(Settings):
    """Facade results, as files or folders, and a table that overrules them."""

    facades: Annotated[tuple[Text, ...], _Listed] = ()
    table: Text | None = None


class Assumed(Settings):
    """What stands in for missing data. Of several heights, the worst counts."""

    eaves_height_m: _Heights = (3.0, 6.0, 12.0, 24.0)
    foundation_depth_m: Annotated[Number, Field(ge=0, le=MAX_FOUNDATION_M)] = 2.0
    structure: Literal["masonry", "frame"] = "masonry"
    opening_ratio: Fraction = MAX_OPENING_RATIO


class Uncertainty(Settings):
    """Coefficients of variation of two lognormal factors, and ranges of the opening ratio."""

    volume_loss_cov: Fraction = 0.3
    trough_width_cov: _Spread = 0.15
    measured_ratio_margin: Fraction = RATIO_MARGIN
    unknown_ratio_range: tuple[Fraction, Fraction] = (0.05, MAX_OPENING_RATIO)


class Output(Settings):
    """What to write beyond the tables."""

    at_risk_from_category: Annotated[int, Field(strict=True, ge=1, le=4)] = 2
    contours_mm: Annotated[tuple[Positive, ...], Field(max_length=50)] = (1, 5, 10, 25, 50, 75)
    city_model: bool = True


class Project(Settings):
    """Buildings, the tunnels that may be built under them, and how to assess them."""

    title: Text = "Tunnel damage screening"
    crs: Text | None = None
    buildings: BuildingSource
    tunnels: Annotated[tuple[TunnelSource, ...], NotEmpty, _Listed]
    openings: OpeningSources = Field(default_factory=OpeningSources)
    assumed: Assumed = Field(default_factory=Assumed)
    method: Method = Field(default_factory=Method)
    uncertainty: Uncertainty = Field(default_factory=Uncertainty)
    output: Output = Field(default_factory=Output)

    @model_validator(mode="after")
    def _routes_are_distinct_and_few(self) -> Self:
        names = [tunnel.route for tunnel in self.tunnels]
        if len(set(names)) > MAX_ROUTES or max(map(names.count, names)) > MAX_OPEN_FACES:
            raise ValueError(f"tunnels: at most {MAX_ROUTES} routes of {MAX_OPEN_FACES} bores each")
        if len(set(names)) != len({name.strip().casefold() for name in names}):
            raise ValueError("tunnels: two route names differ only in case or spaces")
        for number, tunnel in enumerate(self.tunnels):
            if tunnel in self.tunnels[:number]:
                raise ValueError(
                    f"tunnels.{number} repeats an earlier bore; change its file or route"
                )
        return self

    def files(self, folder: Path) -> list[Path]:
        """Every file and folder that the project names, for a project file in ``folder``."""
        names = [self.buildings.file, *(tunnel.file for tunnel in self.tunnels)]
        names += filter(None, [*self.openings.facades, self.openings.table])
        return [located(name, folder) for name in names]


def located(name: str, folder: Path) -> Path:
    """A path from a project file, which may have been written on Windows."""
    return folder / name.replace("\\", "/")


def read_project(path: Path) -> Project:
    """A checked project file."""
    return checked(TypeAdapter(Project), read_toml(path), path)
