"""DINOv2 (Oquab et al. 2023) as an ONNX graph with 8-bit matrix products.

The graph is assembled from the published tensors, so neither torch nor an export step is needed.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Tensors = Mapping[str, NDArray[np.float32]]

HEAD_WIDTH = 64
LAYERS = {
    "attend": tuple(f"attention.attention.{name}" for name in ("query", "key", "value")),
    "gather": ("attention.output.dense",),
    "widen": ("mlp.fc1",),
    "narrow": ("mlp.fc2",),
}
"""A block's layers as a model's changes name them, each with the published ones that it joins."""

_FUSED = "com.microsoft"
# Seven bits: without VNNI, sums of 8-bit products saturate and results would depend on the CPU.
_LARGEST_WEIGHT = 63


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def linear(self, value: str, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        integers = np.rint(weight.T / scale).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", value, integers, scale, "", bias, domain=_FUSED)

    def normalize(self, value: str, width: int) -> str:
        """Layer norm without gain and offset: the decoder learns its own."""
        return self.add("LayerNormalization", value, np.ones(width, np.float32), epsilon=1e-6)


def changed(tensors: Tensors, changes: Tensors, blocks: int) -> Tensors:
    """The published tensors with ``up @ down`` added to each layer of the first ``blocks``."""
    result = dict(tensors)
    for block in range(blocks):
        for layer, parts in LAYERS.items():
            up, down = (changes[f"blocks.{block}.layers.{layer}.{half}"] for half in ("up", "down"))
            for part, change in zip(parts, np.split(up @ down, len(parts)), strict=True):
                name = f"encoder.layer.{block}.{part}.weight"
                result[name] = tensors[name] + change
    return result


def build(tensors: Tensors, blocks: Sequence[int]) -> onnx.ModelProto:
    """Map a normalised ``picture`` (1, 3, H, W) to ``tokens`` (1, H / 14, W / 14, channels).

    The channels are the normalised outputs of ``blocks`` (counted from 1), side by side.
    """
    graph = _Graph()
    width = tensors["embeddings.cls_token"].shape[-1]
    value, grid = _embed(graph, tensors, width)
    taken = []
    for block in range(1, max(blocks) + 1):
        prefix = f"encoder.layer.{block - 1}."
        own = {name.removeprefix(prefix): each for name, each in tensors.items()}
        value = _block(graph, own, value, width)
        if block in blocks:
            taken.append(graph.normalize(value, width))
    joined = graph.add("Concat", *taken, axis=2)
    patches = graph.add("Slice", joined, np.array([1]), np.array([2**31]), np.array([1]))
    shape = graph.add("Concat", np.array([1]), grid, np.array([-1]), axis=0)
    graph.nodes.append(helper.make_node("Reshape", [patches, shape], ["tokens"]))
    return helper.make_model(
        helper.make_graph(
            graph.nodes,
            "dinov2",
            [helper.make_tensor_value_info("picture", TensorProto.FLOAT, [1, 3, "H", "W"])],
            [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, None)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )


def _embed(graph: _Graph, tensors: Tensors, width: int) -> tuple[str, str]:
    kernel = tensors["embeddings.patch_embeddings.projection.weight"]
    bias = tensors["embeddings.patch_embeddings.projection.bias"]
    patches = graph.add("Conv", "picture", kernel, bias, strides=kernel.shape[2:])
    positions = tensors["embeddings.position_embeddings"]
    side = round((positions.shape[1] - 1) ** 0.5)
    table = positions[0, 1:].T.reshape(1, width, side, side)
    grid = graph.add("Shape", patches, start=2)
    # Cubic resizing is linear, and two products are much faster than resizing every channel.
    resized: str | NDArray[np.float32] = table
    for axis in (0, 1):
        size = graph.add(
            "Concat", graph.add("Gather", grid, np.array([axis])), np.array([side]), axis=0
        )
        weights = graph.add("Resize", np.eye(side, dtype=np.float32), "", "", size, mode="cubic")
        resized = graph.add("Transpose", graph.add("MatMul", weights, resized), perm=[0, 1, 3, 2])
    flat = graph.add("Reshape", graph.add("Add", patches, resized), np.array([1, width, -1]))
    class_token = tensors["embeddings.cls_token"] + positions[:, :1]
    value = graph.add("Concat", class_token, graph.add("Transpose", flat, perm=[0, 2, 1]), axis=1)
    return value, grid


def _block(graph: _Graph, tensors: Tensors, value: str, width: int) -> str:
    def expand(value: str, norm: str, *layers: str) -> list[str]:
        # Half of the norm's gain moves into the weights, which evens out what is rounded.
        gain, offset = tensors[f"{norm}.weight"], tensors[f"{norm}.bias"]
        moved = np.sqrt(np.maximum(np.abs(gain), 0.02))
        normal = graph.add("LayerNormalization", value, gain / moved, offset / moved, epsilon=1e-6)
        return [
            graph.linear(normal, tensors[f"{layer}.weight"] * moved, tensors[f"{layer}.bias"])
            for layer in layers
        ]

    def project(value: str, layer: str, layer_scale: str) -> str:
        gain = tensors[f"{layer_scale}.lambda1"]
        weight, bias = tensors[f"{layer}.weight"], tensors[f"{layer}.bias"]
        return graph.linear(value, weight * gain[:, None], bias * gain)

    parts = expand(value, "norm1", *LAYERS["attend"])
    mixed = graph.add("MultiHeadAttention", *parts, num_heads=width // HEAD_WIDTH, domain=_FUSED)
    value = graph.add("Add", value, project(mixed, LAYERS["gather"][0], "layer_scale1"))
    hidden = graph.add("Gelu", *expand(value, "norm2", *LAYERS["widen"]), domain=_FUSED)
    return graph.add("Add", value, project(hidden, LAYERS["narrow"][0], "layer_scale2"))
