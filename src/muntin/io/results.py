"""Results as JSON files."""

import functools
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from muntin.errors import InputError
from muntin.io.atomic import write_atomically
from muntin.io.documents import checked, read_json
from muntin.io.folders import walk
from muntin.progress import Report, silent
from muntin.records.facade import Facade
from muntin.records.result import Result

# Written for readers of the file, and worked out again on reading.
MEASURES = (
    *("window_to_wall_ratio", "opening_ratio", "ratio_bounds", "aspect_ratio", "hidden_share"),
    *("width_m", "height_m", "area_m2", "needs_review"),
)
_LARGEST_NUMBER = 1e12


class NotAResultError(InputError):
    """A JSON file is some other program's."""


@functools.cache
def _adapter() -> TypeAdapter[Result]:
    # In a union, since only then may the settings be given from outside the dataclass.
    either: Any = Result | None
    return TypeAdapter(either, config=ConfigDict(allow_inf_nan=False))


def to_document(result: Result) -> dict[str, Any]:
    """A result as plain JSON values, with its status and each facade's measures."""
    document: dict[str, Any] = _adapter().dump_python(result, mode="json", warnings=False)
    for facade, stored in zip(result.facades, document["facades"], strict=True):
        stored["measures"] = {name: getattr(facade, name) for name in MEASURES}
    return document | {"status": result.status}


def from_document(document: Any, source: object) -> Result:
    """The result in parsed JSON. ``source`` names it in errors."""
    if not isinstance(document, dict) or document.get("format") != "muntin-result":
        raise NotAResultError(f"{source} is not a Muntin result.")
    version = document.get("format_version")
    if isinstance(version, int) and version > 1:
        raise InputError(f"{source} is from a newer Muntin. Upgrade to read it.")
    result = checked(_adapter(), document, source)
    if not all(0 < side < _LARGEST_NUMBER for side in (result.width, result.height)):
        raise InputError(f"{source}: no photo has that width and height.")
    for facade in result.facades:
        if flaw := _flaw_of(facade):
            raise InputError(f"{source}: facade {facade.id} has {flaw}.")
    return result


def _flaw_of(facade: Facade) -> str | None:
    """What a program that changed the file may have got wrong, and no type tells."""
    rings = [facade.outline, *facade.hidden]
    rings += (ring for element in facade.elements for ring in (element.polygon, *element.holes))
    numbers = chain.from_iterable(chain(*rings, facade.homography))
    if max(facade.metres_per_unit or 0, *map(abs, numbers)) > _LARGEST_NUMBER:
        return f"a coordinate or scale beyond {_LARGEST_NUMBER:.0e}"
    if abs(np.linalg.det(facade.homography)) < _LARGEST_NUMBER**-3:
        return "a homography that cannot be inverted"
    if facade.ratio_margin < 0 or not 0 <= facade.cut_off_share <= 1:
        return "a ratio_margin below 0, or a cut_off_share outside 0 to 1"
    if len({element.id for element in facade.elements}) < len(facade.elements):
        return "two elements with one id"
    return None


def write_result(path: Path, result: Result) -> None:
    """Write a result's JSON file."""
    write_atomically(path, json.dumps(to_document(result), separators=(",", ":")) + "\n")


def read_result(path: str | Path) -> Result:
    """Read the JSON file that ``muntin facade`` or ``muntin regularize`` wrote."""
    return from_document(read_json(Path(path)), path)


def read_results(
    inputs: Iterable[Path], report: Report = silent
) -> Iterator[tuple[Path, Result | InputError]]:
    """Each named file and each result in the named folders once, or why it cannot be read."""
    found: dict[Path, tuple[Path, bool]] = {}
    for given in inputs:
        is_named = not given.is_dir()
        for path in [given] if is_named else sorted(p for p in walk(given) if p.suffix == ".json"):
            found.setdefault(path.resolve(), (path, is_named))
    for number, (path, is_named) in enumerate(found.values()):
        report("Reading results", number / len(found))
        try:
            yield path, read_result(path)
        except InputError as error:
            if is_named or not isinstance(error, NotAResultError):
                yield path, error
    report("Reading results", 1)


def result_schema() -> dict[str, Any]:
    """The JSON Schema of a result file."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **TypeAdapter(Result).json_schema(),
    }
