"""Outlines in few corners: right-angled where a building is, and sharing walls with neighbours."""

from muntin.footprints.squaring.coverage import (
    METHODS,
    TOLERANCE_M,
    Squared,
    check_settings,
    square,
)
from muntin.footprints.squaring.repair import repaired

__all__ = ["METHODS", "TOLERANCE_M", "Squared", "check_settings", "repaired", "square"]
