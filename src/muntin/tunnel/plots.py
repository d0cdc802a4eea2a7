"""Pictures of one wall's assessment."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from muntin.tunnel.beam import CATEGORY_NAMES, STRAIN_LIMITS
from muntin.tunnel.ground import movement
from muntin.tunnel.wall import WallAssessment

if TYPE_CHECKING:
    from muntin.tunnel.fe.analysis import Analysis

_MODE_COLOURS = {"sagging": "#2078c8", "hogging": "#e0701e", "flat": "#808a94"}
_STRAINS = {"eps_h": "#aab2ba", "eps_bt": "#1d2733", "eps_dt": "#8e5fb8"}


def plot_wall(assessment: WallAssessment, analysis: "Analysis | None" = None) -> Figure:
    """The trough with its segments, their strains, and the finite elements' field if given."""
    rows = 3 if analysis else 2
    figure = Figure(figsize=(9, 3.3 * rows), layout="constrained")
    axes = figure.subplots(rows, sharex=True)
    _plot_trough(axes[0], assessment)
    _plot_strains(axes[1], assessment)
    if analysis:
        _plot_field(figure, axes[2], analysis)
    axes[-1].set_xlabel("Distance from the wall's start, m")
    figure.suptitle(
        f"Beam method: strain {assessment.eps_max:.3%}, category {assessment.category} "
        f"({CATEGORY_NAMES[assessment.category]}). Screening only."
    )
    return figure


def _plot_trough(axes: Axes, assessment: WallAssessment) -> None:
    def settlement_mm(places: list[float]) -> list[float]:
        return [1000 * movement(assessment.troughs, s).w for s in places]

    length = assessment.case.wall.length
    margin = min(max(trough.i for trough in assessment.troughs), length / 2)
    around = np.linspace(-margin, length + margin, 400).tolist()
    axes.axvspan(0, length, color="#f3ede2", label="wall")
    axes.plot(around, settlement_mm(around), color="#808a94", linewidth=1)
    labelled = set()
    for segment in assessment.segments:
        places = np.linspace(segment.s_start, segment.s_end, 100).tolist()
        curve, colour = settlement_mm(places), _MODE_COLOURS[segment.mode]
        label = None if segment.mode in labelled else segment.mode
        labelled.add(segment.mode)
        axes.plot(places, curve, color=colour, linewidth=2.5, label=label)
        axes.plot(places[::99], curve[::99], "o--", color=colour, linewidth=1, markersize=4)
    axes.invert_yaxis()
    axes.set_ylabel("Settlement, mm")
    axes.legend()


def _plot_strains(axes: Axes, assessment: WallAssessment) -> None:
    segments = assessment.segments
    middles = np.array([(each.s_start + each.s_end) / 2 for each in segments])
    widths = np.array([each.L / 4 for each in segments])
    for place, (name, colour) in enumerate(_STRAINS.items(), start=-1):
        values = [100 * getattr(each, name) for each in segments]
        axes.bar(middles + place * widths, values, widths, color=colour, label=name)
    for category, limit in enumerate(STRAIN_LIMITS[: assessment.category + 1], start=1):
        axes.axhline(100 * limit, color="#c0392b", linewidth=0.6, linestyle=":")
        place_on = axes.get_yaxis_transform()
        axes.text(
            0.005, 100 * limit, f"category {category}", transform=place_on, va="bottom", size=8
        )
    axes.margins(y=0.12)
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set_ylabel("Strain, % (tension up)")
    axes.legend()


def _plot_field(figure: Figure, axes: Axes, analysis: "Analysis") -> None:
    solution = analysis.finest
    field = np.full(solution.mesh.solid.shape, np.nan)
    if analysis.damage:
        field[solution.mesh.solid] = 1000 * solution.crack_widths_m
        label, top = "Crack width, mm", max(float(np.nanmax(field)), 0.1)
    else:
        field[solution.mesh.solid] = 100 * solution.strain
        label, top = "Major principal strain up to eps99, %", max(100 * solution.eps99, 1e-6)
    picture = axes.pcolormesh(
        solution.mesh.xs, solution.mesh.ys, field.T, vmin=0, vmax=top, rasterized=True
    )
    figure.colorbar(picture, ax=axes, label=label)
    verdict = analysis.problem or f"category {analysis.category}"
    axes.set_title(f"Finite elements: {verdict}", size=10)
    axes.set_ylabel("Height, m")
