import numpy as np
import pytest
import torch

from examples.draw_facade import draw_house
from muntin.errors import ModelError
from muntin.segment.backbone import CHANGES
from muntin.segment.manifest import DINOV2_SMALL
from muntin.segment.runtime import Tokenizer
from muntin.train.export import tensors_of
from muntin.train.networks.backbone import TunedBackbone, _ChangedLinear

SHORT = DINOV2_SMALL.model_copy(update={"blocks": (1, 2), "rank": 4})
PICTURE = (draw_house()[0][100:184, 100:212].transpose(2, 0, 1)[None] / 64 - 2).astype(np.float32)


def test_the_runtime_applies_the_changes_that_torch_trained(tmp_path, monkeypatch):
    monkeypatch.setenv("MUNTIN_CACHE", str(tmp_path))
    torch.manual_seed(0)
    network = TunedBackbone(SHORT)

    def both():
        trained = {CHANGES + name: each for name, each in tensors_of(network).items()}
        with torch.no_grad():
            expected = network(torch.from_numpy(PICTURE)).numpy()
        return Tokenizer(SHORT, trained, 1)(np.ascontiguousarray(PICTURE)), expected

    unchanged, expected = both()
    assert (unchanged * expected).mean() > 0.98
    for name, parameter in network.named_parameters():
        if name.endswith("up"):
            torch.nn.init.normal_(parameter, std=0.3)
    changed, expected = both()
    assert (changed * expected).mean() > 0.98 and (changed * unchanged).mean() < 0.9


def test_a_model_that_lacks_its_changes_is_refused():
    with pytest.raises(ModelError, match="does not fit facebook/dinov2-small"):
        Tokenizer(SHORT, {}, 1)


def test_a_crop_keeps_its_position_in_the_whole_picture():
    embedding, picture = TunedBackbone(SHORT).embedding, torch.from_numpy(PICTURE)
    whole = embedding(picture, ())[0][0, 1:].view(6, 8, -1)
    crop = embedding(picture[..., 14:56, 28:84], [(1, 2, 6, 8)])[0][0, 1:].view(3, 4, -1)
    torch.testing.assert_close(crop, whole[1:4, 2:6], atol=1e-4, rtol=0)


def test_gradients_agree_with_finite_differences():
    torch.manual_seed(0)
    layer = _ChangedLinear(torch.randn(5, 3), torch.randn(5), 2).double()

    def run(value, up, down):
        return torch.func.functional_call(layer, {"up": up, "down": down}, (value,))

    shapes = [(2, 4, 3), (5, 2), (2, 3)]
    assert torch.autograd.gradcheck(run, [torch.randn(s).double().requires_grad_() for s in shapes])
