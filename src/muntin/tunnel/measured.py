"""How far a photo's opening ratio can be trusted."""

from typing import NamedTuple

from muntin.errors import InputError
from muntin.records.facade import Facade

RATIO_MARGIN = 0.05


class Ratio(NamedTuple):
    """The opening ratio to calculate with, and between which the true one should lie."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, margin: float) -> "Ratio":
        """A ratio that may be off by ``margin`` either way."""
        return cls(value, max(value - margin, 0), min(value + margin, 1))


def measured_ratio(facade: Facade, margin: float = RATIO_MARGIN, *, is_doubtful: bool) -> Ratio:
    """A doubtful facade counts with its upper bound. An error's message is a clause."""
    ratio, windows, bounds = facade.opening_ratio, facade.window_to_wall_ratio, facade.ratio_bounds
    if ratio is None or windows is None or bounds is None:
        raise InputError("it has no facade in a trusted plane")
    if is_doubtful and not ratio:
        # A failed search must not pass for a solid wall, which has the least strain.
        raise InputError("no window or door was found in it")
    least = Ratio.around(ratio, margin)
    low, high = (ratio + bound - windows for bound in bounds)
    low, high = min(low, least.low), min(max(high, least.high), 1)
    return Ratio(high if is_doubtful else ratio, low, high)
