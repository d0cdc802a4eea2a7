"""The networks that ``muntin train`` can fit.

``fit`` trains parameters under ``encoder.`` gently, as pretrained, and knows the last layer by
``head`` in its name.
"""

import importlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import nn

from muntin.errors import ModelError, UsageError
from muntin.io.documents import suggestion
from muntin.segment.manifest import DINOV2_SMALL, Manifest
from muntin.train.networks.decoder import Decoder
from muntin.train.networks.paired import Paired


@dataclass(frozen=True)
class _Recipe:
    """``builder`` takes (encoder, pretrained, bands, outputs); ``encoder`` is timm's name."""

    module: str
    builder: str
    encoder: str | None


# Modules are imported on use: timm takes seconds to load, and our own network needs none of it.
_RECIPES = {
    "mobile": _Recipe("mobile", "Mobile", "mobilenetv3_large_100.ra_in1k"),
    "unet": _Recipe("library", "unet", "resnet18.a1_in1k"),
    "deeplabv3": _Recipe("library", "deeplabv3", "resnet18.a1_in1k"),
    "deeplabv3plus": _Recipe("library", "deeplabv3plus", "mobilenetv2_100.ra_in1k"),
    "pspnet": _Recipe("library", "pspnet", "resnet18.a1_in1k"),
    "hrnet": _Recipe("hrnet", "HRNet", "hrnet_w18.ms_aug_in1k"),
    "segnext": _Recipe("segnext", "SegNeXt", None),
}
NETWORKS = ("muntin", *_RECIPES)


def manifest_for(network: str, **fields: Any) -> Manifest:
    """A manifest with the backbone and ``size_multiple`` that a network needs, and ``fields``."""
    if network not in NETWORKS:
        raise UsageError(
            f"There is no network '{network}'.{suggestion(network, NETWORKS)} "
            f"Choose from: {', '.join(NETWORKS)}."
        )
    if network == "muntin":
        fields = {"backbone": DINOV2_SMALL, "size_multiple": 14} | fields
    return Manifest(network=network, **fields)


def build_network(manifest: Manifest, *, pretrained: bool = True) -> nn.Module:
    """The network that a manifest names. It maps ``picture`` (and ``tokens``) to logits."""
    bands, outputs = _widths(manifest)
    if manifest.backbone:
        return Decoder(manifest.backbone, bands, outputs)
    if manifest.network not in _RECIPES:
        raise ModelError(f"A '{manifest.network}' model cannot be trained further.")
    recipe = _RECIPES[manifest.network]
    module = importlib.import_module(f"{__name__}.{recipe.module}")
    build: Callable[..., nn.Module] = getattr(module, recipe.builder)
    if recipe.encoder is None:
        return build(bands, outputs)
    logging.getLogger("timm").setLevel(logging.ERROR)  # It lists the classifier that we leave out.
    try:
        return build(recipe.encoder, pretrained, bands, outputs)
    except Exception as error:  # The hub client raises its HTTP library's errors as well.
        if not pretrained:
            raise
        raise ModelError(
            f"The pretrained encoder timm/{recipe.encoder} could not be loaded "
            f"({type(error).__name__}). Connect to the internet once, or use --no-pretrained."
        ) from error


def build_pair(manifest: Manifest) -> nn.Module:
    """The ``muntin`` network, with a ``mobile`` one as its second opinion, to load weights into."""
    assert manifest.backbone
    second = manifest.model_copy(update={"network": "mobile", "backbone": None})
    return Paired(manifest.backbone, *_widths(manifest), build_network(second, pretrained=False))


def _widths(manifest: Manifest) -> tuple[int, int]:
    return len(manifest.bands), len(manifest.classes) + len(manifest.flags)
