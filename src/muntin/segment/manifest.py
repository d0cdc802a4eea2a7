"""What a model file says about itself."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, PositiveInt


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Backbone(_Frozen):
    """Published DINOv2 weights that a model builds on, and does not contain.

    With a ``rank``, the model's tensors hold a change of that rank to each layer.
    """

    repository: str = Field(pattern=r"^[\w.-]+/[\w.-]+$")
    revision: str = Field(pattern=r"^[0-9a-f]{40}$")
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    blocks: tuple[PositiveInt, ...] = Field(min_length=1)
    rank: int = Field(default=0, ge=0, le=384)


class Manifest(_Frozen):
    """How to feed a model's graph and read its answer.

    The graph takes ``picture``, and ``tokens`` if there is a backbone. Its ``logits`` hold one
    channel for each of ``classes`` (softmax), then one for each of ``flags`` (sigmoid).
    """

    # Version 2 added the backbone's rank, and without it means what version 1 did.
    format_version: Annotated[Literal[2], BeforeValidator(lambda v: 2 if v == 1 else v)] = 2
    task: Literal["facade", "footprints"]
    network: str
    classes: tuple[str, ...]
    flags: tuple[str, ...] = ()
    bands: tuple[str, ...] = ("red", "green", "blue")
    mean: tuple[float, ...] = (123.675, 116.28, 103.53)
    std: tuple[PositiveFloat, ...] = (58.395, 57.12, 57.375)
    size_multiple: int = Field(default=32, ge=1, le=256)
    working_pixels: int = Field(default=254_016, ge=1024, le=4_194_304)
    resolution_m: PositiveFloat | None = None
    backbone: Backbone | None = None
    calibration: dict[str, float] = Field(
        default={}, description="Thresholds and biases chosen on validation data."
    )


DINOV2_SMALL = Backbone(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    blocks=(3, 6, 8, 10, 12),
)
