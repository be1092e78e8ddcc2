"""Turns the core's tables into results in the caller's order of axes and units."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._kinds import Operand
from ._kinds.arrays import NumpyArray
from ._kinds.metadata import Change
from ._kinds.operand import Result, host_voxels
from ._track_reference import POINT, ReferenceImage, Space
from ._tracks import Tracks

# The structs of voxfilt.h.
_MOTION = np.dtype(
    [("displacement", "f8", 3), ("score", "f8"), ("status", "i4"), ("steps", "i4")]
)
_DETAILS = np.dtype([("gradient", "f8", (3, 3)), ("error", "f8", 3)])
_STRAIN = np.dtype(("f8", 6))
_STRAIN_PLACES = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])
_STATUS_NAMES = np.array(sorted(_native.STATUSES, key=_native.STATUSES.__getitem__))


class FrameTables(NamedTuple):
    motions: bytes
    # None unless they were asked for.
    details: bytes | None
    strains: bytes | None


class TrackResults(NamedTuple):
    """All that the frames of one call share."""

    fixed: ReferenceImage
    space: Space
    starts: bytes
    mask: "_native._Voxels | None"
    context: "_native._Handle | None"
    watch: "_native._Watch"

    def strains(self, motions: bytes, settings: "_native._Arguments") -> bytes:
        return _native.strain(
            self.context,
            self.fixed.format,
            self.fixed.direction().tolist(),
            self.fixed.is_physical,
            (self.starts, motions),
            self.mask,
            settings,
            self.watch,
        )

    def tracks(self, frames: Sequence[FrameTables], is_series: bool) -> Tracks:
        def stacked(tables: list[Any], row: np.dtype[Any]) -> NDArray[Any]:
            rows = np.stack([np.frombuffer(each, row) for each in tables])
            return rows if is_series else rows[0]

        # Only the image's own axes: a picture has no z.
        own, table = self.fixed.columns, self.fixed.image.table
        both = np.ix_(own, own)
        steps = self.space.steps[both]

        def vectors(xyz: NDArray[np.float64]) -> NDArray[np.float64]:
            taken = xyz.take(own, axis=-1)
            return taken @ steps.T if self.fixed.is_physical else taken

        motions = stacked([each.motions for each in frames], _MOTION)
        positions = np.frombuffer(self.starts, POINT)["position"]
        more = {}
        if frames[0].strains is not None:
            strains = stacked([each.strains for each in frames], _STRAIN)
            more["strain"] = table(strains.take(_STRAIN_PLACES[both], axis=-1))
        if frames[0].details is not None:
            details = stacked([each.details for each in frames], _DETAILS)
            gradient = details["gradient"].take(own, axis=-2).take(own, axis=-1)
            more["gradient"] = table(steps @ gradient @ np.linalg.inv(steps))
            # The errors along the image's axes count as independent.
            variance = details["error"].take(own, axis=-1) ** 2
            more["error"] = table(np.sqrt(variance @ steps.T**2))
        return Tracks(
            table(vectors(positions) + self.space.corner[own]),
            table(vectors(motions["displacement"])),
            table(np.ascontiguousarray(motions["score"])),
            _STATUS_NAMES[motions["status"]],
            units=self.fixed.output_units,
            **more,
        )

    def field(self, motions: bytes, dtype: np.dtype[Any], keep_gaps: bool) -> Any:
        def fill(vectors: NDArray[Any], matrix: NDArray[np.float64]) -> None:
            _native.field(
                self.context,
                (self.starts, motions),
                self.mask,
                host_voxels(vectors),
                self.fixed.place,
                matrix.tolist(),
                keep_gaps,
                self.watch,
            )

        image, count = self.fixed.image, len(self.fixed.columns)
        steps = image.steps()
        if steps is None:
            array = np.empty((*image.shape, count), dtype)
            fill(array[..., ::-1], self.space.steps)
            return image.table(array)
        matrix = np.eye(3)
        matrix[:count, :count] = steps
        vectors = image.vectors(dtype)
        fill(vectors.for_writing(), matrix)
        return vectors.value

    def _scalar_image(self, dtype: np.dtype[Any]) -> Operand:
        image = self.fixed.image
        if not image.image_axes:
            return NumpyArray(np.empty(image.shape, dtype), "")
        origin = (0,) * len(image.shape)
        return image.new(Result(image.shape, dtype, origin, changes=~Change.GRID))

    def strain_field(
        self, strains: bytes, dtype: np.dtype[Any]
    ) -> dict[tuple[int, int], Any]:
        fixed, own = self.fixed, self.fixed.columns
        pairs = list(combinations_with_replacement(range(len(own)), 2))
        places = [_STRAIN_PLACES[own[i], own[j]] for i, j in pairs]
        values = np.frombuffer(strains, _STRAIN)[:, places]
        if np.isnan(values).all():
            raise ValueError(
                "no point has a strain, so there is nothing to make strain images from"
            )
        images = [self._scalar_image(dtype) for _ in pairs]
        # The core spreads each component alone. In a single slice it takes three at a time, as xx, yy and xy.
        slots = [0, 1, 3] if fixed.format[1][2] == 1 else list(range(6))
        for first in range(0, len(pairs), len(slots)):
            group = slice(first, first + len(slots))
            packed = np.zeros((len(values), 6))
            packed[:, slots] = values[:, group]
            _native.strain_field(
                self.context,
                self.starts,
                packed.tobytes(),
                self.mask,
                tuple(each.voxels(True) for each in images[group]),
                fixed.place,
                self.watch,
            )
        made = {
            pair: fixed.image.table(each.value)
            for pair, each in zip(pairs, images, strict=True)
        }
        return made | {(j, i): each for (i, j), each in made.items()}
