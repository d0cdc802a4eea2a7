"""False alarms and changes found: python -m benchmarks.footprints_register [MODEL...]

A scene's labels serve as its register: as they are, and with a tenth of them made out of date.
"""

import functools
import sys
from collections import Counter

import numpy as np
import shapely
from shapely import affinity

from benchmarks.common import DATA, print_table
from muntin.footprints.blending import mean_chances
from muntin.footprints.labelled import find_labelled
from muntin.footprints.register import STATUSES, compare
from muntin.footprints.scene import Scene, Settings, pixel_m_of
from muntin.segment.model import load_model

CHANGES = ("built", "demolished", "extended", "cut back")
QUIET = ("unchanged", "not seen")
ROUNDS, EDITED_SHARE, LEAST_M2 = 5, 0.1, 50


def outdated(change, house, neighbours, view, rng):
    """The register's entry before a change, and the ground that changed; None if it has no room."""
    if change == "built":
        return None, house
    a, b, c = shapely.get_coordinates(house.oriented_envelope)[:3]
    length = max(b - a, c - b, key=np.linalg.norm) * rng.choice((-1, 1))
    if change == "extended":
        before = house & affinity.translate(house.oriented_envelope, *length / 3)
        return before, house - before
    if change == "cut back":
        before = house | affinity.translate(house, *length / 2)
        ground = before - house
    else:
        place = rng.uniform(view.bounds[:2], view.bounds[2:]) - a
        before = ground = affinity.translate(house, *place)
    is_open = view.contains(before) and not shapely.intersects(ground, neighbours).any()
    return (before, ground) if is_open else None


def outcomes(change, truth, found, seen, chances, rng):
    """For each change made: clear, doubtful or overlooked."""
    view, register, grounds = shapely.union_all(seen), list(truth), []
    large = np.flatnonzero((shapely.area(truth) >= LEAST_M2) & shapely.contains(view, truth))
    for row in rng.permutation(large):
        is_copy = change == "demolished"
        others = [each for other, each in enumerate(register) if is_copy or other != row]
        if len(grounds) < EDITED_SHARE * len(truth) and (
            edit := outdated(change, truth[row], others, view, rng)
        ):
            register[row : row + 1] = [truth[row] if is_copy else edit[0]]
            register += [edit[0]] * is_copy
            grounds.append(edit[1])
    result = compare(np.array(register), found, seen, chances)
    shapes, statuses = np.array([*register, *found]), np.array(result.known + result.found)
    is_flagged = ~np.isin(statuses, QUIET)
    is_clear = is_flagged & np.append(~result.is_doubtful, np.array(result.found) == "new")
    known, linked = result.links
    is_clear[len(register) + linked[is_clear[known]]] = True
    for ground in grounds:
        there = shapely.area(shapely.intersection(shapes, ground)) > ground.area / 3
        yield (
            "clear"
            if is_clear[there].any()
            else "doubtful"
            if is_flagged[there].any()
            else "overlooked"
        )


def run(path, model):
    """Labels, finds and the view in metres, and the network's chances."""
    labelled, pixel_m = find_labelled(path)[0], pixel_m_of(model.manifest)
    mosaic = labelled.open(pixel_m)
    scene = Scene(mosaic, model)
    answers = {tile: scene.answer(tile) for tile in scene.tiles}.get
    layers = (labelled.buildings(mosaic), scene.buildings(answers, Settings()))
    shapes = [*(mosaic.on_grid(layer.geometries) for layer in layers), scene.seen(answers)[0]]
    chances = functools.partial(mean_chances, answers, scene.tiling, pixel_m=pixel_m)
    return *(mosaic.in_metres(each) for each in shapes), chances


def main(models):
    quiet, changed, rng = [], [], np.random.default_rng(0)
    for model in models:
        for path in sorted((DATA / "aerial/scenes/test").glob("*.tif")):
            case = run(path, load_model(model, "footprints"))
            result = compare(*case)
            counts = Counter(result.known) + Counter(new=result.found.count("new"))
            doubts = Counter(np.array(result.known)[result.is_doubtful].tolist())
            cells = [f"{counts[s]} ({doubts[s]})" if doubts[s] else counts[s] for s in STATUSES]
            quiet.append([model, path.stem, *cells])
            changed.append([model, path.stem])
            for change in CHANGES:
                got = Counter(o for _ in range(ROUNDS) for o in outcomes(change, *case, rng))
                clear, doubtful = (got[name] / got.total() for name in ("clear", "doubtful"))
                changed[-1].append(f"{clear:.0%} + {doubtful:.0%} of {got.total()}")
    print_table(["model", "as labelled (doubtful)", *STATUSES], quiet)
    print_table(["model", "clear + doubtful", *CHANGES], changed)


if __name__ == "__main__":
    main(sys.argv[1:] or ["accurate", "fast"])
