"""How far a photo's opening ratio can be trusted."""

from typing import NamedTuple, Self

from muntin.errors import InputError
from muntin.records.facade import Facade

RATIO_MARGIN = 0.05


class Ratio(NamedTuple):
    """The opening ratio to calculate with, and between which the true one should lie."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, margin: float) -> Self:
        """A ratio that may be off by ``margin`` either way."""
        return cls(value, max(value - margin, 0), min(value + margin, 1))


class Measured(NamedTuple):
    """What a photo gives. ``low`` and ``high`` bound the window-to-wall ratio, without doors."""

    opening_ratio: float
    window_to_wall_ratio: float
    low: float
    high: float

    @classmethod
    def of(cls, facade: Facade) -> Self:
        """A facade's figures. An error's message is a clause."""
        ratio, windows = facade.opening_ratio, facade.window_to_wall_ratio
        if ratio is None or windows is None or facade.ratio_bounds is None:
            raise InputError("it has no facade in a trusted plane")
        return cls(ratio, windows, *facade.ratio_bounds)

    def ratio(self, margin: float = RATIO_MARGIN, *, is_doubtful: bool) -> Ratio:
        """A doubtful photo counts with its upper bound. An error's message is a clause."""
        if is_doubtful and not self.opening_ratio:
            # A failed search must not pass for a solid wall, which has the least strain.
            raise InputError("no window or door was found in it")
        least = Ratio.around(self.opening_ratio, margin)
        doors = self.opening_ratio - self.window_to_wall_ratio
        low = max(min(self.low + doors, least.low), 0)
        high = min(max(self.high + doors, least.high), 1)
        return Ratio(high if is_doubtful else self.opening_ratio, low, high)
