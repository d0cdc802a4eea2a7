import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from examples.draw_facade import draw_house
from muntin.errors import ModelError
from muntin.segment.backbone import backbone_graph
from muntin.segment.manifest import DINOV2_SMALL
from muntin.segment.runtime import Tokenizer


def test_tokens_agree_with_timms_vision_transformer():
    torch, timm = pytest.importorskip("torch"), pytest.importorskip("timm")
    backbone = DINOV2_SMALL
    path = hf_hub_download(backbone.repository, "model.safetensors", revision=backbone.revision)
    published = {name: torch.from_numpy(tensor) for name, tensor in load_file(path).items()}
    state = {
        "cls_token": published["embeddings.cls_token"],
        "pos_embed": published["embeddings.position_embeddings"],
    }
    renamed = {"norm1": "norm1", "norm2": "norm2", "mlp.fc1": "mlp.fc1", "mlp.fc2": "mlp.fc2"}
    renamed["attn.proj"] = "attention.output.dense"
    for part in ("weight", "bias"):
        state[f"patch_embed.proj.{part}"] = published[
            f"embeddings.patch_embeddings.projection.{part}"
        ]
        state[f"norm.{part}"] = published[f"layernorm.{part}"]
        for block in range(12):
            ours, theirs = f"blocks.{block}", f"encoder.layer.{block}"
            state |= {
                f"{ours}.{a}.{part}": published[f"{theirs}.{b}.{part}"] for a, b in renamed.items()
            }
            state |= {
                f"{ours}.ls{n}.gamma": published[f"{theirs}.layer_scale{n}.lambda1"] for n in "12"
            }
            state[f"{ours}.attn.qkv.{part}"] = torch.cat(
                [
                    published[f"{theirs}.attention.attention.{n}.{part}"]
                    for n in ("query", "key", "value")
                ]
            )
    network = timm.create_model("vit_small_patch14_dinov2", dynamic_img_size=True).eval()
    network.load_state_dict(state)
    picture = (draw_house()[0][:392, :560].transpose(2, 0, 1)[None] / 64 - 2).astype(np.float32)
    with torch.no_grad():
        blocks = network.forward_intermediates(
            torch.from_numpy(picture), [b - 1 for b in backbone.blocks], intermediates_only=True
        )
    expected = torch.nn.functional.layer_norm(torch.stack(blocks)[:, 0].permute(2, 3, 0, 1), [384])
    tokens = Tokenizer(backbone, {}, 1)(np.ascontiguousarray(picture)).reshape(expected.shape)
    assert (tokens * expected.numpy()).mean(axis=(0, 1, 3)).min() > 0.97


def test_a_named_folder_must_hold_the_pinned_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("MUNTIN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MUNTIN_BACKBONE", str(tmp_path))
    with pytest.raises(ModelError, match="Download it from https://huggingface"):
        backbone_graph(DINOV2_SMALL, {})
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(ModelError, match="SHA-256"):
        backbone_graph(DINOV2_SMALL, {})


def test_offline_and_uncached_the_error_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("MUNTIN_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"--backbone.*--model fast"):
        backbone_graph(DINOV2_SMALL, {})
