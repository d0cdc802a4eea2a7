"""What a raster's bands mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from muntin.errors import InputError, UsageError

RGB = ("red", "green", "blue")
_SPELLINGS = {"r": "red", "g": "green", "b": "blue", "gray": "grey", "pan": "grey"}
_SPELLINGS |= dict.fromkeys(("ir", "infrared", "near infrared", "near-infrared", "nir1"), "nir")
_WORLDVIEW = ("coastal", "blue", "green", "yellow", "red", "rededge", "nir", "nir2")


def name_bands(dataset: Any, given: Sequence[str] | None) -> tuple[list[str], bool]:
    """Each band's meaning, and whether that is a guess.

    ``given`` is a name for each band in the file's order, or the numbers of red, green and blue.
    """
    count = dataset.count
    if given:
        return _given_names([spelled(name) for name in given], count, dataset.name), False
    tagged = [spelled(meaning.name) for meaning in dataset.colorinterp]
    if tagged[-1] == "alpha" and _is_a_picture(dataset, count):
        tagged[-1] = "nir"
    described = [spelled(text or "") for text in dataset.descriptions]
    for names in (described, tagged):
        if {"red", "green"} <= set(names) and {"blue", "nir"} & set(names):
            return [
                "alpha" if tag == "alpha" else name for name, tag in zip(names, tagged, strict=True)
            ], False
    if count < 3:
        return ["palette" if tagged[0] == "palette" else "grey", *tagged[1:]], False
    if count == len(_WORLDVIEW):
        return list(_WORLDVIEW), True
    return [*RGB, *("nir" if tag == "undefined" else tag for tag in tagged[3:])], True


def mixture(names: Sequence[str], wanted: Sequence[str], source: object) -> list[dict[int, float]]:
    """For each wanted band, the weights of the file's bands (counted from 1) that make it."""
    number = {name: len(names) - index for index, name in enumerate(reversed(names))}
    recipes = {name: {band: 1.0} for name, band in number.items()}
    if "blue" not in number and {"nir", "red", "green"} <= set(number):
        # Colour infrared has no blue. A little infrared in the green turns plants green again.
        recipes["blue"] = recipes["green"]
        recipes["green"] = {number["green"]: 0.8, number["nir"]: 0.2}
    if "red" not in number and (single := recipes.get("grey") or recipes.get("palette")):
        recipes |= dict.fromkeys(RGB, single)
    if missing := [name for name in wanted if name not in recipes]:
        raise InputError(
            f"{source} has the bands {', '.join(names)}; the model needs {', '.join(missing)} too. "
            "If the file has them under other names, name its bands in order with --bands."
        )
    return [recipes[name] for name in wanted]


def spelled(name: str) -> str:
    """The one spelling of a band's name."""
    name = name.strip().casefold()
    return _SPELLINGS.get(name, name)


def _given_names(given: list[str], count: int, source: str) -> list[str]:
    names = ["unused"] * count
    if all(name.isdecimal() for name in given):
        numbers = {int(name) for name in given}
        if len(numbers) == len(given) in (1, 3) and numbers <= set(range(1, count + 1)):
            for number, name in zip(given, RGB if len(given) == 3 else ["grey"], strict=True):
                names[int(number) - 1] = name
            return names
    elif len(given) <= count and "palette" not in given:
        return given + names[len(given) :]
    raise UsageError(
        f"--bands {','.join(given)} does not fit the {count} band(s) of {source}. Give the numbers "
        "of red, green and blue (3,2,1), or each band's name in order (nir,red,green)."
    )


def _is_a_picture(dataset: Any, band: int) -> bool:
    """Infrared is often tagged as alpha. Real alpha has hardly any values between its extremes."""
    if dataset.count != 4:
        return False
    rows, columns = dataset.height // 2, dataset.width // 2
    window = ((max(rows - 128, 0), rows + 128), (max(columns - 128, 0), columns + 128))
    values = dataset.read(band, window=window)
    return bool(np.mean((values > 0) & (values < values.max())) > 0.5)
