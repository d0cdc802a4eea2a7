"""Turn many inputs into results: in parallel, in bounded memory, and resuming after a kill."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from muntin.cores import in_order
from muntin.export.formats import Format
from muntin.io.atomic import write_atomically
from muntin.io.folders import held
from muntin.io.tables import Cell, table_bytes
from muntin.jobs.buildings import Buildings
from muntin.jobs.inputs import Inputs
from muntin.jobs.making import Maker, Outcome, process
from muntin.jobs.places import Places, printable
from muntin.jobs.rows import COLUMNS, earlier_rows, refuse_foreign, result_cell, result_path, row_of
from muntin.progress import Report
from muntin.records.result import Result

TABLE = "facades.csv"
_MESSAGES_KEPT = 50


@dataclass
class Summary:
    """A batch's end. ``problems`` holds the first few of ``problem_count``."""

    table: Path
    statuses: Counter[str] = field(default_factory=Counter)
    kept: int = 0
    to_review: int = 0
    problem_count: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    last: Result | None = None

    def add(self, outcome: Outcome) -> None:
        """Count an input, and keep the first few messages."""
        self.last = result = outcome.result
        self.statuses[result.status if result else "error"] += 1
        self.kept += outcome.is_kept
        self.to_review += bool(result and result.status == "ok" and result.main.needs_review)
        self.problem_count += len(outcome.problems)
        self.problems += outcome.problems[: _MESSAGES_KEPT - len(self.problems)]
        self.notes = list(dict.fromkeys([*self.notes, *outcome.notes]))[:_MESSAGES_KEPT]


def run_batch(
    inputs: Inputs, maker: Maker, formats: Sequence[Format], report: Report, workers: int
) -> Summary:
    """Write each input's files, and the table with a row for each."""
    total, output = inputs.count(), inputs.output
    places, buildings, summary = Places(output), Buildings(formats), Summary(output / TABLE)

    def row_for(outcome: Outcome) -> dict[str, Cell]:
        source, path = outcome.place.source, outcome.place.file(".json")
        name = printable(source.name)
        if outcome.result:
            buildings.add(path, outcome.result)
            return row_of(outcome.result) | {"file": name, "result": result_cell(path, output)}
        empty = Result(file=name, width=1, height=1, facades=(), settings=maker.settings(source))
        buildings.add(None, empty)
        return {"file": name, "status": "error", "note": outcome.problems[0]}

    def rows() -> Iterator[dict[str, Cell]]:
        claimed = map(places.claim, inputs)
        outcomes = in_order(lambda place: process(place, maker, formats), claimed, workers)
        for done, outcome in enumerate(outcomes, 1):
            summary.add(outcome)
            if total > 1:
                report("Inputs", min(done / total, 1))
            yield row_for(outcome)
        for row, result in earlier_rows(summary.table, places.is_taken):
            if result:
                buildings.add(result_path(str(row["result"]), output), result)
            yield row

    with held(output, report):
        refuse_foreign(summary.table)
        write_atomically(summary.table, table_bytes(COLUMNS, rows()))
        summary.notes += buildings.write(output)
    return summary
