"""nibabel's images. Their axes i, j, k and the fourth are x, y, z and time."""

import sys
from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import NumpyArray, empty
from .metadata import Change, outdated_keys
from .operand import Operand, Result
from .placement import FROM_RAS, PATIENT, Placement, in_own_space, placement_of

# Of each of NIfTI's codes for a unit of length. An unknown one counts as millimetres.
_MILLIMETRES = {1: 1000.0, 3: 0.001}
_LENGTH_BITS = 7


def _turned(array: NDArray[Any]) -> NDArray[Any]:
    """Between x, y, z, time and the reverse. Any further axes stay last, as channels."""
    count = min(array.ndim, 4)
    return array.transpose([*reversed(range(count)), *range(count, array.ndim)])


def _move_forms(header: Any, first: NDArray[Any]) -> None:
    """NIfTI holds two affines, which may lead to different spaces."""
    qform, sform = header.get_qform(coded=True)[0], header.get_sform(coded=True)[0]
    for row, letter in enumerate("xyz"):
        if qform is not None:
            header[f"qoffset_{letter}"] = qform[row] @ first
        if sform is not None:
            header[f"srow_{letter}"][3] = sform[row] @ first


class NibabelImage(Operand):
    description = "a nibabel image"
    is_x_first = True
    can_be_out = False

    def __init__(self, value: Any, name: str) -> None:
        self._nibabel = sys.modules["nibabel"]
        self.value = value
        self._is_nifti = isinstance(value.header, self._nibabel.Nifti1Header)
        # This applies a file's slope and intercept, and keeps the stored type if it has none.
        self._hold(_turned(np.asarray(value.dataobj)))
        count = min(len(self.shape), 4)
        self.image_axes = tuple(range(count))[::-1]
        code = int(value.header["xyzt_units"]) & _LENGTH_BITS if self._is_nifti else 0
        self.unit = _MILLIMETRES.get(code, 1.0)
        zooms = np.ones(len(self.shape))
        given = value.header.get_zooms()[:count]
        # Through text, as a float32 zoom of 0.8 is not quite 0.8, and radii are rounded.
        zooms[: len(given)] = [float(str(zoom)) for zoom in given]
        zooms[:3] *= self.unit
        self.spacing = (*zooms[:count][::-1].tolist(), *zooms[count:].tolist())

    def _hold(self, view: NDArray[Any]) -> None:
        self._voxels = NumpyArray(view, "")
        self.shape, self.strides, self.dtype = view.shape, view.strides, view.dtype

    def on_host(self) -> NDArray[Any]:
        return self._voxels.on_host()

    def for_writing(self) -> NDArray[Any]:
        return self._voxels.for_writing()

    def span(self) -> tuple[int, int]:
        return self._voxels.span()

    def time_points(self) -> Iterator[Any]:
        source = self.value
        for volume in self.on_host():
            yield type(source)(_turned(volume), source.affine, source.header)

    def _header(self, result: Result, first: NDArray[Any]) -> Any:
        header = self.value.header.copy()
        refusals = (
            self._nibabel.spatialimages.HeaderDataError,
            self._nibabel.freesurfer.mghformat.MGHError,
        )
        try:
            header.set_data_dtype(result.dtype)
        except refusals:
            header.set_data_dtype(np.uint8 if result.dtype == bool else np.float32)
        if not self._is_nifti:
            return header
        blank = type(header)()
        # The header follows the type by itself, and the forms are moved.
        changes = result.changes & ~(Change.TYPE | Change.GRID)
        for key in outdated_keys(dict(header.items()), changes):
            header[key] = blank[key]
        slices = header.get_dim_info()[2]
        if slices is not None and slices < len(self.shape):
            axis = min(len(self.shape), 4) - 1 - slices
            if result.origin[axis] or result.shape[axis] != self.shape[axis]:
                for key in ("slice_start", "slice_end", "slice_code", "slice_duration"):
                    header[key] = blank[key]
        if len(self.shape) > 3:
            header["toffset"] += result.origin[0] * header.get_zooms()[3]
        _move_forms(header, first)
        return header

    def new(self, result: Result) -> Operand:
        source = self.value
        index = result.origin[: min(len(self.shape), 4)][::-1]
        first = np.array([*(*index, 0, 0)[:3], 1])
        affine = copy(source.affine)
        if affine is not None:
            affine[:, 3] = source.affine @ first
        voxels = _turned(empty(np, result))
        header = self._header(result, first)
        return NibabelImage(type(source)(voxels, affine, header, source.extra), "")

    def _affine(self) -> NDArray[np.float64]:
        affine = self.value.affine
        return np.array(
            self.value.header.get_best_affine() if affine is None else affine
        )

    def placement(self) -> Placement | None:
        if self.value.affine is None:
            return None
        assert self.image_axes
        axes = self.image_axes[:3]
        affine = (FROM_RAS @ self.value.affine)[:3] * self.unit
        return placement_of(
            PATIENT, affine[:, 3], affine[:, : len(axes)], axes, len(self.shape)
        )

    def steps(self) -> NDArray[np.float64]:
        """In the affine's space and units, or for a picture that is not axial, in its own plane."""
        count = len(self.shape)
        columns = self._affine()[:3, :count]
        return in_own_space(columns) if columns[count:].any() else columns[:count]

    def corner(self) -> tuple[float, ...]:
        """A picture's own plane starts at its first pixel."""
        count, affine = len(self.shape), self._affine()
        return (
            (0.0,) * count
            if affine[count:3, :count].any()
            else tuple(affine[:count, 3])
        )

    def vectors(self, dtype: np.dtype[Any]) -> Operand:
        """NIfTI's vectors lie along the fifth axis."""
        count = len(self.shape)
        voxels = np.empty((*(*self.shape[::-1], 1, 1)[:4], count), dtype, order="F")
        image = self._nibabel.Nifti1Image(voxels, self._affine())
        image.header.set_intent("displacement vector")
        if self._is_nifti:
            image.header["xyzt_units"] = self.value.header["xyzt_units"] & _LENGTH_BITS
        field = NibabelImage(image, "")
        field._hold(_turned(voxels)[(0,) * (4 - count)])
        return field
