"""Chooses where, and in what precision, the encoder runs."""

import logging
import os
import sys
from functools import cache

import torch

from modeling_siamesebert.errors import InputError, first_line
from modeling_siamesebert.inference.products import has_onednn

logger = logging.getLogger(__name__)

_DEVICE_ERRORS = (RuntimeError, AssertionError, ImportError)
_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16, "int8": torch.int8}

if sys.platform != "win32":
    # OpenMP's threads do not survive a fork, and a child that waits for them hangs.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def choose_device(device: str | torch.device | None) -> torch.device:
    if device is None:
        return torch.device("cuda" if has_gpu() else "cpu")
    try:
        return _tried(device)
    except _DEVICE_ERRORS as error:
        raise InputError(f"cannot use the device {device}: {first_line(error)}") from error


@cache
def has_gpu() -> bool:
    """PyTorch also reports a GPU that is too old for its kernels, so one of them is tried."""
    if not torch.cuda.is_available():
        return False
    try:
        # This process's own, or every rank would take memory on the first.
        _tried(f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % torch.cuda.device_count()}")
    except _DEVICE_ERRORS as error:
        logger.warning("Using the CPU, since this PyTorch cannot run on the GPU: %s", first_line(error))
        return False
    return True


def _tried(device: str | torch.device) -> torch.device:
    probe = torch.ones(1, device=device) + 1
    probe.item()
    return probe.device


def has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def has_native_int8(device: torch.device) -> bool:
    """Without dot-product instructions, sums of int8 products are slow and can overflow."""
    capabilities = torch.cpu.get_capabilities()
    is_native = any(map(capabilities.get, ("avx512_vnni", "avx_vnni", "amx_int8")))
    return device.type == "cpu" and is_native and has_onednn(torch.int8)


def float_dtype(device: torch.device) -> torch.dtype:
    """Half precision only where the hardware has it natively."""
    if device.type == "cuda":
        # Finer than bfloat16, and as quick on any GPU with tensor cores.
        return torch.float16 if torch.cuda.get_device_capability(device) >= (7, 0) else torch.float32
    return torch.bfloat16 if has_native_bfloat16(device) else torch.float32


def named_dtype(dtype: str | torch.dtype | None) -> torch.dtype | None:
    name = str(dtype).removeprefix("torch.")
    if dtype is not None and name not in _DTYPES:
        raise InputError(f"unknown dtype {name}; choose from {', '.join(_DTYPES)}")
    return _DTYPES.get(name)
