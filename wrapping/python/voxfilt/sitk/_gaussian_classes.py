"""SimpleITK's classes for the recursive Gaussian and for derivatives, each as steps of the core."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import SimpleITK
from SimpleITK import Image

from .. import _filters
from ._filter import Array, Filter, component_type, for_each_axis, writable
from ._jobs import Job, Request, job_for, request

__all__ = [
    "GradientMagnitudeImageFilter",
    "GradientMagnitudeRecursiveGaussianImageFilter",
    "GradientRecursiveGaussianImageFilter",
    "LaplacianImageFilter",
    "LaplacianRecursiveGaussianImageFilter",
    "RecursiveGaussianImageFilter",
    "SmoothingRecursiveGaussianImageFilter",
]

# ITK's recursive filters refuse a finer one.
_LEAST_SPACING = 1e-8
# In voxels. The derivatives of so narrow a Gaussian are the central differences.
_NO_BLUR = 0.01
_WIDE_INTEGERS = SimpleITK.sitkInt32, SimpleITK.sitkUInt32
_PIXELS_TURNED_AT_ONCE = 1 << 14


def _check(sigmas: Sequence[float], spacing: Sequence[float]) -> None:
    """To the core, a sigma of 0 would leave an axis alone."""
    if min(sigmas) <= 0:
        raise ValueError(f"sigma is {min(sigmas)}")
    if min(spacing) < _LEAST_SPACING:
        raise ValueError(f"the spacing is {min(spacing)}")


def _recursive(name: str, image: Image, sigma: Sequence[float], **more: Any) -> Request:
    _check(sigma, image.GetSpacing())
    settings = {"units": "mm", "form": "recursive", "output_type": "float32"}
    return request(getattr(_filters, name), sigma=sigma, **settings, **more)


def _along(axis: int, value: float, image: Image) -> list[float]:
    return [value if each == axis else 0 for each in range(image.GetDimension())]


class _OfOneImage(Filter):
    def Execute(self, image1: Image) -> Image:
        """The result's values are float32."""
        return self._execute(image1)


class SmoothingRecursiveGaussianImageFilter(
    _OfOneImage,
    SimpleITK.SmoothingRecursiveGaussianImageFilter,  # type: ignore[misc]
):
    """A blur whose cost does not grow with sigma."""

    _takes_vectors = True

    def _request(self, images: Sequence[Image]) -> Request:
        (image,) = images
        sigma = for_each_axis("Sigma", self.GetSigma(), image)
        return _recursive("gaussian", image, sigma)


class RecursiveGaussianImageFilter(_OfOneImage, SimpleITK.RecursiveGaussianImageFilter):  # type: ignore[misc]
    """A blur or its derivative along one axis. Sigma is physical, but the derivative is per pixel."""

    _takes_vectors = True

    def _request(self, images: Sequence[Image]) -> Request:
        (image,) = images
        axis = self.GetDirection()
        if axis >= image.GetDimension():
            raise ValueError(f"the direction is {axis}")
        sigma, spacing = self.GetSigma(), image.GetSpacing()[axis]
        _check([sigma], [spacing])
        return request(
            _filters.gaussian,
            sigma=_along(axis, sigma / spacing, image),
            order=_along(axis, self.GetOrder(), image),
            form="recursive",
            output_type="float32",
        )

    def _finish(self, result: Image, values: Array, images: Sequence[Image]) -> None:
        if self.GetNormalizeAcrossScale() and self.GetOrder():
            np.multiply(values, self.GetSigma() ** self.GetOrder(), writable(values))


class _OfAllAxes(_OfOneImage):
    _operation: ClassVar[str]

    def _request(self, images: Sequence[Image]) -> Request:
        (image,) = images
        sigma = [self.GetSigma()] * image.GetDimension()
        normalizes = self.GetNormalizeAcrossScale()
        return _recursive(self._operation, image, sigma, scale_normalize=normalizes)


class LaplacianRecursiveGaussianImageFilter(
    _OfAllAxes,
    SimpleITK.LaplacianRecursiveGaussianImageFilter,  # type: ignore[misc]
):
    """The Laplacian of a blur, in physical units."""

    _operation = "laplace"


class GradientMagnitudeRecursiveGaussianImageFilter(
    _OfAllAxes,
    SimpleITK.GradientMagnitudeRecursiveGaussianImageFilter,  # type: ignore[misc]
):
    """The magnitude of a blur's gradient, in physical units."""

    _operation = "gradient_magnitude"


class GradientRecursiveGaussianImageFilter(
    _OfOneImage,
    SimpleITK.GradientRecursiveGaussianImageFilter,  # type: ignore[misc]
):
    """A blur's gradient in physical units, as a vector for each of the input's components."""

    _takes_vectors = True

    def _jobs(self, images: Sequence[Image]) -> list[Job]:
        (image,) = images
        sigma = [self.GetSigma()] * image.GetDimension()
        settings = {"scale_normalize": self.GetNormalizeAcrossScale()}
        orders = [_along(axis, 1, image) for axis in range(len(sigma))]
        return [
            job_for(_recursive("gaussian", image, sigma, order=each, **settings), image)
            for each in orders
        ]

    def _result(self, jobs: Sequence[Job], image: Image, source: Array) -> Image:
        components = len(jobs) * image.GetNumberOfComponentsPerPixel()
        return self._new(image, np.dtype(np.float32), components)

    def _fill(self, jobs: Sequence[Job], source: Array, values: Array) -> None:
        gradients = values.reshape(*source.shape, len(jobs))
        for axis, job in enumerate(jobs):
            job.run(source, gradients[..., axis], self._watch(source, axis, len(jobs)))

    def _finish(self, result: Image, values: Array, images: Sequence[Image]) -> None:
        count = result.GetDimension()
        if not self.GetUseImageDirection():
            return
        turn = np.array(result.GetDirection(), np.float32).reshape(count, count).T
        if not np.array_equal(turn, np.identity(count)):
            vectors = writable(values).reshape(-1, count)
            for start in range(0, len(vectors), _PIXELS_TURNED_AT_ONCE):
                part = vectors[start : start + _PIXELS_TURNED_AT_ONCE]
                part[:] = part @ turn


def _differences(name: str, image: Image, is_physical: bool, dtype: str) -> Request:
    spacing = image.GetSpacing() if is_physical else [1] * image.GetDimension()
    return request(
        getattr(_filters, name),
        sigma=[_NO_BLUR * each for each in spacing],
        units="mm" if is_physical else "voxels",
        output_type=dtype,
    )


class GradientMagnitudeImageFilter(_OfOneImage, SimpleITK.GradientMagnitudeImageFilter):  # type: ignore[misc]
    """The magnitude of the central differences."""

    def Execute(self, image1: Image) -> Image:
        """The result's values are float32."""
        # float32 would round such integers before they are subtracted.
        is_wide = isinstance(image1, Image) and image1.GetPixelID() in _WIDE_INTEGERS
        return self._execute(
            SimpleITK.Cast(image1, SimpleITK.sitkFloat64) if is_wide else image1
        )

    def _request(self, images: Sequence[Image]) -> Request:
        is_physical = self.GetUseImageSpacing()
        return _differences("gradient_magnitude", images[0], is_physical, "float32")


class LaplacianImageFilter(Filter, SimpleITK.LaplacianImageFilter):  # type: ignore[misc]
    """The sum of the second differences."""

    def Execute(self, image1: Image) -> Image:
        """The image is real, and the result has its pixel type."""
        return self._execute(image1)

    def _request(self, images: Sequence[Image]) -> Request:
        (image,) = images
        dtype = component_type(image)
        if dtype.kind != "f":
            raise ValueError(f"the pixel type is {image.GetPixelIDTypeAsString()}")
        return _differences("laplace", image, self.GetUseImageSpacing(), dtype.char)
