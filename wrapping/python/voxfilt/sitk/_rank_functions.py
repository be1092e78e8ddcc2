"""SimpleITK's functions for ranks and morphology, with its names and defaults."""

from collections.abc import Sequence

from SimpleITK import Image, sitkBall, sitkBox

from . import _rank_classes
from ._filter import run

__all__ = [
    "BinaryDilate",
    "BinaryErode",
    "BinaryMedian",
    "BinaryMorphologicalClosing",
    "BinaryMorphologicalOpening",
    "GrayscaleDilate",
    "GrayscaleErode",
    "GrayscaleMorphologicalClosing",
    "GrayscaleMorphologicalOpening",
    "Rank",
]


def Rank(
    image1: Image,
    rank: float = 0.5,
    radius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBox,
) -> Image:
    """See `RankImageFilter`."""
    # Older releases of SimpleITK have only the box, and no setter.
    kernel = {} if kernelType == sitkBox else {"KernelType": kernelType}
    return run(
        _rank_classes.RankImageFilter, image1, Rank=rank, Radius=radius, **kernel
    )


def BinaryMedian(
    image1: Image,
    radius: Sequence[int] | int = (1, 1, 1),
    foregroundValue: float = 1.0,
    backgroundValue: float = 0.0,
) -> Image:
    """See `BinaryMedianImageFilter`."""
    return run(
        _rank_classes.BinaryMedianImageFilter,
        image1,
        Radius=radius,
        ForegroundValue=foregroundValue,
        BackgroundValue=backgroundValue,
    )


def GrayscaleDilate(
    image1: Image,
    kernelRadius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBall,
) -> Image:
    """See `GrayscaleDilateImageFilter`."""
    return run(
        _rank_classes.GrayscaleDilateImageFilter,
        image1,
        KernelRadius=kernelRadius,
        KernelType=kernelType,
    )


def GrayscaleErode(
    image1: Image,
    kernelRadius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBall,
) -> Image:
    """See `GrayscaleErodeImageFilter`."""
    return run(
        _rank_classes.GrayscaleErodeImageFilter,
        image1,
        KernelRadius=kernelRadius,
        KernelType=kernelType,
    )


def GrayscaleMorphologicalOpening(
    image1: Image,
    kernelRadius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBall,
    safeBorder: bool = True,
) -> Image:
    """See `GrayscaleMorphologicalOpeningImageFilter`."""
    return run(
        _rank_classes.GrayscaleMorphologicalOpeningImageFilter,
        image1,
        KernelRadius=kernelRadius,
        KernelType=kernelType,
        SafeBorder=safeBorder,
    )


def GrayscaleMorphologicalClosing(
    image1: Image,
    kernelRadius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBall,
    safeBorder: bool = True,
) -> Image:
    """See `GrayscaleMorphologicalClosingImageFilter`."""
    return run(
        _rank_classes.GrayscaleMorphologicalClosingImageFilter,
        image1,
        KernelRadius=kernelRadius,
        KernelType=kernelType,
        SafeBorder=safeBorder,
    )


def BinaryDilate(
    image1: Image,
    kernelRadius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBall,
    backgroundValue: float = 0.0,
    foregroundValue: float = 1.0,
    boundaryToForeground: bool = False,
) -> Image:
    """See `BinaryDilateImageFilter`."""
    return run(
        _rank_classes.BinaryDilateImageFilter,
        image1,
        KernelRadius=kernelRadius,
        KernelType=kernelType,
        BackgroundValue=backgroundValue,
        ForegroundValue=foregroundValue,
        BoundaryToForeground=boundaryToForeground,
    )


def BinaryErode(
    image1: Image,
    kernelRadius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBall,
    backgroundValue: float = 0.0,
    foregroundValue: float = 1.0,
    boundaryToForeground: bool = True,
) -> Image:
    """See `BinaryErodeImageFilter`."""
    return run(
        _rank_classes.BinaryErodeImageFilter,
        image1,
        KernelRadius=kernelRadius,
        KernelType=kernelType,
        BackgroundValue=backgroundValue,
        ForegroundValue=foregroundValue,
        BoundaryToForeground=boundaryToForeground,
    )


def BinaryMorphologicalOpening(
    image1: Image,
    kernelRadius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBall,
    backgroundValue: float = 0.0,
    foregroundValue: float = 1.0,
) -> Image:
    """See `BinaryMorphologicalOpeningImageFilter`."""
    return run(
        _rank_classes.BinaryMorphologicalOpeningImageFilter,
        image1,
        KernelRadius=kernelRadius,
        KernelType=kernelType,
        BackgroundValue=backgroundValue,
        ForegroundValue=foregroundValue,
    )


def BinaryMorphologicalClosing(
    image1: Image,
    kernelRadius: Sequence[int] | int = (1, 1, 1),
    kernelType: int = sitkBall,
    foregroundValue: float = 1.0,
    safeBorder: bool = True,
) -> Image:
    """See `BinaryMorphologicalClosingImageFilter`."""
    return run(
        _rank_classes.BinaryMorphologicalClosingImageFilter,
        image1,
        KernelRadius=kernelRadius,
        KernelType=kernelType,
        ForegroundValue=foregroundValue,
        SafeBorder=safeBorder,
    )
