"""Read text, JSON and TOML files into checked values, with errors that name the place."""

import difflib
import json
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from muntin.errors import InputError

MAX_BYTES = 2**30
_Value = TypeVar("_Value")


def read_text(path: Path, *, newline: str | None = None) -> str:
    """A UTF-8 file's text. ``newline`` is as for ``open``."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MB.")
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None


def read_json(path: Path, *, unique_keys: bool = False) -> Any:
    """A JSON file's content. ``unique_keys`` is for typed files, where a key twice is a slip."""
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats if unique_keys else None)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    for key, value in pairs:
        if content[key] is not value and content[key] != value:  # NaN differs from itself.
            raise ValueError(f"the key '{key}' has two values")
    return content


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's content."""
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def checked(kind: TypeAdapter[_Value], content: Any, source: object) -> _Value:
    """``content`` as ``kind``, or an error that names ``source`` and the wrong fields."""
    try:
        return kind.validate_python(content)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, each['loc'])) or 'the content'}: "
            + ("unknown key" if each["type"] == "extra_forbidden" else each["msg"])
            for each in error.errors()[:5]
        ]
        raise InputError(f"{source}: {'; '.join(problems)}".replace("Value error, ", "")) from None


def suggestion(word: str, known: Iterable[str]) -> str:
    """`` Did you mean 'x'?`` if one of ``known`` is close to ``word``, else nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
