"""NumPy, CuPy, PyTorch and Dask arrays."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arguments import BFLOAT16, core_type, type_name, unsupported_type
from .operand import Operand, Result, host_span, span_of


def empty(library: Any, result: Result) -> Any:
    order = result.memory_order
    if order is None:
        return library.empty(result.shape, result.dtype)
    stored = library.empty([result.shape[axis] for axis in order], result.dtype)
    return stored.transpose([order.index(axis) for axis in range(len(order))])


class NumpyArray(Operand):
    description = "a NumPy array"
    value: NDArray[Any]
    _stand_in: NDArray[Any] | None = None

    def __init__(self, value: Any, name: str) -> None:
        self.value = value
        self.shape = value.shape
        self.strides = value.strides
        self.dtype = value.dtype
        self._is_direct = self.dtype.isnative and value.flags.aligned

    def on_host(self) -> NDArray[Any]:
        array = self.value
        return array if self._is_direct else array.astype(self.dtype.newbyteorder("="))

    def for_writing(self) -> NDArray[Any]:
        if not self.value.flags.writeable:
            raise ValueError("out is read-only")
        if self._is_direct:
            return self.value
        self._stand_in = np.empty_like(self.value, self.dtype.newbyteorder("="))
        return self._stand_in

    def finish_writing(self, like: Operand, result: Result) -> None:
        if self._stand_in is not None:
            self.value[...] = self._stand_in

    def new(self, result: Result) -> Operand:
        return NumpyArray(empty(np, result), "")

    def span(self) -> tuple[int, int]:
        return host_span(self.value)

    def may_be_mapped(self) -> bool:
        owner: object = self.value
        while isinstance(owner, np.ndarray):
            if owner.flags.owndata:
                return False
            owner = owner.base
        return True


class CupyArray(Operand):
    description = "a CuPy array"

    def __init__(self, value: Any, name: str) -> None:
        self._cupy = sys.modules["cupy"]
        self.value = value
        self.shape = value.shape
        self.strides = value.strides
        self.dtype = value.dtype
        self.device = value.data.device_id

    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream(self.device).ptr)

    def on_host(self) -> NDArray[Any]:
        return np.asarray(self.value.get())

    def voxels(self, writes: bool = False) -> "_native._Voxels":
        address, dtype = self.value.data.ptr, self.dtype
        return address, core_type(dtype), True, self.shape, self.strides, dtype.itemsize

    def new(self, result: Result) -> Operand:
        with self.value.device:
            return CupyArray(empty(self._cupy, result), "")

    def span(self) -> tuple[int, int]:
        return span_of(
            self.value.data.ptr, self.shape, self.strides, self.dtype.itemsize
        )

    def converted(self, dtype: np.dtype[Any]) -> Operand:
        with self.value.device:
            return CupyArray(self.value.astype(dtype), "")

    def assign(self, source: Operand) -> None:
        with self.value.device:
            self.value[...] = source.value

    def extremes(self) -> tuple[int, int]:
        with self.value.device:
            return int(self.value.min()), int(self.value.max())

    def equals(self, other: Operand) -> bool:
        with self.value.device:
            return bool((self.value == other.value).all())

    def table(self, values: NDArray[Any]) -> Any:
        with self.value.device:
            return self._cupy.asarray(values)


class TorchTensor(Operand):
    description = "a PyTorch tensor"
    halves = ("float16", "bfloat16")
    colour_axes = {-1: (3, 4), 0: (3,)}
    _dtypes: dict[object, np.dtype[Any]] = {}
    _torch_types: dict[np.dtype[Any], object] = {}

    def __init__(self, value: Any, name: str) -> None:
        torch = self._torch = sys.modules["torch"]
        if value.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, and the filters give none; give its .detach()"
            )
        if value.is_cuda:
            self.device = value.get_device()
        elif not value.is_cpu:
            raise TypeError(
                f"{name} is on {value.device}; move it to the CPU or a CUDA GPU"
            )
        if value.layout is not torch.strided or value.is_nested or value.is_neg():
            raise TypeError(
                f"{name} is sparse, nested or lazily negated; give a plain tensor"
            )
        self.value = value
        self.shape = tuple(value.shape)
        self.strides = value.stride()
        if value.dtype not in self._dtypes:
            self._dtypes[value.dtype] = self._numpy_type(value.dtype, name)
        self.dtype = self._dtypes[value.dtype]

    def stream(self) -> int:
        if self.device is None:
            return 0
        # As Triton does: the public call takes longer than a small filter.
        return int(self._torch._C._cuda_getCurrentRawStream(self.device))

    @staticmethod
    def _numpy_type(dtype: object, name: str) -> np.dtype[Any]:
        own = str(dtype).removeprefix("torch.")
        try:
            return BFLOAT16 if own == "bfloat16" else np.dtype(own)
        except TypeError:
            raise unsupported_type(f"the type of {name}", dtype) from None

    def on_host(self) -> NDArray[Any]:
        tensor = self.value.detach().cpu()
        if self.dtype == BFLOAT16:
            return np.asarray(tensor.view(self._torch.int16).numpy()).view(BFLOAT16)
        return np.asarray(tensor.numpy())

    def voxels(self, writes: bool = False) -> "_native._Voxels":
        address, is_on_device = self.value.data_ptr(), self.device is not None
        return address, core_type(self.dtype), is_on_device, self.shape, self.strides, 1

    def finish_writing(self, like: Operand, result: Result) -> None:
        # Autograd then notices if a tensor that it saved has been overwritten.
        if not self.value.is_inference():
            self._torch.autograd.graph.increment_version(self.value)

    def _torch_type(self, dtype: np.dtype[Any]) -> object:
        if dtype not in self._torch_types:
            self._torch_types[dtype] = getattr(self._torch, type_name(dtype))
        return self._torch_types[dtype]

    def new(self, result: Result) -> Operand:
        dtype, device = self._torch_type(result.dtype), self.value.device
        if result.memory_order is None:
            made = self._torch.empty(result.shape, dtype=dtype, device=device)
        else:
            made = self._torch.empty_permuted(
                result.shape, result.memory_order, dtype=dtype, device=device
            )
        # Checking a tensor takes longer than making one.
        output = object.__new__(TorchTensor)
        output._torch, output.value, output.device = self._torch, made, self.device
        output.shape, output.strides = result.shape, made.stride()
        output.dtype = result.dtype
        return output

    def span(self) -> tuple[int, int]:
        size = self.dtype.itemsize
        return span_of(
            self.value.data_ptr(),
            self.shape,
            [size * each for each in self.strides],
            size,
        )

    def may_be_mapped(self) -> bool:
        if self.device is not None:
            return False
        storage = self.value.untyped_storage()
        return bool(storage.is_shared() or not storage.resizable())

    def converted(self, dtype: np.dtype[Any]) -> Operand:
        return TorchTensor(self.value.to(self._torch_type(dtype)), "")

    def assign(self, source: Operand) -> None:
        self.value.copy_(source.value)

    def extremes(self) -> tuple[int, int]:
        # PyTorch cannot order uint64. With the top bit flipped, it is in the order of int64.
        offset = 2**63 if self.dtype == np.uint64 else 0
        ordered = self.value.view(self._torch.int64) ^ -offset if offset else self.value
        low, high = ordered.aminmax()
        return int(low) + offset, int(high) + offset

    def equals(self, other: Operand) -> bool:
        return bool((self.value == other.value).all())

    def table(self, values: NDArray[Any]) -> Any:
        return self._torch.as_tensor(values, device=self.value.device)


class DaskArray(Operand):
    """Only described here: `_lazy` filters it."""

    description = "a Dask array"

    def __init__(self, value: Any, name: str) -> None:
        if any(np.isnan(size) for size in value.shape):
            raise ValueError(
                f"the chunks of {name} have unknown sizes; call its compute_chunk_sizes()"
            )
        self.value = value
        self.shape = value.shape
        self.strides = tuple(range(value.ndim, 0, -1))
        self.dtype = value.dtype

    def converted(self, dtype: np.dtype[Any]) -> Operand:
        return DaskArray(self.value.astype(dtype), "")
