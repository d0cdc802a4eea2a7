"""Make one input's result and files, unless an earlier run has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from muntin.arrays import Mask
from muntin.errors import MuntinError, OutputError
from muntin.export.formats import FORMATS, Format
from muntin.io.atomic import write_atomically
from muntin.io.masks import write_mask
from muntin.io.results import write_result
from muntin.jobs.export import write_exports
from muntin.jobs.inputs import Input
from muntin.jobs.places import Place, printable, sha256_of
from muntin.records.drawing import draw
from muntin.records.result import Result, Setting


@dataclass(frozen=True)
class Made:
    """What a job makes of one input."""

    result: Result
    mask: Mask
    overlay: bytes | None = None


class Maker(Protocol):
    """The part of a batch that knows what the inputs are."""

    endings: Sequence[str]
    """Of the files that it writes beside each result."""

    def settings(self, source: Input) -> dict[str, Setting]:
        """All that decides the result besides the file. Another value outdates a stored result."""

    def make(self, source: Input) -> Made:
        """The result."""

    def amend(self, edited: Result, source: Input) -> Result:
        """An edited result, with those of the settings that leave its shapes as they are."""
        return edited


@dataclass(frozen=True)
class Outcome:
    """One input's end: a result, new or kept, or an error."""

    place: Place
    result: Result | None
    is_kept: bool = False
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()


def process(place: Place, maker: Maker, formats: Sequence[Format] = ()) -> Outcome:
    """Make and write one input's files, unless they are there, current or edited."""
    source = place.source
    try:
        result, notes = _current(place, maker)
        is_kept = result is place.stored
        notes += outdated_exports(place, result, formats)
        exports = write_exports(result, place.stem, formats, photo=source.path)
        return Outcome(place, result, is_kept, exports.problems, notes + exports.notes)
    except OutputError:
        raise
    except Exception as error:  # Even a fault of ours must not cost the rest of the batch.
        cause = str(error) if isinstance(error, MuntinError) else f"unexpected {error!r}"
        if isinstance(error, MemoryError):
            cause = "there is not enough memory for it."
        named = cause if source.path.name in cause else f"{source.name}: {cause}"
        return Outcome(place, None, problems=[printable(named)])


def _current(place: Place, maker: Maker) -> tuple[Result, list[str]]:
    source, stored = place.source, place.stored
    digest, settings = sha256_of(source.path), maker.settings(source)
    if stored and stored.is_edited:
        result = maker.amend(stored, source)
        if result is not stored:
            write_atomically(place.file(".svg"), draw(result.facades, result.file))
            write_result(place.file(".json"), result)
        is_outdated = any(result.settings.get(name) != value for name, value in settings.items())
        note = f"{place.file('.json')} is edited, so its shapes stay, although settings differ."
        return result, [note] * is_outdated
    is_whole = all(place.file(ending).exists() for ending in maker.endings)
    if stored and is_whole and (stored.input_sha256, stored.settings) == (digest, settings):
        return stored, []
    made = maker.make(source)
    result = replace(
        made.result,
        file=printable(source.name),
        input_sha256=digest,
        input_place=source.place,
        settings=settings,
    )
    _write(place, made, result)
    return result, []


def _write(place: Place, made: Made, result: Result) -> None:
    """The JSON file comes last, and its settings vouch for the other files."""
    # After a kill, no old JSON file may vouch for them, nor may they pass for the user's own.
    if place.stored or place.is_beside_input:
        write_result(place.file(".json"), replace(result, settings={}))
    write_mask(place.file(".mask.png"), made.mask)
    write_atomically(place.file(".svg"), draw(result.facades, result.file))
    if made.overlay:
        write_atomically(place.file(".overlay.jpg"), made.overlay)
    write_result(place.file(".json"), result)


def outdated_exports(place: Place, result: Result | None, renewed: Sequence[Format]) -> list[str]:
    """A note, if there are any. They are not renewed unasked: a person may have worked on one."""
    if not (result and place.stored) or result.facades == place.stored.facades:
        return []
    names = ",".join(
        each.name
        for each in FORMATS.values()
        if each.name != "svg" and each not in renewed and place.file(each.suffix).exists()
    )
    return [f"Results have changed since they were exported. Add --export {names}."] * bool(names)
