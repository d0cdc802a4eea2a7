import cv2
import numpy as np
import pytest
import shapely
import shapely.affinity

from muntin.facade.straight_edges import straight_edges


@pytest.mark.parametrize("degrees", [0, 2, 17, 45, 80])
def test_a_turned_rectangles_sides_are_found_where_they_are(degrees):
    corners = cv2.boxPoints(((100, 90), (120, 70), degrees)).astype(np.float64)
    rows, columns = (np.mgrid[: 180 * 4, : 200 * 4] + 0.5) / 4
    inside = shapely.contains_xy(shapely.Polygon(corners), columns, rows)
    grey = (60 + 120 * inside.reshape(180, 4, 200, 4).mean(axis=(1, 3))).astype(np.uint8)
    edges = shapely.linestrings(straight_edges(grey))
    assert len(edges) == 4
    for side in shapely.linestrings(np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)):
        edge = edges[shapely.hausdorff_distance(edges, side).argmin()]
        assert shapely.hausdorff_distance(edge, side) < 2
        line = shapely.affinity.scale(side, 2, 2)  # An edge may run a little past its corner.
        assert shapely.distance(shapely.points(edge.coords), line).max() < 0.2


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (2, 2), (60, 50)])
def test_an_even_picture_has_no_edges(shape):
    assert straight_edges(np.full(shape, 90, np.uint8)).shape == (0, 2, 2)
