from dataclasses import replace

import numpy as np
import pytest
import torch

from muntin.segment.model import Model
from muntin.train.batches import crop_batch
from muntin.train.export import paired, to_model_file, to_network
from muntin.train.hints import Hinter
from muntin.train.networks import build_network
from muntin.train.run import facade_manifest
from muntin.train.viewpoint import Viewpoint
from muntin.train.views import View


def test_hints_keep_what_varies_and_drop_the_rest():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(6, 20, 20, 5))
    grids = causes @ rng.normal(size=(5, 400)) + 7 + rng.normal(0, 0.05, (6, 20, 20, 400))
    hinter = Hinter(grids[:5])
    hints = hinter(grids[5]).reshape(400, -1)
    assert np.square(hints).mean() == pytest.approx(1, abs=0.15)
    explained = hints[:, -5:] @ np.linalg.lstsq(hints[:, -5:], causes[5].reshape(400, 5))[0]
    assert np.abs(explained - causes[5].reshape(400, 5)).mean() < 0.1


@pytest.mark.parametrize("number", range(1, 15))
def test_a_crops_hints_lie_where_its_labels_do(number):
    manifest, rng = facade_manifest("mobile", 256), np.random.default_rng(number)
    rows, columns = np.mgrid[:192, :240]
    places = np.dstack([columns, rows]).astype(np.uint8)
    coarse = places.reshape(24, 8, 30, 8, 2).mean(axis=(1, 3), dtype=np.float32)
    viewpoint = Viewpoint("house", number, (240, 192), manifest)
    walls = np.full((192, 240), 4, np.uint16)
    example = viewpoint.example(np.zeros((192, 240, 3), np.uint8), walls, places)
    view = View(replace(example, hints=viewpoint.hints(np.tile(coarse, 48), example.allowed)), None)
    batch = crop_batch([view], 128, manifest, rng, torch.device("cpu"))
    cells = batch.hints.shape[2:]
    inside = torch.nn.functional.adaptive_avg_pool2d((batch.allowed == 4).float(), cells)
    expected = torch.nn.functional.adaptive_avg_pool2d(batch.flags.float(), cells)
    gaps = (batch.hints - expected.repeat(1, 48, 1, 1)).abs().amax(dim=1)
    assert gaps[inside == 1].nanquantile(1) < 3
    assert batch.hints.isnan().all(dim=1)[inside == 0].all()


def test_a_pair_is_a_weighted_mean_and_its_second_network_stays(monkeypatch, tmp_path):
    monkeypatch.setenv("MUNTIN_CACHE", str(tmp_path))
    torch.manual_seed(0)
    manifests = [facade_manifest(name) for name in ("muntin", "mobile")]
    first, second = (to_model_file(build_network(m, pretrained=False), m) for m in manifests)
    second.tensors["head.weight"][:] = 0
    second.tensors["head.bias"][:] = 10
    pair = paired(first, second)
    picture = np.random.default_rng(0).integers(256, size=(14, 154, 3), dtype=np.uint8)
    alone, both = (Model(each, "", 1) for each in (first, pair))
    np.testing.assert_allclose(both.logits(picture), 0.75 * alone.logits(picture) + 2.5, atol=1e-3)

    network = to_network(pair).train()
    before = {name: each.clone() for name, each in network.second.state_dict().items()}
    inputs = both.inputs(picture)
    network(*map(torch.from_numpy, inputs.values())).sum().backward()
    assert network.head.weight.grad.any()
    assert all(each.grad is None for each in network.second.parameters())
    assert all(torch.equal(before[n], each) for n, each in network.second.state_dict().items())
