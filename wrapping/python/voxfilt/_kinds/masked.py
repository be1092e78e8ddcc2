"""NumPy's masked arrays, and Dask arrays of them."""

import sys
from typing import Any

import numpy as np

from .operand import Operand, Result
from .subclasses import inherit_attributes
from .wrapper import Wrapper


def _fill_value(source: Any, result: Result) -> Any:
    """None, for the type's default, if the result's type cannot hold it."""
    with np.errstate(all="ignore"):
        cast = np.array(source.fill_value).astype(result.dtype)
    holds = result.dtype.kind == "f" or cast == source.fill_value
    return cast if holds and np.isinf(cast) == np.isinf(source.fill_value) else None


class MaskedArray(Wrapper):
    def __init__(self, value: Any, name: str) -> None:
        self.value = value
        self.array = value.data

    def describe(self, operand: Operand) -> None:
        if np.ma.is_masked(self.value):
            operand.mask = np.asarray(self.value.mask)

    def wrap(self, array: Any, result: Result) -> Any:
        made: Any = np.ma.MaskedArray(  # type: ignore[no-untyped-call]
            array,
            np.ma.nomask if result.mask is None else result.mask,
            fill_value=_fill_value(self.value, result),
            hard_mask=self.value.hardmask,
        )
        if type(self.value) is not np.ma.MaskedArray:
            made = made.view(type=type(self.value))
            inherit_attributes(made, self.value)
        return made

    def check_out(self, out: Any) -> None:
        if np.may_share_memory(np.ma.getmask(out), np.ma.getmask(self.value)):
            raise ValueError("out shares the image's mask; call its unshare_mask()")

    def relabel(self, out: Any, made: Any) -> None:
        out.mask = made.mask


class MaskedDaskArray(Wrapper):
    def __init__(self, value: Any, name: str) -> None:
        self._ma = sys.modules["dask.array"].ma
        self.value = value
        self.array = self._ma.getdata(value)

    def describe(self, operand: Operand) -> None:
        operand.mask = self._ma.getmaskarray(self.value)

    def wrap(self, array: Any, result: Result) -> Any:
        return self._ma.masked_array(array, result.mask)

    def relabel(self, out: Any, made: Any) -> None:
        raise NotImplementedError
