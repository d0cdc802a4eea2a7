"""What ``muntin facade`` and ``muntin regularize`` share."""

from typing import TYPE_CHECKING, Annotated

import typer

from muntin.cli.shared import say

if TYPE_CHECKING:
    from muntin.jobs.batch import Summary

Method = Annotated[
    str, typer.Option(metavar="NAME", help="How shapes are fitted: auto, bob, mcb, mib, du or pan.")
]
Exports = Annotated[
    list[str] | None,
    typer.Option(
        "--export", metavar="FORMATS", help="More formats, such as dxf,schedule; see muntin export."
    ),
]


def finish(summary: "Summary") -> None:
    """Say how a batch went, and exit with 1 if anything failed."""
    for note in summary.notes:
        say(note)
    for problem in summary.problems:
        say(f"Error: {problem}")
    if summary.problem_count > len(summary.problems):
        say(f"... and {summary.problem_count - len(summary.problems)} more errors.")
    if summary.statuses.total() == 1 and summary.last:
        facade = summary.last.main
        if facade.ratio_bounds:
            low, high = facade.ratio_bounds
            bounds = f" ({low:.3f} to {high:.3f})" if high > low else ""
            windows = sum(element.kind == "window" for element in facade.elements)
            ratio = facade.window_to_wall_ratio
            say(
                f"Window-to-wall ratio {ratio:.3f}{bounds}, {windows} window{'s' * (windows != 1)}."
            )
        for doubt in facade.doubts:
            say(f"Check this result: {doubt}.")
    counts = ", ".join(f"{count} {status}" for status, count in summary.statuses.most_common())
    kept = f" ({summary.kept} kept from an earlier run)" if summary.kept else ""
    review = f"; {summary.to_review} to review" if summary.to_review else ""
    say(f"{counts}{review}{kept}. See {summary.table}")
    raise typer.Exit(1 if summary.problem_count else 0)
