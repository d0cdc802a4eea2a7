"""One wall over straight tunnels: Rankin's screening and the limiting tensile strain method."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from muntin.errors import InputError
from muntin.io.documents import checked
from muntin.tunnel import beam
from muntin.tunnel.case import Case, Method
from muntin.tunnel.ground import Movement, Trough, movement
from muntin.tunnel.roots import Scan, root

_SAMPLES_PER_I = 50  # Brackets the roots.
_MAX_SAMPLES = 20_000_000  # Under a minute.


@dataclass(frozen=True)
class Segment:
    """A stretch of wall that bends one way. Lengths in metres, tension positive."""

    mode: Literal["sagging", "hogging", "flat"]
    s_start: float
    s_end: float
    L: float
    delta: float
    delta_over_L: float  # noqa: N815
    eps_h: float
    eps_b: float
    eps_d: float
    eps_bt: float
    eps_dt: float
    eps_max: float
    category: int


@dataclass(frozen=True)
class WallAssessment:
    """What the tunnels do to a wall.

    Attributes:
        troughs: One for each tunnel, with the face where it did most harm.
        cutoff_i: The cut-off that governed, if any.
        wall_max_settlement: The largest at any position of the face that was tried.
        wall_max_slope: Likewise.
    """

    case: Case
    troughs: tuple[Trough, ...]
    cutoff_i: float | None
    wall_max_settlement: float
    wall_max_slope: float
    segments: tuple[Segment, ...]

    @property
    def stage1_negligible(self) -> bool:
        """Whether settlement stays below 10 mm and slope below 1/500."""
        return (
            self.wall_max_settlement < beam.SETTLEMENT_LIMITS_M[0]
            and self.wall_max_slope < beam.SLOPE_LIMITS[0]
        )

    @property
    def eps_max(self) -> float:
        """The largest tensile strain."""
        return _largest_strain(self.segments)

    @property
    def category(self) -> int:
        """From 0, negligible, to 4, severe."""
        return beam.category_of(self.eps_max)

    def to_dict(self) -> dict[str, Any]:
        """As ``muntin wall`` prints it."""
        return {
            "troughs": [{"i": trough.i, "Smax": trough.s_max} for trough in self.troughs],
            "wall_max_settlement": self.wall_max_settlement,
            "wall_max_slope": self.wall_max_slope,
            "stage1_negligible": self.stage1_negligible,
            "H_used": _height(self.case),
            "f_alpha": _stiffness_factor(self.case),
            "segments": [asdict(segment) for segment in self.segments],
            "eps_max": self.eps_max,
            "category": self.category,
        }


def to_case(given: Case | Mapping[str, Any], source: object = "The case") -> Case:
    """A checked case. ``source`` names it in errors."""
    return checked(TypeAdapter(Case), given, source)


def assess_wall(case: Case | Mapping[str, Any]) -> WallAssessment:
    """Assess one wall. This is screening, not a structural verdict.

    >>> tunnel = dict(origin=(0, 0), heading_deg=0, face=None, z0=18, D=8, VL=0.015, K=0.5)
    >>> wall = dict(start=(-25, 0), end=(6.5, 0), H=5.6, foundation_depth=0, opening_ratio=0)
    >>> assess_wall({"tunnels": [tunnel], "wall": wall}).category
    2
    """
    case = to_case(case)
    length = case.wall.length
    settlement = slope = 0.0
    trials = []
    stages = list(dict.fromkeys(_stages(case)))
    cells = math.ceil(length / min(trough.i for trough in stages[0]) * _SAMPLES_PER_I)
    if len(stages) * cells * len(case.tunnels) > _MAX_SAMPLES:
        raise InputError(
            f"The wall is too long for {len(stages):,} stages of the drives. "
            "Shorten it, or give more tunnels a face: a chainage, or null."
        )
    scan = Scan(length, cells)
    for troughs in stages:
        begun = [trough for trough in troughs if not trough.is_unbuilt]
        # Segments share their ends, and the cut-offs share most segments.
        at = functools.cache(functools.partial(movement, begun))
        segment = functools.cache(functools.partial(_segment, case, at))
        peaks, inflections = scan.peaks_and_inflections(begun)
        settlement = max(settlement, *(at(s).w for s in (0, *peaks, length)))
        slope = max(slope, *(abs(at(s).slope) for s in (0, *inflections, length)))
        for cutoff in cutoffs_of(case.options):
            pairs = itertools.pairwise(_segment_ends(begun, cutoff, length, inflections))
            trials.append((tuple(itertools.starmap(segment, pairs)), troughs, cutoff))
    segments, troughs, cutoff = max(trials, key=lambda trial: _largest_strain(trial[0]))
    return WallAssessment(case, troughs, cutoff, settlement, slope, segments)


def cutoffs_of(method: Method) -> tuple[float | None, ...]:
    """The cut-offs to try, in trough widths."""
    return (None, beam.CUTOFF_I) if method.cutoff_i == "worse" else (method.cutoff_i,)


def _stages(case: Case) -> Iterator[tuple[Trough, ...]]:
    """The tunnels as given; then each open face passing, with other open ones done or unbuilt."""
    troughs = tuple(Trough.under(case.wall, tunnel) for tunnel in case.tunnels)
    yield troughs
    unplaced = [number for number, tunnel in enumerate(case.tunnels) if tunnel.face == "worst"]
    for driven in unplaced:
        trough = troughs[driven]
        run = trough.along * case.wall.length
        first = trough.chainage + min(run, 0) - beam.FACE_MARGIN_I * trough.i
        span = abs(run) + 2 * beam.FACE_MARGIN_I * trough.i
        steps = math.ceil(span / (beam.FACE_STEP_I * trough.i) - 1e-9)
        faces = [first + span * step / steps for step in range(steps + 1)] + [math.inf]
        choices = [[each] for each in troughs]
        for other in unplaced:
            choices[other].append(troughs[other].with_face(-math.inf))
        for face in faces:
            choices[driven] = [trough.with_face(face)]
            yield from itertools.product(*choices)


def _segment_ends(
    troughs: Sequence[Trough], cutoff: float | None, length: float, inflections: Sequence[float]
) -> list[float]:
    first, last = 0.0, length
    if cutoff is not None:
        spans = (trough.within(cutoff) for trough in troughs)
        limits = [limit for span in spans if span for limit in span]
        first = max(first, min(limits, default=length))
        last = min(last, max(limits, default=0.0))
    margin = beam.END_MARGIN_M
    if last - first <= margin:
        return []
    return [first, *(s for s in inflections if first + margin < s < last - margin), last]


def _segment(case: Case, at: Callable[[float], Movement], first: float, last: float) -> Segment:
    length, options = last - first, case.options
    start, end = at(first), at(last)
    chord = (end.w - start.w) / length
    farthest = root(lambda s: at(s).slope - chord, first, last)
    gap = at(farthest).w - start.w - chord * (farthest - first)
    is_flat = abs(gap) < beam.FLAT_M
    eps_h = (end.u - start.u) / length
    f = _stiffness_factor(case)
    strains = beam.beam_strains(
        0.0 if is_flat else gap,
        length,
        _height(case),
        max(eps_h, 0.0) if options.compression == "ignore" else eps_h,
        options.E_over_G,
        options.shear_coefficient,
        f,
        f if options.opening_model == "inertia" else 1.0,
    )
    eps_max = max(strains[2:])
    return Segment(
        "flat" if is_flat else "sagging" if gap > 0 else "hogging",
        *(first, last, length, abs(gap), abs(gap) / length, eps_h),
        *strains,
        eps_max,
        beam.category_of(eps_max),
    )


def _largest_strain(segments: Sequence[Segment]) -> float:
    return max((segment.eps_max for segment in segments), default=0.0)


def _height(case: Case) -> float:
    return min(case.wall.H, case.options.H_cap or math.inf)


def _stiffness_factor(case: Case) -> float:
    is_solid = case.options.opening_model == "none"
    return 1.0 if is_solid else beam.stiffness_factor(case.wall.opening_ratio)
