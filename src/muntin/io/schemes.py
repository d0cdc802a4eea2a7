"""What a mask's values or a data set's labels stand for, as ``--classes`` says it."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from muntin.classes import BALCONY, ID_OF, UNLABELLED
from muntin.errors import UsageError
from muntin.io.documents import read_json, read_toml, suggestion

Value = int | tuple[int, int, int]
Scheme = Mapping[Value, int]
"""From a file's values, or its RGB colours, to our class ids."""
Pair = tuple[str, str]

FILE_SUFFIXES = (".toml", ".json")
NAMED = {
    "binary": "0=wall, 1=window, 255=window, 65535=window",
    "cmp": "1=unlabelled, 2=wall, 3=window, 4=door, 5=wall, 6=wall, 7=balcony, 8=window, 9=wall, "
    "10=wall, 11=wall, 12=window",
    "ecp": "#ffff00=wall, #ff0000=window, #8000ff=balcony, #ff8000=door, #00ff00=unlabelled, "
    "#0000ff=background, #80ffff=background, #808080=background, #000000=unlabelled",
    "irfs": "#000000=background, #800080=plant, #800000=wall, #008000=window, #808000=door, "
    "#000080=balcony",
}
_CLASS_IDS = ID_OF | {"fence": BALCONY, "unlabelled": UNLABELLED, "unlabeled": UNLABELLED}
_VALUE = re.compile(r"-?\d{1,18}|#[0-9a-f]{6}", re.IGNORECASE)
_Key = TypeVar("_Key")


def parse_scheme(text: str) -> Scheme:
    """A scheme's name, a TOML or JSON file of ``value = "class"``, or ``0=wall,#f00000=window``."""
    words, pairs = words_and_pairs(NAMED.get(text.strip().lower(), text))
    if words or not pairs:
        raise UsageError(
            f"Cannot read the classes '{text}'. Give one of {', '.join(NAMED)}, "
            "a TOML or JSON file, or pairs such as 0=wall,1=window,#ff8000=door."
        )
    return scheme_of(pairs)


def words_and_pairs(text: str) -> tuple[list[str], list[Pair]]:
    """A list's single words, and its ``label=class`` pairs with those of the files it names."""
    # A path may hold a comma. Path.is_file raises on a long list.
    is_one_file = text.lower().endswith(FILE_SUFFIXES) and os.path.isfile(text)  # noqa: PTH113
    words, pairs = [], []
    for item in [text] if is_one_file else filter(None, map(str.strip, re.split("[,;]", text))):
        label, sign, name = item.rpartition("=" if "=" in item else ":")
        if item.lower().endswith(FILE_SUFFIXES):
            pairs += _pairs_in(Path(item))
        elif sign:
            pairs.append((label.strip(), name.strip()))
        else:
            words.append(item.lower())
    return words, pairs


def _pairs_in(path: Path) -> list[Pair]:
    table = read_toml(path) if path.suffix.lower() == ".toml" else read_json(path, unique_keys=True)
    if not (isinstance(table, dict) and table) or {dict, list} & set(map(type, table.values())):
        raise UsageError(f'{path} must be one plain table of pairs, such as "1" and "window".')
    return [(key.strip(), str(name).strip()) for key, name in table.items()]


def names_a_value(pair: Pair) -> bool:
    """Whether either side is a whole number or a colour."""
    return any(map(_VALUE.fullmatch, pair))


def scheme_of(pairs: Iterable[Pair]) -> Scheme:
    """From pairs of value and class, either way round."""
    ordered = (pair[::-1] if pair[0].lower() in _CLASS_IDS else pair for pair in pairs)
    return classes_by_key((_value(text), text, name) for text, name in ordered)


def classes_by_key(entries: Iterable[tuple[_Key, str, str]]) -> dict[_Key, int]:
    """From each key, its spelling and its class's name. No key may have two classes."""
    classes: dict[_Key, int] = {}
    for key, spelling, name in entries:
        if (class_id := _CLASS_IDS.get(name.lower())) is None:
            hint = suggestion(name.lower(), _CLASS_IDS) or f" Use {', '.join(ID_OF)} or unlabelled."
            raise UsageError(f"'{spelling}' cannot count as '{name}': that is no class.{hint}")
        if classes.setdefault(key, class_id) != class_id:
            raise UsageError(f"'{spelling}' is given two classes.")
    return classes


def _value(text: str) -> Value:
    if not _VALUE.fullmatch(text):
        raise UsageError(f"'{text}' is neither a whole number nor a colour such as #ff8000.")
    if text.startswith("#"):
        red, green, blue = bytes.fromhex(text[1:])
        return red, green, blue
    return int(text)
