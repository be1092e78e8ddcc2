"""Checks callers' arguments, and turns them into plain values that can key a cache."""

from collections.abc import Iterable, Mapping
from functools import cache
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
Form: TypeAlias = Literal["sampled", "itk", "recursive"]
DerivativeForm: TypeAlias = Literal["sampled", "recursive"]
Method: TypeAlias = Literal["auto", "direct", "fft", "separable"]
Nan: TypeAlias = Literal["propagate", "omit"]
Outside: TypeAlias = Literal["keep", "fill"] | float
Shape: TypeAlias = Literal["same", "full", "valid"]
Units: TypeAlias = Literal["voxels", "mm", "um", "nm"]
Which: TypeAlias = Literal["both", "bright", "dark"]
Window: TypeAlias = Literal["box", "ball"]
_Length: TypeAlias = float | np.integer[Any] | np.floating[Any]
Lengths: TypeAlias = _Length | Iterable[_Length]
Ints: TypeAlias = tuple[int, ...]
PerAxis: TypeAlias = float | tuple[float, ...]

# How many of each unit of length make a millimetre.
PER_MILLIMETRE = {"mm": 1, "um": 1000, "nm": 1_000_000}
# NumPy has no such type, so this stands for PyTorch's.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
_BY_NAME = {"bfloat16": BFLOAT16}
DTYPES = {code: np.dtype(_BY_NAME.get(n, n)) for n, code in _native.TYPES.items()}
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


def whole(name: str, value: Any, least: float, most: float = 2**31 - 1) -> int:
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


@cache
def type_name(dtype: np.dtype[Any]) -> str:
    return "bfloat16" if dtype == BFLOAT16 else dtype.name


def unsupported_type(name: str, given: object, others: Iterable[str] = ()) -> TypeError:
    return TypeError(
        f"{name} is {given}, which is not one of {', '.join([*_native.TYPES, *others])}"
    )


@cache
def core_type(dtype: np.dtype[Any]) -> int:
    """0 if the core lacks it. The name leaves out the order of the bytes, and who defined bfloat16."""
    return _native.TYPES.get(type_name(dtype), 0)


def dtype_of(name: str, dtype: DTypeLike) -> np.dtype[Any]:
    """One of the core's. It also reads PyTorch's types, by their names."""
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    try:
        read = np.dtype(_BY_NAME.get(dtype, dtype) if type(dtype) is str else dtype)
    except (TypeError, ValueError):
        raise unsupported_type(name, repr(dtype)) from None
    if not core_type(read):
        raise unsupported_type(name, read)
    return DTYPES[core_type(read)]
