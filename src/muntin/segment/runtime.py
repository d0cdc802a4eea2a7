"""Run ONNX graphs on pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from muntin.arrays import Picture, Scores
from muntin.segment.backbone import backbone_graph
from muntin.segment.manifest import Backbone, Manifest


def open_graph(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    """A session that several threads may call at once, each call using ``threads`` cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Spinning would take the cores from decoding and writing. Patterns are kept for each shape.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def normalise(picture: Picture, manifest: Manifest) -> Scores:
    """A picture as the networks take it: (1, bands, rows, columns)."""
    values = picture.transpose(2, 0, 1)[None].astype(np.float32, order="C")
    values -= np.array(manifest.mean, np.float32)[:, None, None]
    values /= np.array(manifest.std, np.float32)[:, None, None]
    return values


class Tokenizer:
    """The backbone. A decoder that trains on its stored tokens sees inference's rounding."""

    def __init__(
        self, backbone: Backbone, trained: Mapping[str, NDArray[Any]], threads: int
    ) -> None:
        self._session = open_graph(backbone_graph(backbone, trained), threads)

    def __call__(self, normalised: Scores) -> Scores:
        """Tokens (1, rows / 14, columns / 14, channels) of the first three bands."""
        tokens: Scores = self._session.run(None, {"picture": normalised[:, :3]})[0]
        return tokens
