import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from safetensors.numpy import save

from muntin.errors import ModelError
from muntin.facade.segmenter import load_segmenter
from muntin.segment.backbone import CHANGES
from muntin.segment.model_file import locate, read_model, write_model

SHIPPED = locate("accurate", "facade")


def test_a_model_survives_writing_and_reading(tmp_path):
    model = read_model(SHIPPED)
    write_model(tmp_path / "a.muntin", model)
    again = read_model(tmp_path / "a.muntin")
    assert (again.manifest, again.graph) == (model.manifest, model.graph)
    assert all(np.array_equal(again.tensors[name], each) for name, each in model.tensors.items())


def test_what_is_no_model_is_named(tmp_path):
    (tmp_path / "cut.muntin").write_bytes(SHIPPED.read_bytes()[:9999])
    with pytest.raises(ModelError, match="not a Muntin model"):
        load_segmenter(tmp_path / "cut.muntin")
    with pytest.raises(ModelError, match="one of: accurate"):
        load_segmenter("acurate")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.muntin", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format_version": 3}))
        archive.writestr("graph.onnx", "")
        archive.writestr("tensors.safetensors", "")
    with pytest.raises(ModelError, match="newer Muntin"):
        read_model(tmp_path / "a.muntin")


def test_a_model_of_format_1_opens_whole_and_runs(tmp_path):
    stored = (Path(__file__).parent / "manifest-format-1.json").read_text()
    shipped, path = read_model(SHIPPED), tmp_path / "old.muntin"
    decoder = {n: t for n, t in shipped.tensors.items() if not n.startswith(CHANGES)}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", stored)
        archive.writestr("graph.onnx", shipped.graph)
        archive.writestr("tensors.safetensors", save(decoder))
    model, expected = load_segmenter(path), json.loads(stored) | {"format_version": 2}
    expected["backbone"]["rank"] = 0
    assert model.manifest.model_dump(mode="json") == expected
    assert np.isfinite(model.logits(np.zeros((28, 42, 3), np.uint8))).all()


def test_a_graph_may_not_read_other_files(tmp_path):
    model = read_model(SHIPPED)
    graph = onnx.load_model_from_string(model.graph)
    graph.graph.initializer.add(name="x").external_data.add(key="location", value="notes.txt")
    write_model(tmp_path / "a.muntin", replace(model, graph=graph.SerializeToString()))
    with pytest.raises(ModelError, match="other files"):
        load_segmenter(tmp_path / "a.muntin")
