"""Fetch a pretrained backbone once, and keep it ready to run."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from muntin.errors import ModelError
from muntin.segment.cache import cached_graph
from muntin.segment.manifest import Backbone

CHANGES = "backbone."
"""How the names of a model's changes to its backbone start."""

_WEIGHTS = "model.safetensors"


def backbone_graph(backbone: Backbone, trained: Mapping[str, NDArray[Any]]) -> bytes:
    """The backbone's ONNX graph, with the changes among a model's ``trained`` tensors."""
    changes = {
        name.removeprefix(CHANGES): trained[name]
        for name in sorted(trained)
        if backbone.rank and name.startswith(CHANGES)
    }
    digest = hashlib.sha256(repr(backbone).encode())
    for change in changes.values():
        digest.update(np.ascontiguousarray(change).data)
    return cached_graph(f"dinov2-{digest.hexdigest()[:32]}", lambda: _build(backbone, changes))


def _build(backbone: Backbone, changes: Mapping[str, NDArray[Any]]) -> bytes:
    from muntin.segment import dinov2

    tensors: dinov2.Tensors = published_tensors(backbone)
    try:
        if backbone.rank:
            exact = {name: change.astype(np.float32) for name, change in changes.items()}
            tensors = dinov2.changed(tensors, exact, max(backbone.blocks))
        graph: bytes = dinov2.build(tensors, backbone.blocks).SerializeToString()
    except (KeyError, ValueError) as error:
        raise ModelError(f"The model does not fit {backbone.repository}: {error}") from None
    return graph


def published_tensors(backbone: Backbone) -> dict[str, NDArray[np.float32]]:
    """The unchanged weights, from ``MUNTIN_BACKBONE`` or Hugging Face."""
    from safetensors.numpy import load

    path = _find_weights(backbone)
    weights = path.read_bytes()
    if hashlib.sha256(weights).hexdigest() != backbone.sha256:
        raise ModelError(
            f"{path} is not the {backbone.repository} this model was trained on "
            f"(its SHA-256 should be {backbone.sha256}). Delete it and download it again."
        )
    return load(weights)


def _find_weights(backbone: Backbone) -> Path:
    address = f"https://huggingface.co/{backbone.repository}/resolve/{backbone.revision}/{_WEIGHTS}"
    if folder := os.environ.get("MUNTIN_BACKBONE"):
        path = Path(folder) / _WEIGHTS
        if not path.is_file():
            raise ModelError(f"There is no {_WEIGHTS} in {folder}. Download it from {address}")
        return path

    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(backbone.repository, _WEIGHTS, revision=backbone.revision))
    except Exception as error:  # The hub client raises its HTTP library's errors as well.
        raise ModelError(
            f"The model's backbone, {backbone.repository}, is not on this computer and could not "
            f"be downloaded ({type(error).__name__}). Connect to the internet once; or put "
            f"{address} into a folder and name it with --backbone or MUNTIN_BACKBONE; "
            "or use --model fast, which needs no download."
        ) from error
