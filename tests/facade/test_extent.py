import numpy as np
import shapely

from muntin.classes import BACKGROUND, PLANT, WALL
from muntin.facade.extent import Evidence, facade_rings


def outline_of(classes, subject):
    nothing = np.zeros_like(subject)
    (ring,) = facade_rings(Evidence(classes, subject, nothing, nothing == 0))
    return shapely.Polygon(ring)


def test_a_crown_that_fades_into_the_wall_leaves_the_top_level_but_sky_lowers_it():
    classes = np.full((120, 140), BACKGROUND, np.uint8)
    classes[20:110, 20:120] = WALL
    classes[:50, 75:] = PLANT
    subject = (classes == WALL).astype(np.float32)
    subject[50:56, 75:120] = 0.4
    assert outline_of(classes, subject).equals(shapely.box(20, 20, 120, 110))

    classes[:50, 75:] = BACKGROUND
    assert abs(outline_of(classes, subject).area - (100 * 90 - 45 * 36)) < 200
