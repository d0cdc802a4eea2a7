"""A route's results, as all the output files take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import shapely

from muntin.tunnel import beam
from muntin.tunnel.district.assessment import RouteAssessment
from muntin.tunnel.district.contours import settlement_contours
from muntin.tunnel.district.openings import Openings
from muntin.tunnel.district.project import Output
from muntin.tunnel.district.stock import Stock
from muntin.tunnel.district.tables import building_table, photo_list


@dataclass(frozen=True)
class RouteResults:
    """All that is written about one route."""

    assessment: RouteAssessment
    table: pa.Table
    contours: dict[float, shapely.Geometry]
    photos: list[dict[str, Any]]
    at_risk_from: int

    @classmethod
    def of(cls, result: RouteAssessment, stock: Stock, openings: Openings, output: Output) -> Self:
        """An assessment with its tables and contours."""
        return cls(
            result,
            building_table(stock, openings, result),
            settlement_contours(result.route, output.contours_mm),
            photo_list(stock, result),
            output.at_risk_from_category,
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The figures by which routes are compared."""
        result, at_risk_from = self.assessment, self.at_risk_from
        counts = np.bincount(result.category + 1, minlength=len(beam.CATEGORY_NAMES) + 1).tolist()
        settlement = result.largest(result.findings["settlement"])[result.is_assessed]
        expected = result.probabilities[result.is_assessed, at_risk_from:].sum()
        return {
            "route": result.route.name,
            "tunnel_length_m": round(
                sum(float(bore.chainage_m[-1]) for bore in result.route.bores)
            ),
            "buildings_in_reach": int(result.is_near.sum()),
            **{f"category_{category}": count for category, count in enumerate(counts[1:])},
            "not_assessed": counts[0],
            "not_assessed_in_reach": int((result.is_near & ~result.is_assessed).sum()),
            "at_risk": sum(counts[at_risk_from + 1 :]),
            "expected_at_risk": round(float(expected), 1),
            "max_settlement_mm": round(1000 * float(settlement.max()), 1)
            if len(settlement)
            else None,
        }
