"""Everything that Muntin found in one photo or mask."""

from dataclasses import dataclass, field
from typing import Literal

from muntin.records.facade import Facade

Status = Literal["ok", "no_facade", "untrusted_plane"]
Setting = str | float | bool | list[float] | None


@dataclass(frozen=True, kw_only=True)
class Result:
    """A photo's facades, the main one first. Every measure and export derives from this alone.

    Attributes:
        file: The input's name, relative to the folder that was given.
        width: Of the upright photo, in pixels.
        height: Of the upright photo, in pixels.
        edited: A person has corrected it, so no rerun replaces it.
        input_sha256: With the model's hash and the settings, tells whether a rerun is needed.
        input_place: A digest of the input's path, to tell it from another file of its name.
        latitude_longitude: Where the photo was taken; only stored when asked for.
        bearing_deg: Where the camera pointed, clockwise from north; likewise.
    """

    format: Literal["muntin-result"] = "muntin-result"
    format_version: Literal[1] = 1
    file: str
    width: int
    height: int
    facades: tuple[Facade, ...]
    edited: bool = False
    model: str | None = None
    model_sha256: str | None = None
    input_sha256: str | None = None
    input_place: str | None = None
    settings: dict[str, Setting] = field(default_factory=dict)
    latitude_longitude: tuple[float, float] | None = None
    bearing_deg: float | None = None

    @property
    def main(self) -> Facade:
        """The main facade; without any, an empty one whose measures are ``None``."""
        if self.facades:
            return self.facades[0]
        given = self.settings.get("building_id")
        building_id = given if isinstance(given, str) else None
        return Facade(building_id=building_id, doubts=("no facade was found",))

    @property
    def status(self) -> Status:
        """Whether the main facade can be measured, and if not, why."""
        if not self.main.outline:
            return "no_facade"
        return "untrusted_plane" if self.main.plane == "untrusted" else "ok"

    @property
    def is_edited(self) -> bool:
        """Whether it is marked as ``edited``, or any of its elements is."""
        return self.edited or any(e.origin == "edited" for f in self.facades for e in f.elements)
