"""Photos in, facades out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from muntin import __version__
from muntin.cores import usable_cores
from muntin.errors import UsageError
from muntin.export.formats import formats_named
from muntin.export.overlay import overlay_jpeg
from muntin.facade.parse import check_options, parse_photo
from muntin.facade.scale import Known, with_later_known
from muntin.facade.segmenter import load_segmenter
from muntin.io.photos import SUFFIXES
from muntin.jobs.batch import TABLE, Summary, run_batch
from muntin.jobs.inputs import Input, Inputs
from muntin.jobs.making import Made, Maker
from muntin.jobs.photo_table import PhotoTable, check_corners
from muntin.progress import Report, silent
from muntin.records.result import Result, Setting


@dataclass(frozen=True, kw_only=True)
class FacadeOptions:
    """The options of ``muntin facade``. ``corners`` is x1, y1, ... x4, y4."""

    model: str = "accurate"
    rectify: str = "auto"
    method: str = "auto"
    corners: tuple[float, ...] | None = None
    known: Known = field(default_factory=Known)
    table: Path | None = None
    keep_position: bool = False
    export: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_options(self.rectify, self.method)
        check_corners(self.corners)


class FacadeMaker(Maker):
    """Parses one photo at a time; threads may share it. ``threads`` is for each photo."""

    endings: Sequence[str] = (".mask.png", ".svg", ".overlay.jpg")

    def __init__(self, options: FacadeOptions, threads: int | None = None) -> None:
        self._options = options
        self.table = PhotoTable(options.table, options.known)
        self._model = load_segmenter(options.model, threads)

    def settings(self, source: Input) -> dict[str, Setting]:
        """All that decides the result besides the photo."""
        options = self._options
        given = asdict(self.table.known_of(source)) | {"corners": self._corners_of(source)}
        settings: dict[str, Setting] = {
            "muntin": __version__,
            "model_sha256": self._model.sha256,
            "rectify": options.rectify,
            "method": options.method,
            "keep_position": options.keep_position,
        }
        return settings | {
            k: list(v) if isinstance(v, tuple) else v for k, v in given.items() if v is not None
        }

    def make(self, source: Input) -> Made:
        """The photo's result, mask and overlay."""
        options, flat = self._options, self._corners_of(source)
        parsed = parse_photo(
            source.path,
            model=self._model,
            rectify=options.rectify,
            corners=None if flat is None else list(zip(flat[::2], flat[1::2], strict=True)),
            method=options.method,
            keep_position=options.keep_position,
            **asdict(self.table.known_of(source)),
        )
        return Made(parsed.result, parsed.mask, overlay_jpeg(parsed.photo.pixels, parsed.result))

    def amend(self, edited: Result, source: Input) -> Result:
        """A length, azimuth or building id that is new since the edit is taken in."""
        known, settings = self.table.known_of(source), self.settings(source)
        given = {name: settings[name] for name in asdict(known) if name in settings}
        if not edited.facades or all(edited.settings.get(n) == v for n, v in given.items()):
            return edited
        facades = with_later_known(edited.facades, known)
        return replace(edited, facades=facades, settings=edited.settings | given)

    def _corners_of(self, source: Input) -> tuple[float, ...] | None:
        return self.table.corners_of(source) or self._options.corners


def parse_photos(
    photos: Sequence[Path],
    output: Path,
    options: FacadeOptions | None = None,
    report: Report = silent,
    *,
    threads: int | None = None,
) -> Summary:
    """Parse photos and folders of photos into ``output``, skipping what is already there."""
    options = options or FacadeOptions()
    inputs, formats = Inputs(photos, SUFFIXES, output), formats_named(options.export)
    count, known = inputs.count(), options.known
    if count > 1 and (options.corners or known.width_m or known.height_m or known.distance):
        raise UsageError(
            f"One size or set of corners cannot hold for {count} photos. "
            "Give each photo a row in a --table, or run them one at a time."
        )
    if count > 1 and known.azimuth_deg is not None:
        raise UsageError(f"One azimuth cannot hold for {count} photos. Use a --table.")
    if options.table and options.table.resolve() == (output / TABLE).resolve():
        raise UsageError(f"The run would replace its --table {options.table}. Give it a copy.")
    cores = threads or usable_cores()
    workers = min(cores, count)
    maker = FacadeMaker(options, cores // workers)
    notes = maker.table.check(inputs)
    summary = run_batch(inputs, maker, formats, report, workers)
    summary.notes[:0] = notes
    return summary
