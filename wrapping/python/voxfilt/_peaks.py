"""The best matches of a template."""

from typing import Any, NamedTuple

import numpy as np

from . import _masks, _native
from ._kinds import read
from ._kinds.arrays import DaskArray
from ._kinds.operand import host_voxels
from ._run import Call


class Peaks(NamedTuple):
    """Separate matches, best first.

    position: a row for each, with its sub-voxel index into the scores, in the image's own order of axes.
    score: the score of each, from 0 to 1.
    """

    position: Any
    score: Any


def scores_and_peaks(call: Call, out: Any) -> tuple[Any, Peaks]:
    image, plan = call.image, call.plan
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
    if plan.result.dtype not in (np.float32, np.float64):
        raise TypeError("peaks needs output_type float32 or float64")
    scores = call.run(out)
    masks = [read(each.on_host(), "") for each in call.masks]
    given, found = (host_voxels(x.on_host()) for x in (call.source, read(scores, "")))
    arrays = given, *map(_masks.spread, masks, plan.masks), found
    count = int(call.steps[0].get("peaks"))
    peaks = _native.find_peaks(plan.handle, arrays, plan.places, count, call.watch)
    rows = np.reshape(peaks, (-1, 4))
    position = np.ascontiguousarray(
        rows[:, [plan.xyz.index(axis) for axis in own_order]]
    )
    return scores, Peaks(image.table(position), image.table(rows[:, 3].copy()))
