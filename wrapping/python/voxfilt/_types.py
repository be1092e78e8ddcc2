"""Takes voxels of the types that the core lacks to the types that it has."""

from collections.abc import Sequence
from math import isfinite, isnan
from typing import Any

import numpy as np

from ._arguments import DTYPES, core_type, type_name, unsupported_type
from ._kinds import Operand
from ._kinds.arrays import DaskArray

_NARROWED = ("int64", "uint64")
_INTEGERS = [each for each in DTYPES.values() if each.kind in "iu"]


def is_narrowed_by_chunk(image: Operand) -> bool:
    return isinstance(image, DaskArray) and image.dtype.name in _NARROWED


def rounded_to(dtype: np.dtype[Any], value: float) -> float:
    """A rank filter's edge or outside, as the core would round it if it had this type."""
    if dtype.kind in "biu" and not isnan(value):
        bounds = (0, 1) if dtype.kind == "b" else _bounds(dtype)
        return float(round(min(max(value, bounds[0]), bounds[1])))
    return value


def _bounds(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _narrowed(image: Operand, name: str, edges: Sequence[float]) -> Operand:
    extremes = image.extremes()
    beyond = [int(each) for each in edges if each and isfinite(each)]
    values = [*extremes, *beyond]
    low, high = min(values), max(values)
    for dtype in sorted(_INTEGERS, key=lambda each: each.itemsize):
        least, most = _bounds(dtype)
        if least <= low and high <= most:
            return image.converted(dtype)
    for dtype in (np.dtype(np.float32), np.dtype(np.float64)):
        # Past the type's last value, the way back would be undefined.
        if high <= _bounds(image.dtype)[1] and all(
            int(dtype.type(each)) == each for each in values
        ):
            floats = image.converted(dtype)
            if floats.converted(image.dtype).equals(image):
                return floats
    edge = "".join(
        f" and {each} beyond its edges or its mask" for each in dict.fromkeys(beyond)
    )
    raise ValueError(
        f"{name} is {image.dtype.name} with values from {extremes[0]} to {extremes[1]}{edge}, "
        "which not even float64 holds exactly; "
        "subtract an offset, or convert it to float64 if they may be rounded"
    )


def for_core(image: Operand, name: str, edges: Sequence[float] = ()) -> Operand:
    """The image, or an array of its voxels on its device in a type that also holds a rank filter's `edges`."""
    if core_type(image.dtype):
        return image
    own = type_name(image.dtype)
    if own == "bool":
        return image.converted(np.dtype(np.uint8))
    if own not in _NARROWED:
        raise unsupported_type(f"the type of {name}", own, ["bool", *_NARROWED])
    if is_narrowed_by_chunk(image):
        # Each chunk is narrowed when its turn comes. Any type of integers gives the same windows and outputs.
        return image.converted(np.dtype(np.int32))
    return _narrowed(image, name, edges)
