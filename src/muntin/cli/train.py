"""``muntin train``."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from muntin.cli.labelled import (
    Bands,
    Classes,
    Device,
    Resolution,
    Task,
    TaskOption,
    band_names,
    option,
    tell_problems,
)
from muntin.cli.shared import BackboneFolder, Threads, progress, say, use_backbone

if TYPE_CHECKING:
    from muntin.jobs.train import Outcome


def train(
    data: Annotated[list[Path], typer.Argument(help="Labelled sets: folders or COCO files.")],
    output: Annotated[
        Path,
        option("--output", "-o", metavar="DIR", help="Folder for model.muntin and the report."),
    ],
    source: Annotated[
        str | None, option("--from", metavar="NAME_OR_FILE", help="Adapt this model.")
    ] = None,
    network: Annotated[
        str | None,
        option(
            metavar="NAME",
            help="muntin (default), mobile, unet, deeplabv3, deeplabv3plus, pspnet, hrnet, "
            "segnext, cascade or cascade-unet.",
        ),
    ] = None,
    teacher: Annotated[
        str | None, option(metavar="NAME_OR_FILE", help="Also learn this model's answers.")
    ] = None,
    task: TaskOption = Task.FACADE,
    classes: Classes = None,
    roofs: Annotated[
        Path | None, option(metavar="FILE.json", help="Roofs that the labels call wall.")
    ] = None,
    check: Annotated[
        bool, option("--check", help="Only check, describe and split the labels.")
    ] = False,
    skip_bad: Annotated[bool, option("--skip-bad", help="Train without the bad files.")] = False,
    split: Annotated[
        str | None,
        option(metavar="SHARES_OR_CSV", help="Such as 70/10/20.  [default: a tenth validates]"),
    ] = None,
    fold: Annotated[
        str | None, option(metavar="I/K", help="Keep fold I of K for testing, such as 2/5.")
    ] = None,
    steps: Annotated[int | None, option(min=1, help="Length of the run.")] = None,
    core_minutes: Annotated[
        float | None, option(min=0.001, help="Length of the run in processor time, not steps.")
    ] = None,
    patience: Annotated[
        int | None, option(min=1, help="Stop after this many validations without a gain.")
    ] = None,
    checks: Annotated[int | None, option(min=1, help="Validations and checkpoints.")] = None,
    batch: Annotated[int | None, option(min=2, max=1024, help="Crops in a step.")] = None,
    crop: Annotated[int | None, option(min=64, help="Side of a crop in pixels.")] = None,
    rate: Annotated[float | None, option(min=1e-9, max=1, help="Peak learning rate.")] = None,
    views: Annotated[
        int | None, option(min=1, max=100, help="Variations of a picture (network muntin).")
    ] = None,
    tune_backbone: Annotated[
        bool, option("--tune-backbone", help="Train the backbone too: better, but slower.")
    ] = False,
    size: Annotated[
        int | None, option(min=96, max=2048, help="Photos are seen with about SIZE² pixels.")
    ] = None,
    pretrained: Annotated[bool, typer.Option(help="Start from the encoder's weights.")] = True,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For splits and training.")] = 0,
    device: Device = "auto",
    threads: Threads = None,
    backbone: BackboneFolder = None,
    resolution_m: Resolution = None,
    bands: Bands = None,
    edge_weights: Annotated[
        Path | None, option(metavar="FILE", help="cascade-unet: DexiNed's weights.")
    ] = None,
    width: Annotated[
        int | None, option(min=1, max=256, help="cascade-unet: channels of the first level.")
    ] = None,
) -> None:
    """Train a model on labelled pictures, or adapt one. Run it again to go on after a break.

    \b
    Examples:
      muntin train labelled/ -o our-city --from accurate
      muntin train labelled/ -o check --check
      muntin train irfs/ -o unet --network unet --split 70/10/20 --classes paper
      muntin facade photos/ -o results --model our-city/model.muntin
    """
    from muntin.jobs import train as job

    use_backbone(backbone)
    length = {"steps": steps, "core_minutes": core_minutes, "patience": patience, "checks": checks}
    names = band_names(bands)
    options = job.Training(
        task=task.value,
        network=network,
        source=source,
        teacher=teacher,
        classes=classes,
        roofs=roofs,
        split=split,
        fold=fold,
        skip_bad=skip_bad,
        pretrained=pretrained,
        tune_backbone=tune_backbone,
        size_px=size,
        seed=seed,
        device=device,
        threads=threads,
        schedule=_given(**length, batch=batch, crop=crop, rate=rate, views=views),
        own=_given(resolution_m=resolution_m, bands=names, edge_weights=edge_weights, width=width),
    )
    with progress() as report:
        outcome = (job.check_labels if check else job.train)(data, output, options, report)
    has_bad_files = tell_problems(outcome.problems)
    _tell(outcome)
    raise typer.Exit(int(has_bad_files))


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _tell(outcome: "Outcome") -> None:
    for each in outcome.statistics:
        sizes = Counter(part for (name, _), part in outcome.split.items() if name == each.name)
        parts = ", ".join(f"{count} {part}" for part, count in sizes.most_common())
        say(f"{each.name} ({each.format}): {each.pictures} usable pictures; {parts}.")
    if (best := outcome.best) and best.score is not None:
        start = outcome.curve[0]
        before = f" (before: {start.score or 0:.3f})" if start.step == 0 else ""
        say(f"Best validation score: {best.score:.3f} at step {best.step}{before}.")
        if best.step == 0:
            say("Training gained nothing on the validation pictures: the weights are unchanged.")
    elif outcome.best:
        say("No picture validates, so the last weights are kept. For facades, try --split 80/20.")
    say(f"Wrote {' and '.join(str(p) for p in (outcome.model, outcome.report_file) if p)}.")
