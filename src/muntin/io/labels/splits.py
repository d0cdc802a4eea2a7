"""Seeded, stratified splits that keep the crops of one photo together."""

import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from muntin.errors import InputError, UsageError
from muntin.io.labels.check import CheckedSet
from muntin.io.labels.dataset import DataSet
from muntin.io.labels.files import part_named
from muntin.io.tables import read_table, write_table

PARTS = ("train", "validation", "test")
Split = dict[tuple[str, str], str]
"""The part of each picture, by its data set's name and its own."""

_COLUMNS = ("data_set", "name", "part")
_VALIDATION_IN_FOLDS = 1 / 8  # With five folds, 70/10/20 again.


def deal(checked: CheckedSet, shares: Sequence[float], seed: int) -> dict[str, int]:
    """Each picture's part, as an index into ``shares``.

    Photos with the same kinds of door and balcony form a stratum, and every part gets its share
    of each stratum.
    """
    names_of: dict[str, list[str]] = defaultdict(list)
    kinds_of: dict[str, set[str]] = defaultdict(set)
    for entry in checked.data_set.entries:
        names_of[entry.group].append(entry.name)
        kinds_of[entry.group] |= checked.facts[entry.name].stratum
    groups = sorted(names_of)
    random.Random(seed).shuffle(groups)
    groups.sort(key=lambda group: sorted(kinds_of[group]))
    sizes = [0] * len(shares)
    parts: dict[str, int] = {}
    for group in groups:
        dealt = sum(sizes) + len(names_of[group])
        owed = [dealt * share / sum(shares) - n for share, n in zip(shares, sizes, strict=True)]
        part = owed.index(max(owed))
        sizes[part] += len(names_of[group])
        parts |= dict.fromkeys(names_of[group], part)
    return parts


def split_by_shares(checked: CheckedSet, shares: Sequence[float], seed: int) -> Split:
    """Training, validation and test pictures in these proportions."""
    parts = deal(checked, shares, seed)
    return {(checked.data_set.name, name): PARTS[part] for name, part in parts.items()}


def split_by_fold(checked: CheckedSet, fold: int, folds: int, seed: int) -> Split:
    """Fold ``fold`` of ``folds``, counted from 1, tests. An eighth of the rest validates."""
    data_set, parts = checked.data_set, deal(checked, [1] * folds, seed)
    split = {(data_set.name, name): "test" for name in parts}
    rest = tuple(entry for entry in data_set.entries if parts[entry.name] != fold - 1)
    shares = (1 - _VALIDATION_IN_FOLDS, _VALIDATION_IN_FOLDS)
    others = replace(checked, data_set=replace(data_set, entries=rest))
    return split | split_by_shares(others, shares, seed)


def parse_shares(text: str) -> tuple[float, ...] | None:
    """The proportions in ``70/10/20`` or ``80/20``; ``None`` if the text is something else."""
    if not re.fullmatch(r"\d+(\.\d+)?([/:,]\d+(\.\d+)?){1,2}", text.replace(" ", "")):
        return None
    shares = tuple(float(each) for each in re.split("[/:,]", text))
    if not shares[0]:
        raise UsageError(f"The split {text} leaves nothing to train on.")
    return shares


def parse_fold(text: str) -> tuple[int, int]:
    """The fold and the number of folds in ``2/5``."""
    match = re.fullmatch(r"(\d{1,3})/(\d{1,3})", text.replace(" ", ""))
    if not match or not 1 <= int(match[1]) <= int(match[2]) or int(match[2]) < 2:
        raise UsageError(f"A fold is written as 2/5, for the second of five, not as '{text}'.")
    return int(match[1]), int(match[2])


def select(data_set: DataSet, split: Mapping[tuple[str, str], str], *parts: str) -> DataSet:
    """The set with only the pictures of these parts."""
    chosen = [each for each in data_set.entries if split.get((data_set.name, each.name)) in parts]
    return replace(data_set, entries=tuple(chosen))


def write_split(path: Path, split: Split) -> None:
    """Write a split as a CSV table."""
    rows = [dict(zip(_COLUMNS, (*key, part), strict=True)) for key, part in sorted(split.items())]
    write_table(path, _COLUMNS, rows)


def read_split(path: Path, sets: Sequence[DataSet]) -> Split:
    """The parts that a CSV table gives the pictures of ``sets``. ``data_set`` may be left out."""
    listed: dict[tuple[str | None, str], str] = {}
    for row in read_table(path, _COLUMNS[1:]):
        spelled = row.text("part") or ""
        if not (part := part_named(spelled)):
            raise row.error("part", f"'{spelled}' is none of {', '.join(PARTS)}")
        key = row.text("data_set"), _composed(row.text("name") or "")
        if listed.setdefault(key, part) != part:
            raise row.error("name", f"'{key[1]}' is in two parts")
    split = {}
    for data_set in sets:
        own = data_set.name if len(sets) > 1 else _name_in_run(path, data_set, listed)
        for entry in data_set.entries:
            files = (entry.name, entry.name + entry.photo.suffix, entry.photo.name)
            spellings = [(s, _composed(n)) for s in (own, None) for n in files]
            if found := next((listed[key] for key in spellings if key in listed), None):
                split[data_set.name, entry.name] = found
    if not split:
        names = ", ".join(data_set.name for data_set in sets)
        raise InputError(f"{path} lists no picture of the data set '{names}'.")
    return split


def _composed(name: str) -> str:
    """macOS keeps the accents in files' names as characters of their own."""
    return unicodedata.normalize("NFC", name)


def _name_in_run(path: Path, data_set: DataSet, listed: Iterable[tuple[str | None, str]]) -> str:
    """A run calls the second of two sets named ``city`` ``city-2``. Their pictures tell which."""
    pictures = {_composed(entry.name) for entry in data_set.entries}
    namesake = re.compile(rf"{re.escape(data_set.name)}(-\d+)?")
    counts = Counter(s for s, name in listed if s and name in pictures and namesake.fullmatch(s))
    best = [name for name, count in counts.items() if count == max(counts.values())]
    if len(best) > 1:
        raise InputError(
            f"{path} lists these pictures both under '{best[0]}' and under '{best[1]}'. "
            "Give a copy with only this set's rows."
        )
    return best[0] if best else data_set.name
