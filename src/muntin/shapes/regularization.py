"""From a ragged mask to regular shapes."""

from functools import cached_property

from numpy.typing import ArrayLike

from muntin.arrays import Mask
from muntin.classes import BALCONY, PLANT, WALL, WINDOW
from muntin.errors import UsageError
from muntin.io.class_ids import as_class_ids
from muntin.records.element import Element
from muntin.shapes.fragments import absorb_fragments
from muntin.shapes.methods import METHODS
from muntin.shapes.runs import fill_runs, find_graphics, find_runs
from muntin.shapes.stack import Stack


class Regularized:
    """A regularized mask and its elements.

    The elements' ``visible`` parts are exactly the mask's window, door and balcony pixels.
    """

    def __init__(self, mask: Mask, stack: Stack) -> None:
        self.mask = mask
        self._stack = stack

    @property
    def shape_count(self) -> int:
        """At least as many as there are ``elements``, and known without making them."""
        return len(self._stack.boxes)

    @cached_property
    def elements(self) -> tuple[Element, ...]:
        """The windows, doors and balconies, in reading order. They are made on first use."""
        return self._stack.elements(self.mask)


def regularize(mask: ArrayLike, method: str = "auto") -> Regularized:
    """Replace a mask's windows, doors and balconies by regular shapes.

    Args:
        mask: Class ids by row and column: 0 background, 1 plant, 2 wall, 3 window, 4 door,
            5 balcony, 255 unlabelled. It is not changed.
        method: ``auto`` (ours); ``bob``, Algorithm 1 of the box paper, and its ablations
            ``mcb`` and ``mib``; or the axis-based ``du`` and ``pan``.

    Example:
        >>> mask = [[2, 2, 2, 2, 2], [2, 3, 3, 3, 2], [2, 3, 3, 2, 2], [2, 3, 3, 3, 2]]
        >>> [(element.kind, element.box) for element in regularize(mask).elements]
        [('window', (1, 1, 4, 4))]
    """
    check_method(method)
    given = as_class_ids(mask)
    painted = given.copy()
    graphics = find_graphics(painted, WINDOW, BALCONY)
    if method == "auto" and absorb_fragments(painted, graphics):
        graphics = find_graphics(painted, WINDOW, BALCONY)
    stack = METHODS[method](graphics, (given.shape[0], given.shape[1]))
    fill_runs(painted, graphics.runs, WALL)
    stack.paint(painted)
    if method == "auto":  # The paper's boxes cover plants; ours lie behind them.
        fill_runs(painted, find_runs(given, PLANT, PLANT)[0], PLANT)
    return Regularized(painted, stack)


def check_method(method: str) -> None:
    """Refuse an unknown method."""
    if method not in METHODS:
        raise UsageError(f"There is no method '{method}'. Choose from: {', '.join(METHODS)}.")
