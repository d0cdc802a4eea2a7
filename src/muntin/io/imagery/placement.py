"""3 × 3 matrices that place one grid of pixels on another."""

from muntin.arrays import Floats


def affine(matrix: Floats, points: Floats) -> Floats:
    """Map (n, 2) points. A matrix product could round two copies of a shared corner apart."""
    moved: Floats = points[:, :1] * matrix[:2, 0] + points[:, 1:] * matrix[:2, 1] + matrix[:2, 2]
    return moved
