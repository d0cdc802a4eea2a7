"""Take a person's corrections, drawn on the photo, back into a result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import shapely
from shapely.geometry.base import BaseGeometry

from muntin.classes import ID_OF, KIND_OF
from muntin.errors import InputError
from muntin.facade.redrawn import redrawn, with_visible_parts
from muntin.homography import inverse
from muntin.records.element import Element
from muntin.records.facade import Facade
from muntin.records.geometry import polygons_of, to_region
from muntin.records.photo_shapes import Mark, PhotoShape, mapped, photo_shapes
from muntin.records.result import Result

_ROUNDING_PX = 0.02
_REDRAWN_IOU = 0.5


def corrected(result: Result, drawn: Sequence[Mark]) -> Result:
    """The result as drawn. Planes, scales, ids and all that was not touched stay as they were."""
    exported = list(photo_shapes(result))
    untouched, new = _untouched(exported, drawn)
    gone = [shape for shape in exported if shape.id not in untouched]
    facades = _with_walls(result, untouched, [each for each in new if each.label == "wall"])
    if any(each.label == "plant" for each in new) or any(each.label == "plant" for each in gone):
        plants = shapely.union_all([each.geometry for each in drawn if each.label == "plant"])
        facades = [_hidden_by(facade, plants) for facade in facades]
    elements = [each for each in new if ID_OF[each.label] in KIND_OF]
    added = _new_elements(result, facades, elements, [shape for shape in gone if shape.element])
    gone_ids, before = {shape.id for shape in gone}, {f.id: f for f in result.facades}
    done = []
    for facade in facades:
        kept = (
            added[facade.id].pop(e.id, None if e.id in gone_ids else e) for e in facade.elements
        )
        facade = replace(facade, elements=(*filter(None, kept), *added[facade.id].values()))
        if facade.is_measurable and not facade.cut_sides:
            facade = replace(facade, doubts=())
        done.append(with_visible_parts(facade, before.get(facade.id, Facade())))
    return replace(result, facades=tuple(done), edited=True)


def _untouched(
    exported: Sequence[PhotoShape], drawn: Sequence[Mark]
) -> tuple[set[str], list[Mark]]:
    """The ids whose every part is still drawn as it was exported, and the other drawn shapes."""
    tree = shapely.STRtree([each.geometry for each in drawn])
    ids: set[str] = set()
    used: set[Mark] = set()

    def twin(label: str, part: shapely.Polygon) -> Mark | None:
        for each in (drawn[int(index)] for index in sorted(tree.query(part))):
            is_free = each.label == label and each not in used
            if is_free and (each.geometry ^ part).area <= _ROUNDING_PX * part.length:
                return each
        return None

    for shape in exported:
        twins = [twin(shape.label, part) for part in shape.parts]
        if all(twins):
            ids.add(shape.id)
            used.update(filter(None, twins))
    return ids, [each for each in drawn if each not in used]


def _with_walls(result: Result, untouched: set[str], walls: Sequence[Mark]) -> list[Facade]:
    """A facade whose wall was deleted goes; a wall on no known facade has no known plane."""
    redrawn_walls, strangers = defaultdict(list), []
    for wall in walls:
        touched = [f for f in result.facades if _in_photo(f).intersects(wall.geometry)]
        if touched:
            redrawn_walls[_nearest(touched, wall).id].append(wall)
        else:
            strangers.append(wall)
    facades = []
    for facade in result.facades:
        shapes = [_in_plane(wall, facade) for wall in redrawn_walls[facade.id]]
        if shapes:
            whole = shapely.union_all(
                [*shapes, facade.geometry if facade.id in untouched else None]
            )
            facades.append(replace(facade, outline=to_region(whole)[0]))
        elif facade.id in untouched or (facade.elements and not facade.outline):
            facades.append(facade)
    doubt = "this wall was drawn by hand and its plane is unknown; run again with --corners"
    for id_, wall in zip(_unused("f", {f.id for f in result.facades}), strangers, strict=False):
        facades.append(Facade(id_, to_region(wall.geometry)[0], plane="untrusted", doubts=(doubt,)))
    return facades


def _hidden_by(facade: Facade, plants: BaseGeometry) -> Facade:
    covered = shapely.MultiPolygon(polygons_of(plants & _in_photo(facade)))
    return replace(facade, hidden=to_region(_in_plane(Mark("plant", None, covered), facade)))


def _new_elements(
    result: Result, facades: Sequence[Facade], drawn: Sequence[Mark], gone: Sequence[PhotoShape]
) -> dict[str, dict[str, Element]]:
    """By facade and id."""
    heirs = _heirs(drawn, gone)
    ids = _unused("e", {element.id for facade in result.facades for element in facade.elements})
    by_id = {facade.id: facade for facade in facades}
    added: dict[str, dict[str, Element]] = defaultdict(dict)
    for each in drawn:
        if not facades:
            raise InputError("there are elements but no wall. Draw the facade, labelled 'wall'")
        former = heirs.get(each)
        facade = (by_id.get(former.facade.id) if former else None) or _nearest(facades, each)
        for number, part in enumerate(polygons_of(_in_plane(each, facade))):
            id_ = former.id if former and number == 0 else next(ids)
            kind = KIND_OF[ID_OF[each.label]]
            added[facade.id][id_] = redrawn(id_, kind, part, former.element if former else None)
    return added


def _heirs(drawn: Sequence[Mark], gone: Sequence[PhotoShape]) -> dict[Mark, PhotoShape]:
    """Each old id goes to the best-fitting shape that bears it, else to one drawn in its place."""
    shapes = [shapely.MultiPolygon(shape.parts) for shape in gone]
    tree, index_of = shapely.STRtree(shapes), {shape.id: n for n, shape in enumerate(gone)}
    claims = []
    for number, each in enumerate(drawn):
        named = index_of.get(each.id or "", -1)
        for index in {*tree.query(each.geometry).tolist(), named} - {-1}:
            iou = (shapes[index] & each.geometry).area / (shapes[index] | each.geometry).area
            if index == named or iou > _REDRAWN_IOU:
                claims.append((index == named, iou, number, index))
    heirs: dict[Mark, PhotoShape] = {}
    taken = set()
    for _, _, number, index in sorted(claims, reverse=True):
        if drawn[number] not in heirs and index not in taken:
            heirs[drawn[number]] = gone[index]
            taken.add(index)
    return heirs


def _unused(prefix: str, taken: set[str]) -> Iterator[str]:
    return (id_ for number in count(1) if (id_ := f"{prefix}{number}") not in taken)


def _in_photo(facade: Facade) -> BaseGeometry:
    """A facade without an outline reaches as far as its elements."""
    elements = shapely.GeometryCollection(
        [e.geometry for e in facade.elements if not facade.outline]
    )
    shape = facade.geometry if facade.outline else elements.envelope
    return mapped(shape, inverse(facade.homography)) or shapely.Polygon()


def _nearest(facades: Sequence[Facade], drawn: Mark) -> Facade:
    def closeness(facade: Facade) -> tuple[float, float]:
        shape = _in_photo(facade)
        return (shape & drawn.geometry).area, -shape.distance(drawn.geometry)

    return max(facades, key=closeness) if len(facades) > 1 else facades[0]


def _in_plane(drawn: Mark, facade: Facade) -> BaseGeometry:
    homography = facade.homography
    # With the facade, since a shape may also lie wholly beyond the horizon.
    together = mapped(shapely.GeometryCollection([drawn.geometry, _in_photo(facade)]), homography)
    if together is None:
        x, y = drawn.geometry.centroid.coords[0]
        raise InputError(
            f"the {drawn.label} at ({x:.0f}, {y:.0f}) reaches past the facade's horizon"
        )
    return mapped(drawn.geometry, homography)
