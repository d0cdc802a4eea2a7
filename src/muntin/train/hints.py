"""A backbone's tokens, cut down to what a small network can learn."""

from collections.abc import Iterable

import numpy as np

from muntin.arrays import Scores
from muntin.train.networks.decoder import TOKEN_WIDTH
from muntin.train.task import HINT_CHANNELS

_LATE_CHANNELS = 3 * TOKEN_WIDTH  # The last three blocks taken; earlier ones mostly tell texture.
_TOKENS_A_PICTURE = 400


class Hinter:
    """The main components of some pictures' tokens, with a mean square of 1."""

    def __init__(self, grids: Iterable[Scores]) -> None:
        rng = np.random.default_rng(0)
        tables = (grid.reshape(-1, grid.shape[2])[:, -_LATE_CHANNELS:] for grid in grids)
        sample = np.concatenate([rng.choice(table, _TOKENS_A_PICTURE) for table in tables])
        self._mean, spread = sample.mean(axis=0), sample.std(axis=0) + 1e-6
        standard = (sample - self._mean) / spread
        variances, axes = np.linalg.eigh(standard.T @ standard / len(standard))
        lengths = np.sqrt(np.maximum(variances[-HINT_CHANNELS:], 1e-6))
        # Half whitened, or a few components would be all that is learned.
        self._axes = axes[:, -HINT_CHANNELS:] / np.sqrt(lengths * lengths.mean()) / spread[:, None]

    def __call__(self, grid: Scores) -> Scores:
        """Hints (rows, columns, ``HINT_CHANNELS``) from tokens on the same grid."""
        return np.asarray((grid[..., -_LATE_CHANNELS:] - self._mean) @ self._axes, np.float32)
