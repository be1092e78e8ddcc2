"""Checks callers' arguments, and turns them into plain values that can key a cache."""

from collections.abc import Iterable, Mapping
from operator import index
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _native

Axes: TypeAlias = int | str | Iterable[int | str]
Backend: TypeAlias = Literal["auto", "cpu", "cuda"]
Boundary: TypeAlias = Literal[
    "nearest", "constant", "reflect", "mirror", "wrap", "crop"
]
Form: TypeAlias = Literal["sampled", "itk"]
Method: TypeAlias = Literal["auto", "direct", "fft", "separable"]
Shape: TypeAlias = Literal["same", "full", "valid"]
Units: TypeAlias = Literal["voxels", "mm", "um", "nm"]
_Length: TypeAlias = float | np.integer[Any] | np.floating[Any]
Lengths: TypeAlias = _Length | Iterable[_Length]
PerAxis: TypeAlias = float | tuple[float, ...]

# The core's units, and how many of each unit of length make a millimetre.
IN_VOXELS, IN_MILLIMETRES = 0, 1
PER_MILLIMETRE = {"mm": 1, "um": 1000, "nm": 1_000_000}
# NumPy has no such type, so this stands for PyTorch's.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
DTYPES = {code: np.dtype(name) for name, code in _native.TYPES.items()}
TYPE_CODES = {dtype: code for code, dtype in DTYPES.items()}
# These iterate, but not over a value for each axis in turn.
_NOT_PER_AXIS = (str, bytes, dict, set, frozenset)


def choice(name: str, value: object, choices: Mapping[Any, int]) -> int:
    try:
        return choices[value]
    except (KeyError, TypeError):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} is {value!r}; give one of {listed}") from None


def units_of(units: str | None, name: str = "units") -> str | None:
    """None counts voxels too, but was not asked for."""
    if units is not None:
        choice(name, units, {"voxels": 0, **PER_MILLIMETRE})
    return units


def number(name: str, value: Any) -> float:
    if not isinstance(value, str | bytes):
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            pass
    raise TypeError(f"{name} is {value!r}; give a number")


def whole(name: str, value: Any, least: int, most: int = 2**31 - 1) -> int:
    try:
        read = index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; give a whole number") from None
    if not least <= read <= most:
        bound = f"at least {least}" if read < least else f"at most {most}"
        raise ValueError(f"{name} is {read}; it must be {bound}")
    return read


def class_name(value: object) -> str:
    """With its package, as many are called Array or Image."""
    package = type(value).__module__.partition(".")[0]
    return f"{package}.{type(value).__name__}".removeprefix("builtins.")


def per_axis(name: str, value: Any) -> PerAxis:
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, _NOT_PER_AXIS):
        raise TypeError(
            f"{name} is {value!r}; give a number, or a tuple of one for each axis"
        )
    try:
        values = list(value)
    except TypeError:
        return number(name, value)
    return tuple([number(f"a value of {name}", each) for each in values])


def type_name(dtype: np.dtype[Any]) -> str:
    return "bfloat16" if dtype == BFLOAT16 else dtype.name


def unsupported_type(name: str, given: object, others: Iterable[str] = ()) -> TypeError:
    return TypeError(
        f"{name} is {given}, which is not one of {', '.join([*_native.TYPES, *others])}"
    )


def type_code(name: str, dtype: DTypeLike) -> int:
    """Also reads PyTorch's types, by their names."""
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    try:
        read = np.dtype(dtype)
    except (TypeError, ValueError):
        raise unsupported_type(name, repr(dtype)) from None
    code = TYPE_CODES.get(read) or TYPE_CODES.get(read.newbyteorder("="))
    if code is None:
        raise unsupported_type(name, read)
    return code
