"""Where an array's voxels lie, and whether two arrays lie on one grid."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# ITK's axes, in millimetres. A 2D image has a plane of its own, which says nothing of a volume's place.
PATIENT = ("left", "posterior", "superior", "time", "fifth")
PLANE = ("u", "v")
# Takes NIfTI's right, anterior and superior there.
FROM_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])

# The command line's tolerances, in voxels.
_STEP_TOLERANCE = 1e-4
_CORNER_TOLERANCE = 0.01


def _is_made_up(step: float) -> bool:
    dpi = 25.4 / step
    # Multiples of 127 dpi are round figures in millimetres, as 0.1 is.
    is_of_a_tag = (
        0 < dpi < 1e6 and abs(dpi - round(dpi)) < 1e-6 and round(dpi) % 127 != 0
    )
    return bool(step == 1 or is_of_a_tag)


class Placement(NamedTuple):
    # The names of the vectors' components.
    space: tuple[str, ...]
    corner: tuple[float, ...]
    # For each axis of the array, the vector of one voxel, or 0 if it is not in the space.
    steps: tuple[tuple[float, ...], ...]

    def starting_at(self, index: Sequence[int]) -> "Placement":
        corner = self.corner + np.dot(index, self.steps)
        return self._replace(corner=tuple(corner.tolist()))

    def along(self, axes: Iterable[int]) -> "Placement":
        return self._replace(steps=tuple(self.steps[axis] for axis in axes))

    def is_made_up(self) -> bool:
        """Whether it is what a library gives an image that states none: at 0, with steps of 1 or of a dpi tag."""
        steps = np.array(self.steps)
        lengths = steps[steps != 0]
        is_upright = len(lengths) == len(self.space)
        return is_upright and not any(self.corner) and all(map(_is_made_up, lengths))

    def difference(self, other: "Placement") -> str | None:
        """Compares their axes in turn, in the part of space that they share."""
        shared = [name for name in self.space if name in other.space]
        (corner, steps), (other_corner, other_steps) = (
            each._within(shared) for each in (self, other)
        )
        lengths = np.linalg.norm(other_steps, axis=1)
        placed = steps.any(axis=1) & (lengths > 0)
        if not placed.any():
            return None
        apart = np.linalg.norm(steps - other_steps, axis=1)
        if (apart > _STEP_TOLERANCE * lengths)[placed].any():
            return "spacing or direction"
        offset = np.linalg.pinv(other_steps.T) @ (corner - other_corner)
        beside = np.linalg.norm(corner - other_corner - offset @ other_steps)
        if max(*abs(offset), beside / lengths.max()) > _CORNER_TOLERANCE:
            return "origin"
        return None

    def _within(self, names: Sequence[str]) -> tuple[NDArray[Any], NDArray[Any]]:
        columns = [self.space.index(name) for name in names]
        return np.array(self.corner)[columns], np.array(self.steps)[:, columns]


def check_mask_grid(name: str, mask: Placement, owner: str, under: Placement) -> None:
    if what := mask.difference(under):
        raise ValueError(
            f"{name} and {owner} differ in {what}; resample the first, "
            "or give a plain array of it to match them by index"
        )


def in_own_space(columns: NDArray[Any]) -> NDArray[np.float64]:
    """Vectors of the same lengths and angles, with as many components as there are vectors."""
    return np.array(np.linalg.cholesky(columns.T @ columns).T, np.float64)


def placement_of(
    space: Sequence[str],
    corner: Iterable[float],
    columns: NDArray[Any],
    axes: Sequence[int],
    count: int,
) -> Placement:
    """`columns` are the steps along `axes`, of an array that has `count`."""
    steps = np.zeros((count, len(columns)))
    steps[list(axes)] = columns.T
    return Placement(
        tuple(space[: len(columns)]),
        tuple(map(float, corner)),
        tuple(map(tuple, steps.tolist())),
    )
