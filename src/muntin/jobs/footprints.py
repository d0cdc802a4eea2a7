"""Rasters in, a file of buildings out: plan, run the parts in any order or process, merge."""

import functools
import hashlib
import json
import math
import shutil
import tempfile
from collections import Counter
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import shapely
from pydantic import BaseModel, ConfigDict

from muntin import __version__
from muntin.cores import in_order, usable_cores
from muntin.errors import InputError, UsageError
from muntin.footprints.answers import Answer
from muntin.footprints.scene import Scene, Settings, pixel_m_of
from muntin.footprints.squaring import repaired
from muntin.footprints.tiling import TILE, Tile
from muntin.io.atomic import write_atomically
from muntin.io.folders import held
from muntin.io.imagery import Mosaic, find_sheets
from muntin.io.vectors import Layer, check_output, files_for, read_layer, write_layers
from muntin.progress import Report, silent
from muntin.records.building import Building
from muntin.segment.model import load_model

FORMAT_VERSION = 1
TILES_A_PART = 32
_MOST_WORKERS = 8  # Each holds a tile's activations; further cores work within the tiles.
_GOOD_PIXEL_M = 0.6


class Request(BaseModel):
    """What to do. The fields are the options of ``muntin footprints``.

    Attributes:
        self_contained: Refuse rasters that name other files, as a VRT does: for uploads.
        keep_tiles: Leave the network's answers in the work folder, for a run with other filters
            or another register.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    inputs: tuple[Path, ...]
    output: Path
    model: str = "accurate"
    resolution_m: float | None = None
    bands: tuple[str, ...] | None = None
    area: Path | None = None
    known: Path | None = None
    known_layer: str | None = None
    unsure: Path | None = None
    settings: Settings = Settings()
    tile: int = TILE
    self_contained: bool = False
    keep_tiles: bool = False


@dataclass(frozen=True)
class Summary:
    """What a run did. ``statuses`` counts the comparison with a register."""

    files: list[Path]
    buildings: int
    area_km2: float
    statuses: dict[str, int] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    """A checked request. Every process that plans it gets the same parts and ``folder``."""

    request: Request
    scene: Scene
    folder: Path
    workers: int

    @property
    def parts(self) -> int:
        """How many parts there are, counted from 0."""
        return math.ceil(len(self.scene.tiles) / TILES_A_PART)

    def waiting(self, part: int) -> list[Tile]:
        """A part's tiles that have no answer yet."""
        tiles = self.scene.tiles[part * TILES_A_PART : (part + 1) * TILES_A_PART]
        return [tile for tile in tiles if not self.file_of(tile).exists()]

    def file_of(self, tile: Tile) -> Path:
        """Where a tile's answer is kept until the merge."""
        return self.folder / str(tile[0]) / f"{tile[1]}.tile"

    def answer(self, tile: Tile) -> Answer:
        """The answer that was kept, or a new one if that is gone or damaged."""
        with suppress(FileNotFoundError):
            if kept := Answer.from_bytes(self.file_of(tile).read_bytes()):
                return kept
        answer = self.scene.answer(tile)
        write_atomically(self.file_of(tile), answer.to_bytes())
        return answer


def plan(request: Request, threads: int | None = None) -> Plan:
    """Check all inputs and outputs, load the model and cut the scene into parts."""
    sheets = find_sheets(request.inputs)
    inputs = [*sheets, *filter(None, (request.area, request.known))]
    outputs = files_for(request.output, ["buildings", *["register"] * bool(request.known)])
    for output in filter(None, (*outputs, request.unsure)):
        check_output(output, inputs)
    if request.unsure and request.unsure.resolve() in [output.resolve() for output in outputs]:
        raise UsageError("--unsure needs a file of its own.")
    if request.known_layer and not request.known:
        raise UsageError("--register-layer needs --register.")
    if not 128 <= request.tile <= 2048:
        raise UsageError("A tile must be from 128 to 2048 pixels wide.")
    cores = threads or usable_cores()
    workers = min(cores, _MOST_WORKERS)
    model = load_model(request.model, "footprints", threads=cores // workers)
    mosaic = Mosaic(
        sheets,
        pixel_m_of(model.manifest),
        wanted_bands=model.manifest.bands,
        bands=request.bands,
        resolution_m=request.resolution_m,
        self_contained=request.self_contained,
    )
    if request.known:
        _polygons_of(request.known, request.known_layer, mosaic)
    area = None
    if request.area:
        area = shapely.union_all(repaired(_polygons_of(request.area, None, mosaic).geometries))
    files = [file for sheet in mosaic.sheets for file in sheet.files if file.exists()]
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    choices = (__version__, model.sha256, request.resolution_m, request.bands, request.tile)
    digest = hashlib.sha256(repr((stamps, choices)).encode()).hexdigest()[:16]
    folder = request.output.with_name(f".{request.output.name}.parts") / digest
    return Plan(request, Scene(mosaic, model, area, request.tile), folder, workers)


def run_part(job: Plan, part: int, report: Report = silent) -> None:
    """Run the network on one part. Finished tiles are kept, whatever stops it."""
    tiles = job.waiting(part)
    for done, _ in enumerate(in_order(job.answer, tiles, job.workers), start=1):
        report("Finding roofs", done / len(tiles))


def merge(job: Plan, report: Report = silent) -> Summary:
    """Run what parts are left, outline the buildings, write them, and remove the work folder."""
    work = job.folder.parent
    with held(work, report):
        summary = _merged(job, report)
        for folder in filter(Path.is_dir, work.iterdir()):  # Also those of earlier settings.
            if not (job.request.keep_tiles and folder == job.folder):
                shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # Not empty, if another run has it by now.
        work.rmdir()
    return summary


def _merged(job: Plan, report: Report) -> Summary:
    request, scene, mosaic = job.request, job.scene, job.scene.mosaic

    def report_part(part: int, stage: str, share: float) -> None:
        report(stage, (part + share) / job.parts)

    def answers(tile: Tile) -> Answer | None:
        return job.answer(tile) if tile in planned else None

    planned = set(scene.tiles)
    with closing(mosaic):
        for part in range(job.parts):
            run_part(job, part, functools.partial(report_part, part))
        metadata = _metadata(job)
    seen, failures = scene.seen(answers)
    area_km2 = float(shapely.area(seen).sum()) * mosaic.pixel_m**2 / 1e6
    if failures and not area_km2:  # An empty file would replace the last result.
        shutil.rmtree(job.folder, ignore_errors=True)
        raise InputError(failures[-1])
    buildings = scene.buildings(answers, request.settings, job.workers, report)
    layers, notes = {"buildings": replace(buildings, metadata=metadata)}, _notes(job)
    statuses = Counter[str]()
    if request.known:
        from muntin.jobs.register import with_register  # Only this needs scipy.spatial.

        report("Comparing with the register", 0)
        known = _polygons_of(request.known, request.known_layer, mosaic)
        compared = with_register(layers["buildings"], known, scene, answers, seen, request.settings)
        layers = {"buildings": compared.buildings, "register": compared.register}
        statuses, notes = compared.statuses, notes + compared.notes
        report("Comparing with the register", 1)
    if request.output.suffix.lower() == ".dxf" and not mosaic.sheets[0].is_placed:
        layers = {name: _with_y_up(layer) for name, layer in layers.items()}
    files = write_layers(request.output, layers, replaces=["register"])
    if request.unsure:
        files += write_layers(request.unsure, {"unsure": scene.unsure(answers)})
    return Summary(files, len(buildings), area_km2, dict(statuses), failures, notes)


def find_footprints(
    request: Request, report: Report = silent, threads: int | None = None
) -> Summary:
    """The whole job in this process. Run again, it goes on where it was stopped."""
    return merge(plan(request, threads), report)


def buildings_in(
    *scenes: str | Path, model: str | Path = "accurate", resolution_m: float | None = None
) -> list[Building]:
    """The buildings of rasters, in the coordinates of the finest, for use in Python."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "buildings.parquet"
        inputs = tuple(map(Path, scenes))
        request = Request(inputs=inputs, output=output, model=str(model), resolution_m=resolution_m)
        job = plan(request)
        if failures := job.scene.mosaic.failures or merge(job).failures:
            raise InputError(failures[0])
        layer = read_layer(output)
    ids, *more = (
        layer.values(name) or [] for name in ("id", "area_m2", "confidence", "class", "shape")
    )
    return [Building(*fields) for fields in zip(ids, layer.geometries, *more, strict=True)]


def _polygons_of(path: Path, name: str | None, mosaic: Mosaic) -> Layer:
    layer = read_layer(path, name)
    if not (shapely.area(layer.geometries) > 0).any():
        raise InputError(f"{path} holds no polygon.")
    if mosaic.crs is None or layer.crs is None:
        extent = shapely.box(*shapely.total_bounds(layer.geometries))
        if not shapely.intersects(mosaic.on_map(mosaic.outlines), extent).any():
            unnamed = "the imagery" if mosaic.crs is None else "it"
            raise InputError(
                f"{path} lies off the imagery, and {unnamed} names no coordinate system."
            )
    return layer.to_crs(mosaic.crs)


def _with_y_up(layer: Layer) -> Layer:
    """A picture's rows count downwards, so a drawing of them would be its mirror image."""
    return replace(layer, geometries=shapely.transform(layer.geometries, lambda p: p * (1, -1)))


def _metadata(job: Plan) -> dict[str, str]:
    model, exposures = job.scene.model, job.scene.mosaic.exposures
    return {
        "format_version": str(FORMAT_VERSION),
        "muntin_version": __version__,
        "model": model.name,
        "model_sha256": model.sha256,
        "settings": json.dumps(asdict(job.request.settings)),
        "stretch": json.dumps({dtype: asdict(each) for dtype, each in exposures.items()}),
    }


def _notes(job: Plan) -> list[str]:
    mosaic, notes = job.scene.mosaic, []
    first = mosaic.sheets[0]
    if first.bands_are_guessed:
        names = ",".join(first.bands)
        notes.append(f"The bands have no names, and were read as {names}. If not, use --bands.")
    if not first.is_placed:
        notes.append("The picture has no georeferencing: coordinates are its pixels.")
    elif mosaic.crs is None:
        notes.append(
            f"The raster names no coordinate system; a unit was read as {mosaic.unit_m:.3g} m."
        )
    elif job.request.resolution_m:
        notes.append("--resolution-m was not needed: the georeferencing gives the pixels' size.")
    if mosaic.source_pixel_m > _GOOD_PIXEL_M:
        notes.append(f"At {mosaic.source_pixel_m:.2g} m a pixel, expect to miss small buildings.")
    return notes
