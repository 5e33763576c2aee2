"""Choosing the device and the precision for this machine."""

import ctypes
import platform
from collections.abc import Callable
from dataclasses import dataclass

import torch

from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.errors import StudyError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
CPU_COMPILE_OPTIONS: dict = {"realize_opcount_threshold": 8}  # or int8 computes each activation twice


@dataclass(frozen=True)
class DeviceConfig:
    device: str = "cpu"
    precision: str = "fp32"
    compile: bool = False

    @property
    def dtype(self) -> torch.dtype:
        """The type of activations. Trained weights and the head stay in fp32."""
        return torch.float32 if self.precision == "fp32" else torch.bfloat16

    def compile_function(self, function: Callable) -> Callable:
        options = CPU_COMPILE_OPTIONS if self.device == "cpu" else None
        return torch.compile(function, dynamic=True, options=options) if self.compile else function


def choose_execution(train: TrainConfig) -> DeviceConfig:
    has_gpu = torch.cuda.is_available()
    if train.device == "cuda" and not has_gpu:
        raise StudyError("this job asked for a GPU and torch finds none: check the partition and torch's CUDA build")
    device = "cuda" if has_gpu and train.device != "cpu" else "cpu"
    if train.precision == "int8" and device == "cuda":
        raise StudyError("train.precision: int8 is for CPUs; set train.device to cpu, or the precision to auto")
    if train.precision != "auto":
        return DeviceConfig(device, train.precision, train.compile)
    return DeviceConfig(device, "bf16" if _has_fast_bf16(device) else "fp32", train.compile)


def _has_fast_bf16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def describe_hardware(device: str) -> dict[str, str | int]:
    name = torch.cuda.get_device_name() if device == "cuda" else torch.cpu.get_capabilities()["cpu_name"]
    return {"device": device, "name": name, "threads": torch.get_num_threads()}


def keep_freed_memory() -> None:
    """Stop glibc from returning freed activations to the kernel, which would cause page faults in every step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 1 << 30)
        mallopt(M_TRIM_THRESHOLD, 1 << 30)
