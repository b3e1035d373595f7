"""Chooses the device and number type, and minds its memory. Torch is imported only when it is needed."""

import ctypes
import os
import platform
import re
from typing import TYPE_CHECKING, Literal

from harness import HarnessError

if TYPE_CHECKING:
    import torch

Dtype = Literal["auto", "float32", "bfloat16", "float16"]
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_NO_MEMORY = re.compile(r"out of memory|can't allocate memory|not enough memory|invalid buffer size", re.IGNORECASE)


def pick_device(name: str | None) -> "torch.device":
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name in (None, "auto"):
        return accelerator or torch.device("cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise HarnessError(f"unknown device '{name}'; use cpu, cuda, cuda:N or mps") from None
    present = accelerator and accelerator.type == device.type and (device.index or 0) < torch.accelerator.device_count()
    if device.type != "cpu" and not present:
        raise HarnessError(f"the device '{name}' is not available here; leave out --device to use the best one")
    return device


def pick_dtype(name: Dtype, device_name: str | None) -> str:
    """For `auto`, bfloat16 where the hardware multiplies it natively, and float32 elsewhere."""
    if name != "auto":
        return name
    import torch

    device = pick_device(device_name)
    if device.type == "cpu":
        abilities = torch.cpu.get_capabilities()
        native = bool(abilities.get("amx_bf16") or abilities.get("avx512_bf16"))
    else:
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bfloat16" if native else "float32"


def tune_memory() -> None:
    """oneDNN keeps kernels for a thousand shapes, a gigabyte in all, though a pass reuses only its own.

    And glibc returns each large tensor to the system, so that the next layer pays to have it mapped again.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "128")
    if platform.libc_ver()[0] == "glibc":
        for setting, size in ((_MMAP_THRESHOLD, 32 * 2**20), (_TRIM_THRESHOLD, 256 * 2**20)):
            ctypes.CDLL(None).mallopt(setting, size)


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA's allocator has an exception of its own; those of MPS and the CPU raise a plain `RuntimeError`."""
    import torch

    said = isinstance(error, RuntimeError) and _NO_MEMORY.search(str(error))
    return bool(said) or isinstance(error, torch.OutOfMemoryError | MemoryError)


def free_memory() -> None:
    import torch

    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
    elif torch.accelerator.is_available():
        torch.accelerator.empty_cache()
