"""SimpleITK's filter classes, each as a step of the core."""

from collections.abc import Sequence
from math import sqrt
from typing import ClassVar

import numpy as np
import SimpleITK
from SimpleITK import Image

from .. import _filters
from ._filter import (
    Array,
    Filter,
    check_mask,
    component_type,
    for_each_axis,
    voxels,
    writable,
)
from ._jobs import Request, request

__all__ = [
    "BoxMeanImageFilter",
    "BoxSigmaImageFilter",
    "ConvolutionImageFilter",
    "DiscreteGaussianImageFilter",
    "FFTConvolutionImageFilter",
    "FFTNormalizedCorrelationImageFilter",
    "MaskedFFTNormalizedCorrelationImageFilter",
    "MeanImageFilter",
    "MedianImageFilter",
    "NoiseImageFilter",
    "NormalizedCorrelationImageFilter",
]


class _Box(Filter):
    _takes_vectors = True
    _operation: ClassVar[str]
    _boundary: ClassVar[str] = "nearest"

    def Execute(self, image1: Image) -> Image:
        """The result has the image's pixel type."""
        return self._execute(image1)

    def _request(self, images: Sequence[Image]) -> Request:
        (image,) = images
        return request(
            getattr(_filters, self._operation),
            radius=for_each_axis("Radius", self.GetRadius(), image),
            boundary=self._boundary,
            output_type=component_type(image).char,
        )


class MedianImageFilter(_Box, SimpleITK.MedianImageFilter):  # type: ignore[misc]
    """The median of a box. The nearest pixel is repeated at the edges."""

    _operation = "median"


class MeanImageFilter(_Box, SimpleITK.MeanImageFilter):  # type: ignore[misc]
    """The mean of a box. The nearest pixel is repeated at the edges."""

    _operation = "mean"
    _most_axes = 5


class NoiseImageFilter(_Box, SimpleITK.NoiseImageFilter):  # type: ignore[misc]
    """The standard deviation of a box. The nearest pixel is repeated at the edges."""

    _operation = "std"


class BoxMeanImageFilter(_Box, SimpleITK.BoxMeanImageFilter):  # type: ignore[misc]
    """The mean of a box, which is cropped at the edges."""

    _operation = "mean"
    _boundary = "crop"


class BoxSigmaImageFilter(_Box, SimpleITK.BoxSigmaImageFilter):  # type: ignore[misc]
    """The standard deviation of a box, which is cropped at the edges."""

    _operation = "std"
    _boundary = "crop"


class DiscreteGaussianImageFilter(Filter, SimpleITK.DiscreteGaussianImageFilter):  # type: ignore[misc]
    """A blur with ITK's Bessel taps. It warns when MaximumKernelWidth cuts them short."""

    def Execute(self, image1: Image) -> Image:
        """The result has the image's pixel type."""
        return self._execute(image1)

    def _request(self, images: Sequence[Image]) -> Request:
        (image,) = images
        variance = for_each_axis("Variance", self.GetVariance(), image)
        if not all(0 <= each < np.inf for each in variance):
            # The stock code does not check it.
            raise RuntimeError(
                f"Variance is {variance}; each must be finite, and 0 or more"
            )
        return request(
            _filters.gaussian,
            output_type=component_type(image).char,
            sigma=[sqrt(each) for each in variance],
            units="mm" if self.GetUseImageSpacing() else "voxels",
            form="itk",
            max_error=for_each_axis("MaximumError", self.GetMaximumError(), image),
            # The stock kernel has reached radius 2 when it first looks at this limit.
            max_kernel_width=max(self.GetMaximumKernelWidth(), 2),
        )


class _Convolution(Filter):
    def Execute(self, image: Image, kernelImage: Image) -> Image:
        """The kernel and the result have the image's pixel type."""
        return self._execute(image, kernelImage)

    def _request(self, images: Sequence[Image]) -> Request:
        image, kernel = images
        boundaries = {self.ZERO_PAD: "constant", self.PERIODIC_PAD: "wrap"}
        boundary = boundaries.get(self.GetBoundaryCondition(), "nearest")
        return request(
            _filters.convolve,
            kernel=voxels(kernel),
            boundary=boundary,
            output_type=component_type(image).char,
            shape="valid" if self.GetOutputRegionMode() == self.VALID else "same",
            normalize=self.GetNormalize(),
        )


class ConvolutionImageFilter(_Convolution, SimpleITK.ConvolutionImageFilter):  # type: ignore[misc]
    """Convolution, by whichever method is quickest."""


class FFTConvolutionImageFilter(_Convolution, SimpleITK.FFTConvolutionImageFilter):  # type: ignore[misc]
    """Convolution, by whichever method is quickest."""


class NormalizedCorrelationImageFilter(
    Filter,
    SimpleITK.NormalizedCorrelationImageFilter,  # type: ignore[misc]
):
    """The correlation of a template with the window around each pixel, and 0 where the mask is."""

    def Execute(self, image: Image, maskImage: Image, templateImage: Image) -> Image:
        """The inputs have one pixel type, and the result is sitkFloat64."""
        return self._execute(image, maskImage, templateImage)

    def _request(self, images: Sequence[Image]) -> Request:
        image, mask, template = images
        check_mask(mask, image)
        values = voxels(template)
        if values.size % 2 == 0:
            # SimpleITK makes each side odd with leading zeros, which then count as the template's.
            values = np.pad(values, [(1 - size % 2, 0) for size in values.shape])
        return request(
            _filters.ncc,
            boundary="nearest",
            output_type="float64",
            template=values,
            shape="same",
        )

    def _finish(self, result: Image, values: Array, images: Sequence[Image]) -> None:
        mask = voxels(images[1])
        if not mask.all():
            scores = writable(values)
            for plane in [...] if mask.ndim == 2 else range(len(mask)):
                np.copyto(scores[plane], 0, where=mask[plane] == 0)


class _OverlapCorrelation(Filter):
    def _request(self, images: Sequence[Image]) -> Request:
        _, moving, *masks = images
        for mask, image in zip(masks, images, strict=False):
            check_mask(mask, image)
        mask, moving_mask = masks or (None, None)
        return request(
            _filters.ncc,
            template=voxels(moving),
            boundary="crop",
            output_type="float64",
            shape="full",
            mask=mask,
            template_mask=moving_mask,
            min_overlap=min(max(self.GetRequiredFractionOfOverlappingPixels(), 0), 1),
            min_overlap_voxels=min(
                self.GetRequiredNumberOfOverlappingPixels(), moving.GetNumberOfPixels()
            ),
        )

    def _finish(self, result: Image, values: Array, images: Sequence[Image]) -> None:
        # A score lies under the middle of the moving image, which is between pixels where its size is even.
        first = [(1 - size) / 2 for size in images[1].GetSize()]
        result.SetOrigin(images[0].TransformContinuousIndexToPhysicalPoint(first))


class FFTNormalizedCorrelationImageFilter(
    _OverlapCorrelation,
    SimpleITK.FFTNormalizedCorrelationImageFilter,  # type: ignore[misc]
):
    """The correlation of two images at every shift, normalised over their overlap."""

    def Execute(self, fixedImage: Image, movingImage: Image) -> Image:
        """The inputs have one pixel type, and the result is sitkFloat64."""
        return self._execute(fixedImage, movingImage)


class MaskedFFTNormalizedCorrelationImageFilter(
    _OverlapCorrelation,
    SimpleITK.MaskedFFTNormalizedCorrelationImageFilter,  # type: ignore[misc]
):
    """The correlation of two images at every shift, over the pixels where both masks are above 0."""

    def Execute(
        self,
        fixedImage: Image,
        movingImage: Image,
        fixedImageMask: Image,
        movingImageMask: Image,
    ) -> Image:
        """The inputs have one pixel type, and the result is sitkFloat64."""
        return self._execute(fixedImage, movingImage, fixedImageMask, movingImageMask)
