"""Cluster stored facades by layout, find those like a given one, and draw a contact sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from muntin.arrays import Floats
from muntin.errors import InputError, UsageError
from muntin.export.html import data_address, render
from muntin.facade.layout import TRAITS, layout_of
from muntin.facade.patterns import MOST_CLUSTERS, Clusters, cluster, most_like
from muntin.io.atomic import write_atomically
from muntin.io.folders import held, require_folder
from muntin.io.results import read_result
from muntin.io.tables import Cell, write_table
from muntin.jobs.stored import stored_results
from muntin.progress import Report, silent
from muntin.records.drawing import draw

_SHOWN_A_CLUSTER = 16
_MOST_SHOWN_ALIKE = 200
_NAMES = ("result", "file", "facade")


@dataclass(frozen=True, slots=True)
class _Entry:
    path: Path
    file: str
    facade_id: str
    number: int

    @property
    def names(self) -> dict[str, Cell]:
        return dict(zip(_NAMES, (str(self.path), self.file, self.facade_id), strict=True))

    def picture(self, remark: str = "") -> tuple[str, str]:
        drawing = draw([read_result(self.path).facades[self.number]])
        caption = f"{self.file} ({self.facade_id})" if self.number else self.file
        return caption + remark, data_address(drawing.encode(), "image/svg+xml")


@dataclass(frozen=True)
class _Section:
    title: str
    description: str
    pictures: list[tuple[str, str]]


@dataclass
class PatternSummary:
    """What ``find_patterns`` did. ``skipped`` facades have no openings or no trusted plane."""

    facades: int = 0
    clusters: int = 0
    skipped: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        text = f"Facades: {self.facades}. Clusters: {self.clusters}."
        skipped = f" Left out for lack of openings or a trusted plane: {self.skipped}."
        return text + skipped * bool(self.skipped)


def find_patterns(
    inputs: Sequence[Path],
    output: Path,
    *,
    count: int | None = None,
    like: Path | None = None,
    top: int = 15,
    report: Report = silent,
) -> PatternSummary:
    """Write patterns.csv, clusters.csv, patterns.html and, with ``like``, similar.csv."""
    if count is not None and not 1 <= count <= MOST_CLUSTERS:
        raise UsageError(f"The number of clusters must be from 1 to {MOST_CLUSTERS}.")
    require_folder(output)
    wanted = _wanted(like) if like else None
    summary = PatternSummary()
    entries, traits, vectors = _read(inputs, summary, report)
    clusters = cluster(vectors, count)
    summary.facades, summary.clusters = len(entries), len(clusters)
    sections, groups = [], []
    for label in range(len(clusters)):
        members = clusters.members(label)
        usual = _named(np.median(traits[members], axis=0))
        shown = [entries[index].picture() for index in members[:_SHOWN_A_CLUSTER]]
        sections.append(_Section(f"Cluster {label + 1}", _in_words(len(members), usual), shown))
        groups.append(
            {"cluster": label + 1, "count": len(members), **usual, **entries[members[0]].names}
        )
    columns = (*_NAMES, "cluster", "distance", *TRAITS)
    with held(output, report):
        if wanted:
            sections.insert(0, _similar(entries, vectors, *wanted, top, output))
        write_table(output / "clusters.csv", ("cluster", "count", *TRAITS, *_NAMES), groups)
        write_table(output / "patterns.csv", columns, _rows(entries, traits, clusters))
        page = render("patterns.html", summary=str(summary), sections=sections)
        write_atomically(output / "patterns.html", page)
    return summary


def _wanted(path: Path) -> tuple[_Entry, Floats]:
    if path.suffix.casefold() != ".json":
        raise UsageError(
            f"--like takes the .json result that muntin facade wrote, not {path.name}."
        )
    result = read_result(path)
    layout = layout_of(result.main)
    if layout is None:
        raise InputError(f"{path} has no layout to compare: no openings, or no trusted plane.")
    return _Entry(path, result.file, result.main.id, 0), layout.vector


def _read(
    inputs: Sequence[Path], summary: PatternSummary, report: Report
) -> tuple[list[_Entry], Floats, Floats]:
    entries, traits, vectors = [], [], []
    for path, result in stored_results(inputs, summary.problems, report):
        for number, facade in enumerate(result.facades or [result.main]):
            if (layout := layout_of(facade)) is None:
                summary.skipped += 1
                continue
            entries.append(_Entry(path, result.file, facade.id, number))
            traits.append(np.array([layout.traits[name] for name in TRAITS]))
            vectors.append(layout.vector)
    if not entries:
        cause = "Found no result of muntin facade with openings and a trusted plane."
        raise InputError(" ".join([cause, *summary.problems[:3]]))
    return entries, np.array(traits), np.array(vectors)


def _similar(
    entries: Sequence[_Entry],
    vectors: Floats,
    given: _Entry,
    vector: Floats,
    top: int,
    output: Path,
) -> _Section:
    order, distances = most_like(vectors, vector)
    found = [
        (entries[index], round(distance, 3))
        for index, distance in zip(order[: top + 1], distances.tolist(), strict=False)
        if entries[index].number or not entries[index].path.samefile(given.path)
    ][:top]
    rows = ({"rank": n, "distance": d, **entry.names} for n, (entry, d) in enumerate(found, 1))
    write_table(output / "similar.csv", ("rank", "distance", *_NAMES), rows)
    pictures = [entry.picture(f", {d:.1f}") for entry, d in found[:_MOST_SHOWN_ALIKE]]
    description = "The given facade, then the nearest with their distances."
    return _Section(f"Most like {given.file}", description, [given.picture(), *pictures])


def _named(traits: Floats) -> dict[str, float]:
    return dict(zip(TRAITS, traits.round(3).tolist(), strict=True))


def _rows(entries: Sequence[_Entry], traits: Floats, found: Clusters) -> Iterator[dict[str, Cell]]:
    for index, entry in enumerate(entries):
        place = {
            "cluster": int(found.labels[index]) + 1,
            "distance": round(found.distances[index], 3),
        }
        yield {**entry.names, **place, **_named(traits[index])}


def _in_words(count: int, usual: dict[str, float]) -> str:
    features = (
        ("wide windows", usual["window_aspect"] > 1.2),
        ("tall windows", usual["window_aspect"] < 0.55),
        ("coupled windows", usual["coupled_share"] > 0.4),
        ("arched or round openings", usual["curved_share"] > 0.25),
        ("balconies", usual["balcony_share"] > 0.1),
        ("an open street level", usual["street_level_open_share"] > usual["glazed_share"] + 0.15),
        ("openings off the grid", usual["off_grid_share"] > 0.1),
    )
    words = [
        f"{usual['floors']:.0f} × {usual['bays']:.0f} floors and bays",
        f"{usual['glazed_share']:.0%} openings",
        *(name for name, is_present in features if is_present),
    ]
    return f"Facades: {count}. Typically {', '.join(words)}."
