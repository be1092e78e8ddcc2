"""xarray's DataArray."""

from copy import deepcopy
from typing import Any

import numpy as np

from .metadata import Change, still_true
from .operand import Operand, Result
from .placement import Placement, placement_of
from .wrapper import Wrapper


def _on_grid(coordinate: Any, dimension: object, first: int, size: int) -> Any:
    """Past its ends a line of numbers or times goes on by its last step, and any other coordinate is NaN."""
    last = coordinate.sizes[dimension] - 1
    wanted = np.arange(first, first + size)
    nearest = wanted.clip(0, last)
    picked, beyond = coordinate.isel({dimension: nearest}), wanted - nearest
    if not beyond.any():
        return picked
    if coordinate.ndim > 1 or not last or coordinate.dtype.kind not in "iufmM":
        return picked.where(type(coordinate.to_base_variable())(dimension, beyond == 0))
    values = coordinate.values
    if values.dtype.kind == "u":
        values = values.astype(np.int64)
    steps = np.where(beyond < 0, values[1] - values[0], values[-1] - values[-2])
    return picked.copy(data=values[nearest] + beyond * steps)


class DataArray(Wrapper):
    def __init__(self, value: Any, name: str) -> None:
        self.value = value
        self.array = value.data

    def describe(self, operand: Operand) -> None:
        operand.names = self.value.dims

    def placement(self) -> Placement | None:
        lines = {
            axis: self.value[name].values
            for axis, name in enumerate(self.value.dims)
            if name in self.value.coords and self.value[name].dtype.kind in "iuf"
        }
        steps = [
            (float(line[-1]) - float(line[0])) / max(len(line) - 1, 1)
            for line in lines.values()
        ]
        return placement_of(
            [str(self.value.dims[axis]) for axis in lines],
            [line[0] for line in lines.values()],
            np.diag(steps),
            list(lines),
            self.value.ndim,
        )

    def _coordinates(self, result: Result) -> Any:
        if Change.GRID not in result.changes:
            return self.value.coords
        coordinates = dict(self.value.coords.variables)
        for grid in zip(self.value.dims, result.origin, result.shape, strict=True):
            for name, coordinate in coordinates.items():
                if grid[0] in coordinate.dims:
                    coordinates[name] = _on_grid(coordinate.to_base_variable(), *grid)
        return coordinates

    def wrap(self, array: Any, result: Result) -> Any:
        source = self.value
        attributes = deepcopy(still_true(source.attrs, result.changes))
        made = type(source)(
            array, self._coordinates(result), source.dims, source.name, attributes
        )
        made.name = source.name
        # It tells how the values are packed in a file, which would round any others.
        if result.changes == Change.VOXELS:
            made.encoding = dict(source.encoding)
        return made

    def check_out(self, out: Any) -> None:
        if out.dims != self.value.dims:
            raise ValueError(
                f"out has the dimensions {out.dims}, but the image {self.value.dims}"
            )

    def relabel(self, out: Any, made: Any) -> None:
        for name in list(out.coords):
            out.coords.pop(name, None)
        out.coords.update(made.coords)
        out.name, out.attrs, out.encoding = made.name, made.attrs, made.encoding
