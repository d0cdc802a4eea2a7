"""Walk through stored results one at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from muntin.errors import UsageError
from muntin.io.results import read_results
from muntin.progress import Report, silent
from muntin.records.result import Result


def stored_results(
    inputs: Sequence[Path], problems: list[str], report: Report = silent
) -> Iterator[tuple[Path, Result]]:
    """Each named file and each result in the named folders, once. Failures go to ``problems``."""
    if missing := [given for given in inputs if not given.exists()]:
        raise UsageError(f"{missing[0]} does not exist.")
    for path, result in read_results(inputs, report):
        if isinstance(result, Result):
            yield path, result
        elif path.suffix.casefold() == ".json":
            problems.append(str(result))
        else:
            problems.append(f"{path} is not a result. Give the .json that muntin facade wrote.")


def unique_name(name: str, taken: set[str]) -> str:
    """Take ``name``, with a number if it is taken already, whatever the letter case."""
    candidate, number = name, 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name}-{number}"
    taken.add(candidate.casefold())
    return candidate
