"""Turns tracking's points, vectors and tensors between the caller's order of axes and x, y, z."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import IN_VOXELS, Lengths, per_axis, type_code
from ._axes import along, frame_of
from ._kinds import Operand, read_whole
from ._kinds.placement import in_own_space
from ._machine import warn
from ._plans import name_axes
from ._samples import numbers_of
from ._types import for_core

# The structs of voxfilt.h.
POINT = np.dtype([("position", "f8", 3), ("guess", "f8", 3)])
MOTION = np.dtype(
    [("displacement", "f8", 3), ("score", "f8"), ("status", "i4"), ("steps", "i4")]
)
_STRAIN_PLACES = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])


def in_memory(value: Any, name: str) -> Operand:
    image = read_whole(value, name)
    if image.image_axes and len(image.shape) > len(image.image_axes):
        raise ValueError(
            f"{name} has {image.shape[-1]} channels; track one, or their luminance"
        )
    return image


class TrackSite:
    """The reference image."""

    def __init__(
        self, image: Operand, spacing: Lengths | None, units: str | None
    ) -> None:
        self._frame = frame_of(image, None, spacing)
        count = len(image.shape)
        if count not in (2, 3):
            raise ValueError(
                f"the reference has shape {image.shape}; tracking needs 2 or 3 axes"
            )
        self.image = image
        self.voxels = for_core(image, "the reference")
        self._placement = image.placement()
        self._units = units
        self._xyz = (*reversed(range(count)), -1)[:3]
        self._columns = [self._xyz.index(axis) for axis in self._frame.listed]
        extent = along(self._xyz, dict(enumerate(image.shape)), 1)
        self.format = (
            type_code("", self.voxels.dtype),
            extent,
            along(self._xyz, self._frame.spacings(), 1.0),
        )
        self.place = (self._xyz, extent, (0, 0, 0))

    def check_spacing_is_used(self) -> None:
        self._frame.check_spacing_is_used([self._units])

    @contextmanager
    def own_axis_names(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            if type(error) is ValueError and len(error.args) == 1:
                error.args = name_axes(error, self._frame, self._xyz).args
            raise

    def lengths(self, name: str, values: Lengths | None) -> "_native._Lengths":
        if values is None:
            return (0.0, 0.0, 0.0), IN_VOXELS
        lengths, units = self._frame.for_core(name, per_axis(name, values), self._units)
        triple = along(self._xyz, lengths, 0.0)
        if not any(triple):
            raise ValueError(f"{name} is {values!r}; it must be at least 1 voxel")
        return triple, units

    def checked(self, value: Any, name: str) -> Operand:
        frame, image = in_memory(value, name), self.image
        if frame.names != image.names and set(frame.names) == set(image.names):
            frame = in_memory(value.transpose(*image.names), name)
        if frame.shape != image.shape:
            raise ValueError(
                f"{name} has shape {frame.shape} as an array, but the reference {image.shape}"
            )
        if frame.device is not None and (frame.device, frame.stream()) != (
            image.device,
            image.stream(),
        ):
            raise ValueError(
                f"{name} is on a GPU or a stream that the reference is not on"
            )
        own, expected = frame.placement(), self._placement
        if what := own and expected and own.difference(expected):
            warn(
                f"a frame's {what} differs from the reference's; frames are compared voxel on voxel, with no resampling"
            )
        return for_core(frame, name)

    def _rows(self, name: str, value: Any) -> NDArray[Any]:
        rows = numbers_of(name, value)
        width = len(self._columns)
        if rows.ndim not in (1, 2) or rows.shape[-1] != width:
            raise ValueError(
                f"{name} has shape {rows.shape}; give rows of {width} numbers"
            )
        return rows.reshape(-1, width)

    def starts(
        self,
        tracking: "_native._Tracking",
        grid: Lengths | None,
        points: Any,
        guesses: Any,
    ) -> bytes:
        if points is None:
            made = _native.grid(self.format, tracking, self.lengths("grid", grid))
            table = np.frombuffer(made, POINT).copy()
        else:
            positions = self._rows("points", points)
            table = np.zeros(len(positions), POINT)
            table["position"][:, self._columns] = positions
        if guesses is not None:
            rows = self._rows("guesses", guesses)
            if len(rows) not in (1, len(table)):
                raise ValueError(
                    f"there are {len(rows)} guesses for {len(table)} points"
                )
            table["guess"][:, self._columns] = rows
        return table.tobytes()

    def in_own_order(self, vectors: NDArray[np.float64]) -> NDArray[np.float64]:
        return vectors.take(self._columns, axis=-1)

    def positions(self, starts: bytes) -> NDArray[np.float64]:
        return self.in_own_order(np.frombuffer(starts, POINT)["position"])

    def direction(self) -> list[list[float]]:
        """Its columns are the directions of x, y and z."""
        matrix = np.eye(3)
        steps = self.image.steps()
        if self._placement and len(self.image.spatial_axes or ()) == len(self._columns):
            steps = in_own_space(np.transpose(self._placement.steps[::-1]))
        if steps is not None:
            matrix[: len(steps), : len(steps)] = steps / np.linalg.norm(steps, axis=0)
        return list(matrix.tolist())

    def tensors(self, strains: bytes) -> NDArray[np.float64]:
        places = _STRAIN_PLACES[np.ix_(self._columns, self._columns)]
        return np.frombuffer(strains, np.float64).reshape(-1, 6).take(places, axis=1)

    def field(
        self,
        context: "_native._Handle | None",
        tracked: tuple[bytes, bytes],
        dtype: np.dtype[Any],
        keep_gaps: bool,
        watch: "_native._Watch",
    ) -> Any:
        image, count = self.image, len(self._columns)
        matrix = np.eye(3)
        steps = image.steps()
        if steps is None:
            array = np.empty((*image.shape, count), dtype)
            _native.field(
                context,
                tracked,
                array[..., ::-1],
                self.place,
                matrix.tolist(),
                keep_gaps,
                watch,
            )
            return image.table(array)
        matrix[:count, :count] = steps
        vectors = image.vectors(dtype)
        _native.field(
            context,
            tracked,
            vectors.for_writing(),
            self.place,
            matrix.tolist(),
            keep_gaps,
            watch,
        )
        return vectors.value
