"""A labelled set and predictions in; scores and a report out."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from muntin.cores import usable_cores
from muntin.errors import InputError, UsageError
from muntin.evaluate.predictors import Predictor, folder_predictor, model_predictor
from muntin.evaluate.report import report_page
from muntin.evaluate.scoring import Scored, score_set
from muntin.evaluate.significance import Comparison
from muntin.evaluate.summary import Summary, compare, summarise
from muntin.io.atomic import write_atomically
from muntin.io.folders import held, require_folder
from muntin.io.labels.dataset import DataSet, Problem
from muntin.io.labels.files import left_out
from muntin.io.labels.mapping import parse_mapping
from muntin.io.labels.reading import read_data_set
from muntin.io.labels.splits import read_split, select
from muntin.io.schemes import parse_scheme
from muntin.io.tables import Cell, write_table
from muntin.progress import Report, silent


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The options of ``muntin evaluate``. ``against`` is a second model or folder of masks."""

    model: str | None = None
    predictions: Path | None = None
    against: str | None = None
    raw: bool = False
    classes: str | None = None
    predicted_classes: str | None = None
    split: Path | None = None
    threads: int | None = None


@dataclass(frozen=True)
class Outcome:
    """``summaries`` belong to ``names``; ``comparisons`` are the first minus the second."""

    names: Sequence[str]
    summaries: Sequence[Summary]
    comparisons: Mapping[str, Comparison]
    problems: Sequence[Problem]


def evaluate(
    labels: Path, output: Path | None, options: Evaluation, report: Report = silent
) -> Outcome:
    """Score facade masks, and write ``scores.json``, ``pictures.csv`` and ``report.html``."""
    if options.model and options.predictions:
        raise UsageError("Give either --model or --predictions. Compare two with --against.")
    if output:
        require_folder(output)
    sources: list[str | Path] = [options.predictions or options.model or "accurate"]
    if options.against:
        sources.append(_folder_or_model(options.against))
    needs_photos = any(isinstance(source, str) for source in sources)
    data_set = read_data_set(labels, parse_mapping(options.classes), needs_photos=needs_photos)
    predictors = [_predictor(source, data_set, options) for source in sources]
    if options.split:
        data_set = _test_part(data_set, options.split)
    scored = score_set(data_set, predictors, report, threads=options.threads or usable_cores())
    if not scored.scores[0]:
        messages = [problem.message for problem in scored.problems[:20]]
        raise InputError("\n  ".join([f"No picture of {labels} could be scored.", *messages]))
    outcome = Outcome(
        [Path(*Path(source).parts[-2:]).as_posix() for source in sources],
        [summarise(scores) for scores in scored.scores],
        compare(*scored.scores) if options.against else {},
        scored.problems,
    )
    if output:
        with held(output, report):
            _write(output, data_set, scored, outcome)
    return outcome


def _folder_or_model(text: str) -> str | Path:
    is_shipped = text.lower() in ("accurate", "fast")
    return Path(text) if Path(text).is_dir() and not is_shipped else text


def _predictor(source: str | Path, data_set: DataSet, options: Evaluation) -> Predictor:
    if isinstance(source, str):
        return model_predictor(source, raw=options.raw)
    scheme = parse_scheme(options.predicted_classes) if options.predicted_classes else None
    return folder_predictor(source, data_set.entries, scheme)


def _test_part(data_set: DataSet, path: Path) -> DataSet:
    split = read_split(path, [data_set])
    chosen = select(data_set, split, "test")
    if not chosen.entries:
        raise UsageError(
            f"{path} has no test pictures of {data_set.name}. Train with --split 70/10/20."
        )
    unlisted = [each.photo for each in data_set.entries if (data_set.name, each.name) not in split]
    remarks = left_out(unlisted, f"pictures that {path.name} does not list")
    return replace(chosen, problems=(*chosen.problems, *remarks))


def _write(output: Path, data_set: DataSet, scored: Scored, outcome: Outcome) -> None:
    names, summaries, comparisons = outcome.names, outcome.summaries, outcome.comparisons
    content = {"data_set": data_set.name, "predictions": names[0], **asdict(summaries[0])}
    content["failed"] = [problem.message for problem in scored.problems if problem.is_bad]
    if comparisons:
        content["against"] = {"predictions": names[1], **asdict(summaries[1])}
        content["differences"] = {key: asdict(each) for key, each in comparisons.items()}
    write_atomically(output / "scores.json", json.dumps(content, indent=2))
    rows: list[dict[str, Cell]] = [
        {"name": each.name, **each.figures(), "needs_review": each.needs_review}
        for each in scored.scores[0]
    ]
    write_table(output / "pictures.csv", list(rows[0]), rows)
    page = report_page(data_set, names, scored, summaries, comparisons)
    write_atomically(output / "report.html", page)
