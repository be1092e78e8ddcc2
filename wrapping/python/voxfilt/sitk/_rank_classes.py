"""SimpleITK's classes for ranks and morphology, each as a step of the core."""

from collections.abc import Sequence
from math import prod
from typing import Any, ClassVar

import numpy as np
import SimpleITK
from numpy.typing import NDArray
from SimpleITK import Image

from .. import _filters
from ._filter import Filter, component_type, for_each_axis
from ._jobs import Request, request

__all__ = [
    "BinaryDilateImageFilter",
    "BinaryErodeImageFilter",
    "BinaryMedianImageFilter",
    "BinaryMorphologicalClosingImageFilter",
    "BinaryMorphologicalOpeningImageFilter",
    "GrayscaleDilateImageFilter",
    "GrayscaleErodeImageFilter",
    "GrayscaleMorphologicalClosingImageFilter",
    "GrayscaleMorphologicalOpeningImageFilter",
    "RankImageFilter",
]

_WINDOWS = {SimpleITK.sitkBox: "box", SimpleITK.sitkBall: "ball"}
# The core would refuse a larger one, but only once it had been drawn.
_LARGEST_CROSS = 1 << 24


def _cross(radius: Sequence[int]) -> NDArray[np.uint8]:
    centre: Sequence[Any] = radius[::-1]
    shape = [2 * each + 1 for each in centre]
    if prod(shape) > _LARGEST_CROSS:
        raise ValueError(f"a cross of radius {radius} is too large a window")
    cross = np.zeros(shape, np.uint8)
    for axis in range(len(shape)):
        cross[(*centre[:axis], slice(None), *centre[axis + 1 :])] = 1
    return cross


def _rank_request(
    name: str, kernel: int, radius: Sequence[int], **settings: Any
) -> Request:
    function = getattr(_filters, name)
    if kernel == SimpleITK.sitkCross:
        return request(function, footprint=_cross(radius), **settings)
    if kernel not in _WINDOWS:
        raise ValueError("the kernel is not a box, a ball or a cross")
    return request(function, radius=radius, window=_WINDOWS[kernel], **settings)


def _label(name: str, value: float, image: Image) -> int:
    """SimpleITK casts it to the pixel type, which is undefined beyond that type's range."""
    dtype = component_type(image)
    if dtype.kind == "f":
        raise ValueError(f"the pixel type is {image.GetPixelIDTypeAsString()}")
    limits = np.iinfo(dtype)
    if not limits.min - 1 < value < limits.max + 1:
        raise ValueError(f"{name} is {value}, which {dtype} does not hold")
    return int(value)


class _OfOneImage(Filter):
    def Execute(self, image1: Image) -> Image:
        """The result has the image's pixel type."""
        return self._execute(image1)


class RankImageFilter(_OfOneImage, SimpleITK.RankImageFilter):  # type: ignore[misc]
    """One of the sorted values of a window, which is cropped at the edges."""

    _takes_vectors = True

    def _request(self, images: Sequence[Image]) -> Request:
        has_kernels = hasattr(self, "GetKernelType")
        kernel = self.GetKernelType() if has_kernels else SimpleITK.sitkBox
        rank = np.float32(min(max(self.GetRank(), 0), 1))
        return _rank_request(
            "percentile",
            kernel,
            for_each_axis("Radius", self.GetRadius(), images[0]),
            percent=100 * float(rank),
            form="itk",
            boundary="crop",
        )


class BinaryMedianImageFilter(_OfOneImage, SimpleITK.BinaryMedianImageFilter):  # type: ignore[misc]
    """The foreground where it fills most of a box, and the background elsewhere."""

    def _request(self, images: Sequence[Image]) -> Request:
        (image,) = images
        return _rank_request(
            "median",
            SimpleITK.sitkBox,
            for_each_axis("Radius", self.GetRadius(), image),
            foreground=_label("ForegroundValue", self.GetForegroundValue(), image),
            background=_label("BackgroundValue", self.GetBackgroundValue(), image),
        )


class _Morphology(_OfOneImage):
    _operation: ClassVar[str]

    def _settings(self, image: Image) -> dict[str, Any]:
        """Those beyond the kernel."""
        return {}

    def _request(self, images: Sequence[Image]) -> Request:
        (image,) = images
        radius = for_each_axis("KernelRadius", self.GetKernelRadius(), image)
        settings = {"boundary": "crop"} | self._settings(image)
        return _rank_request(self._operation, self.GetKernelType(), radius, **settings)


class GrayscaleDilateImageFilter(_Morphology, SimpleITK.GrayscaleDilateImageFilter):  # type: ignore[misc]
    """The maximum under a kernel."""

    _operation = "maximum"


class GrayscaleErodeImageFilter(_Morphology, SimpleITK.GrayscaleErodeImageFilter):  # type: ignore[misc]
    """The minimum under a kernel."""

    _operation = "minimum"


class _GrayscalePair(_Morphology):
    def _settings(self, image: Image) -> dict[str, Any]:
        return {"safe_border": self.GetSafeBorder()}


class GrayscaleMorphologicalOpeningImageFilter(
    _GrayscalePair,
    SimpleITK.GrayscaleMorphologicalOpeningImageFilter,  # type: ignore[misc]
):
    """An erosion and then a dilation."""

    _operation = "opening"


class GrayscaleMorphologicalClosingImageFilter(
    _GrayscalePair,
    SimpleITK.GrayscaleMorphologicalClosingImageFilter,  # type: ignore[misc]
):
    """A dilation and then an erosion."""

    _operation = "closing"


class _Binary(_Morphology):
    def _foreground(self, image: Image) -> int:
        return _label("ForegroundValue", self.GetForegroundValue(), image)

    def _labels(self, image: Image) -> dict[str, Any]:
        foreground = self._foreground(image)
        background = _label("BackgroundValue", self.GetBackgroundValue(), image)
        if foreground == background:
            raise ValueError("the foreground and the background are the same")
        return {"foreground": foreground, "background": background}


class BinaryDilateImageFilter(_Binary, SimpleITK.BinaryDilateImageFilter):  # type: ignore[misc]
    """Grows the foreground, over other labels too."""

    _operation = "maximum"

    def _settings(self, image: Image) -> dict[str, Any]:
        labels = self._labels(image)
        if not self.GetBoundaryToForeground():
            return labels
        return labels | {"boundary": "constant", "value": labels["foreground"]}


class BinaryErodeImageFilter(_Binary, SimpleITK.BinaryErodeImageFilter):  # type: ignore[misc]
    """Shrinks the foreground, and leaves other labels as they are."""

    _operation = "minimum"

    def _settings(self, image: Image) -> dict[str, Any]:
        labels = self._labels(image)
        if self.GetBoundaryToForeground():
            return labels
        return labels | {"boundary": "constant", "value": labels["background"]}


class BinaryMorphologicalOpeningImageFilter(
    _Binary,
    SimpleITK.BinaryMorphologicalOpeningImageFilter,  # type: ignore[misc]
):
    """Removes the parts of the foreground that the kernel does not fit into."""

    _operation = "opening"

    def _settings(self, image: Image) -> dict[str, Any]:
        return self._labels(image)


class BinaryMorphologicalClosingImageFilter(
    _Binary,
    SimpleITK.BinaryMorphologicalClosingImageFilter,  # type: ignore[misc]
):
    """Fills the gaps in the foreground that the kernel does not fit into."""

    _operation = "closing"

    def _settings(self, image: Image) -> dict[str, Any]:
        return {
            "foreground": self._foreground(image),
            "safe_border": self.GetSafeBorder(),
        }
