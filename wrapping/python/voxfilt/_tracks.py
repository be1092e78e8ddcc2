"""What tracking gives back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


@dataclass(frozen=True)
class Tracks:
    """What `track` found for N points in an image of D axes.

    Components follow the image's own order of axes. For a series, all but `points` and
    the fields have a first axis for the frames. The numbers are NumPy arrays, but CuPy's or
    PyTorch's for such images.

    points: (N, D), the places in the reference.
    displacement: (N, D), from there. It is NaN where a point failed.
    score: (N,), the correlation of the match.
    status: (N,), NumPy strings: "ok", "outside", "flat", "weak", "edge-of-search", "not-converged",
        "non-finite", "ambiguous", "inconsistent" or "masked".
    strain: (N, D, D), if asked for. In voxels it lies along the image's axes, and not the physical ones.
        Sheared axes are first set at right angles, x first, or the last of an array that has an affine.
    field: if asked for, the last frame's displacement at every voxel. For an image it is
        a vector image in the image's physical units, and for an array it is in `units` along a last axis.
    gradient: (N, D, D), with `details`. [n, i, j] is the derivative of displacement i along axis j.
    error: (N, D), with `details`: the standard error of the displacement.
    strain_field: if asked for, the last frame's strain at every voxel. [i, j] is an image of that component.
    units: "voxels", counted from 0, or a unit of length. With that, an image's places, vectors and tensors
        are in its physical space, and an array's lie along its axes.
    """

    points: Any
    displacement: Any
    score: Any
    status: NDArray[np.str_]
    strain: Any = None
    field: Any = None
    gradient: Any = None
    error: Any = None
    strain_field: Any = None
    units: str = "voxels"

    def summary(self) -> str:
        """How many points were found, and a line for each kind of failure with its likely cause, commonest first."""
        status = self.status
        frames = f" in {len(status)} frames" if status.size > status.shape[-1] else ""
        lines = [f"{np.sum(status == 'ok')} of {status.size} points were found{frames}"]
        names, counts = np.unique(status[status != "ok"], return_counts=True)
        for count, name in sorted(zip(counts, names, strict=True), reverse=True):
            cause = _native.status_cause(_native.STATUSES[name])
            lines.append(f"  {count} {name}: {cause}")
        return "\n".join(lines)
