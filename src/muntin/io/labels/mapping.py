"""From the labels that a data set uses to our six classes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from muntin.classes import BACKGROUND, BALCONY, DOOR, PLANT, UNLABELLED, WALL, WINDOW
from muntin.errors import InputError, UsageError
from muntin.io.documents import suggestion
from muntin.io.labels.dataset import Subclass
from muntin.io.schemes import Scheme, classes_by_key, names_a_value, scheme_of, words_and_pairs

DECORATION = ("cornice", "sill", "deco", "molding", "pillar", "column")
"""Wall, but no facade of its own."""

SCHEME_NAMES = ("binary", "cmp", "ecp", "etrims", "graz50", "irfs")
_WORDS = {
    BACKGROUND: (
        *("background", "sky", "roof", "chimney", "car", "vehicle", "person", "ground", "road"),
        *("street", "pavement", "sidewalk", "non building infrastructure"),
        "traffic infrastructure",
    ),
    PLANT: ("plant", "plant life", "flora", "tree", "vegetation", "bush", "palm"),
    WALL: ("wall", "facade", "façade", "building", "edifice", "house", "skyscraper", *DECORATION),
    WINDOW: ("window", "windowpane", "blind", "shop", "shop window"),
    DOOR: ("door", "double door"),
    BALCONY: ("balcony", "balcony fence", "fence", "railing"),
    UNLABELLED: ("unlabelled", "unlabeled", "void", "ignore", "outlier"),
}
_USUAL = {word: class_id for class_id, words in _WORDS.items() for word in words}
_PAPER = {"sill": WINDOW, "shop": WINDOW, "background": BACKGROUND} | dict.fromkeys(
    ("roof", "chimney", "outlier"), WALL
)


def plain(label: str) -> str:
    """A label without case and punctuation: ``Balcony-Fence`` is ``balcony fence``."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", label).casefold()).strip()


@dataclass(frozen=True)
class ClassMapping:
    """Changes to what labels usually mean.

    Attributes:
        names: Class ids by ``plain`` label.
        other: The class of unknown labels. Without it they are errors.
        values: For masks whose format is not recognised, and for labels that are numbers.
        scheme_name: One of ``SCHEME_NAMES``, in place of ``values``.
        is_paper: Follow table 1 of the Irregular Facades paper.
    """

    names: Mapping[str, int] = field(default_factory=dict)
    other: int | None = None
    values: Scheme | None = None
    scheme_name: str | None = None
    is_paper: bool = False

    def over(self, meanings: Mapping[str, int]) -> "ClassMapping":
        """This mapping, with a format's own ``meanings`` wherever it says nothing."""
        return replace(self, names={**meanings, **(_PAPER if self.is_paper else {}), **self.names})

    def among(self, labels: Iterable[str]) -> "ClassMapping":
        """For a set with these labels: one that names balconies means a garden's by "fence"."""
        has_balconies = any("balcon" in plain(label) for label in labels)
        return self.over({"fence": BACKGROUND} if has_balconies else {})

    def class_of(self, label: str) -> int | None:
        """A label's class. ``Windows``, ``window_2`` and ``glass door`` need no entry."""
        if self.values and re.fullmatch(r"\d{1,18}", plain(label)):
            return self.values.get(int(plain(label)), self.other)
        counted = re.sub(r" ?\d+$", "", plain(label))
        bare = re.sub(r"^(non ?)?glass ", "", counted)
        for word in (plain(label), counted, bare, re.sub("ies$", "y", bare).removesuffix("s")):
            if (class_id := self.names.get(word, _USUAL.get(word))) is not None:
                return class_id
        return self.other

    def subclasses(self, labels: Iterable[str], source: Path) -> dict[str, Subclass]:
        """What each label of the file ``source`` counts as."""
        found = {label: self.class_of(label) for label in labels}
        if unknown := [label for label, class_id in found.items() if class_id is None]:
            hint = suggestion(plain(unknown[0]), [*_USUAL, *self.names])
            raise InputError(
                f"{source} has the unknown label {', '.join(map(repr, unknown[:8]))}.{hint} "
                f"Say what it is with --classes, such as --classes '{unknown[0]}=wall'."
            )
        return {
            label: Subclass(re.sub(r"(?<=\D) ?\d+$", "", plain(label)), class_id)
            for label, class_id in found.items()
            if class_id is not None
        }


USUAL = ClassMapping()


def parse_mapping(text: str | None) -> ClassMapping:
    """Read ``--classes``: ``paper``, a scheme's name, ``label=class`` pairs, or a file of them.

    A label may be a mask's value, a colour such as ``#ff8000``, or ``*`` for all unknown names.
    """
    words, pairs = words_and_pairs(text or "")
    for word in words:
        if word not in ("paper", *SCHEME_NAMES):
            raise UsageError(
                f"Cannot read the classes '{word}'. Give paper, {', '.join(SCHEME_NAMES)}, "
                "a TOML or JSON file, or pairs such as fenster=window,7=door."
            )
    names = classes_by_key(
        (label if label == "*" else plain(label), label, name)
        for label, name in pairs
        if not names_a_value((label, name))
    )
    return ClassMapping(
        other=names.pop("*", None),
        names=names,
        values=scheme_of(filter(names_a_value, pairs)) or None,
        scheme_name=next((word for word in words if word != "paper"), None),
        is_paper="paper" in words,
    )
