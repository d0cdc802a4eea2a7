"""Between torch networks and model files."""

import io
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper
from torch import nn

from muntin.segment.manifest import Manifest
from muntin.segment.model_file import ModelFile
from muntin.train.networks import build_network, build_pair
from muntin.train.networks.decoder import TOKEN_WIDTH
from muntin.train.networks.paired import SECOND


def to_model_file(network: nn.Module, manifest: Manifest) -> ModelFile:
    """The network's graph, for any picture size, and its tensors under torch's own names."""
    network = network.cpu().eval()
    rows, columns = 3 * manifest.size_multiple, 4 * manifest.size_multiple
    example = {"picture": torch.zeros(1, len(manifest.bands), rows, columns)}
    axes = {"picture": {2: "rows", 3: "columns"}, "logits": {2: "out_rows", 3: "out_columns"}}
    if manifest.backbone:
        example["tokens"] = torch.zeros(1, 3, 4, TOKEN_WIDTH * len(manifest.backbone.blocks))
        axes["tokens"] = {1: "patch_rows", 2: "patch_columns"}
    content = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but takes a second where its successor takes a minute.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            tuple(example.values()),
            content,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=["logits"],
            dynamic_axes=axes,
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_model_from_string(content.getvalue())
    tensors = tensors_of(network)
    for held in [each for each in model.graph.initializer if each.name in tensors]:
        model.graph.initializer.remove(held)
        declared = helper.make_tensor_value_info(held.name, TensorProto.FLOAT, list(held.dims))
        model.graph.input.append(declared)
    return ModelFile(manifest, model.SerializeToString(), tensors)


def tensors_of(network: nn.Module) -> dict[str, NDArray[Any]]:
    """As a file holds them. Kernels are nearly all of its size, and do well in half precision."""
    return {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous().numpy()
        for name, tensor in network.state_dict().items()
        if tensor.ndim > 0
    }


def to_network(model: ModelFile) -> nn.Module:
    """The torch network of a model file, to train further."""
    if any(name.startswith(SECOND) for name in model.tensors):
        network = build_pair(model.manifest)
    else:
        network = build_network(model.manifest, pretrained=False)
    state = {
        name: torch.from_numpy(each.astype(np.float32)) for name, each in model.tensors.items()
    }
    network.load_state_dict(network.state_dict() | state)
    return network


def paired(first: ModelFile, second: ModelFile) -> ModelFile:
    """A ``muntin`` model with a ``mobile`` one as its second opinion, still to be calibrated."""
    manifest = first.manifest.model_copy(update={"calibration": {}})
    tensors = first.tensors | {SECOND + name: each for name, each in second.tensors.items()}
    return to_model_file(to_network(ModelFile(manifest, b"", tensors)), manifest)
