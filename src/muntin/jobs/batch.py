"""Turn many inputs into results: in parallel, in bounded memory, and resuming after a kill."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from muntin.arrays import Mask
from muntin.cores import in_order
from muntin.errors import MuntinError, OutputError
from muntin.export.formats import Format
from muntin.io.atomic import write_atomically
from muntin.io.masks import write_mask
from muntin.io.results import read_results, write_result
from muntin.io.tables import Cell, write_table
from muntin.jobs.buildings import Buildings
from muntin.jobs.export import write_exports
from muntin.jobs.inputs import Input, Inputs
from muntin.jobs.places import Place, Places, printable, sha256_of
from muntin.jobs.rows import COLUMNS, row_of
from muntin.progress import Report
from muntin.records.drawing import draw
from muntin.records.result import Result, Setting

TABLE = "facades.csv"
_PROBLEMS_KEPT = 50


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


@dataclass(frozen=True)
class Outcome:
    """One input's end: a result, new or kept, or an error."""

    place: Place
    result: Result | None
    is_kept: bool = False
    problems: Sequence[str] = ()


@dataclass
class Summary:
    """A batch's end. ``problems`` holds the first few of ``problem_count``."""

    table: Path
    statuses: Counter[str] = field(default_factory=Counter)
    kept: int = 0
    problem_count: int = 0
    problems: list[str] = field(default_factory=list)
    notes: Sequence[str] = ()
    last: Result | None = None

    def add_problems(self, problems: Sequence[str]) -> None:
        """Count them, and keep the first few."""
        self.problem_count += len(problems)
        self.problems += problems[: _PROBLEMS_KEPT - len(self.problems)]


def run_batch(
    inputs: Inputs, maker: Maker, formats: Sequence[Format], report: Report, workers: int
) -> Summary:
    """Write each input's files, and the table with a row for each."""
    total, output = inputs.count(), inputs.output
    places, buildings, summary = Places(output), Buildings(formats), Summary(output / TABLE)

    def rows() -> Iterator[dict[str, Cell]]:
        claimed = map(places.claim, inputs)
        outcomes = in_order(lambda place: process(place, maker, formats), claimed, workers)
        for done, outcome in enumerate(outcomes, 1):
            place, result = outcome.place, outcome.result
            row: dict[str, Cell] = (
                row_of(result) if result else {"status": "error", "note": outcome.problems[0]}
            )
            row["file"] = printable(place.source.name)
            if result:
                row["result"] = place.file(".json").relative_to(output).as_posix()
                buildings.add(place.file(".json"), result)
            summary.statuses[str(row["status"])] += 1
            summary.kept += outcome.is_kept
            summary.add_problems(outcome.problems)
            summary.last = result
            if total > 1:
                report("Inputs", min(done / total, 1))
            yield row
        for row in _earlier_rows(output, places):
            if row.get("building_id"):
                for path, stored in read_results([output / str(row["result"])]):
                    if isinstance(stored, Result):
                        buildings.add(path, stored)
            yield row

    write_table(summary.table, COLUMNS, rows())
    summary.notes = buildings.write(output)
    return summary


def process(place: Place, maker: Maker, formats: Sequence[Format] = ()) -> Outcome:
    """Make and write one input's files, unless they are there, current or edited."""
    source, result = place.source, place.stored
    try:
        digest, settings = sha256_of(source.path), maker.settings(source)
        is_kept = result is not None and (
            result.is_edited
            or (
                (result.input_sha256, result.settings) == (digest, settings)
                and all(place.file(ending).exists() for ending in maker.endings)
            )
        )
        if result is None or not is_kept:
            made = maker.make(source)
            name = printable(source.name)
            result = replace(
                made.result,
                file=name,
                input_sha256=digest,
                input_place=source.place,
                settings=settings,
            )
            _write(place, made, result)
        return Outcome(place, result, is_kept, write_exports(result, place.stem, formats))
    except OutputError:
        raise
    except Exception as error:  # Even a fault of ours must not cost the rest of the batch.
        cause = str(error) if isinstance(error, MuntinError) else f"unexpected {error!r}"
        named = cause if source.path.name in cause else f"{source.name}: {cause}"
        return Outcome(place, None, problems=[printable(named)])


def _write(place: Place, made: Made, result: Result) -> None:
    """The JSON file comes last and vouches for the others."""
    if place.stored:
        write_result(place.file(".json"), replace(place.stored, settings={}))
    write_mask(place.file(".mask.png"), made.mask)
    write_atomically(place.file(".svg"), draw(result.facades, result.file))
    if made.overlay:
        write_atomically(place.file(".overlay.jpg"), made.overlay)
    write_result(place.file(".json"), result)


def _earlier_rows(output: Path, places: Places) -> Iterator[dict[str, Cell]]:
    """The rows of other inputs whose results are still in the folder."""
    if (output / TABLE).is_file():
        with (output / TABLE).open(encoding="utf-8-sig", errors="replace", newline="") as file:
            for row in csv.DictReader(file):
                name = (row.get("result") or "").removesuffix(".json")
                if (output / f"{name}.json").is_file() and not places.is_taken(output / name):
                    yield dict(row)
