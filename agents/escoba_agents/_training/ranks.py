"""The processes of a run under `torchrun`. Without it there is one, and nothing is sent."""

import atexit
import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed

from .stopping import Stopped

Result = TypeVar("Result")
_PATIENCE = timedelta(days=30)  # rank 0 may measure a slow rival. One that dies is noticed anyway


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    size: int = 1
    group: Any = None

    def add_up(self, *numbers: int) -> list[int]:
        totals = torch.tensor(numbers, dtype=torch.int64)
        if self.size > 1:
            distributed.all_reduce(totals, group=self.group)
        return totals.tolist()

    def gather(self, tensor: torch.Tensor) -> torch.Tensor:
        """Stack every rank's tensor."""
        if self.size == 1:
            return tensor[None]
        tensors = [torch.empty_like(tensor) for _ in range(self.size)]
        distributed.all_gather(tensors, tensor, group=self.group)
        return torch.stack(tensors)

    def from_first(self, work: Callable[[], Result]) -> Result:
        """Do work on rank 0 alone, and give every rank its result, or its error."""
        if self.size == 1:
            return work()
        outcome: list[Any] = [None, None]
        try:
            outcome[0] = None if self.rank else work()
        except (Exception, Stopped) as error:
            outcome[1] = error
        distributed.broadcast_object_list(outcome, group=self.group)
        if outcome[1]:
            raise outcome[1]
        return outcome[0]

    def share_buffers(self, model: torch.nn.Module) -> None:
        """Give every rank the first one's running statistics, such as a batch norm's."""
        for buffer in model.buffers() if self.size > 1 else ():
            copy = buffer.cpu().contiguous()
            distributed.broadcast(copy, 0, group=self.group)
            buffer.copy_(copy)

    def average_gradients(self, parameters: Iterable[Any]) -> None:
        if self.size > 1:
            gradients = [parameter.grad for parameter in parameters]
            flat = torch.cat([gradient.flatten() for gradient in gradients]).cpu()
            distributed.all_reduce(flat, group=self.group)
            parts = flat.div_(self.size).split([gradient.numel() for gradient in gradients])
            for gradient, part in zip(gradients, parts, strict=True):
                gradient.copy_(part.view_as(gradient))


@functools.cache
def join_ranks() -> Ranks:
    """Meet the other ranks, once for the whole process: a second meeting would hang.

    Networks are small, so gloo serves whatever the device is.
    """
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        return Ranks()
    if not distributed.is_initialized():
        distributed.init_process_group("gloo", timeout=_PATIENCE)
        atexit.register(_leave)
    group = distributed.new_group(backend="gloo", timeout=_PATIENCE)
    return Ranks(distributed.get_rank(), distributed.get_world_size(), group)


def _leave() -> None:
    if distributed.is_initialized():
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
