"""Masonry, footing and soil. The defaults are typical of old masonry; they are not measured."""

from typing import Annotated

import numpy as np
from pydantic import Field

from muntin.arrays import Floats
from muntin.tunnel.case import Number, Settings

_MOST_DAMAGE = 1 - 1e-6  # An open crack keeps the matrix positive definite.
_Constant = Annotated[Number, Field(ge=1e-6)]  # Products of smaller ones may round to 0.


class Materials(Settings):
    """The constants of the plane-stress model."""

    thickness_m: Annotated[_Constant, Field(le=5)] = 0.3
    poisson: Annotated[Number, Field(ge=0, lt=0.5)] = 0.2
    masonry_modulus_gpa: Annotated[_Constant, Field(le=100)] = 3.0
    masonry_weight_kn_m3: Annotated[_Constant, Field(le=100)] = 20.0
    tensile_strength_mpa: Annotated[_Constant, Field(le=10)] = 0.2
    fracture_energy_n_m: Annotated[_Constant, Field(le=1000)] = 30.0
    footing_modulus_gpa: Annotated[_Constant, Field(le=100)] = 30.0
    footing_weight_kn_m3: Annotated[_Constant, Field(le=100)] = 25.0
    bearing_width_m: Annotated[_Constant, Field(le=20)] = 0.3
    vertical_spring_mn_m3: Annotated[_Constant, Field(le=1e5)] = 30.0
    horizontal_spring_mn_m3: Annotated[_Constant, Field(le=1e5)] = 15.0
    friction: Annotated[_Constant, Field(le=5)] = 0.5

    @property
    def cracking_strain(self) -> float:
        """Where the masonry reaches its tensile strength."""
        return self.tensile_strength_mpa / self.masonry_modulus_gpa / 1000

    @property
    def largest_element_m(self) -> float:
        """A larger element would store more energy than its crack can use up."""
        return (
            2 * self.fracture_energy_n_m / (self.tensile_strength_mpa * 1e6 * self.cracking_strain)
        )

    def damage(self, history: Floats, size_m: Floats) -> Floats:
        """The share of stiffness lost, by exponential softening scaled to the element's size.

        ``history`` is the greatest principal elastic stress so far, over Young's modulus.
        """
        onset = self.cracking_strain
        decay = self.fracture_energy_n_m / (self.tensile_strength_mpa * 1e6 * size_m) - onset / 2
        reached = np.maximum(history, onset)
        return np.minimum(1 - onset / reached * np.exp((onset - reached) / decay), _MOST_DAMAGE)
