"""Run a network in bfloat16 where the hardware has it, which is up to four times as fast."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


def answer(network: nn.Module, inputs: Sequence[Any]) -> Tensor:
    """The network's logits, in single precision."""
    with lowered(inputs[0].device.type):
        logits: Tensor = network(*inputs)
    return logits.float()


@contextmanager
def lowered(kind: str) -> Iterator[None]:
    """The fastest precision on this kind of device."""
    with torch.autocast(kind, torch.bfloat16, enabled=_has_bfloat16(kind)), _ExactDepthwise():
        yield


def _has_bfloat16(kind: str) -> bool:
    if kind == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return kind == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


class _ExactDepthwise(TorchFunctionMode):
    """In bfloat16, a CPU takes ten times as long for the gradients of most depthwise kernels."""

    def __torch_function__(
        self, function: Callable[..., Any], _types: Any, given: Any = (), named: Any = None
    ) -> Any:
        if function is torch.conv2d and len(given) == 7 and given[0].is_cpu:
            value, kernel, _, stride, *_, groups = given
            if groups > 1 and (kernel.shape[2:], stride) != ((3, 3), (1, 1)):
                with torch.autocast("cpu", enabled=False):
                    return function(value.float(), *given[1:]).to(value.dtype)
        return function(*given, **named or {})
