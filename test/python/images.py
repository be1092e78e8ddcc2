"""Test images, and the comparison that the error bounds call for."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]
BOUNDARIES = ["nearest", "constant", "reflect", "mirror", "wrap"]


def noise(rng, shape=(9, 14, 23), dtype="float32"):
    return rng.uniform(0, 120, shape).astype(dtype)


# A further type, the values' offset and step, and the type that it is treated as.
MORE_TYPES = {
    "bool": ("bool", 0, 1, "uint8"),
    "float16": ("float16", -7, 0.25, "float32"),
    "small int64": ("int64", -300, 5, "int16"),
    "int64 of 32 bits": ("int64", 2**31, 3, "uint32"),
    "large int64": ("int64", -(2**40), 2**34 + 1, "float64"),
    "small uint64": ("uint64", 0, 2, "uint8"),
    "large uint64": ("uint64", 2**63 - 2**55, 2**49 + 2**11, "float64"),
}


def of_more_type(rng, case, shape=(9, 14, 23)):
    dtype, offset, step, _ = MORE_TYPES[case]
    counts = rng.integers(0, 2 if dtype == "bool" else 120, shape).astype(object)
    return (counts * step + offset).astype(dtype)


def speckle(rng, shape):
    return ndimage.gaussian_filter(rng.normal(size=shape), 1.5, mode="wrap") * 1000


def shifted(image, shift):
    spectrum = ndimage.fourier_shift(np.fft.fftn(image), shift)
    return np.fft.ifftn(spectrum).real


def assert_close(result, expected, bound):
    assert result.shape == expected.shape
    np.testing.assert_allclose(result, expected, rtol=0, atol=bound)


# A shape, and the axes to filter.
LAYOUTS_OF_BATCHES = {
    "colours last": ((20, 23, 3), (0, 1)),
    "stack": ((5, 20, 23), (1, 2)),
    "pictures with colours last": ((5, 20, 23, 3), (1, 2)),
    "time first": ((11, 8, 9, 10), (1, 2, 3)),
    "time last": ((8, 9, 10, 21), (0, 1, 2)),
    "time and channels last": ((8, 9, 10, 4, 2), (0, 1, 2)),
    "training batch": ((3, 2, 8, 9, 10), (2, 3, 4)),
}


def count_runs(function, *arguments, **keywords):
    """Each run of the core tells its start, at the fraction where the one before ended."""
    told = []
    result = function(*arguments, **keywords, progress=told.append)
    starts = {a for a, b in pairwise(told) if a == b and 0 < a < 1}
    return result, 1 + len(starts)
