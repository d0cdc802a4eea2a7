"""A loaded model."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from muntin.arrays import Picture, Scores
from muntin.cores import usable_cores
from muntin.errors import ModelError
from muntin.segment.cache import cached_graph
from muntin.segment.model_file import ModelFile, locate, read_model
from muntin.segment.runtime import Tokenizer, normalise, open_graph


class Model:
    """A network ready to run. Threads may share it; each call uses ``threads`` cores."""

    def __init__(self, file: ModelFile, name: str, threads: int) -> None:
        self.manifest, self.sha256, self.name = file.manifest, file.sha256, name
        try:
            self._session = open_graph(_runnable(file), threads)
        except Exception as error:  # ONNX Runtime's and protobuf's errors share no base.
            raise ModelError(f"The graph in {name} cannot be run: {error}") from None
        backbone = self.manifest.backbone
        self._tokenizer = Tokenizer(backbone, file.tensors, threads) if backbone else None

    def logits(self, picture: Picture) -> Scores:
        """Classes, then flags, as (channels, rows, columns) on the network's own coarser grid.

        The picture's sides must be multiples of the manifest's ``size_multiple``.
        """
        return self.run(self.inputs(picture))

    def inputs(self, picture: Picture) -> dict[str, Scores]:
        """The graph's ``picture``, and its ``tokens`` if there is a backbone."""
        inputs = {"picture": normalise(picture, self.manifest)}
        if self._tokenizer:
            inputs["tokens"] = self._tokenizer(inputs["picture"])
        return inputs

    def run(self, inputs: dict[str, Scores]) -> Scores:
        """``logits``, from ``inputs``."""
        logits: Scores = self._session.run(["logits"], inputs)[0][0]
        return logits


def load_model(model: str | Path, task: str, *, threads: int | None = None) -> Model:
    """A shipped model by name, or a model file. The last few stay loaded."""
    path = locate(model, task)
    loaded = _load(path.resolve(), path.stat().st_mtime_ns, threads or usable_cores())
    if loaded.manifest.task != task:
        raise ModelError(f"{path.name} is a model for '{loaded.manifest.task}', not '{task}'.")
    return loaded


@functools.lru_cache(maxsize=4)
def _load(path: Path, _modified: int, threads: int) -> Model:
    return Model(read_model(path), path.stem, threads)


def _runnable(file: ModelFile) -> bytes:
    digest = hashlib.sha256(file.graph + file.sha256.encode()).hexdigest()
    make = functools.partial(_with_weights, file)
    # A model that is still in training has no file, and so no hash.
    return cached_graph(f"model-{digest[:32]}", make) if file.sha256 else make()


def _with_weights(file: ModelFile) -> bytes:
    import onnx  # Nearly a second, which a cached graph saves.

    model = onnx.load_model_from_string(file.graph)
    graph = model.graph
    held = [*graph.initializer, *(a.t for node in graph.node for a in node.attribute)]
    is_nested = any(a.HasField("g") or a.graphs for node in graph.node for a in node.attribute)
    if is_nested or model.functions or any(tensor.external_data for tensor in held):
        raise ValueError("it has subgraphs or refers to other files")
    for declared in [each for each in graph.input if each.name in file.tensors]:
        graph.input.remove(declared)
        weights = file.tensors[declared.name].astype(np.float32)
        graph.initializer.append(onnx.numpy_helper.from_array(weights, declared.name))
    content: bytes = model.SerializeToString()
    return content
