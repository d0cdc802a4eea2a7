"""A grid of data sets × networks: each cell is trained once and tested on every set."""

import random
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, TypeAdapter

from muntin.classes import UNLABELLED
from muntin.cores import usable_cores
from muntin.errors import InputError, UsageError
from muntin.evaluate.cross_table import Figures, as_markdown, figures_of, rows_of
from muntin.evaluate.predictors import model_predictor
from muntin.evaluate.scoring import score_set
from muntin.io.atomic import write_atomically
from muntin.io.documents import checked, read_json
from muntin.io.folders import held
from muntin.io.labels.check import CheckedSet, check
from muntin.io.labels.dataset import DataSet, Entry, Labels, Problem
from muntin.io.labels.mapping import parse_mapping
from muntin.io.labels.reading import read_data_set
from muntin.io.labels.splits import Split, select, split_by_shares, write_split
from muntin.io.tables import write_table
from muntin.jobs.labelled_sets import digest_of, problems_of
from muntin.progress import Report, silent
from muntin.segment.model_file import SUFFIX, write_model
from muntin.train.checkpoint import CHECKPOINT
from muntin.train.fit import Schedule
from muntin.train.plan import Plan, Source, read_plan
from muntin.train.run import choose_device, facade_manifest, facade_task, train_model

_MODEL = f"model{SUFFIX}"


@dataclass(frozen=True)
class _Prepared:
    """A data set's pictures to learn from, with their split, and its pictures to test on."""

    learning: CheckedSet | None
    split: Split
    test: CheckedSet


class _Cell(BaseModel):
    """``cell.json``. ``inputs`` and the keys of ``figures`` are digests of what was used."""

    format_version: Literal[1] = 1
    inputs: str
    steps: int
    core_minutes: float
    figures: dict[str, Figures] = {}


def run_experiment(
    plan_file: Path,
    output: Path,
    report: Report = silent,
    *,
    device: str = "auto",
    threads: int | None = None,
) -> tuple[str, list[Problem]]:
    """Run the cells that ``output`` lacks. Gives the tables as Markdown, and what was left out."""
    plan = read_plan(plan_file)
    for network in plan.networks:
        facade_manifest(network)  # Refuses an unknown one before hours are spent.
    given = plan.budget.model_dump(include={f.name for f in fields(Schedule)}, exclude_none=True)
    given |= {"core_minutes": plan.budget.core_minutes, "device": choose_device(device)}
    schedule = Schedule(seed=plan.seed, threads=threads or usable_cores(), **given)
    sets = {n: _prepare(n, source, plan, schedule, report) for n, source in plan.data.items()}
    with held(output, report):
        tables = _run_grid(plan, sets, schedule, output, report)
    used = [part for each in sets.values() for part in (each.learning, each.test) if part]
    return tables, list(dict.fromkeys(problems_of(used)))


def _run_grid(
    plan: Plan, sets: Mapping[str, _Prepared], schedule: Schedule, output: Path, report: Report
) -> str:
    grid: dict[str, dict[str, dict[str, Figures]]] = {}
    spent = {}
    for name, prepared in sets.items():
        for network in plan.networks if prepared.learning else ():
            folder, tell = output / name / network, _titled(report, f"{name}, {network}")
            cell = _trained(prepared, network, plan, schedule, folder, tell)
            grid.setdefault(name, {})[network] = _tested(
                cell, prepared, sets, schedule, folder, tell
            )
            spent[name, network] = {"steps": cell.steps, "core_minutes": cell.core_minutes}
    rows = [
        {"tested_on": test, "trained_on": name, "network": network}
        | spent.get((name, network), {})
        | figures
        for test in sets
        for name, network, figures in rows_of(grid, test)
    ]
    write_table(output / "table.csv", list(dict.fromkeys(key for row in rows for key in row)), rows)
    write_split(output / "split.csv", {k: v for s in sets.values() for k, v in s.split.items()})
    budget = ", ".join(f"{k} = {v}" for k, v in plan.budget.model_dump(exclude_unset=True).items())
    tables = f"Budget of each cell: {budget}.\n\n{as_markdown(grid, list(sets))}"
    write_atomically(output / "table.md", tables + "\n")
    return tables


def _titled(report: Report, title: str) -> Report:
    return lambda stage, share: report(f"{title}: {stage}", share)


def _prepare(
    name: str, source: Source, plan: Plan, schedule: Schedule, report: Report
) -> _Prepared:
    def sample(data_set: DataSet, count: int | None) -> DataSet:
        entries = data_set.entries
        if count and count < len(entries):
            entries = tuple(random.Random(plan.seed).sample(entries, count))
        return replace(data_set, entries=entries)

    def usable(data_set: DataSet, count: int | None) -> CheckedSet:
        result = check(sample(data_set, count), report, threads=schedule.threads)
        if not result.facts:
            reasons = [problem.message for problem in result.data_set.problems[:20]]
            raise InputError("\n  ".join([f"{name} has too few usable pictures.", *reasons]))
        return result

    def opened(path: Path) -> DataSet:
        return replace(read_data_set(path, parse_mapping(source.classes)), name=name)

    rest, test = (opened(path) if path else None for path in (source.path, source.test))
    if rest and not test:
        whole = usable(rest, None)
        parts = split_by_shares(whole, (80, 0, 20), plan.seed)
        rest, test = (select(whole.data_set, parts, part) for part in ("train", "test"))
    assert test
    learning = usable(rest, plan.budget.pictures) if rest else None
    testing = usable(test, plan.budget.test_pictures)
    split = {(name, picture): "test" for picture in testing.facts}
    if learning:
        _refuse_shared_photos(name, learning, testing)
        split |= split_by_shares(learning, (70, 10), plan.seed)
    return _Prepared(learning, split, testing)


def _refuse_shared_photos(name: str, learning: CheckedSet, testing: CheckedSet) -> None:
    learned = {facts.photo_sha256 for facts in learning.facts.values()}
    if shared := [each for each, facts in testing.facts.items() if facts.photo_sha256 in learned]:
        raise InputError(
            f"{name} would test on photos that it trains on, such as {shared[0]}. "
            "Take them out of path or test."
        )


def _trained(
    prepared: _Prepared, network: str, plan: Plan, schedule: Schedule, folder: Path, report: Report
) -> _Cell:
    assert prepared.learning
    budget, record = plan.budget, folder / "cell.json"
    settings = budget.model_dump_json(exclude={"test_pictures"}, exclude_defaults=True)
    inputs = f"{settings} {plan.seed} {digest_of([prepared.learning])}"
    if record.exists() and (folder / _MODEL).exists():
        cell = checked(TypeAdapter(_Cell), read_json(record), record)
        if cell.inputs != inputs:
            raise UsageError(
                f"{folder} was trained with another budget, seed or data. "
                "Delete it, or give another --output."
            )
        return cell
    manifest = facade_manifest(network, budget.size)
    task = facade_task([prepared.learning.data_set], manifest, prepared.split)
    model, curve = train_model(
        task, schedule, folder, report, pretrained=budget.pretrained, inputs=inputs
    )
    write_model(folder / _MODEL, model)
    cell = _Cell(inputs=inputs, steps=curve[-1].step, core_minutes=curve[-1].core_minutes)
    write_atomically(record, cell.model_dump_json(indent=2))
    (folder / CHECKPOINT).unlink()  # It is ten times the model, and an equal budget is used up.
    return cell


def _tested(
    cell: _Cell,
    trained_on: _Prepared,
    sets: Mapping[str, _Prepared],
    schedule: Schedule,
    folder: Path,
    report: Report,
) -> dict[str, Figures]:
    """Raw masks' figures by test set. As in the paper, untaught classes' pixels are left out."""
    assert trained_on.learning
    taught = trained_on.learning.data_set.classes
    keys = {name: digest_of([prepared.test]) for name, prepared in sets.items()}
    for name, key in keys.items():
        if key not in cell.figures:
            test = sets[name].test.data_set
            entries = [replace(e, read_labels=partial(_only, taught, e)) for e in test.entries]
            scored = score_set(
                replace(test, entries=tuple(entries)),
                [model_predictor(folder / _MODEL, raw=True)],
                report,
                threads=schedule.threads,
                only_pixels=True,
            )
            cell.figures[key] = figures_of(scored.scores[0], taught)
            write_atomically(folder / "cell.json", cell.model_dump_json(indent=2))
    return {name: cell.figures[key] for name, key in keys.items()}


def _only(classes: Collection[int], entry: Entry) -> Labels:
    labels = entry.read_labels()
    table = np.full(256, UNLABELLED, np.uint8)
    table[list(classes)] = list(classes)
    return replace(labels, mask=table[labels.mask])
