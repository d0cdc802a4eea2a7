"""The TOML file of an experiment."""

import os
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, TypeAdapter, model_validator

from muntin.io.documents import checked, read_toml
from muntin.io.schemes import FILE_SUFFIXES

_Name = Annotated[str, Field(pattern=r"^\w[\w .+-]{0,59}$")]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Budget(_Table):
    """What every cell may use. Fields that are left out have ``muntin train``'s defaults."""

    steps: PositiveInt | None = None
    core_minutes: float | None = Field(default=None, gt=0)
    batch: int | None = Field(default=None, ge=2, le=1024)
    crop: int | None = Field(default=None, ge=64)
    rate: float | None = Field(default=None, gt=0, le=1)
    views: int | None = Field(default=None, ge=1, le=100)
    checks: PositiveInt | None = None
    patience: PositiveInt | None = None
    size: int | None = Field(default=None, ge=96, le=2048)
    pretrained: bool = True
    pictures: int | None = Field(default=None, ge=2)
    test_pictures: PositiveInt | None = None

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if (self.steps is None) == (self.core_minutes is None):
            raise ValueError("give either steps or core_minutes")
        return self


class Source(_Table):
    """A data set. Without ``test``, a fifth of ``path`` tests; without ``path``, it only tests."""

    path: Path | None = None
    test: Path | None = None
    classes: str | None = None

    @model_validator(mode="after")
    def _has_pictures(self) -> Self:
        if not (self.path or self.test):
            raise ValueError("give path, test or both")
        if self.path == self.test:
            raise ValueError("test is the same as path; leave it out, and a fifth is set aside")
        return self


class Plan(_Table):
    """A grid of data sets × networks."""

    networks: list[str] = Field(min_length=1)
    data: dict[_Name, Source] = Field(min_length=1)
    budget: Budget
    seed: int = Field(default=0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _trains(self) -> Self:
        if not any(source.path for source in self.data.values()):
            raise ValueError("no data set has a path to train on")
        return self


def read_plan(path: Path) -> Plan:
    """Read a plan. Its paths start at its own folder, and may hold ``~`` and ``$VARIABLES``."""
    plan = checked(TypeAdapter(Plan), read_toml(path), path)

    def placed(given: Path | None) -> Path | None:
        text = os.path.expandvars(str(given).replace("\\", "/"))
        return path.parent / os.path.expanduser(text) if given else None  # noqa: PTH111

    def with_places(source: Source) -> Source:
        items = [item.strip() for item in (source.classes or "").split(",")]
        classes = [str(placed(Path(i))) if i.lower().endswith(FILE_SUFFIXES) else i for i in items]
        places = {"path": placed(source.path), "test": placed(source.test)}
        return source.model_copy(update=places | {"classes": ",".join(classes)})

    return plan.model_copy(
        update={
            "networks": list(dict.fromkeys(name.lower() for name in plan.networks)),
            "data": {name: with_places(source) for name, source in plan.data.items()},
        }
    )
