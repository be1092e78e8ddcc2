"""The best matches of a template."""

from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import whole
from ._kinds import read
from ._kinds.arrays import DaskArray
from ._run import Call


class Peaks(NamedTuple):
    """Separate matches, best first.

    position: a row for each, with its sub-voxel index into the scores, in the image's own order of axes.
    score: the score of each, from 0 to 1.
    """

    position: Any
    score: Any


def scores_and_peaks(call: Call, out: Any, count: int) -> tuple[Any, Peaks]:
    image, plan = call.image, call.plan
    count = whole("peaks", count, 1, _native.MAX_PEAKS)
    own_order = image.image_axes or range(len(image.shape))
    if isinstance(image, DaskArray):
        raise TypeError(
            "peaks needs the whole image in memory; compute the Dask array first"
        )
    if len(call.frame.listed) < len(image.shape) or len(image.shape) > 3:
        raise ValueError(
            "peaks needs one image, and not a batch of channels or time points"
        )
    if image.mask is not None:
        raise TypeError("peaks cannot rank masked scores; give mask= and a plain array")
    if plan.result.dtype.kind != "f":
        raise TypeError("peaks needs output_type float32 or float64")
    scores = call.run(out)
    on_host = (call.source.on_host(), read(scores, "the scores").on_host())
    rows = np.reshape(
        _native.find_peaks(
            plan.handle, on_host, plan.of_input, plan.of_outputs, count, call.watch
        ),
        (-1, 4),
    )
    position = np.ascontiguousarray(
        rows[:, [plan.xyz.index(axis) for axis in own_order]]
    )
    return scores, Peaks(image.table(position), image.table(rows[:, 3].copy()))
