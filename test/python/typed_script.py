"""A user's program, for mypy alone: it is not run."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import voxfilt
import voxfilt.sitk as sitk


class Tensor: ...


def arrays(ct: NDArray[np.int16], out: NDArray[np.float32], tensor: Tensor) -> None:
    assert_type(voxfilt.mean(ct, np.int64(1)), NDArray[Any])
    assert_type(voxfilt.gaussian(ct, [np.float32(1), 2], out=out), NDArray[Any])
    assert_type(voxfilt.local_stats(ct, 1, out=(out, out))[1], NDArray[Any])
    assert_type(voxfilt.ncc(ct, ct, peaks=1), tuple[NDArray[Any], voxfilt.Peaks])
    assert_type(voxfilt.median(tensor, 1, out=tensor), Tensor)
    assert_type(voxfilt.percentile(ct, 9, 1, mask=ct > 0, outside=0), NDArray[Any])
    assert_type(voxfilt.opening(tensor, footprint=ct, nan="omit"), Tensor)
    assert_type(voxfilt.gaussian(ct, fwhm=2, order=(1, 0)), NDArray[Any])
    assert_type(voxfilt.ssim(tensor, ct, 3, data_range=1), Tensor)


def chains(ct: NDArray[np.int16]) -> None:
    assert_type(voxfilt.Chain().median(1).ncc(ct, shape="same"), voxfilt.Chain)
    voxfilt.Chain().gaussian(1, form="other")  # type: ignore[arg-type]


def classes(median: sitk.MedianImageFilter) -> None:
    assert_type(median.GetBackend() == "cpu", bool)
