"""Labelled sets made ready for training: checked, split and described."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from muntin.errors import InputError, UsageError
from muntin.io.labels import splits
from muntin.io.labels.check import CheckedSet
from muntin.io.labels.dataset import Problem
from muntin.io.labels.splits import Split
from muntin.train.facade_task import is_held_out
from muntin.train.roofs import Roofs


def problems_of(sets: Sequence[CheckedSet]) -> list[Problem]:
    """All problems, the bad files last, where a terminal shows them."""
    problems = [problem for each in sets for problem in each.data_set.problems]
    return sorted(problems, key=lambda problem: problem.is_bad)


def left_out(sets: Sequence[CheckedSet], split: Split) -> list[Problem]:
    """A note on each picture that a user's split does not list."""
    return [
        Problem(f"{entry.photo} is not in the split, and is left out.", is_bad=False)
        for each in sets
        for entry in each.data_set.entries
        if (each.data_set.name, entry.name) not in split
    ]


def refuse_bad_files(sets: Sequence[CheckedSet], remedy: str) -> None:
    """Raise an error that names every bad file."""
    if bad := [problem.message for problem in problems_of(sets) if problem.is_bad]:
        raise InputError("\n  ".join([f"{len(bad)} of the files cannot be used. {remedy}", *bad]))


def split_of(sets: Sequence[CheckedSet], split: str | None, fold: str | None, seed: int) -> Split:
    """The split that ``--split`` or ``--fold`` asks for; else a tenth validates, chosen by name."""
    if split and fold:
        raise UsageError("Give either --split or --fold.")
    if fold:
        parts = [splits.split_by_fold(each, *splits.parse_fold(fold), seed) for each in sets]
    elif split and (shares := splits.parse_shares(split)):
        parts = [splits.split_by_shares(each, shares, seed) for each in sets]
    elif split:
        if not Path(split).is_file():
            raise UsageError(f"The split '{split}' is neither like 70/10/20 nor a CSV file.")
        return splits.read_split(Path(split), [each.data_set for each in sets])
    else:
        return {
            (each.data_set.name, entry.name): splits.PARTS[is_held_out(entry)]
            for each in sets
            for entry in each.data_set.entries
        }
    return {key: part for each in parts for key, part in each.items()}


def digest_of(sets: Sequence[CheckedSet], roofs: Roofs | None = None) -> str:
    """Changes with any photo or label."""
    parts = [(f.photo_sha256, f.labels_sha256) for each in sets for f in each.facts.values()]
    return hashlib.sha256(repr([*parts, *(roofs or {}).items()]).encode()).hexdigest()
