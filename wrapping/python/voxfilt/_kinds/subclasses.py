"""Subclasses of NumPy's, CuPy's and PyTorch's arrays, such as MONAI's MetaTensor.

A result gets their attributes. One named `affine` places the voxels, so it moves with the first of them.
"""

import sys
from abc import abstractmethod
from collections.abc import Mapping
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arguments import class_name
from .operand import Operand, Result
from .placement import FROM_RAS, PATIENT, PLANE, Placement, placement_of
from .wrapper import Wrapper


def inherit_attributes(made: Any, source: Any) -> None:
    """Those that its class has not set itself. Containers are copied, so that a change to one spares the source."""
    if type(made) is not type(source) or not hasattr(made, "__dict__"):
        return
    given = {
        name: value
        for name, value in vars(source).items()
        if not isinstance(getattr(type(source), name, None), cached_property)
    }
    vars(made).update(
        (name, copy(value) if isinstance(value, dict | list | set) else value)
        for name, value in (given | vars(made)).items()
    )


def _affine_of(value: Any) -> NDArray[np.float64] | None:
    """Of shape (n + 1, n + 1) for n axes, or one such for each image of a batch."""
    affine: Any = getattr(value, "affine", None)
    if tuple(getattr(affine, "shape", ()))[-2:] not in ((3, 3), (4, 4)):
        return None
    return np.array(affine.tolist(), np.float64)


class _Subclass(Wrapper):
    def __init__(self, value: Any, name: str) -> None:
        self.value = value
        self.array = self._plain(name)
        self._affine = _affine_of(value)
        if self._affine is not None:
            self._axes = tuple(self._spatial_axes(self._affine.shape[-1] - 1))

    @abstractmethod
    def _plain(self, name: str) -> Any: ...

    @abstractmethod
    def _of_own_class(self, array: Any) -> Any: ...

    def _spatial_axes(self, most: int) -> range:
        """Those that the affine's columns belong to: the first, as in NIfTI."""
        return range(min(most, self.array.ndim))

    def _metadata(self) -> Mapping[str, Any]:
        metadata = getattr(self.value, "meta", None)
        return metadata if isinstance(metadata, Mapping) else {}

    def describe(self, operand: Operand) -> None:
        if self._affine is None:
            return
        operand.spatial_axes = self._axes
        columns = self._affine[..., :-1, : len(self._axes)]
        first, *others = np.atleast_2d(np.linalg.norm(columns, axis=-2))
        if all(np.allclose(each, first, 1e-6, 0) for each in others):
            spacing = np.zeros(self.array.ndim)
            spacing[list(self._axes)] = first
            operand.spacing = tuple(spacing.tolist())

    def placement(self) -> Placement | None:
        if self._affine is None:
            return None
        size = self._affine.shape[-1]
        affine, *others = self._affine.reshape(-1, size, size)
        if any((each != affine).any() for each in others):
            return None
        if self._metadata().get("space") != "LPS":
            affine = FROM_RAS[:size, :size] @ affine
        return placement_of(
            PLANE if size == 3 else PATIENT,
            affine[:-1, -1],
            affine[:-1, : len(self._axes)],
            self._axes,
            self.array.ndim,
        )

    def wrap(self, array: Any, result: Result) -> Any:
        made = self._of_own_class(array)
        inherit_attributes(made, self.value)
        if self._affine is not None and type(made) is type(self.value):
            self._move(made, self._affine, [result.origin[axis] for axis in self._axes])
        return made

    def _move(self, made: Any, affine: NDArray[np.float64], first: list[int]) -> None:
        if any(first) and getattr(self.value, "pending_operations", None):
            raise ValueError(
                "the image has pending transforms, which need its grid; apply them first, or give shape='same'"
            )
        moved = affine.copy()
        moved[..., -1] += affine[..., : len(first)] @ first
        given = self.value.affine
        try:
            made.affine = (
                given.new_tensor(moved) if hasattr(given, "new_tensor") else moved
            )
        except AttributeError:
            if any(first):
                raise TypeError(
                    "the image's affine cannot be set, so it cannot move; give shape='same', or a plain array"
                ) from None

    def relabel(self, out: Any, made: Any) -> None:
        if type(out) is type(made) and hasattr(made, "__dict__"):
            vars(out).update(vars(made))


class NumpySubclass(_Subclass):
    def _plain(self, name: str) -> Any:
        if hasattr(self.value, "filled") and np.any(getattr(self.value, "mask", False)):
            raise TypeError(
                f"{name} has a mask of its own kind, which would be ignored; give a numpy.ma.MaskedArray"
            )
        return np.asarray(self.value)

    def _of_own_class(self, array: Any) -> Any:
        """As NumPy's own functions do, so a memmap gives a plain array."""
        return self.value.__array_wrap__(array)


class CupySubclass(_Subclass):
    def _plain(self, name: str) -> Any:
        return self.value.view(type=sys.modules["cupy"].ndarray)

    def _of_own_class(self, array: Any) -> Any:
        made = array.view(type=type(self.value))
        if hasattr(made, "__array_finalize__"):
            made.__array_finalize__(self.value)
        return made


class TorchSubclass(_Subclass):
    def _plain(self, name: str) -> Any:
        plain = sys.modules["torch"].Tensor
        if type(self.value).__torch_dispatch__ is not plain.__torch_dispatch__:
            raise TypeError(
                f"{name} is a {class_name(self.value)}, which hides its voxels; give a plain tensor"
            )
        return self.value.as_subclass(plain)

    def _of_own_class(self, array: Any) -> Any:
        """As PyTorch's own functions do, so a Parameter gives a plain tensor."""
        if isinstance(self.value, sys.modules["torch"].nn.Parameter):
            return array
        return array.as_subclass(type(self.value))

    def _spatial_axes(self, most: int) -> range:
        """The last, after any batch and channels. MONAI's readers leave channels last until it is told to move them."""
        shape, metadata = tuple(self.array.shape), self._metadata()
        leading = int(getattr(self.value, "is_batch", False))
        as_read = np.atleast_2d(metadata.get("spatial_shape", ()))[0].tolist()
        count = min(most, len(shape) - leading, len(as_read) or most)
        if not as_read and len(shape) - leading == count == 3:
            # MONAI gives a picture, which is grey or RGB, the affine of a volume.
            count -= shape[leading] in (1, 3)
        own = list(shape[leading:])
        has_channels_last = own[:count] == as_read != own[-count:] or (
            np.all(metadata.get("original_channel_dim") == -1) and own[-1] < own[0]
        )
        first = leading if has_channels_last else len(shape) - count
        return range(first, first + count)
