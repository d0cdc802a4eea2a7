"""Assess the wall in a case file."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import TypeAdapter

from muntin.errors import InputError, UsageError
from muntin.io.atomic import replacing
from muntin.io.documents import checked, read_json
from muntin.progress import Report, silent
from muntin.tunnel.beam import CATEGORY_NAMES, DEEP_FOUNDATION, MAX_OPENING_RATIO
from muntin.tunnel.case import Case, Wall
from muntin.tunnel.wall import WallAssessment, assess_wall, to_case

if TYPE_CHECKING:
    from muntin.records.facade import Facade
    from muntin.tunnel.fe.layout import Layout

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_SAME_SHAPE = 1.25


@dataclass(frozen=True)
class WallOutcome:
    """The result as JSON values, what its reader should know, and whether all of it converged."""

    document: dict[str, Any]
    notes: list[str]
    converged: bool = True


def assess_case_file(
    path: Path,
    report: Report = silent,
    *,
    facade_file: Path | None = None,
    finite_elements: Literal["elastic", "damage"] | None = None,
    plot: Path | None = None,
) -> WallOutcome:
    """Assess a case. A facade result, if given, supplies the openings."""
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise UsageError(f"--plot needs a file name that ends in {', '.join(PLOT_SUFFIXES)}.")
    content = read_json(path, unique_keys=True)
    if isinstance(content, dict) and "input" in content:
        content = content["input"]
    materials = content.pop("materials", {}) if isinstance(content, dict) else {}
    case, facade = to_case(content, path), None
    if facade_file:
        facade, ratio = _read_facade(facade_file, case.wall)
        case = _with_ratio(case, ratio)

    assessment = assess_wall(case)
    document, notes = assessment.to_dict(), _notes(assessment)
    notes += _facade_notes(facade, case) if facade else []
    analysis = None
    if finite_elements:
        from muntin.tunnel.fe.analysis import analyse_facade
        from muntin.tunnel.fe.materials import Materials

        constants = checked(TypeAdapter(Materials), materials, f"{path}, materials")
        analysis = analyse_facade(
            _layout(case.wall, facade),
            assessment.troughs,
            materials=constants,
            damage=finite_elements == "damage",
            report=report,
        )
        document["finite_elements"] = analysis.to_dict()
        notes.append(
            f"The finite elements did not converge and give no category: {analysis.problem}."
            if analysis.problem
            else "Finite elements on soil springs are optimistic: a stiff wall bridges them."
        )
        if not analysis.damage and analysis.finest.eps99 > constants.cracking_strain:
            notes.append("The masonry is past its tensile strength: use --finite-elements damage.")
    if plot:
        from muntin.tunnel.plots import plot_wall

        with replacing(plot) as draft:
            plot_wall(assessment, analysis).savefig(draft, dpi=130)
    return WallOutcome(document, notes, not (analysis and analysis.problem))


def _read_facade(path: Path, wall: Wall) -> tuple["Facade", float]:
    from muntin.io.results import read_result
    from muntin.tunnel.measured import Measured

    if wall.foundation_depth >= wall.H:
        raise InputError("wall.H runs from the foundation, so this wall has no part above ground.")
    facade = read_result(path).main
    try:
        return facade, Measured.of(facade).ratio(is_doubtful=facade.needs_review).value
    except InputError as reason:
        raise InputError(f"{path} cannot be used: {reason}.") from None


def _facade_notes(facade: "Facade", case: Case) -> list[str]:
    doubts, wall = list(facade.doubts), case.wall
    if doubts:
        doubts.append(f"its upper bound, {wall.opening_ratio:.3f}, is taken as the opening ratio")
    width_m = (facade.aspect_ratio or 1) * (wall.H - wall.foundation_depth)
    if not 1 / _SAME_SHAPE < width_m / wall.length < _SAME_SHAPE:
        doubts.append(f"at the wall's height it is {width_m:.1f} m wide, not {wall.length:.1f} m")
    return [f"Check the facade: {doubt}." for doubt in doubts]


def _layout(wall: Wall, facade: "Facade | None") -> "Layout":
    from muntin.tunnel.fe.layout import Layout

    if facade:
        return Layout.of_facade(facade, wall.length, wall.H, ground_m=wall.foundation_depth)
    return Layout.grid(wall.length, wall.H, wall.opening_ratio)


def _notes(assessment: WallAssessment) -> list[str]:
    case = assessment.case
    wall, options = case.wall, case.options
    variants = options.model_dump() | {"cutoff_i": assessment.cutoff_i}
    notes = [
        f"Category {assessment.category} ({CATEGORY_NAMES[assessment.category]}), "
        f"strain {assessment.eps_max:.4%}. This is screening, not a structural verdict.",
        "Variants: " + ", ".join(f"{key} {value or 'none'}" for key, value in variants.items()),
    ]
    if "opening_ratio" not in wall.model_fields_set:
        notes.append(f"Assumed: opening_ratio {wall.opening_ratio:g}.")
    if wall.opening_ratio and options.opening_model != "none":
        solid = assess_wall(_with_ratio(case, 0.0))
        notes.append(
            "The opening model is an interpretation. "
            f"A solid wall gives {solid.eps_max:.4%}, category {solid.category}."
        )
    if wall.opening_ratio > MAX_OPENING_RATIO:
        notes.append(f"opening_ratio counts as {MAX_OPENING_RATIO}; this is probably a frame.")
    if not assessment.segments:
        notes.append(f"No segments: the wall lies beyond {assessment.cutoff_i} i of every tunnel.")
    for number, (tunnel, trough) in enumerate(zip(case.tunnels, assessment.troughs, strict=True)):
        if tunnel.face == "worst":
            stages = {math.inf: "finished", -math.inf: "not begun"}
            stage = stages.get(trough.face, f"face at {trough.face:.2f} m")
            notes.append(f"Worst stage of tunnels.{number}: {stage}.")
        if wall.foundation_depth >= DEEP_FOUNDATION * tunnel.z0:
            notes.append(f"The foundation is deep for tunnels.{number}: i = K h is less certain.")
    return notes


def _with_ratio(case: Case, ratio: float) -> Case:
    return case.model_copy(update={"wall": case.wall.model_copy(update={"opening_ratio": ratio})})
