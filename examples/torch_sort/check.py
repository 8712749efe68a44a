"""Sorts PyTorch's tensors in place through anywarp, and compares with torch.sort.

cargo build --features dlpack --example torch_sort
python3 examples/torch_sort/check.py target/debug/examples/libtorch_sort.so
"""

import ctypes
import sys
from ctypes import c_char_p, c_int64, c_ssize_t, c_uint8, c_void_p, py_object, pythonapi

import torch

# A capsule keeps the address of its name, so these must outlive it.
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"
STILL_THE_CALLERS = 2

pythonapi.PyCapsule_GetPointer.argtypes = [py_object, c_char_p]
pythonapi.PyCapsule_GetPointer.restype = c_void_p
pythonapi.PyCapsule_SetName.argtypes = [py_object, c_char_p]
pythonapi.PyCapsule_New.argtypes = [c_void_p, c_char_p, c_void_p]
pythonapi.PyCapsule_New.restype = py_object


class Anywarp:
    """The example's library, on PyTorch's current stream of one device."""

    def __init__(self, path: str, device: str) -> None:
        self.device = device
        self.name = b"hip" if device == "cuda" and torch.version.hip else device.encode()
        self.library = ctypes.CDLL(path)
        self.library.sort.argtypes = [c_char_p, c_ssize_t, c_void_p]
        self.library.sort.restype = c_uint8
        self.library.triangular.argtypes = [c_char_p, c_ssize_t, c_int64]
        self.library.triangular.restype = c_void_p

    def stream(self) -> int:
        return torch.cuda.current_stream().cuda_stream if self.device == "cuda" else 0

    def sort(self, tensor: torch.Tensor) -> bool:
        # -1 asks for no ordering: the sort runs on the stream that the tensor was made on.
        order = -1 if self.device == "cuda" else None
        capsule = tensor.__dlpack__(stream=order, max_version=(1, 0))
        address = pythonapi.PyCapsule_GetPointer(capsule, FRESH)
        status: int = self.library.sort(self.name, self.stream(), address)
        if status != STILL_THE_CALLERS:
            pythonapi.PyCapsule_SetName(capsule, USED)
        return status == 0

    def triangular(self, count: int) -> torch.Tensor:
        address = self.library.triangular(self.name, self.stream(), count)
        return torch.from_dlpack(pythonapi.PyCapsule_New(address, FRESH, None))


def require(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}")


def check(anywarp: Anywarp, count: int) -> None:
    device = anywarp.device
    floats = torch.randn(count + 1, device=device)
    integers = torch.randint(-(2**62), 2**62, (7, count // 7), device=device)
    for tensor in (floats[1:], integers, floats[:0]):
        expected = torch.sort(tensor.flatten()).values
        is_sorted = anywarp.sort(tensor) and torch.equal(tensor.flatten(), expected)
        require(is_sorted, f"{device} {tensor.dtype} {tuple(tensor.shape)} is sorted in place")

    before = integers.clone()
    is_refused = not anywarp.sort(integers.T) and torch.equal(integers, before)
    require(is_refused, "a transposed tensor is refused, and unchanged")
    sums = torch.arange(count, device=device).cumsum(0)
    require(torch.equal(anywarp.triangular(count), sums), "anywarp's vector is a tensor")


def main(path: str) -> None:
    torch.manual_seed(0)
    check(Anywarp(path, "cpu"), 100_003)
    if not torch.cuda.is_available():
        print("SKIPPED: the GPU, as PyTorch has none")
        return
    check(Anywarp(path, "cuda"), 10_000_019)
    with torch.cuda.stream(torch.cuda.Stream()):
        check(Anywarp(path, "cuda"), 10_000_019)


if __name__ == "__main__":
    main(sys.argv[1])
