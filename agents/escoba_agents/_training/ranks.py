"""The processes of a run under `torchrun`. Without it there is one, and nothing is sent."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import distributed


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    size: int = 1

    def add_up(self, *numbers: int) -> list[int]:
        totals = torch.tensor(numbers, dtype=torch.int64)
        if self.size > 1:
            distributed.all_reduce(totals)
        return totals.tolist()

    def gather(self, tensor: torch.Tensor) -> torch.Tensor:
        """Stack every rank's tensor."""
        if self.size == 1:
            return tensor[None]
        tensors = [torch.empty_like(tensor) for _ in range(self.size)]
        distributed.all_gather(tensors, tensor)
        return torch.stack(tensors)

    def average_gradients(self, parameters: Iterable[Any]) -> None:
        if self.size > 1:
            gradients = [parameter.grad for parameter in parameters]
            flat = torch.cat([gradient.flatten() for gradient in gradients]).cpu()
            distributed.all_reduce(flat)
            parts = flat.div_(self.size).split([gradient.numel() for gradient in gradients])
            for gradient, part in zip(gradients, parts, strict=True):
                gradient.copy_(part.view_as(gradient))


@contextmanager
def join_ranks() -> Iterator[Ranks]:
    """Meet the other ranks. The network is small, so gloo serves whatever the device is."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Ranks()
        return
    distributed.init_process_group("gloo")
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def find_device(name: str) -> torch.device:
    """Return the device for gradients. Plain "cuda" gives each rank of a machine its own."""
    device = torch.device(name)
    if device.type == "cuda":
        index = int(os.environ.get("LOCAL_RANK", "0")) if device.index is None else device.index
        if index >= torch.cuda.device_count():
            raise ValueError(f"device {name!r} isn't available: torch sees no cuda:{index}")
        return torch.device("cuda", index)
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise ValueError("device 'mps' isn't available to this build of torch")
    return device


def has_fast_bf16(device: torch.device) -> bool:
    """Tell whether a CPU has bf16 arithmetic. Elsewhere it is emulated, or gains nothing."""
    has = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and bool(has())
